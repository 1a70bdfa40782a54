#include <algorithm>
#include <map>
#include <optional>

#include "galley/animation/cook_clip.hpp"
#include "offline/scale.hpp"

namespace galley::animation {
namespace {

using Primitives = std::span<const Primitive* const>;

// How far all morph targets together can move each vertex.
std::vector<float> morph_travel(const Primitive& primitive) {
    std::vector<float> travel(primitive.positions.size(), 0.0f);
    for (const MorphTarget& target : primitive.morph_targets) {
        for (std::size_t vertex = 0; vertex < std::min(travel.size(), target.positions.size()); ++vertex) {
            travel[vertex] += glm::length(target.positions[vertex]);
        }
    }
    return travel;
}

// A value that is not finite is for the mesh's cook to report.
void raise(float& largest, double value) {
    if (value > largest && value < std::numeric_limits<float>::max()) largest = static_cast<float>(value);
}

/// In the mesh's own space.
NodeReach reach_of(Primitives mesh) {
    NodeReach reach;
    for (const Primitive* const primitive : mesh) {
        const std::vector<float> travel = morph_travel(*primitive);
        for (std::size_t vertex = 0; vertex < travel.size(); ++vertex) {
            raise(reach.radius, glm::length(glm::dvec3(primitive->positions[vertex])) + travel[vertex]);
            raise(reach.morph_m, travel[vertex]);
        }
    }
    return reach;
}

// Widens the reach of the skin's joints. Returns the most that the skin scales the mesh by, at rest.
double reach_joints(Primitives mesh, const Skin& skin, std::span<const glm::mat4> world, std::span<NodeReach> reach) {
    std::vector<double> stretches;
    double scale = 0;
    for (std::size_t joint = 0; joint < std::min(skin.joints.size(), skin.inverse_bind_matrices.size()); ++joint) {
        const glm::mat4& bind = skin.inverse_bind_matrices[joint];
        stretches.push_back(largest_stretch(glm::mat3(bind)));
        if (skin.joints[joint] >= world.size()) continue;
        scale = std::max(scale, largest_stretch(glm::mat3(world[skin.joints[joint]] * bind)));
    }
    for (const Primitive* const primitive : mesh) {
        const std::vector<float> travel = morph_travel(*primitive);
        const std::size_t count =
            std::min({travel.size() * primitive->influences, primitive->joints.size(), primitive->weights.size()});
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t joint = primitive->joints[i];
            const std::size_t vertex = i / primitive->influences;
            if (primitive->weights[i] <= 0 || joint >= stretches.size() || skin.joints[joint] >= reach.size()) continue;
            const glm::vec3 local = skin.inverse_bind_matrices[joint] * glm::vec4(primitive->positions[vertex], 1);
            raise(reach[skin.joints[joint]].radius, glm::length(glm::dvec3(local)) + stretches[joint] * travel[vertex]);
        }
    }
    return scale;
}

// Returns the most that the node's instances scale the mesh by.
double reach_instances(const Node& node, double mesh_radius, NodeReach& reach) {
    const Transform itself;
    double scale = 0;
    for (const Transform& instance : node.instances.empty() ? std::span(&itself, 1) : std::span(node.instances)) {
        raise(reach.radius,
              glm::length(glm::dvec3(instance.translation)) + largest_scale(instance.scale) * mesh_radius);
        scale = std::max(scale, largest_scale(instance.scale));
    }
    return scale;
}

}  // namespace

std::vector<NodeReach> measure_reach(std::span<const Node> nodes, std::span<const Skin> skins,
                                     std::span<const std::vector<const Primitive*>> meshes) {
    std::vector<NodeReach> reach(nodes.size());
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        // cook_clip reports it.
        if (nodes[index].parent != no_index && nodes[index].parent >= index) return reach;
    }
    const std::vector<glm::mat4> world = world_matrices(nodes);
    std::vector<NodeReach> of_meshes;
    of_meshes.reserve(meshes.size());
    for (const auto& mesh : meshes) of_meshes.push_back(reach_of(mesh));
    std::map<std::pair<std::uint32_t, std::uint32_t>, double> skin_scales;

    for (std::size_t index = 0; index < nodes.size(); ++index) {
        const Node& node = nodes[index];
        if (node.mesh >= meshes.size()) continue;
        double scale = 0;
        if (node.skin < skins.size()) {
            const auto [known, is_new] = skin_scales.try_emplace({node.mesh, node.skin});
            if (is_new) known->second = reach_joints(meshes[node.mesh], skins[node.skin], world, reach);
            scale = known->second;
        } else {
            scale = reach_instances(node, of_meshes[node.mesh].radius, reach[index]) *
                    largest_stretch(glm::mat3(world[index]));
        }
        raise(reach[index].morph_m, scale * of_meshes[node.mesh].morph_m);
    }
    return reach;
}

}  // namespace galley::animation
