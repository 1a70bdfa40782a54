#include "galley/core/math.hpp"

#include <glm/gtc/quaternion.hpp>

#include "galley/core/node.hpp"

namespace galley {
namespace {

glm::dvec3 any_perpendicular(const glm::dvec3& unit) {
    return glm::normalize(glm::cross(unit, glm::abs(unit.x) < 0.9 ? glm::dvec3(1, 0, 0) : glm::dvec3(0, 1, 0)));
}

// Gram-Schmidt from the longest axis down, so that an axis scaled to nothing does not spoil the others.
glm::dmat3 rotation_of(const glm::dmat3& axes, const glm::dvec3& lengths) {
    const int first = lengths.x >= glm::max(lengths.y, lengths.z) ? 0 : 1 + static_cast<int>(lengths.z > lengths.y);
    if (lengths[first] == 0) return {1.0};
    const int next = (first + 1) % 3;
    const int last = (first + 2) % 3;
    const int second = lengths[next] >= lengths[last] ? next : last;
    const int third = 3 - first - second;

    glm::dmat3 rotation(1.0);
    rotation[first] = axes[first] / lengths[first];
    const glm::dvec3 rest = axes[second] - rotation[first] * glm::dot(axes[second], rotation[first]);
    rotation[second] = glm::dot(rest, rest) > 0 ? glm::normalize(rest) : any_perpendicular(rotation[first]);
    rotation[third] = glm::cross(rotation[(third + 1) % 3], rotation[(third + 2) % 3]);
    return rotation;
}

}  // namespace

Transform Transform::from_matrix(const glm::mat4& matrix) {
    glm::dmat3 axes(matrix);
    const glm::dvec3 lengths(glm::length(axes[0]), glm::length(axes[1]), glm::length(axes[2]));
    const double handedness = glm::determinant(axes) < 0 ? -1 : 1;
    axes[0] *= handedness;
    return {.translation = glm::vec3(matrix[3]),
            .rotation = glm::quat(glm::normalize(glm::quat_cast(rotation_of(axes, lengths)))),
            .scale = glm::vec3(lengths * glm::dvec3(handedness, 1, 1))};
}

glm::mat4 Transform::matrix() const {
    const glm::mat3 axes = glm::mat3_cast(rotation);
    return {glm::vec4(axes[0] * scale.x, 0), glm::vec4(axes[1] * scale.y, 0), glm::vec4(axes[2] * scale.z, 0),
            glm::vec4(translation, 1)};
}

Aabb Aabb::transformed(const glm::mat4& matrix) const {
    if (empty()) return {};
    Aabb result{.min = glm::vec3(matrix[3]), .max = glm::vec3(matrix[3])};
    for (int axis = 0; axis < 3; ++axis) {
        const glm::vec3 from = glm::vec3(matrix[axis]) * min[axis];
        const glm::vec3 to = glm::vec3(matrix[axis]) * max[axis];
        result.min += glm::min(from, to);
        result.max += glm::max(from, to);
    }
    return result;
}

std::vector<glm::mat4> world_matrices(std::span<const Node> nodes) {
    std::vector<glm::mat4> world;
    world.reserve(nodes.size());
    for (const Node& node : nodes) {
        const glm::mat4 local = node.transform.matrix();
        world.push_back(node.parent == no_index ? local : world[node.parent] * local);
    }
    return world;
}

}  // namespace galley
