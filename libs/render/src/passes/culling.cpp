#include "passes/culling.hpp"

#include <bit>

namespace galley::render {
namespace {

static_assert(sizeof(glsl::Draw) == sizeof(VkDrawIndexedIndirectCommand));

std::uint32_t kind_of_view(std::uint32_t view) {
    return view == 0 ? glsl::in_opaque_views : glsl::in_shadow_views;
}

VkPrimitiveTopology to_vulkan(Topology topology) {
    if (topology == Topology::triangles) return VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    return topology == Topology::lines ? VK_PRIMITIVE_TOPOLOGY_LINE_LIST : VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
}

void cull(const Frame& frame, PassContext& pass, const CullRequest& request, const DrawList& list) {
    glsl::CullConstants constants{.frame_pointer = frame.address,
                                  .counts = pass.address(list.counts),
                                  .draws = pass.address(list.draws),
                                  .entries = pass.address(list.entries),
                                  .tally = frame.tally(pass, request.pass),
                                  .history = pass.address(request.history),
                                  .receiver_cells = pass.address(request.receiver_cells),
                                  .small_entries = pass.address(request.small_entries),
                                  .small_tally = frame.tally(pass, RasterPass::small),
                                  .splits_small = request.small_entries ? 1u : 0u,
                                  .uses_history = request.history ? 1u : 0u,
                                  .depth_pyramid = pass.sampled(request.depth_pyramid),
                                  .entry_capacity = entry_capacity(frame, request.view_count),
                                  .first_view = request.first_view,
                                  .view_count = request.view_count,
                                  .view_kind = kind_of_view(request.first_view),
                                  .stage = glsl::cull_count};
    const glm::uvec3 instances = groups_over(frame.world.instances.table.size());
    const glm::uvec3 levels = groups_over(frame.world.batches.level_count(), request.view_count);
    pass.zero(list.counts);
    for (; constants.stage <= glsl::cull_place; ++constants.stage) {
        pass.barrier();
        pass.dispatch({.shader = "cull.comp"}, constants.stage == glsl::cull_build ? levels : instances, constants);
    }
}

}  // namespace

Result<BufferId> CullHistory::import(const Frame& frame) {
    if (!frame.settings.occlusion_culling) return BufferId{};
    GALLEY_TRY(buffer_.reserve(frame.world.device, frame.world.instances.table.size() * sizeof(glm::uvec2)));
    return frame.graph.import("history", buffer_);
}

ImageId add_depth_pyramid(const Frame& frame, std::string_view name, ImageId depth) {
    const gpu::ImageDesc desc = frame.graph.desc(depth);
    const glm::uvec2 groups = (desc.size - 1u) / (2 * glsl::pyramid_group) + 1u;
    const ImageId pyramid = frame.graph.create_image(
        name, {.format = VK_FORMAT_R32_SFLOAT, .size = groups * glsl::pyramid_group, .levels = glsl::pyramid_levels});
    const auto record = [&frame, depth, pyramid, desc, groups](PassContext& pass) {
        glsl::PyramidConstants constants{
            .frame_pointer = frame.address, .size = desc.size, .depth = pass.sampled(depth), .levels = {}};
        for (std::uint32_t level = 0; level < glsl::pyramid_levels; ++level) {
            constants.levels[level] = pass.storage(pyramid, level);
        }
        pass.dispatch({.shader = "depth_pyramid.comp", .variant = desc.samples > 1 ? glsl::variant_multisampled : 0},
                      {groups, 1}, constants);
    };
    frame.graph.add_pass(name, {reads(depth), writes(pyramid)}, record);
    return pyramid;
}

std::uint32_t entry_capacity(const Frame& frame, std::uint32_t view_count) {
    // Always enough for four suns. Dozens of lights that each reach a whole large world are cut off, and counted.
    // Rounded up, so that adding an instance seldom changes the frame's commands.
    const std::uint64_t instances = std::bit_ceil(frame.world.instances.size());
    return static_cast<std::uint32_t>(
        std::min(instances * view_count, std::max<std::uint64_t>(instances * 4 * glsl::cascade_count, 1 << 22)));
}

DrawList add_culling(const Frame& frame, const CullRequest& request) {
    const Batches& batches = frame.world.batches;
    const VkDeviceSize views = request.view_count;
    const DrawList list{
        .counts = frame.graph.create_buffer("counts", views * (batches.buckets().size() + batches.level_count()) * 4),
        .draws = frame.graph.create_buffer("draws", views * batches.level_count() * sizeof(glsl::Draw)),
        .entries = frame.graph.create_buffer("entries", VkDeviceSize{entry_capacity(frame, request.view_count)} * 4),
        .first_view = request.first_view,
        .view_count = request.view_count};
    frame.graph.add_pass(request.name,
                         {reads(frame.tables),
                          reads(request.depth_pyramid),
                          reads(request.receiver_cells),
                          writes(request.history),
                          writes(request.small_entries),
                          writes(frame.tallies),
                          writes(list.counts),
                          {list.counts, Access::copy_write},
                          writes(list.draws),
                          writes(list.entries)},
                         [&frame, request, list](PassContext& pass) { cull(frame, pass, request, list); });
    return list;
}

void set_raster_state(const Frame& frame, PassContext& pass, gpu::PipelineDesc pipeline, const RasterState& raster,
                      VkCullModeFlags cull) {
    pipeline.topology = to_vulkan(raster.topology);
    pass.bind(pipeline);
    pass.bind_indices(frame.world.meshes.vertices(), raster.wide_indices ? VK_INDEX_TYPE_UINT32 : VK_INDEX_TYPE_UINT16);
    pass.set_faces(cull, raster.mirrored ? VK_FRONT_FACE_CLOCKWISE : VK_FRONT_FACE_COUNTER_CLOCKWISE);
}

glsl::DrawConstants draw_constants(const Frame& frame, std::uint32_t view, VkDeviceAddress entries) {
    return {.frame_pointer = frame.address,
            .view = frame.views_address + view * sizeof(glsl::View),
            .entries = entries,
            .instances = frame.world.instances.table.buffer().address(),
            .geometries = frame.world.meshes.geometries.buffer().address(),
            .vertices = frame.world.meshes.vertices().address()};
}

void draw_list(const Frame& frame, PassContext& pass, const DrawList& list, const DrawPipelines& pipelines) {
    const Batches& batches = frame.world.batches;
    const std::span<const Bucket> buckets = batches.buckets();
    for (std::uint32_t index = 0; index < buckets.size(); ++index) {
        const Bucket& bucket = buckets[index];
        if (list.view_count == 0 || (bucket.views & kind_of_view(list.first_view)) == 0) continue;
        gpu::PipelineDesc pipeline = bucket.raster.masked ? pipelines.masked : pipelines.solid;
        if (bucket.raster.topology == Topology::points) pipeline.variant = glsl::variant_points;
        set_raster_state(frame, pass, pipeline, bucket.raster,
                         bucket.raster.double_sided ? VK_CULL_MODE_NONE : VK_CULL_MODE_BACK_BIT);
        for (std::uint32_t view = 0; view < list.view_count; ++view) {
            const glsl::View& seen = frame.views[list.first_view + view];
            pass.set_viewport({.corner = seen.corner, .size = seen.size},
                              {.corner = seen.scissor_corner, .size = seen.scissor_size});
            pass.push(draw_constants(frame, list.first_view + view, pass.address(list.entries)));
            pass.draw(list.draws, view * batches.level_count() + bucket.first_draw, bucket.most_draws, list.counts,
                      view * count_of(buckets) + index);
        }
    }
}

}  // namespace galley::render
