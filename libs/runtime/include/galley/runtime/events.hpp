// What a server tells its subscribers.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "galley/core/asset_id.hpp"
#include "galley/core/error.hpp"
#include "galley/runtime/handle.hpp"

namespace galley::runtime {

enum class Change : std::uint8_t {
    /// The asset became ready, perhaps after it had failed.
    loaded,
    failed,
    /// A new version of the asset is in place.
    reloaded,
    /// The asset is as it was, but a part of it, however deep, is new. So are its address and resource.
    rebound,
    /// The new version is bad, or the asset is gone from the manifest. The last good version stays.
    reload_failed,
    /// Of no one asset: the server has a manifest with other entries.
    manifest_changed,
    /// Of no one asset: the new manifest is unreadable. The last good one stays.
    manifest_failed,
};

struct Event {
    Change change = Change::loaded;
    AnyWeakHandle asset{};
    AssetId id{};
    std::string name{};
    /// For the three failures.
    std::optional<Error> error{};
};

/// Called from `update` once all of that update's changes are in place, and before any old version is freed. It may
/// load, release and subscribe, but not update or wait.
using Subscriber = std::function<void(const Event&)>;

/// Keeps a subscriber subscribed. It may outlive the server. Destroy it on the thread that updates, or between updates.
class [[nodiscard]] Subscription {
public:
    Subscription() = default;
    explicit Subscription(std::shared_ptr<const Subscriber> subscriber) : subscriber_(std::move(subscriber)) {}

private:
    std::shared_ptr<const Subscriber> subscriber_;
};

}  // namespace galley::runtime
