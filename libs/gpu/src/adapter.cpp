#include "adapter.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "galley/gpu/bindless.hpp"
#include "galley/gpu/codes.hpp"
#include "galley/gpu/requirements.hpp"

namespace galley::gpu {
namespace {

int preference(VkPhysicalDeviceType type) {
    switch (type) {
        case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
            return 4;
        case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
            return 3;
        case VK_PHYSICAL_DEVICE_TYPE_CPU:
            return 1;
        default:
            return 2;
    }
}

bool has_extension(const Functions& vk, VkPhysicalDevice device, std::string_view name) {
    std::uint32_t count = 0;
    vk.vkEnumerateDeviceExtensionProperties(device, nullptr, &count, nullptr);
    std::vector<VkExtensionProperties> extensions(count);
    vk.vkEnumerateDeviceExtensionProperties(device, nullptr, &count, extensions.data());
    return std::ranges::any_of(extensions, [&](const auto& extension) { return extension.extensionName == name; });
}

/// Of a device that has Vulkan 1.3.
struct Properties {
    Properties(const Functions& vk, VkPhysicalDevice device) { vk.vkGetPhysicalDeviceProperties2(device, &v10); }
    Properties(const Properties&) = delete;
    Properties& operator=(const Properties&) = delete;
    ~Properties() = default;

    VkPhysicalDeviceVulkan13Properties v13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it in
    VkPhysicalDeviceVulkan12Properties v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES,
                                           .pNext = &v13};
    VkPhysicalDeviceVulkan11Properties v11{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
                                           .pNext = &v12};
    VkPhysicalDeviceProperties2 v10{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &v11};
};

/// Vulkan promises this room only with the whole of descriptorIndexing, of which Galley needs a part.
bool holds_bindless_set(const VkPhysicalDeviceVulkan12Properties& v12) {
    return std::min(v12.maxPerStageDescriptorUpdateAfterBindSampledImages,
                    v12.maxDescriptorSetUpdateAfterBindSampledImages) >= sampled_image_slots &&
           std::min(v12.maxPerStageDescriptorUpdateAfterBindStorageImages,
                    v12.maxDescriptorSetUpdateAfterBindStorageImages) >= storage_image_slots &&
           std::min(v12.maxPerStageDescriptorUpdateAfterBindSamplers, v12.maxDescriptorSetUpdateAfterBindSamplers) >=
               sampler_slots &&
           std::min(v12.maxPerStageUpdateAfterBindResources, v12.maxUpdateAfterBindDescriptorsInAllPools) >=
               sampled_image_slots + storage_image_slots + sampler_slots;
}

/// The device's limits are no answer: a format may allow more than they promise.
bool multisamples_integers(const Functions& vk, VkPhysicalDevice device) {
    VkImageFormatProperties image{};
    vk.vkGetPhysicalDeviceImageFormatProperties(
        device, VK_FORMAT_R32G32_UINT, VK_IMAGE_TYPE_2D, VK_IMAGE_TILING_OPTIMAL,
        VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT, 0, &image);
    return (image.sampleCounts & VK_SAMPLE_COUNT_4_BIT) != 0;
}

/// What the renderer counts on beyond what Vulkan 1.3 promises. Empty if the device has it all.
std::string_view missing_capability(const Functions& vk, VkPhysicalDevice device) {
    const Properties properties(vk, device);
    const VkPhysicalDeviceLimits& limits = properties.v10.properties.limits;
    const auto has = [&](VkFormat format, VkFormatFeatureFlags2 feature) {
        return (format_features(vk, device, format) & feature) != 0;
    };
    if (std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]) < 256) {
        return "work groups of 256";
    }
    // More than fit in the largest buffer.
    if (limits.maxDrawIndirectCount < 1 << 28) return "long lists of indirect draws";
    if (!holds_bindless_set(properties.v12)) return "room for bindless images";
    if (limits.standardSampleLocations == VK_FALSE) return "standardSampleLocations";
    if (!multisamples_integers(vk, device)) return "integer images with 4 samples";
    if (!has(VK_FORMAT_D32_SFLOAT, VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT)) return "32-bit float depth";
    const bool filters = has(VK_FORMAT_R32G32B32A32_SFLOAT, VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT);
    return filters ? "" : "filtering of 32-bit floats";
}

Result<> check_abilities(const Functions& vk, VkPhysicalDevice device, const VkPhysicalDeviceProperties& properties,
                         bool presents) {
    const std::string_view name = properties.deviceName;
    if (properties.apiVersion < VK_API_VERSION_1_3) {
        return fail(codes::no_device, "{} has only Vulkan 1.{}", name, VK_API_VERSION_MINOR(properties.apiVersion));
    }
    Features features;
    vk.vkGetPhysicalDeviceFeatures2(device, features.chain());
    std::string missing = features.missing();
    if (missing.empty()) missing = missing_capability(vk, device);
    if (!missing.empty()) return fail(codes::no_device, "{} lacks {}", name, missing);
    if (presents && !has_extension(vk, device, VK_KHR_SWAPCHAIN_EXTENSION_NAME)) {
        return fail(codes::no_device, "{} cannot draw to windows", name);
    }
    return {};
}

VkDeviceSize largest_buffer_bytes(const Functions& vk, VkPhysicalDevice device) {
    const Properties properties(vk, device);
    return std::min({properties.v11.maxMemoryAllocationSize, properties.v13.maxBufferSize, VkDeviceSize{1} << 32});
}

}  // namespace

Result<Adapter> examine(const Instance& instance, VkPhysicalDevice device, const WindowSystem& window_system,
                        std::optional<std::uint32_t> family) {
    const Functions& vk = instance.vk;
    VkPhysicalDeviceProperties properties;
    vk.vkGetPhysicalDeviceProperties(device, &properties);
    GALLEY_TRY(check_abilities(vk, device, properties, !window_system.extensions.empty()));
    const std::string name = properties.deviceName;

    std::uint32_t count = 0;
    vk.vkGetPhysicalDeviceQueueFamilyProperties(device, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vk.vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families.data());
    constexpr VkQueueFlags needed = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    for (std::uint32_t index = 0; index < count; ++index) {
        if (index != family.value_or(index)) continue;
        if ((families[index].queueFlags & needed) != needed || families[index].timestampValidBits == 0) continue;
        if (window_system.can_present && !window_system.can_present(instance.handle(), device, index)) continue;
        return Adapter{.handle = device,
                       .type = properties.deviceType,
                       .queue_family = index,
                       .info = {.name = name,
                                .software = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
                                .limits = properties.limits,
                                .largest_buffer_bytes = largest_buffer_bytes(vk, device),
                                .timestamp_bits = families[index].timestampValidBits}};
    }
    return fail(codes::no_device, "{} has no queue for graphics, compute and timestamps{}{}", name,
                family ? formatted(" in family {}", *family) : "",
                window_system.can_present ? " that reaches this display" : "");
}

Result<Adapter> choose_adapter(const Instance& instance, const WindowSystem& window_system) {
    const Functions& vk = instance.vk;
    std::uint32_t count = 0;
    // Drivers that find none of their hardware fail here, which is the same as finding no device.
    if (vk.vkEnumeratePhysicalDevices(instance.handle(), &count, nullptr) != VK_SUCCESS || count == 0) {
        return fail(codes::no_device, "no Vulkan device; {}", driver_remedy);
    }
    std::vector<VkPhysicalDevice> devices(count);
    GALLEY_TRY(check(vk.vkEnumeratePhysicalDevices(instance.handle(), &count, devices.data()), "list the devices"));

    Adapter best;
    std::string refusals;
    for (VkPhysicalDevice device : std::span(devices).first(count)) {
        Result<Adapter> adapter = examine(instance, device, window_system);
        if (!adapter) {
            refusals += adapter.error().message + "; ";
        } else if (best.handle == VK_NULL_HANDLE || preference(adapter->type) > preference(best.type)) {
            best = *std::move(adapter);
        }
    }
    if (!best.handle) return fail(codes::no_device, "no suitable Vulkan device: {}{}", refusals, driver_remedy);
    return best;
}

}  // namespace galley::gpu
