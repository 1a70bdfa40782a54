// Fits and packs BC4 blocks, one in each lane. A block is a ramp of eight values, or of six with 0
// and 255 added. The ramp starts as the texels' range and is improved by least squares.
//
// One channel needs so little arithmetic that it stays in bytes, four texels to a lane.
#if defined(GALLEY_TEXTURE_BLOCK_BC4_FIT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_BC4_FIT_INL
#undef GALLEY_TEXTURE_BLOCK_BC4_FIT_INL
#else
#define GALLEY_TEXTURE_BLOCK_BC4_FIT_INL
#endif

#include "block/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

inline constexpr hn::ScalableTag<std::uint8_t> quad_tag;

/// Four bytes for each block: a row of texels, or one number four times.
using Quad = hn::Vec<decltype(quad_tag)>;
/// A byte for each texel.
using BytePlane = std::array<Quad, 4>;

HWY_INLINE Quad quads(int value) {
    return hn::Set(quad_tag, static_cast<std::uint8_t>(value));
}

template <class V>
HWY_INLINE Quad as_quad(V v) {
    return hn::BitCast(quad_tag, v);
}

/// Each lane's low byte, four times.
HWY_INLINE Quad repeat_low_byte(Quad v) {
    return hn::TableLookupBytes(v,
                                hn::Dup128VecFromValues(quad_tag, 0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12));
}

/// Products of bytes, with neighbours added. `small` is below 128.
HWY_INLINE Pair dot_halves(Quad v, Quad small) {
    return hn::SatWidenMulPairwiseAdd(pair_tag, v, hn::BitCast(hn::ScalableTag<std::int8_t>(), small));
}

/// The sum of `v * small` over a block's texels. Eight products must add up within 16 bits.
HWY_INLINE Int dot(const BytePlane& v, const BytePlane& small) {
    return dot((dot_halves(v[0], small[0]) + dot_halves(v[1], small[1])) +
                   (dot_halves(v[2], small[2]) + dot_halves(v[3], small[3])),
               pairs(1));
}

/// Each byte times `Factor * fraction / 32768`, rounded. The results must fit bytes.
template <int Factor>
HWY_INLINE Quad scale_bytes(Quad v, Pair fraction) {
    const Pair even = scale(dot_halves(v, as_quad(pairs(Factor))), fraction);
    const Pair odd = scale(dot_halves(v, as_quad(pairs(Factor << 8))), fraction);
    return as_quad(even | hn::ShiftLeft<8>(odd));
}

/// The ends of a ramp, or the least and greatest of some texels.
struct Interval {
    Quad low;
    Quad high;
};

HWY_INLINE Interval range_of(const BytePlane& values) {
    Quad low = hn::Min(hn::Min(values[0], values[1]), hn::Min(values[2], values[3]));
    Quad high = hn::Max(hn::Max(values[0], values[1]), hn::Max(values[2], values[3]));
    low = hn::Min(low, as_quad(swap_halves(as_pair(low))));
    high = hn::Max(high, as_quad(swap_halves(as_pair(high))));
    return {.low = hn::Min(low, hn::Reverse2(quad_tag, low)), .high = hn::Max(high, hn::Reverse2(quad_tag, high))};
}

/// Gives each step of a ramp at least one level. That makes a narrow block exact, whatever
/// precision its decoder interpolates with.
template <int Steps>
HWY_INLINE Interval widened(const Interval& ramp) {
    const Quad low = hn::Min(ramp.low, quads(255 - Steps));
    return {.low = low, .high = hn::Max(ramp.high, low + quads(Steps))};
}

/// A ramp of seven steps near `wanted` that ends at 0 and 255 if `range` does.
HWY_INLINE Interval allowed_ramp(const Interval& wanted, const Interval& range) {
    return widened<7>({.low = hn::IfThenZeroElse(range.low == quads(0), wanted.low),
                       .high = wanted.high | hn::VecFromMask(quad_tag, range.high == quads(255))});
}

/// The nearest step for each texel, from 0 at the ramp's low end. None may lie outside the ramp.
template <int Steps>
HWY_INLINE BytePlane place(const BytePlane& values, const Interval& ramp) {
    const Quad length = ramp.high - ramp.low;
    const Pair to_steps = round_to_pair(reals(Steps * 2048.0f) / to_real(as_int(length) & ints(255)));
    BytePlane steps;
    for (std::size_t y = 0; y < 4; ++y) {
        steps[y] = scale_bytes<16>(values[y] - ramp.low, to_steps);
    }
    return steps;
}

HWY_INLINE BytePlane clamped(const BytePlane& values, const Interval& ramp) {
    BytePlane inner;
    for (std::size_t y = 0; y < 4; ++y) inner[y] = hn::Clamp(values[y], ramp.low, ramp.high);
    return inner;
}

/// The exact squared error. Any ramp near the texels leaves less than the 32768 that can be summed.
template <int Steps>
HWY_INLINE Int measure(const BytePlane& values, const Interval& ramp, const BytePlane& steps) {
    // A step's length in 256ths, which is close enough to round as a decoder does for every ramp. Each value is then
    // the high byte of a product.
    const Pair stride = scale(dot_halves(ramp.high - ramp.low, quads(64)), pairs((65536 + Steps / 2) / Steps));
    const Pair start = (as_pair(ramp.low) & pairs(0xFF00)) | pairs(128);
    BytePlane misses;
    for (std::size_t y = 0; y < 4; ++y) {
        const Pair even = (as_pair(steps[y]) & pairs(0xFF)) * stride + start;
        const Pair odd = hn::ShiftRight<8>(as_pair(steps[y])) * stride + start;
        const Quad miss = values[y] - as_quad(select(pairs(0xFF), as_pair(hn::ShiftRight<8>(as_bits(even))), odd));
        misses[y] = as_quad(hn::Abs(hn::BitCast(hn::ScalableTag<std::int8_t>(), miss)));
    }
    return dot(misses, misses);
}

/// The least-squares ramp for `steps`.
HWY_INLINE Interval refit(const BytePlane& values, const BytePlane& steps) {
    const BytePlane ones{quads(1), quads(1), quads(1), quads(1)};
    const Real step_sum = to_real(dot(dot_halves((steps[0] + steps[1]) + (steps[2] + steps[3]), quads(1)), pairs(1)));
    const Real value_sum = to_real(dot(values, ones));
    const Real mean_step = step_sum * reals(1.0f / 16);
    const Real variance = to_real(dot(steps, steps)) - mean_step * step_sum;
    const Real covariance = to_real(dot(values, steps)) - mean_step * value_sum;
    const Real slope = hn::Max(covariance / hn::Max(variance, reals(0.5f)), reals(1));
    const Real low = value_sum * reals(1.0f / 16) - slope * mean_step;
    const auto to_byte = [](Real v) HWY_ATTR {
        return repeat_low_byte(as_quad(hn::Clamp(round_to_low(v), pairs(0), pairs(255))));
    };
    return {.low = to_byte(low), .high = to_byte(low + slope * reals(7))};
}

/// A block's 64 bits, and its squared error.
struct Bc4Block {
    Bits low_word;
    Bits high_word;
    Int error;

    HWY_INLINE void keep_better(const Bc4Block& other) {
        const auto better = hn::RebindMask(bits_tag, other.error < error);
        low_word = hn::IfThenElse(better, other.low_word, low_word);
        high_word = hn::IfThenElse(better, other.high_word, high_word);
        error = hn::Min(error, other.error);
    }
};

/// `codes` has the stored index for each step.
HWY_INLINE Bc4Block pack_bc4(Quad first, Quad second, const BytePlane& steps, Quad codes, Int error) {
    std::array<Bits, 4> rows;
    for (std::size_t y = 0; y < 4; ++y) {
        const Pair sixes = dot_halves(hn::TableLookupBytes(codes, steps[y]), as_quad(pairs(0x0801)));
        rows[y] = as_bits(dot(sixes, halves(1, 64)));
    }
    const Bits ends = (as_bits(first) & bits(0xFF)) | (as_bits(second) & bits(0xFF00));
    return {.low_word = ends | hn::ShiftLeft<16>(rows[0]) | hn::ShiftLeft<28>(rows[1]),
            .high_word = hn::ShiftRight<4>(rows[1]) | hn::ShiftLeft<8>(rows[2]) | hn::ShiftLeft<20>(rows[3]),
            .error = error};
}

HWY_INLINE Bc4Block pack_eight_values(const BytePlane& values, const Interval& ramp, const BytePlane& steps) {
    const Quad codes = hn::Dup128VecFromValues(quad_tag, 1, 7, 6, 5, 4, 3, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    return pack_bc4(ramp.high, ramp.low, steps, codes, measure<7>(values, ramp, steps));
}

/// The ramp spans the values other than 0 and 255, which are steps 6 and 7 here.
HWY_INLINE Bc4Block encode_six_values(const BytePlane& values) {
    BytePlane raised;
    BytePlane lowered;
    for (std::size_t y = 0; y < 4; ++y) {
        raised[y] = hn::IfThenElse(values[y] == quads(0), quads(255), values[y]);
        lowered[y] = hn::IfThenZeroElse(values[y] == quads(255), values[y]);
    }
    const Interval ramp = widened<5>({.low = range_of(raised).low, .high = range_of(lowered).high});
    const BytePlane inner = clamped(values, ramp);
    BytePlane steps = place<5>(inner, ramp);
    const Int error = measure<5>(inner, ramp, steps);
    for (std::size_t y = 0; y < 4; ++y) {
        steps[y] = hn::IfThenElse(values[y] == quads(0), quads(6),
                                  hn::IfThenElse(values[y] == quads(255), quads(7), steps[y]));
    }
    const Quad codes = hn::Dup128VecFromValues(quad_tag, 0, 2, 3, 4, 5, 1, 6, 7, 0, 0, 0, 0, 0, 0, 0, 0);
    return pack_bc4(ramp.low, ramp.high, steps, codes, error);
}

/// Tries ramps whose ends lie around those of the texels' range, each also refitted, and the ramp
/// of six values.
HWY_NOINLINE inline Bc4Block search_bc4(const BytePlane& values) {
    const Interval range = range_of(values);
    const Quad sixteenth = hn::ShiftRight<4>(hn::SaturatedAdd(range.high - range.low, quads(8)));
    const Quad eighth = sixteenth + sixteenth;
    Bc4Block best = encode_six_values(values);
    for (const Quad low : {range.low, range.low + sixteenth, hn::SaturatedSub(range.low, sixteenth),
                           hn::SaturatedSub(range.low, eighth)}) {
        for (const Quad high : {range.high, range.high - sixteenth, hn::SaturatedAdd(range.high, sixteenth),
                                hn::SaturatedAdd(range.high, eighth)}) {
            const Interval start = allowed_ramp({.low = low, .high = high}, range);
            const BytePlane steps = place<7>(clamped(values, start), start);
            best.keep_better(pack_eight_values(values, start, steps));
            const Interval ramp = allowed_ramp(refit(values, steps), range);
            best.keep_better(pack_eight_values(values, ramp, place<7>(clamped(values, ramp), ramp)));
        }
    }
    return best;
}

/// Encodes several vectors of blocks, a stage at a time. Each stage is a chain of dependent
/// instructions, so the processor needs the other vectors' chains to stay busy.
template <std::size_t Count>
HWY_INLINE std::array<Bc4Block, Count> encode_bc4_quickly(const std::array<BytePlane, Count>& planes, bool refine) {
    std::array<Interval, Count> ranges;
    std::array<Interval, Count> ramps;
    std::array<BytePlane, Count> steps;
    std::array<Bc4Block, Count> blocks;
    for (std::size_t i = 0; i < Count; ++i) {
        ranges[i] = range_of(planes[i]);
        ramps[i] = widened<7>(ranges[i]);
    }
    for (std::size_t i = 0; i < Count; ++i) steps[i] = place<7>(planes[i], ramps[i]);
    if (refine) {
        for (std::size_t i = 0; i < Count; ++i) ramps[i] = allowed_ramp(refit(planes[i], steps[i]), ranges[i]);
    }
    for (std::size_t i = 0; i < Count; ++i) blocks[i] = pack_eight_values(planes[i], ramps[i], steps[i]);
    return blocks;
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
