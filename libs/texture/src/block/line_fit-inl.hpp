// Fits one line of a block format to some texels, which is all that any BC7 mode does, once or
// several times. Texels get first indices from where they lie along their principal axis; then
// least squares for the ends alternates with projection for the indices.
#if defined(GALLEY_TEXTURE_BLOCK_LINE_FIT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_LINE_FIT_INL
#undef GALLEY_TEXTURE_BLOCK_LINE_FIT_INL
#else
#define GALLEY_TEXTURE_BLOCK_LINE_FIT_INL
#endif

#include "block/effort.hpp"
#include "block/indices-inl.hpp"

#include <span>

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

template <std::size_t Channels>
struct Line {
    /// As decoded, in 8 bits.
    Ends<Channels> ends;
    /// Meaningless for texels that are not members.
    Plane indices;
    /// The members' exact squared error.
    Int error;

    HWY_INLINE void keep_better(const Line& other) {
        const Pair better = where(other.error < error);
        for (std::size_t c = 0; c < Channels; ++c) {
            ends[c] = select(better, other.ends[c], ends[c]);
        }
        for (std::size_t i = 0; i < 8; ++i) {
            indices[i] = select(better, other.indices[i], indices[i]);
        }
        error = hn::Min(error, other.error);
    }
};

/// The line between `ends`. `choose(palette, i)` gives element `i` of its indices.
template <std::size_t Channels, class Members, class Format, class Choose>
HWY_INLINE Line<Channels> line_between(const Texels<Channels>& texels, const Members& members,
                                       const Ends<Channels>& ends, const Format& format, const Choose& choose) {
    const Palette<Channels, Format> palette(ends, format);
    Line<Channels> line;
    line.ends = ends;
    Int error = ints(0);
    HWY_UNROLL(2)
    for (std::size_t i = 0; i < 8; ++i) {
        const Pair index = choose(palette, i);
        line.indices[i] = index;
        error += palette.error(texels, members, i, index);
    }
    line.error = error;
    return line;
}

template <std::size_t Channels, class Members, class Format>
class LineFitter {
public:
    /// In the lanes that `last_is_alpha` has set, values of 0 and 255 in the last channel are kept.
    HWY_INLINE LineFitter(const Texels<Channels>& texels, const Members& members, const Moments<Channels>& moments,
                          const Format& format, Pair last_is_alpha)
        : texels_(texels),
          members_(members),
          moments_(moments),
          last_is_alpha_(last_is_alpha),
          format_(format),
          has_alpha_(!hn::AllFalse(pair_tag, hn::MaskFromVec(last_is_alpha))) {}

    [[nodiscard]] HWY_NOINLINE Line<Channels> fit(const Effort& effort) const {
        const Plane along = fractions_along_axis();
        Line<Channels> best = improve(first_indices(along, overshoots[0]), effort);
        for (const Overshoot& start : std::span(overshoots).first(effort.starts).subspan(1)) {
            best.keep_better(improve(first_indices(along, start), effort));
        }
        if (effort.exhaustive) best.keep_better(improve(straddling_indices(best.indices), effort));
        return best;
    }

private:
    /// Where each texel lies between the two outermost members, from 0 to 16384.
    [[nodiscard]] HWY_INLINE Plane fractions_along_axis() const {
        Plane along;
        if constexpr (Channels == 1) {
            along = texels_[0];
        } else {
            along = project(texels_, principal_axis(scatter_of(moments_)));
        }
        const Range range = range_of(along, members_);
        const Real length = hn::Max(to_real(high_half(range.greatest - range.least)), reals(1));
        const Int whole = truncate(reals(16383) / length) + ints(1);
        const Pair remainder = round_to_pair(reals(16383.0F * 32768) / (length * to_real(whole)));
        for (Pair& v : along) {
            v = scale((v - range.least) * hn::DupEven(as_pair(whole)), remainder);
        }
        return along;
    }

    [[nodiscard]] HWY_INLINE Plane first_indices(const Plane& along, const Overshoot& start) const {
        const auto [below, above] = start;
        const float steps = static_cast<float>(format_.last_index()) + below + above;
        const Pair to_512ths = pairs(static_cast<int>(steps * 1024));
        const Pair offset = pairs(256 - static_cast<int>(below * 512));
        Plane indices;
        for (std::size_t i = 0; i < 8; ++i) {
            indices[i] = hn::Clamp(hn::ShiftRight<9>(scale(along[i], to_512ths) + offset), pairs(0),
                                   pairs(format_.last_index()));
        }
        return indices;
    }

    /// Indices on a line whose ends are rounded away from each other. Texels that span less than a
    /// step of the ends are met more closely by the inner entries of such a palette.
    [[nodiscard]] HWY_INLINE Plane straddling_indices(const Plane& indices) const {
        Ends<Channels> ends = solve_ends(texels_, members_, moments_, indices, format_);
        for (Pair& end : ends) end = round_channel(end, format_, pairs(format_.p_width()), outwards(end));
        return complete(ends, pairs(0), false).indices;
    }

    [[nodiscard]] HWY_INLINE Line<Channels> improve(const Plane& indices, const Effort& effort) const {
        Line<Channels> line = refit(indices, effort.exhaustive);
        for (int round = 1; round < effort.rounds; ++round) {
            line.keep_better(refit(line.indices, effort.exhaustive));
        }
        return line;
    }

    [[nodiscard]] HWY_NOINLINE Line<Channels> refit(const Plane& indices, bool exhaustive) const {
        IdealEnds<Channels> ideal{solve_ends(texels_, members_, moments_, indices, format_), pairs(0)};
        if (has_alpha_) {
            pin_alpha(ideal);
        }
        return complete(exhaustive ? search_roundings(ideal, indices) : round_ends(ideal, format_), ideal.pinned,
                        exhaustive);
    }

    /// Puts an end at the members' least or greatest alpha if that is 0 or 255.
    HWY_INLINE void pin_alpha(IdealEnds<Channels>& ideal) const {
        Pair& alpha = ideal.sixteenths.back();
        const Range range = range_of(texels_.back(), members_);
        const Pair rising = hn::OddEven(range.greatest, range.least);
        const Pair extremes = hn::IfThenElse(hn::DupEven(alpha) > hn::DupOdd(alpha), swap_halves(rising), rising);
        ideal.pinned = last_is_alpha_ & (where(extremes == pairs(0)) | where(extremes == pairs(255)));
        alpha = select(ideal.pinned, hn::ShiftLeft<4>(extremes), alpha);
    }

    /// Finds the indices and the error. Texels whose alpha is that of a pinned end get its index.
    [[nodiscard]] HWY_NOINLINE Line<Channels> complete(const Ends<Channels>& ends, Pair pinned, bool settle) const {
        const Texels<Channels>& texels = texels_;
        // If both ends are alike, every index decodes to their value.
        const Pair pins = select(pinned & where(ends.back() != swap_halves(ends.back())), ends.back(), pairs(-1));
        const Pair last = pairs(format_.last_index());
        const bool pin = has_alpha_;
        return line_between(texels, members_, ends, format_, [&](const auto& palette, std::size_t i) HWY_ATTR {
            Pair index = palette.project(texels, i);
            if (settle) index = palette.settle(texels, i, index);
            if (!pin) return index;
            const Pair alpha = texels.back()[i];
            return hn::IfThenElse(alpha == hn::DupOdd(pins), last,
                                  hn::IfThenZeroElse(alpha == hn::DupEven(pins), index));
        });
    }

    /// The storable ends next to `ideal` that leave the least error with these indices.
    [[nodiscard]] HWY_NOINLINE Ends<Channels> search_roundings(const IdealEnds<Channels>& ideal,
                                                               const Plane& indices) const {
        Plane positions;
        for (std::size_t i = 0; i < 8; ++i) positions[i] = position_of(indices[i], format_);
        Ends<Channels> best = ideal.sixteenths;
        Int least = ints(INT32_MAX);
        for (const auto& [first, second] : format_.p_bit_choices()) {
            const Pair p = allowed_p_bits(ideal, halves(first, second));
            Ends<Channels> ends;
            Int error = ints(0);
            for (std::size_t c = 0; c < Channels; ++c) error += round_best(ideal, c, positions, p, ends[c]);
            for (std::size_t c = 0; c < Channels; ++c) best[c] = select(where(error < least), ends[c], best[c]);
            least = hn::Min(least, error);
        }
        return best;
    }

    /// With indices and P-bits fixed the channels are independent, so each tries on its own the
    /// four ways to round its ends up or down. Returns the channel's error.
    HWY_INLINE Int round_best(const IdealEnds<Channels>& ideal, std::size_t c, const Plane& positions, Pair p,
                              Pair& ends) const {
        const Pair bias = hn::AndNot(c + 1 == Channels ? ideal.pinned : pairs(0), pairs(1));
        const Pair down = round_channel(ideal.sixteenths[c], format_, p, hn::Neg(bias));
        const Pair up = round_channel(ideal.sixteenths[c], format_, p, bias);
        ends = down;
        Int least = channel_error(texels_[c], members_, ramp_between(down, format_), positions);
        for (const Pair other : {up, hn::OddEven(up, down), hn::OddEven(down, up)}) {
            const Int error = channel_error(texels_[c], members_, ramp_between(other, format_), positions);
            ends = select(where(error < least), other, ends);
            least = hn::Min(least, error);
        }
        return least;
    }

    const Texels<Channels>& texels_;
    const Members& members_;
    const Moments<Channels>& moments_;
    Pair last_is_alpha_;
    Format format_;
    bool has_alpha_;
};

/// Tries the neighbours of a gray line's ends. The decoder rounds the palette, so a neighbour often
/// meets more texels exactly than the least-squares ends do. With several channels it rarely does.
template <class Members>
HWY_NOINLINE void nudge_gray_line(const Texels<1>& texels, const Members& members, const LineFormat& format,
                                  std::size_t count, Line<1>& line) {
    const Pair stored = hn::ShiftRightSame(line.ends[0], 8 - format.precision());
    // A P-bit that is not the end's own stays as it is.
    const int fixed_bits = format.p_bits == PBits::per_endpoint ? 0 : format.p_width();
    const Pair step = hn::ShiftLeftSame(outwards(stored), fixed_bits);
    const Pair least = stored & pairs(fixed_bits);
    const Pair greatest = least | pairs((1 << format.precision()) - (1 << fixed_bits));
    const auto nearest = [&](const auto& palette, std::size_t i) HWY_ATTR { return palette.project(texels, i); };
    for (const auto& [first, second] : std::span(nudges).first(count)) {
        const Ends<1> ends{expand(hn::Clamp(stored + step * halves(first, second), least, greatest), format)};
        line.keep_better(line_between(texels, members, ends, format, nearest));
    }
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
