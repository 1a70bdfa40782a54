// Cuts an image into chunks of blocks, sorts each chunk's blocks by kind, and hands all but the
// solid ones to the search.
#include <cassert>

#include "block/tile.hpp"
#include "galley/texture/block_encoder.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bc7_encoder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "block/bc7_search-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {
namespace {

/// Consecutive blocks of an image, copied so that they stay in the cache through all passes.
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

    /// Returns the squared error.
    std::uint64_t encode(Quality quality, std::span<std::byte> blocks) {
        for (std::size_t first = 0; first < count_; first += lane_count) sort_tiles(first, blocks);
        std::uint64_t error = Bc7Search<1>(tiles_, blocks, quality).run(gray_.view());
        error += Bc7Search<3>(tiles_, blocks, quality).run(colored_.view());
        error += Bc7Search<4>(tiles_, blocks, quality).run(translucent_.view());
        return error;
    }

private:
    /// Encodes the solid ones among a vector's worth of tiles, and lists the others.
    HWY_INLINE void sort_tiles(std::size_t first, std::span<std::byte> blocks) {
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
            if (hn::AllFalse(bits_tag, varied)) return;
        }
        const auto opaque = hn::ShiftRight<24>(set_in_all) == bits(255);
        const auto gray = hn::ShiftLeft<16>(tint) == bits(0);
        const Bits places = hn::Iota(bits_tag, first);
        gray_.add_if(hn::And(gray, hn::And(opaque, varied)), places);
        colored_.add_if(hn::AndNot(gray, hn::And(opaque, varied)), places);
        translucent_.add_if(hn::AndNot(opaque, varied), places);
    }

    std::array<Tile, chunk_capacity> tiles_;
    std::size_t count_;
    BlockList gray_;
    BlockList colored_;
    BlockList translucent_;
};

std::uint64_t encode_bc7_blocks(const PixelView& pixels, Quality quality, std::span<std::byte> blocks) {
    const std::size_t count = blocks_across(pixels.width) * blocks_across(pixels.height);
    assert(blocks.size() >= 16 * count);
    std::uint64_t error = 0;
    for (std::size_t first = 0; first < count; first += chunk_capacity) {
        error +=
            Chunk(pixels, first, std::min(chunk_capacity, count - first)).encode(quality, blocks.subspan(16 * first));
    }
    return error;
}

}  // namespace
}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace galley::texture {

HWY_EXPORT(encode_bc7_blocks);

std::uint64_t encode_bc7(const PixelView& pixels, const BlockOptions& options, std::span<std::byte> blocks) {
    const std::uint64_t error = HWY_DYNAMIC_DISPATCH(encode_bc7_blocks)(pixels, options.quality, blocks);
    return error - overhang_error(pixels, {.block_bytes = 16, .channels = 4, .decode = ktx::decode_bc7}, blocks);
}

}  // namespace galley::texture
#endif
