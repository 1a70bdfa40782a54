// Packs fitted lines into BC7 blocks, in the field order of the Khronos Data Format Specification.
// Within one mode every field starts at the same bit in all lanes. Only the anchor texels differ,
// whose indices lose their top bit.
#if defined(GALLEY_TEXTURE_BLOCK_BC7_PACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_BC7_PACK_INL
#undef GALLEY_TEXTURE_BLOCK_BC7_PACK_INL
#else
#define GALLEY_TEXTURE_BLOCK_BC7_PACK_INL
#endif

#include "block/pack-inl.hpp"
#include "block/shapes-inl.hpp"
#include "galley/ktx/bc7_tables.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

HWY_INLINE BlockWriter start_mode(int mode) {
    return {1U << mode, mode + 1};
}

template <int Width>
HWY_INLINE void put_whole_block_indices(BlockWriter& writer, const Plane& indices) {
    PackedIndices<Width> packed(indices);
    packed.drop_top_bit(bits(0));
    packed.write(writer, 1);
}

/// Mode 6: one line through all four channels. An opaque line's P-bits must be ones.
template <std::size_t Channels>
HWY_INLINE BlockWords pack_single_line(Line<Channels>& line) {
    constexpr ktx::Bc7Mode mode = ktx::bc7_modes[6];
    clear_top_bit(line, hn::DupEven(line.indices[0]), mode.index_bits);
    BlockWriter writer = start_mode(6);
    HWY_UNROLL(4)
    for (std::size_t c = 0; c < 4; ++c) {
        writer.put_ends(c < stored_channels(Channels) ? line.ends[c % Channels] : pairs(255), mode.color_bits);
    }
    writer.put_p_bits(line.ends[0], mode.color_bits, 2);
    put_whole_block_indices<mode.index_bits>(writer, line.indices);
    return writer.words();
}

/// Modes 4 and 5.
template <int Number, bool SwapIndices>
HWY_INLINE BlockWords pack_dual_plane(const PlaneLines& lines, Bits rotation) {
    const auto& [color, scalar] = lines;
    constexpr ktx::Bc7Mode mode = ktx::bc7_modes[Number];
    constexpr int primary = mode.index_bits;
    constexpr int secondary = mode.secondary_index_bits;
    BlockWriter writer = start_mode(Number);
    writer.put(rotation, mode.rotation_bits);
    writer.put(bits(SwapIndices ? 1 : 0), mode.index_selection_bits);
    HWY_UNROLL(3)
    for (const Pair ends : color.ends) {
        writer.put_ends(ends, mode.color_bits);
    }
    writer.put_ends(scalar.ends[0], mode.alpha_bits);
    put_whole_block_indices<primary>(writer, SwapIndices ? scalar.indices : color.indices);
    put_whole_block_indices<secondary>(writer, SwapIndices ? color.indices : scalar.indices);
    return writer.words();
}

/// Mode 5 stores any one RGBA8 colour exactly: a value that 7 bits miss lies a third of the way, at
/// index 1, from its own top 7 bits to their neighbour.
HWY_INLINE BlockWords pack_solid(Bits color) {
    constexpr ktx::Bc7Mode mode = ktx::bc7_modes[5];
    const Bits ones = bits(0x010101);
    const Bits first = hn::ShiftRight<1>(color) & bits(0x7F7F7F);
    const Bits second = first + (color & ones) - (hn::ShiftRight<7>(color) & ones);
    BlockWriter writer = start_mode(5);
    writer.put(bits(0), mode.rotation_bits);
    HWY_UNROLL(3)
    for (int shift = 0; shift < 24; shift += 8) {
        writer.put(hn::ShiftRightSame(first, shift) & bits(0x7F), mode.color_bits);
        writer.put(hn::ShiftRightSame(second, shift) & bits(0x7F), mode.color_bits);
    }
    // The second alpha endpoint and the alpha indices stay zero.
    writer.put(hn::ShiftRight<24>(color), 2 * mode.alpha_bits);
    writer.put(bits(0x2AAAAAAB), 31);  // All 1, the first in a single bit.
    return writer.words();
}

/// Modes 0 to 3 and 7: a line for each subset.
template <int Number, std::size_t Channels, std::size_t Subsets>
HWY_INLINE BlockWords pack_subsets(const SubsetLines<Channels, Subsets>& lines, const Partitions<Subsets>& partitions) {
    constexpr ktx::Bc7Mode mode = ktx::bc7_modes[Number];
    BlockWriter writer = start_mode(Number);
    writer.put(partitions.number, mode.partition_bits);
    HWY_UNROLL(4)
    for (std::size_t c = 0; c < stored_channels(Channels); ++c) {
        HWY_UNROLL(3)
        for (std::size_t s = 0; s < Subsets; ++s) {
            writer.put_ends(lines.ends[s][c % Channels], mode.color_bits);
        }
    }
    if constexpr (constexpr int count = (2 * mode.endpoint_p_bits) + mode.shared_p_bits; count != 0) {
        HWY_UNROLL(3)
        for (std::size_t s = 0; s < Subsets; ++s) {
            writer.put_p_bits(lines.ends[s][0], mode.color_bits, count);
        }
    }
    put_subset_indices<mode.index_bits>(writer, lines.indices, partitions.anchors);
    return writer.words();
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
