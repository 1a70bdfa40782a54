// A 4x4 block of source texels on its own, and the handling of blocks that overhang an image.
#pragma once

#include "galley/ktx/bc_decoder.hpp"
#include "galley/texture/block_encoder.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace galley::texture {

/// RGBA8 texels, row by row, with red in the low byte.
struct alignas(64) Tile {
    std::array<std::uint32_t, 16> texels;
};

constexpr std::size_t blocks_across(std::size_t texels) {
    return (texels + 3) / 4;
}

inline const std::uint8_t* texel_at(const PixelView& pixels, std::size_t x, std::size_t y) {
    return &pixels.bytes[(y * pixels.stride_bytes) + (4 * x)];
}

/// Fills `row` with the texels from (`left`, `y`) on, repeating the image's edge beyond it.
inline void copy_row(const PixelView& pixels, std::size_t left, std::size_t y, std::span<std::uint32_t> row) {
    const std::size_t inside = std::min<std::size_t>(row.size(), pixels.width - left);
    std::memcpy(row.data(), texel_at(pixels, left, std::min<std::size_t>(y, pixels.height - 1)), 4 * inside);
    std::ranges::fill(row.subspan(inside), row[inside - 1]);
}

/// Copies the blocks that lie side by side from (`left`, `top`) on.
inline void copy_tiles(const PixelView& pixels, std::size_t left, std::size_t top, std::span<Tile> tiles) {
    const std::size_t whole = top + 4 <= pixels.height ? std::min(tiles.size(), (pixels.width - left) / 4) : 0;
    const std::uint8_t* source = texel_at(pixels, left, top);
    const std::size_t stride = pixels.stride_bytes;
    for (std::size_t i = 0; i < whole; ++i) {
        for (std::size_t y = 0; y < 4; ++y) std::memcpy(&tiles[i].texels[4 * y], source + y * stride + 16 * i, 16);
    }
    for (std::size_t i = whole; i < tiles.size(); ++i) {
        for (std::size_t y = 0; y < 4; ++y) {
            copy_row(pixels, left + 4 * i, top + y, std::span(tiles[i].texels).subspan(4 * y, 4));
        }
    }
}

/// What tells the block formats apart when their error is measured.
struct BlockFormat {
    std::size_t block_bytes;
    std::size_t channels;
    void (*decode)(std::span<const std::byte>, const ktx::PixelRows&);
};

/// The squared error of the texels that lie outside the image. The encoders measure whole blocks
/// as they go, and take this off at the end.
inline std::uint64_t overhang_error(const PixelView& pixels, const BlockFormat& format,
                                    std::span<const std::byte> blocks) {
    const std::size_t columns = blocks_across(pixels.width);
    std::uint64_t total = 0;
    for (std::size_t top = 0; top < pixels.height; top += 4) {
        const std::size_t first_overhanging = top + 4 > pixels.height ? 0 : pixels.width / 4;
        for (std::size_t column = first_overhanging; column < columns; ++column) {
            std::array<std::uint8_t, 64> decoded{};
            format.decode(blocks.subspan(((top / 4 * columns) + column) * format.block_bytes),
                          {.bytes = decoded, .width = 4, .height = 4, .stride_bytes = 16});
            for (std::size_t i = 0; i < 16; ++i) {
                const std::size_t x = (4 * column) + (i % 4);
                const std::size_t y = top + (i / 4);
                if (x < pixels.width && y < pixels.height) {
                    continue;
                }
                const std::uint8_t* source = texel_at(pixels, std::min<std::size_t>(x, pixels.width - 1),
                                                      std::min<std::size_t>(y, pixels.height - 1));
                for (std::size_t c = 0; c < format.channels; ++c) {
                    const int difference = source[c] - decoded[(4 * i) + c];
                    total += static_cast<std::uint64_t>(difference * difference);
                }
            }
        }
    }
    return total;
}

}  // namespace galley::texture
