// libuv's loop, with what a watcher needs of it: watches on folders, and one alarm.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "galley/core/error.hpp"

namespace galley::cook {

struct FolderEvent {
    /// The key that the folder is watched under.
    std::string folder;
    /// Of the entry in it; or the folder's own, if the event is about that.
    std::string name;
};

/// For one thread. Folders are watched one by one, because Linux has no watch on a tree.
class EventLoop {
public:
    /// A request on `stop` ends any `wait`.
    [[nodiscard]] static Result<std::unique_ptr<EventLoop>> create(const std::stop_token& stop);
    EventLoop(const EventLoop&) = delete;
    EventLoop& operator=(const EventLoop&) = delete;
    virtual ~EventLoop() = default;

    /// Replaces any watch with that key, leaving no gap. Fails if changes there would go unseen; a folder that is
    /// missing or closed to us is no failure, since its parent tells when that changes.
    [[nodiscard]] virtual Result<> watch(const std::string& key, const std::filesystem::path& folder) = 0;

    virtual void keep_watches(const std::function<bool(const std::string& key)>& wanted) = 0;

    /// Sleeps until there are events or the time is up, and gives all that the system has queued.
    [[nodiscard]] virtual std::vector<FolderEvent> wait(std::optional<std::chrono::milliseconds> timeout) = 0;

    /// Whether `wait` has something to give at once.
    [[nodiscard]] virtual bool has_events() const = 0;

protected:
    EventLoop() = default;
};

}  // namespace galley::cook
