// UASTC's modes, as the search sees them, in the field order of the Khronos Data Format Specification. Their hints
// stay zero here. With 18 modes and few trials of each, one packer serves them all.
#if defined(GALLEY_TEXTURE_BLOCK_UASTC_MODES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_UASTC_MODES_INL
#undef GALLEY_TEXTURE_BLOCK_UASTC_MODES_INL
#else
#define GALLEY_TEXTURE_BLOCK_UASTC_MODES_INL
#endif

#include "block/pack-inl.hpp"
#include "block/predict-inl.hpp"
#include "galley/ktx/uastc_tables.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

template <const auto&... Patterns>
inline constexpr auto partitions_of = [] {
    std::array<ktx::Bc7Partition, (Patterns.size() + ...)> all{};
    std::size_t count = 0;
    for (const std::span<const ktx::UastcPattern> patterns : {std::span<const ktx::UastcPattern>(Patterns)...}) {
        for (const ktx::UastcPattern& pattern : patterns) all[count++] = pattern.partition;
    }
    return all;
}();

/// Mode 7's patterns follow those of the other modes with two subsets.
constexpr int first_partition(std::size_t number) {
    return number == 7 ? static_cast<int>(ktx::uastc_two_subsets.size()) : 0;
}

constexpr AstcLineFormat line_format(const ktx::UastcMode& mode) {
    return {.ends = mode.ends, .index_bits = mode.weight_bits};
}

constexpr Candidate uastc_candidate(std::size_t number, std::size_t channels) {
    const ktx::UastcMode& mode = ktx::uastc_modes[number];
    const AstcLineFormat format = line_format(mode);
    if (mode.planes == 2) return dual_plane_candidate(number, format, format, channels, 1 << mode.plane_channel_bits());
    return lines_candidate(number, format, channels, mode.subsets(), first_partition(number),
                           static_cast<int>(mode.patterns.size()));
}

/// Gray blocks are fitted in three channels like others. Those come out alike, so the modes that store one can be used.
template <std::size_t Channels, std::size_t... Numbers>
inline constexpr std::array uastc_menu{uastc_candidate(Numbers, Channels)...};

/// Up to the ends, with zeros for the hints.
HWY_INLINE BlockWriter start_uastc(const ktx::UastcMode& mode) {
    return {mode.code, mode.code_bits + mode.bc1_hint_bits() + 8 + mode.etc_bias_bits() + mode.eac_hint_bits()};
}

/// A channel's two ends as stored.
struct StoredEnds {
    Pair digits;
    Pair low_bits;
};

HWY_INLINE StoredEnds stored_ends(Pair ends, const ktx::AstcRange& range) {
    if (range.radix == 1) return {.digits = pairs(0), .low_bits = hn::ShiftRightSame(ends, 8 - range.bits)};
    const Pair mirrored = hn::Min(ends, pairs(255) - ends);
    const Pair upper_bits = hn::ShiftRightSame(mirrored, 8 - range.bits);
    const Pair rest = mirrored - astc_end_value(pairs(0), upper_bits, range);
    return {.digits = scale(rest, pairs(4 * 32768 / ktx::astc_endpoint_spread(range).per_digit)),
            .low_bits = hn::ShiftLeft<1>(upper_bits) | hn::ShiftRight<7>(ends)};
}

/// `subsets` has the ends of each subset in RGBA.
HWY_NOINLINE inline void put_uastc_ends(BlockWriter& writer, const ktx::UastcMode& mode,
                                        std::span<const Ends<4>> subsets) {
    const ktx::AstcRange& range = mode.ends;
    std::array<StoredEnds, 9> stored;
    std::size_t count = 0;
    for (const Ends<4>& ends : subsets) {
        for (int c = 0; c < mode.channels; ++c) {
            stored[count++] = stored_ends(ends[mode.channels == 2 ? 3 * c : c], range);
        }
    }
    for (int first = 0; range.radix != 1 && first < mode.end_values(); first += range.group()) {
        const int size = std::min(range.group(), mode.end_values() - first);
        Int group = ints(0);
        for (int i = first, unit = 1; i < first + size; ++i, unit *= range.radix) {
            group += dot(stored[i / 2].digits, i % 2 == 0 ? halves(unit, 0) : halves(0, unit));
        }
        writer.put(as_bits(group), range.digit_bits(size));
    }
    for (const StoredEnds& ends : std::span(stored).first(count)) {
        writer.put(as_bits(dot(ends.low_bits, halves(1, 1 << range.bits))), 2 * range.bits);
    }
}

/// The weights of a block with one subset, whose anchor is texel 0. Each texel has one from each of `planes`.
HWY_NOINLINE inline void put_uastc_weights(BlockWriter& writer, int width, std::initializer_list<const Plane*> planes) {
    for (std::size_t texel = 0; texel < 16; ++texel) {
        for (const Plane* plane : planes) {
            const Bits both = as_bits((*plane)[texel % 8]);
            writer.put(texel < 8 ? both & bits(0xFFFF) : hn::ShiftRight<16>(both), texel == 0 ? width - 1 : width);
        }
    }
}

template <std::size_t Channels>
HWY_INLINE Ends<4> with_alpha(const Ends<Channels>& ends) {
    return {ends[0], ends[1], ends[2], Channels == 4 ? ends.back() : pairs(255)};
}

HWY_INLINE BlockWords pack_solid_uastc(Bits color) {
    const ktx::UastcMode& mode = ktx::uastc_modes[ktx::uastc_solid_mode];
    BlockWriter writer(mode.code, mode.code_bits);
    writer.put(color, 32);
    return writer.words();
}

/// About how much error transcoding a line to BC7 adds at each of its texels, by rounding its ends and its weights.
HWY_NOINLINE inline Real bc7_loss(const ktx::UastcMode& mode, const Ends<4>& ends) {
    const ktx::Bc7Mode& bc7 = ktx::bc7_modes[mode.bc7_mode];
    IdealEnds<4> ideal{.sixteenths = {}, .pinned = pairs(0)};
    for (std::size_t c = 0; c < 4; ++c) ideal.sixteenths[c] = hn::ShiftLeft<4>(ends[c]);
    // Where alpha shares no P-bit with the colours, a copy of green keeps it from swaying that bit.
    const std::size_t channels = bc7.alpha_bits == bc7.color_bits ? 4 : 3;
    if (channels == 3) ideal.sixteenths[3] = ideal.sixteenths[1];
    const Ends<4> rounded = round_ends(ideal, bc7_line_format(bc7));
    Int shift = ints(0);
    Int length = ints(0);
    for (std::size_t c = 0; c < channels; ++c) {
        const Pair move = rounded[c] - ends[c];
        const Pair rise = swap_halves(ends[c]) - ends[c];
        shift += dot(move, move + move + swap_halves(move));
        length += dot(rise, rise);
    }
    // The mean squared difference of the two formats' weights, in 64ths, by the width of UASTC's.
    constexpr std::array<float, 6> weight_misses{0, 0, 0, 0.5f, 0.5f, 1.75f};
    const float miss = bc7.index_bits == 4 ? weight_misses[mode.weight_bits] : 0;
    return to_real(shift) * reals(1.0f / 6) + to_real(length) * reals(miss / (2 * 4096));
}

/// As `Bc7Modes`.
template <std::size_t Channels>
class UastcModes {
public:
    static constexpr std::size_t channels = Channels;
    static constexpr const auto& two_subsets = partitions_of<ktx::uastc_two_subsets, ktx::uastc_joined_subsets>;
    static constexpr const auto& three_subsets = partitions_of<ktx::uastc_three_subsets>;

    /// Most desktops draw UASTC as BC7, so `for_bc7` adds half of that loss to each trial's error. With two planes it
    /// adds an eighth: more turns smooth ramps to other modes, and gains nothing on real textures.
    UastcModes(bool gray, bool for_bc7) : gray_(gray), for_bc7_(for_bc7) {}

    [[nodiscard]] Menu menu() const {
        if constexpr (Channels == 3) {
            return gray_ ? Menu(uastc_menu<3, 15, 18, 16, 2, 7, 3>) : Menu(uastc_menu<3, 0, 5, 1, 18, 6, 2, 4, 7, 3>);
        } else {
            return gray_ ? Menu(uastc_menu<4, 15, 17, 16>) : Menu(uastc_menu<4, 12, 10, 14, 11, 13, 9>);
        }
    }

    [[nodiscard]] HWY_NOINLINE Encoded encode_line(const Candidate& candidate, const Texels<Channels>& texels,
                                                   const Moments<Channels>& moments, const Effort& effort) const {
        const ktx::UastcMode& mode = ktx::uastc_modes[candidate.mode];
        Line<Channels> line = fit_color(texels, AllTexels{}, moments, line_format(mode), effort);
        clear_top_bit(line, hn::DupEven(line.indices[0]), mode.weight_bits);
        BlockWriter writer = start_uastc(mode);
        const Ends<4> ends = with_alpha(line.ends);
        put_uastc_ends(writer, mode, std::span(&ends, 1));
        put_uastc_weights(writer, mode.weight_bits, {&line.indices});
        return {.words = writer.words(), .error = line.error + handicap(mode, std::span(&ends, 1))};
    }

    [[nodiscard]] HWY_INLINE Encoded encode(const Candidate& candidate, const Texels<Channels>& texels, Bits variant,
                                            const Effort& effort) const {
        if (candidate.shape == Shape::dual_plane) return encode_planes(candidate, texels, variant, effort);
        if constexpr (Channels == 3) {
            if (candidate.shape == Shape::three_subsets) {
                return encode_subsets<three_subsets>(candidate, texels, variant, effort);
            }
        }
        return encode_subsets<two_subsets>(candidate, texels, variant, effort);
    }

private:
    [[nodiscard]] HWY_NOINLINE Encoded encode_planes(const Candidate& candidate, const Texels<Channels>& texels,
                                                     Bits rotation, const Effort& effort) const {
        const ktx::UastcMode& mode = ktx::uastc_modes[candidate.mode];
        const auto [color, scalar] = fit_planes(texels, rotation, line_format(mode), line_format(mode), effort);
        // UASTC keeps each channel in its own place.
        Ends<4> ends{color.ends[0], color.ends[1], color.ends[2], scalar.ends[0]};
        for (std::size_t c = 0; c < 3; ++c) {
            ends[3] = select(has_rotation(rotation, c + 1), ends[c], ends[3]);
            ends[c] = select(has_rotation(rotation, c + 1), scalar.ends[0], ends[c]);
        }
        BlockWriter writer = start_uastc(mode);
        writer.put((rotation + bits(3)) & bits(3), mode.plane_channel_bits());
        put_uastc_ends(writer, mode, std::span(&ends, 1));
        put_uastc_weights(writer, mode.weight_bits, {&color.indices, &scalar.indices});
        return {.words = writer.words(), .error = color.error + scalar.error + handicap(mode, std::span(&ends, 1))};
    }

    template <const auto& Table>
    [[nodiscard]] HWY_NOINLINE Encoded encode_subsets(const Candidate& candidate, const Texels<Channels>& texels,
                                                      Bits partition, const Effort& effort) const {
        const ktx::UastcMode& mode = ktx::uastc_modes[candidate.mode];
        const auto partitions = look_up_partitions<Table>(partition);
        const auto lines = fit_subsets(texels, partitions, line_format(mode), effort);
        std::array<Ends<4>, subsets_in<Table>> ends;
        for (std::size_t s = 0; s < ends.size(); ++s) ends[s] = with_alpha(lines.ends[s]);
        BlockWriter writer = start_uastc(mode);
        writer.put(partition - bits(candidate.variants[0]), mode.pattern_bits());
        put_uastc_ends(writer, mode, ends);
        if (mode.weight_bits == 2) {
            put_subset_indices<2>(writer, lines.indices, partitions.anchors);
        } else {
            put_subset_indices<3>(writer, lines.indices, partitions.anchors);
        }
        return {.words = writer.words(), .error = lines.error + handicap(mode, ends)};
    }

    [[nodiscard]] HWY_INLINE Int handicap(const ktx::UastcMode& mode, std::span<const Ends<4>> lines) const {
        if (!for_bc7_) return ints(0);
        Real loss = reals(0);
        for (const Ends<4>& ends : lines) loss += bc7_loss(mode, ends);
        const float texels = (mode.planes == 2 ? 2.0f : 8.0f) / static_cast<float>(lines.size());
        return truncate(loss * reals(texels));
    }

    bool gray_;
    bool for_bc7_;
};

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
