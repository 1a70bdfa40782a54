// Predicts which BC7 modes, rotations and partitions are worth encoding.
//
// A line's error has three parts: the texels' distance from it, the quantisation of their positions
// along it, and the rounding of its ends. All three follow from the texels' moments.
#if defined(GALLEY_TEXTURE_BLOCK_BC7_PREDICT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_BC7_PREDICT_INL
#undef GALLEY_TEXTURE_BLOCK_BC7_PREDICT_INL
#else
#define GALLEY_TEXTURE_BLOCK_BC7_PREDICT_INL
#endif

#include "block/bc7_modes-inl.hpp"

#include <utility>

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

/// The share of the spread along a line that its indices leave as error. Evenly spread texels would
/// leave 1 / last_index^2; a few texels leave less, since the ends adapt to them.
inline float index_loss(const LineFormat& format, int subsets) {
    const auto last = static_cast<float>(format.last_index());
    return (subsets == 1 ? 0.7f : subsets == 2 ? 0.55f : 0.4f) / (last * last);
}

/// The error that rounding the ends leaves in one channel of a block.
inline float endpoint_loss(const LineFormat& format) {
    const float step = static_cast<float>(256 >> format.precision()) * (format.p_width() != 0 ? 1.3f : 1.0f);
    return 0.5f * step * step;
}

HWY_INLINE Real predict_error(const Spread& spread, const LineFormat& format, int subsets, std::size_t channels) {
    return spread.across + spread.along * reals(index_loss(format, subsets)) +
           reals(endpoint_loss(format) * static_cast<float>(channels));
}

/// A score and the number of what it scores, in one integer that orders as the score does.
class Scored {
public:
    Scored() = default;

    /// `score` is not negative and `number` is below 64.
    HWY_INLINE Scored(Real score, Int number) : key_(hn::AndNot(ints(63), as_int(score)) | number) {}

    [[nodiscard]] HWY_INLINE Real score() const { return hn::BitCast(real_tag, key_); }
    [[nodiscard]] HWY_INLINE Bits number() const { return as_bits(key_ & ints(63)); }

    HWY_INLINE void keep_lower(const Scored& other) { key_ = hn::Min(key_, other.key_); }
    HWY_INLINE void keep_higher(const Scored& other) { key_ = hn::Max(key_, other.key_); }

private:
    Int key_;
};

/// The lowest scores seen, lowest first.
template <std::size_t Length>
struct Shortlist {
    std::array<Scored, Length> places;

    static HWY_INLINE Shortlist empty() {
        Shortlist list;
        for (Scored& place : list.places) place = {reals(1e30f), ints(0)};
        return list;
    }

    HWY_INLINE void enter(Scored entrant) {
        for (Scored& place : places) {
            const Scored holder = place;
            place.keep_lower(entrant);
            entrant.keep_higher(holder);
        }
    }
};

inline constexpr std::array dual_plane_layouts{Layout::mode4, Layout::mode4_swapped, Layout::mode5};

/// Calls `visit(layout's place in dual_plane_layouts, rotation, predicted error)` for each.
template <std::size_t Channels, class Visit>
HWY_INLINE void predict_dual_planes(const Symmetric<Channels>& scatter, const Visit& visit) {
    HWY_UNROLL(4)
    for (std::size_t c = 0; c < Channels; ++c) {
        const Spread joint = spread_of(without_channel(scatter, c));
        const Spread apart{scatter[c, c], reals(0)};
        HWY_UNROLL(3)
        for (std::size_t i = 0; i < dual_plane_layouts.size(); ++i) {
            visit(i, static_cast<int>((c + 1) % 4),
                  predict_error(joint, color_format(dual_plane_layouts[i]), 1, Channels - 1) +
                      predict_error(apart, scalar_format(dual_plane_layouts[i]), 1, 1));
        }
    }
}

/// The spread that is left when each subset has a line of its own.
template <std::size_t Subsets, std::size_t Channels>
HWY_NOINLINE Spread spread_within(const Texels<Channels>& texels, const Moments<Channels>& whole,
                                  const std::array<Bits, Subsets>& members) {
    Moments<Channels> rest = whole;
    Spread spread{reals(0), reals(0)};
    for (std::size_t s = 1; s < Subsets; ++s) {
        const Moments<Channels> part = moments_of(texels, SomeTexels(members[s]));
        spread = spread + spread_of(scatter_of(part));
        rest = rest.without(part);
    }
    return spread + spread_of(scatter_of(rest));
}

/// Sums of one number for each texel over any set of texels, in three additions: each row's sums
/// over its 16 subsets are tabulated.
class SubsetSums {
public:
    explicit HWY_INLINE SubsetSums(const std::array<Real, 16>& values) {
        HWY_UNROLL(4)
        for (std::size_t y = 0; y < 4; ++y) {
            rows_[y][0] = reals(0);
            HWY_UNROLL(15)
            for (std::size_t set = 1; set < 16; ++set) {
                const Real lowest = values[4 * y + std::countr_zero(set)];
                rows_[y][set] = std::has_single_bit(set) ? lowest : rows_[y][set & (set - 1)] + lowest;
            }
        }
    }

    [[nodiscard]] HWY_INLINE Real over(std::uint16_t members) const {
        return (rows_[0][members & 15] + rows_[1][(members >> 4) & 15]) +
               (rows_[2][(members >> 8) & 15] + rows_[3][members >> 12]);
    }

private:
    std::array<std::array<Real, 16>, 4> rows_;
};

/// The partition whose subsets' means lie furthest apart along the block's principal axis: Otsu's
/// criterion (1979), over the partitions instead of over thresholds. It costs a fortieth of
/// predicting every partition's error.
template <std::size_t Subsets, std::size_t Channels>
HWY_NOINLINE Bits most_contrasting_partition(const Texels<Channels>& texels, const Moments<Channels>& moments) {
    const Plane along = project(texels, principal_axis(scatter_of(moments)));
    Plane ones;
    ones.fill(pairs(1));
    const Real mean = to_real(dot(along, ones)) * reals(1.0f / 16);
    std::array<Real, 16> offsets;
    for (std::size_t i = 0; i < 8; ++i) {
        offsets[i] = to_real(low_half(along[i])) - mean;
        offsets[i + 8] = to_real(high_half(along[i])) - mean;
    }
    const SubsetSums sums(offsets);

    Scored best(reals(0), ints(0));
    HWY_UNROLL(64)
    for (std::uint32_t number = 0; number < 64; ++number) {
        const ktx::Bc7Partition& partition = ktx::bc7_partition(Subsets, number);
        const auto share = [&](std::size_t s) {
            return 1.0f / static_cast<float>(std::popcount(partition.members[s]));
        };
        // The offsets add up to zero, so subset 0's sum is minus that of the others.
        const Real second = sums.over(partition.members[1]);
        Real contrast = second * second * reals(share(0) + share(1));
        if constexpr (Subsets == 3) {
            const Real third = sums.over(partition.members[2]);
            const Real first = second + third;
            contrast =
                first * first * reals(share(0)) + second * second * reals(share(1)) + third * third * reals(share(2));
        }
        best.keep_higher({contrast, ints(static_cast<int>(number))});
    }
    return best.number();
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
