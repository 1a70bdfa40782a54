// Keeps a cutout from thinning or swelling with distance, after Ignacio Castaño, "Computing Alpha Mipmaps" (2010).
#pragma once

#include <cstdint>

#include "galley/ktx/image.hpp"

namespace galley::texture {

/// Remaps a mip's alpha, keeping its order, so that the share of texels with at least `cutoff` is `coverage`. Of the
/// texels that tie for the last places, evenly spaced ones pass. None is left so near the cut-off that block
/// compression would carry it across.
void restore_coverage(ktx::Image& mip, std::uint8_t cutoff, double coverage);

}  // namespace galley::texture
