#include "mips/coverage.hpp"

#include <array>
#include <cmath>

namespace galley::texture {
namespace {

/// About the error that BC7 makes in the alpha of a busy block.
constexpr int margin = 8;

/// For each alpha, how many texels have that or more.
using Tally = std::array<std::size_t, 257>;

Tally tally_alpha(const ktx::Image& mip) {
    Tally at_least{};
    for (std::size_t at = 3; at < mip.rgba.size(); at += 4) ++at_least[mip.rgba[at]];
    for (std::size_t alpha = 256; alpha-- > 0;) at_least[alpha] += at_least[alpha + 1];
    return at_least;
}

/// The alpha nearest to `cutoff` whose texels include the last that should pass. Zero never passes.
int find_pivot(const Tally& at_least, int cutoff, std::size_t passing) {
    int pivot = cutoff;
    while (pivot < 255 && at_least[pivot + 1] > passing) ++pivot;
    while (pivot > 1 && at_least[pivot] < passing) --pivot;
    return pivot;
}

}  // namespace

void restore_coverage(ktx::Image& mip, std::uint8_t cutoff, double coverage) {
    const Tally at_least = tally_alpha(mip);
    const auto passing = static_cast<std::size_t>(std::llround(coverage * static_cast<double>(at_least[0])));
    const int pivot = find_pivot(at_least, cutoff, passing);
    const int most_failing = std::max(cutoff - 1 - margin, 0);
    const int least_passing = std::min(cutoff + margin, 255);

    std::array<std::uint8_t, 256> remapped{};
    for (int alpha = 0; alpha < 255; ++alpha) {
        remapped[alpha] = static_cast<std::uint8_t>(
            alpha < pivot ? alpha * most_failing / pivot
                          : least_passing + (alpha - pivot) * (255 - least_passing) / (255 - pivot));
    }
    remapped[255] = 255;

    const std::size_t ties = at_least[pivot] - at_least[pivot + 1];
    const std::size_t passing_ties = std::min(ties, passing - std::min(passing, at_least[pivot + 1]));
    std::size_t credit = 0;
    for (std::size_t at = 3; at < mip.rgba.size(); at += 4) {
        std::uint8_t& alpha = mip.rgba[at];
        const bool is_tie = alpha == pivot;
        alpha = remapped[alpha];
        if (!is_tie) continue;
        credit += passing_ties;
        if (credit >= ties) {
            credit -= ties;
        } else {
            alpha = static_cast<std::uint8_t>(most_failing);
        }
    }
}

}  // namespace galley::texture
