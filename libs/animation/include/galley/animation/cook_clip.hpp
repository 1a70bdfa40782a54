// Turns keyframes into a cooked clip. This is offline code: a game that only plays clips links none of it.
// The bytes depend on the arguments alone.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "galley/core/bytes.hpp"
#include "galley/core/diagnostics.hpp"
#include "galley/core/error.hpp"
#include "galley/core/hash.hpp"
#include "galley/core/keyframes.hpp"
#include "galley/core/node.hpp"
#include "galley/core/primitive.hpp"

namespace galley::animation {

struct ClipSettings {
    /// The furthest that any point within a node's reach may be from where the source puts it, in the model's space.
    /// Must be above zero.
    float error_m = 1e-4f;

    friend bool operator==(const ClipSettings&, const ClipSettings&) = default;
};

/// How far the geometry that a node carries extends, in the node's own space.
struct NodeReach {
    /// From the node to its furthest vertex, rigid or skinned. Zero if it carries none: it is then taken to hold
    /// something 10 cm long, or 1 m for a camera or a light.
    float radius = 0;
    /// The furthest that all its morph targets together, at weight 1, move any one vertex, in the model's space.
    float morph_m = 0;

    friend bool operator==(const NodeReach&, const NodeReach&) = default;
};

/// The reach of each node, worked out once for all of a model's clips. `meshes[node.mesh]` lists that mesh's
/// primitives. Indices that refer to nothing are passed over.
[[nodiscard]] std::vector<NodeReach> measure_reach(std::span<const Node> nodes, std::span<const Skin> skins,
                                                   std::span<const std::vector<const Primitive*>> meshes);

/// The bytes for format::Clip::open, bound to these nodes by index. `reach` has an entry for each node, or none.
/// Removes the keys that interpolation restores, quantises the rest, then measures the error through the hierarchy and
/// stores it. The clip's name and extras are the model's to keep. Takes time in proportion to the clip's length.
[[nodiscard]] Result<Bytes> cook_clip(const KeyframeClip& clip, std::span<const Node> nodes,
                                      std::span<const NodeReach> reach, const ClipSettings& settings,
                                      Diagnostics& diagnostics);

/// For cook keys: these cover all that decides cook_clip's result.
void hash_into(Hasher& hasher, const ClipSettings& settings);
void hash_into(Hasher& hasher, const KeyframeClip& clip);
void hash_into(Hasher& hasher, std::span<const Node> nodes, std::span<const NodeReach> reach);

}  // namespace galley::animation
