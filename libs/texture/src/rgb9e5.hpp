// E5B9G9R9, from "RGB to Shared Exponent Conversion" in the Vulkan specification.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace galley::texture {

inline constexpr float max_rgb9e5 = 65408;

/// The colours of `rgba` lie from 0 to max_rgb9e5; alpha is not read. Writes 4 bytes a texel, and returns the error as
/// encode_bc6h does.
inline std::uint64_t encode_rgb9e5(std::span<const float> rgba, std::span<std::byte> texels) {
    const auto power_of_two = [](int exponent) { return std::bit_cast<float>((exponent + 127) << 23); };
    const auto nearest = [](float value) { return (static_cast<int>(2 * value) + 1) / 2; };
    const auto half_bits = [&](float value) {
        return value < 0x1p-14f ? nearest(value * 0x1p24f) : (std::bit_cast<int>(value) - (112 << 23) + 0x1000) >> 13;
    };
    std::uint64_t error = 0;
    for (std::size_t at = 0; at < rgba.size(); at += 4) {
        const float brightest = std::max({rgba[at], rgba[at + 1], rgba[at + 2]});
        int exponent = std::max((std::bit_cast<int>(brightest) >> 23) - 127 + 16, 0);
        if (nearest(brightest * power_of_two(24 - exponent)) == 512) ++exponent;
        std::uint32_t packed = static_cast<std::uint32_t>(exponent) << 27;
        for (std::size_t c = 0; c < 3; ++c) {
            const int mantissa = nearest(rgba[at + c] * power_of_two(24 - exponent));
            packed |= mantissa << 9 * c;
            const std::int64_t difference =
                half_bits(static_cast<float>(mantissa) * power_of_two(exponent - 24)) - half_bits(rgba[at + c]);
            error += difference * difference;
        }
        std::memcpy(&texels[at], &packed, sizeof packed);
    }
    return error;
}

}  // namespace galley::texture
