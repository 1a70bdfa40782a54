#include "galley/render/texture_image.hpp"

#include <array>

#include "galley/gpu/image.hpp"
#include "galley/ktx/decode.hpp"
#include "galley/render/codes.hpp"

namespace galley::render {
namespace {

Result<> check(const TextureData& texture) {
    const ktx::Layout& layout = texture.layout;
    if (layout.images() != 1) {
        return fail(codes::bad_texture, "a cube map or an array cannot be drawn; use a 2D texture");
    }
    const std::size_t given = texture.levels.size();
    bool whole = given > 0 && given <= layout.levels &&
                 layout.levels <= ktx::full_level_count(layout.width, layout.height) &&
                 (given == layout.levels || !ktx::is_compressed(layout.format));
    for (std::uint32_t level = 0; whole && level < given; ++level) {
        whole = texture.levels[level].size() == layout.image_bytes(level);
    }
    if (whole) return {};
    return fail(codes::bad_texture, "the texels do not make a {}x{} {} texture of {} levels", layout.width,
                layout.height, ktx::to_string(layout.format), layout.levels);
}

bool is_native(const gpu::Device& device, const TextureData& texture) {
    VkFormatFeatureFlags2 needed =
        VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT;
    if (texture.levels.size() < texture.layout.levels) {
        needed |= VK_FORMAT_FEATURE_2_BLIT_SRC_BIT | VK_FORMAT_FEATURE_2_BLIT_DST_BIT;
    }
    return !ktx::is_basis(texture.layout.format) &&
           device.supports(static_cast<VkFormat>(texture.layout.format), needed);
}

Result<gpu::Image> upload(gpu::Device& device, const ktx::Layout& layout,
                          std::span<const std::span<const std::byte>> levels) {
    const gpu::ImageDesc desc{
        .format = static_cast<VkFormat>(layout.format),
        .size = {layout.width, layout.height},
        .levels = layout.levels,
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    GALLEY_TRY_ASSIGN(gpu::Image image, gpu::Image::create(device, desc));
    GALLEY_TRY(image.upload(levels));
    return image;
}

Result<gpu::Image> upload_decoded(gpu::Device& device, const TextureData& texture) {
    const ktx::Format stored = texture.layout.format;
    GALLEY_TRY(ktx::check_decodable(stored));
    constexpr std::array by_numeric{ktx::Format::rgba8_unorm, ktx::Format::rgba8_srgb, ktx::Format::rgba32_sfloat};
    ktx::Layout layout = texture.layout;
    layout.format = by_numeric[std::to_underlying(ktx::describe(stored).numeric)];
    std::vector<Bytes> levels;
    for (std::uint32_t level = 0; level < texture.levels.size(); ++level) {
        ktx::decode(stored, texture.levels[level], layout.level_width(level), layout.level_height(level),
                    levels.emplace_back(layout.image_bytes(level)));
    }
    return upload(device, layout, std::vector<std::span<const std::byte>>(levels.begin(), levels.end()));
}

}  // namespace

TextureData::TextureData(const ktx::Texture& cooked) : layout(cooked.layout()) {
    for (std::uint32_t level = 0; level < layout.levels; ++level) levels.push_back(cooked.image(level));
}

TextureData::TextureData(ktx::Format uncompressed, glm::uvec2 size, std::span<const std::byte> texels)
    : layout{.format = uncompressed, .width = size.x, .height = size.y, .levels = gpu::full_level_count(size)},
      levels{texels} {}

TextureData::TextureData(const ktx::Image& image, ktx::Transfer transfer)
    : TextureData(transfer == ktx::Transfer::linear ? ktx::Format::rgba8_unorm : ktx::Format::rgba8_srgb,
                  {image.width, image.height}, std::as_bytes(std::span(image.rgba))) {}

TextureData::TextureData(const ktx::FloatImage& image)
    : TextureData(ktx::Format::rgba32_sfloat, {image.width, image.height}, std::as_bytes(std::span(image.rgba))) {}

Result<gpu::Image> upload_texture(gpu::Device& device, const TextureData& texture) {
    GALLEY_TRY(check(texture));
    return is_native(device, texture) ? upload(device, texture.layout, texture.levels)
                                      : upload_decoded(device, texture);
}

}  // namespace galley::render
