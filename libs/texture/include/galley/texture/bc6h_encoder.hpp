// The unsigned BC6H encoder. Like those of block_encoder.hpp it runs on the calling thread and allocates nothing, and a
// block's bytes depend only on its own texels and the options.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "galley/texture/block_encoder.hpp"

namespace galley::texture {

/// The largest half float, and its bits.
inline constexpr float max_half = 65504.0f;
inline constexpr int max_half_bits = 0x7BFF;

/// `rgba` is `width * height` texels whose colours lie from 0 to max_half; alpha is not read. Writes 16 bytes for each
/// block, row by row. Blocks of one colour are exact. Returns the sum of squared differences between the texels and
/// their decoded values, both taken as the bits of half floats.
std::uint64_t encode_bc6h(std::span<const float> rgba, std::uint32_t width, std::uint32_t height,
                          const BlockOptions& options, std::span<std::byte> blocks);

}  // namespace galley::texture
