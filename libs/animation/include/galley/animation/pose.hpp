// From clips to matrices: sample, blend, world_pose, skinning_matrices.
//
// Each is a job over the caller's spans. It keeps no state, so any thread may run it at any time in a clip, and it
// allocates only for the message of an error. An output must have exactly the size of what it receives.
#pragma once

#include <cstdint>
#include <span>

#include "galley/animation/rig.hpp"
#include "galley/core/error.hpp"
#include "galley/format/clip.hpp"

namespace galley::animation {

/// What a time outside the clip means.
enum class Wrap : std::uint8_t { clamp, loop };

/// Writes the whole pose at `time_s`: what the clip does not move is at rest. Fails, writing nothing, if the clip was
/// cooked for another node tree. A time that is not a number counts as zero.
[[nodiscard]] Result<> sample(const Rig& rig, const format::Clip& clip, float time_s, Wrap wrap, PoseSpan out);

struct BlendLayer {
    PoseView pose{};
    /// Relative to the other layers'. Zero or less leaves the layer out.
    float weight = 1;
    /// Empty, or a factor on `weight` for each node, to blend part of a body.
    std::span<const float> node_weights{};
};

/// The weighted mean of poses; a node with no weight in any is at rest. `out` may be one of the layers' poses.
[[nodiscard]] Result<> blend(const Rig& rig, std::span<const BlendLayer> layers, PoseSpan out);

/// Each node's transform to the space that `root` leads to: by default, the model's.
[[nodiscard]] Result<> world_pose(const Rig& rig, std::span<const Transform> locals, std::span<glm::mat4> out,
                                  const glm::mat4& root = glm::mat4(1.0f));

/// For each of a skin's joints (see galley::Skin), the matrix from the mesh's space to that of `world`.
[[nodiscard]] Result<> skinning_matrices(std::span<const std::uint32_t> joints,
                                         std::span<const glm::mat4> inverse_bind_matrices,
                                         std::span<const glm::mat4> world, std::span<glm::mat4> out);

}  // namespace galley::animation
