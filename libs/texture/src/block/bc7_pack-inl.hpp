// Packs fitted lines into BC7 blocks, in the field order of the Khronos Data Format Specification.
// Within one mode every field starts at the same bit in all lanes. Only the anchor texels differ,
// whose indices lose their top bit.
#if defined(GALLEY_TEXTURE_BLOCK_BC7_PACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_BC7_PACK_INL
#undef GALLEY_TEXTURE_BLOCK_BC7_PACK_INL
#else
#define GALLEY_TEXTURE_BLOCK_BC7_PACK_INL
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

/// Appends fields to a block. Once inlined, its position and all shifts are constants.
class BlockWriter {
public:
    explicit HWY_INLINE BlockWriter(int mode)
        : words_{bits(1U << mode), bits(0), bits(0), bits(0)}, position_(mode + 1) {}

    /// `field` must fit `width` bits, at most 32.
    HWY_INLINE void put(Bits field, int width) {
        const auto word = static_cast<std::size_t>(position_ / 32);
        const int shift = position_ % 32;
        words_[word] |= hn::ShiftLeftSame(field, shift);
        if (shift + width > 32) {
            words_[word + 1] |= hn::ShiftRightSame(field, 32 - shift);
        }
        position_ += width;
    }

    /// The top `width` bits of a channel's two ends.
    HWY_INLINE void put_ends(Pair ends, int width) {
        const Pair fields = hn::ShiftRightSame(ends, 8 - width);
        put(as_bits(dot(fields, halves(1, 1 << width))), 2 * width);
    }

    /// The bit below the top `width` bits, of the first end only or of both.
    HWY_INLINE void put_p_bits(Pair ends, int width, int count) {
        const Pair p = hn::ShiftRightSame(ends, 7 - width) & pairs(1);
        put(as_bits(dot(p, halves(1, count == 2 ? 2 : 0))), count);
    }

    [[nodiscard]] HWY_INLINE const BlockWords& words() const { return words_; }

private:
    BlockWords words_;
    int position_;
};

/// The indices of a block as one 64-bit number, texel 0 lowest.
template <int Width>
class PackedIndices {
public:
    explicit HWY_INLINE PackedIndices(const Plane& indices) {
        const auto row_pair = [&](std::size_t i) HWY_ATTR {
            return as_bits(indices[i] | hn::ShiftLeft<Width>(indices[i + 1]) |
                           hn::ShiftLeft<2 * Width>(indices[i + 2]) | hn::ShiftLeft<3 * Width>(indices[i + 3]));
        };
        const Bits rows02 = row_pair(0);
        const Bits rows13 = row_pair(4);
        const Bits upper = (rows02 & bits(0xFFFF)) | hn::ShiftLeft<4 * Width>(rows13 & bits(0xFFFF));
        const Bits lower = hn::ShiftRight<16>(rows02) | hn::ShiftLeft<4 * Width>(hn::ShiftRight<16>(rows13));
        if constexpr (Width == 4) {
            low_ = upper;
            high_ = lower;
        } else {
            low_ = upper | hn::ShiftLeft<8 * Width>(lower);
            high_ = hn::ShiftRight<32 - (8 * Width)>(lower);
        }
    }

    /// Closes up the top bit of `texel`'s index, which must be zero. Drop later texels first.
    HWY_INLINE void drop_top_bit(Bits texel) {
        const Bits position = (texel * bits(Width)) + bits(Width - 1);
        const auto in_low = as_int(position) < ints(32);
        const Bits below = (bits(1) << (position & bits(31))) - bits(1);
        const Bits low_kept = below | hn::Not(as_bits(where(in_low)));
        const Bits high_kept = hn::AndNot(as_bits(where(in_low)), below);
        low_ = hn::BitwiseIfThenElse(low_kept, low_, hn::ShiftRight<1>(low_) | hn::ShiftLeft<31>(high_));
        high_ = hn::BitwiseIfThenElse(high_kept, high_, hn::ShiftRight<1>(high_));
    }

    HWY_INLINE void write(BlockWriter& writer, int anchors) const {
        const int width = (16 * Width) - anchors;
        writer.put(low_, std::min(width, 32));
        if (width > 32) {
            writer.put(high_, width - 32);
        }
    }

private:
    Bits low_;
    Bits high_;
};

/// Turns `line` round in the lanes where `anchor_index` has its top bit set. It decodes as before.
template <int Width, std::size_t Channels>
HWY_INLINE void clear_top_bit(Line<Channels>& line, Pair anchor_index) {
    const Pair turn = where(anchor_index > pairs((1 << (Width - 1)) - 1));
    for (Pair& ends : line.ends) {
        ends = select(turn, swap_halves(ends), ends);
    }
    for (Pair& index : line.indices) {
        index ^= turn & pairs((1 << Width) - 1);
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
    clear_top_bit<mode.index_bits>(line, hn::DupEven(line.indices[0]));
    BlockWriter writer(6);
    HWY_UNROLL(4)
    for (std::size_t c = 0; c < 4; ++c) {
        writer.put_ends(c < stored_channels(Channels) ? line.ends[c % Channels] : pairs(255), mode.color_bits);
    }
    writer.put_p_bits(line.ends[0], mode.color_bits, 2);
    put_whole_block_indices<mode.index_bits>(writer, line.indices);
    return writer.words();
}

/// Modes 4 and 5: `color` in the stored order of channels, and `scalar` with indices of its own.
template <int Number, bool SwapIndices>
HWY_INLINE BlockWords pack_dual_plane(Line<3>& color, Line<1>& scalar, Bits rotation) {
    constexpr ktx::Bc7Mode mode = ktx::bc7_modes[Number];
    constexpr int primary = mode.index_bits;
    constexpr int secondary = mode.secondary_index_bits;
    clear_top_bit<SwapIndices ? secondary : primary>(color, hn::DupEven(color.indices[0]));
    clear_top_bit<SwapIndices ? primary : secondary>(scalar, hn::DupEven(scalar.indices[0]));
    BlockWriter writer(Number);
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
    BlockWriter writer(5);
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

/// A partition for each lane.
template <std::size_t Subsets>
struct Partitions {
    Bits number;
    /// For each subset, a bit for each of its texels.
    std::array<Bits, Subsets> members;
    std::array<Bits, Subsets> anchors;
};

/// Modes 0 to 3 and 7: a line for each subset. The anchors must have their top bits clear.
template <int Number, std::size_t Channels, std::size_t Subsets>
HWY_INLINE BlockWords pack_subsets(const std::array<Ends<Channels>, Subsets>& ends, const Plane& indices,
                                   const Partitions<Subsets>& partitions) {
    constexpr ktx::Bc7Mode mode = ktx::bc7_modes[Number];
    BlockWriter writer(Number);
    writer.put(partitions.number, mode.partition_bits);
    HWY_UNROLL(4)
    for (std::size_t c = 0; c < stored_channels(Channels); ++c) {
        HWY_UNROLL(3)
        for (std::size_t s = 0; s < Subsets; ++s) {
            writer.put_ends(ends[s][c % Channels], mode.color_bits);
        }
    }
    if constexpr (constexpr int count = (2 * mode.endpoint_p_bits) + mode.shared_p_bits; count != 0) {
        HWY_UNROLL(3)
        for (std::size_t s = 0; s < Subsets; ++s) {
            writer.put_p_bits(ends[s][0], mode.color_bits, count);
        }
    }
    PackedIndices<mode.index_bits> packed(indices);
    packed.drop_top_bit(hn::Max(partitions.anchors[1], partitions.anchors.back()));
    if constexpr (Subsets == 3) {
        packed.drop_top_bit(hn::Min(partitions.anchors[1], partitions.anchors[2]));
    }
    packed.drop_top_bit(bits(0));
    packed.write(writer, mode.subsets);
    return writer.words();
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
