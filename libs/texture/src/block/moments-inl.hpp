// What the first and second moments of some texels say about them: the line that passes closest
// (the principal axis of their scatter matrix, by power iteration), and how far they lie from it.
// That predicts the error of an encoding without making it.
#if defined(GALLEY_TEXTURE_BLOCK_MOMENTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_MOMENTS_INL
#undef GALLEY_TEXTURE_BLOCK_MOMENTS_INL
#else
#define GALLEY_TEXTURE_BLOCK_MOMENTS_INL
#endif

#include "block/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

template <std::size_t Channels>
using Vector = std::array<Real, Channels>;

/// A symmetric matrix, of which one triangle is stored.
template <std::size_t Channels>
struct Symmetric {
    std::array<Real, Channels*(Channels + 1) / 2> cells;

    static constexpr std::size_t cell(std::size_t a, std::size_t b) {
        return a < b ? (b * (b + 1) / 2) + a : (a * (a + 1) / 2) + b;
    }
    HWY_INLINE Real& operator[](std::size_t a, std::size_t b) { return cells[cell(a, b)]; }
    HWY_INLINE Real operator[](std::size_t a, std::size_t b) const { return cells[cell(a, b)]; }
};

/// Sums over some texels. They are whole numbers below 2^24, which floats hold exactly.
template <std::size_t Channels>
struct Moments {
    Real count;
    Vector<Channels> sums;
    Symmetric<Channels> products;

    /// The moments of the texels that are not in `part`.
    [[nodiscard]] HWY_INLINE Moments without(const Moments& part) const {
        Moments rest;
        rest.count = count - part.count;
        for (std::size_t c = 0; c < Channels; ++c) {
            rest.sums[c] = sums[c] - part.sums[c];
        }
        for (std::size_t i = 0; i < products.cells.size(); ++i) {
            rest.products.cells[i] = products.cells[i] - part.products.cells[i];
        }
        return rest;
    }
};

template <std::size_t Channels, class Members>
HWY_INLINE Moments<Channels> moments_of(const Texels<Channels>& texels, const Members& members) {
    Moments<Channels> moments;
    moments.count = members.count();
    HWY_UNROLL(4)
    for (std::size_t a = 0; a < Channels; ++a) {
        Plane kept;
        for (std::size_t i = 0; i < 8; ++i) {
            kept[i] = members.keep(i, texels[a][i]);
        }
        moments.sums[a] = to_real(sum(kept));
        HWY_UNROLL(4)
        for (std::size_t b = 0; b <= a; ++b) {
            moments.products[a, b] = to_real(dot(kept, texels[b]));
        }
    }
    return moments;
}

/// Sums of products of the texels' offsets from their mean.
template <std::size_t Channels>
HWY_INLINE Symmetric<Channels> scatter_of(const Moments<Channels>& moments) {
    const Real share = reals(1) / moments.count;
    Symmetric<Channels> scatter;
    HWY_UNROLL(4)
    for (std::size_t a = 0; a < Channels; ++a) {
        HWY_UNROLL(4)
        for (std::size_t b = 0; b <= a; ++b) {
            scatter[a, b] = ((moments.products[a, b] * moments.count) - (moments.sums[a] * moments.sums[b])) * share;
        }
    }
    return scatter;
}

/// The scatter of all channels but one.
template <std::size_t Channels>
HWY_INLINE Symmetric<Channels - 1> without_channel(const Symmetric<Channels>& scatter, std::size_t channel) {
    Symmetric<Channels - 1> rest;
    for (std::size_t a = 0; a + 1 < Channels; ++a) {
        for (std::size_t b = 0; b <= a; ++b) {
            rest[a, b] = scatter[a < channel ? a : a + 1, b < channel ? b : b + 1];
        }
    }
    return rest;
}

template <std::size_t Channels>
HWY_INLINE Real dot(const Vector<Channels>& a, const Vector<Channels>& b) {
    Real total = a[0] * b[0];
    for (std::size_t c = 1; c < Channels; ++c) {
        total += a[c] * b[c];
    }
    return total;
}

template <std::size_t Channels>
HWY_INLINE Vector<Channels> multiply(const Symmetric<Channels>& matrix, const Vector<Channels>& v) {
    Vector<Channels> product;
    HWY_UNROLL(4)
    for (std::size_t a = 0; a < Channels; ++a) {
        product[a] = matrix[a, 0] * v[0];
        for (std::size_t b = 1; b < Channels; ++b) {
            product[a] += matrix[a, b] * v[b];
        }
    }
    return product;
}

/// A vector close to the principal axis, or zero if the texels are all alike: two steps of power
/// iteration from the channel that varies most. Its length is below 2^40.
template <std::size_t Channels>
HWY_INLINE Vector<Channels> rough_axis(const Symmetric<Channels>& scatter) {
    Vector<Channels> column;
    for (std::size_t c = 0; c < Channels; ++c) {
        column[c] = scatter[c, 0];
    }
    Real widest = scatter[0, 0];
    HWY_UNROLL(4)
    for (std::size_t a = 1; a < Channels; ++a) {
        const auto wider = scatter[a, a] > widest;
        widest = hn::Max(widest, scatter[a, a]);
        for (std::size_t c = 0; c < Channels; ++c) {
            column[c] = hn::IfThenElse(wider, scatter[c, a], column[c]);
        }
    }
    return multiply(scatter, column);
}

/// Added to divisors that are zero for texels that are all alike, and far larger otherwise.
inline constexpr float tiny = 1e-10F;

/// The principal axis, with a length of at most 1, in units of 1/32768.
template <std::size_t Channels>
HWY_INLINE std::array<Pair, Channels> principal_axis(const Symmetric<Channels>& scatter) {
    const Vector<Channels> axis = rough_axis(scatter);
    const Real to_unit = reals(32760) / hn::Sqrt(dot(axis, axis) + reals(tiny));
    std::array<Pair, Channels> unit;
    for (std::size_t c = 0; c < Channels; ++c) {
        unit[c] = round_to_pair(axis[c] * to_unit);
    }
    return unit;
}

/// A colour's dot product with `direction` (in units of 1/32768), in 32nds.
template <std::size_t Channels>
HWY_INLINE Plane project(const Texels<Channels>& texels, const std::array<Pair, Channels>& direction) {
    Plane positions;
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < 8; ++i) {
        positions[i] = scale(hn::ShiftLeft<5>(texels[0][i]), direction[0]);
        for (std::size_t c = 1; c < Channels; ++c) {
            positions[i] += scale(hn::ShiftLeft<5>(texels[c][i]), direction[c]);
        }
    }
    return positions;
}

/// Squared distances from the mean, summed over texels and split in two.
struct Spread {
    /// Along the principal axis. Indices quantise this part.
    Real along;
    /// Away from it. No choice of indices removes this part.
    Real across;

    HWY_INLINE Spread operator+(const Spread& other) const {
        return {.along = along + other.along, .across = across + other.across};
    }
};

template <std::size_t Channels>
HWY_INLINE Spread spread_of(const Symmetric<Channels>& scatter) {
    Real total = scatter[0, 0];
    if constexpr (Channels == 1) return {.along = total, .across = reals(0)};
    for (std::size_t c = 1; c < Channels; ++c) {
        total += scatter[c, c];
    }
    const Vector<Channels> axis = rough_axis(scatter);
    const Real along = dot(axis, multiply(scatter, axis)) / (dot(axis, axis) + reals(tiny));
    return {.along = along, .across = hn::Max(total - along, reals(0))};
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
