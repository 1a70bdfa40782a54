// Uncompressed images: whole in memory, or read a few rows at a time. Texels are RGBA with straight alpha, and rows
// run from the top with no padding.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "galley/core/error.hpp"

namespace galley::ktx {

template <class Channel>
struct BasicImage {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    /// Four values for each texel.
    std::vector<Channel> rgba{};

    /// An image of zeros.
    [[nodiscard]] static BasicImage sized(std::uint32_t width, std::uint32_t height) {
        return {.width = width, .height = height, .rgba = std::vector<Channel>(std::size_t{width} * height * 4)};
    }

    [[nodiscard]] auto texel(this auto& self, std::uint32_t x, std::uint32_t y) {
        return std::span(self.rgba).subspan((std::size_t{y} * self.width + x) * 4).template first<4>();
    }

    friend bool operator==(const BasicImage&, const BasicImage&) = default;
};

using Image = BasicImage<std::uint8_t>;
/// Linear.
using FloatImage = BasicImage<float>;

/// How a source says that its red, green and blue are encoded.
enum class Transfer : std::uint8_t {
    /// Its use decides, as for PNG and JPEG.
    unstated,
    srgb,
    linear,
};

struct ImageInfo {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    /// As in a Layout: only KTX2 sources are arrays or cube maps.
    std::uint32_t layers = 0;
    std::uint32_t faces = 1;
    /// Channels are floats, which are linear, rather than bytes.
    bool is_float = false;
    /// If false, every alpha is opaque.
    bool has_alpha = false;
    Transfer transfer = Transfer::unstated;
    /// About how much memory the reader will take while it decodes, besides the source's bytes.
    std::uint64_t decoder_bytes = 0;
    /// Above 1 if the source has mips of its own, which RowReader::mip reads.
    std::uint32_t levels = 1;
    /// The source has 16 bits a channel, which the reader rounds to bytes.
    bool is_rounded = false;

    [[nodiscard]] std::uint32_t images() const { return std::max(layers, 1u) * faces; }
    [[nodiscard]] std::size_t row_bytes() const { return std::size_t{width} * (is_float ? 16 : 4); }
};

/// Reads an image from top to bottom, so that no more of it need be in memory than the caller is working on. The
/// images of an array or cube map follow each other. For one thread at a time.
class RowReader {
public:
    RowReader() = default;
    RowReader(const RowReader&) = delete;
    RowReader& operator=(const RowReader&) = delete;
    virtual ~RowReader() = default;

    [[nodiscard]] virtual const ImageInfo& info() const = 0;

    /// Decodes the next rows. `rows` must be aligned for a channel and hold a whole number of rows, no more than are
    /// left. After a failure only rewind may be called.
    [[nodiscard]] virtual Result<> read(std::span<std::byte> rows) = 0;

    /// Goes back to the first row.
    virtual void rewind() = 0;

    /// The rows of one of the source's own mips, from 1 to below `info().levels`.
    [[nodiscard]] virtual std::unique_ptr<RowReader> mip(std::uint32_t /*level*/) { return nullptr; }
};

/// The image must outlive the reader.
[[nodiscard]] std::unique_ptr<RowReader> rows_of(const Image& image);
[[nodiscard]] std::unique_ptr<RowReader> rows_of(const FloatImage& image);

/// All the rows of an unread reader as one image. Floats are clamped and encoded as sRGB.
[[nodiscard]] Result<Image> read_image(RowReader& rows);

/// All the rows of an unread reader as one image. Bytes are taken as sRGB unless the source says that they are linear.
[[nodiscard]] Result<FloatImage> read_float_image(RowReader& rows);

/// The sRGB transfer function and its inverse, from 0 to 1.
[[nodiscard]] float srgb_to_linear(float encoded);
[[nodiscard]] float linear_to_srgb(float linear);

/// The byte nearest to a 16-bit channel.
[[nodiscard]] constexpr std::uint8_t narrow_to_byte(std::uint16_t value) {
    return static_cast<std::uint8_t>((value + 128) / 257);
}

/// The value of an IEEE 754 half float.
[[nodiscard]] float half_to_float(std::uint16_t half);

}  // namespace galley::ktx
