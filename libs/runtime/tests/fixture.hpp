#pragma once

#include <array>
#include <optional>

#include "galley/runtime/codes.hpp"
#include "galley/runtime/server.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/cooked_assets.hpp"
#include "strict_uploader.hpp"

namespace galley::runtime {

using Lines = std::vector<std::string>;

/// A server on assets in memory, which does nothing until the test tells it to. "door" is a prop.
class ServerFixture : public ::testing::Test {
protected:
    ServerFixture() {
        assets.put_prop("door");
        reopen({});
    }

    /// Whatever the options leave out is the fixture's.
    void reopen(ServerOptions options) {
        if (!options.source) options.source = gate;
        if (!options.executor) options.executor = &executor;
        options.uploader = &uploader;
        options.on_leak = [](const Leak& leak) { ADD_FAILURE() << "leaked " << leak.name; };
        server = testing::must(Server::open(std::move(options)));
        subscription = server.subscribe([this](const Event& event) {
            constexpr std::array changes = {"loaded",        "failed",           "reloaded",       "rebound",
                                            "reload_failed", "manifest_changed", "manifest_failed"};
            events.push_back(changes[std::to_underlying(event.change)] + (event.asset ? " " + event.name : ""));
        });
    }

    /// Takes the newest manifest, and runs everything to its end.
    void settle() {
        testing::must(server.poll());
        EXPECT_TRUE(server.wait_all());
        server.update(no_time_limit);
    }

    /// Ready, with the events and uploads of loading it forgotten.
    template <class T>
    Handle<T> ready(std::string_view name) {
        testing::must(server.poll());
        Handle<T> handle = server.load<T>(name);
        testing::must(server.wait(handle));
        events.clear();
        uploader.log.clear();
        return handle;
    }

    Lines take_events() { return std::exchange(events, {}); }

    testing::CookedAssets assets;
    std::shared_ptr<GatedSource> gate = std::make_shared<GatedSource>(assets.source);
    ManualExecutor executor;
    std::unique_ptr<Executor> pool = thread_pool(2);
    StrictUploader uploader;
    Lines events;
    Server server = testing::must(Server::open({}));
    Subscription subscription;
};

/// The handle's error, for failed_with.
inline Result<> outcome(const AnyHandle& handle) {
    const std::optional<Error> error = handle.error();
    return error ? std::unexpected(*error) : Result<>();
}

inline int texel_of(const Texture& texture) {
    return std::to_integer<int>(texture.data.image(0)[0]);
}

inline int texel_of(const Model& model) {
    return texel_of(*model.meshes[0].materials()[0]->textures[0]);
}

}  // namespace galley::runtime
