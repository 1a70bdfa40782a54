// From indices to endpoints: the least-squares ends of a line, rounded to the bits that a format
// stores. Both ends of a channel share a `Pair`, so one instruction rounds both.
#if defined(GALLEY_TEXTURE_BLOCK_ENDPOINTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_ENDPOINTS_INL
#undef GALLEY_TEXTURE_BLOCK_ENDPOINTS_INL
#else
#define GALLEY_TEXTURE_BLOCK_ENDPOINTS_INL
#endif

#include "block/line_format-inl.hpp"
#include "block/moments-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

/// For each channel, the first end in the low half and the second in the high half.
template <std::size_t Channels>
using Ends = std::array<Pair, Channels>;

/// Ends before rounding, in 16ths.
template <std::size_t Channels>
struct IdealEnds {
    Ends<Channels> sixteenths;
    /// The ends whose last channel is 0 or 255 and must stay so.
    Pair pinned;
};

HWY_INLINE Pair clamp_to_byte(Pair sixteenths) {
    return hn::Clamp(sixteenths, pairs(0), pairs(255 * 16));
}

/// The ends that leave the least squared error if each member keeps its index.
template <std::size_t Channels, class Members, class Format>
HWY_INLINE Ends<Channels> solve_ends(const Texels<Channels>& texels, const Members& members,
                                     const Moments<Channels>& moments, const Plane& indices, const Format& format) {
    Plane weights;
    for (std::size_t i = 0; i < 8; ++i) {
        weights[i] = members.keep(i, weight_of(indices[i], format));
    }
    const Real weight_sum = to_real(sum(weights));
    const Real square_sum = to_real(dot(weights, weights));
    const Real variance = moments.count * square_sum - weight_sum * weight_sum;
    // With a single weight the variance and every covariance are zero, and so is the slope.
    const Real to_slope = reals(16) / hn::Max(variance, reals(1));
    const Real share = reals(1) / moments.count;
    const Real mean_weight = weight_sum * share;
    // How far each end should move, in 4096ths, when the other is held back by one.
    const Real shared = (weight_sum * reals(64) - square_sum) * reals(4096);
    const Real first_sum = square_sum + moments.count * reals(4096) - weight_sum * reals(128);
    const auto follow = [&](Real own)
                            HWY_ATTR { return round_to_low(hn::Min(shared / hn::Max(own, reals(1)), reals(16384))); };
    const Pair coupling = join(follow(first_sum), follow(square_sum));

    Ends<Channels> ends;
    HWY_UNROLL(4)
    for (std::size_t c = 0; c < Channels; ++c) {
        const Real covariance = (moments.count * to_real(dot(weights, texels[c]))) - (weight_sum * moments.sums[c]);
        const Real slope = hn::Clamp(covariance * to_slope, reals(-256), reals(256));
        const Real first = (moments.sums[c] * share * reals(16)) - (slope * mean_weight);
        const Real second = first + (slope * reals(64));
        const Pair free = join(round_to_low(first), round_to_low(second));
        const Pair excess = hn::Clamp(free - clamp_to_byte(free), pairs(-1023), pairs(1023));
        ends[c] = clamp_to_byte(free + scale(hn::ShiftLeft<3>(swap_halves(excess)), coupling));
    }
    return ends;
}

/// The P-bits `wanted`, but for those that pinned ends dictate.
template <std::size_t Channels>
HWY_INLINE Pair allowed_p_bits(const IdealEnds<Channels>& ideal, Pair wanted) {
    return select(ideal.pinned, hn::Min(ideal.sixteenths.back(), pairs(1)), wanted);
}

template <std::size_t Channels, class Format>
HWY_INLINE Ends<Channels> round_with(const IdealEnds<Channels>& ideal, const Format& format, Pair p) {
    Ends<Channels> ends;
    HWY_UNROLL(4)
    for (std::size_t c = 0; c < Channels; ++c) {
        ends[c] = round_channel(ideal.sixteenths[c], format, p, pairs(0));
    }
    return ends;
}

/// -1 for the lower end and 1 for the higher.
HWY_INLINE Pair outwards(Pair ends) {
    return hn::IfThenElse(hn::DupEven(ends) > hn::DupOdd(ends), halves(1, -1), halves(-1, 1));
}

/// The storable ends that are nearest to `ideal`.
template <std::size_t Channels, class Format>
HWY_INLINE Ends<Channels> round_ends(IdealEnds<Channels> ideal, const Format& format) {
    if (format.p_bits == PBits::ones) {
        // Every even value is a tie. Indices can make up for a line that is too long, but not for
        // one that is too short.
        for (Pair& ends : ideal.sixteenths) ends = clamp_to_byte(ends + outwards(ends) * pairs(5));
    }
    if (format.p_bits == PBits::none || format.p_bits == PBits::ones) {
        return round_with(ideal, format, pairs(format.p_width()));
    }
    const Ends<Channels> even = round_with(ideal, format, allowed_p_bits(ideal, pairs(0)));
    Ends<Channels> ends = round_with(ideal, format, allowed_p_bits(ideal, pairs(1)));
    // A difference of squared distances, each at most 9 * 16 before it is squared.
    Pair even_gain = pairs(0);
    for (std::size_t c = 0; c < Channels; ++c) {
        const Pair even_miss = hn::ShiftLeft<4>(even[c]) - ideal.sixteenths[c];
        const Pair odd_miss = hn::ShiftLeft<4>(ends[c]) - ideal.sixteenths[c];
        even_gain = hn::SaturatedAdd(even_gain, (odd_miss - even_miss) * (odd_miss + even_miss));
    }
    if (format.p_bits == PBits::per_line) {
        even_gain = hn::SaturatedAdd(even_gain, swap_halves(even_gain));
    }
    for (std::size_t c = 0; c < Channels; ++c) {
        ends[c] = hn::IfThenElse(even_gain > pairs(0), even[c], ends[c]);
    }
    return ends;
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
