// Geometry at full precision: what importers and shape generators make, and what the mesh cooker takes.
#pragma once

#include <cstdint>
#include <vector>

#include "galley/core/math.hpp"

namespace galley {

/// Always a list: strips, fans and loops are expanded on import. Triangles face the side they wind anticlockwise on.
enum class Topology : std::uint8_t { triangles, lines, points };

/// What to add to each vertex at weight 1. A stream is empty, or has an entry for every vertex.
struct MorphTarget {
    std::vector<glm::vec3> positions{};
    std::vector<glm::vec3> normals{};
    std::vector<glm::vec3> tangents{};

    friend bool operator==(const MorphTarget&, const MorphTarget&) = default;
};

/// The part of a mesh that one material draws. Every stream but `positions` is empty, or has an entry for every vertex.
struct Primitive {
    Topology topology = Topology::triangles;
    /// Whole triangles, lines or points; each index is below the vertex count.
    std::vector<std::uint32_t> indices{};
    std::vector<glm::vec3> positions{};
    std::vector<glm::vec3> normals{};
    /// The bitangent is cross(normal, xyz) * w.
    std::vector<glm::vec4> tangents{};
    /// The origin is the image's top left corner.
    std::vector<std::vector<glm::vec2>> uv_sets{};
    /// Linear, with straight alpha.
    std::vector<glm::vec4> colors{};

    /// Entries of `joints` and `weights` for each vertex: a multiple of 4, or 0 with no skin.
    std::uint32_t influences = 0;
    /// Positions in the skin's list of joints.
    std::vector<std::uint16_t> joints{};
    std::vector<float> weights{};

    std::vector<MorphTarget> morph_targets{};

    friend bool operator==(const Primitive&, const Primitive&) = default;
};

}  // namespace galley
