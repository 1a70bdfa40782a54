// Finds the vertices that are equal. meshoptimizer's own takes at most 16 streams of 256 bytes, which a primitive with
// many UV sets or influences would pass.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace galley::geometry {

struct Welding {
    /// For each vertex, the position of its equal among `unique`.
    std::vector<std::uint32_t> remap;
    /// The first vertex of each kind, in order.
    std::vector<std::uint32_t> unique;
};

/// Each column is empty, or has `count` elements of one size, a multiple of four bytes. Vertices are equal when their
/// bytes are in every column.
[[nodiscard]] Welding weld(std::size_t count, std::span<const std::span<const std::byte>> columns);

}  // namespace galley::geometry
