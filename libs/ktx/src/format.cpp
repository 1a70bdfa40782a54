#include "galley/ktx/format.hpp"

#include <algorithm>
#include <array>

namespace galley::ktx {
namespace {

using enum Format;
using enum Numeric;

// NOLINTBEGIN(modernize-use-designated-initializers): a table
constexpr auto formats = std::to_array<FormatInfo>({
    {r8_unorm, "r8_unorm", 1, 1, 1, unorm},
    {r8_srgb, "r8_srgb", 1, 1, 1, srgb},
    {rg8_unorm, "rg8_unorm", 1, 2, 2, unorm},
    {rg8_srgb, "rg8_srgb", 1, 2, 2, srgb},
    {rgb8_unorm, "rgb8_unorm", 1, 3, 3, unorm},
    {rgb8_srgb, "rgb8_srgb", 1, 3, 3, srgb},
    {rgba8_unorm, "rgba8_unorm", 1, 4, 4, unorm},
    {rgba8_srgb, "rgba8_srgb", 1, 4, 4, srgb},
    {bgra8_unorm, "bgra8_unorm", 1, 4, 4, unorm},
    {bgra8_srgb, "bgra8_srgb", 1, 4, 4, srgb},
    {r16_unorm, "r16_unorm", 1, 2, 1, unorm},
    {r16_sfloat, "r16_sfloat", 1, 2, 1, real},
    {rg16_unorm, "rg16_unorm", 1, 4, 2, unorm},
    {rg16_sfloat, "rg16_sfloat", 1, 4, 2, real},
    {rgb16_unorm, "rgb16_unorm", 1, 6, 3, unorm},
    {rgb16_sfloat, "rgb16_sfloat", 1, 6, 3, real},
    {rgba16_unorm, "rgba16_unorm", 1, 8, 4, unorm},
    {rgba16_sfloat, "rgba16_sfloat", 1, 8, 4, real},
    {r32_sfloat, "r32_sfloat", 1, 4, 1, real},
    {rg32_sfloat, "rg32_sfloat", 1, 8, 2, real},
    {rgb32_sfloat, "rgb32_sfloat", 1, 12, 3, real},
    {rgba32_sfloat, "rgba32_sfloat", 1, 16, 4, real},
    {b10g11r11_ufloat, "b10g11r11_ufloat", 1, 4, 3, real},
    {e5b9g9r9_ufloat, "e5b9g9r9_ufloat", 1, 4, 3, real},
    {bc1_rgb_unorm, "bc1_rgb_unorm", 4, 8, 3, unorm},
    {bc1_rgb_srgb, "bc1_rgb_srgb", 4, 8, 3, srgb},
    {bc1_rgba_unorm, "bc1_rgba_unorm", 4, 8, 4, unorm},
    {bc1_rgba_srgb, "bc1_rgba_srgb", 4, 8, 4, srgb},
    {bc3_unorm, "bc3_unorm", 4, 16, 4, unorm},
    {bc3_srgb, "bc3_srgb", 4, 16, 4, srgb},
    {bc4_unorm, "bc4_unorm", 4, 8, 1, unorm},
    {bc5_unorm, "bc5_unorm", 4, 16, 2, unorm},
    {bc6h_ufloat, "bc6h_ufloat", 4, 16, 3, real},
    {bc7_unorm, "bc7_unorm", 4, 16, 4, unorm},
    {bc7_srgb, "bc7_srgb", 4, 16, 4, srgb},
    {etc2_rgb_unorm, "etc2_rgb_unorm", 4, 8, 3, unorm},
    {etc2_rgb_srgb, "etc2_rgb_srgb", 4, 8, 3, srgb},
    {etc2_rgba_unorm, "etc2_rgba_unorm", 4, 16, 4, unorm},
    {etc2_rgba_srgb, "etc2_rgba_srgb", 4, 16, 4, srgb},
    {eac_rg11_unorm, "eac_rg11_unorm", 4, 16, 2, unorm},
    {astc_4x4_unorm, "astc_4x4_unorm", 4, 16, 4, unorm},
    {astc_4x4_srgb, "astc_4x4_srgb", 4, 16, 4, srgb},
    {astc_5x5_unorm, "astc_5x5_unorm", 5, 16, 4, unorm},
    {astc_5x5_srgb, "astc_5x5_srgb", 5, 16, 4, srgb},
    {astc_6x6_unorm, "astc_6x6_unorm", 6, 16, 4, unorm},
    {astc_6x6_srgb, "astc_6x6_srgb", 6, 16, 4, srgb},
    {astc_8x8_unorm, "astc_8x8_unorm", 8, 16, 4, unorm},
    {astc_8x8_srgb, "astc_8x8_srgb", 8, 16, 4, srgb},
    {etc1s_unorm, "etc1s_unorm", 4, 8, 4, unorm},
    {etc1s_srgb, "etc1s_srgb", 4, 8, 4, srgb},
    {uastc_unorm, "uastc_unorm", 4, 16, 4, unorm},
    {uastc_srgb, "uastc_srgb", 4, 16, 4, srgb},
});
// NOLINTEND(modernize-use-designated-initializers)

}  // namespace

const FormatInfo& describe(Format format) {
    return *std::ranges::lower_bound(formats, format, {}, &FormatInfo::format);
}

std::optional<Format> format_from_vulkan(std::uint32_t vk_format) {
    for (const FormatInfo& info : formats) {
        if (static_cast<std::uint32_t>(info.format) == vk_format && !is_basis(info.format)) return info.format;
    }
    return std::nullopt;
}

std::uint64_t image_bytes(Format format, std::uint32_t width, std::uint32_t height) {
    const FormatInfo& info = describe(format);
    const auto blocks = [&](std::uint64_t side) { return (side + info.block_side - 1) / info.block_side; };
    return blocks(width) * blocks(height) * info.block_bytes;
}

}  // namespace galley::ktx
