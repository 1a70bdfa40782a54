#include <algorithm>
#include <thread>

#include "loading.hpp"
#include "parallel.hpp"
#include "registry.hpp"

namespace galley::runtime::detail {
Registry::Registry(ServerOptions options, SnapshotPtr snapshot)
    : uploader_(options.uploader),
      texture_formats_(uploader_ ? uploader_->texture_formats() : ktx::GpuFormats{}),
      executor_(options.executor),
      for_each_(for_each_on(*executor_, std::max(std::thread::hardware_concurrency(), 1u) - 1)),
      memory_budget_bytes_(options.memory_budget_bytes),
      paths_(std::move(options.paths)),
      source_(std::move(options.source)),
      snapshot_(std::move(snapshot)),
      slots_(*this) {}

void Registry::relock(Lock& lock) {
    constexpr int tries = 64;
    for (int attempt = 0; attempt < tries; ++attempt) {
        if (lock.try_lock()) return;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
    lock.lock();
}

AnyHandle Registry::load(AssetKind kind, std::string_view name, Priority priority) {
    Lock lock = locked();
    if (stopped_) return {};
    if (Slot* const slot = find_by_name(kind, name, priority)) return hand_out(*slot, lock);

    // Following a link may touch the disk.
    const std::string as_path = unlocked(lock, [&] { return paths_.name_of(name, kind).value_or(std::string(name)); });
    if (stopped_) return {};
    Slot* const slot = find_by_name(kind, as_path, priority);
    return hand_out(slot ? *slot : acquire_missing(kind, as_path, priority), lock);
}

AnyHandle Registry::load(AssetKind kind, AssetId id, Priority priority) {
    Lock lock = locked();
    return stopped_ ? AnyHandle() : hand_out(acquire(kind, id, priority), lock);
}

Result<AnyHandle> Registry::add(AnyAsset asset, std::string_view name) {
    const std::string normal_name = normalized(name);
    const std::uint64_t size = size_of(asset);
    Lock lock(mutex_);
    if (stopped_) return fail(codes::asset_no_handle, "cannot add an asset: the server has shut down");
    if (!name.empty() &&
        (snapshot_->manifest().find(normal_name) || by_name_.find_made(AssetId::from_name(normal_name)) != nullptr)) {
        return fail(codes::asset_name_taken, "an asset is already named '{}'; choose another name", name);
    }
    Slot& slot = slot_for_code(kind_of(asset), normal_name);
    want(slot, versions_.make(std::move(asset), size), Priority::normal);
    return hand_out(slot, lock);
}

Result<> Registry::replace(const AnyHandle& handle, AnyAsset asset) {
    const std::uint64_t size = size_of(asset);
    Lock lock(mutex_);
    Slot* const slot = own_slot(handle);
    if (!slot) return fail(codes::asset_no_handle, "cannot replace an asset: the handle is not a live one");
    if (slot->kind != kind_of(asset)) return within<void>(slot->label(), wrong_kind(slot->kind, kind_of(asset)));
    if (!slot->made_in_code) {
        return fail(codes::asset_not_replaceable, "{} is a cooked asset; change its source, or add a copy",
                    slot->label());
    }
    want(*slot, versions_.make(std::move(asset), size), Priority::normal);
    submit_reads(lock);
    return {};
}

Subscription Registry::subscribe(Subscriber subscriber) {
    auto kept = std::make_shared<const Subscriber>(std::move(subscriber));
    const Lock lock(mutex_);
    std::erase_if(subscribers_, [](const auto& other) { return other.expired(); });
    subscribers_.push_back(kept);
    return Subscription(std::move(kept));
}

AnyHandle Registry::lock(AnyWeakHandle weak) {
    const Lock lock(mutex_);
    Slot* const slot = held_slot(weak);
    if (!slot) return {};
    slot->head->handles.fetch_add(1, std::memory_order_relaxed);
    return AnyHandle(*slot->head);
}

bool Registry::retain(AnyWeakHandle weak) {
    const Lock lock(mutex_);
    Slot* const slot = held_slot(weak);
    if (!slot) return false;
    ++slot->retained;
    slot->head->handles.fetch_add(1, std::memory_order_relaxed);
    return true;
}

bool Registry::release(AnyWeakHandle weak) {
    const Lock lock(mutex_);
    Slot* const slot = held_slot(weak);
    if (!slot || slot->retained == 0) return false;
    --slot->retained;
    slot->head->handles.fetch_sub(1, std::memory_order_acq_rel);
    let_go_if_unheld(*slot);
    return true;
}

void Registry::release_handle(Slot& slot) {
    // Declared before the lock, so that the registry ends only after its mutex is unlocked.
    std::shared_ptr<Registry> last_owner;
    const Lock lock(mutex_);
    if (slot.head->handles.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    if (!stopped_) {
        let_go_if_unheld(slot);
    } else if (kept_for_leaks_ && --leaked_slots_ == 0) {
        last_owner = std::move(kept_for_leaks_);
    }
}

Progress Registry::progress() const {
    const Lock lock(mutex_);
    return progress_;
}

MemoryUse Registry::memory_use() const {
    const Lock lock(mutex_);
    return {.bytes = versions_.bytes(), .assets = slots_.occupied(), .cached = cached_.size(), .slots = slots_.size()};
}

format::Manifest Registry::manifest() const {
    const Lock lock(mutex_);
    return snapshot_->manifest();
}

Slot* Registry::held_slot(AnyWeakHandle weak) {
    const SlotHead* const head = slots_.find(weak);
    return !stopped_ && weak && head && head->key.load(std::memory_order_relaxed) == weak.bits ? head->slot : nullptr;
}

Slot* Registry::own_slot(const AnyHandle& handle) {
    return !stopped_ && handle && handle.head_->slot->registry == this ? handle.head_->slot : nullptr;
}

Slot* Registry::find_by_name(AssetKind kind, std::string_view name, Priority priority) {
    if (Slot* const slot = by_name_.find(kind, AssetId::from_name(name))) {
        share(*slot, priority);
        return slot;
    }
    const auto entry = snapshot_->manifest().find(name);
    return entry ? &acquire(kind, entry->id, priority) : nullptr;
}

Slot& Registry::acquire(AssetKind kind, AssetId id, Priority priority) {
    if (Slot* const existing = by_id_.find(kind, id)) {
        share(*existing, priority);
        return *existing;
    }
    Slot& slot = slots_.occupy(kind);
    slot.id = id;
    by_id_.put(id, slot);
    start(slot, priority);
    return slot;
}

Slot& Registry::acquire_missing(AssetKind kind, const std::string& name, Priority priority) {
    Slot& slot = slots_.occupy(kind);
    slot.name = name;
    by_name_.put(AssetId::from_name(name), slot);
    start(slot, priority);
    return slot;
}

void Registry::share(Slot& slot, Priority priority) {
    if (slot.use == Use::cached) {
        cached_.erase(slot.place_in_cache);
        slot.begin_hold();
    }
    if (slot.busy) {
        raise(slot, priority);
    } else if (slot.error) {
        retry(slot, priority);
    }
}

AnyHandle Registry::hand_out(Slot& slot, Lock& lock) {
    if (!slot.current) slot.head->state.store(State::loading, std::memory_order_release);
    slot.head->handles.fetch_add(1, std::memory_order_relaxed);
    AnyHandle handle(*slot.head);
    // If the executor throws, the handle is destroyed, and that takes the lock.
    const OnExit unlock([&] { lock.unlock(); });
    submit_reads(lock);
    return handle;
}

/// Whoever has asked for the name or its id in vain gets this asset, through the handle that they have.
Slot& Registry::slot_for_code(AssetKind kind, const std::string& name) {
    const AssetId name_id = AssetId::from_name(name);
    AssetId id = name_id;
    // A moved asset keeps the id of its old name.
    if (name.empty() || snapshot_->manifest().find(id)) id = name_id.part(formatted("made in code/{}", ++made_count_));

    Slot* slot = name.empty() ? nullptr : by_name_.find(kind, name_id);
    if (!slot) slot = by_id_.find(kind, id);
    if (!slot) slot = &slots_.occupy(kind);
    slot->made_in_code = true;
    slot->id = id;
    slot->name = name;
    by_id_.put(id, *slot);
    if (!name.empty()) by_name_.put(name_id, *slot);
    return *slot;
}

// NOLINTBEGIN(misc-no-recursion): kinds bound the depth, since a model leads to materials and those to textures

void Registry::unlink(Slot& slot, const std::vector<Slot*>& parts) {
    for (Slot* const part : parts) {
        part->dependants.erase(part->dependants.find(slot.index));
        let_go_if_unheld(*part);
    }
}

void Registry::drop_wanted(Slot& slot) {
    slot.wanted.reset();
    slot.busy_part = 0;
    unlink(slot, std::exchange(slot.wanted_parts, {}));
}

void Registry::let_go_if_unheld(Slot& slot) {
    if (slot.head->handles.load(std::memory_order_acquire) != 0 || !slot.dependants.empty()) return;
    slot.head->key.store(0, std::memory_order_release);
    const bool as_in_manifest = !slot.made_in_code && !slot.busy && !slot.error && !slot.rebind_error;
    if (as_in_manifest && slot.has_generations_left()) {
        slot.use = Use::cached;
        slot.place_in_cache = cached_.insert(cached_.end(), &slot);
        ask_for_update();
    } else {
        doom(slot);
    }
}

void Registry::doom(Slot& slot) {
    if (slot.use == Use::cached) cached_.erase(slot.place_in_cache);
    slot.use = Use::doomed;
    by_id_.erase(slot.id, slot);
    by_name_.erase(AssetId::from_name(slot.name), slot);
    if (std::exchange(slot.busy, false)) {
        --progress_.total;
        progress_.total_bytes -= slot.counted_bytes;
    }
    drop_wanted(slot);
    doomed_.push_back(&slot);
    ask_for_update();
}

// NOLINTEND(misc-no-recursion)

}  // namespace galley::runtime::detail
