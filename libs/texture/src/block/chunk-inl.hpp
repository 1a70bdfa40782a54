// A run of blocks that stays in the cache through all passes of a search, sorted by the channels that they need.
#if defined(GALLEY_TEXTURE_BLOCK_CHUNK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_CHUNK_INL
#undef GALLEY_TEXTURE_BLOCK_CHUNK_INL
#else
#define GALLEY_TEXTURE_BLOCK_CHUNK_INL
#endif

#include <algorithm>
#include <cassert>
#include <span>

#include "block/load-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

inline constexpr std::size_t chunk_capacity = 512;

/// Places in a chunk. There is room to round the list up to whole vectors.
struct BlockList {
    std::array<std::uint32_t, chunk_capacity + lane_count> items;
    std::size_t size = 0;

    [[nodiscard]] std::span<const std::uint32_t> view() const { return std::span(items).first(size); }

    HWY_INLINE void add_if(bool wanted, std::size_t item) {
        items[size] = static_cast<std::uint32_t>(item);
        size += wanted ? 1 : 0;
    }

    HWY_INLINE void add_if(hn::Mask<decltype(bits_tag)> wanted, Bits some) {
        size += hn::CompressStore(some, wanted, bits_tag, &items[size]);
    }
};

/// The blocks of a chunk that are not solid.
struct SortedBlocks {
    BlockList gray;
    BlockList colored;
    BlockList translucent_gray;
    BlockList translucent;
};

class Chunk {
public:
    /// Takes `count` blocks from the `first` on, counted row by row.
    Chunk(const PixelView& pixels, std::size_t first, std::size_t count) : count_(count) {
        const std::size_t columns = blocks_across(pixels.width);
        for (std::size_t done = 0; done < count;) {
            const std::size_t column = (first + done) % columns;
            const std::size_t run = std::min(columns - column, count - done);
            copy_tiles(pixels, 4 * column, (first + done) / columns * 4, std::span(tiles_).subspan(done, run));
            done += run;
        }
        // The last vector is filled up with solid tiles, which are never listed.
        std::ranges::fill(std::span(tiles_).subspan(count, hwy::RoundUpTo(count, lane_count) - count), Tile{});
    }

    [[nodiscard]] std::span<Tile> tiles() { return std::span(tiles_).first(count_); }

    /// Lists the blocks that are not solid, and writes the others to `blocks` as `pack_solid(colours)` gives them.
    template <class PackSolid>
    HWY_INLINE void sort(SortedBlocks& sorted, std::span<std::byte> blocks, const PackSolid& pack_solid) const {
        for (std::size_t first = 0; first < count_; first += lane_count) {
            TilePointers tiles;
            for (std::size_t lane = 0; lane < lane_count; ++lane) tiles[lane] = &tiles_[first + lane];
            Bits set_in_any = bits(0);
            Bits set_in_all = bits(UINT32_MAX);
            Bits tint = bits(0);
            for (std::size_t y = 0; y < 4; ++y) {
                for (const Bits texel : load_row(tiles, y)) {
                    set_in_any |= texel;
                    set_in_all &= texel;
                    tint |= texel ^ hn::ShiftRight<8>(texel);
                }
            }
            const auto varied = set_in_any != set_in_all;
            if (!hn::AllTrue(bits_tag, varied)) {
                // The search overwrites the blocks that are not solid.
                store_in_order(pack_solid(set_in_all),
                               blocks.subspan(16 * first, 16 * std::min(lane_count, count_ - first)));
                if (hn::AllFalse(bits_tag, varied)) continue;
            }
            const auto opaque = hn::ShiftRight<24>(set_in_all) == bits(255);
            const auto gray = hn::And(varied, hn::ShiftLeft<16>(tint) == bits(0));
            const auto colored = hn::AndNot(gray, varied);
            const Bits places = hn::Iota(bits_tag, first);
            sorted.gray.add_if(hn::And(opaque, gray), places);
            sorted.colored.add_if(hn::And(opaque, colored), places);
            if (hn::AllTrue(bits_tag, opaque)) continue;
            sorted.translucent_gray.add_if(hn::AndNot(opaque, gray), places);
            sorted.translucent.add_if(hn::AndNot(opaque, colored), places);
        }
    }

private:
    std::array<Tile, chunk_capacity> tiles_;
    std::size_t count_;
};

/// Calls `encode(chunk, its blocks)` for each chunk of an image of 16-byte blocks, and adds up the errors it returns.
template <class Encode>
std::uint64_t for_each_chunk(const PixelView& pixels, std::span<std::byte> blocks, const Encode& encode) {
    const std::size_t count = blocks_across(pixels.width) * blocks_across(pixels.height);
    assert(blocks.size() >= 16 * count);
    std::uint64_t error = 0;
    for (std::size_t first = 0; first < count; first += chunk_capacity) {
        Chunk chunk(pixels, first, std::min(chunk_capacity, count - first));
        error += encode(chunk, blocks.subspan(16 * first, 16 * chunk.tiles().size()));
    }
    return error;
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
