// What animation needs of a model: its node tree and rest pose.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "galley/core/error.hpp"
#include "galley/core/node.hpp"

namespace galley::format {
class Model;
}

namespace galley::animation {

/// A pose in the caller's memory, to read.
struct PoseView {
    /// For each node, relative to its parent.
    std::span<const Transform> locals{};
    /// Those of all nodes, one node after another. Rig::morph_weights_of picks out one node's.
    std::span<const float> morph_weights{};
};

/// The same, to write.
struct PoseSpan {
    std::span<Transform> locals{};
    std::span<float> morph_weights{};

    operator PoseView() const { return {.locals = locals, .morph_weights = morph_weights}; }
};

/// A pose that owns its memory. Start from a copy of Rig::rest_pose().
struct Pose {
    std::vector<Transform> locals{};
    std::vector<float> morph_weights{};

    operator PoseView() const { return {.locals = locals, .morph_weights = morph_weights}; }
    operator PoseSpan() & { return {.locals = locals, .morph_weights = morph_weights}; }
};

/// Made once for a model, and shared by all its instances and threads.
class Rig {
public:
    /// Fails if a node comes before its parent.
    [[nodiscard]] static Result<Rig> create(std::span<const Node> nodes);
    [[nodiscard]] static Result<Rig> create(const format::Model& model);

    [[nodiscard]] std::size_t node_count() const { return parents_.size(); }
    [[nodiscard]] std::size_t morph_weight_count() const { return rest_.morph_weights.size(); }
    [[nodiscard]] std::span<const std::uint32_t> parents() const { return parents_; }
    [[nodiscard]] const Pose& rest_pose() const { return rest_; }

    /// Where a node's weights start among a pose's. With `node_count()`, where the last node's end.
    [[nodiscard]] std::uint32_t first_morph_weight(std::size_t node) const { return weight_starts_[node]; }

    /// One node's part of a pose's weights: empty if there is no such node, or the pose is not of this rig's size.
    [[nodiscard]] std::span<const float> morph_weights_of(std::size_t node, std::span<const float> all) const;

    /// A hash of each node's parent and number of morph weights. A clip plays on the rigs that have its signature.
    [[nodiscard]] std::uint64_t signature() const { return signature_; }

private:
    template <class NodeAt>
    static Result<Rig> from_nodes(std::size_t count, NodeAt node_at);

    std::vector<std::uint32_t> parents_;
    std::vector<std::uint32_t> weight_starts_;
    Pose rest_;
    std::uint64_t signature_ = 0;
};

}  // namespace galley::animation
