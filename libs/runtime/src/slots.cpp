#include "slots.hpp"

#include <chrono>
#include <stdexcept>

namespace galley::runtime::detail {
namespace {

/// Differs from server to server, so that a weak handle of one is stale in the next. Leaves 2^31 generations or more.
std::uint32_t arbitrary_generation() {
    const auto ticks = std::chrono::steady_clock::now().time_since_epoch().count();
    return static_cast<std::uint32_t>(Hasher().add(ticks).finish().low >> 33);
}

}  // namespace

std::string Slot::label() const {
    return name.empty() ? formatted("{} {}", to_string(kind), to_string(id)) : name;
}

void Slot::begin_hold() {
    use = Use::held;
    ++generation;
    const std::uint64_t kind_bits = std::uint64_t{std::to_underlying(kind)} << AnyWeakHandle::slot_bits;
    head->key.store(std::uint64_t{generation} << 32 | kind_bits | index, std::memory_order_release);
}

const Slot* SlotIndex::find_made(AssetId key) const {
    for (const auto& of_kind : slots_) {
        const Slot* const slot = of_kind.find(key.value);
        if (slot != nullptr && slot->made_in_code) return slot;
    }
    return nullptr;
}

void SlotIndex::put(AssetId key, Slot& slot) {
    if (Slot* const other = find(slot.kind, key)) erase(key, *other);
    slots_[std::to_underlying(slot.kind)].insert(key.value, &slot);
}

SlotTable::SlotTable(Registry& registry) : registry_(&registry), first_generation_(arbitrary_generation()) {}

Slot& SlotTable::occupy(AssetKind kind) {
    if (vacant_.empty()) vacant_.push_back(&grow());
    Slot& slot = *vacant_.back();
    vacant_.pop_back();
    ++occupied_;
    slot.kind = kind;
    slot.head->state.store(State::loading, std::memory_order_release);
    slot.begin_hold();
    return slot;
}

void SlotTable::vacate(Slot& slot) {
    slot.head->asset.store(nullptr, std::memory_order_release);
    slot.head->state.store(State::none, std::memory_order_release);
    static_cast<Tenant&>(slot) = {};
    --occupied_;
    // A slot that has used up its generations retires, or a very old handle could come to life again.
    if (slot.has_generations_left()) vacant_.push_back(&slot);
}

Slot& SlotTable::grow() {
    const std::size_t index = slots_.size();
    if (index == max_slots) throw std::length_error("an asset server holds at most 16,777,216 assets");
    if (index == chunks_.size() * chunk_size) {
        const Chunk* const chunk = chunks_.emplace_back(std::make_unique<Chunk>()).get();
        published_[index / chunk_size].store(chunk, std::memory_order_release);
    }
    Slot& slot = slots_.emplace_back();
    slot.registry = registry_;
    slot.head = &(*chunks_.back())[index % chunk_size];
    slot.head->slot = &slot;
    slot.index = static_cast<std::uint32_t>(index);
    slot.generation = first_generation_;
    return slot;
}

}  // namespace galley::runtime::detail
