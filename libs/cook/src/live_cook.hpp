// The cooking half of a watcher. It keeps a Cooker alive, and a watch on each folder that bears on it.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cooker.hpp"
#include "event_loop.hpp"
#include "galley/cook/watch.hpp"
#include "pending_changes.hpp"

namespace galley::cook {

/// A path is the source tree's, or absolute for anything outside it; so is the key of each watch.
class LiveCook {
public:
    using Time = PendingChanges::Time;

    /// The interval is only for telling the user.
    LiveCook(const CookOptions& options, const WatchEvents& events, EventLoop& loop, Time poll_interval)
        : options_(options), events_(events), loop_(loop), poll_interval_(poll_interval) {}

    /// Cooks everything. Fails only for what no edit would mend, such as a foreign output folder.
    [[nodiscard]] Result<> start();

    void cook(const PendingChanges::Ready& changes);

    [[nodiscard]] Change change_at(const std::string& path) const;

    /// Whether something may change, or come right, with no event.
    [[nodiscard]] bool needs_polling() const { return retries_ || blind_; }

    /// True once after a cook that reached other folders outside the tree than are watched. Cooking the path "/" starts
    /// those watches, and finds what changed before them.
    [[nodiscard]] bool take_unwatched() { return std::exchange(unwatched_, false); }

    /// When the state should be saved, if it has changed.
    [[nodiscard]] std::optional<Time> save_at() const { return save_at_; }
    void save();
    /// Gives up as soon as an event comes, and tries again later; unless it has been put off for long.
    void save_in_lull();

private:
    [[nodiscard]] Result<> open();
    void cook_opened(const Result<>& opened);
    void cook_changes(std::vector<std::string> paths);
    [[nodiscard]] bool try_to_save(const Checkpoint& checkpoint);
    void finish(Result<CookReport> report);
    void prepare_for_changes();
    void watch_folder(const std::string& key);

    const CookOptions& options_;
    const WatchEvents& events_;
    EventLoop& loop_;
    Time poll_interval_;

    std::filesystem::path root_;
    /// Null after an error, until the next change.
    std::unique_ptr<Cooker> cooker_;
    std::set<std::string> indirect_;
    bool unwatched_ = false;
    /// Why some changes give no event.
    std::optional<Diagnostic> blind_;
    bool retries_ = false;

    std::vector<Move> recent_moves_;
    Time last_move_at_{};
    /// For the next report.
    Diagnostics notices_;

    std::optional<Time> save_at_;
    Time save_by_{};
    Time save_time_{};
};

}  // namespace galley::cook
