#include <algorithm>

#include "loading.hpp"
#include "registry.hpp"

namespace galley::runtime::detail {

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

// NOLINTBEGIN(misc-no-recursion): kinds bound the depth, since a model leads to materials and those to textures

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

/// Also fills in the slot's name or id, and follows a move.
Result<format::ManifestEntry> Registry::look_up(Slot& slot) {
    const auto entry = slot.id ? snapshot_->manifest().find(slot.id) : snapshot_->manifest().find(slot.name);
    if (!entry) {
        const Slot* const made =
            slot.id ? by_id_.find_made(slot.id) : by_name_.find_made(AssetId::from_name(slot.name));
        if (made) return wrong_kind(made->kind, slot.kind);
        if (slot.name.starts_with('/') || slot.name.starts_with("../")) {
            return fail(codes::asset_outside_project, "it is not inside the project's root");
        }
        return fail(codes::asset_not_found, "there is no such asset; `galley list` shows what was cooked");
    }
    if (!slot.id) {
        by_name_.erase(AssetId::from_name(slot.name), slot);
        slot.id = entry->id;
        if (by_id_.find(slot.kind, slot.id) == nullptr) by_id_.put(slot.id, slot);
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
            Lock job_lock = registry->locked();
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
