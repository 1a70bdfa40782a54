// Encodes blocks in a BC7 mode that the caller has chosen, and measures the result.
#if defined(GALLEY_TEXTURE_BLOCK_BC7_MODES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_BC7_MODES_INL
#undef GALLEY_TEXTURE_BLOCK_BC7_MODES_INL
#else
#define GALLEY_TEXTURE_BLOCK_BC7_MODES_INL
#endif

#include "block/bc7_pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

/// The modes by number, and mode 4 once more with its two sets of indices swapped. Blocks of one
/// layout take the same steps, so they can share a vector.
enum class Layout : std::uint8_t { mode0, mode1, mode2, mode3, mode4, mode5, mode6, mode7, mode4_swapped };

inline constexpr std::size_t layout_count = 9;

constexpr int mode_number(Layout layout) {
    return layout == Layout::mode4_swapped ? 4 : static_cast<int>(layout);
}

constexpr const ktx::Bc7Mode& mode_of(Layout layout) {
    return ktx::bc7_modes[static_cast<std::size_t>(mode_number(layout))];
}

constexpr LineFormat color_format(Layout layout) {
    const ktx::Bc7Mode& mode = mode_of(layout);
    const PBits shared = mode.shared_p_bits != 0 ? PBits::per_line : PBits::none;
    return {.endpoint_bits = mode.color_bits,
            .p_bits = mode.endpoint_p_bits != 0 ? PBits::per_endpoint : shared,
            .index_bits = layout == Layout::mode4_swapped ? mode.secondary_index_bits : mode.index_bits};
}

/// The format of the channel that modes 4 and 5 store apart.
constexpr LineFormat scalar_format(Layout layout) {
    const ktx::Bc7Mode& mode = mode_of(layout);
    return {.endpoint_bits = mode.alpha_bits,
            .p_bits = PBits::none,
            .index_bits = layout == Layout::mode4_swapped ? mode.index_bits : mode.secondary_index_bits};
}

struct Encoded {
    BlockWords words;
    /// The exact squared error.
    Int error;
};

template <std::size_t Channels>
HWY_INLINE Pair has_alpha() {
    return pairs(Channels == 4 ? -1 : 0);
}

/// A line through all of a block's channels, with its error counted over the stored ones.
template <std::size_t Channels, class Members>
HWY_INLINE Line<Channels> fit_color(const Texels<Channels>& texels, const Members& members,
                                    const Moments<Channels>& moments, const LineFormat& format, const Effort& effort) {
    Line<Channels> line = LineFitter(texels, members, moments, format, has_alpha<Channels>()).fit(effort);
    if constexpr (Channels == 1) {
        nudge_gray_line(texels, members, format, effort.gray_nudges, line);
        line.error *= ints(3);
    }
    return line;
}

template <std::size_t Channels>
HWY_NOINLINE Encoded encode_single_line(const Texels<Channels>& texels, const Moments<Channels>& moments,
                                        const Effort& effort) {
    LineFormat format = color_format(Layout::mode6);
    if constexpr (Channels < 4) format.p_bits = PBits::ones;  // Or alpha would decode as 254.
    Line<Channels> line = fit_color(texels, AllTexels{}, moments, format, effort);
    return {pack_single_line(line), line.error};
}

/// Rotation 0 stores alpha apart. Rotations 1 to 3 store red, green or blue apart, and alpha in its
/// place. The fit wants alpha last, so for the fit blue fills that place.
template <Layout Chosen, std::size_t Channels>
HWY_NOINLINE Encoded encode_dual_plane(const Texels<Channels>& texels, Bits rotation, const Effort& effort) {
    std::array<Pair, 4> rotated;
    for (std::size_t r = 0; r < 4; ++r) {
        rotated[r] = where(as_int(rotation) == ints(static_cast<int>(r)));
    }
    Texels<Channels - 1> joint;
    Texels<1> apart;
    for (std::size_t i = 0; i < 8; ++i) {
        joint[0][i] = select(rotated[1], texels[2][i], texels[0][i]);
        joint[1][i] = select(rotated[2], texels[2][i], texels[1][i]);
        apart[0][i] = select(rotated[1], texels[0][i], select(rotated[2], texels[1][i], texels[2][i]));
        if constexpr (Channels == 4) {
            joint[2][i] = select(rotated[0], texels[2][i], texels[3][i]);
            apart[0][i] = select(rotated[0], texels[3][i], apart[0][i]);
        }
    }
    const AllTexels all;
    const Line<Channels - 1> line = LineFitter(joint, all, moments_of(joint, all), color_format(Chosen),
                                               hn::AndNot(rotated[0], has_alpha<Channels>()))
                                        .fit(effort);
    Line<1> scalar = LineFitter(apart, all, moments_of(apart, all), scalar_format(Chosen), rotated[0]).fit(effort);

    const Pair last = Channels == 4 ? line.ends.back() : pairs(255);
    Line<3> color{{select(rotated[1], last, line.ends[0]), select(rotated[2], last, line.ends[1]),
                   select(rotated[1], line.ends[0], select(rotated[2], line.ends[1], last))},
                  line.indices,
                  line.error};
    return {pack_dual_plane<mode_number(Chosen), Chosen == Layout::mode4_swapped>(color, scalar, rotation),
            color.error + scalar.error};
}

template <std::size_t Subsets>
HWY_INLINE Partitions<Subsets> look_up_partitions(Bits number) {
    // For each subset, its members in the low half and its anchor in the high half.
    static constexpr auto tables = [] {
        std::array<std::array<std::uint32_t, 64>, Subsets> packed{};
        for (std::uint32_t p = 0; p < 64; ++p) {
            const ktx::Bc7Partition& partition = ktx::bc7_partition(Subsets, p);
            for (std::size_t s = 0; s < Subsets; ++s) {
                packed[s][p] = partition.members[s] | (std::uint32_t{partition.anchors[s]} << 16);
            }
        }
        return packed;
    }();
    Partitions<Subsets> partitions;
    partitions.number = number;
    partitions.members[0] = bits(0xFFFF);
    partitions.anchors[0] = bits(0);
    for (std::size_t s = 1; s < Subsets; ++s) {
        const Bits entry = hn::GatherIndex(bits_tag, tables[s].data(), as_int(number));
        partitions.members[s] = entry & bits(0xFFFF);
        partitions.anchors[s] = hn::ShiftRight<16>(entry);
        partitions.members[0] ^= partitions.members[s];
    }
    return partitions;
}

template <std::size_t Channels>
HWY_NOINLINE Line<Channels> fit_subset(const Texels<Channels>& texels, const SomeTexels& members,
                                       const LineFormat& format, const Effort& effort) {
    return fit_color(texels, members, moments_of(texels, members), format, effort);
}

template <Layout Chosen, std::size_t Channels>
HWY_NOINLINE Encoded encode_subsets(const Texels<Channels>& texels, Bits partition, const Effort& effort) {
    constexpr std::size_t subsets = mode_of(Chosen).subsets;
    constexpr LineFormat format = color_format(Chosen);
    const Partitions<subsets> partitions = look_up_partitions<subsets>(partition);
    std::array<Ends<Channels>, subsets> ends;
    Plane indices;
    indices.fill(pairs(0));
    Int error = ints(0);
    for (std::size_t s = 0; s < subsets; ++s) {
        const SomeTexels members(partitions.members[s]);
        Line<Channels> line = fit_subset(texels, members, format, effort);
        clear_top_bit<format.index_bits>(line, index_at(line.indices, partitions.anchors[s]));
        for (std::size_t i = 0; i < 8; ++i) {
            indices[i] |= members.keep(i, line.indices[i]);
        }
        ends[s] = line.ends;
        error += line.error;
    }
    return {pack_subsets<mode_number(Chosen)>(ends, indices, partitions), error};
}

/// `variant` is the partition or the rotation. Opaque blocks cannot have rotation 0 or mode 7, gray
/// ones cannot have modes 4 and 5 either, and translucent ones cannot have modes 0 to 3.
template <std::size_t Channels>
HWY_INLINE Encoded encode_as(Layout layout, const Texels<Channels>& texels, Bits variant, const Effort& effort) {
    using enum Layout;
    if constexpr (Channels > 1) {
        if (layout == mode4) return encode_dual_plane<mode4>(texels, variant, effort);
        if (layout == mode4_swapped) return encode_dual_plane<mode4_swapped>(texels, variant, effort);
        if (layout == mode5) return encode_dual_plane<mode5>(texels, variant, effort);
    }
    if constexpr (Channels < 4) {
        if (layout == mode0) return encode_subsets<mode0>(texels, variant, effort);
        if (layout == mode1) return encode_subsets<mode1>(texels, variant, effort);
        if (layout == mode2) return encode_subsets<mode2>(texels, variant, effort);
        if (layout == mode3) return encode_subsets<mode3>(texels, variant, effort);
    } else {
        if (layout == mode7) return encode_subsets<mode7>(texels, variant, effort);
    }
    return encode_single_line(texels, moments_of(texels, AllTexels{}), effort);
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
