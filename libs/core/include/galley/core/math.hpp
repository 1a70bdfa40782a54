// Space is right-handed with +Y up, in metres. Matrices multiply column vectors.
#pragma once

#include <limits>

#include <glm/common.hpp>
#include <glm/ext/quaternion_float.hpp>
#include <glm/geometric.hpp>
#include <glm/mat4x4.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>

namespace galley {

/// Scales, then rotates, then translates.
struct Transform {
    glm::vec3 translation{0.0f};
    glm::quat rotation = glm::quat::wxyz(1.0f, 0.0f, 0.0f, 0.0f);
    glm::vec3 scale{1.0f};

    /// The transform nearest to an affine matrix: exact unless it shears. A mirror becomes a negative X scale.
    [[nodiscard]] static Transform from_matrix(const glm::mat4& matrix);

    [[nodiscard]] glm::mat4 matrix() const;

    friend bool operator==(const Transform&, const Transform&) = default;
};

/// An axis-aligned box. It starts empty.
struct Aabb {
    glm::vec3 min{std::numeric_limits<float>::infinity()};
    glm::vec3 max{-std::numeric_limits<float>::infinity()};

    [[nodiscard]] bool empty() const { return min.x > max.x; }
    [[nodiscard]] glm::vec3 center() const { return 0.5f * min + 0.5f * max; }
    [[nodiscard]] glm::vec3 half_extent() const { return 0.5f * max - 0.5f * min; }

    void include(const glm::vec3& point) {
        min = glm::min(min, point);
        max = glm::max(max, point);
    }

    void include(const Aabb& other) {
        min = glm::min(min, other.min);
        max = glm::max(max, other.max);
    }

    /// The smallest box around this one after an affine transform.
    [[nodiscard]] Aabb transformed(const glm::mat4& matrix) const;

    friend bool operator==(const Aabb&, const Aabb&) = default;
};

}  // namespace galley
