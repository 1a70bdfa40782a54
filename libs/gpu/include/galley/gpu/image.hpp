// Images, which shaders reach by bindless index.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "galley/core/bytes.hpp"
#include "galley/core/math.hpp"
#include "galley/gpu/device.hpp"

namespace galley::gpu {

struct ImageDesc {
    VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
    glm::uvec2 size{1};
    std::uint32_t levels = 1;
    std::uint32_t samples = 1;
    /// Six faces: sampled as a cube, and stored to as an array.
    bool cube = false;
    /// A frame graph adds what its passes need.
    VkImageUsageFlags usage = 0;

    friend bool operator==(const ImageDesc&, const ImageDesc&) = default;
};

/// In texels.
struct Rectangle {
    glm::uvec2 corner{0};
    glm::uvec2 size{0};

    friend bool operator==(const Rectangle&, const Rectangle&) = default;
};

/// The levels of a mip chain that ends at 1x1.
[[nodiscard]] std::uint32_t full_level_count(glm::uvec2 size);
[[nodiscard]] inline glm::uvec2 level_size(glm::uvec2 size, std::uint32_t level) {
    return glm::max(size >> level, 1u);
}

/// It may be destroyed while the GPU uses it.
class Image {
public:
    Image() = default;
    Image(Image&& other) noexcept { *this = std::move(other); }
    Image& operator=(Image&& other) noexcept;
    ~Image();

    [[nodiscard]] static Result<Image> create(Device& device, const ImageDesc& desc);
    /// At the start of memory that the caller owns, and may share with other resources.
    [[nodiscard]] static Result<Image> create_in(Device& device, const ImageDesc& desc, VmaAllocation_T* memory);
    /// An image that the caller made on this device, such as a swap chain's, and destroys after the GPU has finished.
    [[nodiscard]] static Result<Image> wrap(Device& device, const ImageDesc& desc, VkImage handle);
    [[nodiscard]] static Result<VkMemoryRequirements> requirements(Device& device, const ImageDesc& desc);

    /// Fills the image from whole, tightly packed levels, the largest first, and leaves it ready to sample. Levels
    /// beyond those given are filtered down from the last. It may submit, so it is not for use while a frame is made.
    [[nodiscard]] Result<> upload(std::span<const std::span<const std::byte>> levels);
    /// The top level's texels. Submits, and waits for the GPU.
    [[nodiscard]] Result<Bytes> download(std::size_t texel_bytes);

    /// Changes to `layout`, between all earlier commands and all later ones.
    void transition(VkImageLayout layout);
    /// Says that the contents are no longer needed.
    void discard() { layout_ = VK_IMAGE_LAYOUT_UNDEFINED; }
    /// Says that other commands have changed it to `layout`.
    void assume_layout(VkImageLayout layout) { layout_ = layout; }
    [[nodiscard]] VkImageLayout layout() const { return layout_; }
    /// The layout in which shaders read it.
    [[nodiscard]] VkImageLayout sampled_layout() const;

    explicit operator bool() const { return handle_ != VK_NULL_HANDLE; }
    [[nodiscard]] const ImageDesc& desc() const { return desc_; }
    [[nodiscard]] VkImage handle() const { return handle_; }
    [[nodiscard]] VkImageAspectFlags aspect() const;
    [[nodiscard]] VkImageView view() const { return views_.front().view; }
    [[nodiscard]] std::uint32_t sampled_index() const { return views_.front().sampled_index; }
    [[nodiscard]] std::uint32_t storage_index(std::uint32_t level = 0) const { return views_[1 + level].storage_index; }

private:
    Image(Device& device, const ImageDesc& desc) : device_(&device), desc_(desc) {}
    [[nodiscard]] Result<> create_views();
    [[nodiscard]] Result<> add_view(VkImageViewType type, const VkImageSubresourceRange& range);
    [[nodiscard]] VkImageSubresourceRange whole() const;
    [[nodiscard]] Result<> upload_level(std::span<const std::byte> bytes, std::uint32_t level);
    void filter_down_to(std::uint32_t level) const;

    Device* device_ = nullptr;
    ImageDesc desc_;
    VkImage handle_ = VK_NULL_HANDLE;
    VkImageLayout layout_ = VK_IMAGE_LAYOUT_UNDEFINED;
    /// What this object destroys: nothing of a wrapped image.
    Garbage owned_;
    /// The whole image, then each level of a storage image.
    std::vector<Garbage> views_;
};

}  // namespace galley::gpu
