// Builds 128-bit blocks in SIMD, one in each lane.
#if defined(GALLEY_TEXTURE_BLOCK_PACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_PACK_INL
#undef GALLEY_TEXTURE_BLOCK_PACK_INL
#else
#define GALLEY_TEXTURE_BLOCK_PACK_INL
#endif

#include <algorithm>

#include "block/load-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

/// Appends fields to a block. Every field starts at the same bit in all lanes.
class BlockWriter {
public:
    HWY_INLINE BlockWriter(std::uint32_t first_field, int width)
        : words_{bits(first_field), bits(0), bits(0), bits(0)}, position_(width) {}

    /// `field` must fit `width` bits, at most 32.
    HWY_INLINE void put(Bits field, int width) {
        if (width == 0) return;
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

/// Writes indices without their anchors' top bits, which must be zero. One of the anchors is texel 0.
template <int Width, std::size_t Subsets>
HWY_INLINE void put_subset_indices(BlockWriter& writer, const Plane& indices,
                                   const std::array<Bits, Subsets>& anchors) {
    Bits last = anchors[0];
    Bits total = anchors[0];
    for (std::size_t s = 1; s < Subsets; ++s) {
        last = hn::Max(last, anchors[s]);
        total += anchors[s];
    }
    PackedIndices<Width> packed(indices);
    packed.drop_top_bit(last);
    if constexpr (Subsets == 3) packed.drop_top_bit(total - last);
    packed.drop_top_bit(bits(0));
    packed.write(writer, Subsets);
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
