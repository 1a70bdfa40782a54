#include "live_cook.hpp"

#include <algorithm>

#include "galley/core/codes.hpp"
#include "identities.hpp"
#include "pins.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

using Time = LiveCook::Time;

/// If saving the state takes longer than this, it waits for a lull.
constexpr Time quick_save{5};
constexpr Time lull{500};
/// `galley inspect` and its like wait for the state, so it is not put off for longer.
constexpr Time longest_unsaved{5000};

/// For so long after a move, a new file at the old name makes it a backup.
constexpr Time backup_time{60'000};

bool is_indirect(const std::string& path) {
    return path.starts_with('/');
}

bool is_in_a_project_file(const Error& error) {
    return error.code == codes::bad_settings || error.code == codes::bad_ids_file;
}

}  // namespace

Result<> LiveCook::start() {
    Result<> opened = open();
    if (!opened && !is_in_a_project_file(opened.error()) && !options_.stop.stop_requested()) return opened;
    cook_opened(opened);
    return {};
}

void LiveCook::cook(const PendingChanges::Ready& changes) {
    if (steady_time() > last_move_at_ + backup_time) recent_moves_.clear();
    if (const Result<> settled = take_back(recent_moves_, root_, notices_); !settled) {
        finish(std::unexpected(settled.error()));
    } else if (changes.everything || !cooker_) {
        cook_opened(open());
    } else {
        cook_changes(changes.paths);
    }
}

Change LiveCook::change_at(const std::string& path) const {
    const fs::path file = root_ / path;
    std::error_code error;
    const fs::file_status status = fs::status(file, error);
    const bool is_open = fs::is_regular_file(status) && is_open_for_writing(file);
    // Nothing should be cooked with half of one of these, or without it.
    if ((path == settings_file_name || path == ids_file_name) && (is_open || !fs::exists(status))) {
        return Change::gone;
    }
    if (is_open) return Change::being_written;
    if (!cooker_) return Change::edited;
    const SourceTree& tree = cooker_->tree();
    const bool known = tree.has_file(file.lexically_relative(root_)) || tree.has_folder(path);
    if (!fs::exists(status)) return known ? Change::gone : Change::edited;
    return known ? Change::edited : Change::arrived;
}

void LiveCook::save() {
    std::ignore = try_to_save([] { return Result<>(); });
}

void LiveCook::save_in_lull() {
    const auto give_way = [&] -> Result<> {
        if (steady_time() >= save_by_ || !loop_.has_events()) return {};
        return fail(galley::codes::cancelled, "a file has changed");
    };
    if (!try_to_save(give_way)) save_at_ = std::min(steady_time() + lull, save_by_);
}

/// False if it was cancelled.
bool LiveCook::try_to_save(const Checkpoint& checkpoint) {
    if (!std::exchange(save_at_, std::nullopt) || !cooker_->resume()) return true;
    const Time start = steady_time();
    const Result<> saved = cooker_->save(checkpoint);
    cooker_->release();
    if (!saved && saved.error().code == galley::codes::cancelled) return false;
    save_time_ = steady_time() - start;
    if (!saved && events_.on_cook) events_.on_cook(std::unexpected(saved.error()));
    return true;
}

Result<> LiveCook::open() {
    save();
    cooker_.reset();
    blind_.reset();
    std::error_code error;
    root_ = fs::weakly_canonical(fs::absolute(options_.source_folder, error), error);
    watch_folder("");
    if (events_.on_change) events_.on_change({});
    GALLEY_TRY_ASSIGN(cooker_, Cooker::open(options_, built_versions(), [&](const auto& key) { watch_folder(key); }));
    return {};
}

void LiveCook::cook_opened(const Result<>& opened) {
    finish(opened.and_then([&] { return cooker_->cook(); }));
}

void LiveCook::cook_changes(std::vector<std::string> paths) {
    // What was watched there may have been replaced.
    if (std::erase_if(paths, is_indirect) != 0) {
        indirect_ = cooker_->indirect_folders();
        for (const std::string& folder : indirect_) watch_folder(folder);
    }
    const Result<std::optional<std::vector<std::string>>> found = cooker_->look_again(paths);
    if (!found) {
        finish(std::unexpected(found.error()));
        return;
    }
    const std::optional<std::vector<std::string>>& names = *found;
    if (names && names->empty()) return;
    if (!names || !cooker_->resume()) {
        cook_opened(open());
        return;
    }
    if (events_.on_change) events_.on_change(*names);
    finish(cooker_->cook());
}

void LiveCook::finish(Result<CookReport> report) {
    if (cooker_) cooker_->release();
    if (report) {
        if (blind_) report->diagnostics.push_back(*blind_);
        report->diagnostics.append_range(std::exchange(notices_, {}));
        if (!save_at_) save_by_ = steady_time() + longest_unsaved;
        save_at_ = std::min(steady_time() + lull, save_by_);
        if (save_time_ <= quick_save) save();
    } else {
        save_at_.reset();
        cooker_.reset();
    }
    const bool stopped = !report && report.error().code == galley::codes::cancelled;
    if (events_.on_cook && !stopped) events_.on_cook(report);
    if (report) prepare_for_changes();
    // No event tells that a disk has room again, or that the source folder is back.
    retries_ = !report && !is_in_a_project_file(report.error());
}

void LiveCook::prepare_for_changes() {
    cooker_->tidy();
    recent_moves_.append_range(cooker_->pinned_moves());
    if (!cooker_->pinned_moves().empty()) last_move_at_ = steady_time();
    unwatched_ = cooker_->indirect_folders() != indirect_;
    loop_.keep_watches([&](const std::string& key) {
        return key.empty() || indirect_.contains(key) || cooker_->tree().has_folder(key);
    });
}

void LiveCook::watch_folder(const std::string& key) {
    const fs::path folder = root_ / key;
    const Result<> watched = loop_.watch(key, folder);
    if (watched || blind_) return;
    blind_ = {.code = watched.error().code,
              .source = folder,
              .message = formatted("{}, so every file is looked at each {} ms", watched.error().message,
                                   poll_interval_.count())};
}

}  // namespace galley::cook
