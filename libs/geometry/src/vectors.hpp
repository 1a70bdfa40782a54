// Small operations on vectors and lists of them, which every stage needs.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "galley/core/math.hpp"

namespace galley::geometry {

template <int N>
[[nodiscard]] bool is_finite(const glm::vec<N, float>& v) {
    bool finite = true;
    for (int axis = 0; axis < N; ++axis) finite &= std::isfinite(v[axis]);
    return finite;
}

/// The direction of `v`, or zero if it has none. In double, where no float is too large or too small to square.
[[nodiscard]] inline glm::dvec3 direction(const glm::dvec3& v) {
    const double square = glm::dot(v, v);
    return square > 0 && std::isfinite(square) ? v * (1 / std::sqrt(square)) : glm::dvec3(0.0);
}

[[nodiscard]] inline glm::vec3 any_perpendicular(const glm::vec3& unit) {
    return glm::normalize(glm::cross(std::abs(unit.y) < 0.9f ? glm::vec3(0, 1, 0) : glm::vec3(0, 0, 1), unit));
}

[[nodiscard]] inline double longest_side(const Aabb& box) {
    const glm::dvec3 size = glm::dvec3(box.max) - glm::dvec3(box.min);
    return box.empty() ? 0 : glm::max(size.x, glm::max(size.y, size.z));
}

template <class T>
[[nodiscard]] std::vector<T> gathered(const std::vector<T>& values, std::span<const std::uint32_t> positions) {
    std::vector<T> result(positions.size());
    for (std::size_t i = 0; i < positions.size(); ++i) result[i] = values[positions[i]];
    return result;
}

}  // namespace galley::geometry
