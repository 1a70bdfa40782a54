// An endpoint is fitted to the target format when a block first uses it, and a selector's bits are moved to their
// places beforehand, so a block costs two look-ups and a few multiplications. The block layouts are those of the
// Khronos Data Format Specification. BC7 has a file of its own.
#include "basis/etc1s_transcoder.hpp"

#include <bit>
#include <cstring>
#include <numeric>

#include "astc_sequence.hpp"
#include "basis/etc1s_to_bc7.hpp"
#include "basis/palette_fit.hpp"

namespace galley::ktx {
namespace {

constexpr std::size_t red = 0;
/// The second slice is grey. If it is not quite, other transcoders read its green.
constexpr std::size_t green = 1;

/// What one slice gives to a block: colour, or one channel.
class Plane {
public:
    /// An endpoint in the target's terms.
    struct Fit {
        /// At most 48 bits.
        std::uint64_t ends = 0;
        IndexMap indices{};
    };
    using Fitter = std::move_only_function<Fit(const Etc1sEndpoint&, SelectorRange)>;

    struct Bits {
        std::uint64_t ends = 0;
        std::uint64_t indices = 0;
    };

    /// `place(texel)` is the position of the lowest bit of a texel's index.
    template <class Place>
    Plane(const Etc1sCodebooks& codebooks, Place place, Fitter fitter)
        : endpoints_(codebooks.endpoints),
          fitter_(std::move(fitter)),
          fits_(endpoints_.size() * SelectorRange::count, unknown) {
        // For each two texels, their values in place.
        std::array<std::array<std::uint64_t, 16>, 8> pairs{};
        for (unsigned pair = 0; pair < 8; ++pair) {
            for (std::uint64_t both = 0; both < 16; ++both) {
                pairs[pair][both] = both % 4 << place(2 * pair) | both / 4 << place(2 * pair + 1);
            }
            ones_ |= pairs[pair][5];
        }
        selectors_.reserve(codebooks.selectors.size());
        for (const Etc1sSelector selector : codebooks.selectors) {
            std::uint64_t placed = 0;
            for (unsigned pair = 0; pair < 8; ++pair) placed |= pairs[pair][selector >> 4 * pair & 15];
            const SelectorRange range = SelectorRange::of(selector);
            selectors_.push_back(
                {.placed = placed, .range = range, .range_number = static_cast<std::uint8_t>(range.number())});
        }
    }

    Bits operator()(Etc1sBlock block) {
        const Selector& selector = selectors_[block.selector];
        std::uint64_t& fit = fits_[block.endpoint * SelectorRange::count + selector.range_number];
        if (fit == unknown) {
            fit = packed_fit(endpoints_[block.endpoint], selector.range);
        }
        // A mark at each texel that has a value, times that value's index.
        const std::uint64_t low = selector.placed & ones_;
        const std::uint64_t high = selector.placed >> 1 & ones_;
        const std::uint64_t both = low & high;
        return {.ends = fit >> 16,
                .indices = (ones_ ^ (low | high)) * (fit & 15) | (low ^ both) * (fit >> 4 & 15) |
                           (high ^ both) * (fit >> 8 & 15) | both * (fit >> 12 & 15)};
    }

private:
    static constexpr std::uint64_t unknown = ~0ULL;

    [[gnu::noinline]] std::uint64_t packed_fit(const Etc1sEndpoint& endpoint, SelectorRange range) {
        const auto [ends, indices] = fitter_(endpoint, range);
        return ends << 16 | indices[3] << 12 | indices[2] << 8 | indices[1] << 4 | indices[0];
    }

    struct Selector {
        std::uint64_t placed = 0;
        SelectorRange range;
        std::uint8_t range_number = 0;
    };

    std::span<const Etc1sEndpoint> endpoints_;
    Fitter fitter_;
    /// The ends, and four bits for each index.
    std::vector<std::uint64_t> fits_;
    std::vector<Selector> selectors_;
    std::uint64_t ones_ = 0;
};

void store(const Etc1sImage& image, std::size_t word, std::uint64_t bits) {
    std::memcpy(&image.out[word * sizeof bits], &bits, sizeof bits);
}

/// A byte for both ends of the first channel, then of the next.
std::uint64_t packed_ends(const RampFit& fit) {
    std::uint64_t packed = 0;
    for (unsigned i = 0; i < 6; ++i) packed |= std::uint64_t{fit.ends[i / 2][i % 2]} << 8 * i;
    return packed;
}

// RGBA8

Etc1sTranscoder to_rgba8(const Etc1sCodebooks& codebooks) {
    std::vector<std::array<std::uint32_t, 4>> palettes(codebooks.endpoints.size());
    for (std::size_t i = 0; i < palettes.size(); ++i) {
        const Etc1sEndpoint& endpoint = codebooks.endpoints[i];
        for (std::size_t s = 0; s < 4; ++s) {
            palettes[i][s] = endpoint.value(0, s) | endpoint.value(1, s) << 8 | endpoint.value(2, s) << 16 | 0xFF000000;
        }
    }
    return [&codebooks, palettes = std::move(palettes)](const Etc1sImage& image) {
        const std::size_t stride = image.width * 4;
        const std::size_t columns = (image.width + 3) / 4;
        for (std::size_t y = 0; y * stride < image.out.size(); ++y) {
            const auto four_texels = [&](Etc1sBlock block) {
                const std::uint32_t values = codebooks.selectors[block.selector] >> 8 * (y % 4);
                const auto& palette = palettes[block.endpoint];
                return std::array{palette[values & 3], palette[values >> 2 & 3], palette[values >> 4 & 3],
                                  palette[values >> 6 & 3]};
            };
            for (std::size_t x = 0; x < columns; ++x) {
                std::array texels = four_texels(image.first[y / 4 * columns + x]);
                if (!image.second.empty()) {
                    const std::array greys = four_texels(image.second[y / 4 * columns + x]);
                    for (std::size_t i = 0; i < 4; ++i) texels[i] &= greys[i] << 16 | 0x00FFFFFF;
                }
                std::byte* const out = &image.out[y * stride + 16 * x];
                if (16 * x + sizeof texels <= stride) {
                    std::memcpy(out, texels.data(), sizeof texels);
                } else {
                    std::memcpy(out, texels.data(), stride - 16 * x);
                }
            }
        }
    };
}

// ASTC, with weights of 2 bits. One set of them leaves room for ends of 8 bits, which serves where alpha is constant.
// Elsewhere alpha takes a second set, and the ends have 48 levels.

constexpr AstcRange astc_fine_ends{.bits = 8};
constexpr AstcRange astc_coarse_ends{.radix = 3, .bits = 4};

/// The ends are the stored numbers, a byte each.
Plane astc_plane(const Etc1sCodebooks& codebooks, std::size_t first_channel, std::size_t channels, AstcRange range,
                 unsigned weight_stride) {
    std::vector<std::uint8_t> stored(range.size());
    std::ranges::iota(stored, std::uint8_t{0});
    std::ranges::sort(stored, {}, [range](int number) { return astc_endpoint(range, number); });
    Ramp ramp{.ends = stored, .weights = {0, 21 * 7, 43 * 7, 64 * 7}};
    for (std::uint8_t& end : ramp.ends) end = static_cast<std::uint8_t>(astc_endpoint(range, end));

    auto fit_astc = [fitter = RampFitter(std::move(ramp), first_channel, channels), stored, range](
                        const Etc1sEndpoint& endpoint, SelectorRange selectors) mutable {
        RampFit fit = fitter.fit(endpoint, selectors);
        int rise = 0;
        for (auto& [first, second] : fit.ends) {
            first = stored[first];
            second = stored[second];
            rise += astc_endpoint(range, second) - astc_endpoint(range, first);
        }
        // Ends that fall would mean blue contraction.
        if (rise < 0) {
            for (auto& [first, second] : fit.ends) std::swap(first, second);
            for (std::uint8_t& step : fit.steps) step ^= 3;
        }
        return Plane::Fit{.ends = packed_ends(fit), .indices = fit.steps};
    };
    return {codebooks, [weight_stride](unsigned texel) { return weight_stride * texel; }, std::move(fit_astc)};
}

/// A 4x4 grid of 2-bit weights, one subset, and direct RGBA ends.
constexpr std::uint64_t astc_rgba_header = 0x42 | 12 << 13;

BlockBits astc_with_constant_alpha(Plane::Bits color, std::uint64_t alpha_ends) {
    const std::uint64_t ends = color.ends | alpha_ends << 48;
    return {astc_rgba_header | ends << 17, ends >> 47 | reverse_bits(color.indices)};
}

BlockBits astc_with_alpha_plane(Plane::Bits color, Plane::Bits alpha) {
    constexpr std::uint64_t dual_plane = 1 << 10;
    constexpr std::uint64_t second_plane_is_alpha = 3ULL << 62;
    std::array<int, 8> ends{};
    for (std::size_t i = 0; i < ends.size(); ++i) {
        ends[i] = static_cast<std::uint8_t>((color.ends | alpha.ends << 48) >> 8 * i);
    }
    BlockPacker packer;
    packer.put(astc_rgba_header | dual_plane, 17);
    write_sequence(packer, astc_coarse_ends, ends);
    return {packer.bits()[0] | second_plane_is_alpha, reverse_bits(color.indices | alpha.indices << 2)};
}

Etc1sTranscoder to_astc(const Etc1sCodebooks& codebooks, bool has_alpha) {
    std::vector<Plane> planes;
    planes.push_back(astc_plane(codebooks, red, 3, astc_fine_ends, 2));
    if (has_alpha) {
        planes.push_back(astc_plane(codebooks, green, 1, astc_fine_ends, 2));
        planes.push_back(astc_plane(codebooks, red, 3, astc_coarse_ends, 4));
        planes.push_back(astc_plane(codebooks, green, 1, astc_coarse_ends, 4));
    }
    return [planes = std::move(planes)](const Etc1sImage& image) mutable {
        for (std::size_t x = 0; x < image.first.size(); ++x) {
            const std::uint64_t alpha_ends = image.second.empty() ? 0xFFFF : planes[1](image.second[x]).ends;
            const BlockBits bits = alpha_ends >> 8 == (alpha_ends & 0xFF)
                                       ? astc_with_constant_alpha(planes[0](image.first[x]), alpha_ends)
                                       : astc_with_alpha_plane(planes[2](image.first[x]), planes[3](image.second[x]));
            store(image, 2 * x, bits[0]);
            store(image, 2 * x + 1, bits[1]);
        }
    };
}

// The formats that are made of 64-bit halves, one for each slice. Each of these turns a block into such a word.

auto bc4_half(const Etc1sCodebooks& codebooks, std::size_t channel) {
    std::vector<std::uint8_t> ends(256);
    std::ranges::iota(ends, std::uint8_t{0});
    RampFitter fitter({.ends = std::move(ends), .weights = {0, 64, 128, 192, 256, 320, 384, 448}}, channel, 1);
    auto fit_bc4 = [fitter = std::move(fitter)](const Etc1sEndpoint& endpoint, SelectorRange range) mutable {
        const RampFit fit = fitter.fit(endpoint, range);
        // There are eight steps only if the greater end comes first. Equal ends need none.
        const auto [first, second] = fit.ends[0];
        constexpr std::array<std::uint8_t, 8> index_of_step{0, 2, 3, 4, 5, 6, 7, 1};
        IndexMap indices{};
        for (std::size_t s = 0; s < 4 && first != second; ++s) {
            indices[s] = index_of_step[first > second ? fit.steps[s] : 7 - fit.steps[s]];
        }
        return Plane::Fit{.ends = std::max(first, second) | std::uint64_t{std::min(first, second)} << 8,
                          .indices = indices};
    };
    Plane plane(codebooks, [](unsigned texel) { return 16 + 3 * texel; }, std::move(fit_bc4));
    return [plane = std::move(plane)](Etc1sBlock block) mutable {
        const Plane::Bits bits = plane(block);
        return bits.ends | bits.indices;
    };
}

/// ETC2 and EAC number their texels column by column, and are big-endian.
constexpr unsigned transposed(unsigned texel) {
    return texel % 4 * 4 + texel / 4;
}

auto eac_half(const Etc1sCodebooks& codebooks, std::size_t channel) {
    const auto fit = [channel](const Etc1sEndpoint& endpoint, SelectorRange range) {
        const EacFit eac = fit_eac(endpoint, channel, range);
        return Plane::Fit{.ends = std::uint64_t{eac.base} << 8 | eac.multiplier << 4 | eac.table,
                          .indices = eac.indices};
    };
    Plane plane(codebooks, [](unsigned texel) { return 45 - 3 * transposed(texel); }, fit);
    return [plane = std::move(plane)](Etc1sBlock block) mutable {
        const Plane::Bits bits = plane(block);
        return std::byteswap(bits.ends << 48 | bits.indices);
    };
}

/// ETC1S is the part of ETC2 whose two sub-blocks are alike, so this is exact.
auto etc2_half(const Etc1sCodebooks& codebooks) {
    std::vector<std::uint32_t> indices(codebooks.selectors.size());
    for (std::size_t i = 0; i < indices.size(); ++i) {
        constexpr std::array<std::uint32_t, 4> split_index{0x10001, 0x10000, 0, 1};
        for (unsigned texel = 0; texel < 16; ++texel) {
            indices[i] |= split_index[codebooks.selectors[i] >> 2 * texel & 3] << transposed(texel);
        }
    }
    return [&codebooks, indices = std::move(indices)](Etc1sBlock block) {
        constexpr std::uint32_t differential = 2;
        const auto& [color, table] = codebooks.endpoints[block.endpoint];
        const std::uint32_t head =
            color[0] << 3 | color[1] << 11 | color[2] << 19 | (table << 5 | table << 2 | differential) << 24;
        return head | std::uint64_t{std::byteswap(indices[block.selector])} << 32;
    };
}

template <class Half>
Etc1sTranscoder one_half(Half half) {
    return [half = std::move(half)](const Etc1sImage& image) mutable {
        for (std::size_t x = 0; x < image.first.size(); ++x) store(image, x, half(image.first[x]));
    };
}

/// `first_word` is where in a block the first slice goes.
template <class First, class Second>
Etc1sTranscoder two_halves(First first, Second second, std::size_t first_word = 0) {
    return [first = std::move(first), second = std::move(second), first_word](const Etc1sImage& image) mutable {
        for (std::size_t x = 0; x < image.first.size(); ++x) {
            store(image, 2 * x + first_word, first(image.first[x]));
            store(image, 2 * x + 1 - first_word, second(image.second[x]));
        }
    };
}

}  // namespace

Etc1sTranscoder etc1s_transcoder(const Etc1sCodebooks& codebooks, std::uint32_t slices, Format target) {
    switch (target) {
        case Format::bc7_unorm:
        case Format::bc7_srgb:
            return Etc1sToBc7(codebooks);
        case Format::astc_4x4_unorm:
        case Format::astc_4x4_srgb:
            return to_astc(codebooks, slices == 2);
        case Format::bc4_unorm:
            return one_half(bc4_half(codebooks, red));
        case Format::bc5_unorm:
            return two_halves(bc4_half(codebooks, red), bc4_half(codebooks, green));
        case Format::etc2_rgb_unorm:
        case Format::etc2_rgb_srgb:
            return one_half(etc2_half(codebooks));
        case Format::etc2_rgba_unorm:
        case Format::etc2_rgba_srgb:
            return two_halves(etc2_half(codebooks), eac_half(codebooks, green), 1);
        case Format::eac_rg11_unorm:
            return two_halves(eac_half(codebooks, red), eac_half(codebooks, green));
        default:
            return to_rgba8(codebooks);
    }
}

}  // namespace galley::ktx
