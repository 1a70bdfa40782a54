// BC7, BC5 and BC4 encoders. docs/encoders.md says how they work.
//
// Each function runs on the calling thread, with up to 256 KB of its stack, and allocates nothing.
// To use several cores, give each a strip whose height is a multiple of four. A block's bytes depend
// only on its own texels and the options, never on its neighbours, its strip or the instruction set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace galley::texture {

/// How much time an encoder may spend. The command line spells these fast, default and best.
enum class Quality : std::uint8_t { fast, normal, best };

/// Rows of RGBA8 texels, top row first. Any size from 1x1 will do: blocks that overhang the right
/// or bottom edge are filled by repeating the edge's texels.
struct PixelView {
    /// At least `(height - 1) * stride_bytes + width * 4` bytes.
    std::span<const std::uint8_t> bytes;
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    /// From the start of one row to the start of the next.
    std::size_t stride_bytes = 0;
};

struct BlockOptions {
    Quality quality = Quality::normal;
};

// Every encoder writes ceil(width / 4) * ceil(height / 4) blocks, row by row, to the start of
// `blocks`, which must be large enough. It returns the exact sum of squared differences between
// `pixels` and what galley/ktx/bc_decoder.hpp decodes, over the channels that the format stores.

/// RGBA in 16 bytes a block, all channels weighing alike. Blocks of one colour are exact, and so is
/// every alpha of 0 or 255.
std::uint64_t encode_bc7(const PixelView& pixels, const BlockOptions& options, std::span<std::byte> blocks);

/// Red and green in 16 bytes a block, each as BC4 would store it.
std::uint64_t encode_bc5(const PixelView& pixels, const BlockOptions& options, std::span<std::byte> blocks);

/// Red in 8 bytes a block. Blocks whose values span at most 7 are exact, and so is every 0 or 255.
std::uint64_t encode_bc4(const PixelView& pixels, const BlockOptions& options, std::span<std::byte> blocks);

}  // namespace galley::texture
