#include "galley/testing/images.hpp"

#include <png.h>
#include <turbojpeg.h>

#include <cmath>
#include <memory>
#include <stdexcept>
#include <utility>

#include "galley/testing/random.hpp"

namespace galley::testing {
namespace {

/// Random bytes at the corners of squares of 2^`scale` texels, interpolated between them. Each byte is a channel.
std::array<std::uint32_t, 3> value_noise(std::uint32_t x, std::uint32_t y, std::uint32_t scale, std::uint64_t seed) {
    const std::uint32_t side = 1u << scale;
    std::array<std::uint32_t, 3> sums{};
    for (std::uint32_t corner = 0; corner < 4; ++corner) {
        const std::uint32_t right = corner & 1;
        const std::uint32_t below = corner >> 1;
        const std::uint64_t bits = Random(seed << 48 ^ std::uint64_t{scale} << 44 ^
                                          std::uint64_t{(y >> scale) + below} << 22 ^ ((x >> scale) + right))
                                       .bits();
        const std::uint32_t weight =
            (right != 0 ? x % side : side - x % side) * (below != 0 ? y % side : side - y % side);
        for (std::uint32_t c = 0; c < 3; ++c) sums[c] += weight * static_cast<std::uint8_t>(bits >> (8 * c));
    }
    for (std::uint32_t& sum : sums) sum >>= 2 * scale;
    return sums;
}

bool is_opaque(const ktx::Image& image) {
    for (std::size_t i = 3; i < image.rgba.size(); i += 4) {
        if (image.rgba[i] != 255) return false;
    }
    return true;
}

}  // namespace

Rgba texel_of(const ktx::Image& image, std::uint32_t x, std::uint32_t y) {
    const auto texel = image.texel(x, y);
    return {texel[0], texel[1], texel[2], texel[3]};
}

ktx::Image solid_image(std::uint32_t width, std::uint32_t height, Rgba color) {
    return checker_image(width, height, 1, color, color);
}

ktx::Image checker_image(std::uint32_t width, std::uint32_t height, std::uint32_t cell, Rgba first, Rgba second) {
    return painted_image(width, height, [&](std::uint32_t x, std::uint32_t y) {
        return (x / cell + y / cell) % 2 == 0 ? first : second;
    });
}

ktx::Image noise_image(std::uint32_t width, std::uint32_t height, std::uint64_t seed) {
    Random random(seed);
    auto image = ktx::Image::sized(width, height);
    for (std::uint8_t& value : image.rgba) value = static_cast<std::uint8_t>(random.bits());
    return image;
}

ktx::Image photo_image(std::uint32_t width, std::uint32_t height, std::uint64_t seed) {
    Random grain(seed);
    return painted_image(width, height, [&](std::uint32_t x, std::uint32_t y) {
        const auto broad = value_noise(x, y, 6, seed);
        const auto fine = value_noise(x, y, 2, seed);
        const std::uint32_t light = (broad[0] + fine[1] / 8 > 144 ? 48 : 0) + fine[0] / 6 + grain.below(4);
        const auto channel = [&](std::size_t c) { return static_cast<std::uint8_t>(broad[c] * 5 / 8 + light); };
        return Rgba{channel(0), channel(1), channel(2), 255};
    });
}

double psnr_db(const ktx::Image& a, const ktx::Image& b, int channels) {
    if (a.width != b.width || a.height != b.height) throw std::runtime_error("the images differ in size");
    double error = 0;
    for (std::size_t i = 0; i < a.rgba.size(); ++i) {
        const int difference = std::cmp_less(i % 4, channels) ? a.rgba[i] - b.rgba[i] : 0;
        error += difference * difference;
    }
    return 10 * std::log10(255.0 * 255.0 * a.width * a.height * channels / error);
}

Bytes png_file(const ktx::Image& image) {
    Bytes file;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    const auto append = [](png_structp writer, png_bytep data, std::size_t size) {
        Bytes& bytes = *static_cast<Bytes*>(png_get_io_ptr(writer));
        const auto added = std::as_bytes(std::span(data, size));
        bytes.insert(bytes.end(), added.begin(), added.end());
    };
    png_set_write_fn(png, &file, append, nullptr);
    png_set_compression_level(png, 1);
    const bool opaque = is_opaque(image);
    png_set_IHDR(png, info, image.width, image.height, 8, opaque ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGBA,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    if (opaque) png_set_filler(png, 0, PNG_FILLER_AFTER);
    for (std::uint32_t y = 0; y < image.height; ++y) png_write_row(png, image.texel(0, y).data());
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
    return file;
}

Bytes jpeg_file(const ktx::Image& image, const JpegOptions& options) {
    const std::unique_ptr<void, void (*)(void*)> encoder(tj3Init(TJINIT_COMPRESS), tj3Destroy);
    const int color_sampling = options.subsampled ? TJSAMP_420 : TJSAMP_444;
    tj3Set(encoder.get(), TJPARAM_QUALITY, options.quality);
    tj3Set(encoder.get(), TJPARAM_SUBSAMP, options.grey ? TJSAMP_GRAY : color_sampling);
    tj3Set(encoder.get(), TJPARAM_PROGRESSIVE, options.progressive ? 1 : 0);
    unsigned char* data = nullptr;
    std::size_t size = 0;
    const int status = tj3Compress8(encoder.get(), image.rgba.data(), static_cast<int>(image.width), 0,
                                    static_cast<int>(image.height), TJPF_RGBX, &data, &size);
    const std::unique_ptr<void, void (*)(void*)> owner(data, tj3Free);
    if (status != 0) throw std::runtime_error(tj3GetErrorStr(encoder.get()));
    const auto bytes = std::as_bytes(std::span(data, size));
    return {bytes.begin(), bytes.end()};
}

}  // namespace galley::testing
