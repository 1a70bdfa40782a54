// Cuts a mesh into pieces that threads can simplify and order apart, each within a processor's cache.
#pragma once

#include <cstdint>
#include <vector>

#include "galley/format/mesh.hpp"

namespace galley::geometry {

/// Triangles over vertices of their own.
struct Piece {
    std::vector<std::uint32_t> indices{};
    /// The number that each vertex has in the mesh, patch by patch. One that two patches share is in both.
    std::vector<std::uint32_t> vertices{};
    /// Where each patch ends in `vertices`.
    std::vector<std::size_t> patch_ends{};
};

/// A mesh of up to this many triangles is one piece, and the pieces of a larger one are about as large.
inline constexpr std::size_t piece_triangles = 1 << 18;

/// A piece is made of patches from all over the mesh, so each has its share of the flat parts and of the detailed ones,
/// and halving each comes close to halving the whole.
[[nodiscard]] std::vector<Piece> cut(std::vector<std::uint32_t> triangles, const format::Stream& positions);

/// The piece's positions, with its patches moved side by side. The simplifier measures in floats, as shares of all that
/// it is given, and across a mesh of millions of triangles its rounding would be larger than the errors that it
/// compares.
[[nodiscard]] std::vector<glm::vec3> packed_positions(const Piece& piece, const format::Stream& positions);

}  // namespace galley::geometry
