#include "shapes.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include <glm/gtc/quaternion.hpp>

namespace galley::example {
namespace {

constexpr float pi = std::numbers::pi_v<float>;

void add_vertex(Primitive& shape, const glm::vec3& position, const glm::vec3& normal, const glm::vec2& uv) {
    shape.positions.push_back(position);
    shape.normals.push_back(normal);
    shape.uv_sets.resize(1);
    shape.uv_sets[0].push_back(uv);
}

/// Wound to face the way that its normals do; left out if it has no area.
void add_triangle(Primitive& shape, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    const std::vector<glm::vec3>& at = shape.positions;
    const float facing =
        glm::dot(glm::cross(at[b] - at[a], at[c] - at[a]), shape.normals[a] + shape.normals[b] + shape.normals[c]);
    if (std::abs(facing) < 1e-9f) return;
    shape.indices.append_range(facing > 0 ? std::array{a, b, c} : std::array{a, c, b});
}

void add_quad(Primitive& shape, std::uint32_t a, std::uint32_t b, std::uint32_t c, std::uint32_t d) {
    add_triangle(shape, a, b, c);
    add_triangle(shape, a, c, d);
}

/// Points on a circle of the profile's plane, anticlockwise.
std::vector<glm::vec2> arc(const glm::vec2& centre, float radius, float from_rad, float to_rad, int steps) {
    std::vector<glm::vec2> points;
    for (int step = 0; step <= steps; ++step) {
        const float angle = std::lerp(from_rad, to_rad, static_cast<float>(step) / static_cast<float>(steps));
        points.push_back(centre + radius * glm::vec2(std::cos(angle), std::sin(angle)));
    }
    return points;
}

}  // namespace

Transform Pose::transform() const {
    const auto about = [&](int axis) { return glm::angleAxis(glm::radians(turn_deg[axis]), glm::mat3(1.0f)[axis]); };
    return {.translation = at, .rotation = about(1) * about(0) * about(2), .scale = scale};
}

Primitive box(const glm::vec3& size, float chamfer) {
    int along = size.y > size.x ? 1 : 0;
    if (size.z > size[along]) along = 2;
    // Each corner has three vertices, one on each of its faces.
    const auto vertex = [](int corner, int axis) { return static_cast<std::uint32_t>(3 * corner + axis); };
    Primitive shape;
    for (int corner = 0; corner < 8; ++corner) {
        const glm::vec3 side = 2.0f * glm::vec3(corner & 1, corner >> 1 & 1, corner >> 2) - 1.0f;
        for (int axis = 0; axis < 3; ++axis) {
            const glm::vec3 normal = glm::mat3(1.0f)[axis] * side;
            const glm::vec3 at = side * (size / 2.0f - chamfer) + normal * chamfer;
            // One linear function for all faces leaves no seam, and its slight shear gives the ends some length in U.
            const float first = at[(along + 1) % 3];
            const float second = at[(along + 2) % 3];
            add_vertex(shape, at, normal, {at[along] + 0.2f * (first - second), first + second});
        }
        add_triangle(shape, vertex(corner, 0), vertex(corner, 1), vertex(corner, 2));
    }
    for (int axis = 0; axis < 3; ++axis) {
        const int next = (axis + 1) % 3;
        const int last = (axis + 2) % 3;
        const int u = 1 << next;
        const int v = 1 << last;
        for (const int face : {0, 1 << axis}) {
            add_quad(shape, vertex(face, axis), vertex(face | u, axis), vertex(face | u | v, axis),
                     vertex(face | v, axis));
        }
        for (const int start : {0, u, v, u | v}) {
            const int end = start | 1 << axis;
            add_quad(shape, vertex(start, next), vertex(end, next), vertex(end, last), vertex(start, last));
        }
    }
    return shape;
}

Primitive lathe(const std::vector<glm::vec2>& profile, int segments, float sweep_deg) {
    const auto direction = [](const glm::vec2& step) { return glm::length(step) > 0 ? glm::normalize(step) : step; };
    float widest = 0;
    for (const glm::vec2& point : profile) widest = std::max(widest, point.x);
    Primitive shape;
    float travelled = 0;
    for (std::size_t row = 0; row < profile.size(); ++row) {
        const glm::vec2 point = profile[row];
        const glm::vec2 behind = point - profile[row == 0 ? 0 : row - 1];
        const glm::vec2 tangent =
            direction(direction(behind) + direction(profile[std::min(row + 1, profile.size() - 1)] - point));
        travelled += glm::length(behind);
        for (int column = 0; column <= segments; ++column) {
            const float angle = glm::radians(sweep_deg) * static_cast<float>(column) / static_cast<float>(segments);
            const glm::vec3 out(std::cos(angle), 0, -std::sin(angle));
            add_vertex(shape, out * point.x + glm::vec3(0, point.y, 0), out * tangent.y - glm::vec3(0, tangent.x, 0),
                       {travelled, angle * widest});
            if (row == 0 || column == 0) continue;
            const auto here = static_cast<std::uint32_t>(shape.positions.size() - 1);
            add_quad(shape, here, here - 1, here - segments - 2, here - segments - 1);
        }
    }
    return shape;
}

Primitive ball(float radius, int segments) {
    return lathe(arc({0, 0}, radius, -pi / 2, pi / 2, segments / 2 + 1), segments);
}

Primitive ring(float radius, float thickness, int segments, float sweep_deg) {
    return lathe(arc({radius, 0}, thickness / 2, -pi, pi, 6), segments, sweep_deg);
}

Primitive rod(const glm::vec3& from, const glm::vec3& to, float from_radius, float to_radius, int segments) {
    std::vector<glm::vec2> profile = arc({0, 0}, from_radius, -pi / 2, 0, segments / 4);
    profile.append_range(arc({0, glm::distance(from, to)}, to_radius, 0, pi / 2, segments / 4));
    return posed(lathe(profile, segments),
                 {.translation = from, .rotation = glm::quat(glm::vec3(0, 1, 0), glm::normalize(to - from))});
}

Primitive posed(Primitive shape, const Transform& transform) {
    for (glm::vec3& position : shape.positions) {
        position = transform.translation + transform.rotation * (transform.scale * position);
    }
    for (glm::vec3& normal : shape.normals) normal = glm::normalize(transform.rotation * (normal / transform.scale));
    return shape;
}

void append(Primitive& to, const Primitive& shape) {
    const auto first = static_cast<std::uint32_t>(to.positions.size());
    for (const std::uint32_t index : shape.indices) to.indices.push_back(first + index);
    to.positions.append_range(shape.positions);
    to.normals.append_range(shape.normals);
    to.uv_sets.resize(shape.uv_sets.size());
    if (!shape.uv_sets.empty()) to.uv_sets[0].append_range(shape.uv_sets[0]);
    to.influences = shape.influences;
    to.joints.append_range(shape.joints);
    to.weights.append_range(shape.weights);
}

}  // namespace galley::example
