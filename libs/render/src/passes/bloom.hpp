// The glow of the light above a threshold, at half size.
#pragma once

#include "passes/frame.hpp"

namespace galley::render {

inline void spread_bloom(const Frame& frame, PassContext& pass, ImageId color, ImageId bloom) {
    run_filter(frame, pass,
               {.shader = "downsample.comp",
                .source = color,
                .target = bloom,
                .extra = 1,
                .amount = frame.settings.bloom_threshold});
    fill_levels(frame, pass, bloom, "downsample.comp");
    const std::uint32_t levels = pass.image(bloom).desc().levels;
    for (std::uint32_t level = levels - 1; level > 0; --level) {
        // Every level ends with an equal share, so the glow has as much light as went into it.
        pass.barrier();
        run_filter(frame, pass,
                   {.shader = "upsample.comp",
                    .source = bloom,
                    .source_level = level,
                    .target = bloom,
                    .target_level = level - 1,
                    .amount = 1 / static_cast<float>(levels - level + 1)});
    }
}

[[nodiscard]] inline ImageId add_bloom(const Frame& frame, ImageId color) {
    // Down to a level about 16 texels high, so that the glow covers the same part of the picture at any size.
    const glm::uvec2 size = gpu::level_size(frame.size, 1);
    const std::uint32_t levels = gpu::full_level_count({std::max(size.y / 16, 1u), 1});
    const ImageId bloom = frame.graph.create_image("bloom", {.format = light_format, .size = size, .levels = levels});
    frame.graph.add_pass("bloom", {reads(color), writes(bloom)},
                         [&frame, color, bloom](PassContext& pass) { spread_bloom(frame, pass, color, bloom); });
    return bloom;
}

}  // namespace galley::render
