#include "galley/gpu/vulkan.hpp"

#include "galley/gpu/codes.hpp"

namespace galley::gpu {

VkFormatFeatureFlags2 format_features(const Functions& vk, VkPhysicalDevice device, VkFormat format) {
    VkFormatProperties3 wide{.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3};
    VkFormatProperties2 properties{.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, .pNext = &wide};
    vk.vkGetPhysicalDeviceFormatProperties2(device, format, &properties);
    return wide.optimalTilingFeatures;
}

Result<> check(VkResult result, std::string_view action) {
    switch (result) {
        case VK_SUCCESS:
            return {};
        case VK_ERROR_DEVICE_LOST:
            return fail(codes::device_lost, "cannot {}: the GPU was reset or removed; open a new device", action);
        case VK_ERROR_OUT_OF_DEVICE_MEMORY:
            return fail(codes::out_of_memory, "cannot {}: the GPU is out of memory", action);
        case VK_ERROR_OUT_OF_POOL_MEMORY:
        case VK_ERROR_FRAGMENTATION:
        case VK_ERROR_TOO_MANY_OBJECTS:
        case VK_ERROR_OUT_OF_HOST_MEMORY:
            return fail(codes::out_of_memory, "cannot {}: out of memory", action);
        case VK_ERROR_SURFACE_LOST_KHR:
            return fail(codes::bad_surface, "cannot {}: the window has gone", action);
        default:
            return fail(codes::call_failed, "cannot {}: Vulkan error {}", action, static_cast<int>(result));
    }
}

}  // namespace galley::gpu
