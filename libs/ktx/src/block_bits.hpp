// What the decoders and transcoders of 128-bit blocks share.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cstdint>
#include <cstring>
#include <span>

#include "galley/ktx/bc_decoder.hpp"

namespace galley::ktx {

static_assert(std::endian::native == std::endian::little);

/// A block as two words, the low one first.
using BlockBits = std::array<std::uint64_t, 2>;

using BlockTexel = std::array<std::uint8_t, 4>;
/// A 4x4 block's texels, row by row.
using BlockTile = std::array<BlockTexel, 16>;

inline BlockBits load_block(std::span<const std::byte, 16> block) {
    BlockBits bits;
    std::memcpy(bits.data(), block.data(), sizeof bits);
    return bits;
}

/// `count` is below 64.
constexpr std::uint64_t low_bits(std::uint64_t value, int count) {
    return value & ((std::uint64_t{1} << count) - 1);
}

/// Hands out a block's bits from the lowest up, and zeros after the last. Counts are below 64.
class BlockReader {
public:
    explicit BlockReader(const BlockBits& bits) : low_(bits[0]), high_(bits[1]) {}

    std::uint64_t take_wide(int count) {
        const std::uint64_t field = low_bits(low_, count);
        // In two steps, since a shift by 64 is undefined and `count` may be zero.
        low_ = (low_ >> count) | ((high_ << 1) << (63 - count));
        high_ >>= count;
        return field;
    }

    int take(int count) { return static_cast<int>(take_wide(count)); }

private:
    std::uint64_t low_;
    std::uint64_t high_;
};

/// Fills a block from its lowest bit up.
class BlockPacker {
public:
    /// `field` must fit `count` bits, and those the block.
    void put(std::uint64_t field, int count) {
        if (position_ < 64) {
            low_ |= field << position_;
            high_ |= (field >> 1) >> (63 - position_);
        } else if (position_ < 128) {
            high_ |= field << (position_ - 64);
        }
        position_ += count;
    }

    [[nodiscard]] BlockBits bits() const { return {low_, high_}; }

private:
    std::uint64_t low_ = 0;
    std::uint64_t high_ = 0;
    int position_ = 0;
};

constexpr std::uint64_t reverse_bits(std::uint64_t value) {
    value = ((value >> 1) & 0x5555555555555555) | ((value & 0x5555555555555555) << 1);
    value = ((value >> 2) & 0x3333333333333333) | ((value & 0x3333333333333333) << 2);
    return std::byteswap(((value >> 4) & 0x0F0F0F0F0F0F0F0F) | ((value & 0x0F0F0F0F0F0F0F0F) << 4));
}

/// Bit 127 first, which is how ASTC stores weights.
constexpr BlockBits reverse_bits(const BlockBits& bits) {
    return {reverse_bits(bits[1]), reverse_bits(bits[0])};
}

/// Fills `pixels` from blocks of `width` by `height` texels. `decode(bytes of a block)` gives them row by row.
template <std::size_t BlockBytes, class Decode>
void decode_blocks(std::span<const std::byte> blocks, const PixelRows& pixels, const Decode& decode,
                   std::size_t width = 4, std::size_t height = 4) {
    for (std::size_t top = 0; top < pixels.height; top += height) {
        const std::size_t rows = std::min<std::size_t>(height, pixels.height - top);
        for (std::size_t left = 0; left < pixels.width; left += width) {
            assert(blocks.size() >= BlockBytes);
            const auto texels = decode(blocks.first<BlockBytes>());
            blocks = blocks.subspan(BlockBytes);
            const std::size_t bytes = 4 * std::min<std::size_t>(width, pixels.width - left);
            for (std::size_t y = 0; y < rows; ++y) {
                std::uint8_t* row = pixels.bytes.subspan((top + y) * pixels.stride_bytes + 4 * left, bytes).data();
                // The usual size is spelled out so that it compiles to one move.
                if (bytes == 16) {
                    std::memcpy(row, &texels[width * y], 16);
                } else {
                    std::memcpy(row, &texels[width * y], bytes);
                }
            }
        }
    }
}

}  // namespace galley::ktx
