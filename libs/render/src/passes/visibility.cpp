#include "passes/visibility.hpp"

namespace galley::render {
namespace {

constexpr DrawPipelines pipelines{.solid = {.shader = "visibility.vert", .fragment = "visibility.frag"},
                                  .masked = {.shader = "masked.vert", .fragment = "masked_visibility.frag"}};

/// Compute cannot write samples, and would leave cracks beside hardware that snaps vertices to another grid. The
/// overdraw view draws the hardware's lists again.
bool splits_small(const Frame& frame) {
    return frame.settings.compute_rasterizer && !frame.multisampled() &&
           frame.world.device.info().limits.subPixelPrecisionBits == glsl::subpixel_bits &&
           frame.settings.debug != DebugView::overdraw;
}

/// Clears the attachments and draws the small instances into them, for the hardware to add the rest.
void add_small_objects(const Frame& frame, const Visibility& target, BufferId entries) {
    const ImageId primitives = target.primitives;
    const ImageId depth = target.depth;
    const BufferId depths =
        frame.graph.create_buffer("small depths", VkDeviceSize{frame.size.x} * frame.size.y * sizeof(float));
    const auto record = [&frame, entries, depths, primitives](PassContext& pass) {
        constexpr std::uint32_t most_groups = 16384;
        glsl::SmallConstants constants{.frame_pointer = frame.address,
                                       .entries = pass.address(entries),
                                       .tally = frame.tally(pass, RasterPass::small),
                                       .depths = pass.address(depths),
                                       .primitives = pass.storage(primitives),
                                       .stage = glsl::small_clear};
        pass.dispatch({.shader = "small.comp"},
                      {(frame.size.x + glsl::small_group - 1) / glsl::small_group, frame.size.y, 1}, constants);
        while (++constants.stage <= glsl::small_primitives) {
            pass.barrier();
            pass.dispatch({.shader = "small.comp"}, {std::min(entry_capacity(frame, 1), most_groups), 1, 1}, constants);
        }
    };
    frame.graph.add_pass(
        name_of(RasterPass::small),
        {reads(frame.tables), reads(frame.tallies), reads(entries), writes(depths), writes(primitives)}, record);
    frame.graph.add_pass("small depths", {{depths, Access::copy_read}, {depth, Access::copy_write}},
                         [depths, depth](PassContext& pass) { pass.copy(depths, depth); });
}

DrawList add_phase(const Frame& frame, const Visibility& target, const CullRequest& request) {
    const DrawList list = add_culling(frame, request);
    if (request.small_entries) add_small_objects(frame, target, request.small_entries);
    const bool first = request.pass == RasterPass::visibility && !request.small_entries;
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

}  // namespace

Result<Visibility> VisibilityPass::add(const Frame& frame) {
    gpu::FrameGraph& graph = frame.graph;
    const std::uint32_t samples = frame.settings.samples;
    Visibility visibility{
        .depth = graph.create_image("depth", {.format = VK_FORMAT_D32_SFLOAT, .size = frame.size, .samples = samples}),
        .primitives = graph.create_image("primitives",
                                         {.format = VK_FORMAT_R32G32_UINT, .size = frame.size, .samples = samples})};
    GALLEY_TRY_ASSIGN(const BufferId history, history_.import(frame));
    const BufferId small_entries =
        splits_small(frame) ? graph.create_buffer("small entries", VkDeviceSize{entry_capacity(frame, 1)} * 4)
                            : BufferId{};
    visibility.lists[0] =
        add_phase(frame, visibility, {.name = "cull", .history = history, .small_entries = small_entries});
    if (history) {
        visibility.lists[1] = add_phase(frame, visibility,
                                        {.name = "late cull",
                                         .pass = RasterPass::late_visibility,
                                         .history = history,
                                         .depth_pyramid = add_depth_pyramid(frame, "depth pyramid", visibility.depth)});
    }
    return visibility;
}

}  // namespace galley::render
