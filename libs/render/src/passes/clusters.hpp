// Which lights reach each cluster of the camera's view.
#pragma once

#include "passes/frame.hpp"

namespace galley::render {

[[nodiscard]] inline BufferId add_light_clusters(const Frame& frame) {
    const glm::uvec2 tiles = (frame.size + glsl::cluster_tile - 1u) / glsl::cluster_tile;
    const std::uint32_t count = tiles.x * tiles.y * glsl::cluster_slices;
    const std::uint32_t groups = (frame.world.light_table.size() + glsl::lights_per_group - 1) / glsl::lights_per_group;
    const BufferId clusters = frame.graph.create_buffer(
        "light clusters", VkDeviceSize{count} * groups * glsl::words_per_light_group * sizeof(std::uint32_t));
    frame.graph.add_pass(
        "light clusters", {reads(frame.tables), writes(clusters)},
        [&frame, clusters, count, groups](PassContext& pass) {
            pass.dispatch({.shader = "clusters.comp"}, groups_over(count, groups),
                          glsl::ClusterConstants{.frame_pointer = frame.address, .clusters = pass.address(clusters)});
        });
    return clusters;
}

}  // namespace galley::render
