// A camera in the world, and what it can see.
#pragma once

#include <array>

#include "galley/core/camera.hpp"
#include "galley/core/error.hpp"
#include "galley/core/math.hpp"

namespace galley::render {

struct View {
    /// An orthographic camera with no far plane sees a thousand times its height.
    Camera camera{};
    glm::vec3 eye{0.0f};
    /// Neither need be of unit length. If they are parallel, -Z or else +Y is taken for up.
    glm::vec3 forward{0.0f, 0.0f, -1.0f};
    glm::vec3 up{0.0f, 1.0f, 0.0f};

    /// The view of a camera on a node.
    [[nodiscard]] static View from_matrix(const Camera& camera, const glm::mat4& world);

    /// Fails with codes::bad_frame, naming the field, if nothing can be drawn from it.
    [[nodiscard]] Result<> check() const;

    /// Backs away from `target`, against `forward`, until all of `box` is in the picture with a margin.
    void frame(const Aabb& box, const glm::vec3& target, float aspect);
};

/// The tests are conservative: near a corner of the frustum, something just outside may pass.
class Frustum {
public:
    /// `aspect` is the picture's width over its height.
    Frustum(const View& view, float aspect);

    [[nodiscard]] bool intersects(const Aabb& box) const;
    [[nodiscard]] bool intersects(const glm::vec3& center, float radius_m) const;

private:
    glm::vec3 eye_;
    /// Relative to the eye, facing inwards.
    std::array<glm::vec4, 6> planes_;
};

}  // namespace galley::render
