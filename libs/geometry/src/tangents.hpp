// The tangent space that normal-map bakers use, and that glTF prescribes where a mesh has no tangents.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "galley/core/math.hpp"

namespace galley::geometry {

struct CornerTangents {
    /// For each corner, its position in `tangents`.
    std::vector<std::uint32_t> groups;
    /// Unit vectors at right angles to their normals. The bitangent, cross(normal, xyz) * w, points up the image.
    std::vector<glm::vec4> tangents;
};

/// For a list of triangles with unit normals. The result does not depend on whether equal vertices share an index.
[[nodiscard]] CornerTangents mikktspace_tangents(std::span<const std::uint32_t> indices,
                                                 std::span<const glm::vec3> positions,
                                                 std::span<const glm::vec3> normals, std::span<const glm::vec2> uvs);

}  // namespace galley::geometry
