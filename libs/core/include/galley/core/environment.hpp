#pragma once

#include <optional>

#include "galley/core/math.hpp"

namespace galley {

/// The light from far away that a model brings with it. `Texture` is as for BasicMaterial.
template <class Texture>
struct BasicEnvironment {
    /// Linear. It multiplies the image, or with none is a uniform sky in cd/m2. Black means no environment.
    glm::vec3 color{0.0f};
    /// Equirectangular, in cd/m2, with +Y at the top.
    std::optional<Texture> image{};

    friend bool operator==(const BasicEnvironment&, const BasicEnvironment&) = default;
};

}  // namespace galley
