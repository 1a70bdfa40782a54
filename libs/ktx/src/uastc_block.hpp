// A UASTC block taken apart, which is where decoding and every transcoding start.
//
// Transcoding moves fields from one layout to another, and the layout changes from block to block. So it is written for
// one block at a time, with a function for each mode whose shifts are constants, and treats the bytes of a 64-bit word
// as the lanes of a vector.
#pragma once

#include <array>
#include <cassert>
#include <cstdint>
#include <cstring>
#include <span>

#include "block_bits.hpp"
#include "galley/ktx/uastc_tables.hpp"

namespace galley::ktx {

/// A byte for each texel, the first lowest.
using TexelBytes = std::array<std::uint64_t, 2>;

inline constexpr std::uint64_t each_byte = 0x0101010101010101;

struct UastcBlock {
    /// If not, the other fields describe a solid magenta block.
    bool valid = true;
    std::uint8_t mode = uastc_solid_mode;
    std::uint8_t pattern = 0;
    /// The channel that the second plane of weights serves.
    std::uint8_t plane_channel = 3;
    /// The ETC hints in their stored order, with the bias always taking 5 bits and the EAC hints 8.
    std::uint32_t hints = 0;
    /// RGBA8 with red lowest: the two ends of each subset, or a solid block's colour.
    std::array<std::uint32_t, 6> ends{};
    /// As stored, for each plane.
    std::array<TexelBytes, 2> weights{};

    [[nodiscard]] const UastcMode& layout() const { return uastc_modes[mode]; }
    [[nodiscard]] const Bc7Partition& partition() const {
        return layout().patterns.empty() ? bc7_whole_block : layout().patterns[pattern].partition;
    }
};

UastcBlock unpack_uastc(const BlockBits& bits);

BlockTile decode_uastc_block(const UastcBlock& block);

/// Eight fields of `width` bits, each moved to a byte of its own.
constexpr std::uint64_t spread_to_bytes(std::uint64_t fields, int width) {
    const std::uint64_t twos = low_bits(UINT64_MAX, 2 * width) * 0x100000001;
    const std::uint64_t ones = low_bits(UINT64_MAX, width) * 0x1000100010001;
    fields = low_bits(fields, 4 * width) | (fields >> (4 * width) << 32);
    fields = (fields & twos) | (((fields >> (2 * width)) & twos) << 16);
    return (fields & ones) | (((fields >> width) & ones) << 8);
}

/// The reverse of `spread_to_bytes`.
constexpr std::uint64_t gather_from_bytes(std::uint64_t bytes, int width) {
    bytes = (bytes & 0x00FF00FF00FF00FF) | ((bytes & 0xFF00FF00FF00FF00) >> (8 - width));
    bytes = (bytes & 0x0000FFFF0000FFFF) | ((bytes & 0xFFFF0000FFFF0000) >> (16 - 2 * width));
    return (bytes & 0xFFFFFFFF) | (bytes >> 32 << (4 * width));
}

/// Counts the weights of the texels that have a bit in `members` from the other end.
constexpr void reverse_weights(TexelBytes& weights, std::uint32_t members, int width) {
    weights[0] ^= spread_to_bytes(members & 255, 1) * low_bits(255, width);
    weights[1] ^= spread_to_bytes(members >> 8, 1) * low_bits(255, width);
}

constexpr std::uint32_t byte_of(std::uint64_t bytes, std::size_t place) {
    return (bytes >> (8 * place)) & 255;
}

/// Writes `convert(block)` for each block, and returns whether all were valid.
template <class Convert>
bool transcode_uastc(std::span<const std::byte> blocks, std::span<std::byte> out, const Convert& convert) {
    bool valid = true;
    for (; blocks.size() >= 16; blocks = blocks.subspan(16)) {
        const UastcBlock block = unpack_uastc(load_block(blocks.first<16>()));
        const auto converted = convert(block);
        assert(out.size() >= sizeof converted);
        std::memcpy(out.data(), &converted, sizeof converted);
        out = out.subspan(sizeof converted);
        valid = valid && block.valid;
    }
    return valid;
}

}  // namespace galley::ktx
