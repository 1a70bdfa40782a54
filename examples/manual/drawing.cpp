// The manual's samples for scenes and the renderer.
#include <galley/bridge/placed_model.hpp>
#include <galley/bridge/uploader.hpp>
#include <galley/gpu/device.hpp>
#include <galley/gpu/image.hpp>
#include <galley/render/renderer.hpp>
#include <galley/runtime/server.hpp>

// For the samples after the renderer's first.
#include <galley/bridge/scene_follower.hpp>
#include <galley/gpu/frame_graph.hpp>
#include <galley/gpu/swap_chain.hpp>
#include <galley/scene/file.hpp>
#include <galley/scene/scene.hpp>

// After Vulkan's header, so that GLFW declares what makes surfaces.
#include <GLFW/glfw3.h>

#include "engine.hpp"

namespace manual {

using namespace galley;

enum class Swing : std::uint8_t { inwards, outwards };

struct Door {
    runtime::Handle<runtime::Clip> opening;
    scene::Entity key = entt::null;
    Swing swing = Swing::inwards;
};
void list_fields(scene::Fields& fields, Door& door) {
    fields.add("opening", door.opening).add("key", door.key).add("swing", door.swing, {"inwards", "outwards"});
}

Result<> play_level(runtime::Server& server, render::World& world, float seconds, Diagnostics& diagnostics) {
    scene::Library library(server);
    GALLEY_TRY(library.add_component<Door>("Door"));

    scene::Scene level(library);
    GALLEY_TRY(level.load("levels/Hall.gscene", diagnostics));
    bridge::SceneFollower follower(world, level);  // only with Galley's renderer

    while (playing()) {
        server.update();
        level.update(seconds, diagnostics);
        GALLEY_TRY(follower.update());
    }
    GALLEY_TRY_ASSIGN(const format::Scene file, level.save());
    GALLEY_TRY(scene::write_scene_file("art/levels/Hall.gscene", file));
    return {};
}

Result<> draw_fox(const animation::Pose& pose, const render::View& view, const render::Settings& settings,
                  gpu::Image& target) {
    GALLEY_TRY_ASSIGN(auto device, gpu::Device::create());
    GALLEY_TRY_ASSIGN(render::World world, render::World::create(*device));
    bridge::WorldUploader uploader(world);
    const runtime::ServerOptions options{.source = runtime::folder_source("cooked"), .uploader = &uploader};
    GALLEY_TRY_ASSIGN(auto server, runtime::Server::open(options));

    const auto fox = server.load<runtime::Model>("Fox.glb");
    GALLEY_TRY(server.wait(fox));
    GALLEY_TRY_ASSIGN(auto placed, bridge::PlacedModel::create(world, *fox.get()));

    render::Renderer renderer(*device);
    while (playing()) {
        GALLEY_TRY(placed->set_pose(pose));
        GALLEY_TRY(renderer.draw(world, view, settings, target));
        GALLEY_TRY(device->submit());
    }
    return {};
}

Result<> draw_in_window(GLFWwindow* window, glm::uvec2 window_size, const render::View& view,
                        const render::Settings& settings) {
    std::uint32_t count = 0;
    const char** extensions = glfwGetRequiredInstanceExtensions(&count);
    GALLEY_TRY_ASSIGN(auto device, gpu::Device::create({.window_system = {.extensions = {extensions, count}}}));
    VkSurfaceKHR surface = VK_NULL_HANDLE;
    GALLEY_TRY(gpu::check(glfwCreateWindowSurface(device->instance(), window, nullptr, &surface), "open the window"));
    gpu::SwapChain swap_chain(*device, surface);

    GALLEY_TRY_ASSIGN(render::World world, render::World::create(*device));
    render::Renderer renderer(*device);

    while (playing()) {
        GALLEY_TRY_ASSIGN(gpu::Image* const target, swap_chain.acquire(window_size));
        if (target == nullptr) continue;  // Minimised.
        GALLEY_TRY(renderer.draw(world, view, settings, *target));
        GALLEY_TRY(swap_chain.present());
    }
    return {};
}

Result<> draw_on_own_device(VkInstance instance, VkPhysicalDevice physical, VkDeviceCreateInfo device_info,
                            const gpu::Features& my_features, void* my_other_features, VkImage my_image,
                            VkImageUsageFlags my_usage, glm::uvec2 size) {
    VkDevice vk_device = VK_NULL_HANDLE;
    VkQueue queue = VK_NULL_HANDLE;

    // Fails with what this physical device lacks.
    GALLEY_TRY_ASSIGN(const std::uint32_t family, gpu::find_queue_family(vkGetInstanceProcAddr, instance, physical));

    gpu::Features features = my_features;  // The structs of Vulkan 1.0, 1.2 and 1.3.
    features.enable_required();
    device_info.pNext = features.chain(my_other_features);
    GALLEY_TRY(gpu::check(vkCreateDevice(physical, &device_info, nullptr, &vk_device), "create the device"));
    vkGetDeviceQueue(vk_device, family, 0, &queue);

    const gpu::ExistingDevice existing{.get_address = vkGetInstanceProcAddr,
                                       .instance = instance,
                                       .physical = physical,
                                       .device = vk_device,
                                       .features = features,
                                       .queue_family = family,
                                       .queue = queue};
    GALLEY_TRY_ASSIGN(auto device, gpu::Device::adopt(existing));
    GALLEY_TRY_ASSIGN(gpu::Image target, gpu::Image::wrap(*device, {.size = size, .usage = my_usage}, my_image));

    GALLEY_TRY_ASSIGN(render::World world, render::World::create(*device));
    render::Renderer renderer(*device);
    const render::View view;
    const render::Settings settings;

    // What you submit to `queue` next finds the picture in my_image, in the GENERAL layout.
    GALLEY_TRY(renderer.draw(world, view, settings, target));
    GALLEY_TRY(device->submit());
    return {};
}

struct BlurConstants {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
};

void add_blur(gpu::FrameGraph& graph, gpu::ImageId color, VkFormat format, glm::uvec2 size, glm::uvec3 groups) {
    using namespace galley::gpu;
    const ImageId blurred = graph.create_image("blurred", {.format = format, .size = size});
    graph.add_pass("blur", {reads(color), writes(blurred)}, [=](PassContext& pass) {
        const BlurConstants constants{.from = pass.sampled(color), .to = pass.storage(blurred)};
        pass.dispatch({.shader = "blur.comp"}, groups, constants);
    });
}

}  // namespace manual
