// Cuts an image into chunks of blocks, sorts each chunk's blocks into solid, opaque and translucent,
// and hands the last two kinds to the search.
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

constexpr Gate never{.floor = INT32_MAX, .ratio = 0};

constexpr std::array<Overshoot, 1> one_start{{{0, 0}}};
constexpr std::array<Overshoot, 8> many_starts{
    {{0, 0}, {0.4f, 0.4f}, {-1, 0}, {0, -1}, {-0.4f, -0.4f}, {0.4f, -0.4f}, {-0.4f, 0.4f}, {-1, -1}}};

Bc7Preset preset_for(Quality quality, bool opaque) {
    const Effort quick{.starts = one_start, .rounds = 1, .exhaustive = false};
    switch (quality) {
        case Quality::fast:
            // One line cannot follow an alpha that has nothing to do with the colour.
            return {.dual_plane = opaque ? never : Gate{.floor = 64, .ratio = 0.8f},
                    .two_subsets = never,
                    .three_subsets = never,
                    .thorough = false,
                    .trial = quick,
                    .polish = {}};
        case Quality::normal:
            return {.dual_plane = {.floor = 24, .ratio = 0.9f},
                    .two_subsets = {.floor = 48, .ratio = 0.9f},
                    .three_subsets = {.floor = 400, .ratio = 0.9f},
                    .thorough = false,
                    .trial = quick,
                    .polish = {}};
        case Quality::best:
            break;
    }
    return {.dual_plane = {.floor = 0, .ratio = 2},
            .two_subsets = {.floor = 0, .ratio = 1.5f},
            .three_subsets = {.floor = 24, .ratio = 1.3f},
            .thorough = true,
            .trial = {.starts = std::span(many_starts).first(1), .rounds = 2, .exhaustive = 0 > 0},
            .polish = {.starts = std::span(many_starts).first(4), .rounds = 2, .exhaustive = true}};
}

/// For each byte, two 7-bit endpoints between which index 1 of mode 5 decodes to it.
constexpr std::array<std::uint16_t, 256> solid_endpoints = [] {
    std::array<std::uint16_t, 256> table{};
    for (int first = 0; first < 128; ++first) {
        for (int second = std::max(first - 1, 0); second <= std::min(first + 1, 127); ++second) {
            const int value =
                ktx::bc7_interpolate(ktx::bc7_expand(first, 7), ktx::bc7_expand(second, 7), ktx::bc7_weight(1, 2));
            table[value] = static_cast<std::uint16_t>(first | (second << 7));
        }
    }
    return table;
}();

/// Mode 5 stores any one colour exactly.
void encode_solid(std::uint32_t color, std::byte* block) {
    const auto ends = [&](int shift) { return std::uint64_t{solid_endpoints[(color >> shift) & 255]}; };
    const std::uint64_t alpha = color >> 24;
    constexpr std::uint64_t color_indices = 0x2AAAAAAB;  // All 1, the first in a single bit.
    // The second alpha endpoint and the alpha indices stay zero.
    const std::array words{(1U << 5) | (ends(0) << 8) | (ends(8) << 22) | (ends(16) << 36) | (alpha << 50),
                           color_indices << 2};
    std::memcpy(block, words.data(), sizeof words);
}

/// Consecutive blocks of an image, copied so that they stay in the cache through all passes.
class Chunk {
public:
    /// Takes `count` blocks from the `first` on, counted row by row.
    Chunk(const PixelView& pixels, std::size_t first, std::size_t count) {
        const std::size_t columns = blocks_across(pixels.width);
        for (std::size_t done = 0; done < count;) {
            const std::size_t column = (first + done) % columns;
            const std::size_t run = std::min(columns - column, count - done);
            copy_tiles(pixels, 4 * column, (first + done) / columns * 4, std::span(tiles_).subspan(done, run));
            done += run;
        }
        sort_tiles(count);
    }

    /// Returns the squared error.
    std::uint64_t encode(Quality quality, std::span<std::byte> blocks) {
        for (const std::uint32_t block : std::span(solid_.items).first(solid_.size)) {
            encode_solid(tiles_[block].texels[0], &blocks[16 * std::size_t{block}]);
        }
        return Bc7Search<3>(tiles_, blocks, preset_for(quality, true)).run(opaque_) +
               Bc7Search<4>(tiles_, blocks, preset_for(quality, false)).run(translucent_);
    }

private:
    void sort_tiles(std::size_t count) {
        std::size_t solids = 0;
        std::size_t opaques = 0;
        std::size_t translucents = 0;
        for (std::uint32_t block = 0; block < count; ++block) {
            const auto& texels = tiles_[block].texels;
            Bits differences = bits(0);
            Bits common = bits(UINT32_MAX);
            for (std::size_t i = 0; i < texels.size(); i += lane_count) {
                differences |= hn::Load(bits_tag, &texels[i]) ^ bits(texels[0]);
                common &= hn::Load(bits_tag, &texels[i]);
            }
            const std::size_t varied = hn::AllTrue(bits_tag, differences == bits(0)) ? 0 : 1;
            const std::size_t opaque = hn::AllTrue(bits_tag, hn::ShiftRight<24>(common) == bits(255)) ? 1 : 0;
            solid_.items[solids] = opaque_.items[opaques] = translucent_.items[translucents] = block;
            solids += 1 - varied;
            opaques += varied & opaque;
            translucents += varied & ~opaque;
        }
        solid_.size = solids;
        opaque_.size = opaques;
        translucent_.size = translucents;
    }

    std::array<Tile, chunk_capacity> tiles_;
    BlockList solid_;
    BlockList opaque_;
    BlockList translucent_;
};

}  // namespace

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
