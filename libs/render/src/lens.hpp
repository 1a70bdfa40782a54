// A view as numbers: its axes, and its projection with reverse Z.
#pragma once

#include "galley/render/view.hpp"
#include "shared.h"

namespace galley::render {

struct Lens {
    Lens(const View& view, float aspect);

    /// From positions relative to `origin` to Vulkan's clip space.
    [[nodiscard]] glm::mat4 to_clip(const glm::vec3& origin) const;
    /// Relative to `origin` and facing inwards. The far and near planes are the last two.
    [[nodiscard]] std::array<glm::vec4, 6> planes(const glm::vec3& origin) const;
    [[nodiscard]] glsl::View encode(const glm::vec3& origin, glm::uvec2 corner, glm::uvec2 size) const;

    bool perspective;
    float near_m;
    glm::vec3 eye;
    glm::vec3 forward;
    glm::vec3 right{};
    glm::vec3 up{};
    /// Of the picture; with perspective, at a depth of 1.
    glm::vec2 half_size{};
    /// As glsl::Frame::depth_terms.
    glm::vec2 depth_terms{};
};

}  // namespace galley::render
