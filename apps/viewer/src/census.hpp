// Which assets a server has loaded, and which of them are in trouble. It holds none of them.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "galley/runtime/server.hpp"

namespace galley::viewer {

struct LoadedAsset {
    AssetKind kind = AssetKind::raw;
    AssetId id{};
    std::string name{};
    /// Of its data as it is in memory. Assets with equal bytes share them, though each gives their size.
    std::uint64_t bytes = 0;
    /// Handles to it, and loaded assets that use it.
    std::size_t references = 0;
    runtime::State state = runtime::State::none;
    /// It is ready, but its newest version failed.
    bool is_stale = false;
};

/// Make it before the server loads anything. The server must outlive it.
class Census {
public:
    explicit Census(runtime::Server& server);
    Census(const Census&) = delete;
    Census& operator=(const Census&) = delete;
    ~Census() = default;

    /// Counts the server's events, so it differs once anything has loaded, failed or been swapped.
    [[nodiscard]] std::uint64_t event_count() const { return event_count_; }

    /// Keeps its own memory in proportion to what is loaded. Call it after events; it seldom has anything to do.
    void forget_released();

    [[nodiscard]] std::vector<LoadedAsset> assets();
    /// Why each asset that is still held has failed, or is stale.
    [[nodiscard]] std::vector<Error> failures();

private:
    runtime::Server& server_;
    std::set<runtime::AnyWeakHandle> seen_;
    std::set<runtime::AnyWeakHandle> troubled_;
    std::uint64_t event_count_ = 0;
    runtime::Subscription subscription_;
};

}  // namespace galley::viewer
