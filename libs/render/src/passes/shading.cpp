#include "passes/shading.hpp"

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
