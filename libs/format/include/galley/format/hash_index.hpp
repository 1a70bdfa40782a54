// A hash table in one array, for tables of 100,000 assets, entities or keys. There each step through the nodes of a
// std::unordered_map misses the processor's cache, and a job of ten times the size takes twenty times as long.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace galley::format {

/// Files small items, such as indices or pointers, under 64 bits: an id, or the hash of a longer key. Several may share
/// one. `None` is no item.
template <class Item, Item None = Item{}>
class HashIndex {
public:
    /// The item under `hash` for which `matches` holds, or `None`.
    [[nodiscard]] Item find(std::uint64_t hash, const auto& matches) const {
        return cells_.empty() ? None : cells_[place_of(hash, matches)].item;
    }

    /// For where the hash is the whole key.
    [[nodiscard]] Item find(std::uint64_t hash) const {
        return find(hash, [](Item /*any*/) { return true; });
    }

    void insert(std::uint64_t hash, Item item) {
        reserve(size_ + 1);
        put({.hash = hash, .item = item});
        ++size_;
    }

    /// Does nothing unless that item is under that hash.
    void erase(std::uint64_t hash, Item item) {
        if (cells_.empty()) return;
        std::size_t gap = place_of(hash, [item](Item other) { return other == item; });
        if (cells_[gap].item == None) return;
        // A search ends at the first empty cell, so the gap is filled by any later item that has passed over it.
        for (std::size_t at = next(gap); cells_[at].item != None; at = next(at)) {
            if (wrapped(at - home_of(cells_[at].hash)) >= wrapped(at - gap)) {
                cells_[std::exchange(gap, at)] = cells_[at];
            }
        }
        cells_[gap] = {};
        --size_;
    }

    void reserve(std::size_t count) {
        // A quarter of the cells stay empty, which keeps searches short.
        if (4 * count <= 3 * cells_.size()) return;
        const std::size_t cells = std::bit_ceil(std::max<std::size_t>(count + count / 3 + 1, 8));
        for (const Cell& cell : std::exchange(cells_, std::vector<Cell>(cells))) {
            if (cell.item != None) put(cell);
        }
    }

    [[nodiscard]] std::size_t size() const { return size_; }

private:
    struct Cell {
        std::uint64_t hash = 0;
        Item item = None;
    };

    /// Multiplying by the golden ratio spreads ids that count up.
    [[nodiscard]] std::size_t home_of(std::uint64_t hash) const {
        return hash * 0x9e3779b97f4a7c15 >> (64 - std::countr_zero(cells_.size()));
    }
    [[nodiscard]] std::size_t wrapped(std::size_t at) const { return at & (cells_.size() - 1); }
    [[nodiscard]] std::size_t next(std::size_t at) const { return wrapped(at + 1); }

    /// Of the item that matches, or else of the empty cell that ends the search.
    [[nodiscard]] std::size_t place_of(std::uint64_t hash, const auto& matches) const {
        std::size_t at = home_of(hash);
        while (cells_[at].item != None && (cells_[at].hash != hash || !matches(cells_[at].item))) at = next(at);
        return at;
    }

    void put(const Cell& cell) {
        cells_[place_of(cell.hash, [](Item /*any*/) { return false; })] = cell;
    }

    std::vector<Cell> cells_;
    std::size_t size_ = 0;
};

}  // namespace galley::format
