// Makes UASTC smaller under zstd, which finds little to do unless whole blocks repeat.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "galley/texture/block_encoder.hpp"

namespace galley::texture {

/// Replaces opaque blocks with copies of earlier ones that show their texels nearly as well. `blocks` are the UASTC of
/// `pixels`. Returns by how much the squared error over RGB rose, which is at most an eighth: 0.5 dB. An exact block
/// stays so. Every instruction set gives the same bytes.
std::int64_t reuse_uastc_blocks(const PixelView& pixels, std::span<std::byte> blocks);

}  // namespace galley::texture
