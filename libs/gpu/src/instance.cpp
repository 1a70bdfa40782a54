#include "instance.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include "galley/core/shared_library.hpp"
#include "galley/gpu/codes.hpp"

namespace galley::gpu {
namespace {

constexpr const char* validation_layer = "VK_LAYER_KHRONOS_validation";

}  // namespace

Instance::~Instance() {
    if (messenger_) vk.vkDestroyDebugUtilsMessengerEXT(handle_, messenger_, nullptr);
    if (owned_) vk.vkDestroyInstance(handle_, nullptr);
    // A leak is reported only now, when no call is left to return it from.
    if (!message_.empty()) {
        std::fputs("Vulkan validation: ", stderr);
        std::fputs(message_.c_str(), stderr);
        std::fputs("\n", stderr);
        std::fflush(nullptr);
        std::_Exit(1);
    }
}

VkBool32 Instance::on_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                              VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                              const VkDebugUtilsMessengerCallbackDataEXT* data, void* self) {
    Instance& instance = *static_cast<Instance*>(self);
    const std::scoped_lock lock(instance.mutex_);
    if (instance.message_.empty()) instance.message_ = data->pMessage;
    return VK_FALSE;
}

Result<> Instance::take_validation_error() {
    const std::scoped_lock lock(mutex_);
    if (message_.empty()) return {};
    return fail(codes::validation, "Vulkan validation: {}", std::exchange(message_, {}));
}

void Instance::adopt(PFN_vkGetInstanceProcAddr get_address, VkInstance handle) {
    vk.vkGetInstanceProcAddr = get_address;
    handle_ = handle;
#define GALLEY_LOAD(name) vk.name = reinterpret_cast<PFN_##name>(vk.vkGetInstanceProcAddr(handle_, #name));
    GALLEY_VULKAN_INSTANCE_FUNCTIONS(GALLEY_LOAD)
#undef GALLEY_LOAD
}

Result<> Instance::create(const DeviceOptions& options) {
    const bool validation = options.validation;
    GALLEY_TRY_ASSIGN(const SharedLibrary loader, SharedLibrary::open("libvulkan.so.1"));
    GALLEY_TRY_ASSIGN(vk.vkGetInstanceProcAddr,
                      loader.find<std::remove_pointer_t<PFN_vkGetInstanceProcAddr>>("vkGetInstanceProcAddr"));
    GALLEY_TRY_ASSIGN(auto* const create_instance,
                      loader.find<std::remove_pointer_t<PFN_vkCreateInstance>>("vkCreateInstance"));

    const VkBool32 on = VK_TRUE;
    const auto turn_on = [&](const char* name) {
        return VkLayerSettingEXT{.pLayerName = validation_layer,
                                 .pSettingName = name,
                                 .type = VK_LAYER_SETTING_TYPE_BOOL32_EXT,
                                 .valueCount = 1,
                                 .pValues = &on};
    };
    const std::array checks{turn_on("validate_sync"), turn_on("syncval_submit_time_validation")};
    const VkLayerSettingsCreateInfoEXT settings{.sType = VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT,
                                                .settingCount = checks.size(),
                                                .pSettings = checks.data()};
    std::vector<const char*> extensions(options.window_system.extensions.begin(),
                                        options.window_system.extensions.end());
    if (validation) {
        extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
        extensions.push_back(VK_EXT_LAYER_SETTINGS_EXTENSION_NAME);
    }
    const VkApplicationInfo application{
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Galley", .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pNext = validation ? &settings : nullptr,
                                    .pApplicationInfo = &application,
                                    .enabledLayerCount = validation ? 1u : 0u,
                                    .ppEnabledLayerNames = &validation_layer,
                                    .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
                                    .ppEnabledExtensionNames = extensions.data()};
    const VkResult result = create_instance(&info, nullptr, &handle_);
    if (result == VK_ERROR_LAYER_NOT_PRESENT) {
        return fail(codes::validation,
                    "validation is on, but {} is missing; install it or unset GALLEY_VULKAN_VALIDATION",
                    validation_layer);
    }
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) return fail(codes::no_device, "no Vulkan driver; {}", driver_remedy);
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT && !options.window_system.extensions.empty()) {
        return fail(codes::no_device, "no Vulkan driver draws to this kind of window; {}", driver_remedy);
    }
    GALLEY_TRY(check(result, "start Vulkan"));

    adopt(vk.vkGetInstanceProcAddr, handle_);
    owned_ = true;
    if (!validation) return {};

    const VkDebugUtilsMessengerCreateInfoEXT messenger{
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = on_message,
        .pUserData = this};
    return check(vk.vkCreateDebugUtilsMessengerEXT(handle_, &messenger, nullptr, &messenger_), "start validation");
}

}  // namespace galley::gpu
