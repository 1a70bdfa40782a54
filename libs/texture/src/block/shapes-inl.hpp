// The three shapes that a block of BC7 or UASTC can have: one line, a line with one channel apart, or a line for each
// subset. Both formats store an anchor texel's index without its top bit, so lines are turned to make that zero.
#if defined(GALLEY_TEXTURE_BLOCK_SHAPES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_SHAPES_INL
#undef GALLEY_TEXTURE_BLOCK_SHAPES_INL
#else
#define GALLEY_TEXTURE_BLOCK_SHAPES_INL
#endif

#include <algorithm>

#include "block/line_fit-inl.hpp"
#include "block/load-inl.hpp"
#include "galley/ktx/bc7_tables.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

/// Blocks are fitted in 1 channel if gray, 3 if otherwise opaque, and 4 if translucent. A gray
/// block's channel is stored as red, green and blue.
constexpr std::size_t stored_channels(std::size_t fitted) {
    return std::max<std::size_t>(fitted, 3);
}

struct Encoded {
    BlockWords words;
    /// What the search minimises: the exact squared error, unless the format says otherwise.
    Int error;
};

template <std::size_t Channels>
HWY_INLINE Pair has_alpha() {
    return pairs(Channels == 4 ? -1 : 0);
}

/// A line through all of a block's channels, with its error counted over the stored ones.
template <std::size_t Channels, class Members, class Format>
HWY_INLINE Line<Channels> fit_color(const Texels<Channels>& texels, const Members& members,
                                    const Moments<Channels>& moments, const Format& format, const Effort& effort) {
    Line<Channels> line = LineFitter(texels, members, moments, format, has_alpha<Channels>()).fit(effort);
    if constexpr (Channels == 1) {
        nudge_gray_line(texels, members, format, effort.gray_nudges, line);
        line.error *= ints(3);
    }
    return line;
}

/// Turns `line` round in the lanes where `anchor_index` has its top bit set. It decodes as before.
template <std::size_t Channels>
HWY_INLINE void clear_top_bit(Line<Channels>& line, Pair anchor_index, int index_bits) {
    const Pair turn = where(anchor_index > pairs((1 << (index_bits - 1)) - 1));
    for (Pair& ends : line.ends) {
        ends = select(turn, swap_halves(ends), ends);
    }
    for (Pair& index : line.indices) {
        index ^= turn & pairs((1 << index_bits) - 1);
    }
}

/// The index of `texel` in both halves.
HWY_INLINE Pair index_at(const Plane& indices, Bits texel) {
    const Pair wanted = hn::DupEven(as_pair(texel)) - halves(0, 8);
    Pair found = pairs(0);
    for (std::size_t i = 0; i < 8; ++i) {
        found |= hn::IfThenElseZero(wanted == pairs(static_cast<int>(i)), indices[i]);
    }
    return found | swap_halves(found);
}

/// Rotation 0 has alpha apart. Rotations 1 to 3 have red, green or blue apart, and alpha in its place in `color`.
struct PlaneLines {
    Line<3> color;
    Line<1> scalar;
};

HWY_INLINE Pair has_rotation(Bits rotation, std::size_t wanted) {
    return where(as_int(rotation) == ints(static_cast<int>(wanted)));
}

/// An opaque block cannot have rotation 0.
template <std::size_t Channels, class Format>
HWY_NOINLINE PlaneLines fit_planes(const Texels<Channels>& texels, Bits rotation, const Format& color_format,
                                   const Format& scalar_format, const Effort& effort) {
    std::array<Pair, 3> rotated;
    for (std::size_t r = 0; r < 3; ++r) rotated[r] = has_rotation(rotation, r);
    // The fit wants alpha last, so here blue fills the place of the channel apart.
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
    const Pair alpha_is_joint = hn::AndNot(rotated[0], has_alpha<Channels>());
    const Line<Channels - 1> line =
        LineFitter(joint, all, moments_of(joint, all), color_format, alpha_is_joint).fit(effort);
    const Pair last = Channels == 4 ? line.ends.back() : pairs(255);
    const Ends<3> ends{select(rotated[1], last, line.ends[0]), select(rotated[2], last, line.ends[1]),
                       select(rotated[1], line.ends[0], select(rotated[2], line.ends[1], last))};
    PlaneLines lines{.color = {ends, line.indices, line.error},
                     .scalar = LineFitter(apart, all, moments_of(apart, all), scalar_format, rotated[0]).fit(effort)};
    clear_top_bit(lines.color, hn::DupEven(lines.color.indices[0]), color_format.index_bits);
    clear_top_bit(lines.scalar, hn::DupEven(lines.scalar.indices[0]), scalar_format.index_bits);
    return lines;
}

/// A partition for each lane.
template <std::size_t Subsets>
struct Partitions {
    Bits number;
    /// For each subset, a bit for each of its texels.
    std::array<Bits, Subsets> members;
    std::array<Bits, Subsets> anchors;
};

/// `Table` is an array of `ktx::Bc7Partition`.
template <const auto& Table>
inline constexpr std::size_t subsets_in = Table[0].members[2] == 0 ? 2 : 3;

template <const auto& Table>
HWY_INLINE Partitions<subsets_in<Table>> look_up_partitions(Bits number) {
    constexpr std::size_t subsets = subsets_in<Table>;
    // For each subset but the first: its members, its anchor and the first's anchor.
    static constexpr auto words = [] {
        std::array<std::array<std::uint32_t, Table.size()>, subsets> packed{};
        for (std::size_t p = 0; p < Table.size(); ++p) {
            for (std::size_t s = 1; s < subsets; ++s) {
                packed[s][p] = Table[p].members[s] | Table[p].anchors[s] << 16 | Table[p].anchors[0] << 20;
            }
        }
        return packed;
    }();
    Partitions<subsets> partitions;
    partitions.number = number;
    partitions.members[0] = bits(0xFFFF);
    for (std::size_t s = 1; s < subsets; ++s) {
        const Bits word = hn::GatherIndex(bits_tag, words[s].data(), as_int(number));
        partitions.members[s] = word & bits(0xFFFF);
        partitions.members[0] ^= partitions.members[s];
        partitions.anchors[s] = hn::ShiftRight<16>(word) & bits(15);
        partitions.anchors[0] = hn::ShiftRight<20>(word);
    }
    return partitions;
}

template <std::size_t Channels, std::size_t Subsets>
struct SubsetLines {
    std::array<Ends<Channels>, Subsets> ends;
    Plane indices;
    Int error;
};

template <std::size_t Channels, class Format>
HWY_NOINLINE Line<Channels> fit_subset(const Texels<Channels>& texels, const SomeTexels& members, const Format& format,
                                       const Effort& effort) {
    return fit_color(texels, members, moments_of(texels, members), format, effort);
}

template <std::size_t Channels, std::size_t Subsets, class Format>
HWY_NOINLINE SubsetLines<Channels, Subsets> fit_subsets(const Texels<Channels>& texels,
                                                        const Partitions<Subsets>& partitions, const Format& format,
                                                        const Effort& effort) {
    SubsetLines<Channels, Subsets> lines;
    lines.indices.fill(pairs(0));
    lines.error = ints(0);
    for (std::size_t s = 0; s < Subsets; ++s) {
        const SomeTexels members(partitions.members[s]);
        Line<Channels> line = fit_subset(texels, members, format, effort);
        clear_top_bit(line, index_at(line.indices, partitions.anchors[s]), format.index_bits);
        for (std::size_t i = 0; i < 8; ++i) lines.indices[i] |= members.keep(i, line.indices[i]);
        lines.ends[s] = line.ends;
        lines.error += line.error;
    }
    return lines;
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
