// The first stage of a cook: a checked primitive, with the normals and tangents that it will be drawn with.
#pragma once

#include <cstdint>
#include <vector>

#include "galley/geometry/cook_mesh.hpp"

namespace galley::geometry {

/// Its vertices are those of the source that are used, split where a normal or tangent differs between triangles.
struct Surface {
    const Primitive* source = nullptr;
    std::vector<std::uint32_t> indices{};
    /// For each vertex, the source's vertex that has its other attributes.
    std::vector<std::uint32_t> origins{};
    /// Unit vectors: one for each vertex, or none.
    std::vector<glm::vec3> normals{};
    std::vector<glm::vec4> tangents{};
    /// The normals are those of the faces, and every corner is a vertex of its own: `indices` counts up from zero.
    bool flat = false;
};

/// Whether the primitive keeps the promises of its type, and can be drawn.
[[nodiscard]] Result<> check(const Primitive& primitive);

/// The part's primitive must have passed `check`.
[[nodiscard]] Surface make_surface(const MeshPart& part, Diagnostics& diagnostics);

/// The unit normal of a triangle; +Y if it has no area.
[[nodiscard]] glm::vec3 face_normal(const glm::vec3& a, const glm::vec3& b, const glm::vec3& c);

}  // namespace galley::geometry
