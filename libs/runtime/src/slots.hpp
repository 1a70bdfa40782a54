// A slot is what a handle refers to: one asset, through all its versions. Slots never move, and are reused.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <limits>
#include <list>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "galley/format/hash_index.hpp"
#include "galley/runtime/handle.hpp"
#include "versions.hpp"

namespace galley::runtime::detail {

/// All that is cleared when a slot is reused.
struct Tenant {
    enum class Use : std::uint8_t {
        vacant,
        /// By handles, or by the assets that it is a part of.
        held,
        /// Released, and kept while the memory budget allows.
        cached,
        /// Released, and waiting for an update to free it. It can no longer be found.
        doomed,
    };

    Use use = Use::vacant;
    bool made_in_code = false;
    AssetKind kind = AssetKind::raw;
    AssetId id{};
    std::string name{};
    /// What the manifest had when the last load began.
    Hash hash{};
    /// How many of its handles were counted by hand, and so will never be destroyed.
    std::uint32_t retained = 0;

    /// The version in use, and the slot of each of its parts.
    VersionPtr current{};
    std::vector<Slot*> parts{};
    /// The version that is loading. If it is sound but a part or its upload failed, it stays here to be tried again.
    VersionPtr wanted{};
    std::vector<Slot*> wanted_parts{};
    /// The index of each slot that has this one in either list, once for each.
    std::multiset<std::uint32_t> dependants{};

    /// A load or a reload has begun and not ended.
    bool busy = false;
    Priority priority = Priority::normal;
    /// Where in `wanted_parts` a busy one was last seen.
    std::size_t busy_part = 0;
    /// What this load added to the progress.
    std::uint64_t counted_bytes = 0;

    /// Why the last load failed, and why `current` could not be bound to the newest parts.
    std::optional<Error> error{};
    std::optional<Error> rebind_error{};
    bool awaits_rebinding = false;

    std::list<Slot*>::iterator place_in_cache{};
};

struct Slot : Tenant {
    Registry* registry = nullptr;
    SlotHead* head = nullptr;
    std::uint32_t index = 0;
    std::uint32_t generation = 0;

    /// The asset, for messages.
    [[nodiscard]] std::string label() const;

    /// Makes it held, under a weak handle that no earlier tenancy had.
    void begin_hold();
    [[nodiscard]] bool has_generations_left() const { return generation != std::numeric_limits<std::uint32_t>::max(); }
};

/// Slots by their kind and a key. A load of the wrong kind gets a slot of its own, to fail in.
class SlotIndex {
public:
    [[nodiscard]] Slot* find(AssetKind kind, AssetId key) const {
        return slots_[std::to_underlying(kind)].find(key.value);
    }
    /// The asset made in code, of any kind, that has the key; or null.
    [[nodiscard]] const Slot* find_made(AssetId key) const;

    /// In place of any other.
    void put(AssetId key, Slot& slot);
    /// Another slot may have the key, and then stays: one was asked for by a name and one by an id, before a manifest
    /// joined the two.
    void erase(AssetId key, Slot& slot) { slots_[std::to_underlying(slot.kind)].erase(key.value, &slot); }

private:
    std::array<format::HashIndex<Slot*>, asset_kind_count> slots_;
};

/// Only `find` may be called without the registry's lock.
class SlotTable {
public:
    explicit SlotTable(Registry& registry);

    /// Throws std::length_error past 16 million slots.
    [[nodiscard]] Slot& occupy(AssetKind kind);
    void vacate(Slot& slot);

    /// The slot that the handle's number points at, which may hold another asset by now; or null.
    [[nodiscard]] const SlotHead* find(AnyWeakHandle weak) const {
        const std::size_t index = weak.bits & (max_slots - 1);
        const Chunk* const chunk = published_[index / chunk_size].load(std::memory_order_acquire);
        return chunk ? &(*chunk)[index % chunk_size] : nullptr;
    }

    [[nodiscard]] Slot& operator[](std::size_t index) { return slots_[index]; }
    [[nodiscard]] std::size_t size() const { return slots_.size(); }
    [[nodiscard]] std::size_t occupied() const { return occupied_; }

private:
    static constexpr std::size_t max_slots = std::size_t{1} << AnyWeakHandle::slot_bits;
    static constexpr std::size_t chunk_size = 4096;
    using Chunk = std::array<SlotHead, chunk_size>;

    Slot& grow();

    Registry* registry_;
    std::uint32_t first_generation_;
    std::array<std::atomic<const Chunk*>, max_slots / chunk_size> published_{};
    std::vector<std::unique_ptr<Chunk>> chunks_;
    std::deque<Slot> slots_;
    std::vector<Slot*> vacant_;
    std::size_t occupied_ = 0;
};

}  // namespace galley::runtime::detail
