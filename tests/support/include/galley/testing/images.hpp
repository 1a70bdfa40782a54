// Generated images, and image files made of them by libraries that share no code with Galley's readers.
#pragma once

#include <array>
#include <cstdint>

#include "galley/core/bytes.hpp"
#include "galley/ktx/image.hpp"

namespace galley::testing {

using Rgba = std::array<std::uint8_t, 4>;

/// An image whose texels are `paint(x, y)`, an Rgba.
template <class Paint>
[[nodiscard]] ktx::Image painted_image(std::uint32_t width, std::uint32_t height, Paint paint) {
    auto image = ktx::Image::sized(width, height);
    for (std::uint32_t y = 0; y < height; ++y) {
        for (std::uint32_t x = 0; x < width; ++x) std::ranges::copy(Rgba(paint(x, y)), image.texel(x, y).begin());
    }
    return image;
}

[[nodiscard]] Rgba texel_of(const ktx::Image& image, std::uint32_t x, std::uint32_t y);

[[nodiscard]] ktx::Image solid_image(std::uint32_t width, std::uint32_t height, Rgba color);

/// Squares of `cell` texels, starting with `first` at the top left.
[[nodiscard]] ktx::Image checker_image(std::uint32_t width, std::uint32_t height, std::uint32_t cell = 1,
                                       Rgba first = {0, 0, 0, 255}, Rgba second = {255, 255, 255, 255});

/// Every channel random, alpha too.
[[nodiscard]] ktx::Image noise_image(std::uint32_t width, std::uint32_t height, std::uint64_t seed = 1);

/// Opaque, with soft shapes, hard edges and a little grain: it compresses about as a photograph does.
[[nodiscard]] ktx::Image photo_image(std::uint32_t width, std::uint32_t height, std::uint64_t seed = 1);

/// Over the first `channels` channels of two images of one size; infinite if those are equal.
[[nodiscard]] double psnr_db(const ktx::Image& a, const ktx::Image& b, int channels = 4);

/// RGB if the image is opaque, else RGBA.
[[nodiscard]] Bytes png_file(const ktx::Image& image);

struct JpegOptions {
    int quality = 92;
    bool progressive = false;
    bool grey = false;
    /// 4:2:0 rather than 4:4:4.
    bool subsampled = false;
};

[[nodiscard]] Bytes jpeg_file(const ktx::Image& image, const JpegOptions& options = {});

}  // namespace galley::testing
