// An ETC1S block has one hue, so hue changes in visible steps from block to block. Nearby, hue tends to follow
// brightness, as the guided filter has it (He, Sun and Tang, "Guided Image Filtering", 2010). A line fitted through the
// means of a block and its four neighbours therefore says how to tint the block's dark and bright ends.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "galley/ktx/etc1s.hpp"

namespace galley::ktx {

class ColorTilt {
public:
    explicit ColorTilt(const Etc1sCodebooks& codebooks) {
        palettes_.reserve(codebooks.endpoints.size());
        for (const Etc1sEndpoint& endpoint : codebooks.endpoints) {
            for (std::size_t s = 0; Color& color : palettes_.emplace_back()) {
                const auto value = [&](std::size_t channel) { return static_cast<float>(endpoint.value(channel, s)); };
                const float brightness = brightness_of(value(0), value(1), value(2));
                color = Color{value(0) - brightness, value(1) - brightness, value(2) - brightness, brightness};
                ++s;
            }
        }
        shares_.reserve(codebooks.selectors.size());
        for (const Etc1sSelector selector : codebooks.selectors) {
            std::uint32_t counts = 0;
            for (unsigned texel = 0; texel < 16; ++texel) counts += 1u << 8 * (selector >> 2 * texel & 3);
            shares_.push_back(
                __builtin_convertvector((Whole{} + static_cast<int>(counts)) >> Whole{0, 8, 16, 24} & 0xFF, Color) /
                16);
        }
    }

    /// Call it for each row of an image's blocks in turn.
    void start_row(std::span<const Etc1sBlock> blocks, std::size_t columns, std::size_t y) {
        if (y == 0) {
            find_means(blocks.first(columns), below_);
            row_ = below_;
        }
        std::swap(above_, row_);
        std::swap(row_, below_);
        find_means(blocks.subspan(std::min((y + 1) * columns, blocks.size() - columns), columns), below_);
    }

    /// `ends` has 7 bits for each end of red, then of green and of blue.
    [[nodiscard]] std::uint64_t tilted(std::size_t x, std::uint64_t ends) const {
        const Color mean = row_[x + 1];
        Color moments{};
        for (const Color& neighbour : {row_[x], row_[x + 2], above_[x + 1], below_[x + 1]}) {
            const Color offset = neighbour - mean;
            moments += offset * offset[3];
        }
        const auto end = [ends](unsigned which) {
            const auto field = [&](unsigned channel) {
                return static_cast<int>(ends >> (14 * channel + 7 * which) & 127);
            };
            return __builtin_convertvector(Whole{field(0), field(1), field(2), 0}, Color);
        };
        const std::array both{end(0), end(1)};
        const auto above_mean_of = [&](const Color& color) {
            return 255.0f / 127 * brightness_of(color[0], color[1], color[2]) - mean[3];
        };
        const std::array above_mean{above_mean_of(both[0]), above_mean_of(both[1])};
        const float contrast = (above_mean[1] - above_mean[0]) * (above_mean[1] - above_mean[0]);
        // A plain block stays as it is. Neighbours that differ little, beside the block's own contrast, say little.
        // Four fifths of the slope serves best, and the ends count in twos.
        const float strength = contrast < 64 ? 0 : 0.8f / 2;
        const Color slope = moments * (strength / (moments[3] + 600 + contrast / 8));
        std::uint64_t result = 0;
        for (unsigned which = 0; which < 2; ++which) {
            Color moved = both[which] + slope * above_mean[which] + 0.5f;
            moved = moved < 0 ? 0 : moved;
            const auto stored = __builtin_convertvector(moved > 127 ? 127 : moved, Whole);
            result |= (stored[0] | stored[1] << 14 | static_cast<std::uint64_t>(stored[2]) << 28) << 7 * which;
        }
        return result;
    }

private:
    /// Red, green and blue less the brightness, and the brightness.
    using Color [[gnu::vector_size(16)]] = float;
    using Whole [[gnu::vector_size(16)]] = std::int32_t;

    static float brightness_of(float red, float green, float blue) { return (red + blue + 2 * green) / 4; }

    /// With the first and the last repeated beyond the row's ends.
    void find_means(std::span<const Etc1sBlock> blocks, std::vector<Color>& means) const {
        means.resize(blocks.size() + 2);
        for (std::size_t x = 0; x < blocks.size(); ++x) {
            const std::array<Color, 4>& palette = palettes_[blocks[x].endpoint];
            const Color share = shares_[blocks[x].selector];
            means[x + 1] =
                palette[0] * share[0] + palette[1] * share[1] + palette[2] * share[2] + palette[3] * share[3];
        }
        means.front() = means[1];
        means.back() = means[blocks.size()];
    }

    std::vector<std::array<Color, 4>> palettes_;
    /// For each selector, the part of its texels that have each value.
    std::vector<Color> shares_;
    std::vector<Color> above_;
    std::vector<Color> row_;
    std::vector<Color> below_;
};

}  // namespace galley::ktx
