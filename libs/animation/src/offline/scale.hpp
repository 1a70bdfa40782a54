// How much a transform can lengthen a vector.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include <glm/mat3x3.hpp>

#include "galley/core/math.hpp"

namespace galley::animation {

[[nodiscard]] inline double largest_scale(const glm::vec3& scale) {
    return std::max({std::abs(scale.x), std::abs(scale.y), std::abs(scale.z)});
}

/// The largest singular value, from above and within a percent.
[[nodiscard]] inline double largest_stretch(const glm::dmat3& m) {
    // The closed form for a symmetric matrix's eigenvalues (Smith, 1961), with a parabola over its cosine.
    const glm::dvec3 squares(glm::dot(m[0], m[0]), glm::dot(m[1], m[1]), glm::dot(m[2], m[2]));
    const glm::dvec3 off(glm::dot(m[1], m[2]), glm::dot(m[0], m[2]), glm::dot(m[0], m[1]));
    const double mean = (squares.x + squares.y + squares.z) / 3;
    const glm::dvec3 on = squares - mean;
    const double spread = std::sqrt((glm::dot(on, on) + 2 * glm::dot(off, off)) / 6);
    const double cube = spread * spread * spread;
    if (cube == 0) return std::sqrt(mean);
    const double determinant = on.x * on.y * on.z + 2 * off.x * off.y * off.z - glm::dot(on, off * off);
    const double s = std::sqrt(std::clamp(0.5 + determinant / (4 * cube), 0.0, 1.0));
    const double cosine = 0.5 + 0.5 * s + (std::numbers::inv_sqrt3 - 0.5) * s * (1 - s);
    return std::sqrt(mean + 2 * spread * cosine);
}

}  // namespace galley::animation
