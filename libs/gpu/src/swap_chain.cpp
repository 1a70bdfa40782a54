#include "galley/gpu/swap_chain.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "galley/gpu/codes.hpp"

namespace galley::gpu {
namespace {

constexpr std::string_view action = "draw to the window";

Result<> create_if_missing(const Device& device, VkSemaphore& semaphore) {
    if (semaphore != VK_NULL_HANDLE) return {};
    const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    return check(device.vk().vkCreateSemaphore(device.handle(), &info, nullptr, &semaphore), action);
}

Result<VkFormat> choose_format(const Device& device, VkSurfaceKHR surface) {
    const Functions& vk = device.vk();
    VkBool32 reaches = VK_FALSE;
    GALLEY_TRY(check(
        vk.vkGetPhysicalDeviceSurfaceSupportKHR(device.physical(), device.queue_family(), surface, &reaches), action));
    if (reaches == VK_FALSE) return fail(codes::bad_surface, "{} does not reach this window", device.info().name);

    std::uint32_t count = 0;
    GALLEY_TRY(check(vk.vkGetPhysicalDeviceSurfaceFormatsKHR(device.physical(), surface, &count, nullptr), action));
    std::vector<VkSurfaceFormatKHR> formats(count);
    GALLEY_TRY(
        check(vk.vkGetPhysicalDeviceSurfaceFormatsKHR(device.physical(), surface, &count, formats.data()), action));
    for (const auto& [format, color_space] : formats) {
        const bool plain = format == VK_FORMAT_B8G8R8A8_UNORM || format == VK_FORMAT_R8G8B8A8_UNORM;
        if (plain && color_space == VK_COLOR_SPACE_SRGB_NONLINEAR_KHR) return format;
    }
    return fail(codes::bad_surface, "this window has no 8-bit sRGB format; use a display of 24 or 32 bits");
}

glm::uvec2 size_of(VkExtent2D extent) {
    return {extent.width, extent.height};
}

glm::uvec2 choose_size(const VkSurfaceCapabilitiesKHR& limits, glm::uvec2 window_size) {
    // The largest value means that the window takes the size of its pictures, as on Wayland.
    if (limits.currentExtent.width != std::numeric_limits<std::uint32_t>::max()) return size_of(limits.currentExtent);
    return glm::clamp(window_size, size_of(limits.minImageExtent), size_of(limits.maxImageExtent));
}

VkSwapchainCreateInfoKHR chain_info(const VkSurfaceCapabilitiesKHR& limits, const ImageDesc& desc) {
    // One more than the least, so that drawing need not wait for the display. A maximum of zero means none.
    const std::uint32_t count = limits.minImageCount + (limits.maxImageCount == limits.minImageCount ? 0 : 1);
    // The lowest bit is "opaque", where that is offered.
    const VkCompositeAlphaFlagsKHR alpha = limits.supportedCompositeAlpha & -limits.supportedCompositeAlpha;
    // Pictures are drawn upright, and left for the compositor to turn.
    const bool takes_upright = (limits.supportedTransforms & VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR) != 0;
    return {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
            .minImageCount = count,
            .imageFormat = desc.format,
            .imageColorSpace = VK_COLOR_SPACE_SRGB_NONLINEAR_KHR,
            .imageExtent = {.width = desc.size.x, .height = desc.size.y},
            .imageArrayLayers = 1,
            .imageUsage = desc.usage,
            .preTransform = takes_upright ? VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR : limits.currentTransform,
            .compositeAlpha = static_cast<VkCompositeAlphaFlagBitsKHR>(alpha),
            .presentMode = VK_PRESENT_MODE_FIFO_KHR,
            .clipped = VK_TRUE};
}

}  // namespace

SwapChain::~SwapChain() {
    const Functions& vk = device_.vk();
    // This fails only on a lost device, where nothing is in use any more.
    std::ignore = release_images();
    for (VkSemaphore semaphore : available_) vk.vkDestroySemaphore(device_.handle(), semaphore, nullptr);
    vk.vkDestroySwapchainKHR(device_.handle(), handle_, nullptr);
    vk.vkDestroySurfaceKHR(device_.instance(), surface_, nullptr);
}

Result<> SwapChain::release_images() {
    if (frames_.empty()) return {};
    for (Frame& frame : frames_) frame.image = {};
    const Result<> finished = device_.finish();
    // Presenting has no ticket to wait for.
    device_.vk().vkDeviceWaitIdle(device_.handle());
    for (const Frame& frame : frames_) device_.vk().vkDestroySemaphore(device_.handle(), frame.drawn, nullptr);
    frames_.clear();
    return finished;
}

Result<> SwapChain::adopt_images(const ImageDesc& desc) {
    std::uint32_t count = 0;
    GALLEY_TRY(check(device_.vk().vkGetSwapchainImagesKHR(device_.handle(), handle_, &count, nullptr), action));
    std::vector<VkImage> images(count);
    GALLEY_TRY(check(device_.vk().vkGetSwapchainImagesKHR(device_.handle(), handle_, &count, images.data()), action));
    for (VkImage image : images) {
        Frame& frame = frames_.emplace_back();
        GALLEY_TRY_ASSIGN(frame.image, Image::wrap(device_, desc, image));
        GALLEY_TRY(create_if_missing(device_, frame.drawn));
    }
    return {};
}

Result<> SwapChain::rebuild(glm::uvec2 window_size) {
    const Functions& vk = device_.vk();
    GALLEY_TRY(release_images());
    GALLEY_TRY_ASSIGN(const VkFormat format, choose_format(device_, surface_));
    VkSurfaceCapabilitiesKHR limits;
    GALLEY_TRY(check(vk.vkGetPhysicalDeviceSurfaceCapabilitiesKHR(device_.physical(), surface_, &limits), action));
    constexpr VkImageUsageFlags usage =
        VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    const ImageDesc desc{
        .format = format, .size = choose_size(limits, window_size), .usage = usage & limits.supportedUsageFlags};
    if (desc.size.x == 0 || desc.size.y == 0) return {};

    VkSwapchainCreateInfoKHR info = chain_info(limits, desc);
    info.surface = surface_;
    info.oldSwapchain = std::exchange(handle_, VK_NULL_HANDLE);
    const VkResult created = vk.vkCreateSwapchainKHR(device_.handle(), &info, nullptr, &handle_);
    vk.vkDestroySwapchainKHR(device_.handle(), info.oldSwapchain, nullptr);
    GALLEY_TRY(check(created, action));
    GALLEY_TRY(adopt_images(desc));
    window_size_ = window_size;
    outdated_ = false;
    return {};
}

Result<Image*> SwapChain::acquire(glm::uvec2 window_size) {
    if (window_size.x == 0 || window_size.y == 0) return nullptr;
    VkSemaphore& available = available_[presented_count_ % available_.size()];
    GALLEY_TRY(create_if_missing(device_, available));
    outdated_ = outdated_ || window_size != window_size_;
    // A window that is being resized may outdate the chain at any moment.
    for (int attempt = 0; attempt < 2; ++attempt) {
        if (outdated_) GALLEY_TRY(rebuild(window_size));
        if (outdated_) break;
        const VkResult result =
            device_.vk().vkAcquireNextImageKHR(device_.handle(), handle_, std::numeric_limits<std::uint64_t>::max(),
                                               available, VK_NULL_HANDLE, &acquired_);
        outdated_ = result != VK_SUCCESS;
        if (result == VK_ERROR_OUT_OF_DATE_KHR) continue;
        if (result != VK_SUBOPTIMAL_KHR) GALLEY_TRY(check(result, action));
        device_.run_after(available);
        frames_[acquired_].image.discard();
        return &frames_[acquired_].image;
    }
    return nullptr;
}

Result<Ticket> SwapChain::present() {
    Frame& frame = frames_[acquired_];
    frame.image.transition(VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    ++presented_count_;
    GALLEY_TRY_ASSIGN(const Ticket ticket, device_.submit(frame.drawn));
    const VkPresentInfoKHR info{.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                .waitSemaphoreCount = 1,
                                .pWaitSemaphores = &frame.drawn,
                                .swapchainCount = 1,
                                .pSwapchains = &handle_,
                                .pImageIndices = &acquired_};
    const VkResult result = device_.vk().vkQueuePresentKHR(device_.queue(), &info);
    outdated_ = outdated_ || result != VK_SUCCESS;
    if (result != VK_ERROR_OUT_OF_DATE_KHR && result != VK_SUBOPTIMAL_KHR) GALLEY_TRY(check(result, action));
    return ticket;
}

}  // namespace galley::gpu
