// UASTC LDR 4x4 blocks to texels and to the formats that GPUs sample, from the UASTC chapter of the Khronos Data Format
// Specification. Blocks take 16 bytes. An invalid block becomes opaque magenta, as the specification demands, and the
// function that met it returns false after converting all the others.
#pragma once

#include <cstddef>
#include <span>

#include "galley/ktx/bc_decoder.hpp"

namespace galley::ktx {

/// `blocks` must hold ceil(width / 4) * ceil(height / 4) blocks, row by row. Like the reference transcoder, it decodes
/// sRGB and linear textures alike.
[[nodiscard]] bool decode_uastc(std::span<const std::byte> blocks, const PixelRows& pixels);

// Each of these writes a block to `out` for each of `blocks`. The two may be the same memory.

/// Lossless. 16 bytes a block.
[[nodiscard]] bool transcode_uastc_to_astc(std::span<const std::byte> blocks, std::span<std::byte> out);

/// 16 bytes a block. The specification's choice of P-bits may turn an alpha of 255 into 254.
[[nodiscard]] bool transcode_uastc_to_bc7(std::span<const std::byte> blocks, std::span<std::byte> out);

/// ETC2 RGB8, 8 bytes a block, which are valid ETC1 too.
[[nodiscard]] bool transcode_uastc_to_etc2_rgb(std::span<const std::byte> blocks, std::span<std::byte> out);

/// ETC2 RGBA8 with EAC alpha, 16 bytes a block.
[[nodiscard]] bool transcode_uastc_to_etc2_rgba(std::span<const std::byte> blocks, std::span<std::byte> out);

/// One channel (0 is red, 3 is alpha) in 8 bytes a block.
[[nodiscard]] bool transcode_uastc_to_bc4(std::span<const std::byte> blocks, std::size_t channel,
                                          std::span<std::byte> out);

/// Two channels in 16 bytes a block: 0 and 1 for RG textures, 0 and 3 for RRRG ones.
[[nodiscard]] bool transcode_uastc_to_bc5(std::span<const std::byte> blocks, std::size_t first_channel,
                                          std::size_t second_channel, std::span<std::byte> out);

}  // namespace galley::ktx
