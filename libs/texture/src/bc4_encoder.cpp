// BC4, and BC5, which is two BC4 blocks side by side. A block is a ramp of eight values, or of six
// with 0 and 255 added. The ramp starts as the texels' range and is improved by least squares.
#include <cassert>

#include "block/tile.hpp"
#include "galley/texture/block_encoder.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bc4_encoder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "block/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<std::uint8_t> byte_tag;
constexpr hn::ScalableTag<std::uint16_t> half_tag;

/// The four rows of a vector's worth of blocks that lie side by side.
using Rows = std::array<const std::uint8_t*, 4>;

/// Red, or red and green. Unlike elsewhere, a plane holds row `y` in elements `2y` (texels 0 and 2)
/// and `2y + 1` (texels 1 and 3), which is how the bytes arrive.
template <std::size_t Channels>
HWY_INLINE Texels<Channels> load_channels(const Rows& rows) {
    Texels<Channels> texels;
    for (std::size_t y = 0; y < 4; ++y) {
        const auto part = [&](std::size_t i)
                              HWY_ATTR { return as_bits(hn::LoadU(byte_tag, rows[y] + 4 * lane_count * i)); };
        const auto left = hn::BitCast(byte_tag, hn::OrderedTruncate2To(half_tag, part(0), part(1)));
        const auto right = hn::BitCast(byte_tag, hn::OrderedTruncate2To(half_tag, part(2), part(3)));
        for (std::size_t c = 0; c < Channels; ++c) {
            const auto row = hn::BitCast(
                half_tag, c == 0 ? hn::ConcatEven(byte_tag, right, left) : hn::ConcatOdd(byte_tag, right, left));
            texels[c][2 * y] = as_pair(row) & pairs(255);
            texels[c][2 * y + 1] = as_pair(hn::ShiftRight<8>(row));
        }
    }
    return texels;
}

/// A ramp and each texel's place on it.
struct Fit {
    Pair low;
    Pair high;
    /// From 0 at `low` upwards.
    Plane steps;
    Int error;

    HWY_INLINE void keep_better(const Fit& other) {
        const Pair better = where(other.error < error);
        low = select(better, other.low, low);
        high = select(better, other.high, high);
        for (std::size_t i = 0; i < 8; ++i) steps[i] = select(better, other.steps[i], steps[i]);
        error = hn::Min(error, other.error);
    }
};

/// Places `values` on the ramp of `Steps` steps from `low` to `high`, which is at least `Steps` higher.
template <int Steps>
HWY_INLINE Fit place(const Plane& values, Pair low, Pair high) {
    const Pair length = high - low;
    const Pair to_steps = round_to_pair(reals(Steps * 4096.0f) / to_real(high_half(length)));
    // `scale(step << 7, to_value)` rounds as `step * length / Steps` does, for every length.
    const Pair to_value = scale(hn::ShiftLeft<7>(length), pairs(65536 / Steps));
    Fit fit{low, high, {}, {}};
    Plane misses;
    for (std::size_t i = 0; i < 8; ++i) {
        const Pair offset = values[i] - low;
        fit.steps[i] = hn::Clamp(scale(hn::ShiftLeft<3>(offset), to_steps), pairs(0), pairs(Steps));
        misses[i] = offset - scale(hn::ShiftLeft<7>(fit.steps[i]), to_value);
    }
    fit.error = dot(misses, misses);
    return fit;
}

/// As `place`, with the ends moved where they must be: within bytes, at 0 and 255 if `range` has
/// those, and at least a level for each step apart. The last makes a narrow block exact, whatever
/// precision its decoder interpolates with.
template <int Steps>
HWY_INLINE Fit place_within(const Plane& values, const Range& range, Pair low, Pair high) {
    low = hn::IfThenZeroElse(range.least == pairs(0), hn::Clamp(low, pairs(0), pairs(255 - Steps)));
    high = hn::IfThenElse(range.greatest == pairs(255), pairs(255), hn::Clamp(high, low + pairs(Steps), pairs(255)));
    return place<Steps>(values, low, high);
}

/// The least-squares ramp for `fit`'s steps.
HWY_INLINE Fit refit(const Plane& values, const Range& range, const Fit& fit) {
    const Real step_sum = to_real(sum(fit.steps));
    const Real value_sum = to_real(sum(values));
    const Real variance = reals(16) * to_real(dot(fit.steps, fit.steps)) - step_sum * step_sum;
    const Real covariance = reals(16) * to_real(dot(fit.steps, values)) - step_sum * value_sum;
    const Real slope = covariance / hn::Max(variance, reals(1));
    const Real low = (value_sum - slope * step_sum) * reals(1.0f / 16);
    return place_within<7>(values, range, round_to_pair(low), round_to_pair(low + slope * reals(7)));
}

/// A block's 64 bits, and its squared error.
struct Encoded {
    Bits low_word;
    Bits high_word;
    Int error;
};

/// `codes` has the stored index for each step.
HWY_INLINE Encoded pack(Pair first, Pair second, const Fit& fit, hn::Vec<decltype(byte_tag)> codes) {
    std::array<Bits, 4> rows;
    for (std::size_t y = 0; y < 4; ++y) {
        const auto steps = hn::BitCast(byte_tag, fit.steps[2 * y] | hn::ShiftLeft<8>(fit.steps[2 * y + 1]));
        const hn::RebindToSigned<decltype(byte_tag)> signed_tag;
        const Pair sixes = hn::SatWidenMulPairwiseAdd(pair_tag, hn::TableLookupBytes(codes, steps),
                                                      hn::BitCast(signed_tag, pairs(0x0801)));
        rows[y] = as_bits(dot(sixes, join(pairs(1), pairs(64))));
    }
    const Bits ends = as_bits(first | hn::ShiftLeft<8>(second)) & bits(0xFFFF);
    return {ends | hn::ShiftLeft<16>(rows[0]) | hn::ShiftLeft<28>(rows[1]),
            hn::ShiftRight<4>(rows[1]) | hn::ShiftLeft<8>(rows[2]) | hn::ShiftLeft<20>(rows[3]), fit.error};
}

HWY_INLINE Encoded pack_eight_values(const Fit& fit) {
    return pack(fit.high, fit.low, fit,
                hn::Dup128VecFromValues(byte_tag, 1, 7, 6, 5, 4, 3, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0));
}

/// The ramp spans the values other than 0 and 255, which are steps 6 and 7 here.
HWY_NOINLINE Encoded encode_six_values(const Plane& values) {
    Plane raised;
    Plane lowered;
    for (std::size_t i = 0; i < 8; ++i) {
        raised[i] = hn::IfThenElse(values[i] == pairs(0), pairs(255), values[i]);
        lowered[i] = hn::IfThenZeroElse(values[i] == pairs(255), values[i]);
    }
    const Pair low = hn::Min(range_of(raised, AllTexels{}).least, pairs(250));
    const Pair high = hn::Max(range_of(lowered, AllTexels{}).greatest, low + pairs(5));
    Plane inner;
    for (std::size_t i = 0; i < 8; ++i) inner[i] = hn::Clamp(values[i], low, high);
    Fit fit = place<5>(inner, low, high);
    for (std::size_t i = 0; i < 8; ++i) {
        fit.steps[i] = hn::IfThenElse(values[i] == pairs(0), pairs(6),
                                      hn::IfThenElse(values[i] == pairs(255), pairs(7), fit.steps[i]));
    }
    return pack(low, high, fit, hn::Dup128VecFromValues(byte_tag, 0, 2, 3, 4, 5, 1, 6, 7, 0, 0, 0, 0, 0, 0, 0, 0));
}

/// Tries ramps that start and end around the range, each improved twice, and the other kind of block.
HWY_NOINLINE Encoded search(const Plane& values, const Range& range, Fit best) {
    constexpr std::array insets{-4096, -1536, 0, 1536};  // In 32768ths of the range.
    const Pair length = range.greatest - range.least;
    for (const int below : insets) {
        for (const int above : insets) {
            const Fit start = place_within<7>(values, range, range.least + scale(length, pairs(below)),
                                              range.greatest - scale(length, pairs(above)));
            best.keep_better(start);
            best.keep_better(refit(values, range, start));
        }
    }
    const Pair low = best.low;
    const Pair high = best.high;
    for (int i = 0; i < 9; ++i)
        best.keep_better(place_within<7>(values, range, low + pairs(i / 3 - 1), high + pairs(i % 3 - 1)));

    const Encoded eight = pack_eight_values(best);
    const Encoded six = encode_six_values(values);
    const auto better = hn::RebindMask(bits_tag, six.error < eight.error);
    return {hn::IfThenElse(better, six.low_word, eight.low_word),
            hn::IfThenElse(better, six.high_word, eight.high_word), hn::Min(six.error, eight.error)};
}

HWY_INLINE Encoded encode_channel(const Plane& values, Quality quality) {
    const Range range = range_of(values, AllTexels{});
    // Few texels lie at the very ends of the range, so a slightly shorter ramp serves better.
    const Pair inset = scale(range.greatest - range.least, pairs(700));
    Fit fit = place_within<7>(values, range, range.least + inset, range.greatest - inset);
    if (quality == Quality::best) return search(values, range, fit);
    if (quality == Quality::normal) fit.keep_better(refit(values, range, fit));
    return pack_eight_values(fit);
}

/// Writes a vector's worth of blocks and returns their errors.
template <std::size_t Channels>
HWY_NOINLINE Int encode_batch(const Rows& rows, Quality quality, std::byte* blocks) {
    const Texels<Channels> texels = load_channels<Channels>(rows);
    auto* words = reinterpret_cast<std::uint32_t*>(blocks);
    const Encoded red = encode_channel(texels[0], quality);
    if constexpr (Channels == 1) {
        hn::StoreInterleaved2(red.low_word, red.high_word, bits_tag, words);
        return red.error;
    } else {
        const Encoded green = encode_channel(texels[1], quality);
        hn::StoreInterleaved4(red.low_word, red.high_word, green.low_word, green.high_word, bits_tag, words);
        return red.error + green.error;
    }
}

/// As `encode_batch`, for the blocks from (`left`, `top`) on where the image or `blocks` ends early.
template <std::size_t Channels>
Int encode_edge_batch(const PixelView& pixels, std::size_t left, std::size_t top, Quality quality,
                      std::span<std::byte> blocks) {
    std::array<std::array<std::uint32_t, 4 * lane_count>, 4> padded;
    Rows rows{};
    for (std::size_t y = 0; y < 4; ++y) {
        copy_row(pixels, left, top + y, padded[y]);
        rows[y] = reinterpret_cast<const std::uint8_t*>(padded[y].data());
    }
    std::array<std::byte, 8 * Channels * lane_count> all;
    const Int errors = encode_batch<Channels>(rows, quality, all.data());
    std::memcpy(blocks.data(), all.data(), blocks.size());
    return hn::IfThenElseZero(hn::FirstN(int_tag, blocks.size() / (8 * Channels)), errors);
}

template <std::size_t Channels>
std::uint64_t encode_image(const PixelView& pixels, Quality quality, std::span<std::byte> blocks) {
    assert(blocks.size() >= 8 * Channels * blocks_across(pixels.width) * blocks_across(pixels.height));
    const hn::ScalableTag<std::uint64_t> wide_tag;
    auto errors = hn::Zero(wide_tag);
    for (std::size_t top = 0; top < pixels.height; top += 4) {
        for (std::size_t left = 0; left < pixels.width; left += 4 * lane_count) {
            const std::size_t bytes = 8 * Channels * std::min(lane_count, blocks_across(pixels.width - left));
            if (left + 4 * lane_count <= pixels.width && top + 4 <= pixels.height) {
                const Rows rows{texel_at(pixels, left, top), texel_at(pixels, left, top + 1),
                                texel_at(pixels, left, top + 2), texel_at(pixels, left, top + 3)};
                errors += hn::SumsOf2(as_bits(encode_batch<Channels>(rows, quality, blocks.data())));
            } else {
                errors +=
                    hn::SumsOf2(as_bits(encode_edge_batch<Channels>(pixels, left, top, quality, blocks.first(bytes))));
            }
            blocks = blocks.subspan(bytes);
        }
    }
    return hn::ReduceSum(wide_tag, errors);
}

}  // namespace

std::uint64_t encode_rgtc_blocks(const PixelView& pixels, std::size_t channels, Quality quality,
                                 std::span<std::byte> blocks) {
    return channels == 1 ? encode_image<1>(pixels, quality, blocks) : encode_image<2>(pixels, quality, blocks);
}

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
