#include <algorithm>
#include <thread>

#include "loading.hpp"
#include "parallel.hpp"
#include "registry.hpp"

namespace galley::runtime::detail {
namespace {

using Use = Tenant::Use;

Slot* find_in(const auto& index, AssetKind kind, AssetId key) {
    return index[std::to_underlying(kind)].find(key.value);
}

/// In place of any other.
void put_in(auto& index, Slot& slot, AssetId key) {
    auto& slots = index[std::to_underlying(slot.kind)];
    slots.erase(key.value, slots.find(key.value));
    slots.insert(key.value, &slot);
}

/// Another slot may have the key: one asked for by a name and one by an id, before a manifest joined the two.
void erase_from(auto& index, Slot& slot, AssetId key) {
    index[std::to_underlying(slot.kind)].erase(key.value, &slot);
}

}  // namespace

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

AnyHandle Registry::load(AssetKind kind, std::string_view name, Priority priority) {
    Lock lock(mutex_);
    if (stopped_) return {};
    if (Slot* const slot = find_by_name(kind, name, priority)) return hand_out(*slot, lock);

    // Following a link may touch the disk.
    const std::string as_path = unlocked(lock, [&] { return paths_.name_of(name, kind).value_or(std::string(name)); });
    if (stopped_) return {};
    Slot* const slot = find_by_name(kind, as_path, priority);
    return hand_out(slot ? *slot : acquire_missing(kind, as_path, priority), lock);
}

AnyHandle Registry::load(AssetKind kind, AssetId id, Priority priority) {
    Lock lock(mutex_);
    return stopped_ ? AnyHandle() : hand_out(acquire(kind, id, priority), lock);
}

Result<AnyHandle> Registry::add(AnyAsset asset, std::string_view name) {
    const std::string normal_name = normalized(name);
    const std::uint64_t size = size_of(asset);
    Lock lock(mutex_);
    if (stopped_) return fail(codes::asset_no_handle, "cannot add an asset: the server has shut down");
    if (!name.empty() &&
        (snapshot_->manifest().find(normal_name) || find_made(by_name_, AssetId::from_name(normal_name)) != nullptr)) {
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

void Registry::reload(const AnyHandle& handle) {
    Lock lock(mutex_);
    Slot* const slot = own_slot(handle);
    if (!slot) return;
    if (slot->made_in_code) {
        share(*slot, Priority::normal);
    } else if (!slot->busy) {
        start(*slot, Priority::normal, /*may_share=*/!slot->current);
    }
    if (!slot->current) slot->head->state.store(State::loading, std::memory_order_release);
    submit_reads(lock);
}

Result<bool> Registry::poll() {
    const std::scoped_lock one_at_a_time(source_mutex_);
    if (!source_ || !catching([&] { return Result<bool>(source_->changed()); }).value_or(true)) return false;
    Result<SnapshotPtr> newer = whole_snapshot(*source_);

    Lock lock(mutex_);
    if (stopped_) return false;
    if (!newer) {
        announce(Change::manifest_failed, nullptr, newer.error());
        return std::unexpected(std::move(newer).error());
    }
    adopt(*std::move(newer));
    submit_reads(lock);
    return true;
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
    if (Slot* const slot = find_in(by_name_, kind, AssetId::from_name(name))) {
        share(*slot, priority);
        return slot;
    }
    const auto entry = snapshot_->manifest().find(name);
    return entry ? &acquire(kind, entry->id, priority) : nullptr;
}

// NOLINTBEGIN(misc-no-recursion): kinds bound the depth, since a model leads to materials and those to textures

Slot& Registry::acquire(AssetKind kind, AssetId id, Priority priority) {
    if (Slot* const existing = find_in(by_id_, kind, id)) {
        share(*existing, priority);
        return *existing;
    }
    Slot& slot = slots_.occupy(kind);
    slot.id = id;
    put_in(by_id_, slot, id);
    start(slot, priority);
    return slot;
}

Slot& Registry::acquire_missing(AssetKind kind, const std::string& name, Priority priority) {
    Slot& slot = slots_.occupy(kind);
    slot.name = name;
    put_in(by_name_, slot, AssetId::from_name(name));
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

const Slot* Registry::find_made(const Index& index, AssetId key) {
    for (std::size_t kind = 0; kind < asset_kind_count; ++kind) {
        const Slot* const slot = find_in(index, static_cast<AssetKind>(kind), key);
        if (slot && slot->made_in_code) return slot;
    }
    return nullptr;
}

/// Whoever has asked for the name or its id in vain gets this asset, through the handle that they have.
Slot& Registry::slot_for_code(AssetKind kind, const std::string& name) {
    const AssetId name_id = AssetId::from_name(name);
    AssetId id = name_id;
    // A moved asset keeps the id of its old name.
    if (name.empty() || snapshot_->manifest().find(id)) id = name_id.part(formatted("made in code/{}", ++made_count_));

    Slot* slot = name.empty() ? nullptr : find_in(by_name_, kind, name_id);
    if (!slot) slot = find_in(by_id_, kind, id);
    if (!slot) slot = &slots_.occupy(kind);
    slot->made_in_code = true;
    slot->id = id;
    slot->name = name;
    put_in(by_id_, *slot, id);
    if (!name.empty()) put_in(by_name_, *slot, name_id);
    return *slot;
}

/// The new parts are held before the old are let go, so that those in both lists stay loaded.
void Registry::link_wanted_parts(Slot& slot) {
    const std::vector<Slot*> old = std::exchange(slot.wanted_parts, {});
    slot.busy_part = 0;
    for (const auto [id, kind] : slot.wanted->references) {
        Slot& part = acquire(kind, id, slot.priority);
        part.dependants.insert(slot.index);
        slot.wanted_parts.push_back(&part);
    }
    unlink(slot, old);
    queue_if_finishable(slot);
}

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
    erase_from(by_id_, slot, slot.id);
    erase_from(by_name_, slot, AssetId::from_name(slot.name));
    if (std::exchange(slot.busy, false)) {
        --progress_.total;
        progress_.total_bytes -= slot.counted_bytes;
    }
    drop_wanted(slot);
    doomed_.push_back(&slot);
    ask_for_update();
}

/// Also fills in the slot's name or id, and follows a move.
Result<format::ManifestEntry> Registry::look_up(Slot& slot) {
    const auto entry = slot.id ? snapshot_->manifest().find(slot.id) : snapshot_->manifest().find(slot.name);
    if (!entry) {
        const Slot* const made =
            slot.id ? find_made(by_id_, slot.id) : find_made(by_name_, AssetId::from_name(slot.name));
        if (made) return wrong_kind(made->kind, slot.kind);
        if (slot.name.starts_with('/') || slot.name.starts_with("../")) {
            return fail(codes::asset_outside_project, "it is not inside the project's root");
        }
        return fail(codes::asset_not_found, "there is no such asset; `galley list` shows what was cooked");
    }
    if (!slot.id) {
        erase_from(by_name_, slot, AssetId::from_name(slot.name));
        slot.id = entry->id;
        if (find_in(by_id_, slot.kind, slot.id) == nullptr) put_in(by_id_, slot, slot.id);
    }
    if (slot.name != entry->name) slot.name = entry->name;
    if (entry->kind != slot.kind) return wrong_kind(entry->kind, slot.kind);
    return *entry;
}

void Registry::start(Slot& slot, Priority priority, bool may_share) {
    Result<format::ManifestEntry> entry = look_up(slot);
    slot.hash = entry ? entry->hash : Hash{};
    want(slot,
         entry ? versions_.request(snapshot_, *entry, priority, may_share)
               : versions_.make_failed(std::move(entry).error()),
         priority);
}

void Registry::retry(Slot& slot, Priority priority) {
    if (slot.made_in_code) {
        want(slot, slot.wanted, priority);
    } else {
        start(slot, priority);
    }
}

void Registry::want(Slot& slot, VersionPtr version, Priority priority) {
    slot.wanted = std::move(version);
    set_busy(slot, priority);
    if (slot.wanted->is_read()) {
        link_wanted_parts(slot);
    } else {
        versions_.raise(slot.wanted, slot.priority);
        slot.wanted->waiters.push_back(&slot);
    }
}

void Registry::set_busy(Slot& slot, Priority priority) {
    slot.priority = slot.busy ? std::max(slot.priority, priority) : priority;
    if (std::exchange(slot.busy, true)) return;
    if (progress_.idle()) progress_ = {};
    slot.counted_bytes = slot.wanted->entry.size;
    ++progress_.total;
    progress_.total_bytes += slot.counted_bytes;
}

void Registry::raise(Slot& slot, Priority priority) {
    if (!slot.busy || priority <= slot.priority) return;
    slot.priority = priority;
    versions_.raise(slot.wanted, priority);
    for (Slot* const part : slot.wanted_parts) raise(*part, priority);
    queue_if_finishable(slot);
}

// NOLINTEND(misc-no-recursion)

void Registry::submit_reads(Lock& lock) {
    const std::size_t count = versions_.take_new_reads();
    if (count == 0 || stopped_) return;
    // A thread in `wait` reads too.
    stirred_.notify_all();
    const auto job = [weak = weak_from_this()] {
        if (const auto registry = weak.lock()) {
            Lock job_lock(registry->mutex_);
            registry->read_one(job_lock);
        }
    };
    as_worker(lock, [&] {
        for (std::size_t submitted = 0; submitted < count; ++submitted) executor_->submit(job);
    });
}

bool Registry::read_one(Lock& lock) {
    VersionPtr version = stopped_ ? nullptr : versions_.begin_read();
    if (!version) return false;
    Result<AnyAsset> asset =
        as_worker(lock, [&] { return read_asset(*version->snapshot, version->entry, for_each_, texture_formats_); });
    // The source has moved on since this read was asked for, and may have taken the old bytes with it or mended them.
    const bool try_newer = !asset && version->snapshot != snapshot_;
    version->end_read(std::move(asset));
    for (Slot* const slot : std::exchange(version->waiters, {})) {
        if (slot->wanted != version || stopped_) continue;
        if (try_newer) {
            start(*slot, slot->priority);
        } else {
            link_wanted_parts(*slot);
        }
    }
    version.reset();
    if (versions_.has_unheld()) ask_for_update();
    submit_reads(lock);
    return true;
}

/// Each part's end wakes the slot, so the search resumes where it stopped: a model of many parts is not quadratic.
bool Registry::can_finish(Slot& slot) {
    if (!slot.busy || !slot.wanted->is_read()) return false;
    const auto& parts = slot.wanted_parts;
    auto busy = std::find_if(parts.begin() + static_cast<std::ptrdiff_t>(slot.busy_part), parts.end(),
                             std::mem_fn(&Slot::busy));
    if (busy == parts.end()) busy = std::ranges::find_if(parts, &Slot::busy);
    slot.busy_part = static_cast<std::size_t>(busy - parts.begin());
    return busy == parts.end();
}

void Registry::queue_if_finishable(Slot& slot) {
    if (!can_finish(slot)) return;
    to_finish_.push(&slot, slot.priority);
    ask_for_update();
}

void Registry::adopt(SnapshotPtr snapshot) {
    if (snapshot->manifest().checksum() != snapshot_->manifest().checksum()) {
        announce(Change::manifest_changed, nullptr);
    }
    snapshot_ = std::move(snapshot);
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        Slot& slot = slots_[index];
        if ((slot.use == Use::held || slot.use == Use::cached) && !slot.made_in_code) refresh(slot);
    }
}

void Registry::refresh(Slot& slot) {
    Result<format::ManifestEntry> entry = look_up(slot);
    const bool changed = (entry ? entry->hash : Hash{}) != slot.hash;
    if (!changed) {
        const bool has_failed = slot.busy ? slot.wanted->stage == Version::Stage::failed : slot.error.has_value();
        if (has_failed) retry(slot, Priority::normal);
    } else if (slot.use == Use::cached) {
        doom(slot);
    } else if (!entry && slot.current && !slot.busy && slot.head->handles.load(std::memory_order_relaxed) == 0) {
        // A part that its model has dropped is no news. It goes when the model's new version is in.
        slot.error = entry.error().within(slot.label());
        slot.hash = {};
    } else {
        start(slot, Priority::normal);
    }
}

}  // namespace galley::runtime::detail
