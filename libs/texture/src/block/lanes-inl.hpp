// The vectors that the block encoders compute with.
//
// Each 32-bit lane belongs to one 4x4 block. Work done once a block uses the lane as a float or an
// integer. Work done once a texel splits it into two 16-bit halves, so that eight vectors hold a
// channel, and one multiply-add instruction gives exact 32-bit sums of products.
//
// Only integer operations and correctly rounded float operations are used, none of them fused or
// across lanes. That is why every instruction set and vector width gives the same bytes.
#if defined(GALLEY_TEXTURE_BLOCK_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_LANES_INL
#undef GALLEY_TEXTURE_BLOCK_LANES_INL
#else
#define GALLEY_TEXTURE_BLOCK_LANES_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<std::int32_t> int_tag;
inline constexpr hn::ScalableTag<std::uint32_t> bits_tag;
inline constexpr hn::ScalableTag<float> real_tag;
inline constexpr hn::ScalableTag<std::int16_t> pair_tag;

/// How many blocks are encoded at once.
inline constexpr std::size_t lane_count = hn::MaxLanes(int_tag);

using Int = hn::Vec<decltype(int_tag)>;
using Bits = hn::Vec<decltype(bits_tag)>;
using Real = hn::Vec<decltype(real_tag)>;
/// Two 16-bit numbers for each block: two texels, or the two ends of a line.
using Pair = hn::Vec<decltype(pair_tag)>;

/// A number for each texel: element `i` has texel `i` in its low half and `i + 8` in its high half.
using Plane = std::array<Pair, 8>;

template <std::size_t Channels>
using Texels = std::array<Plane, Channels>;

HWY_INLINE Int ints(int value) {
    return hn::Set(int_tag, value);
}

HWY_INLINE Bits bits(std::uint32_t value) {
    return hn::Set(bits_tag, value);
}

HWY_INLINE Real reals(float value) {
    return hn::Set(real_tag, value);
}

HWY_INLINE Pair pairs(int value) {
    return hn::Set(pair_tag, static_cast<std::int16_t>(value));
}

HWY_INLINE Pair halves(int low, int high) {
    return hn::BitCast(pair_tag, ints(high * 65536 + (low & 0xFFFF)));
}

template <class V>
HWY_INLINE Int as_int(V v) {
    return hn::BitCast(int_tag, v);
}

template <class V>
HWY_INLINE Bits as_bits(V v) {
    return hn::BitCast(bits_tag, v);
}

template <class V>
HWY_INLINE Pair as_pair(V v) {
    return hn::BitCast(pair_tag, v);
}

HWY_INLINE Real to_real(Int v) {
    return hn::ConvertTo(real_tag, v);
}

/// Rounds towards zero. `v` must fit.
HWY_INLINE Int truncate(Real v) {
    return hn::ConvertInRangeTo(int_tag, v);
}

/// The integer nearest to `v`, which must fit 16 bits, in the low half; the high half is junk.
/// Adding 1.5 * 2^23 leaves a float no bits for a fraction.
HWY_INLINE Pair round_to_low(Real v) {
    return as_pair(v + reals(12582912.0F));
}

HWY_INLINE Int low_half(Pair v) {
    return hn::PromoteEvenTo(int_tag, v);
}

HWY_INLINE Int high_half(Pair v) {
    return hn::PromoteOddTo(int_tag, v);
}

/// The low halves of `low` and `high` side by side.
HWY_INLINE Pair join(Pair low, Pair high) {
    return hn::OddEven(as_pair(hn::ShiftLeft<16>(as_bits(high))), low);
}

HWY_INLINE Pair swap_halves(Pair v) {
    return hn::Reverse2(pair_tag, v);
}

/// The integer nearest to `v` in both halves.
HWY_INLINE Pair round_to_pair(Real v) {
    return hn::DupEven(round_to_low(v));
}

/// `a * b / 32768`, rounded.
HWY_INLINE Pair scale(Pair a, Pair b) {
    return hn::MulFixedPoint15(a, b);
}

/// The product of the low halves plus the product of the high halves.
HWY_INLINE Int dot(Pair a, Pair b) {
    return hn::WidenMulPairwiseAdd(int_tag, a, b);
}

/// The sum of `a * b` over a block's texels.
HWY_INLINE Int dot(const Plane& a, const Plane& b) {
    Int total = dot(a[0], b[0]);
    for (std::size_t i = 1; i < 8; ++i) {
        total += dot(a[i], b[i]);
    }
    return total;
}

/// The sum over a block's texels. Eight of them must add up within 16 bits.
HWY_INLINE Int sum(const Plane& v) {
    return dot(((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7])), pairs(1));
}

/// `yes` in the bits that `mask` has set, and `no` in the others.
HWY_INLINE Pair select(Pair mask, Pair yes, Pair no) {
    return hn::IfVecThenElse(mask, yes, no);
}

/// A comparison of whole lanes or of halves, as a mask for `select`.
HWY_INLINE Pair where(hn::Mask<decltype(int_tag)> holds) {
    return as_pair(hn::VecFromMask(int_tag, holds));
}

HWY_INLINE Pair where(hn::Mask<decltype(pair_tag)> holds) {
    return hn::VecFromMask(pair_tag, holds);
}

/// Every texel of a block. Code that takes a set of members compiles to no masking for this one.
struct AllTexels {
    [[nodiscard]] static HWY_INLINE Real count() { return reals(16); }
    [[nodiscard]] static HWY_INLINE Pair keep(std::size_t /*i*/, Pair v) { return v; }
    [[nodiscard]] static HWY_INLINE Pair keep_or(std::size_t /*i*/, Pair v, Pair /*other*/) { return v; }
};

/// Some of a block's texels, which may differ from lane to lane.
class SomeTexels {
public:
    /// `members` has a bit for each texel.
    explicit HWY_INLINE SomeTexels(Bits members) {
        const Pair both = as_pair(members | hn::ShiftLeft<8>(members & bits(0xFF00)));
        for (std::size_t i = 0; i < 8; ++i) {
            mask_[i] = hn::BroadcastSignBit(hn::ShiftLeftSame(both, 15 - static_cast<int>(i)));
        }
    }

    [[nodiscard]] HWY_INLINE Real count() const { return to_real(hn::Neg(sum(mask_))); }

    /// Element `i` of a plane, with zero for the texels that are not members.
    [[nodiscard]] HWY_INLINE Pair keep(std::size_t i, Pair v) const { return mask_[i] & v; }

    [[nodiscard]] HWY_INLINE Pair keep_or(std::size_t i, Pair v, Pair other) const {
        return select(mask_[i], v, other);
    }

private:
    Plane mask_;
};

/// The least and greatest of some values, each in both halves.
struct Range {
    Pair least;
    Pair greatest;
};

template <class Members>
HWY_INLINE Range range_of(const Plane& values, const Members& members) {
    Pair least = members.keep_or(0, values[0], pairs(INT16_MAX));
    Pair greatest = members.keep_or(0, values[0], pairs(INT16_MIN));
    for (std::size_t i = 1; i < 8; ++i) {
        least = hn::Min(least, members.keep_or(i, values[i], pairs(INT16_MAX)));
        greatest = hn::Max(greatest, members.keep_or(i, values[i], pairs(INT16_MIN)));
    }
    return {.least = hn::Min(least, swap_halves(least)), .greatest = hn::Max(greatest, swap_halves(greatest))};
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
