// The choices that a UASTC block carries so that transcoding it to ETC needs no search. Each is found by trying every
// table on the base colours that the transcoder will derive.
#if defined(GALLEY_TEXTURE_BLOCK_ETC_HINTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_ETC_HINTS_INL
#undef GALLEY_TEXTURE_BLOCK_ETC_HINTS_INL
#else
#define GALLEY_TEXTURE_BLOCK_ETC_HINTS_INL
#endif

#include "block/lanes-inl.hpp"
#include "galley/ktx/etc_tables.hpp"
#include "galley/ktx/uastc_tables.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

/// The hints with the least error so far.
struct BestHints {
    Int hints;
    Int error;

    static HWY_INLINE BestHints none() { return {.hints = ints(0), .error = ints(INT32_MAX)}; }

    HWY_INLINE void keep_better(Int other_hints, Int other_error) {
        hints = hn::IfThenElse(other_error < error, other_hints, hints);
        error = hn::Min(error, other_error);
    }
};

HWY_INLINE Pair clamp_byte(Pair value) {
    return hn::Clamp(value, pairs(0), pairs(255));
}

HWY_INLINE Pair expand_five_bits(Pair stored) {
    return hn::ShiftLeft<3>(stored) | hn::ShiftRight<2>(stored);
}

/// The eight texels of half a block, for red, green and blue.
using HalfBlock = std::array<std::array<Pair, 4>, 3>;
/// Each channel is in both halves of its lane.
using BaseColor = std::array<Pair, 3>;

HWY_INLINE HalfBlock half_block(const Texels<4>& texels, bool flipped, std::size_t half) {
    HalfBlock part;
    for (std::size_t c = 0; c < 3; ++c) {
        for (std::size_t i = 0; i < 4; ++i) {
            const Plane& plane = texels[c];
            if (flipped) {
                part[c][i] =
                    half == 0 ? join(plane[i], plane[i + 4]) : join(swap_halves(plane[i]), swap_halves(plane[i + 4]));
            } else {
                part[c][i] = plane[2 * half + i % 2 + i / 2 * 4];
            }
        }
    }
    return part;
}

/// The table that suits a half best, with three times the squared error. A modifier moves all channels alike, so the
/// error is what a change of brightness cannot remove, plus the distance to the nearest of four brightnesses.
HWY_NOINLINE inline BestHints best_etc_table(const HalfBlock& texels, const BaseColor& base) {
    std::array<Pair, 4> brightness;
    Int tint_error = ints(0);
    for (std::size_t i = 0; i < 4; ++i) {
        brightness[i] = texels[0][i] + texels[1][i] + texels[2][i];
        const Pair offset = brightness[i] - (base[0] + base[1] + base[2]);
        for (std::size_t c = 0; c < 3; ++c) {
            tint_error += dot(texels[c][i] - base[c], (texels[c][i] - base[c]) * pairs(3));
        }
        tint_error -= dot(offset, offset);
    }
    auto best = BestHints::none();
    for (int table = 0; const auto& modifiers : ktx::etc1_modifiers) {
        std::array<Pair, 4> misses{pairs(INT16_MAX), pairs(INT16_MAX), pairs(INT16_MAX), pairs(INT16_MAX)};
        for (const int modifier : modifiers) {
            const Pair level = clamp_byte(base[0] + pairs(modifier)) + clamp_byte(base[1] + pairs(modifier)) +
                               clamp_byte(base[2] + pairs(modifier));
            for (std::size_t i = 0; i < 4; ++i) misses[i] = hn::Min(misses[i], hn::Abs(brightness[i] - level));
        }
        Int error = tint_error;
        for (const Pair miss : misses) error += dot(miss, miss);
        best.keep_better(ints(table++), error);
    }
    return best;
}

/// A half's mean colour in steps from 0 to `limit`. With a bias, even the neutral one, the limits are out of reach.
HWY_INLINE BaseColor stored_mean(const HalfBlock& texels, int limit, Pair biased) {
    BaseColor mean;
    for (std::size_t c = 0; c < 3; ++c) {
        const Pair sum = (texels[c][0] + texels[c][1]) + (texels[c][2] + texels[c][3]);
        const Pair margin = biased & pairs(1);
        mean[c] = hn::Clamp(scale(sum + swap_halves(sum), pairs((limit * 32768 + 1020) / 2040)), margin,
                            pairs(limit) - margin);
    }
    return mean;
}

using HalfBlocks = std::array<HalfBlock, 2>;

/// The hints but for the flip bit, with `bias`: one of those that move both halves by its digits in base 3, less 1.
HWY_NOINLINE inline BestHints etc_hints_with(const HalfBlocks& parts, int bias, Pair biased) {
    const std::array moves{bias % 3 - 1, bias / 3 % 3 - 1, bias / 9 - 1};
    const std::array fine{stored_mean(parts[0], 31, biased), stored_mean(parts[1], 31, biased)};
    Pair differential = pairs(-1);
    for (std::size_t c = 0; c < 3; ++c) {
        differential &= where(fine[1][c] == hn::Clamp(fine[1][c], fine[0][c] - pairs(4), fine[0][c] + pairs(3)));
    }
    BestHints both{.hints = (as_int(differential) & ints(2)) | (as_int(biased) & ints(bias << 8)), .error = ints(0)};
    for (std::size_t half = 0; half < 2; ++half) {
        BaseColor base = stored_mean(parts[half], 15, biased);
        for (std::size_t c = 0; c < 3; ++c) {
            const Pair move = biased & pairs(moves[c]);
            base[c] = select(differential, expand_five_bits(fine[half][c] + move), (base[c] + move) * pairs(17));
        }
        const BestHints table = best_etc_table(parts[half], base);
        both.hints |= hn::ShiftLeftSame(table.hints, half == 0 ? 2 : 5);
        both.error += table.error;
    }
    return both;
}

/// The flip bit, the differential bit, the two tables and, where `biased` is set, the bias.
HWY_INLINE Int etc_hints(const Texels<4>& texels, Pair biased) {
    HalfBlocks parts{half_block(texels, false, 0), half_block(texels, false, 1)};
    const HalfBlocks flipped_parts{half_block(texels, true, 0), half_block(texels, true, 1)};
    BestHints best = etc_hints_with(parts, ktx::uastc_neutral_bias, biased);
    const BestHints flipped = etc_hints_with(flipped_parts, ktx::uastc_neutral_bias, biased);
    const Pair flip = where(flipped.error < best.error);
    best.keep_better(flipped.hints, flipped.error);
    for (std::size_t half = 0; half < 2; ++half) {
        for (std::size_t c = 0; c < 3; ++c) {
            for (std::size_t i = 0; i < 4; ++i) {
                parts[half][c][i] = select(flip, flipped_parts[half][c][i], parts[half][c][i]);
            }
        }
    }
    // Darker, brighter, and more blue, which lets a normal map's blue reach 255.
    for (const int bias : {0, 26, 22}) {
        const BestHints other = etc_hints_with(parts, bias, biased);
        best.keep_better(other.hints, other.error);
    }
    return best.hints | (as_int(flip) & ints(1));
}

/// For blocks of one colour, the whole of a differential ETC block: its table, its index and its colour.
HWY_INLINE Int solid_etc_hints(const Texels<4>& texels) {
    auto best = BestHints::none();
    for (int choice = 0; choice < 32; ++choice) {
        const Pair modifier = pairs(ktx::etc1_modifiers[choice % 8][choice / 8]);
        Int hints = ints(1 | choice << 1);
        Int error = ints(0);
        for (int c = 0; c < 3; ++c) {
            const Pair stored = scale(clamp_byte(texels[c][0] - modifier), pairs(31 * 32768 / 255));
            const Pair miss = clamp_byte(expand_five_bits(stored) + modifier) - texels[c][0];
            hints |= hn::ShiftLeftSame(low_half(stored), 6 + 5 * c);
            error += dot(miss, miss);
        }
        best.keep_better(hints, error);
    }
    return best.hints;
}

/// EAC's table, with its multiplier above it.
HWY_INLINE Int eac_hints(const Plane& alphas) {
    const Range range = range_of(alphas, AllTexels{});
    const Pair length = range.greatest - range.least;
    const auto varies = high_half(length) > ints(0);
    auto best = BestHints::none();
    for (int table = 0; table < 16 && !hn::AllFalse(int_tag, varies); ++table) {
        const auto& modifiers = ktx::eac_modifiers[table];
        const int span = modifiers[7] - modifiers[3];
        const Pair multiplier = hn::Clamp(scale(length, pairs(32768 / span)), pairs(1), pairs(15));
        const Pair base = range.least + scale(length, pairs(-modifiers[3] * 32768 / span));
        Plane misses;
        misses.fill(pairs(255));
        for (const int modifier : modifiers) {
            const Pair level = clamp_byte(base + multiplier * pairs(modifier));
            for (std::size_t i = 0; i < 8; ++i) misses[i] = hn::Min(misses[i], hn::Abs(alphas[i] - level));
        }
        best.keep_better(hn::ShiftLeft<4>(low_half(multiplier)) | ints(table), dot(misses, misses));
    }
    return hn::IfThenElse(varies, best.hints, ints(ktx::uastc_constant_eac_hints));
}

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
