// Whole-image operations for converting materials between formats.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "galley/interchange/source_model.hpp"
#include "galley/ktx/image.hpp"
#include "ledger.hpp"

namespace galley::interchange {

using SourceMap = BasicMap<std::uint32_t>;

/// From 0 to 1.
[[nodiscard]] inline std::uint8_t to_byte(float value) {
    return static_cast<std::uint8_t>(std::lrint(value * 255));
}

/// The sRGB transfer function, fast enough to use on every texel.
class SrgbTables {
public:
    SrgbTables();

    [[nodiscard]] float decode(std::uint8_t code) const { return linear_[code]; }
    /// From 0 to 1.
    [[nodiscard]] std::uint8_t encode(float linear) const { return encoded_[std::lrint(linear * steps)]; }

private:
    static constexpr std::size_t steps = 1 << 14;
    std::array<float, 256> linear_{};
    std::vector<std::uint8_t> encoded_;
};

/// Bilinear, so a side may shrink to no less than half. sRGB colour is filtered in linear light.
[[nodiscard]] ktx::Image resized(ktx::Image image, std::uint32_t width, std::uint32_t height, ktx::Transfer transfer);
[[nodiscard]] ktx::FloatImage resized(const ktx::FloatImage& image, std::uint32_t width, std::uint32_t height);

/// The positive Z that makes a unit normal with this X and Y, all as a normal map holds them.
[[nodiscard]] std::uint8_t normal_z(std::uint8_t x, std::uint8_t y);

/// For writers, which reach no file: an image's bytes, after failing if it is not embedded.
[[nodiscard]] SharedBytes embedded_bytes(const SourceImage& image, Ledger& ledger);

/// No texels after a failure.
[[nodiscard]] ktx::Image decode_embedded(const SourceImage& image, Ledger& ledger);

}  // namespace galley::interchange
