#include "passes/sorted.hpp"

#include <cmath>

namespace galley::render {

void SortedPass::append(std::uint32_t instance, const Run& run) {
    const bool continues = !runs_.empty() && runs_.back().raster == run.raster && runs_.back().cull == run.cull &&
                           runs_.back().writes_depth == run.writes_depth;
    if (!continues) {
        runs_.push_back(run);
        runs_.back().first = count_of(order_);
    }
    ++runs_.back().count;
    order_.push_back(instance);
}

void SortedPass::sort(const Frame& frame) {
    const World::State& world = frame.world;
    items_.clear();
    for (const std::uint32_t index : world.instances.sorted()) {
        const glsl::Instance& instance = world.instances.table[index];
        const glm::vec4 local(world.meshes.shape(instance.geometry).bounds.center(), 1);
        const auto& rows = instance.rows;
        const glm::vec3 offset = local * glm::mat3x4(rows[0], rows[1], rows[2]) - frame.lens.eye;
        const float distance = glm::dot(offset, frame.lens.perspective ? offset : frame.lens.forward);
        // A transform that is not a number must not break the sort.
        items_.push_back({.distance = std::isnan(distance) ? 0 : distance, .instance = index});
    }
    std::ranges::sort(items_, {}, [](const Item& item) { return std::pair(-item.distance, item.instance); });

    order_.clear();
    runs_.clear();
    runs_.reserve(2 * items_.size());
    layered_ = transmissive_ = false;
    for (const Item& item : items_) {
        const BatchKey& key = world.batches.key(world.instances.table[item.instance].batch);
        Run run{.raster = raster_state(key, world.meshes.shape(key.geometry)),
                .cull = VK_CULL_MODE_FRONT_BIT,
                .writes_depth = key.material.alpha != AlphaMode::blend,
                .first = 0,
                .count = 0};
        // The far side of a double-sided mesh goes first.
        if (run.raster.double_sided && run.raster.topology == Topology::triangles) append(item.instance, run);
        run.cull = VK_CULL_MODE_BACK_BIT;
        append(item.instance, run);
        layered_ = layered_ || key.material.layered;
        transmissive_ = transmissive_ || key.material.transmissive;
    }
}

Result<> SortedPass::add_culling(const Frame& frame) {
    sort(frame);
    draws_ = entries_ = {};
    if (order_.empty()) return {};
    GALLEY_TRY(frame.graph.upload(order_buffer_, std::as_bytes(std::span(order_))));
    draws_ = frame.graph.create_buffer("draws", order_.size() * sizeof(glsl::Draw));
    entries_ = frame.graph.create_buffer("entries", (order_.size() + 1) * sizeof(std::uint32_t));
    frame.graph.add_pass("sorted cull", {reads(frame.tables), writes(frame.tallies), writes(draws_), writes(entries_)},
                         [this, &frame](PassContext& pass) {
                             pass.dispatch({.shader = "sorted_draws.comp"}, groups_over(count_of(order_)),
                                           glsl::SortedDrawsConstants{.frame_pointer = frame.address,
                                                                      .instances = order_buffer_.address(),
                                                                      .draws = pass.address(draws_),
                                                                      .entries = pass.address(entries_),
                                                                      .tally = frame.tally(pass, RasterPass::sorted),
                                                                      .count = count_of(order_)});
                         });
    return {};
}

std::uint32_t SortedPass::backdrop_levels(const Frame& frame) const {
    return transmissive_ && frame.settings.debug == DebugView::none ? gpu::full_level_count(frame.size) : 1;
}

void SortedPass::draw_runs(const Frame& frame, PassContext& pass, const gpu::PipelineDesc& pipeline) const {
    for (const Run& run : runs_) {
        set_raster_state(frame, pass, pipeline, run.raster, run.cull);
        pass.set_depth_write(run.writes_depth);
        pass.draw(draws_, run.first, run.count, entries_, count_of(order_));
    }
}

void SortedPass::add_shading(const Frame& frame, Lighting lighting, ImageId color, ImageId depth) const {
    if (order_.empty()) return;
    gpu::FrameGraph& graph = frame.graph;
    const ImageId backdrop = transmissive_ && frame.settings.debug == DebugView::none ? color : ImageId{};
    if (backdrop) {
        graph.add_pass("backdrop", {writes(color)},
                       [&frame, color](PassContext& pass) { fill_levels(frame, pass, color, "downsample.comp"); });
    }

    const ImageId layer = graph.create_image("layer", {.format = light_format, .size = frame.size});
    gpu::Attachments attachments{.color = layer, .depth = depth, .clear_depth = false};
    if (frame.multisampled()) {
        attachments.resolved = layer;
        attachments.color = graph.create_image(
            "layer samples", {.format = light_format, .size = frame.size, .samples = frame.settings.samples});
    }
    // The screen's occlusion is that of the opaque surfaces behind.
    lighting.occlusion = {};
    const EnvironmentMaps& environment = lighting.environment;
    graph.add_pass(name_of(RasterPass::sorted),
                   {reads(frame.tables),
                    reads(entries_),
                    {draws_, Access::indirect_read},
                    {entries_, Access::indirect_read},
                    reads(backdrop),
                    reads(lighting.clusters),
                    reads(lighting.shadows.sun),
                    reads(lighting.shadows.local),
                    reads(environment.brdf_table),
                    reads(environment.irradiance),
                    reads(environment.reflections),
                    {attachments.color, Access::color_attachment},
                    {attachments.resolved, Access::color_attachment},
                    {depth, Access::depth_attachment}},
                   [this, &frame, lighting, attachments, backdrop](PassContext& pass) {
                       glsl::ShadeConstants constants = lighting.constants(frame, pass);
                       constants.entries = pass.address(entries_);
                       constants.backdrop = pass.sampled(backdrop);
                       pass.begin_drawing(attachments);
                       pass.push(constants);
                       draw_runs(frame, pass,
                                 {.shader = "sorted.vert",
                                  .fragment = "sorted.frag",
                                  .variant = shading_variant(frame, layered_),
                                  .blend = gpu::Blend::premultiplied});
                       pass.end_drawing();
                   });
    graph.add_pass("composite", {reads(layer), writes(color)}, [&frame, layer, color](PassContext& pass) {
        run_filter(frame, pass,
                   {.shader = "composite.comp", .source = color, .target = color, .extra = pass.sampled(layer)});
    });
}

ImageId SortedPass::add_overdraw(const Frame& frame, const Visibility& visibility) const {
    const auto& [early, late] = visibility.lists;
    const ImageId layers = frame.graph.create_image("overdraw", {.format = light_format, .size = frame.size});
    frame.graph.add_pass("overdraw",
                         {reads(frame.tables),
                          reads(early.entries),
                          reads(late.entries),
                          reads(entries_),
                          {early.draws, Access::indirect_read},
                          {early.counts, Access::indirect_read},
                          {late.draws, Access::indirect_read},
                          {late.counts, Access::indirect_read},
                          {draws_, Access::indirect_read},
                          {entries_, Access::indirect_read},
                          {layers, Access::color_attachment}},
                         [this, &frame, lists = visibility.lists, layers](PassContext& pass) {
                             const gpu::PipelineDesc pipeline{.shader = "depth.vert",
                                                              .fragment = "overdraw.frag",
                                                              .variant = glsl::variant_points,
                                                              .blend = gpu::Blend::add};
                             pass.begin_drawing({.color = layers});
                             for (const DrawList& list : lists) {
                                 draw_list(frame, pass, list, {.solid = pipeline, .masked = pipeline});
                             }
                             pass.push(draw_constants(frame, 0, pass.address(entries_)));
                             draw_runs(frame, pass, pipeline);
                             pass.end_drawing();
                         });
    return layers;
}

}  // namespace galley::render
