#include "passes/update.hpp"

namespace galley::render {
namespace {

/// Along one axis of a dispatch, on every device.
constexpr std::uint32_t most_groups = 65535;

void scatter(PassContext& pass, glsl::ScatterConstants changes) {
    const std::uint32_t most_records = most_groups * glsl::list_group / std::max(changes.record_words, 1u);
    for (std::uint32_t left = changes.record_count; left > 0; left -= changes.record_count) {
        changes.record_count = std::min(left, most_records);
        pass.dispatch({.shader = "scatter.comp"}, groups_over(changes.record_count * changes.record_words), changes);
        changes.records += VkDeviceSize{changes.record_count} * (1 + changes.record_words) * sizeof(std::uint32_t);
    }
}

Result<> add_uploads(Frame& frame) {
    World::State& world = frame.world;
    std::array<glsl::ScatterConstants, 4> changes{};
    GALLEY_TRY_ASSIGN(changes[0], world.meshes.geometries.upload(world.device, world.updates_lost));
    GALLEY_TRY_ASSIGN(changes[1], world.materials.table.upload(world.device, world.updates_lost));
    GALLEY_TRY_ASSIGN(changes[2], world.instances.table.upload(world.device, world.updates_lost));
    GALLEY_TRY_ASSIGN(changes[3], world.light_table.upload(world.device, world.updates_lost));
    frame.tables = frame.graph.import("world", world.instances.table.buffer());
    const auto is_empty = [](const glsl::ScatterConstants& change) { return change.record_count == 0; };
    if (std::ranges::all_of(changes, is_empty)) return {};

    frame.graph.add_pass("changes", {writes(frame.tables)}, [changes](PassContext& pass) {
        for (const glsl::ScatterConstants& change : changes) scatter(pass, change);
    });
    return {};
}

void deform(const Frame& frame, PassContext& pass, const DeformWork& work, bool preparing) {
    // Jobs differ in size, so a few groups each go round as often as they need to.
    const std::uint32_t groups_each =
        preparing ? 1 : std::min(groups_over(work.most_vertices).x, 8 + 4096 / work.job_count);
    for (std::uint32_t first = 0; first < work.job_count; first += most_groups) {
        pass.dispatch({.shader = "deform.comp"}, {groups_each, std::min(work.job_count - first, most_groups), 1},
                      glsl::DeformConstants{.frame_pointer = frame.address,
                                            .jobs = work.jobs + first * sizeof(glsl::DeformJob),
                                            .poses = work.poses,
                                            .deformed = frame.world.deformations.vertices().address(),
                                            .preparing = preparing ? 1u : 0u});
    }
}

}  // namespace

Result<> add_world_update(Frame& frame) {
    World::State& world = frame.world;
    world.materials.follow_textures();
    GALLEY_TRY(world.instances.settle());
    GALLEY_TRY(world.batches.upload(world.device, world.meshes));
    GALLEY_TRY(add_uploads(frame));

    GALLEY_TRY_ASSIGN(const DeformWork work, world.deformations.upload(frame.graph, world.updates_lost));
    if (work.job_count == 0) return {};
    frame.graph.add_pass("skinning", {writes(frame.tables)}, [&frame, work](PassContext& pass) {
        deform(frame, pass, work, true);
        pass.barrier();
        deform(frame, pass, work, false);
    });
    return {};
}

}  // namespace galley::render
