// BC7, BC5 and BC4 decoders, from the BPTC and RGTC chapters of the Khronos Data Format
// Specification. Every bit pattern is a valid block, so they cannot fail.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace galley::ktx {

/// Rows of RGBA8 texels to be written, top row first.
struct PixelRows {
    /// At least `(height - 1) * stride_bytes + width * 4` bytes.
    std::span<std::uint8_t> bytes;
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    /// From the start of one row to the start of the next.
    std::size_t stride_bytes = 0;
};

// `blocks` must hold ceil(width / 4) * ceil(height / 4) blocks, row by row. Texels that overhang
// the right or bottom edge are not written.

/// All eight modes, bit for bit as a GPU decodes them. The reserved mode is transparent black.
void decode_bc7(std::span<const std::byte> blocks, const PixelRows& pixels);

/// Unsigned BC5 as (red, green, 0, 255), rounded to the nearest byte.
void decode_bc5(std::span<const std::byte> blocks, const PixelRows& pixels);

/// Unsigned BC4 as (red, 0, 0, 255), rounded to the nearest byte.
void decode_bc4(std::span<const std::byte> blocks, const PixelRows& pixels);

}  // namespace galley::ktx
