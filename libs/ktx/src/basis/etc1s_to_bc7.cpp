// ETC1S to BC7, with a block in each SIMD lane. A line is fitted to the block's four colours, each counting as often as
// its selector uses it. Mode 5 stores that line, and one for alpha, with indices of 2 bits. Where those space an opaque
// block's colours badly, mode 6 stores it with indices of 4.
//
// An ETC1S block has one coarse hue, so hue changes in visible steps from block to block. Its four neighbours say what
// was lost. Nearby, hue tends to follow brightness, as the guided filter has it (He, Sun and Tang, "Guided Image
// Filtering", 2010), which tilts the line. And a small step in hue is more likely rounding than an edge, as the
// bilateral filter has it (Tomasi and Manduchi, "Bilateral Filtering for Gray and Color Images", 1998), which shifts
// it.
#include "basis/etc1s_to_bc7.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "basis/etc1s_to_bc7.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace galley::ktx::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> real_tag;
constexpr hn::ScalableTag<std::int32_t> int_tag;
constexpr hn::ScalableTag<std::uint32_t> bits_tag;
constexpr std::size_t lanes = hn::MaxLanes(real_tag);

using Real = hn::Vec<decltype(real_tag)>;
using Bits = hn::Vec<decltype(bits_tag)>;
using Choice = hn::Mask<decltype(real_tag)>;
using Color = std::array<Real, 3>;
/// A number for each of a selector's four values.
using Four = std::array<Real, 4>;
using Words = std::array<Bits, 4>;

HWY_INLINE Real reals(float value) {
    return hn::Set(real_tag, value);
}

HWY_INLINE Bits bits(std::uint32_t value) {
    return hn::Set(bits_tag, value);
}

HWY_INLINE Real to_real(Bits whole) {
    return hn::ConvertTo(real_tag, hn::BitCast(int_tag, whole));
}

HWY_INLINE Bits to_bits(Real whole) {
    return hn::BitCast(bits_tag, hn::ConvertInRangeTo(int_tag, whole));
}

/// Adding 1.5 * 2^23 leaves a float no bits for a fraction.
HWY_INLINE Real nearest(Real value) {
    return value + reals(12582912.0f) - reals(12582912.0f);
}

HWY_INLINE Bits field(Bits word, int first, int count) {
    return hn::ShiftRightSame(word, first) & bits((1u << count) - 1);
}

HWY_INLINE Bits choose(Choice which, Bits yes, Bits no) {
    return hn::IfThenElse(hn::RebindMask(bits_tag, which), yes, no);
}

HWY_INLINE Real dot(const Four& a, const Four& b) {
    return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]);
}

HWY_INLINE Real brightness_of(const Color& color) {
    return (color[0] + color[2]) * reals(0.25f) + color[1] * reals(0.5f);
}

/// A vector's worth of ETC1S blocks.
struct Blocks {
    [[nodiscard]] HWY_INLINE Four values(int channel) const {
        const Bits stored = field(endpoints, 5 * channel, 5);
        const Real base = to_real(hn::ShiftLeft<3>(stored) | hn::ShiftRight<2>(stored));
        const Real near = to_real(field(endpoints, 16, 8));
        const Real far = to_real(hn::ShiftRight<24>(endpoints));
        return {hn::Max(base - far, reals(0)), hn::Max(base - near, reals(0)), hn::Min(base + near, reals(255)),
                hn::Min(base + far, reals(255))};
    }

    /// The part of the texels that have each value.
    [[nodiscard]] HWY_INLINE Four shares() const {
        Four shares;
        for (int s = 0; s < 4; ++s) shares[s] = to_real(field(counts, 8 * s, 8)) * reals(1.0f / 16);
        return shares;
    }

    Bits endpoints;
    Bits selectors;
    Bits counts;
};

/// A row of blocks with their codebook entries in place. Column `x` is at `x + 1`, and the first and last are repeated
/// beyond the row's ends.
class Row {
public:
    explicit Row(std::size_t columns)
        : stride_(hwy::RoundUpTo(columns, lanes) + lanes), words_(3 * stride_), means_(3 * stride_) {}

    void look_up(const PackedCodebooks& codebooks, std::span<const Etc1sBlock> blocks) {
        std::uint32_t* const words = words_.data();
        const std::size_t stride = stride_;
        const auto place = [&](std::size_t at, Etc1sBlock block) {
            const PackedCodebooks::Selector selector = codebooks.selectors[block.selector];
            words[at] = codebooks.endpoints[block.endpoint];
            words[stride + at] = selector.values;
            words[2 * stride + at] = selector.counts;
        };
        place(0, blocks.front());
        for (std::size_t x = 0; x < blocks.size(); ++x) place(x + 1, blocks[x]);
        place(blocks.size() + 1, blocks.back());
    }

    void find_means() {
        for (std::size_t at = 0; at < stride_; at += lanes) {
            const Blocks some = blocks(at);
            const Four shares = some.shares();
            for (int c = 0; c < 3; ++c) hn::StoreU(dot(shares, some.values(c)), real_tag, &means_[c * stride_ + at]);
        }
    }

    [[nodiscard]] HWY_INLINE Blocks blocks(std::size_t at) const {
        return {.endpoints = hn::LoadU(bits_tag, &words_[at]),
                .selectors = hn::LoadU(bits_tag, &words_[stride_ + at]),
                .counts = hn::LoadU(bits_tag, &words_[2 * stride_ + at])};
    }

    [[nodiscard]] HWY_INLINE Color means(std::size_t at) const {
        return {hn::LoadU(real_tag, &means_[at]), hn::LoadU(real_tag, &means_[stride_ + at]),
                hn::LoadU(real_tag, &means_[2 * stride_ + at])};
    }

private:
    std::size_t stride_;
    std::vector<std::uint32_t> words_;
    std::vector<float> means_;
};

/// What a block's neighbours say about its hue. The constants were fitted to photographs, flat art and material maps.
class Tint {
public:
    HWY_INLINE Tint(const Color& mean, const std::array<Color, 4>& neighbours, Real brightness_variance)
        : shift_{reals(0), reals(0), reals(0)}, tilt_(shift_) {
        // Neighbours that differ little, beside the block's own contrast, say little about the tilt.
        Real spread = reals(80) + reals(2) * brightness_variance;
        for (const Color& neighbour : neighbours) {
            Color hue{neighbour[0] - mean[0], neighbour[1] - mean[1], neighbour[2] - mean[2]};
            const Real brighter = brightness_of(hue);
            for (Real& channel : hue) channel -= brighter;
            const Real pull = reals(100) / (reals(500) + hue[0] * hue[0] + hue[1] * hue[1] + hue[2] * hue[2]);
            for (std::size_t c = 0; c < 3; ++c) {
                shift_[c] += hue[c] * pull;
                tilt_[c] += hue[c] * brighter;
            }
            spread += brighter * brighter;
        }
        const Real strength = reals(0.8f) / spread;
        for (Real& channel : tilt_) channel *= strength;
    }

    /// What to add to a channel of a colour that is `brighter` than the block's mean.
    [[nodiscard]] HWY_INLINE Real at(std::size_t channel, Real brighter) const {
        return shift_[channel] + tilt_[channel] * brighter;
    }

private:
    Color shift_;
    Color tilt_;
};

/// Where each of four rising values lies, from 0 at the least that a block uses to 1 at the greatest.
struct Places {
    HWY_INLINE Places(const Four& values, const Four& shares) {
        Real least = values[3];
        Real greatest = values[0];
        for (std::size_t s = 1; s < 4; ++s) {
            least = hn::IfThenElse(shares[3 - s] > reals(0), values[3 - s], least);
            greatest = hn::IfThenElse(shares[s] > reals(0), values[s], greatest);
        }
        extent = greatest - least;
        const Real scale = reals(1) / hn::Max(extent, reals(0.25f));
        for (std::size_t s = 0; s < 4; ++s) along[s] = hn::Clamp((values[s] - least) * scale, reals(0), reals(1));
    }

    Four along;
    Real extent;
};

/// For each selector value: its BC7 index, and how far along the line that is.
struct Steps {
    HWY_INLINE Steps(const Four& along, float last_index) {
        for (std::size_t s = 0; s < 4; ++s) {
            indices[s] = nearest(along[s] * reals(last_index));
            weights[s] = nearest(indices[s] * reals(64 / last_index)) * reals(1.0f / 64);
        }
    }

    /// The mean squared error that the steps' spacing makes.
    [[nodiscard]] HWY_INLINE Real error(const Places& places, const Four& shares) const {
        Four squares;
        for (std::size_t s = 0; s < 4; ++s) {
            squares[s] = (places.along[s] - weights[s]) * (places.along[s] - weights[s]);
        }
        return dot(shares, squares) * places.extent * places.extent;
    }

    HWY_INLINE void take(Choice which, const Steps& other) {
        for (std::size_t s = 0; s < 4; ++s) {
            indices[s] = hn::IfThenElse(which, other.indices[s], indices[s]);
            weights[s] = hn::IfThenElse(which, other.weights[s], weights[s]);
        }
    }

    Four indices;
    Four weights;
};

/// Least squares for the ends of a line, given its steps. The shares add up to 1.
class LineSolver {
public:
    HWY_INLINE LineSolver(const Steps& steps, const Four& shares) : mean_weight_(dot(shares, steps.weights)) {
        Four offsets;
        for (std::size_t s = 0; s < 4; ++s) {
            offsets[s] = steps.weights[s] - mean_weight_;
            to_rise_[s] = shares[s] * offsets[s];
        }
        const Real variance = dot(to_rise_, offsets);
        const Real scale = reals(1) / hn::Max(variance, reals(1e-9f));
        for (Real& factor : to_rise_) factor *= scale;
        const Real mean_square = variance + mean_weight_ * mean_weight_;
        follow_ = (mean_weight_ - mean_square) / hn::Max(mean_square, reals(1e-9f));
    }

    [[nodiscard]] HWY_INLINE std::array<Real, 2> ends(const Four& values, Real mean) const {
        const Real rise = dot(to_rise_, {values[0] - mean, values[1] - mean, values[2] - mean, values[3] - mean});
        const Real first = mean - rise * mean_weight_;
        return {first, first + rise};
    }

    /// How far the second end should rise for each level that rounding took from the first.
    [[nodiscard]] HWY_INLINE Real follow() const { return follow_; }

private:
    Real mean_weight_;
    Four to_rise_;
    Real follow_;
};

/// A line as BC7 stores it, whose first texel's index has no top bit.
template <std::size_t Channels>
struct StoredLine {
    HWY_INLINE StoredLine(const std::array<std::array<Real, 2>, Channels>& line_ends, const Steps& steps,
                          Real last_index, Bits selectors) {
        const Choice odd = hn::RebindMask(real_tag, hn::TestBit(selectors, bits(1)));
        const Real first = hn::IfThenElse(hn::RebindMask(real_tag, hn::TestBit(selectors, bits(2))),
                                          hn::IfThenElse(odd, steps.indices[3], steps.indices[2]),
                                          hn::IfThenElse(odd, steps.indices[1], steps.indices[0]));
        const Choice swapped = first + first > last_index;
        for (std::size_t s = 0; s < 4; ++s) {
            indices[s] = to_bits(hn::IfThenElse(swapped, last_index - steps.indices[s], steps.indices[s]));
        }
        for (std::size_t i = 0; i < 2 * Channels; ++i) {
            ends[i] = to_bits(hn::IfThenElse(swapped, line_ends[i / 2][1 - i % 2], line_ends[i / 2][i % 2]));
        }
    }

    /// Replaces each selector value with its index. `ones` has the lowest bit of each.
    [[nodiscard]] HWY_INLINE Bits indices_for(Bits values, std::uint32_t ones) const {
        const Bits low = values & bits(ones);
        const Bits high = hn::ShiftRight<1>(values) & bits(ones);
        const Bits both = low & high;
        return (bits(ones) ^ (low | high)) * indices[0] | (low ^ both) * indices[1] | (high ^ both) * indices[2] |
               both * indices[3];
    }

    /// 31 bits.
    [[nodiscard]] HWY_INLINE Bits narrow_indices(Bits selectors) const {
        const Bits all = indices_for(selectors, 0x55555555);
        return hn::ShiftRight<1>(all) | (all & bits(1));
    }

    /// For the eight texels of 16 bits of a selector.
    [[nodiscard]] HWY_INLINE Bits wide_indices(Bits half) const {
        half = (half | hn::ShiftLeft<8>(half)) & bits(0x00FF00FF);
        half = (half | hn::ShiftLeft<4>(half)) & bits(0x0F0F0F0F);
        return indices_for(half | hn::ShiftLeft<2>(half), 0x11111111);
    }

    /// Both of the first channel, then of the next.
    std::array<Bits, 2 * Channels> ends;
    std::array<Bits, 4> indices;
};

/// Mode 5's fields for alpha.
struct Alpha {
    Bits ends;
    Bits indices;
};

/// The slice is grey. If it is not quite, other transcoders read its green.
HWY_INLINE Alpha fit_alpha(const Blocks& blocks) {
    const Four values = blocks.values(1);
    const Four shares = blocks.shares();
    const Places places(values, shares);
    const Steps steps(places.along, 3);
    const LineSolver solver(steps, shares);
    const auto [first, second] = solver.ends(values, dot(shares, values));
    // What is clear or opaque stays so. It has an end to itself, or both if the block is plain.
    Four clear;
    Four opaque;
    for (std::size_t s = 0; s < 4; ++s) {
        clear[s] = hn::IfThenElseZero(values[s] == reals(0), reals(1));
        opaque[s] = hn::IfThenElseZero(values[s] == reals(255), reals(1));
    }
    const Real low = hn::IfThenZeroElse(dot(shares, clear) > reals(0), hn::Clamp(nearest(first), reals(0), reals(255)));
    const Real high =
        hn::IfThenElse(dot(shares, opaque) > reals(0), reals(255),
                       hn::Clamp(nearest(second + (first - low) * solver.follow()), reals(0), reals(255)));
    const StoredLine<1> line({{{low, high}}}, steps, reals(3), blocks.selectors);
    return {.ends = line.ends[0] | hn::ShiftLeft<8>(line.ends[1]), .indices = line.narrow_indices(blocks.selectors)};
}

/// The seven bits that are stored for each end. Mode 5 repeats the top one below them, and mode 6 has a P-bit there,
/// which must be set for alpha to be 255.
HWY_INLINE std::array<Real, 2> round_ends(Real first, Real second, Real follow, Choice in_mode_6) {
    const Real scale = hn::IfThenElse(in_mode_6, reals(0.5f), reals(127.0f / 255));
    const Real offset = hn::IfThenElseZero(in_mode_6, reals(0.5f));
    const auto stored = [&](Real end)
                            HWY_ATTR { return hn::Clamp(nearest(end * scale - offset), reals(0), reals(127)); };
    const Real low = stored(first);
    const Real decoded = low + low + hn::IfThenElseZero(hn::Or(in_mode_6, low >= reals(64)), reals(1));
    return {low, stored(second + (first - decoded) * follow)};
}

HWY_INLINE Words pack(const StoredLine<3>& color, Bits selectors, const Alpha& alpha, Choice in_mode_6) {
    const auto channel = [&](std::size_t c)
                             HWY_ATTR { return color.ends[2 * c] | hn::ShiftLeft<7>(color.ends[2 * c + 1]); };
    const Bits red_green = channel(0) | hn::ShiftLeft<14>(channel(1));
    const Bits narrow = color.narrow_indices(selectors);
    Words words{bits(1 << 5) | hn::ShiftLeft<8>(red_green),
                hn::ShiftRight<24>(red_green) | hn::ShiftLeft<4>(channel(2)) | hn::ShiftLeft<18>(alpha.ends),
                hn::ShiftRight<14>(alpha.ends) | hn::ShiftLeft<2>(narrow),
                hn::ShiftRight<30>(narrow) | hn::ShiftLeft<1>(alpha.indices)};
    if (hn::AllFalse(real_tag, in_mode_6)) return words;
    const Bits top = color.wide_indices(selectors & bits(0xFFFF));
    const Words mode_6{bits(1 << 6) | hn::ShiftLeft<7>(red_green),
                       hn::ShiftRight<25>(red_green) | hn::ShiftLeft<3>(channel(2)) | bits(~0u << 17),
                       (top + (top & bits(7))) | bits(1), color.wide_indices(hn::ShiftRight<16>(selectors))};
    for (std::size_t i = 0; i < 4; ++i) words[i] = choose(in_mode_6, mode_6[i], words[i]);
    return words;
}

HWY_INLINE Words fit_blocks(const Blocks& blocks, const Color& mean, const std::array<Color, 4>& neighbours,
                            const Alpha& alpha) {
    const std::array values{blocks.values(0), blocks.values(1), blocks.values(2)};
    const Four shares = blocks.shares();
    Four brighter;
    Four squares;
    for (std::size_t s = 0; s < 4; ++s) {
        brighter[s] = brightness_of({values[0][s], values[1][s], values[2][s]}) - brightness_of(mean);
        squares[s] = brighter[s] * brighter[s];
    }
    Places places(brighter, shares);
    // Ends of seven bits meet every plain colour a third of the way between them.
    const Choice is_plain = places.extent == reals(0);
    for (Real& along : places.along) along = hn::IfThenElse(is_plain, reals(1.0f / 3), along);

    Steps steps(places.along, 3);
    const Steps fine(places.along, 15);
    const Choice in_mode_6 = hn::And(steps.error(places, shares) > fine.error(places, shares) + reals(0.25f),
                                     hn::RebindMask(real_tag, alpha.ends == bits(0xFFFF)));
    steps.take(in_mode_6, fine);

    const LineSolver solver(steps, shares);
    const Tint tint(mean, neighbours, dot(shares, squares));
    const std::array end_brighter = solver.ends(brighter, reals(0));
    std::array<std::array<Real, 2>, 3> stored;
    for (std::size_t c = 0; c < 3; ++c) {
        std::array ends = solver.ends(values[c], mean[c]);
        for (std::size_t i = 0; i < 2; ++i) ends[i] += hn::IfThenZeroElse(is_plain, tint.at(c, end_brighter[i]));
        stored[c] = round_ends(ends[0], ends[1], solver.follow(), in_mode_6);
    }
    const StoredLine<3> color(stored, steps, hn::IfThenElse(in_mode_6, reals(15), reals(3)), blocks.selectors);
    return pack(color, blocks.selectors, alpha, in_mode_6);
}

/// `alphas` is null for an opaque image.
void transcode_row(const Row& above, const Row& row, const Row& below, const Row* alphas, std::span<std::byte> out) {
    const Alpha opaque{.ends = bits(0xFFFF), .indices = bits(0)};
    for (std::size_t x = 0; 16 * x < out.size(); x += lanes) {
        const Words words = fit_blocks(row.blocks(x + 1), row.means(x + 1),
                                       {row.means(x), row.means(x + 2), above.means(x + 1), below.means(x + 1)},
                                       alphas != nullptr ? fit_alpha(alphas->blocks(x + 1)) : opaque);
        const std::span rest = out.subspan(16 * x);
        std::array<std::uint32_t, 4 * lanes> spare;
        const bool fits = rest.size() >= sizeof spare;
        hn::StoreInterleaved4(words[0], words[1], words[2], words[3], bits_tag,
                              fits ? reinterpret_cast<std::uint32_t*>(rest.data()) : spare.data());
        if (!fits) std::memcpy(rest.data(), spare.data(), rest.size());
    }
}

void transcode_to_bc7(const PackedCodebooks& codebooks, const Etc1sImage& image) {
    const std::size_t columns = (image.width + 3) / 4;
    const std::size_t rows = image.first.size() / columns;
    std::array colors{Row(columns), Row(columns), Row(columns)};
    Row alphas(columns);
    const auto prepare = [&](std::size_t y) {
        colors[y % 3].look_up(codebooks, image.first.subspan(y * columns, columns));
        colors[y % 3].find_means();
    };
    prepare(0);
    for (std::size_t y = 0; y < rows; ++y) {
        if (y + 1 < rows) prepare(y + 1);
        if (!image.second.empty()) alphas.look_up(codebooks, image.second.subspan(y * columns, columns));
        transcode_row(colors[(y == 0 ? y : y - 1) % 3], colors[y % 3], colors[std::min(y + 1, rows - 1) % 3],
                      image.second.empty() ? nullptr : &alphas, image.out.subspan(16 * y * columns, 16 * columns));
    }
}

}  // namespace
}  // namespace galley::ktx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace galley::ktx {

HWY_EXPORT(transcode_to_bc7);

Etc1sToBc7::Etc1sToBc7(const Etc1sCodebooks& codebooks) {
    codebooks_.endpoints.reserve(codebooks.endpoints.size());
    for (const auto& [color, table] : codebooks.endpoints) {
        const auto modifier = [table](std::size_t s) { return static_cast<std::uint32_t>(etc1_modifiers[table][s]); };
        codebooks_.endpoints.push_back(color[0] | color[1] << 5 | color[2] << 10 | modifier(2) << 16 |
                                       modifier(3) << 24);
    }
    codebooks_.selectors.reserve(codebooks.selectors.size());
    for (const Etc1sSelector selector : codebooks.selectors) {
        std::uint32_t counts = 0;
        for (unsigned texel = 0; texel < 16; ++texel) counts += 1u << 8 * (selector >> 2 * texel & 3);
        codebooks_.selectors.push_back({.values = selector, .counts = counts});
    }
}

void Etc1sToBc7::operator()(const Etc1sImage& image) const {
    HWY_DYNAMIC_DISPATCH(transcode_to_bc7)(codebooks_, image);
}

}  // namespace galley::ktx
#endif
