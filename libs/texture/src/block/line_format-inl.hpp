// How BC7 and ASTC store a line, and how they decode it. The fit takes either as a template argument.
#if defined(GALLEY_TEXTURE_BLOCK_LINE_FORMAT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_LINE_FORMAT_INL
#undef GALLEY_TEXTURE_BLOCK_LINE_FORMAT_INL
#else
#define GALLEY_TEXTURE_BLOCK_LINE_FORMAT_INL
#endif

#include <span>

#include "block/lanes-inl.hpp"
#include "galley/ktx/astc_tables.hpp"
#include "galley/ktx/bc7_tables.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

/// A P-bit is a lowest bit that several stored channels have in common.
enum class PBits : std::uint8_t {
    none,
    per_endpoint,
    per_line,
    /// Always 1, because a channel outside the fit needs that.
    ones,
};

/// How BC7 stores a line and the positions on it.
struct LineFormat {
    /// For each channel of an endpoint, without the P-bit.
    int endpoint_bits;
    PBits p_bits;
    int index_bits;

    [[nodiscard]] constexpr int p_width() const { return p_bits == PBits::none ? 0 : 1; }
    [[nodiscard]] constexpr int precision() const { return endpoint_bits + p_width(); }
    [[nodiscard]] constexpr int last_index() const { return (1 << index_bits) - 1; }

    /// The distance between neighbouring values of an end. A P-bit serves several channels, so it is worth less than a
    /// bit of their own.
    [[nodiscard]] constexpr float end_step() const {
        return static_cast<float>(256 >> precision()) * (p_width() != 0 ? 1.3f : 1.0f);
    }

    /// The P-bits that the two ends can have.
    [[nodiscard]] std::span<const std::array<int, 2>> p_bit_choices() const {
        static constexpr std::array<std::array<int, 2>, 4> all{{{0, 0}, {1, 1}, {0, 1}, {1, 0}}};
        if (p_bits == PBits::per_endpoint) return all;
        return p_bits == PBits::per_line ? std::span(all).first(2) : std::span(all).subspan(p_width(), 1);
    }
};

/// How a BC7 mode stores the line through its colours.
constexpr LineFormat bc7_line_format(const ktx::Bc7Mode& mode) {
    const PBits shared = mode.shared_p_bits != 0 ? PBits::per_line : PBits::none;
    return {.endpoint_bits = mode.color_bits,
            .p_bits = mode.endpoint_p_bits != 0 ? PBits::per_endpoint : shared,
            .index_bits = mode.index_bits};
}

/// How far an index lies from the first end towards the second, in 64ths.
HWY_INLINE Pair weight_of(Pair index, const LineFormat& format) {
    // 32768 / last_index, which is close enough to round as the formats' tables of weights do.
    static constexpr std::array reciprocals{0, 32767, 10923, 4681, 2185};
    return scale(hn::ShiftLeft<6>(index), pairs(reciprocals[format.index_bits]));
}

/// Widens a stored channel, its P-bit included, to 8 bits as a decoder does.
HWY_INLINE Pair expand(Pair stored, const LineFormat& format) {
    return hn::ShiftLeftSame(stored, 8 - format.precision()) | hn::ShiftRightSame(stored, 2 * format.precision() - 8);
}

/// Rounds one channel to values that `format` can store with the P-bits `p`, and widens them to 8
/// bits as a decoder does. A `bias` of -1 rounds down, 0 to the nearest and 1 up.
HWY_INLINE Pair round_channel(Pair sixteenths, const LineFormat& format, Pair p, Pair bias) {
    const int precision = format.precision();
    const int step_bits = 4 + format.p_width();
    const Pair steps = scale(sixteenths, pairs(((1 << precision) - 1) * 32767 / 255));
    const Pair offset = hn::ShiftLeftSame(bias + pairs(1), step_bits - 1) - hn::ShiftLeft<4>(p);
    const Pair field =
        hn::Clamp(hn::ShiftRightSame(steps + offset, step_bits), pairs(0), pairs((1 << format.endpoint_bits) - 1));
    return expand(hn::ShiftLeftSame(field, format.p_width()) | p, format);
}

/// An index as a `Ramp` takes it: a weight in 256ths.
HWY_INLINE Pair position_of(Pair index, const LineFormat& format) {
    return hn::ShiftLeft<2>(weight_of(index, format));
}

/// One channel of a line, which it decodes exactly as a GPU does.
struct Ramp {
    Pair first;
    Pair rise_128ths;

    /// How far `value` lies above what `position` decodes to.
    [[nodiscard]] HWY_INLINE Pair miss(Pair value, Pair position) const {
        return value - first - scale(rise_128ths, position);
    }
};

HWY_INLINE Ramp ramp_between(Pair ends, const LineFormat& /*format*/) {
    return {.first = hn::DupEven(ends), .rise_128ths = hn::ShiftLeft<7>(hn::DupOdd(ends) - hn::DupEven(ends))};
}

/// ASTC has no P-bits, but its ends may have three or five times a power of two values.
struct AstcLineFormat {
    ktx::AstcRange ends;
    int index_bits = 0;

    static constexpr PBits p_bits = PBits::none;

    [[nodiscard]] static constexpr int p_width() { return 0; }
    [[nodiscard]] constexpr int last_index() const { return (1 << index_bits) - 1; }
    [[nodiscard]] constexpr float end_step() const { return 256.0f / static_cast<float>(ends.size()); }
    [[nodiscard]] static constexpr std::array<std::array<int, 2>, 1> p_bit_choices() { return {}; }
};

HWY_INLINE Pair weight_of(Pair index, const AstcLineFormat& format) {
    // Repeats the index's bits until there are six.
    static constexpr std::array sixteenths{0, 1008, 336, 144, 68, 33};
    const Pair weight = hn::ShiftRight<4>(index * pairs(sixteenths[format.index_bits]));
    return weight + hn::ShiftRight<5>(weight);
}

HWY_INLINE Pair position_of(Pair index, const AstcLineFormat& format) {
    return weight_of(index, format);
}

/// The byte that an end in the lower half of `range` stands for.
HWY_INLINE Pair astc_end_value(Pair digit, Pair low_bits, const ktx::AstcRange& range) {
    const ktx::AstcEndpointSpread spread = ktx::astc_endpoint_spread(range);
    return hn::ShiftRight<2>(digit * pairs(spread.per_digit) +
                             hn::ShiftRight<4>(low_bits * pairs(spread.per_bit_16ths)));
}

HWY_INLINE Pair round_channel(Pair sixteenths, const AstcLineFormat& format, Pair /*p*/, Pair bias) {
    // Between its ends, the decoder rounds dark values down and bright ones up.
    const Pair wanted = sixteenths + pairs(6) - scale(sixteenths, pairs(96));
    const ktx::AstcRange& range = format.ends;
    const Pair last = pairs(range.size() - 1);
    const Pair steps = scale(wanted, pairs((range.size() - 1) * 32767 / 255));
    const Pair place = hn::Clamp(hn::ShiftRight<4>(steps + hn::ShiftLeft<3>(bias + pairs(1))), pairs(0), last);
    if (range.radix == 1) {
        return hn::ShiftLeftSame(place, 8 - range.bits) | hn::ShiftRightSame(place, 2 * range.bits - 8);
    }
    const Pair mirrored = hn::Min(place, last - place);
    const Pair low_bits = hn::MulHigh(mirrored, pairs(65536 / range.radix + 1));
    const Pair value = astc_end_value(mirrored - low_bits * pairs(range.radix), low_bits, range);
    return hn::IfThenElse(mirrored == place, value, pairs(255) - value);
}

struct AstcRamp {
    Pair first;
    Pair rise;

    /// ASTC multiplies the ends by 257 and keeps the top byte. The small part of that product is added on its own.
    [[nodiscard]] HWY_INLINE Pair miss(Pair value, Pair position) const {
        const Pair sum = hn::ShiftLeft<6>(first) + rise * position;
        return value - hn::ShiftRight<6>(sum + hn::ShiftRight<8>(sum + pairs(32)));
    }
};

HWY_INLINE AstcRamp ramp_between(Pair ends, const AstcLineFormat& /*format*/) {
    return {.first = hn::DupEven(ends), .rise = hn::DupOdd(ends) - hn::DupEven(ends)};
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
