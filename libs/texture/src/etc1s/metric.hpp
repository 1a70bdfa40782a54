// How the ETC1S encoder measures error. Everything is a whole number, so no order of adding changes a result.
#pragma once

#include <array>
#include <cstdint>

#include "galley/ktx/etc1s.hpp"
#include "galley/texture/etc1s_encoder.hpp"

namespace galley::texture::etc1s {

using Rgb = std::array<int, 3>;

/// For each selector value: the sums of red, green and blue over the texels that have it, and their number.
template <class Number>
using SelectorSums = std::array<std::array<Number, 4>, 4>;

/// For each of an endpoint's colours, four terms whose product with (red, green, blue, 1) is the error of showing that
/// texel as this colour, less the texel's own Metric::square.
using Palette = SelectorSums<std::int32_t>;

/// The error of a difference d is d'Gd. The entries of G add up to at most 128, which keeps a texel's terms, and every
/// partial sum of them, exact in a float.
class Metric {
public:
    explicit Metric(Etc1sMetric kind) : matrix_(matrices[static_cast<std::size_t>(kind)]) {}

    [[nodiscard]] Rgb times(const Rgb& v) const { return {dot(matrix_[0], v), dot(matrix_[1], v), dot(matrix_[2], v)}; }
    [[nodiscard]] int square(const Rgb& v) const { return dot(v, times(v)); }
    [[nodiscard]] const std::array<Rgb, 3>& matrix() const { return matrix_; }

    [[nodiscard]] Palette palette(const ktx::Etc1sEndpoint& endpoint) const {
        Palette palette;
        for (std::size_t s = 0; s < 4; ++s) {
            const Rgb color{endpoint.value(0, s), endpoint.value(1, s), endpoint.value(2, s)};
            const Rgb weighted = times(color);
            palette[s] = {-2 * weighted[0], -2 * weighted[1], -2 * weighted[2], dot(color, weighted)};
        }
        return palette;
    }

    [[nodiscard]] static int dot(const Rgb& a, const Rgb& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

private:
    /// Colour is the square of 2R + 5G + B, plus 12 times that of each channel.
    static constexpr std::array<std::array<Rgb, 3>, 3> matrices{{{{{16, 10, 2}, {10, 37, 5}, {2, 5, 13}}},
                                                                 {{{32, 0, 0}, {0, 32, 0}, {0, 0, 32}}},
                                                                 {{{42, 0, 0}, {0, 42, 0}, {0, 0, 12}}}}};

    std::array<Rgb, 3> matrix_;
};

/// The error of the texels that were summed, less their squares.
template <class Number>
[[nodiscard]] Number error_of(const Palette& palette, const SelectorSums<Number>& sums) {
    Number error = 0;
    for (std::size_t s = 0; s < 4; ++s) {
        for (std::size_t term = 0; term < 4; ++term) error += palette[s][term] * sums[s][term];
    }
    return error;
}

}  // namespace galley::texture::etc1s
