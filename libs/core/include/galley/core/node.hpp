// A model's node tree, as importers make it and the cooked model stores it.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "galley/core/math.hpp"

namespace galley {

/// An index that refers to nothing.
inline constexpr std::uint32_t no_index = std::numeric_limits<std::uint32_t>::max();

/// Indices refer to the lists of the model that holds the node.
struct Node {
    std::string name{};
    /// Always before this node in the list, so one pass in order visits parents first.
    std::uint32_t parent = no_index;
    /// Relative to the parent, in the rest pose.
    Transform transform{};
    std::uint32_t mesh = no_index;
    /// A skinned mesh is placed by its joints alone: this node's transform does not move it.
    std::uint32_t skin = no_index;
    std::uint32_t light = no_index;
    std::uint32_t camera = no_index;
    /// The rest weight of each of the mesh's morph targets.
    std::vector<float> morph_weights{};
    /// If there are any, the mesh is drawn once at each, relative to this node, and not at the node itself.
    std::vector<Transform> instances{};
    /// The source's `extras` as JSON, or empty.
    std::string extras{};

    friend bool operator==(const Node&, const Node&) = default;
};

struct Skin {
    std::string name{};
    /// Node indices.
    std::vector<std::uint32_t> joints{};
    /// For each joint, from the mesh's space to the joint's.
    std::vector<glm::mat4> inverse_bind_matrices{};

    friend bool operator==(const Skin&, const Skin&) = default;
};

/// Each node's transform to the model's space, in the rest pose.
[[nodiscard]] std::vector<glm::mat4> world_matrices(std::span<const Node> nodes);

}  // namespace galley
