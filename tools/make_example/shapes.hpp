// The few shapes that everything in the example is made of. All have normals, and UVs in metres.
#pragma once

#include <span>
#include <vector>

#include "galley/core/primitive.hpp"

namespace galley::example {

/// Where a shape or a prop goes. It is scaled, turned about Z, X and Y in that order, then moved.
struct Pose {
    glm::vec3 at{0.0f};
    glm::vec3 turn_deg{0.0f};
    glm::vec3 scale{1.0f};

    [[nodiscard]] Transform transform() const;
};

/// Centred, with chamfered edges. U runs along its longest side, as a plank's grain does.
[[nodiscard]] Primitive box(const glm::vec3& size, float chamfer = 0.006f);

/// Turns a profile of (radius, height) about Y. The outside is to the right of the way that the profile runs, and a
/// repeated point makes a sharp edge. U runs along the profile.
[[nodiscard]] Primitive lathe(const std::vector<glm::vec2>& profile, int segments = 16, float sweep_deg = 360);

[[nodiscard]] Primitive ball(float radius, int segments = 12);

/// Lying flat, about Y.
[[nodiscard]] Primitive ring(float radius, float thickness, int segments = 16, float sweep_deg = 360);

/// From one point to another, with rounded ends.
[[nodiscard]] Primitive rod(const glm::vec3& from, const glm::vec3& to, float from_radius, float to_radius,
                            int segments = 8);

[[nodiscard]] Primitive posed(Primitive shape, const Transform& transform);

void append(Primitive& to, const Primitive& shape);

}  // namespace galley::example
