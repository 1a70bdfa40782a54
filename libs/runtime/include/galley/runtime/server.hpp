// The asset server loads cooked assets in the background and hands them to any engine.
//
//     GALLEY_TRY_ASSIGN(Server server, Server::open({.source = folder_source("cooked"), .uploader = &uploader}));
//     Handle<Model> door = server.load<Model>("props/Door.gltf");
//     while (playing) {
//         server.update();
//         if (const Model* model = door.get()) draw(*model);
//     }
//
// `update`, `wait` and `shutdown` belong to one thread at a time, and only they make an asset ready, swap it or free
// it. Everything else may be called from any thread.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "galley/core/error.hpp"
#include "galley/runtime/assets.hpp"
#include "galley/runtime/events.hpp"
#include "galley/runtime/executor.hpp"
#include "galley/runtime/handle.hpp"
#include "galley/runtime/paths.hpp"
#include "galley/runtime/source.hpp"
#include "galley/runtime/uploader.hpp"

namespace galley::runtime {

/// Orders both reading and uploading. An asset's parts have at least its priority.
enum class Priority : std::uint8_t { low, normal, high };

inline constexpr std::chrono::nanoseconds no_time_limit = std::chrono::nanoseconds::max();

/// An asset that still had handles when its server shut down.
struct Leak {
    AssetKind kind = AssetKind::raw;
    AssetId id{};
    std::string name{};
    std::size_t handles = 0;
};

/// Of the loads and reloads since the server last had none. The totals grow as a model's parts become known.
struct Progress {
    std::size_t total = 0;
    /// The failed ones included.
    std::size_t done = 0;
    std::size_t failed = 0;
    std::uint64_t total_bytes = 0;
    std::uint64_t done_bytes = 0;

    [[nodiscard]] bool idle() const { return done == total; }
};

struct MemoryUse {
    /// The cooked size of all that is loaded. What assets share counts once.
    std::uint64_t bytes = 0;
    /// Assets in any state, and how many of those are released and kept only by the budget.
    std::size_t assets = 0;
    std::size_t cached = 0;
    /// The most assets that there have been at once.
    std::size_t slots = 0;
};

struct ServerOptions {
    /// With none, there are only the assets made in code.
    std::shared_ptr<Source> source{};
    /// These two must outlive the server. With no uploader assets stay on the CPU; with no executor the server has a
    /// thread_pool of its own.
    Uploader* uploader = nullptr;
    Executor* executor = nullptr;
    /// Released assets stay loaded while MemoryUse::bytes is within this; the longest released go first. Assets that
    /// are held are never freed or refused.
    std::uint64_t memory_budget_bytes = 0;
    /// Above zero, a thread calls `poll` this often, so that assets reload by themselves.
    std::chrono::milliseconds watch_interval{0};
    AssetPaths paths{};
    /// Hears of each leak if the server is destroyed with no call of `shutdown`. By default they go to standard error.
    std::function<void(const Leak&)> on_leak{};
};

class Server {
public:
    /// Fails if the source has no readable manifest.
    [[nodiscard]] static Result<Server> open(ServerOptions options);

    /// A server that was moved from may only be destroyed or assigned to.
    Server(Server&& other) noexcept;
    Server& operator=(Server&& other) noexcept;
    ~Server();

    /// Starts a load, or shares the one that there is, raising its priority; one that had failed is tried again.
    /// `name` is an asset's name, or else a path as AssetPaths::name_of takes it. A missing asset or a wrong kind gives
    /// a handle that fails, and that recovers if a later manifest puts it right. Releasing the last handle cancels.
    [[nodiscard]] AnyHandle load(AssetKind kind, std::string_view name, Priority priority = Priority::normal);
    [[nodiscard]] AnyHandle load(AssetKind kind, AssetId id, Priority priority = Priority::normal);

    template <class T>
    [[nodiscard]] Handle<T> load(std::string_view name, Priority priority = Priority::normal) {
        return Handle<T>(load(T::kind, name, priority));
    }
    template <class T>
    [[nodiscard]] Handle<T> load(AssetId id, Priority priority = Priority::normal) {
        return Handle<T>(load(T::kind, id, priority));
    }

    /// Registers an asset made in code, of which only `data` counts: `server.add(Material{.data = {...}}, "red")`. An
    /// `update` makes it ready. While it is held, `load` finds it and other assets may refer to it by its handle's id.
    /// Fails with asset_name_taken.
    [[nodiscard]] Result<AnyHandle> add(AnyAsset asset, std::string_view name = {});

    template <class T>
    [[nodiscard]] Result<Handle<T>> add(T asset, std::string_view name = {}) {
        return add(AnyAsset(std::move(asset)), name).transform([](AnyHandle any) { return Handle<T>(std::move(any)); });
    }

    /// Gives an asset made in code new `data`, as a reload would.
    [[nodiscard]] Result<> replace(const AnyHandle& handle, AnyAsset asset);

    /// Finishes loads, swaps reloads in, tells subscribers and frees what was released. It starts no upload once
    /// `budget` is spent, except that it always makes one, and that the dependants of a reloaded asset are rebound in
    /// the same call. With nothing to do it takes no lock and allocates nothing.
    void update(std::chrono::nanoseconds budget = std::chrono::milliseconds(2));

    /// Updates until the asset's load or reload has ended, and fails unless it is then ready. With no time limit, the
    /// caller's thread reads too, so the wait ends even if the executor is busy.
    [[nodiscard]] Result<> wait(const AnyHandle& handle, std::chrono::nanoseconds limit = no_time_limit);

    /// The same for every load. False if the time ran out.
    bool wait_all(std::chrono::nanoseconds limit = no_time_limit);

    /// Asks the source whether it has changed: for a folder, one `stat`. If so, takes the new manifest, reloads what
    /// differs, tries again what had failed, and returns true. On failure the last good manifest stays.
    Result<bool> poll();

    /// Polls, then reads and uploads this asset again even if it has not changed, and tries its failed parts again.
    void reload(const AnyHandle& handle);

    Subscription subscribe(Subscriber subscriber);

    /// As Handle::get; null too if the handle is stale.
    template <class T>
    [[nodiscard]] const T* get(WeakHandle<T> weak) const {
        return static_cast<const T*>(resolve(weak, T::kind));
    }

    /// Null if the weak handle is stale.
    [[nodiscard]] AnyHandle lock(AnyWeakHandle weak);
    template <class T>
    [[nodiscard]] Handle<T> lock(WeakHandle<T> weak) {
        return Handle<T>(lock(AnyWeakHandle{weak.bits}));
    }

    /// Counting by hand, for bindings to languages with no destructors. False if the handle is stale, or if
    /// there is no `retain` left to undo.
    bool retain(AnyWeakHandle weak);
    bool release(AnyWeakHandle weak);

    [[nodiscard]] Progress progress() const;
    [[nodiscard]] MemoryUse memory_use() const;
    /// What there is to load. Holding it keeps the cook from deleting its files.
    [[nodiscard]] format::Manifest manifest() const;
    [[nodiscard]] const AssetPaths& paths() const;

    /// Waits for the reads that have begun, drops the others, frees every asset through the uploader, and names those
    /// that still have handles. Afterwards every handle resolves to nothing, and `load` gives null.
    std::vector<Leak> shutdown();

private:
    struct Threads;

    Server(std::shared_ptr<detail::Registry> registry, std::unique_ptr<Threads> threads,
           std::function<void(const Leak&)> on_leak);
    [[nodiscard]] const void* resolve(AnyWeakHandle weak, AssetKind kind) const;

    std::shared_ptr<detail::Registry> registry_;
    std::unique_ptr<Threads> threads_;
    std::function<void(const Leak&)> on_leak_;
};

}  // namespace galley::runtime
