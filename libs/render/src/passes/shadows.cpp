#include "passes/shadows.hpp"

namespace galley::render {
namespace {

struct Atlas {
    gpu::ImageDesc desc{};
    /// For the first phase of occlusion culling, or the only one.
    CullRequest request{};
    std::string_view pyramid_name{};
    std::string_view late_name{};
    RasterPass late_pass{};
};

/// Nothing if the settings turn occlusion culling off.
BufferId add_receiver_cells(const Frame& frame, const ShadowPlan& plan, const Receivers& receivers) {
    if (!frame.settings.occlusion_culling) return {};
    const BufferId cells = frame.graph.create_buffer("receiver cells", plan.cell_count() * sizeof(std::uint32_t));
    const auto record = [&frame, &plan, receivers, cells](PassContext& pass) {
        constexpr std::uint32_t most_groups = 16384;
        const glsl::ReceiverConstants constants{.frame_pointer = frame.address,
                                                .cells = pass.address(cells),
                                                .sorted = receivers.sorted,
                                                .sorted_count = receivers.sorted_count,
                                                .visibility = pass.sampled(receivers.primitives),
                                                .first_local_view = 1 + plan.sun_view_count(),
                                                .view_count = count_of(frame.views)};
        pass.zero(cells);
        pass.barrier();
        pass.dispatch({.shader = "receivers.comp", .variant = frame.multisampled() ? glsl::variant_multisampled : 0},
                      groups_over(frame.size), constants);
        pass.dispatch({.shader = "receivers.comp", .variant = glsl::variant_sorted},
                      {std::min(receivers.sorted_count, most_groups), 1, 1}, constants);
    };
    frame.graph.add_pass("shadow receivers",
                         {reads(frame.tables), reads(receivers.primitives), writes(cells), {cells, Access::copy_write}},
                         record);
    return cells;
}

void add_phase(const Frame& frame, ImageId atlas, const CullRequest& request) {
    const DrawList list = add_culling(frame, request);
    const gpu::Attachments attachments{.depth = atlas, .clear_depth = !request.depth_pyramid};
    const bool is_sun = frame.views[request.first_view].perspective == 0;
    frame.graph.add_pass(name_of(request.pass),
                         {reads(frame.tables),
                          reads(list.entries),
                          {list.draws, Access::indirect_read},
                          {list.counts, Access::indirect_read},
                          {atlas, Access::depth_attachment}},
                         [&frame, list, attachments, is_sun](PassContext& pass) {
                             const gpu::PipelineDesc solid{
                                 .shader = "depth.vert", .depth_clamp = is_sun, .slope_bias = 1};
                             gpu::PipelineDesc masked = solid;
                             masked.shader = "masked.vert";
                             masked.fragment = "masked_depth.frag";
                             pass.begin_drawing(attachments);
                             draw_list(frame, pass, list, {.solid = solid, .masked = masked});
                             pass.end_drawing();
                         });
}

Result<ImageId> add_atlas(const Frame& frame, const Atlas& atlas, CullHistory& history) {
    CullRequest request = atlas.request;
    if (request.view_count == 0) return ImageId{};
    GALLEY_TRY_ASSIGN(request.history, history.import(frame));
    const ImageId image = frame.graph.create_image("shadow atlas", atlas.desc);
    add_phase(frame, image, request);
    if (!request.history) return image;
    request.name = atlas.late_name;
    request.pass = atlas.late_pass;
    request.depth_pyramid = add_depth_pyramid(frame, atlas.pyramid_name, image);
    add_phase(frame, image, request);
    return image;
}

}  // namespace

Result<ShadowMaps> ShadowPass::add(const Frame& frame, const ShadowPlan& plan, const Receivers& receivers) {
    const ShadowSettings& settings = frame.settings.shadows;
    // With no views nothing reads these, and the graph drops their pass.
    const BufferId cells = add_receiver_cells(frame, plan, receivers);
    // Sixteen bits are 32 times finer than a cascade's texel, but too few under perspective.
    const Atlas sun{.desc = {.format = VK_FORMAT_D16_UNORM, .size = plan.sun_atlas_size()},
                    .request = {.name = "sun cull",
                                .pass = RasterPass::sun_shadows,
                                .first_view = 1,
                                .view_count = plan.sun_view_count(),
                                .receiver_cells = cells},
                    .pyramid_name = "sun pyramid",
                    .late_name = "late sun cull",
                    .late_pass = RasterPass::late_sun_shadows};
    const Atlas local{.desc = {.format = VK_FORMAT_D32_SFLOAT, .size = plan.local_atlas_size(settings)},
                      .request = {.name = "local cull",
                                  .pass = RasterPass::local_shadows,
                                  .first_view = 1 + plan.sun_view_count(),
                                  .view_count = plan.local_view_count(),
                                  .receiver_cells = cells},
                      .pyramid_name = "local pyramid",
                      .late_name = "late local cull",
                      .late_pass = RasterPass::late_local_shadows};
    ShadowMaps maps;
    GALLEY_TRY_ASSIGN(maps.sun, add_atlas(frame, sun, sun_history_));
    GALLEY_TRY_ASSIGN(maps.local, add_atlas(frame, local, local_history_));
    return maps;
}

}  // namespace galley::render
