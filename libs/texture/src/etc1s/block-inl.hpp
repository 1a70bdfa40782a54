// A block's texels in vectors, one to a lane, and their error under an endpoint. Floats hold only whole numbers that
// they can hold exactly, so fused and unfused arithmetic agree.
#if defined(GALLEY_TEXTURE_ETC1S_BLOCK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_ETC1S_BLOCK_INL
#undef GALLEY_TEXTURE_ETC1S_BLOCK_INL
#else
#define GALLEY_TEXTURE_ETC1S_BLOCK_INL
#endif

#include <hwy/highway.h>

#include "etc1s/coding.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::etc1s::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::CappedTag<float, 16> real_tag;
inline constexpr hn::RebindToSigned<decltype(real_tag)> int_tag;
inline constexpr hn::RebindToUnsigned<decltype(real_tag)> bits_tag;
inline constexpr std::size_t lanes = hn::MaxLanes(real_tag);

using Real = hn::Vec<decltype(real_tag)>;
using Bits = hn::Vec<decltype(bits_tag)>;

/// The selector's values for the texels from `first` on.
HWY_INLINE Bits values_of(ktx::Etc1sSelector selector, std::size_t first) {
    const Bits texels = hn::Iota(bits_tag, first);
    return hn::Set(bits_tag, selector) >> (texels + texels) & hn::Set(bits_tag, 3);
}

/// The terms from the `first` on, as one run of numbers.
template <class Terms>
HWY_INLINE auto* terms_from(Terms& terms, std::size_t first) {
    return terms[first / 4].data();
}

class Block {
public:
    HWY_INLINE Block(const Band& band, std::size_t index, const Metric& metric) {
        for (std::size_t c = 0; c < 3; ++c) {
            for (std::size_t i = 0; i < 16; i += lanes) {
                const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, decltype(int_tag)>(), &band.plane(index, c)[i]);
                channels_[i / lanes][c] = hn::ConvertTo(real_tag, hn::PromoteTo(int_tag, bytes));
            }
        }
        auto squares = hn::Zero(int_tag);
        for (const auto& texels : channels_) {
            Real square = hn::Zero(real_tag);
            for (std::size_t c = 0; c < 3; ++c) {
                const Rgb& row = metric.matrix()[c];
                const std::array terms{static_cast<float>(row[0]), static_cast<float>(row[1]),
                                       static_cast<float>(row[2]), 0.0f};
                square = hn::MulAdd(texels[c], combine(texels, terms), square);
            }
            squares += hn::ConvertInRangeTo(int_tag, square);
        }
        square_ = hn::ReduceSum(int_tag, squares);
    }

    /// With each texel free to take its nearest colour.
    [[nodiscard]] HWY_INLINE int least_error(const SelectorSums<float>& palette) const {
        auto total = hn::Zero(int_tag);
        for (const auto& texels : channels_) {
            total += hn::ConvertInRangeTo(int_tag,
                                          hn::Min(hn::Min(combine(texels, palette[0]), combine(texels, palette[1])),
                                                  hn::Min(combine(texels, palette[2]), combine(texels, palette[3]))));
        }
        return square_ + hn::ReduceSum(int_tag, total);
    }

    /// How much more error each value gives a texel than its best does.
    [[nodiscard]] HWY_INLINE TexelErrors excess_errors(const SelectorSums<float>& palette) const {
        TexelErrors excess;
        for (std::size_t i = 0; i < 16; i += lanes) {
            std::array<Real, 4> errors;
            for (std::size_t s = 0; s < 4; ++s) errors[s] = combine(channels_[i / lanes], palette[s]);
            const Real least = hn::Min(hn::Min(errors[0], errors[1]), hn::Min(errors[2], errors[3]));
            for (std::size_t s = 0; s < 4; ++s) {
                hn::StoreU(hn::BitCast(bits_tag, hn::ConvertInRangeTo(int_tag, errors[s] - least)), bits_tag,
                           &excess[s][i]);
            }
        }
        return excess;
    }

    [[nodiscard]] HWY_INLINE SelectorSums<std::int32_t> sums(ktx::Etc1sSelector selector) const {
        // Sums of sixteen bytes have twelve bits, so two share a lane.
        std::array<Bits, 8> pairs;
        pairs.fill(hn::Zero(bits_tag));
        for (std::size_t i = 0; i < 16; i += lanes) {
            const auto whole = [&](std::size_t c) HWY_ATTR {
                return hn::BitCast(bits_tag, hn::ConvertInRangeTo(int_tag, channels_[i / lanes][c]));
            };
            const Bits values = values_of(selector, i);
            for (std::size_t s = 0; s < 4; ++s) {
                const auto has_value = values == hn::Set(bits_tag, static_cast<std::uint32_t>(s));
                pairs[2 * s] += hn::IfThenElseZero(has_value, whole(0) | hn::ShiftLeft<16>(whole(1)));
                pairs[2 * s + 1] += hn::IfThenElseZero(has_value, whole(2) | hn::Set(bits_tag, 1 << 16));
            }
        }
        SelectorSums<std::int32_t> sums;
        for (std::size_t i = 0; i < pairs.size(); ++i) {
            const auto pair = static_cast<std::int32_t>(hn::ReduceSum(bits_tag, pairs[i]));
            sums[i / 2][i % 2 * 2] = pair & 0xFFFF;
            sums[i / 2][i % 2 * 2 + 1] = pair >> 16;
        }
        return sums;
    }

    [[nodiscard]] HWY_INLINE int error(const Palette& palette, const SelectorSums<std::int32_t>& sums) const {
        auto total = hn::Zero(int_tag);
        for (std::size_t i = 0; i < 16; i += lanes) {
            total += hn::LoadU(int_tag, terms_from(palette, i)) * hn::LoadU(int_tag, terms_from(sums, i));
        }
        return square_ + hn::ReduceSum(int_tag, total);
    }

private:
    [[nodiscard]] static HWY_INLINE Real combine(const std::array<Real, 3>& texels, const std::array<float, 4>& terms) {
        Real sum = hn::Set(real_tag, terms[3]);
        for (std::size_t c = 0; c < 3; ++c) sum = hn::MulAdd(texels[c], hn::Set(real_tag, terms[c]), sum);
        return sum;
    }

    std::array<std::array<Real, 3>, 16 / lanes> channels_;
    int square_ = 0;
};

}  // namespace galley::texture::etc1s::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
