// The chain of levels of detail, and the order in which a GPU likes its triangles.
#pragma once

#include <cstdint>
#include <vector>

#include "vertices.hpp"

namespace galley::geometry {

struct Level {
    std::vector<std::uint32_t> indices{};
    float error = 0;
};

/// The triangles themselves, then up to `count - 1` simpler versions over the same vertices, each in vertex cache
/// order. No vertex on an open border is removed, and none crosses a seam in UVs, colours or skin weights.
[[nodiscard]] std::vector<Level> build_levels(std::vector<std::uint32_t> triangles, const Vertices& vertices,
                                              std::uint32_t count, Diagnostics& diagnostics);

}  // namespace galley::geometry
