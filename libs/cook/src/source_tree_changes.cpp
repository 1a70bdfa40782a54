// The part of SourceTree that keeps it up to date for a watcher.
#include <tbb/parallel_for.h>

#include <algorithm>
#include <climits>

#include "galley/core/sort_unique.hpp"
#include "source_tree.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

/// The paths from `first` up to `end` are those under a folder. '0' is the character after '/', and no name is as long
/// as the root's `end`.
struct Under {
    explicit Under(const std::string& folder)
        : first(folder.empty() ? "" : folder + '/'),
          end(folder.empty() ? std::string(NAME_MAX + 1, '\xff') : folder + '0') {}

    std::string first;
    std::string end;
};

/// The keys that are `path` or under it.
std::vector<std::string> keys_at(const auto& by_path, const std::string& path) {
    const Under under(path);
    std::vector<std::string> keys;
    if (by_path.contains(path)) keys.push_back(path);
    const auto end = by_path.lower_bound(under.end);
    for (auto entry = by_path.lower_bound(under.first); entry != end; ++entry) keys.push_back(entry->first);
    return keys;
}

void forget(auto& by_path, const std::string& path) {
    for (const std::string& key : keys_at(by_path, path)) by_path.erase(key);
}

std::string parent_of(const std::string& path) {
    const std::size_t slash = path.rfind('/');
    return path.substr(0, slash == std::string::npos ? 0 : slash);
}

/// Its real place, or that of the nearest folder above it that exists.
std::string nearest_folder(const fs::path& wanted) {
    std::error_code error;
    fs::path folder = fs::weakly_canonical(wanted, error);
    while (folder.has_relative_path() && !fs::is_directory(folder, error)) folder = folder.parent_path();
    return folder.empty() ? "/" : folder.native();
}

}  // namespace

bool SourceTree::has_file(const std::string& path) const {
    const auto other = other_slots_.find(path);
    return other != other_slots_.end() ? other->second.fingerprint.has_value()
                                       : std::ranges::binary_search(paths_, path);
}

/// What to scan again after a change at `path`, if anything.
std::optional<std::string> SourceTree::scope_of(const std::string& path) const {
    if (path.empty()) return has_folder(path) ? std::optional(path) : std::nullopt;
    std::string scope = path;
    const std::string parent = parent_of(path);
    const std::string_view name = std::string_view(path).substr(parent.empty() ? 0 : parent.size() + 1);
    const auto folder = folders_.find(parent);
    if (folder == folders_.end()) return std::nullopt;
    if (!parent.empty() && marks_cooked_folder(name)) {
        scope = parent;
    } else if (!folder->second || is_hidden(name)) {
        return std::nullopt;
    }
    if (!has_folder(scope) && folder_.type(scope).value_or(EntryType::file) == EntryType::file) return scope;
    // Whether a link loops depends on the links that led to it.
    for (std::string above = scope; !above.empty(); above = parent_of(above)) {
        if (links_.contains(above)) scope = above;
    }
    return scope;
}

bool SourceTree::has_changed(const std::string& path, Slot& slot) const {
    if (!slot.fingerprint && slot.failure == 0) return false;
    const std::uint64_t failure = std::exchange(slot.failure, 0);
    const std::optional<Fingerprint> before = std::exchange(slot.fingerprint, std::nullopt);
    const FileRecord known{.stamp = slot.stamp, .hash = before.value_or(Fingerprint{}).hash};
    slot.remembered = before ? &known : nullptr;
    std::ignore = fingerprint(path, slot);
    slot.remembered = nullptr;
    return slot.fingerprint != before || slot.failure != failure || (before && known.stamp == Stamp{});
}

/// Makes the files from `first` up to `end` be those of `found` in that range.
void SourceTree::splice(std::string_view first, std::string_view end, std::span<const std::string> found,
                        std::vector<std::string>& changed) {
    const auto in_range = [&](std::span<const std::string> all) {
        return std::span(std::ranges::lower_bound(all, first, std::less<>{}),
                         std::ranges::lower_bound(all, end, std::less<>{}));
    };
    found = in_range(found);
    const std::span<const std::string> known = in_range(paths_);
    const std::ptrdiff_t start = known.data() - paths_.data();
    if (!std::ranges::equal(known, found)) {
        std::ranges::set_symmetric_difference(known, found, std::back_inserter(changed));
        std::vector<Slot> slots(found.size());
        for (std::size_t i = 0; i < found.size(); ++i) {
            other_slots_.erase(found[i]);
            if (const std::string* const kept = find_sorted(known, found[i], std::identity{})) {
                slots[i] = std::move(slots_[kept - paths_.data()]);
            }
        }
        const auto replace = [&, count = std::ssize(known)](auto& all, auto from, auto to) {
            all.insert(all.erase(all.begin() + start, all.begin() + start + count), from, to);
        };
        replace(slots_, std::make_move_iterator(slots.begin()), std::make_move_iterator(slots.end()));
        replace(paths_, found.begin(), found.end());
    }
    tbb::parallel_for(start, start + std::ssize(found), [&](std::ptrdiff_t i) {
        if (!has_changed(paths_[i], slots_[i])) return;
        const std::scoped_lock lock(mutex_);
        changed.push_back(paths_[i]);
    });
}

void SourceTree::rescan(const std::string& path, std::vector<std::string>& changed) {
    changed.append_range(keys_at(obstacles_, path));
    forget(folders_, path);
    forget(links_, path);
    forget(obstacles_, path);

    Walk walk;
    if (const std::optional<EntryType> type = folder_.type(path.empty() ? "." : path)) scan_entry(path, *type, walk);
    std::ranges::sort(walk.files);
    changed.append_range(keys_at(obstacles_, path));
    const Under under(path);
    splice(path, path + '\0', walk.files, changed);
    splice(under.first, under.end, walk.files, changed);
}

std::vector<std::string> SourceTree::look_again(std::span<const std::string> paths) {
    files_ = std::make_unique<interchange::FolderFiles>(root(), extra_roots_);
    std::vector<std::string> changed;
    std::vector<std::string> suspects(paths.begin(), paths.end());
    // What a link leads to can be replaced with no event in the link's own folder.
    for (const auto& [link, stamp] : links_) {
        if (!stamp || folder_.folder_stamp(link) != stamp) suspects.push_back(link);
    }
    // A folder comes before what is in it.
    std::ranges::sort(suspects);
    for (const std::string& path : suspects) {
        if (const std::optional<std::string> scope = scope_of(path)) rescan(*scope, changed);
    }
    for (auto& [path, slot] : other_slots_) {
        if (has_changed(path, slot)) changed.push_back(path);
    }
    sort_unique(changed);
    return changed;
}

std::set<std::string> SourceTree::indirect_folders(std::span<const std::string_view> missing) const {
    std::set<fs::path> wanted;
    const auto add = [&](std::string_view path) {
        const fs::path file = root() / path;
        wanted.insert(file.parent_path());
        std::error_code error;
        const fs::path target = fs::read_symlink(file, error);
        if (error) return;
        // Where its first step leads, in case that is missing, and where its last one does.
        wanted.insert((file.parent_path() / target).parent_path());
        wanted.insert(fs::weakly_canonical(file, error).parent_path());
    };
    for (const auto& [link, stamp] : links_) add(link);
    for (const auto& [path, slot] : other_slots_) add(path);
    for (const std::string_view path : missing) add(path);

    std::set<std::string> folders;
    for (const fs::path& folder : wanted) folders.insert(nearest_folder(folder));
    return folders;
}

}  // namespace galley::cook
