// BC4, and BC5, which is two BC4 blocks side by side: walks an image in runs of blocks that fill
// several vectors.
#include <cassert>

#include "block/tile.hpp"
#include "galley/texture/block_encoder.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bc4_encoder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "block/bc4_fit-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {
namespace {

/// How many vectors of BC4 blocks are encoded together. Two fit in AVX-512's registers.
template <std::size_t Channels>
constexpr std::size_t planes_per_run = Channels == 1 && lane_count == 16 ? 2 : 4;

template <std::size_t Channels>
constexpr std::size_t blocks_per_run = planes_per_run<Channels> / Channels * lane_count;

/// The four rows of blocks that lie side by side.
using Rows = std::array<const std::uint8_t*, 4>;

/// Loads red, or red and green, of a vector's worth of blocks. Shuffles stay within 128 bits, which
/// leaves the blocks in an order that `in_image_order` undoes.
template <std::size_t Channels>
HWY_INLINE void load_planes(const Rows& rows, std::size_t first_block, std::span<BytePlane> planes) {
    const hn::ScalableTag<std::uint64_t> wide;
    const Quad by_channel = hn::Dup128VecFromValues(quad_tag, 0, 4, 8, 12, 1, 5, 9, 13, 0, 0, 0, 0, 0, 0, 0, 0);
    for (std::size_t y = 0; y < 4; ++y) {
        const auto part = [&](std::size_t i) HWY_ATTR {
            return as_bits(
                hn::TableLookupBytes(hn::LoadU(quad_tag, rows[y] + 16 * first_block + 4 * lane_count * i), by_channel));
        };
        const auto left = hn::BitCast(wide, hn::InterleaveLower(bits_tag, part(0), part(1)));
        const auto right = hn::BitCast(wide, hn::InterleaveLower(bits_tag, part(2), part(3)));
        planes[0][y] = as_quad(hn::InterleaveLower(wide, left, right));
        if constexpr (Channels == 2) planes[1][y] = as_quad(hn::InterleaveUpper(wide, left, right));
    }
}

HWY_INLINE Bits in_image_order(Bits v) {
    static constexpr auto lanes = [] {
        std::array<std::uint32_t, lane_count> of_block{};
        for (std::size_t lane = 0; lane < lane_count; ++lane) {
            of_block[lane % 4 * (lane_count / 4) + lane / 4] = static_cast<std::uint32_t>(lane);
        }
        return of_block;
    }();
    return hn::TableLookupLanes(v, hn::SetTableIndices(bits_tag, lanes.data()));
}

/// The same, for blocks of two words.
HWY_INLINE void store_in_image_order(const Bc4Block& blocks, std::byte* out) {
    const hn::ScalableTag<std::uint64_t> wide;
    static constexpr auto lanes = [] {
        std::array<std::uint64_t, lane_count / 2> of_block{};
        for (std::size_t lane = 0; lane < of_block.size(); ++lane) {
            of_block[lane % 2 * (lane_count / 4) + lane / 2] = lane;
        }
        return of_block;
    }();
    const auto store = [&](Bits half, std::byte* to) HWY_ATTR {
        hn::StoreU(as_quad(hn::TableLookupLanes(hn::BitCast(wide, half), hn::SetTableIndices(wide, lanes.data()))),
                   quad_tag, reinterpret_cast<std::uint8_t*>(to));
    };
    store(hn::InterleaveLower(bits_tag, blocks.low_word, blocks.high_word), out);
    store(hn::InterleaveUpper(bits_tag, blocks.low_word, blocks.high_word), out + 4 * lane_count);
}

/// Writes a whole run of blocks, and returns the errors of the first `count`, in any lanes.
template <std::size_t Channels>
HWY_NOINLINE Bits encode_run(const Rows& rows, std::size_t count, Quality quality, std::byte* out) {
    std::array<BytePlane, planes_per_run<Channels>> planes;
    for (std::size_t i = 0; i < planes_per_run<Channels>; i += Channels) {
        load_planes<Channels>(rows, i / Channels * lane_count, std::span(planes).subspan(i));
    }

    std::array<Bc4Block, planes_per_run<Channels>> blocks;
    if (quality == Quality::best) {
        for (std::size_t i = 0; i < planes_per_run<Channels>; ++i) blocks[i] = search_bc4(planes[i]);
    } else {
        blocks = encode_bc4_quickly(planes, quality == Quality::normal);
    }

    Bits errors = bits(0);
    for (std::size_t i = 0; i < planes_per_run<Channels>; i += Channels) {
        std::byte* const to = out + 8 * lane_count * i;
        const Bc4Block& red = blocks[i];
        Bits error = as_bits(red.error);
        if constexpr (Channels == 1) {
            store_in_image_order(red, to);
        } else {
            const Bc4Block& green = blocks[i + 1];
            hn::StoreInterleaved4(in_image_order(red.low_word), in_image_order(red.high_word),
                                  in_image_order(green.low_word), in_image_order(green.high_word), bits_tag,
                                  reinterpret_cast<std::uint32_t*>(to));
            error += as_bits(green.error);
        }
        if (count < blocks_per_run<Channels>) {
            const auto counted = hn::Iota(int_tag, i / Channels * lane_count) < ints(static_cast<int>(count));
            error = hn::IfThenElseZero(hn::RebindMask(bits_tag, counted), in_image_order(error));
        }
        errors += error;
    }
    return errors;
}

/// As `encode_run`, for the blocks from (`left`, `top`) on where the image ends early.
template <std::size_t Channels>
Bits encode_edge_run(const PixelView& pixels, std::size_t left, std::size_t top, Quality quality,
                     std::span<std::byte> blocks) {
    std::array<std::array<std::uint32_t, 4 * blocks_per_run<Channels>>, 4> padded;
    Rows rows{};
    for (std::size_t y = 0; y < 4; ++y) {
        copy_row(pixels, left, top + y, padded[y]);
        rows[y] = reinterpret_cast<const std::uint8_t*>(padded[y].data());
    }
    std::array<std::byte, 8 * Channels * blocks_per_run<Channels>> run;
    const Bits errors = encode_run<Channels>(rows, blocks.size() / (8 * Channels), quality, run.data());
    std::memcpy(blocks.data(), run.data(), blocks.size());
    return errors;
}

template <std::size_t Channels>
std::uint64_t encode_image(const PixelView& pixels, Quality quality, std::span<std::byte> blocks) {
    assert(blocks.size() >= 8 * Channels * blocks_across(pixels.width) * blocks_across(pixels.height));
    constexpr std::size_t run_width = 4 * blocks_per_run<Channels>;
    const hn::ScalableTag<std::uint64_t> wide;
    auto errors = hn::Zero(wide);
    for (std::size_t top = 0; top < pixels.height; top += 4) {
        for (std::size_t left = 0; left < pixels.width; left += run_width) {
            const std::size_t count = blocks_across(std::min(run_width, pixels.width - left));
            if (left + run_width <= pixels.width && top + 4 <= pixels.height) {
                const Rows rows{texel_at(pixels, left, top), texel_at(pixels, left, top + 1),
                                texel_at(pixels, left, top + 2), texel_at(pixels, left, top + 3)};
                errors += hn::SumsOf2(encode_run<Channels>(rows, count, quality, blocks.data()));
            } else {
                errors += hn::SumsOf2(
                    encode_edge_run<Channels>(pixels, left, top, quality, blocks.first(8 * Channels * count)));
            }
            blocks = blocks.subspan(8 * Channels * count);
        }
    }
    return hn::ReduceSum(wide, errors);
}

std::uint64_t encode_rgtc_blocks(const PixelView& pixels, std::size_t channels, Quality quality,
                                 std::span<std::byte> blocks) {
    return channels == 1 ? encode_image<1>(pixels, quality, blocks) : encode_image<2>(pixels, quality, blocks);
}

}  // namespace
}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace galley::texture {

HWY_EXPORT(encode_rgtc_blocks);

std::uint64_t encode_bc5(const PixelView& pixels, const BlockOptions& options, std::span<std::byte> blocks) {
    const std::uint64_t error = HWY_DYNAMIC_DISPATCH(encode_rgtc_blocks)(pixels, 2, options.quality, blocks);
    return error - overhang_error(pixels, {.block_bytes = 16, .channels = 2, .decode = ktx::decode_bc5}, blocks);
}

std::uint64_t encode_bc4(const PixelView& pixels, const BlockOptions& options, std::span<std::byte> blocks) {
    const std::uint64_t error = HWY_DYNAMIC_DISPATCH(encode_rgtc_blocks)(pixels, 1, options.quality, blocks);
    return error - overhang_error(pixels, {.block_bytes = 8, .channels = 1, .decode = ktx::decode_bc4}, blocks);
}

}  // namespace galley::texture
#endif
