// Predicts which modes, rotations and partitions are worth encoding.
//
// A line's error has three parts: the texels' distance from it, the quantisation of their positions
// along it, and the rounding of its ends. All three follow from the texels' moments.
#if defined(GALLEY_TEXTURE_BLOCK_PREDICT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_PREDICT_INL
#undef GALLEY_TEXTURE_BLOCK_PREDICT_INL
#else
#define GALLEY_TEXTURE_BLOCK_PREDICT_INL
#endif

#include <bit>
#include <span>

#include "block/shapes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

enum class Shape : std::uint8_t { one_line, dual_plane, two_subsets, three_subsets };

/// A mode that the search may try, with what predicts its error.
struct Candidate {
    /// The format's own number for it.
    std::size_t mode = 0;
    Shape shape = Shape::one_line;
    /// Its rotations, or its places in the format's table of partitions: from the first to before the second.
    std::array<int, 2> variants{};
    /// The share of the spread along a line that its indices leave as error.
    float index_loss = 0;
    /// The same for the channel apart.
    float apart_index_loss = 0;
    /// The error that rounding the ends leaves.
    float endpoint_loss = 0;

    [[nodiscard]] HWY_INLINE Real predict(const Spread& spread) const {
        return spread.across + spread.along * reals(index_loss) + reals(endpoint_loss);
    }
};

/// The modes for one kind of block. The first is one line, and is tried on every block.
using Menu = std::span<const Candidate>;

// The factors below were fitted for the lowest final error, not the closest prediction: a trial
// made in vain costs a little time, and a good one left out costs quality.

/// Evenly spread texels would leave 1 / last_index^2. A few texels leave less, since the ends adapt to them.
constexpr float index_loss(int last_index, int subsets) {
    constexpr std::array adaptation{0.4f, 0.28f, 0.2f};
    return adaptation[subsets - 1] / static_cast<float>(last_index * last_index);
}

constexpr float endpoint_loss(float step, std::size_t channels) {
    return 0.4f * step * step * static_cast<float>(channels);
}

template <class Format>
constexpr Candidate lines_candidate(std::size_t mode, const Format& format, std::size_t channels, int subsets,
                                    int first_partition, int partitions) {
    constexpr std::array shapes{Shape::one_line, Shape::two_subsets, Shape::three_subsets};
    // A gray block's one channel counts three times.
    const float weight = channels == 1 ? 3 : 1;
    return {.mode = mode,
            .shape = shapes[subsets - 1],
            .variants = {first_partition, first_partition + partitions},
            .index_loss = index_loss(format.last_index(), subsets) * weight,
            .endpoint_loss = endpoint_loss(format.end_step(), stored_channels(channels))};
}

template <class Format>
constexpr Candidate dual_plane_candidate(std::size_t mode, const Format& color, const Format& scalar,
                                         std::size_t channels, int rotations) {
    return {.mode = mode,
            .shape = Shape::dual_plane,
            .variants = {0, rotations},
            .index_loss = index_loss(color.last_index(), 1),
            .apart_index_loss = index_loss(scalar.last_index(), 1),
            .endpoint_loss = endpoint_loss(color.end_step(), channels - 1) + endpoint_loss(scalar.end_step(), 1)};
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

/// A score above every limit.
inline constexpr float never = 1e30f;

/// The lowest scores seen, lowest first.
class Shortlist {
public:
    /// Makes room for `length` entries, at most 8.
    HWY_INLINE void reset(std::size_t length) {
        length_ = length;
        for (std::size_t i = 0; i < length; ++i) places_[i] = {reals(never), ints(0)};
    }

    HWY_INLINE void enter(Scored entrant) {
        for (std::size_t i = 0; i < length_; ++i) {
            const Scored holder = places_[i];
            places_[i].keep_lower(entrant);
            entrant.keep_higher(holder);
        }
    }

    [[nodiscard]] HWY_INLINE std::span<const Scored> places() const { return std::span(places_).first(length_); }

private:
    std::array<Scored, 8> places_;
    std::size_t length_;
};

/// Half the sum of (value - least) * (greatest - value) in each channel. That is about the channel's
/// scatter if its values are evenly spread, and zero if there are only two, which indices meet exactly.
template <std::size_t Channels>
HWY_INLINE Vector<Channels> inner_scatter(const Texels<Channels>& texels, const Moments<Channels>& moments) {
    Vector<Channels> inner;
    for (std::size_t c = 0; c < Channels; ++c) {
        const Range range = range_of(texels[c], AllTexels{});
        const Real least = to_real(high_half(range.least));
        const Real greatest = to_real(high_half(range.greatest));
        inner[c] = ((least + greatest) * moments.sums[c] - moments.products[c, c] - reals(16) * least * greatest) *
                   reals(0.5f);
    }
    return inner;
}

/// Enters each dual-plane mode and rotation, numbered as `4 * place in the menu + rotation`.
template <std::size_t Channels>
HWY_INLINE void rank_dual_planes(const Texels<Channels>& texels, const Moments<Channels>& moments, Menu menu,
                                 Shortlist& shortlist) {
    const Symmetric<Channels> scatter = scatter_of(moments);
    const Vector<Channels> inner = inner_scatter(texels, moments);
    Real all_inner = reals(0);
    for (const Real channel : inner) all_inner += channel;
    HWY_UNROLL(4)
    for (std::size_t c = 0; c < Channels; ++c) {
        Spread joint = spread_of(without_channel(scatter, c));
        joint.along = hn::Min(joint.along, all_inner - inner[c]);
        const Real apart = hn::Min(scatter[c, c], inner[c]);
        const auto rotation = static_cast<int>((c + 1) % 4);
        for (int place = 0; const Candidate& candidate : menu) {
            if (candidate.shape == Shape::dual_plane && rotation < candidate.variants[1]) {
                shortlist.enter(
                    {candidate.predict(joint) + apart * reals(candidate.apart_index_loss), ints(4 * place + rotation)});
            }
            ++place;
        }
    }
}

/// The spread that is left when `members` and the other texels each have a line of their own.
template <std::size_t Channels>
HWY_INLINE Spread spread_within(const Texels<Channels>& texels, const Moments<Channels>& whole, Bits members) {
    const Moments<Channels> part = moments_of(texels, SomeTexels(members));
    return spread_of(scatter_of(part)) + spread_of(scatter_of(whole.without(part)));
}

/// A plane's values in the order of the texels.
HWY_INLINE std::array<Real, 16> to_reals(const Plane& plane) {
    std::array<Real, 16> values;
    for (std::size_t i = 0; i < 8; ++i) {
        values[i] = to_real(low_half(plane[i]));
        values[i + 8] = to_real(high_half(plane[i]));
    }
    return values;
}

/// Sums of one number for each texel over any set of texels, in three additions: each row's sums
/// over its 16 subsets are tabulated.
class SubsetSums {
public:
    HWY_INLINE void tabulate(const std::array<Real, 16>& values) {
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

/// The different subsets among the partitions, in order of first appearance. Many partitions into
/// three share a subset.
template <std::size_t Subsets>
struct SubsetCatalogue {
    std::array<std::uint16_t, 64 * Subsets> members{};
    /// For each partition, the places of its subsets in `members`.
    std::array<std::array<std::uint8_t, Subsets>, 64> places{};
    /// For each partition, how many subsets have appeared up to it.
    std::array<std::uint8_t, 64> seen{};
};

template <const auto& Table, std::size_t Subsets = subsets_in<Table>>
inline constexpr SubsetCatalogue<Subsets> subset_catalogue = [] {
    SubsetCatalogue<Subsets> catalogue;
    std::uint8_t size = 0;
    for (std::size_t number = 0; number < Table.size(); ++number) {
        for (std::size_t s = 0; s < Subsets; ++s) {
            const std::uint16_t members = Table[number].members[s];
            std::uint8_t place = 0;
            while (place < size && catalogue.members[place] != members) ++place;
            if (place == size) catalogue.members[size++] = members;
            catalogue.places[number][s] = place;
        }
        catalogue.seen[number] = size;
    }
    return catalogue;
}();

/// The spread that is left within the subsets of each of the first `spreads.size()` partitions.
template <std::size_t Subsets, std::size_t Channels>
HWY_NOINLINE void spreads_of_partitions(const Texels<Channels>& texels, const SubsetCatalogue<Subsets>& catalogue,
                                        std::span<Spread> spreads) {
    std::array<std::array<Real, 16>, Channels> values;
    std::array<SubsetSums, Channels> sums;
    std::array<SubsetSums, Channels*(Channels + 1) / 2> products;
    for (std::size_t a = 0; a < Channels; ++a) {
        values[a] = to_reals(texels[a]);
        sums[a].tabulate(values[a]);
        for (std::size_t b = 0; b <= a; ++b) {
            std::array<Real, 16> product;
            for (std::size_t i = 0; i < 16; ++i) product[i] = values[a][i] * values[b][i];
            products[Symmetric<Channels>::cell(a, b)].tabulate(product);
        }
    }

    std::array<Spread, 64 * Subsets> within;
    for (std::size_t i = 0; i < catalogue.seen[spreads.size() - 1]; ++i) {
        const std::uint16_t members = catalogue.members[i];
        Moments<Channels> moments;
        moments.count = reals(static_cast<float>(std::popcount(members)));
        HWY_UNROLL(4)
        for (std::size_t c = 0; c < Channels; ++c) moments.sums[c] = sums[c].over(members);
        HWY_UNROLL(10)
        for (std::size_t c = 0; c < products.size(); ++c) moments.products.cells[c] = products[c].over(members);
        within[i] = spread_of(scatter_of(moments));
    }
    for (std::size_t number = 0; number < spreads.size(); ++number) {
        spreads[number] = within[catalogue.places[number][0]];
        for (std::size_t s = 1; s < Subsets; ++s) {
            spreads[number] = spreads[number] + within[catalogue.places[number][s]];
        }
    }
}

/// The partition into two whose subsets' means lie furthest apart along the block's principal axis:
/// the between-class variance of Otsu's method, over partitions instead of thresholds. It costs a
/// small fraction of predicting every partition's error.
template <const auto& Table, std::size_t Channels>
HWY_NOINLINE Bits most_contrasting_partition(const Texels<Channels>& texels, const Moments<Channels>& moments) {
    const Plane along = project(texels, principal_axis(scatter_of(moments)));
    Plane ones;
    ones.fill(pairs(1));
    const Real mean = to_real(dot(along, ones)) * reals(1.0f / 16);
    std::array<Real, 16> offsets = to_reals(along);
    for (Real& offset : offsets) offset -= mean;
    SubsetSums sums;
    sums.tabulate(offsets);

    Scored best(reals(0), ints(0));
    HWY_UNROLL(64)
    for (std::size_t number = 0; number < Table.size(); ++number) {
        const std::uint16_t members = Table[number].members[1];
        const auto count = static_cast<float>(std::popcount(members));
        // The offsets add up to zero, so the other subset's sum is minus this one.
        const Real offset = sums.over(members);
        best.keep_higher({offset * offset * reals(1 / count + 1 / (16 - count)), ints(static_cast<int>(number))});
    }
    return best.number();
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
