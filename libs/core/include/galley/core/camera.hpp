#pragma once

#include <cstdint>
#include <limits>
#include <numbers>

namespace galley {

enum class Projection : std::uint8_t { perspective, orthographic };

/// A lens. It looks along its node's -Z, with +Y up.
struct Camera {
    Projection projection = Projection::perspective;
    /// Perspective only.
    float vertical_fov_rad = std::numbers::pi_v<float> / 3.0f;
    /// Orthographic only.
    float half_height_m = 1.0f;
    /// Width over height. Zero takes the picture's.
    float aspect = 0.0f;
    float near_m = 0.1f;
    float far_m = std::numeric_limits<float>::infinity();

    friend bool operator==(const Camera&, const Camera&) = default;
};

}  // namespace galley
