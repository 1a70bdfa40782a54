#include "passes/lighting.hpp"

namespace galley::render {

glsl::ShadeConstants Lighting::constants(const Frame& frame, const PassContext& pass) const {
    return {.frame_pointer = frame.address,
            .entries = 0,
            .clusters = pass.address(clusters),
            .sun_shadows = pass.sampled(shadows.sun),
            .local_shadows = pass.sampled(shadows.local),
            .ambient_occlusion = pass.sampled(occlusion),
            .brdf_table = pass.sampled(environment.brdf_table),
            .irradiance = pass.sampled(environment.irradiance),
            .reflections = pass.sampled(environment.reflections),
            .backdrop = 0,
            .visibility = 0,
            .target = 0};
}

std::uint32_t shading_variant(const Frame& frame, bool layered) {
    if (frame.settings.debug != DebugView::none) return glsl::variant_debug;
    return layered ? glsl::variant_layered : 0;
}

BufferId add_light_clusters(const Frame& frame) {
    const glm::uvec2 tiles = (frame.size + glsl::cluster_tile - 1u) / glsl::cluster_tile;
    const std::uint32_t count = tiles.x * tiles.y * glsl::cluster_slices;
    const std::uint32_t groups = (frame.world.light_table.size() + glsl::lights_per_group - 1) / glsl::lights_per_group;
    const BufferId clusters = frame.graph.create_buffer(
        "light clusters", VkDeviceSize{count} * groups * glsl::words_per_light_group * sizeof(std::uint32_t));
    frame.graph.add_pass(
        "light clusters", {reads(frame.tables), writes(clusters)},
        [&frame, clusters, count, groups](PassContext& pass) {
            pass.dispatch({.shader = "clusters.comp"}, groups_over(count, groups),
                          glsl::ClusterConstants{.frame_pointer = frame.address, .clusters = pass.address(clusters)});
        });
    return clusters;
}

ImageId add_ambient_occlusion(const Frame& frame, ImageId depth) {
    if (frame.settings.occlusion_radius_m <= 0) return {};
    ImageId latest = depth;
    const auto add_stage = [&](std::string_view name, std::uint32_t variant) {
        const ImageId next =
            frame.graph.create_image(name, {.format = VK_FORMAT_R32G32_SFLOAT, .size = (frame.size + 1u) / 2u});
        add_filter(frame, name,
                   {.shader = "occlusion.comp",
                    .variant = variant,
                    .source = std::exchange(latest, next),
                    .target = next,
                    .amount = frame.settings.occlusion_radius_m});
    };
    add_stage("half depth", frame.multisampled() ? glsl::occlusion_multisampled_depth : glsl::occlusion_depth);
    add_stage("occlusion", glsl::occlusion_horizons);
    add_stage("occlusion blur", glsl::occlusion_blur);
    return latest;
}

ImageId add_opaque_shading(const Frame& frame, const Visibility& visibility, const Lighting& lighting,
                           std::uint32_t levels) {
    const ImageId primitives = visibility.primitives;
    const ImageId color =
        frame.graph.create_image("color", {.format = light_format, .size = frame.size, .levels = levels});
    const std::uint32_t variant = shading_variant(frame, frame.world.batches.has_layered_opaque()) |
                                  (frame.multisampled() ? glsl::variant_multisampled : 0);
    const EnvironmentMaps& environment = lighting.environment;
    frame.graph.add_pass("shading",
                         {reads(frame.tables), reads(primitives), reads(lighting.clusters), reads(lighting.shadows.sun),
                          reads(lighting.shadows.local), reads(lighting.occlusion), reads(environment.brdf_table),
                          reads(environment.irradiance), reads(environment.reflections), writes(color)},
                         [&frame, lighting, primitives, color, variant](PassContext& pass) {
                             glsl::ShadeConstants constants = lighting.constants(frame, pass);
                             constants.visibility = pass.sampled(primitives);
                             constants.target = pass.storage(color);
                             pass.dispatch({.shader = "opaque.comp", .variant = variant}, groups_over(frame.size),
                                           constants);
                         });
    return color;
}

}  // namespace galley::render
