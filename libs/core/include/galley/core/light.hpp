#pragma once

#include <cstdint>
#include <limits>
#include <numbers>

#include "galley/core/math.hpp"

namespace galley {

enum class LightKind : std::uint8_t { directional, point, spot };

/// A punctual light as KHR_lights_punctual defines it. It shines along its node's -Z.
struct Light {
    LightKind kind = LightKind::point;
    /// Linear.
    glm::vec3 color{1.0f};
    /// Lux for a directional light, candela for the others.
    float intensity = 1.0f;
    float range_m = std::numeric_limits<float>::infinity();
    float inner_cone_rad = 0.0f;
    float outer_cone_rad = std::numbers::pi_v<float> / 4.0f;

    friend bool operator==(const Light&, const Light&) = default;
};

}  // namespace galley
