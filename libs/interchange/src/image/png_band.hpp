// Undoes PNG's row filters.
//
// A texel depends on the one to its left, so a row cannot be split among SIMD lanes. It depends on the row above only
// at and before its own column, though. So each lane takes a row, one texel behind the lane above, and sixteen rows
// advance together as a diagonal wave, whatever filter each has.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "image/png_format.hpp"

namespace galley::interchange {

/// Up to `rows` consecutive rows of one byte for each channel. An image with 16-bit channels takes two bands, since
/// the filters never mix high bytes with low ones.
class PngBand {
public:
    static constexpr std::size_t rows = 16;
    /// This many bytes must be readable after the end of a stored row.
    static constexpr std::size_t overread_bytes = 16;

    struct Shape {
        std::size_t texels = 0;
        /// 1 to 4. One is spread to red, green and blue, and the second of two to alpha.
        std::size_t channels = 1;
        std::size_t channel_bytes = 1;
        /// The byte of each channel that this band takes.
        std::size_t byte = 0;
    };

    PngBand() = default;
    explicit PngBand(const Shape& shape);

    /// Takes the next rows as inflated: each a valid filter type, then its bytes. Only the last call may have fewer
    /// than `rows`.
    void unfilter(std::span<const std::uint8_t> stored, std::size_t count);

    /// RGBA, with an alpha of zero if the image has none. A whole vector can be read from any of its texels.
    [[nodiscard]] std::span<const std::uint32_t> row(std::size_t index) const {
        return {&texels_[start_of(index + 1)], shape_.texels};
    }

private:
    /// Line 0 is the row above the band. Each line starts one texel later than the one before, after zeros.
    [[nodiscard]] std::size_t start_of(std::size_t line) const { return line * (stride_ + 1); }

    Shape shape_;
    std::array<std::uint8_t, 16> spread_{};
    std::size_t stride_ = 0;
    std::vector<std::uint32_t> texels_;
};

/// Writes a band's row to `rgba`, with `set_bits` set in each texel. If `low` is not empty, it holds the low bytes of
/// 16-bit channels, which are rounded to the nearest byte.
void store_png_row(std::span<const std::uint32_t> high, std::span<const std::uint32_t> low, std::uint32_t set_bits,
                   std::span<std::uint8_t> rgba);

}  // namespace galley::interchange
