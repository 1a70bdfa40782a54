// UASTC: the shared search over the modes in block/uastc_modes-inl.hpp, then hints for what the blocks decode to.
#include "galley/texture/uastc_encoder.hpp"

#include <tuple>
#include <utility>

#include "block/effort.hpp"
#include "block/tile.hpp"
#include "galley/ktx/uastc.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "uastc_encoder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "block/etc_hints-inl.hpp"
#include "block/search-inl.hpp"
#include "block/uastc_modes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {
namespace {

constexpr std::array fast_subsets{SubsetPass{.subsets = 2, .gate = {.floor = 100}}};
constexpr SearchPreset fast{.other_lines = {.floor = 8}, .dual_plane = {.floor = 24}, .subset_passes = fast_subsets};

// ASTC's ends are unevenly spaced and its decoder rounds unevenly, so trying every rounding gains more than in BC7.
constexpr std::array normal_subsets{
    SubsetPass{.subsets = 2, .gate = {.floor = 24, .ratio = 1.6f}, .partitions = 64, .trials_per_mode = 1},
    SubsetPass{.subsets = 3, .gate = {.floor = 400}, .partitions = 64, .trials_per_mode = 1},
};
constexpr std::array normal_polish{PolishPass{.effort = {.starts = 3, .exhaustive = true}}};
constexpr SearchPreset normal{.effort = {.exhaustive = true},
                              .other_lines = {.floor = 0, .ratio = 2},
                              .dual_plane = {.floor = 0, .ratio = 1.5f},
                              .dual_plane_trials = 2,
                              .subset_passes = normal_subsets,
                              .polish_passes = normal_polish};

constexpr std::array best_subsets{
    SubsetPass{.subsets = 2, .gate = always_above(0), .partitions = 64, .trials_per_mode = 2},
    SubsetPass{.subsets = 3, .gate = always_above(48), .partitions = 64, .trials_per_mode = 1},
};
constexpr std::array best_polish{PolishPass{.ratio = 1.3f, .effort = {.starts = 8, .exhaustive = true}}};
constexpr SearchPreset best{.effort = {.starts = 2, .exhaustive = true},
                            .other_lines = always_above(0),
                            .dual_plane = always_above(0),
                            .dual_plane_trials = 3,
                            .subset_passes = best_subsets,
                            .polish_passes = best_polish};

constexpr std::array presets{fast, normal, best};

template <std::size_t Channels>
HWY_NOINLINE std::uint64_t search(Chunk& chunk, const BlockList& list, const UastcModes<Channels>& modes,
                                  Quality quality, std::span<std::byte> blocks) {
    return BlockSearch(chunk.tiles(), blocks, modes, presets[std::to_underlying(quality)]).run(list.view());
}

/// Gives the channels that do not matter values that cost nothing.
void keep_channels(UastcChannels channels, std::span<Tile> tiles) {
    if (channels == UastcChannels::rgba) return;
    const Bits kept = bits(channels == UastcChannels::red ? 0xFF : 0xFFFF);
    const Bits copies = bits(channels == UastcChannels::red ? 0x010101 : 1);
    for (Tile& tile : tiles) {
        for (std::size_t i = 0; i < tile.texels.size(); i += lane_count) {
            hn::Store(((hn::Load(bits_tag, &tile.texels[i]) & kept) * copies) | bits(0xFF000000), bits_tag,
                      &tile.texels[i]);
        }
    }
}

const ktx::UastcMode& mode_of(std::uint64_t block) {
    return ktx::uastc_modes[ktx::uastc_mode_numbers[block & 127]];
}

bool is_solid(const ktx::UastcMode& mode) {
    return mode.channels == 0;
}

/// `etc` and `eac` in their places in the low 64 bits of a block.
std::uint64_t placed_hints(const ktx::UastcMode& mode, std::uint64_t etc, std::uint64_t eac) {
    if (is_solid(mode)) return etc << (mode.code_bits + 32);
    if (mode.eac_hint_bits() != 0) etc |= eac << (8 + mode.etc_bias_bits());
    return etc << (mode.code_bits + mode.bc1_hint_bits());
}

/// Fills in the ETC hints of up to a vector's worth of blocks, which decode to `texels`. The BC1 hints stay zero, which
/// promises nothing.
void add_hints(const Texels<4>& texels, std::span<std::byte> blocks) {
    const std::size_t count = blocks.size() / 16;
    std::array<std::uint64_t, lane_count> low_words{};
    std::array<std::int32_t, lane_count> biased{};
    std::size_t solids = 0;
    for (std::size_t lane = 0; lane < count; ++lane) {
        std::memcpy(&low_words[lane], &blocks[16 * lane], 8);
        biased[lane] = mode_of(low_words[lane]).etc_bias_bits() != 0 ? -1 : 0;
        solids += is_solid(mode_of(low_words[lane])) ? 1 : 0;
    }
    std::array<std::int32_t, lane_count> solid{};
    std::array<std::int32_t, lane_count> etc{};
    std::array<std::int32_t, lane_count> eac{};
    if (solids != 0) hn::StoreU(solid_etc_hints(texels), int_tag, solid.data());
    if (solids != count) {
        hn::StoreU(etc_hints(texels, as_pair(hn::LoadU(int_tag, biased.data()))), int_tag, etc.data());
        hn::StoreU(eac_hints(texels[3]), int_tag, eac.data());
    }
    for (std::size_t lane = 0; lane < count; ++lane) {
        const ktx::UastcMode& mode = mode_of(low_words[lane]);
        low_words[lane] |= placed_hints(mode, is_solid(mode) ? solid[lane] : etc[lane], eac[lane]);
        std::memcpy(&blocks[16 * lane], &low_words[lane], 8);
    }
}

/// Decodes up to a vector's worth of blocks, adds their hints, and returns their squared error against `sources`.
std::uint64_t finish_blocks(std::span<const Tile> sources, std::span<std::byte> blocks) {
    std::array<Tile, lane_count> decoded{};
    const std::span bytes(reinterpret_cast<std::uint8_t*>(decoded.data()), sizeof decoded);
    std::ignore = ktx::decode_uastc(
        blocks,
        {.bytes = bytes, .width = 4, .height = static_cast<std::uint32_t>(4 * sources.size()), .stride_bytes = 16});
    TilePointers after;
    TilePointers before;
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
        after[lane] = &decoded[lane];
        before[lane] = lane < sources.size() ? &sources[lane] : after[lane];
    }
    const Texels<4> texels = load_texels<4>(after);
    add_hints(texels, blocks);

    Texels<4> misses = load_texels<4>(before);
    Int error = ints(0);
    for (std::size_t c = 0; c < 4; ++c) {
        for (std::size_t i = 0; i < 8; ++i) misses[c][i] -= texels[c][i];
        error += dot(misses[c], misses[c]);
    }
    return hn::ReduceSum(int_tag, error);
}

/// Blocks that are not `universal` will only ever become ASTC, so they need no hints and no regard for BC7.
std::uint64_t encode_chunk(Chunk& chunk, Quality quality, bool universal, std::span<std::byte> blocks) {
    SortedBlocks sorted;
    chunk.sort(sorted, blocks, [](Bits color) HWY_ATTR { return pack_solid_uastc(color); });
    const std::uint64_t searched = search<3>(chunk, sorted.gray, {true, universal}, quality, blocks) +
                                   search<3>(chunk, sorted.colored, {false, universal}, quality, blocks) +
                                   search<4>(chunk, sorted.translucent_gray, {true, universal}, quality, blocks) +
                                   search<4>(chunk, sorted.translucent, {false, universal}, quality, blocks);
    if (!universal) return searched;
    std::uint64_t error = 0;
    for (std::size_t first = 0; first < chunk.tiles().size(); first += lane_count) {
        const std::size_t count = std::min(lane_count, chunk.tiles().size() - first);
        error += finish_blocks(chunk.tiles().subspan(first, count), blocks.subspan(16 * first, 16 * count));
    }
    return error;
}

std::uint64_t encode_uastc_blocks(const PixelView& pixels, const UastcOptions& options, bool universal,
                                  std::span<std::byte> all_blocks) {
    const std::uint64_t error =
        for_each_chunk(pixels, all_blocks, [&](Chunk& chunk, std::span<std::byte> blocks) HWY_ATTR {
            keep_channels(options.channels, chunk.tiles());
            return encode_chunk(chunk, options.quality, universal, blocks);
        });
    return options.channels == UastcChannels::red ? error / 3 : error;
}

}  // namespace
}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace galley::texture {
namespace {

HWY_EXPORT(encode_uastc_blocks);

std::uint64_t encode(const PixelView& pixels, const UastcOptions& options, bool universal,
                     std::span<std::byte> blocks) {
    const std::uint64_t error = HWY_DYNAMIC_DISPATCH(encode_uastc_blocks)(pixels, options, universal, blocks);
    constexpr std::array<std::size_t, 3> channel_counts{4, 2, 1};
    const auto decode = [](std::span<const std::byte> some, const ktx::PixelRows& rows) {
        std::ignore = ktx::decode_uastc(some, rows);
    };
    return error -
           overhang_error(
               pixels,
               {.block_bytes = 16, .channels = channel_counts[std::to_underlying(options.channels)], .decode = decode},
               blocks);
}

}  // namespace

std::uint64_t encode_uastc(const PixelView& pixels, const UastcOptions& options, std::span<std::byte> blocks) {
    return encode(pixels, options, true, blocks);
}

std::uint64_t encode_astc_4x4(const PixelView& pixels, const UastcOptions& options, std::span<std::byte> blocks) {
    const std::uint64_t error = encode(pixels, options, false, blocks);
    blocks = blocks.first(16 * blocks_across(pixels.width) * blocks_across(pixels.height));
    std::ignore = ktx::transcode_uastc_to_astc(blocks, blocks);
    return error;
}

}  // namespace galley::texture
#endif
