#include "passes/environment.hpp"

#include <bit>

namespace galley::render {
namespace {

constexpr std::string_view shader = "environment.comp";
/// Of a face of the irradiance, and of the roughest reflections.
constexpr std::uint32_t smallest_side = 16;

Result<> ensure(gpu::Device& device, gpu::Image& image, gpu::ImageDesc desc) {
    desc.format = light_format;
    desc.usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT;
    if (image && image.desc() == desc) return {};
    GALLEY_TRY_ASSIGN(image, gpu::Image::create(device, desc));
    return {};
}

/// The levels from `side` down to the smallest.
std::uint32_t levels_from(std::uint32_t side) {
    return std::bit_width(side / smallest_side);
}

void bake(const Frame& frame, PassContext& pass, ImageId panorama, const EnvironmentMaps& maps, std::uint32_t taps) {
    run_filter(frame, pass,
               {.shader = shader, .variant = glsl::environment_panorama, .target = panorama, .extra = taps});
    fill_levels(frame, pass, panorama, shader, glsl::environment_halve);
    pass.barrier();
    run_filter(frame, pass,
               {.shader = shader,
                .variant = glsl::environment_irradiance,
                .source = panorama,
                .source_level = pass.image(panorama).desc().levels - 1,
                .target = maps.irradiance});
    const std::uint32_t levels = pass.image(maps.reflections).desc().levels;
    for (std::uint32_t level = 0; level < levels; ++level) {
        run_filter(frame, pass,
                   {.shader = shader,
                    .variant = glsl::environment_reflections,
                    .source = panorama,
                    .target = maps.reflections,
                    .target_level = level,
                    .extra = std::min(4u << (2 * level), 512u),
                    .amount = static_cast<float>(level) / static_cast<float>(levels - 1)});
    }
    frame.world.baked.current = true;
}

}  // namespace

Result<EnvironmentMaps> EnvironmentPass::add(const Frame& frame) {
    gpu::FrameGraph& graph = frame.graph;
    World::State& world = frame.world;
    const gpu::Image* const image = world.materials.image(world.environment.image);
    const std::uint32_t source_width = image ? image->desc().size.x : 0;
    const std::uint32_t side = source_width >= 1024 ? 256 : 128;
    GALLEY_TRY(ensure(world.device, brdf_table_, {.size = {64, 64}}));
    GALLEY_TRY(ensure(world.device, world.baked.irradiance, {.size = glm::uvec2(smallest_side), .cube = true}));
    GALLEY_TRY(ensure(world.device, world.baked.reflections,
                      {.size = glm::uvec2(side), .levels = levels_from(side), .cube = true}));

    const EnvironmentMaps maps{.brdf_table = graph.import("BRDF table", brdf_table_),
                               .irradiance = graph.import("irradiance", world.baked.irradiance),
                               .reflections = graph.import("reflections", world.baked.reflections)};
    if (brdf_table_.layout() == VK_IMAGE_LAYOUT_UNDEFINED) {
        add_filter(frame, "BRDF table", {.shader = "brdf_table.comp", .target = maps.brdf_table});
    }
    if (world.baked.current) return maps;

    const glm::uvec2 size(4 * side, 2 * side);
    const ImageId panorama = graph.create_image(
        "panorama", {.format = VK_FORMAT_R32G32B32A32_SFLOAT, .size = size, .levels = levels_from(size.y)});
    const std::uint32_t taps = std::max((source_width + size.x - 1) / size.x, 1u);
    graph.add_pass("environment", {writes(panorama), writes(maps.irradiance), writes(maps.reflections)},
                   [&frame, panorama, maps, taps](PassContext& pass) { bake(frame, pass, panorama, maps, taps); });
    return maps;
}

}  // namespace galley::render
