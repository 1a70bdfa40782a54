// Keeps the share of a cutout that shows. ETC1S gives a block four values of alpha, and chooses them for the least
// error, whichever side of the cut-off they fall on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "etc1s/coding.hpp"

namespace galley::texture::etc1s {

/// How many endpoints keep_coverage adds: every grey one.
inline constexpr std::size_t grey_endpoint_count = 32 * ktx::etc1_modifiers.size();

/// In each grey slice whose share of texels with at least `cutoff` is off by more than half a point, gives other
/// endpoints to the blocks where that corrects it for the least error. So it does to those that
/// transcoding would change. Blocks that are all 0 or all 255 stay so.
void keep_coverage(std::span<const Band> bands, std::uint8_t cutoff, Coding& coding);

}  // namespace galley::texture::etc1s
