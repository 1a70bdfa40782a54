// BC7's modes, as the search sees them.
#if defined(GALLEY_TEXTURE_BLOCK_BC7_MODES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_BC7_MODES_INL
#undef GALLEY_TEXTURE_BLOCK_BC7_MODES_INL
#else
#define GALLEY_TEXTURE_BLOCK_BC7_MODES_INL
#endif

#include "block/bc7_pack-inl.hpp"
#include "block/predict-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

/// The modes by number, and mode 4 once more with its two sets of indices swapped.
enum class Layout : std::uint8_t { mode0, mode1, mode2, mode3, mode4, mode5, mode6, mode7, mode4_swapped };

constexpr int mode_number(Layout layout) {
    return layout == Layout::mode4_swapped ? 4 : static_cast<int>(layout);
}

constexpr const ktx::Bc7Mode& mode_of(Layout layout) {
    return ktx::bc7_modes[static_cast<std::size_t>(mode_number(layout))];
}

constexpr LineFormat color_format(Layout layout) {
    LineFormat format = bc7_line_format(mode_of(layout));
    if (layout == Layout::mode4_swapped) format.index_bits = mode_of(layout).secondary_index_bits;
    return format;
}

/// The format of the channel that modes 4 and 5 store apart.
constexpr LineFormat scalar_format(Layout layout) {
    const ktx::Bc7Mode& mode = mode_of(layout);
    return {.endpoint_bits = mode.alpha_bits,
            .p_bits = PBits::none,
            .index_bits = layout == Layout::mode4_swapped ? mode.index_bits : mode.secondary_index_bits};
}

template <std::size_t Channels>
HWY_NOINLINE Encoded encode_single_line(const Texels<Channels>& texels, const Moments<Channels>& moments,
                                        const Effort& effort) {
    LineFormat format = color_format(Layout::mode6);
    if constexpr (Channels < 4) format.p_bits = PBits::ones;  // Or alpha would decode as 254.
    Line<Channels> line = fit_color(texels, AllTexels{}, moments, format, effort);
    return {pack_single_line(line), line.error};
}

template <Layout Chosen, std::size_t Channels>
HWY_NOINLINE Encoded encode_dual_plane(const Texels<Channels>& texels, Bits rotation, const Effort& effort) {
    const PlaneLines lines = fit_planes(texels, rotation, color_format(Chosen), scalar_format(Chosen), effort);
    return {.words = pack_dual_plane<mode_number(Chosen), Chosen == Layout::mode4_swapped>(lines, rotation),
            .error = lines.color.error + lines.scalar.error};
}

template <Layout Chosen, const auto& Table, std::size_t Channels>
HWY_NOINLINE Encoded encode_subsets(const Texels<Channels>& texels, Bits partition, const Effort& effort) {
    const auto partitions = look_up_partitions<Table>(partition);
    const auto lines = fit_subsets(texels, partitions, color_format(Chosen), effort);
    return {pack_subsets<mode_number(Chosen)>(lines, partitions), lines.error};
}

constexpr Candidate bc7_candidate(Layout layout, std::size_t channels) {
    const ktx::Bc7Mode& mode = mode_of(layout);
    if (mode.rotation_bits != 0) {
        return dual_plane_candidate(std::to_underlying(layout), color_format(layout), scalar_format(layout), channels,
                                    4);
    }
    return lines_candidate(std::to_underlying(layout), color_format(layout), channels, mode.subsets, 0,
                           1 << mode.partition_bits);
}

/// What `BlockSearch` needs to know of a format, for blocks that are fitted in `Channels`.
template <std::size_t Channels>
struct Bc7Modes {
    using enum Layout;

    static constexpr std::size_t channels = Channels;
    static constexpr const auto& two_subsets = ktx::bc7_two_subsets;
    static constexpr const auto& three_subsets = ktx::bc7_three_subsets;

    static constexpr auto candidates = [] {
        const auto menu_of = [](auto... layouts) { return std::array{bc7_candidate(layouts, Channels)...}; };
        if constexpr (Channels == 1) {
            return menu_of(mode6, mode3, mode1, mode2, mode0);
        } else if constexpr (Channels == 3) {
            return menu_of(mode6, mode4, mode4_swapped, mode5, mode3, mode1, mode2, mode0);
        } else {
            return menu_of(mode6, mode4, mode4_swapped, mode5, mode7);
        }
    }();

    static constexpr Menu menu() { return candidates; }

    static HWY_INLINE Encoded encode_line(const Candidate& /*candidate*/, const Texels<Channels>& texels,
                                          const Moments<Channels>& moments, const Effort& effort) {
        return encode_single_line(texels, moments, effort);
    }

    /// For the shapes other than one line. `variant` is the partition or the rotation.
    static HWY_INLINE Encoded encode(const Candidate& candidate, const Texels<Channels>& texels, Bits variant,
                                     const Effort& effort) {
        const auto layout = static_cast<Layout>(candidate.mode);
        if constexpr (Channels > 1) {
            if (layout == mode4) return encode_dual_plane<mode4>(texels, variant, effort);
            if (layout == mode4_swapped) return encode_dual_plane<mode4_swapped>(texels, variant, effort);
            if (layout == mode5) return encode_dual_plane<mode5>(texels, variant, effort);
        }
        if constexpr (Channels == 4) {
            return encode_subsets<mode7, two_subsets>(texels, variant, effort);
        } else {
            if (layout == mode0) return encode_subsets<mode0, three_subsets>(texels, variant, effort);
            if (layout == mode1) return encode_subsets<mode1, two_subsets>(texels, variant, effort);
            if (layout == mode2) return encode_subsets<mode2, three_subsets>(texels, variant, effort);
            return encode_subsets<mode3, two_subsets>(texels, variant, effort);
        }
    }
};

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
