// Shapes made in code: centred on the origin, facing outwards, with normals, tangents and one UV set.
// A count below the least that makes the shape is raised to it.
#pragma once

#include <cstdint>

#include "galley/core/primitive.hpp"

namespace galley::geometry {

/// Each face shows the whole image.
[[nodiscard]] Primitive cube(float side_m = 1);

/// The poles are on Y. `rings` bands lie between them, each of `segments` faces; U runs eastwards and V southwards.
[[nodiscard]] Primitive uv_sphere(float radius_m = 0.5f, std::uint32_t rings = 16, std::uint32_t segments = 32);

/// Faces +Y, with `cells` squares along each side. U runs along X and V along Z.
[[nodiscard]] Primitive plane(float side_m = 1, std::uint32_t cells = 1);

}  // namespace galley::geometry
