#pragma once

#include <span>

#include <glm/matrix.hpp>

#include "galley/core/math.hpp"

namespace galley::bridge {

/// The renderer takes winding from an instance's transform, so a mirror in the joints is moved there. Returns it.
inline glm::mat4 take_out_mirror(std::span<glm::mat4> skinning_matrices) {
    glm::mat4 mirror(1.0f);
    if (skinning_matrices.empty() || glm::determinant(glm::mat3(skinning_matrices.front())) >= 0) return mirror;
    mirror[0][0] = -1;
    for (glm::mat4& matrix : skinning_matrices) matrix = mirror * matrix;
    return mirror;
}

}  // namespace galley::bridge
