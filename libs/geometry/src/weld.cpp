#include "weld.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace galley::geometry {
namespace {

using Columns = std::span<const std::span<const std::byte>>;

std::vector<std::uint64_t> hash_rows(std::size_t count, Columns columns) {
    std::vector<std::uint64_t> hashes(count, 0);
    for (const auto column : columns) {
        const std::size_t words = column.size() / count / sizeof(std::uint32_t);
        const std::byte* next = column.data();
        for (std::uint64_t& stored : hashes) {
            std::uint64_t hash = stored;
            for (std::size_t i = 0; i < words; ++i, next += sizeof(std::uint32_t)) {
                std::uint32_t word = 0;
                std::memcpy(&word, next, sizeof(word));
                hash = (std::rotl(hash, 29) ^ word) * 0x9e3779b97f4a7c15;
            }
            stored = hash;
        }
    }
    return hashes;
}

bool same_row(std::size_t count, Columns columns, std::size_t a, std::size_t b) {
    return std::ranges::all_of(columns, [&](std::span<const std::byte> column) {
        const std::size_t stride = column.size() / count;
        return stride == 0 || std::memcmp(&column[a * stride], &column[b * stride], stride) == 0;
    });
}

}  // namespace

Welding weld(std::size_t count, Columns columns) {
    Welding welding;
    if (count == 0) return welding;
    const std::vector<std::uint64_t> hashes = hash_rows(count, columns);

    // Open addressing, at most half full. The top bits of a product are the well mixed ones.
    constexpr std::uint32_t vacant = ~0u;
    constexpr std::size_t lookahead = 16;
    std::vector<std::uint32_t> table(std::bit_ceil(2 * count), vacant);
    const int shift = 64 - std::countr_zero(table.size());
    welding.remap.resize(count);
    welding.unique.reserve(count);
    for (std::uint32_t vertex = 0; vertex < count; ++vertex) {
        if (vertex + lookahead < count) __builtin_prefetch(&table[hashes[vertex + lookahead] >> shift]);
        std::size_t slot = hashes[vertex] >> shift;
        while (table[slot] != vacant &&
               (hashes[table[slot]] != hashes[vertex] || !same_row(count, columns, table[slot], vertex))) {
            slot = (slot + 1) & (table.size() - 1);
        }
        if (table[slot] == vacant) {
            table[slot] = vertex;
            welding.remap[vertex] = static_cast<std::uint32_t>(welding.unique.size());
            welding.unique.push_back(vertex);
        } else {
            welding.remap[vertex] = welding.remap[table[slot]];
        }
    }
    return welding;
}

}  // namespace galley::geometry
