// Moves blocks into lanes and out again. Both are transpositions of 4x4 words within each 128 bits
// of a vector, which every instruction set does cheaply.
#if defined(GALLEY_TEXTURE_BLOCK_LOAD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_LOAD_INL
#undef GALLEY_TEXTURE_BLOCK_LOAD_INL
#else
#define GALLEY_TEXTURE_BLOCK_LOAD_INL
#endif

#include "block/lanes-inl.hpp"
#include "block/tile.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

/// A 128-bit block for each lane, lowest word first.
using BlockWords = std::array<Bits, 4>;

HWY_INLINE std::array<Bits, 4> transpose(const std::array<Bits, 4>& v) {
    const hn::ScalableTag<std::uint64_t> wide;
    const auto low01 = hn::BitCast(wide, hn::InterleaveLower(bits_tag, v[0], v[1]));
    const auto low23 = hn::BitCast(wide, hn::InterleaveLower(bits_tag, v[2], v[3]));
    const auto high01 = hn::BitCast(wide, hn::InterleaveUpper(bits_tag, v[0], v[1]));
    const auto high23 = hn::BitCast(wide, hn::InterleaveUpper(bits_tag, v[2], v[3]));
    return {as_bits(hn::InterleaveLower(wide, low01, low23)), as_bits(hn::InterleaveUpper(wide, low01, low23)),
            as_bits(hn::InterleaveLower(wide, high01, high23)), as_bits(hn::InterleaveUpper(wide, high01, high23))};
}

using TilePointers = std::array<const Tile*, lane_count>;

/// Row `y` of every fourth tile from `first` on, side by side.
template <class D>
HWY_INLINE hn::Vec<D> load_rows(D tag, const TilePointers& tiles, std::size_t first, std::size_t y) {
    if constexpr (hn::MaxLanes(D()) == 4) {
        return hn::Load(tag, &tiles[first]->texels[4 * y]);
    } else {
        const hn::Half<D> half;
        return hn::Combine(tag, load_rows(half, tiles, first + hn::MaxLanes(half), y),
                           load_rows(half, tiles, first, y));
    }
}

/// The four texels of row `y`, a tile in each lane.
HWY_INLINE std::array<Bits, 4> load_row(const TilePointers& tiles, std::size_t y) {
    return transpose({load_rows(bits_tag, tiles, 0, y), load_rows(bits_tag, tiles, 1, y),
                      load_rows(bits_tag, tiles, 2, y), load_rows(bits_tag, tiles, 3, y)});
}

/// Red, RGB or RGBA, a tile in each lane.
template <std::size_t Channels>
HWY_NOINLINE Texels<Channels> load_texels(const TilePointers& tiles) {
    const Bits low_bytes = bits(0x00FF00FF);
    Texels<Channels> texels;
    for (std::size_t y = 0; y < 2; ++y) {
        const std::array<Bits, 4> upper = load_row(tiles, y);
        const std::array<Bits, 4> lower = load_row(tiles, y + 2);
        for (std::size_t x = 0; x < 4; ++x) {
            const Bits red_green = as_bits(join(as_pair(upper[x]), as_pair(lower[x])));
            const Bits blue_alpha = as_bits(hn::OddEven(as_pair(lower[x]), as_pair(hn::ShiftRight<16>(upper[x]))));
            const std::size_t i = (4 * y) + x;
            const std::array channels{red_green, hn::ShiftRight<8>(red_green), blue_alpha,
                                      hn::ShiftRight<8>(blue_alpha)};
            for (std::size_t c = 0; c < Channels; ++c) texels[c][i] = as_pair(channels[c] & low_bytes);
        }
    }
    return texels;
}

/// Encoded blocks, out of their lanes.
class StoredBlocks {
public:
    explicit HWY_INLINE StoredBlocks(const BlockWords& words) {
        const std::array<Bits, 4> blocks = transpose(words);
        for (std::size_t i = 0; i < 4; ++i) {
            hn::StoreU(blocks[i], bits_tag, &words_[i * lane_count]);
        }
    }

    HWY_INLINE void copy(std::size_t lane, std::byte* block) const {
        std::memcpy(block, &words_[(lane % 4 * lane_count) + (lane / 4 * 4)], 16);
    }

private:
    alignas(Bits) std::array<std::uint32_t, 4 * lane_count> words_;
};

/// Writes the blocks of the first lanes side by side, as many as `blocks` holds.
HWY_INLINE void store_in_order(const BlockWords& words, std::span<std::byte> blocks) {
    const StoredBlocks stored(words);
    HWY_UNROLL(16)
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
        if (16 * lane < blocks.size()) stored.copy(lane, &blocks[16 * lane]);
    }
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
