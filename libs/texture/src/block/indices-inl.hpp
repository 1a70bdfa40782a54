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

/// The members' squared error in one channel.
template <class Members, class AnyRamp>
HWY_INLINE Int channel_error(const Plane& values, const Members& members, const AnyRamp& ramp, const Plane& positions) {
    Int error = ints(0);
    for (std::size_t i = 0; i < 8; ++i) {
        const Pair miss = members.keep(i, ramp.miss(values[i], positions[i]));
        error += dot(miss, miss);
    }
    return error;
}

/// The colours that a line's indices decode to. Its functions take element `i` of `texels`.
template <std::size_t Channels, class Format>
class Palette {
public:
    HWY_INLINE Palette(const Ends<Channels>& ends, const Format& format)
        : last_(pairs(format.last_index())), format_(format) {
        Vector<Channels> rise;
        Real steepest = reals(0);
        for (std::size_t c = 0; c < Channels; ++c) {
            ramps_[c] = ramp_between(ends[c], format);
            rise[c] = to_real(dot(ends[c], halves(-1, 1)));
            steepest = hn::Max(steepest, hn::Abs(rise[c]));
        }
        // The factor from a projection to an index spans more than 16 bits, so it is split into a
        // whole number and a remainder below 1, which goes into the direction.
        const Real factor =
            reals(1024.0f * static_cast<float>(format.last_index())) / hn::Max(dot(rise, rise), reals(1));
        const Int whole = truncate(factor * steepest) + ints(1);
        const Real remainder = factor * reals(32767) / to_real(whole);
        to_index_ = hn::DupEven(as_pair(whole));
        for (std::size_t c = 0; c < Channels; ++c) direction_[c] = round_to_pair(rise[c] * remainder);
    }

    /// The nearest index, taking the palette to be evenly spaced.
    [[nodiscard]] HWY_INLINE Pair project(const Texels<Channels>& texels, std::size_t i) const {
        Pair along = pairs(0);
        for (std::size_t c = 0; c < Channels; ++c) {
            along += scale(hn::ShiftLeft<5>(texels[c][i] - ramps_[c].first), direction_[c]);
        }
        return hn::Clamp(scale(along, to_index_), pairs(0), last_);
    }

    /// `index`, or a neighbour that decodes closer. Uneven weights and the decoder's rounding make
    /// that happen, most of all on short lines.
    [[nodiscard]] HWY_INLINE Pair settle(const Texels<Channels>& texels, std::size_t i, Pair index) const {
        const hn::RebindToUnsigned<decltype(pair_tag)> unsigned_tag;
        const std::array candidates{index, hn::Max(index - pairs(1), pairs(0)), hn::Min(index + pairs(1), last_)};
        auto least = hn::Set(unsigned_tag, UINT16_MAX);
        HWY_UNROLL(3)
        for (const Pair candidate : candidates) {
            const Pair position = position_of(candidate, format_);
            auto error = hn::Zero(unsigned_tag);
            for (std::size_t c = 0; c < Channels; ++c) {
                const auto miss = hn::BitCast(unsigned_tag, ramps_[c].miss(texels[c][i], position));
                error = hn::SaturatedAdd(error, miss * miss);
            }
            index = hn::IfThenElse(hn::RebindMask(pair_tag, error < least), candidate, index);
            least = hn::Min(least, error);
        }
        return index;
    }

    /// The exact squared error of those of the two texels that are members.
    template <class Members>
    [[nodiscard]] HWY_INLINE Int error(const Texels<Channels>& texels, const Members& members, std::size_t i,
                                       Pair index) const {
        const Pair position = position_of(index, format_);
        Int total = ints(0);
        for (std::size_t c = 0; c < Channels; ++c) {
            const Pair miss = members.keep(i, ramps_[c].miss(texels[c][i], position));
            total += dot(miss, miss);
        }
        return total;
    }

private:
    std::array<decltype(ramp_between(Pair(), Format())), Channels> ramps_;
    std::array<Pair, Channels> direction_;
    Pair to_index_;
    Pair last_;
    Format format_;
};

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
