#include "texels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "galley/interchange/image_file.hpp"

namespace galley::interchange {
namespace {

/// The two texels that a position falls between, and how far it is towards the second.
struct Tap {
    std::uint32_t first = 0;
    std::uint32_t second = 0;
    float weight = 0;
};

Tap tap_at(std::uint32_t position, std::uint32_t from_size, std::uint32_t to_size) {
    const double exact = std::max((position + 0.5) * from_size / to_size - 0.5, 0.0);
    const auto first = static_cast<std::uint32_t>(exact);
    return {.first = first, .second = std::min(first + 1, from_size - 1), .weight = static_cast<float>(exact - first)};
}

/// `load(value, channel)` gives a float to filter, and `store` undoes it.
template <class Image>
Image resample(const Image& image, std::uint32_t width, std::uint32_t height, auto load, auto store) {
    auto result = Image::sized(width, height);
    for (std::uint32_t y = 0; y < height; ++y) {
        const Tap rows = tap_at(y, image.height, height);
        for (std::uint32_t x = 0; x < width; ++x) {
            const Tap columns = tap_at(x, image.width, width);
            for (int i = 0; i < 4; ++i) {
                const auto along = [&](std::uint32_t row) {
                    return glm::mix(load(image.texel(columns.first, row)[i], i),
                                    load(image.texel(columns.second, row)[i], i), columns.weight);
                };
                result.texel(x, y)[i] = store(glm::mix(along(rows.first), along(rows.second), rows.weight), i);
            }
        }
    }
    return result;
}

}  // namespace

ktx::Image resized(ktx::Image image, std::uint32_t width, std::uint32_t height, ktx::Transfer transfer) {
    if (image.width == width && image.height == height) return image;
    const SrgbTables srgb;
    const int srgb_channels = transfer == ktx::Transfer::srgb ? 3 : 0;
    return resample(
        image, width, height,
        [&](std::uint8_t code, int channel) {
            return channel < srgb_channels ? srgb.decode(code) : static_cast<float>(code) / 255;
        },
        [&](float value, int channel) { return channel < srgb_channels ? srgb.encode(value) : to_byte(value); });
}

ktx::FloatImage resized(const ktx::FloatImage& image, std::uint32_t width, std::uint32_t height) {
    const auto same = [](float value, int /*channel*/) { return value; };
    return resample(image, width, height, same, same);
}

SrgbTables::SrgbTables() : encoded_(steps + 1) {
    for (std::size_t code = 0; code < linear_.size(); ++code) {
        linear_[code] = ktx::srgb_to_linear(static_cast<float>(code) / 255);
    }
    for (std::size_t step = 0; step <= steps; ++step) {
        encoded_[step] = to_byte(ktx::linear_to_srgb(static_cast<float>(step) / steps));
    }
}

std::uint8_t normal_z(std::uint8_t x, std::uint8_t y) {
    const glm::vec2 slope = glm::vec2(x, y) / 127.5f - 1.0f;
    return to_byte(0.5f + 0.5f * std::sqrt(std::max(1 - glm::dot(slope, slope), 0.0f)));
}

SharedBytes embedded_bytes(const SourceImage& image, Ledger& ledger) {
    if (!image.embedded()) ledger.fail(codes::model_unsupported, image.file, "an image must be embedded to be written");
    return image.bytes;
}

ktx::Image decode_embedded(const SourceImage& image, Ledger& ledger) {
    const SharedBytes file = embedded_bytes(image, ledger);
    if (ledger.failed()) return {};
    Diagnostics diagnostics;
    const std::string place = named("image", image.name);
    ktx::Image texels = ledger.take(place, decode_image(file, {}, diagnostics));
    ledger.adopt(place, std::move(diagnostics));
    return texels;
}

}  // namespace galley::interchange
