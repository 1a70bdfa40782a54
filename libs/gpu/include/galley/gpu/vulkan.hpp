// Vulkan's functions, as pointers: nothing links the loader, so a program that does not draw never loads it.
#pragma once

#include <vulkan/vulkan_core.h>

#include <string_view>

#include "galley/core/error.hpp"

// clang-format off
#define GALLEY_VULKAN_INSTANCE_FUNCTIONS(X) \
    X(vkCreateDebugUtilsMessengerEXT) X(vkCreateDevice) X(vkDestroyDebugUtilsMessengerEXT) X(vkDestroyDevice) \
    X(vkDestroyInstance) X(vkEnumeratePhysicalDevices) X(vkGetDeviceProcAddr) X(vkGetPhysicalDeviceFeatures2) \
    X(vkGetPhysicalDeviceImageFormatProperties) X(vkGetPhysicalDeviceProperties) \
    X(vkGetPhysicalDeviceQueueFamilyProperties) X(vkEnumerateDeviceExtensionProperties) \
    X(vkGetPhysicalDeviceFormatProperties2) X(vkGetPhysicalDeviceProperties2) \
    /* Null on a device without a window system. */ \
    X(vkDestroySurfaceKHR) X(vkGetPhysicalDeviceSurfaceCapabilitiesKHR) X(vkGetPhysicalDeviceSurfaceFormatsKHR) \
    X(vkGetPhysicalDeviceSurfaceSupportKHR)

#define GALLEY_VULKAN_DEVICE_FUNCTIONS(X) \
    X(vkAllocateCommandBuffers) X(vkAllocateDescriptorSets) X(vkBeginCommandBuffer) X(vkCmdBeginRendering) \
    X(vkCmdBindDescriptorSets) X(vkCmdBindIndexBuffer) X(vkCmdBindPipeline) X(vkCmdBlitImage) X(vkCmdCopyBuffer) \
    X(vkCmdCopyBufferToImage) X(vkCmdCopyImageToBuffer) X(vkCmdDispatch) \
    X(vkCmdDrawIndexedIndirectCount) X(vkCmdEndRendering) X(vkCmdFillBuffer) X(vkCmdPipelineBarrier2) \
    X(vkCmdPushConstants) X(vkCmdResetQueryPool) X(vkCmdSetCullMode) X(vkCmdSetDepthWriteEnable) \
    X(vkCmdSetFrontFace) X(vkCmdSetScissor) X(vkCmdSetViewport) X(vkCmdWriteTimestamp2) X(vkCreateCommandPool) \
    X(vkCreateComputePipelines) X(vkCreateDescriptorPool) X(vkCreateDescriptorSetLayout) \
    X(vkCreateGraphicsPipelines) X(vkCreateImageView) X(vkCreatePipelineLayout) X(vkCreateQueryPool) \
    X(vkCreateSampler) X(vkCreateSemaphore) X(vkCreateShaderModule) X(vkDestroyCommandPool) \
    X(vkDestroyDescriptorPool) X(vkDestroyDescriptorSetLayout) X(vkDestroyImageView) X(vkDestroyPipeline) \
    X(vkDestroyPipelineLayout) X(vkDestroyQueryPool) X(vkDestroySampler) X(vkDestroySemaphore) \
    X(vkDestroyShaderModule) X(vkDeviceWaitIdle) X(vkEndCommandBuffer) X(vkGetBufferDeviceAddress) \
    X(vkGetDeviceBufferMemoryRequirements) X(vkGetDeviceImageMemoryRequirements) X(vkGetDeviceQueue) \
    X(vkGetQueryPoolResults) X(vkGetSemaphoreCounterValue) X(vkQueueSubmit2) X(vkResetCommandPool) \
    X(vkUpdateDescriptorSets) X(vkWaitSemaphores) X(vkCmdDrawIndexed) X(vkGetDescriptorSetLayoutSupport) \
    /* Null on a device without a window system. */ \
    X(vkAcquireNextImageKHR) X(vkCreateSwapchainKHR) X(vkDestroySwapchainKHR) X(vkGetSwapchainImagesKHR) \
    X(vkQueuePresentKHR)
// clang-format on

// NOLINTBEGIN(readability-identifier-naming): the Vulkan Memory Allocator's handles, without its header
struct VmaAllocator_T;
struct VmaAllocation_T;
struct VmaVirtualBlock_T;
struct VmaVirtualAllocation_T;
// NOLINTEND(readability-identifier-naming)

namespace galley::gpu {

struct Functions {
    PFN_vkGetInstanceProcAddr vkGetInstanceProcAddr = nullptr;
#define GALLEY_DECLARE(name) PFN_##name name = nullptr;
    GALLEY_VULKAN_INSTANCE_FUNCTIONS(GALLEY_DECLARE)
    GALLEY_VULKAN_DEVICE_FUNCTIONS(GALLEY_DECLARE)
#undef GALLEY_DECLARE
};

/// What images of a format can do with optimal tiling, which is the only one that Galley uses.
[[nodiscard]] VkFormatFeatureFlags2 format_features(const Functions& vk, VkPhysicalDevice device, VkFormat format);

/// The error for a failed Vulkan call. `action` completes "cannot ...".
[[nodiscard]] Result<> check(VkResult result, std::string_view action);

}  // namespace galley::gpu
