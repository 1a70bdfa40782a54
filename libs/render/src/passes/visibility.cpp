#include "passes/visibility.hpp"

#include <bit>

namespace galley::render {
namespace {

constexpr DrawPipelines pipelines{.solid = {.shader = "visibility.vert", .fragment = "visibility.frag"},
                                  .masked = {.shader = "masked.vert", .fragment = "masked_visibility.frag"}};

DrawList add_phase(const Frame& frame, const Visibility& target, const CullRequest& request) {
    const DrawList list = add_culling(frame, request);
    const bool first = request.pass == RasterPass::visibility;
    const gpu::Attachments attachments{
        .color = target.primitives, .depth = target.depth, .clear_color = first, .clear_depth = first};
    frame.graph.add_pass(name_of(request.pass),
                         {reads(frame.tables),
                          reads(list.entries),
                          {list.draws, Access::indirect_read},
                          {list.counts, Access::indirect_read},
                          {target.primitives, Access::color_attachment},
                          {target.depth, Access::depth_attachment}},
                         [&frame, list, attachments](PassContext& pass) {
                             pass.begin_drawing(attachments);
                             draw_list(frame, pass, list, pipelines);
                             pass.end_drawing();
                         });
    return list;
}

ImageId add_depth_pyramid(const Frame& frame, ImageId depth) {
    // Padded to powers of two, so that a texel covers exactly four of the level above.
    const glm::uvec2 size(std::bit_ceil((frame.size.x + 1) / 2), std::bit_ceil((frame.size.y + 1) / 2));
    const ImageId pyramid = frame.graph.create_image(
        "depth pyramid", {.format = VK_FORMAT_R32_SFLOAT, .size = size, .levels = gpu::full_level_count(size)});
    frame.graph.add_pass("depth pyramid", {reads(depth), writes(pyramid)}, [&frame, depth, pyramid](PassContext& pass) {
        run_filter(frame, pass,
                   {.shader = "depth_pyramid.comp",
                    .variant = frame.multisampled() ? glsl::variant_multisampled : 0,
                    .source = depth,
                    .target = pyramid});
        fill_levels(frame, pass, pyramid, "depth_pyramid.comp");
    });
    return pyramid;
}

}  // namespace

Result<Visibility> VisibilityPass::add(const Frame& frame) {
    gpu::FrameGraph& graph = frame.graph;
    const std::uint32_t samples = frame.settings.samples;
    Visibility visibility{
        .depth = graph.create_image("depth", {.format = VK_FORMAT_D32_SFLOAT, .size = frame.size, .samples = samples}),
        .primitives = graph.create_image("primitives",
                                         {.format = VK_FORMAT_R32G32_UINT, .size = frame.size, .samples = samples})};
    BufferId history;
    if (frame.settings.occlusion_culling) {
        GALLEY_TRY(history_.reserve(frame.world.device, frame.world.instances.table.size() * sizeof(std::uint32_t)));
        history = graph.import("history", history_);
    }
    visibility.lists[0] = add_phase(frame, visibility, {.name = "cull", .history = history});
    if (history) {
        visibility.lists[1] = add_phase(frame, visibility,
                                        {.name = "late cull",
                                         .pass = RasterPass::late_visibility,
                                         .history = history,
                                         .depth_pyramid = add_depth_pyramid(frame, visibility.depth)});
    }
    return visibility;
}

}  // namespace galley::render
