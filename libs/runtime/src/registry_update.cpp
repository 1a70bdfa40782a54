#include <algorithm>

#include "loading.hpp"
#include "registry.hpp"

namespace galley::runtime::detail {
namespace {

using Clock = std::chrono::steady_clock;

Clock::time_point deadline_after(std::chrono::nanoseconds time) {
    const Clock::time_point now = Clock::now();
    return time >= Clock::time_point::max() - now ? Clock::time_point::max() : now + time;
}

const void* address_of(const AnyAsset& asset) {
    return std::visit([](const auto& typed) -> const void* { return &typed; }, asset);
}

}  // namespace

void Registry::update(std::chrono::nanoseconds budget) {
    if (updating_.exchange(true, std::memory_order_acquire)) return;
    const OnExit done([this] { updating_.store(false, std::memory_order_release); });
    const Clock::time_point deadline = deadline_after(budget);
    Lock lock = locked();
    if (stopped_) return;

    // First, to make room on the GPU; last, once subscribers have let go of what was replaced.
    collect(deadline, lock);
    finish_loads(deadline, lock);
    rebind_all(lock);
    tell_subscribers(lock);
    collect(deadline, lock);
    needs_update_.store(!to_finish_.empty() || !events_.empty() || !doomed_.empty() || is_over_budget(),
                        std::memory_order_release);
}

Result<> Registry::wait(const AnyHandle& handle, std::chrono::nanoseconds limit) {
    // The caller's handle may be one that a subscriber drops.
    const AnyHandle held = handle;  // NOLINT(performance-unnecessary-copy-initialization)
    Lock lock = locked();
    const Slot* const slot = own_slot(held);
    if (!slot) return fail(codes::asset_no_handle, "cannot wait for an asset: the handle is not a live one");
    if (!update_until(slot, limit, lock)) {
        return fail(codes::asset_still_loading, "{} is still loading", slot->label());
    }
    if (!slot->current && slot->error) return std::unexpected(*slot->error);
    return {};
}

bool Registry::wait_all(std::chrono::nanoseconds limit) {
    Lock lock(mutex_);
    return update_until(nullptr, limit, lock);
}

/// Until the slot, or with none every slot, is no longer busy.
bool Registry::update_until(const Slot* slot, std::chrono::nanoseconds limit, Lock& lock) {
    constexpr std::chrono::milliseconds slice(1);
    const auto ended = [&] { return stopped_ || (slot ? !slot->busy : progress_.idle()); };
    const Clock::time_point deadline = deadline_after(limit);
    // From inside an update, nothing could ever finish.
    while (!ended() && !updating_.load(std::memory_order_acquire)) {
        if (needs_update()) {
            unlocked(lock, [&] { update(std::min<std::chrono::nanoseconds>(slice, deadline - Clock::now())); });
        } else if (limit != no_time_limit) {
            stirred_.wait_until(lock, deadline);
        } else if (!read_one(lock)) {
            stirred_.wait(lock);
        }
        if (Clock::now() >= deadline) break;
    }
    return ended();
}

std::vector<Leak> Registry::shutdown() {
    Lock lock(mutex_);
    if (std::exchange(stopped_, true)) return {};
    stirred_.wait(lock, [this] { return workers_ == 0; });

    std::vector<Leak> leaks;
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        Slot& slot = slots_[index];
        if (slot.use == Use::vacant) continue;
        Leak leak{.kind = slot.kind, .id = slot.id, .name = slot.name, .handles = slot.head->handles.load()};
        if (slot.head->handles.fetch_sub(slot.retained) > slot.retained) ++leaked_slots_;
        slot.head->key.store(0, std::memory_order_release);
        slots_.vacate(slot);
        if (leak.handles > 0) leaks.push_back(std::move(leak));
    }
    if (leaked_slots_ > 0) kept_for_leaks_ = shared_from_this();
    cached_.clear();
    progress_ = {};
    needs_update_.store(false, std::memory_order_release);
    free_unheld(lock);
    // The old manifest's lock would keep a cook from deleting its files.
    if (auto empty = MemorySource().snapshot()) snapshot_ = *std::move(empty);
    lock.unlock();

    const std::scoped_lock no_poll(source_mutex_);
    source_.reset();
    return leaks;
}

void Registry::finish_loads(Clock::time_point deadline, Lock& lock) {
    while (const auto slot = to_finish_.pop()) {
        if (!can_finish(**slot)) continue;
        finish(**slot, lock);
        if (Clock::now() >= deadline) return;
    }
}

void Registry::finish(Slot& slot, Lock& lock) {
    const VersionPtr wanted = slot.wanted;
    Result<VersionPtr> completed = complete(slot, wanted, slot.wanted_parts, lock);
    // During the upload the load may have been cancelled, or overtaken by a newer one.
    if (slot.wanted != wanted) return;

    slot.busy = false;
    ++progress_.done;
    progress_.done_bytes += slot.counted_bytes;
    if (!completed) {
        ++progress_.failed;
        set_failed(slot, std::move(completed).error());
        return;
    }
    const std::vector<Slot*> old_parts = std::exchange(slot.parts, std::exchange(slot.wanted_parts, {}));
    drop_wanted(slot);
    slot.error.reset();
    install(slot, *std::move(completed), slot.current ? Change::reloaded : Change::loaded);
    unlink(slot, old_parts);
}

/// The version uploaded; or, if it has parts, an uploaded copy that is bound to their current versions.
Result<VersionPtr> Registry::complete(const Slot& slot, VersionPtr version, const std::vector<Slot*>& parts,
                                      Lock& lock) {
    if (version->stage == Version::Stage::uploaded && parts.empty()) return version;
    const std::string label = slot.label();
    if (version->stage == Version::Stage::failed) return std::unexpected(version->error.within(label));

    if (!parts.empty()) {
        for (const Slot* const part : parts) {
            if (!part->current) {
                return within<VersionPtr>(label, part_failure(part->kind, part->error.value_or(Error{})));
            }
        }
        version = versions_.copy(*version);
        for (const Slot* const part : parts) version->parts.push_back(part->current);
    }
    GALLEY_TRY(within(label, unlocked(lock, [&] { return version->bind_and_upload(uploader_, label); })));
    version->stage = Version::Stage::uploaded;
    return version;
}

void Registry::install(Slot& slot, VersionPtr version, Change change) {
    slot.current = std::move(version);
    slot.rebind_error.reset();
    slot.head->asset.store(address_of(*slot.current->asset), std::memory_order_release);
    slot.head->state.store(State::ready, std::memory_order_release);
    announce(change, &slot);
    wake_dependants(slot, /*swapped=*/true);
}

void Registry::set_failed(Slot& slot, Error error) {
    // Every new manifest tries again what had failed. The same failure is not news.
    if (slot.error != error || slot.head->state.load(std::memory_order_relaxed) == State::loading) {
        announce(slot.current ? Change::reload_failed : Change::failed, &slot, error);
    }
    slot.error = std::move(error);
    if (slot.wanted->stage == Version::Stage::failed) drop_wanted(slot);
    if (slot.current) {
        // Parts may have been swapped while it was busy.
        queue_rebinding(slot);
    } else {
        slot.head->state.store(State::failed, std::memory_order_release);
    }
    wake_dependants(slot, /*swapped=*/false);
}

/// A busy dependant is not rebound: it takes all its new parts at once, with its own new version.
void Registry::wake_dependants(const Slot& slot, bool swapped) {
    for (const std::uint32_t index : slot.dependants) {
        Slot& dependant = slots_[index];
        if (swapped && dependant.wanted && !dependant.busy) set_busy(dependant, slot.priority);
        if (dependant.busy) {
            queue_if_finishable(dependant);
        } else if (swapped) {
            queue_rebinding(dependant);
        }
    }
}

void Registry::queue_rebinding(Slot& slot) {
    if (slot.parts.empty() || std::exchange(slot.awaits_rebinding, true)) return;
    (slot.kind == AssetKind::material ? materials_to_rebind_ : models_to_rebind_).push_back(&slot);
}

/// Materials first, which queues their models: each is rebound once, however many of its parts were swapped.
void Registry::rebind_all(Lock& lock) {
    for (Slot* const material : std::exchange(materials_to_rebind_, {})) rebind(*material, lock);
    for (Slot* const model : std::exchange(models_to_rebind_, {})) rebind(*model, lock);
}

void Registry::rebind(Slot& slot, Lock& lock) {
    slot.awaits_rebinding = false;
    if (slot.busy || slot.use == Use::doomed) return;
    if (std::ranges::equal(slot.parts, slot.current->parts, {}, &Slot::current)) {
        slot.rebind_error.reset();
        return;
    }
    Result<VersionPtr> rebound = complete(slot, slot.current, slot.parts, lock);
    if (rebound) {
        install(slot, *std::move(rebound), Change::rebound);
    } else if (slot.rebind_error != rebound.error()) {
        slot.rebind_error = std::move(rebound).error();
        if (!slot.error) announce(Change::reload_failed, &slot, slot.rebind_error);
    }
}

void Registry::announce(Change change, const Slot* slot, std::optional<Error> error) {
    if (subscribers_.empty() || (slot && slot->use != Use::held)) return;
    Event& event = events_.emplace_back(Event{.change = change, .error = std::move(error)});
    if (slot) {
        event.asset = {slot->head->key.load(std::memory_order_relaxed)};
        event.id = slot->id;
        event.name = slot->name;
    }
    ask_for_update();
}

void Registry::tell_subscribers(Lock& lock) {
    if (events_.empty()) return;
    unlocked(lock, [events = std::exchange(events_, {}), subscribers = subscribers_] {
        for (const Event& event : events) {
            for (const auto& subscriber : subscribers) {
                if (const auto alive = subscriber.lock()) (*alive)(event);
            }
        }
    });
}

bool Registry::is_over_budget() const {
    return !cached_.empty() && (memory_budget_bytes_ == 0 || versions_.bytes() > memory_budget_bytes_);
}

void Registry::collect(Clock::time_point deadline, Lock& lock) {
    // Enough to keep up with a game's churn when loading takes all of the budget.
    constexpr std::size_t between_clock_checks = 256;
    for (std::size_t freed = 1;; ++freed) {
        free_unheld(lock);
        if (doomed_.empty() && is_over_budget()) doom(*cached_.front());
        if (doomed_.empty() || (freed % between_clock_checks == 0 && Clock::now() >= deadline)) return;
        Slot& slot = *doomed_.back();
        doomed_.pop_back();
        unlink(slot, slot.parts);
        slots_.vacate(slot);
    }
}

void Registry::free_unheld(Lock& lock) {
    while (const std::unique_ptr<Version> version = versions_.take_unheld()) {
        unlocked(lock, [&] {
            if (uploader_ && version->stage == Version::Stage::uploaded) free_resource(*uploader_, *version->asset);
            // Giving pages back to the system takes time.
            version->asset.reset();
        });
    }
}

void Registry::ask_for_update() {
    if (!needs_update_.exchange(true, std::memory_order_acq_rel)) stirred_.notify_all();
}

}  // namespace galley::runtime::detail
