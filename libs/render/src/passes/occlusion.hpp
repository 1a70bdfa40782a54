// Ambient occlusion from the depth buffer, at half size.
#pragma once

#include "passes/frame.hpp"

namespace galley::render {

/// Nothing if the settings turn it off.
[[nodiscard]] inline ImageId add_ambient_occlusion(const Frame& frame, ImageId depth) {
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

}  // namespace galley::render
