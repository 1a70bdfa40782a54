// The timing half of a watcher: when to cook, to poll and to save.
#include "galley/cook/watch.hpp"

#include <algorithm>

#include "event_loop.hpp"
#include "live_cook.hpp"
#include "pending_changes.hpp"

namespace galley::cook {
namespace {

using Time = PendingChanges::Time;

constexpr Time fallback_poll_interval{2000};

/// Far fewer than the system's queue holds.
constexpr std::size_t most_events_at_once = 4096;

std::optional<Time> earliest(std::initializer_list<std::optional<Time>> times) {
    return std::ranges::min(times, {}, [](const std::optional<Time>& time) { return time.value_or(Time::max()); });
}

class Watcher {
public:
    Watcher(const CookOptions& options, const WatchEvents& events, const WatchOptions& watching, EventLoop& loop)
        : stop_(options.stop),
          loop_(loop),
          always_polls_(watching.poll_interval != Time::zero()),
          poll_interval_(always_polls_ ? watching.poll_interval : fallback_poll_interval),
          cook_(options, events, loop, poll_interval_) {}

    Result<> run() {
        GALLEY_TRY(cook_.start());
        std::optional<Time> wake_at = after_cook();
        while (!stop_.stop_requested()) {
            wait_until(wake_at);
            if (!stop_.stop_requested()) wake_at = act();
        }
        cook_.save();
        return {};
    }

private:
    /// Does what is due, and says when more may be.
    std::optional<Time> act() {
        if (cook_.save_at().value_or(Time::max()) <= steady_time()) cook_.save_in_lull();
        if (poll_at_ && *poll_at_ <= steady_time()) {
            pending_.note("", *poll_at_);
            poll_at_.reset();
        }
        const PendingChanges::Ready ready =
            pending_.take(steady_time(), [&](const std::string& path) { return cook_.change_at(path); });
        if (!ready.everything && ready.paths.empty()) return earliest({ready.next, poll_at_, cook_.save_at()});
        cook_.cook(ready);
        return after_cook();
    }

    /// Gives the present, so that nothing is decided before the cook's own events have been read.
    Time after_cook() {
        const Time now = steady_time();
        if (cook_.take_unwatched()) pending_.note("/", now);
        if (!always_polls_ && !cook_.needs_polling()) {
            poll_at_.reset();
        } else if (!poll_at_) {
            poll_at_ = now + poll_interval_;
        }
        return now;
    }

    void wait_until(std::optional<Time> time) {
        const std::vector<FolderEvent> events = loop_.wait(time.transform([](Time at) { return at - steady_time(); }));
        const Time now = steady_time();
        // The system's queue may have overflowed, though all of these are about one file.
        if (events.size() > most_events_at_once) pending_.note_flood(now);
        for (const FolderEvent& event : events) {
            // Or each failure to write galley.ids would start another cook.
            if (is_staging_name(event.name)) continue;
            pending_.note(event.folder.empty() ? event.name : event.folder + '/' + event.name, now);
        }
    }

    std::stop_token stop_;
    EventLoop& loop_;
    bool always_polls_;
    Time poll_interval_;
    LiveCook cook_;
    PendingChanges pending_;
    std::optional<Time> poll_at_;
};

}  // namespace

Result<> watch(const CookOptions& options, const WatchEvents& events, const WatchOptions& watching) {
    GALLEY_TRY_ASSIGN(const std::unique_ptr<EventLoop> loop, EventLoop::create(options.stop));
    return Watcher(options, events, watching, *loop).run();
}

}  // namespace galley::cook
