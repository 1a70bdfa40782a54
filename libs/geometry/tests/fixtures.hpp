// Generated meshes, and short ways to cook them, for the tests and the benchmarks.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "galley/format/mesh.hpp"
#include "galley/geometry/cook_mesh.hpp"
#include "galley/geometry/shapes.hpp"
#include "galley/testing/must.hpp"
#include "galley/testing/random.hpp"

namespace galley::geometry::fixtures {

struct Cooked {
    format::Mesh mesh;
    Diagnostics diagnostics;

    [[nodiscard]] const format::MeshPrimitive& primitive() const { return mesh.primitives()[0]; }
    [[nodiscard]] Primitive decoded(std::size_t level = 0) const { return format::decode(primitive(), level); }
    [[nodiscard]] bool reports(std::string_view code) const {
        return std::ranges::contains(diagnostics, code, &Diagnostic::code);
    }
};

inline Cooked cook(const Primitive& primitive, const MeshSettings& settings = {},
                   std::optional<std::uint32_t> tangent_uv_set = {}) {
    const MeshPart part{.primitive = &primitive, .tangent_uv_set = tangent_uv_set};
    Cooked cooked;
    Bytes bytes = testing::must(cook_mesh(std::span(&part, 1), settings, cooked.diagnostics));
    cooked.mesh = testing::must(format::Mesh::open(SharedBytes(std::move(bytes))));
    return cooked;
}

/// A square of rolling hills centred on `x_m`, so that tiles side by side share an edge.
inline Primitive terrain(float side_m, std::uint32_t cells, float x_m = 0, float height_m = 0.3f) {
    Primitive tile = plane(side_m, cells);
    tile.tangents.clear();
    for (std::size_t i = 0; i < tile.positions.size(); ++i) {
        glm::vec3& p = tile.positions[i];
        p.x += x_m;
        p.y = height_m * std::sin(p.x * 1.7f) * std::cos(p.z * 2.3f);
        tile.normals[i] = glm::normalize(glm::vec3(-height_m * 1.7f * std::cos(p.x * 1.7f) * std::cos(p.z * 2.3f), 1,
                                                   height_m * 2.3f * std::sin(p.x * 1.7f) * std::sin(p.z * 2.3f)));
    }
    return tile;
}

/// Gives every vertex random weights on random joints.
inline void add_skin(Primitive& primitive, std::uint32_t influences, std::uint32_t joint_count, float weight_sum = 1) {
    testing::Random random(influences);
    primitive.influences = influences;
    for (std::size_t vertex = 0; vertex < primitive.positions.size(); ++vertex) {
        float total = 0;
        for (std::uint32_t i = 0; i < influences; ++i) {
            primitive.joints.push_back(static_cast<std::uint16_t>(random.below(joint_count)));
            total += primitive.weights.emplace_back(random.real(0.1f, 1));
        }
        for (float& weight : std::span(primitive.weights).last(influences)) weight *= weight_sum / total;
    }
}

inline glm::vec3 random_vector(testing::Random& random, float size) {
    return {random.real(-size, size), random.real(-size, size), random.real(-size, size)};
}

/// Adds targets that each move, and turn, a random quarter of the vertices.
inline void add_morphs(Primitive& primitive, std::uint32_t count, float distance_m) {
    testing::Random random(count);
    const std::vector<glm::vec3> zeros(primitive.positions.size(), glm::vec3(0.0f));
    for (std::uint32_t i = 0; i < count; ++i) {
        MorphTarget target{.positions = zeros, .normals = zeros, .tangents = zeros};
        for (std::size_t vertex = 0; vertex < zeros.size(); ++vertex) {
            if (random.below(4) != 0) continue;
            target.positions[vertex] = random_vector(random, distance_m);
            target.normals[vertex] = random_vector(random, 0.5f);
            target.tangents[vertex] = random_vector(random, 0.5f);
        }
        primitive.morph_targets.push_back(std::move(target));
    }
}

}  // namespace galley::geometry::fixtures
