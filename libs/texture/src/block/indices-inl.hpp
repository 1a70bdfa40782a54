// From endpoints to indices, and the exact error that results. An index is found by projecting the
// texel on the line, which costs the same for 4 palette entries as for 16.
#if defined(GALLEY_TEXTURE_BLOCK_INDICES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_INDICES_INL
#undef GALLEY_TEXTURE_BLOCK_INDICES_INL
#else
#define GALLEY_TEXTURE_BLOCK_INDICES_INL
#endif

#include "block/endpoints-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

/// One channel of a line, ready to decode indices exactly as a GPU does.
class Ramp {
public:
    explicit HWY_INLINE Ramp(Pair ends)
        : first_(hn::DupEven(ends)), rise_(hn::ShiftLeft<7>(hn::DupOdd(ends) - first_)) {}

    /// What is left of `value` after decoding. `position` comes from `positions_of`.
    [[nodiscard]] HWY_INLINE Pair miss(Pair value, Pair position) const {
        return value - first_ - scale(rise_, position);
    }

private:
    Pair first_;
    Pair rise_;
};

/// Indices as weights in 256ths.
HWY_INLINE Plane positions_of(const Plane& indices, const LineFormat& format) {
    Plane positions;
    for (std::size_t i = 0; i < 8; ++i) {
        positions[i] = hn::ShiftLeft<2>(weight_of(indices[i], format));
    }
    return positions;
}

/// The members' squared error in one channel.
template <class Members>
HWY_INLINE Int channel_error(const Plane& values, const Members& members, Pair ends, const Plane& positions) {
    const Ramp ramp(ends);
    Plane misses;
    for (std::size_t i = 0; i < 8; ++i) {
        misses[i] = members.keep(i, ramp.miss(values[i], positions[i]));
    }
    return dot(misses, misses);
}

template <std::size_t Channels, class Members>
HWY_INLINE Int line_error(const Texels<Channels>& texels, const Members& members, const Ends<Channels>& ends,
                          const Plane& indices, const LineFormat& format) {
    const Plane positions = positions_of(indices, format);
    Int error = ints(0);
    HWY_UNROLL(4)
    for (std::size_t c = 0; c < Channels; ++c) {
        error += channel_error(texels[c], members, ends[c], positions);
    }
    return error;
}

/// The nearest index for each texel, taking the palette to be evenly spaced.
template <std::size_t Channels>
HWY_INLINE Plane project_indices(const Texels<Channels>& texels, const Ends<Channels>& ends, const LineFormat& format) {
    Vector<Channels> rise;
    Real steepest = reals(0);
    for (std::size_t c = 0; c < Channels; ++c) {
        rise[c] = to_real(dot(ends[c], join(pairs(-1), pairs(1))));
        steepest = hn::Max(steepest, hn::Abs(rise[c]));
    }
    // The factor from a projection to an index spans more than 16 bits, so it is split into a whole
    // number and a remainder below 1, which goes into the direction.
    const Real factor = reals(1024.0F * static_cast<float>(format.last_index())) / hn::Max(dot(rise, rise), reals(1));
    const Int whole = truncate(factor * steepest) + ints(1);
    const Real remainder = factor * reals(32767) / to_real(whole);
    std::array<Pair, Channels> direction;
    Pair origin = pairs(0);
    for (std::size_t c = 0; c < Channels; ++c) {
        direction[c] = round_to_pair(rise[c] * remainder);
        origin += scale(hn::ShiftLeft<5>(hn::DupEven(ends[c])), direction[c]);
    }
    Plane indices = project(texels, direction);
    for (Pair& index : indices) {
        index = hn::Clamp(scale(index - origin, hn::DupEven(as_pair(whole))), pairs(0), pairs(format.last_index()));
    }
    return indices;
}

/// Moves each index to a neighbour that decodes closer. Uneven weights and the decoder's rounding
/// make that happen, most of all on short lines.
template <std::size_t Channels>
HWY_NOINLINE void settle_indices(const Texels<Channels>& texels, const Ends<Channels>& ends, const LineFormat& format,
                                 Plane& indices) {
    const hn::RebindToUnsigned<decltype(pair_tag)> unsigned_tag;
    for (std::size_t i = 0; i < 8; ++i) {
        const Pair middle = indices[i];
        auto least = hn::Set(unsigned_tag, UINT16_MAX);
        HWY_UNROLL(3)
        for (const int step : {0, -1, 1}) {
            const Pair index = hn::Clamp(middle + pairs(step), pairs(0), pairs(format.last_index()));
            const Pair position = hn::ShiftLeft<2>(weight_of(index, format));
            auto error = hn::Zero(unsigned_tag);
            for (std::size_t c = 0; c < Channels; ++c) {
                const auto miss = hn::BitCast(unsigned_tag, Ramp(ends[c]).miss(texels[c][i], position));
                error = hn::SaturatedAdd(error, miss * miss);
            }
            indices[i] = hn::IfThenElse(hn::RebindMask(pair_tag, error < least), index, indices[i]);
            least = hn::Min(least, error);
        }
    }
}

/// Gives the texels whose value is that of a pinned end the index of that end.
HWY_INLINE void pin_indices(const Plane& values, Pair ends, Pair pinned, const LineFormat& format, Plane& indices) {
    // If both ends are alike, every index decodes to their value.
    const Pair wanted = select(pinned & where(ends != swap_halves(ends)), ends, pairs(-1));
    for (std::size_t i = 0; i < 8; ++i) {
        indices[i] = hn::IfThenZeroElse(values[i] == hn::DupEven(wanted), indices[i]);
        indices[i] = hn::IfThenElse(values[i] == hn::DupOdd(wanted), pairs(format.last_index()), indices[i]);
    }
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
