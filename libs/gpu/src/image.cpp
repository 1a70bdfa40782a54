#include "galley/gpu/image.hpp"

#include <vk_mem_alloc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "galley/gpu/bindless.hpp"
#include "galley/gpu/buffer.hpp"
#include "galley/gpu/codes.hpp"

namespace galley::gpu {
namespace {

std::uint32_t layer_count(const ImageDesc& desc) {
    return desc.cube ? 6 : 1;
}

std::uint32_t block_height(VkFormat format) {
    // Each has a linear and an sRGB format.
    constexpr std::array<std::uint8_t, 14> astc{4, 4, 5, 5, 6, 5, 6, 8, 5, 6, 8, 10, 10, 12};
    if (format < VK_FORMAT_BC1_RGB_UNORM_BLOCK || format > VK_FORMAT_ASTC_12x12_SRGB_BLOCK) return 1;
    return format < VK_FORMAT_ASTC_4x4_UNORM_BLOCK ? 4 : astc[(format - VK_FORMAT_ASTC_4x4_UNORM_BLOCK) / 2];
}

VkImageSubresourceLayers color_level(std::uint32_t level) {
    return {.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .mipLevel = level, .layerCount = 1};
}

VkExtent3D extent(glm::uvec2 size) {
    return {.width = size.x, .height = size.y, .depth = 1};
}

VkOffset3D far_corner(glm::ivec2 size) {
    return {.x = size.x, .y = size.y, .z = 1};
}

std::string describe(const ImageDesc& desc) {
    return formatted("a {}x{} image of VkFormat {} with {} levels and {} samples", desc.size.x, desc.size.y,
                     static_cast<int>(desc.format), desc.levels, desc.samples);
}

VkMemoryRequirements memory_needs(const Device& device, const VkImageCreateInfo& info) {
    const VkDeviceImageMemoryRequirements query{.sType = VK_STRUCTURE_TYPE_DEVICE_IMAGE_MEMORY_REQUIREMENTS,
                                                .pCreateInfo = &info,
                                                .planeAspect = VK_IMAGE_ASPECT_NONE};
    VkMemoryRequirements2 answer{.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    device.vk().vkGetDeviceImageMemoryRequirements(device.handle(), &query, &answer);
    return answer.memoryRequirements;
}

Result<VkImageCreateInfo> image_info(const Device& device, const ImageDesc& desc) {
    GALLEY_TRY(device.status());
    const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .flags = desc.cube ? VkImageCreateFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0,
                                 .imageType = VK_IMAGE_TYPE_2D,
                                 .format = desc.format,
                                 .extent = extent(desc.size),
                                 .mipLevels = desc.levels,
                                 .arrayLayers = layer_count(desc),
                                 .samples = static_cast<VkSampleCountFlagBits>(desc.samples),
                                 .usage = desc.usage};
    VkImageFormatProperties limits{};
    const VkResult known = device.vk().vkGetPhysicalDeviceImageFormatProperties(
        device.physical(), info.format, info.imageType, info.tiling, info.usage, info.flags, &limits);
    if (known != VK_ERROR_FORMAT_NOT_SUPPORTED) GALLEY_TRY(check(known, "create an image"));
    if (known != VK_SUCCESS || (limits.sampleCounts & desc.samples) == 0) {
        return fail(codes::unsupported, "{} cannot make {}; use another format", device.info().name, describe(desc));
    }
    glm::uvec2 most(limits.maxExtent.width, limits.maxExtent.height);
    if ((desc.usage & (VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT)) != 0) {
        most = glm::min(most, {device.info().limits.maxFramebufferWidth, device.info().limits.maxFramebufferHeight});
    }
    if (desc.size.x == 0 || desc.size.y == 0 || desc.size.x > most.x || desc.size.y > most.y) {
        return fail(codes::unsupported, "{} cannot make {}; sides go from 1 to {}", device.info().name, describe(desc),
                    std::min(most.x, most.y));
    }
    if (const std::uint32_t levels = std::min(full_level_count(desc.size), limits.maxMipLevels);
        desc.levels == 0 || desc.levels > levels) {
        return fail(codes::unsupported, "{} cannot make {}; levels go from 1 to {}", device.info().name, describe(desc),
                    levels);
    }
    if (memory_needs(device, info).size > limits.maxResourceSize) {
        return fail(codes::out_of_memory, "{} cannot make {}: an image may take {}; use a smaller size",
                    device.info().name, describe(desc), byte_count(limits.maxResourceSize));
    }
    return info;
}

}  // namespace

std::uint32_t full_level_count(glm::uvec2 size) {
    return std::bit_width(std::max(size.x, size.y));
}

Image& Image::operator=(Image&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(desc_, other.desc_);
    std::swap(handle_, other.handle_);
    std::swap(layout_, other.layout_);
    std::swap(owned_, other.owned_);
    std::swap(views_, other.views_);
    return *this;
}

Image::~Image() {
    for (const Garbage& view : views_) device_->retire(view);
    // A wrapped image owns nothing, but its handle too may now come to mean another.
    if (handle_ != VK_NULL_HANDLE) device_->retire(owned_);
}

Result<Image> Image::create(Device& device, const ImageDesc& desc) {
    GALLEY_TRY_ASSIGN(const VkImageCreateInfo info, image_info(device, desc));
    const VmaAllocationCreateInfo wanted{.usage = VMA_MEMORY_USAGE_AUTO_PREFER_DEVICE};
    Image image(device, desc);
    GALLEY_TRY(check(vmaCreateImage(device.allocator(), &info, &wanted, &image.handle_, &image.owned_.memory, nullptr),
                     "create " + describe(desc)));
    image.owned_.image = image.handle_;
    GALLEY_TRY(image.create_views());
    return image;
}

Result<Image> Image::create_in(Device& device, const ImageDesc& desc, VmaAllocation memory) {
    GALLEY_TRY_ASSIGN(const VkImageCreateInfo info, image_info(device, desc));
    VkImage handle = VK_NULL_HANDLE;
    GALLEY_TRY(check(vmaCreateAliasingImage(device.allocator(), memory, &info, &handle), "create " + describe(desc)));
    Image image(device, desc);
    image.handle_ = image.owned_.image = handle;
    GALLEY_TRY(image.create_views());
    return image;
}

Result<Image> Image::wrap(Device& device, const ImageDesc& desc, VkImage handle) {
    Image image(device, desc);
    image.handle_ = handle;
    GALLEY_TRY(image.create_views());
    return image;
}

Result<VkMemoryRequirements> Image::requirements(Device& device, const ImageDesc& desc) {
    GALLEY_TRY_ASSIGN(const VkImageCreateInfo info, image_info(device, desc));
    return memory_needs(device, info);
}

VkImageAspectFlags Image::aspect() const {
    const bool depth = desc_.format == VK_FORMAT_D16_UNORM || desc_.format == VK_FORMAT_D32_SFLOAT;
    return depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
}

VkImageSubresourceRange Image::whole() const {
    return {.aspectMask = aspect(), .levelCount = desc_.levels, .layerCount = layer_count(desc_)};
}

Result<> Image::add_view(VkImageViewType type, const VkImageSubresourceRange& range) {
    const VkImageViewCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                     .image = handle_,
                                     .viewType = type,
                                     .format = desc_.format,
                                     .subresourceRange = range};
    return check(device_->vk().vkCreateImageView(device_->handle(), &info, nullptr, &views_.emplace_back().view),
                 "create an image view");
}

Result<> Image::create_views() {
    constexpr VkImageUsageFlags copies = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    if ((desc_.usage & ~copies) == 0) return {};
    GALLEY_TRY(add_view(desc_.cube ? VK_IMAGE_VIEW_TYPE_CUBE : VK_IMAGE_VIEW_TYPE_2D, whole()));
    if ((desc_.usage & VK_IMAGE_USAGE_SAMPLED_BIT) != 0) {
        GALLEY_TRY_ASSIGN(views_.back().sampled_index, device_->bindless().add_sampled(view(), sampled_layout()));
    }
    if ((desc_.usage & VK_IMAGE_USAGE_STORAGE_BIT) == 0) return {};
    VkImageSubresourceRange range = whole();
    for (range.levelCount = 1; range.baseMipLevel < desc_.levels; ++range.baseMipLevel) {
        GALLEY_TRY(add_view(desc_.cube ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D, range));
        GALLEY_TRY_ASSIGN(views_.back().storage_index, device_->bindless().add_storage(views_.back().view));
    }
    return {};
}

VkImageLayout Image::sampled_layout() const {
    // One pass may sample one level of a storage image while it writes the next.
    return (desc_.usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0 ? VK_IMAGE_LAYOUT_GENERAL
                                                           : VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL;
}

void Image::transition(VkImageLayout layout) {
    if (!device_->status()) return;
    const VkImageMemoryBarrier2 barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                        .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                        .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
                                        .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                        .dstAccessMask = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT,
                                        .oldLayout = std::exchange(layout_, layout),
                                        .newLayout = layout,
                                        .image = handle_,
                                        .subresourceRange = whole()};
    const VkDependencyInfo dependency{
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &barrier};
    device_->vk().vkCmdPipelineBarrier2(device_->commands(), &dependency);
}

Result<> Image::upload_level(std::span<const std::byte> bytes, std::uint32_t level) {
    // A copy must start at a multiple of the texel's size, which may have three channels.
    constexpr std::size_t alignment = 48;
    const glm::uvec2 size = level_size(desc_.size, level);
    const std::uint32_t block_rows = block_height(desc_.format);
    const std::uint32_t rows = (size.y + block_rows - 1) / block_rows;
    if (bytes.empty() || bytes.size() % rows != 0) {
        return fail(codes::unsupported, "{} bytes are not level {} of {}", bytes.size(), level, describe(desc_));
    }
    const std::size_t row_bytes = bytes.size() / rows;
    const auto piece_rows = static_cast<std::uint32_t>(std::max<std::size_t>(staged_piece_bytes / row_bytes, 1));
    for (std::uint32_t row = 0; row < rows; row += piece_rows) {
        const std::span piece = bytes.subspan(row * row_bytes, std::min(piece_rows, rows - row) * row_bytes);
        GALLEY_TRY(device_->limit_staging());
        GALLEY_TRY_ASSIGN(const Staged staged, device_->stage(piece.size() + alignment));
        const std::size_t skipped = alignment - staged.offset % alignment;
        std::ranges::copy(piece, staged.bytes.data() + skipped);
        const std::uint32_t top = row * block_rows;
        const VkBufferImageCopy region{
            .bufferOffset = staged.offset + skipped,
            .imageSubresource = {.aspectMask = aspect(), .mipLevel = level, .layerCount = 1},
            .imageOffset = {.y = static_cast<int>(top)},
            .imageExtent = extent({size.x, std::min(piece_rows * block_rows, size.y - top)})};
        device_->vk().vkCmdCopyBufferToImage(device_->commands(), staged.buffer, handle_, layout_, 1, &region);
    }
    return {};
}

void Image::filter_down_to(std::uint32_t level) const {
    const VkImageBlit region{.srcSubresource = color_level(level - 1),
                             .srcOffsets = {{}, far_corner(level_size(desc_.size, level - 1))},
                             .dstSubresource = color_level(level),
                             .dstOffsets = {{}, far_corner(level_size(desc_.size, level))}};
    device_->barrier();
    device_->vk().vkCmdBlitImage(device_->commands(), handle_, layout_, handle_, layout_, 1, &region, VK_FILTER_LINEAR);
}

Result<> Image::upload(std::span<const std::span<const std::byte>> levels) {
    GALLEY_TRY(device_->status());
    if (levels.empty() || levels.size() > desc_.levels) {
        return fail(codes::unsupported, "{} levels cannot fill {}", levels.size(), describe(desc_));
    }
    discard();
    transition(levels.size() < desc_.levels ? VK_IMAGE_LAYOUT_GENERAL : VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    std::uint32_t level = 0;
    for (const std::span<const std::byte> bytes : levels) GALLEY_TRY(upload_level(bytes, level++));
    for (; level < desc_.levels; ++level) filter_down_to(level);
    transition(sampled_layout());
    return {};
}

Result<Bytes> Image::download(std::size_t texel_bytes) {
    GALLEY_TRY_ASSIGN(const Buffer copy,
                      Buffer::create(*device_, texel_bytes * desc_.size.x * desc_.size.y, Memory::readback));
    const VkImageLayout before = layout_;
    transition(VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    const VkBufferImageCopy region{.imageSubresource = color_level(0), .imageExtent = extent(desc_.size)};
    device_->vk().vkCmdCopyImageToBuffer(device_->commands(), handle_, layout_, copy.handle(), 1, &region);
    if (before != VK_IMAGE_LAYOUT_UNDEFINED) transition(before);
    GALLEY_TRY(device_->finish());
    return Bytes(copy.mapped().begin(), copy.mapped().end());
}

}  // namespace galley::gpu
