// The server's state, behind one lock. Any thread may find, hold and release assets (registry_holding.cpp), and read
// them and take a new manifest (registry_loading.cpp). The updating thread uploads, swaps and frees
// (registry_update.cpp).
//
// The lock is never held while the engine's code runs: source, executor, uploader or subscriber. Only the updating
// thread vacates a slot or frees a version, so its pointers to them survive those gaps; what they say may not.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "galley/runtime/server.hpp"
#include "slots.hpp"
#include "versions.hpp"

namespace galley::runtime::detail {

template <class Action>
class OnExit {
public:
    explicit OnExit(Action action) : action_(std::move(action)) {}
    OnExit(const OnExit&) = delete;
    OnExit& operator=(const OnExit&) = delete;
    ~OnExit() { action_(); }

private:
    Action action_;
};

class Registry : public std::enable_shared_from_this<Registry> {
public:
    /// The options must have a source and an executor.
    Registry(ServerOptions options, SnapshotPtr snapshot);

    // As Server and AnyHandle describe them.
    [[nodiscard]] AnyHandle load(AssetKind kind, std::string_view name, Priority priority);
    [[nodiscard]] AnyHandle load(AssetKind kind, AssetId id, Priority priority);
    [[nodiscard]] Result<AnyHandle> add(AnyAsset asset, std::string_view name);
    [[nodiscard]] Result<> replace(const AnyHandle& handle, AnyAsset asset);
    void reload(const AnyHandle& handle);
    [[nodiscard]] Result<bool> poll();
    [[nodiscard]] Subscription subscribe(Subscriber subscriber);
    [[nodiscard]] AnyHandle lock(AnyWeakHandle weak);
    bool retain(AnyWeakHandle weak);
    bool release(AnyWeakHandle weak);
    void release_handle(Slot& slot);

    [[nodiscard]] bool needs_update() const { return needs_update_.load(std::memory_order_acquire); }
    void update(std::chrono::nanoseconds budget);
    [[nodiscard]] Result<> wait(const AnyHandle& handle, std::chrono::nanoseconds limit);
    bool wait_all(std::chrono::nanoseconds limit);
    std::vector<Leak> shutdown();

    [[nodiscard]] const SlotTable& slots() const { return slots_; }
    [[nodiscard]] const AssetPaths& paths() const { return paths_; }
    [[nodiscard]] Progress progress() const;
    [[nodiscard]] MemoryUse memory_use() const;
    [[nodiscard]] format::Manifest manifest() const;

    /// For reading a slot's fields.
    [[nodiscard]] std::mutex& mutex() const { return mutex_; }

private:
    using Lock = std::unique_lock<std::mutex>;
    using Use = Tenant::Use;
    using Clock = std::chrono::steady_clock;

    /// The lock is held for about a microsecond at a time, and going to sleep for it costs several.
    [[nodiscard]] Lock locked() const {
        Lock lock(mutex_, std::defer_lock);
        relock(lock);
        return lock;
    }
    static void relock(Lock& lock);

    template <class Work>
    static auto unlocked(Lock& lock, const Work& work) {
        lock.unlock();
        const OnExit again([&] { relock(lock); });
        return work();
    }

    /// Unlocked, and holding up a shutdown.
    template <class Work>
    auto as_worker(Lock& lock, const Work& work) {
        ++workers_;
        const OnExit leave([this] {
            if (--workers_ == 0 && stopped_) stirred_.notify_all();
        });
        return unlocked(lock, work);
    }

    // Finding and holding.
    [[nodiscard]] Slot* held_slot(AnyWeakHandle weak);
    [[nodiscard]] Slot* own_slot(const AnyHandle& handle);
    [[nodiscard]] Slot* find_by_name(AssetKind kind, std::string_view name, Priority priority);
    [[nodiscard]] Slot& acquire(AssetKind kind, AssetId id, Priority priority);
    [[nodiscard]] Slot& acquire_missing(AssetKind kind, const std::string& name, Priority priority);
    void share(Slot& slot, Priority priority);
    [[nodiscard]] AnyHandle hand_out(Slot& slot, Lock& lock);
    [[nodiscard]] Slot& slot_for_code(AssetKind kind, const std::string& name);
    void link_wanted_parts(Slot& slot);
    void unlink(Slot& slot, const std::vector<Slot*>& parts);
    void drop_wanted(Slot& slot);
    void let_go_if_unheld(Slot& slot);
    void doom(Slot& slot);

    // Loading.
    [[nodiscard]] Result<format::ManifestEntry> look_up(Slot& slot);
    void start(Slot& slot, Priority priority, bool may_share = true);
    void retry(Slot& slot, Priority priority);
    void want(Slot& slot, VersionPtr version, Priority priority);
    void set_busy(Slot& slot, Priority priority);
    void raise(Slot& slot, Priority priority);
    void submit_reads(Lock& lock);
    bool read_one(Lock& lock);
    [[nodiscard]] static bool can_finish(Slot& slot);
    void queue_if_finishable(Slot& slot);
    void adopt(SnapshotPtr snapshot);
    void refresh(Slot& slot);

    // Updating.
    void finish_loads(Clock::time_point deadline, Lock& lock);
    void finish(Slot& slot, Lock& lock);
    [[nodiscard]] Result<VersionPtr> complete(const Slot& slot, VersionPtr version, const std::vector<Slot*>& parts,
                                              Lock& lock);
    void install(Slot& slot, VersionPtr version, Change change);
    void set_failed(Slot& slot, Error error);
    void wake_dependants(const Slot& slot, bool swapped);
    void queue_rebinding(Slot& slot);
    void rebind_all(Lock& lock);
    void rebind(Slot& slot, Lock& lock);
    void announce(Change change, const Slot* slot, std::optional<Error> error = {});
    void tell_subscribers(Lock& lock);
    [[nodiscard]] bool is_over_budget() const;
    void collect(Clock::time_point deadline, Lock& lock);
    void free_unheld(Lock& lock);
    void ask_for_update();
    bool update_until(const Slot* slot, std::chrono::nanoseconds limit, Lock& lock);

    Uploader* const uploader_;
    const ktx::GpuFormats texture_formats_;
    Executor* const executor_;
    const format::ForEach for_each_;
    const std::uint64_t memory_budget_bytes_;
    const AssetPaths paths_;

    /// Taken before `mutex_`, by whoever asks the source for a manifest.
    std::mutex source_mutex_;
    std::shared_ptr<Source> source_;

    mutable std::mutex mutex_;
    /// There is something to update or to read, or a worker has left.
    std::condition_variable stirred_;
    std::atomic<bool> needs_update_ = false;
    std::atomic<bool> updating_ = false;
    bool stopped_ = false;
    /// Threads that are inside the source or the executor, which shutdown must wait for.
    std::size_t workers_ = 0;

    SnapshotPtr snapshot_;
    VersionStore versions_;
    SlotTable slots_;
    SlotIndex by_id_;
    /// By the hash of the name: assets made in code, and names that the manifest lacks.
    SlotIndex by_name_;
    std::uint64_t made_count_ = 0;
    Progress progress_;

    /// Any of these may hold a slot that no longer belongs there, so each is checked when it is taken out.
    PriorityQueue<Slot*> to_finish_;
    std::vector<Slot*> materials_to_rebind_;
    std::vector<Slot*> models_to_rebind_;

    /// The longest released first.
    std::list<Slot*> cached_;
    std::vector<Slot*> doomed_;

    std::vector<std::weak_ptr<const Subscriber>> subscribers_;
    std::vector<Event> events_;

    /// After shutdown, leaked handles keep the registry alive, so that destroying them is safe.
    std::size_t leaked_slots_ = 0;
    std::shared_ptr<Registry> kept_for_leaks_;
};

}  // namespace galley::runtime::detail
