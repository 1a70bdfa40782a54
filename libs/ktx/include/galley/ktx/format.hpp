// The texel and block formats that a texture can have.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace galley::ktx {

/// The values are those of VkFormat, which KTX2 stores: `static_cast<VkFormat>(format)` is right for every Texture.
enum class Format : std::uint32_t {  // NOLINT(performance-enum-size): as wide as VkFormat
    r8_unorm = 9,
    r8_srgb = 15,
    rg8_unorm = 16,
    rg8_srgb = 22,
    rgb8_unorm = 23,
    rgb8_srgb = 29,
    rgba8_unorm = 37,
    rgba8_srgb = 43,
    bgra8_unorm = 44,
    bgra8_srgb = 50,
    r16_unorm = 70,
    r16_sfloat = 76,
    rg16_unorm = 77,
    rg16_sfloat = 83,
    rgb16_unorm = 84,
    rgb16_sfloat = 90,
    rgba16_unorm = 91,
    rgba16_sfloat = 97,
    r32_sfloat = 100,
    rg32_sfloat = 103,
    rgb32_sfloat = 106,
    rgba32_sfloat = 109,
    b10g11r11_ufloat = 122,
    e5b9g9r9_ufloat = 123,
    bc1_rgb_unorm = 131,
    bc1_rgb_srgb = 132,
    bc1_rgba_unorm = 133,
    bc1_rgba_srgb = 134,
    bc3_unorm = 137,
    bc3_srgb = 138,
    bc4_unorm = 139,
    bc5_unorm = 141,
    bc6h_ufloat = 143,
    bc7_unorm = 145,
    bc7_srgb = 146,
    etc2_rgb_unorm = 147,
    etc2_rgb_srgb = 148,
    etc2_rgba_unorm = 151,
    etc2_rgba_srgb = 152,
    eac_rg11_unorm = 155,
    astc_4x4_unorm = 157,
    astc_4x4_srgb = 158,
    astc_5x5_unorm = 161,
    astc_5x5_srgb = 162,
    astc_6x6_unorm = 165,
    astc_6x6_srgb = 166,
    astc_8x8_unorm = 171,
    astc_8x8_srgb = 172,
    // Basis Universal, which only files hold. No GPU samples it, and Vulkan has no numbers for it.
    etc1s_unorm = 0xFFFF0000,
    etc1s_srgb = 0xFFFF0001,
    uastc_unorm = 0xFFFF0002,
    uastc_srgb = 0xFFFF0003,
};

/// What a stored number means.
enum class Numeric : std::uint8_t {
    /// From 0 to 1, linear.
    unorm,
    /// From 0 to 1; red, green and blue are in sRGB.
    srgb,
    /// Floating point, linear.
    real,
};

struct FormatInfo {
    Format format = Format::r8_unorm;
    /// As the enumerator is spelled.
    std::string_view name;
    /// The side of a block in texels: 1 for an uncompressed format.
    std::uint8_t block_side = 1;
    std::uint8_t block_bytes = 0;
    /// 1 is red alone; 4 is RGBA.
    std::uint8_t channels = 0;
    Numeric numeric = Numeric::unorm;
};

[[nodiscard]] const FormatInfo& describe(Format format);

/// The format with this VkFormat number, if it is one of those above.
[[nodiscard]] std::optional<Format> format_from_vulkan(std::uint32_t vk_format);

[[nodiscard]] inline std::string_view to_string(Format format) {
    return describe(format).name;
}

[[nodiscard]] inline bool is_srgb(Format format) {
    return describe(format).numeric == Numeric::srgb;
}

[[nodiscard]] inline bool is_compressed(Format format) {
    return describe(format).block_side > 1;
}

[[nodiscard]] constexpr bool is_basis(Format format) {
    return format >= Format::etc1s_unorm;
}

[[nodiscard]] constexpr bool is_etc1s(Format format) {
    return format == Format::etc1s_unorm || format == Format::etc1s_srgb;
}

/// The size of an image with no padding between its rows of blocks.
[[nodiscard]] std::uint64_t image_bytes(Format format, std::uint32_t width, std::uint32_t height);

}  // namespace galley::ktx
