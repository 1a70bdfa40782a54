#include "galley/geometry/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace galley::geometry {
namespace {

// An image's up is towards smaller V, so with U along the tangent every shape here has a handedness of +1.
void add_vertex(Primitive& shape, const glm::vec3& position, const glm::vec3& normal, const glm::vec3& tangent,
                const glm::vec2& uv) {
    shape.positions.push_back(position);
    shape.normals.push_back(normal);
    shape.tangents.emplace_back(tangent, 1.0f);
    shape.uv_sets.resize(1);
    shape.uv_sets[0].push_back(uv);
}

// Joins the last `rows + 1` rows of vertices, leaving out the triangles that have no area at a pole.
void add_faces(Primitive& shape, std::uint32_t columns, std::uint32_t rows, bool has_poles) {
    const auto first = static_cast<std::uint32_t>(shape.positions.size()) - (columns + 1) * (rows + 1);
    for (std::uint32_t row = 0; row < rows; ++row) {
        for (std::uint32_t column = 0; column < columns; ++column) {
            const std::uint32_t top = first + row * (columns + 1) + column;
            const std::uint32_t bottom = top + columns + 1;
            if (!has_poles || row > 0) shape.indices.insert(shape.indices.end(), {top, bottom, top + 1});
            if (!has_poles || row + 1 < rows) shape.indices.insert(shape.indices.end(), {top + 1, bottom, bottom + 1});
        }
    }
}

void add_square(Primitive& shape, const glm::vec3& center, const glm::vec3& normal, const glm::vec3& right, float side,
                std::uint32_t cells) {
    const glm::vec3 down = glm::cross(right, normal);
    for (std::uint32_t row = 0; row <= cells; ++row) {
        for (std::uint32_t column = 0; column <= cells; ++column) {
            const glm::vec2 uv = glm::vec2(column, row) / static_cast<float>(cells);
            add_vertex(shape, center + side * ((uv.x - 0.5f) * right + (uv.y - 0.5f) * down), normal, right, uv);
        }
    }
    add_faces(shape, cells, cells, false);
}

// The cosine and sine of a fraction of a turn. Quarter turns are exact, so that the seam and the poles close.
glm::vec2 on_circle(std::uint32_t part, std::uint32_t whole) {
    const double angle = 2 * std::numbers::pi * (part % whole) / whole;
    const glm::vec2 point(std::cos(angle), std::sin(angle));
    return std::uint64_t{part} * 4 % whole == 0 ? glm::round(point) : point;
}

}  // namespace

Primitive cube(float side_m) {
    Primitive shape;
    for (int face = 0; face < 6; ++face) {
        glm::vec3 normal(0.0f);
        normal[face / 2] = face % 2 == 0 ? 1.0f : -1.0f;
        const glm::vec3 right = normal.y != 0 ? glm::vec3(1, 0, 0) : glm::cross(glm::vec3(0, 1, 0), normal);
        add_square(shape, 0.5f * side_m * normal, normal, right, side_m, 1);
    }
    return shape;
}

Primitive uv_sphere(float radius_m, std::uint32_t rings, std::uint32_t segments) {
    rings = std::max(rings, 2u);
    segments = std::max(segments, 3u);
    Primitive shape;
    for (std::uint32_t ring = 0; ring <= rings; ++ring) {
        const glm::vec2 polar = on_circle(ring, 2 * rings);
        for (std::uint32_t segment = 0; segment <= segments; ++segment) {
            const glm::vec2 around = on_circle(segment, segments);
            const glm::vec3 normal(-around.y * polar.y, polar.x, -around.x * polar.y);
            add_vertex(shape, radius_m * normal, normal, {-around.x, 0, around.y},
                       glm::vec2(segment, ring) / glm::vec2(segments, rings));
        }
    }
    add_faces(shape, segments, rings, true);
    return shape;
}

Primitive plane(float side_m, std::uint32_t cells) {
    Primitive shape;
    add_square(shape, glm::vec3(0.0f), {0, 1, 0}, {1, 0, 0}, side_m, std::max(cells, 1u));
    return shape;
}

}  // namespace galley::geometry
