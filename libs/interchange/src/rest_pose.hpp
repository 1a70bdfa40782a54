// The steps from a mesh's vertices to where a model at rest shows them.
#pragma once

#include <span>
#include <vector>

#include "galley/interchange/source_model.hpp"

namespace galley::interchange {

/// What decides a mesh's shape at a node.
struct RestPose {
    std::uint32_t mesh = no_index;
    std::uint32_t skin = no_index;
    std::vector<float> morph_weights{};

    [[nodiscard]] static RestPose of(const Node& node) {
        return {.mesh = node.mesh, .skin = node.skin, .morph_weights = node.morph_weights};
    }

    /// From the mesh's space to the model's, for each joint; none without a skin.
    [[nodiscard]] std::vector<glm::mat4> joint_matrices(const SourceModel& model,
                                                        std::span<const glm::mat4> world) const;

    friend auto operator<=>(const RestPose&, const RestPose&) = default;
};

/// A matrix for each copy of a node's mesh, to apply after morphing and skinning.
[[nodiscard]] std::vector<glm::mat4> placements_of(const Node& node, const glm::mat4& world);

/// One of a primitive's streams, plus its weighted `deltas`.
[[nodiscard]] std::vector<glm::vec3> morphed(std::vector<glm::vec3> stream, const Primitive& primitive,
                                             std::vector<glm::vec3> MorphTarget::* deltas,
                                             std::span<const float> weights);

/// A vertex with no weight follows its first joint.
[[nodiscard]] glm::mat4 skin_matrix(const Primitive& primitive, std::size_t vertex, std::span<const glm::mat4> joints);

}  // namespace galley::interchange
