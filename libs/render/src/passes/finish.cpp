#include "passes/finish.hpp"

#include "passes/bloom.hpp"

namespace galley::render {
namespace {

static_assert(glsl::tone_aces == std::to_underlying(ToneMap::aces));
static_assert(glsl::tone_none == std::to_underlying(ToneMap::none));

void add_tone_map(const Frame& frame, ImageId color, ImageId target) {
    const Settings& settings = frame.settings;
    std::uint32_t curve = std::to_underlying(settings.tone_map);
    if (settings.debug != DebugView::none) {
        curve = settings.debug == DebugView::overdraw ? glsl::tone_heat : glsl::tone_none;
    }
    const ImageId bloom =
        settings.debug == DebugView::none && settings.bloom_strength > 0 ? add_bloom(frame, color) : ImageId{};
    frame.graph.add_pass("tone map", {reads(color), reads(bloom), writes(target)},
                         [&frame, color, bloom, target, curve](PassContext& pass) {
                             run_filter(frame, pass,
                                        {.shader = "tone_map.comp",
                                         .variant = curve,
                                         .source = color,
                                         .target = target,
                                         .extra = pass.sampled(bloom),
                                         .amount = frame.settings.bloom_strength});
                         });
}

}  // namespace

bool is_writable(const gpu::Device& device, const gpu::ImageDesc& target) {
    return (target.usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0 &&
           (target.format == VK_FORMAT_R8G8B8A8_UNORM ||
            device.supports(target.format, VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT));
}

void add_finishing(const Frame& frame, ImageId color, gpu::Image& target) {
    gpu::FrameGraph& graph = frame.graph;
    target.discard();
    const ImageId destination = graph.import("target", target);
    const bool direct = is_writable(frame.world.device, target.desc());
    const ImageId picture = direct ? destination : graph.create_image("picture", {.size = frame.size});

    if (frame.settings.fxaa && frame.settings.debug == DebugView::none) {
        const ImageId jagged = graph.create_image("tone mapped", {.size = frame.size});
        add_tone_map(frame, color, jagged);
        add_filter(frame, "FXAA", {.shader = "fxaa.comp", .source = jagged, .target = picture});
    } else {
        add_tone_map(frame, color, picture);
    }
    if (direct) return;
    graph.add_pass("copy to target", {{picture, Access::copy_read}, {destination, Access::copy_write}},
                   [picture, destination](PassContext& pass) { pass.copy(picture, destination); });
}

}  // namespace galley::render
