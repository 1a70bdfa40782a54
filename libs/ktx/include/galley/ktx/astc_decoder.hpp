// The 2D LDR profile of ASTC, from its chapter of the Khronos Data Format Specification.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "galley/ktx/bc_decoder.hpp"

namespace galley::ktx {

struct AstcOptions {
    /// A block's size in texels, from 4 to 12.
    std::uint32_t block_width = 4;
    std::uint32_t block_height = 4;
    /// sRGB textures interpolate a little differently. The texels are not converted.
    bool srgb = false;
};

/// Decodes to the top 8 bits of each channel, as a GPU does in the mode `decode_unorm8`. `blocks` must hold 16 bytes
/// for each block that touches the image, row by row. Invalid and HDR blocks decode as opaque magenta, as on a GPU.
void decode_astc(std::span<const std::byte> blocks, const AstcOptions& options, const PixelRows& pixels);

}  // namespace galley::ktx
