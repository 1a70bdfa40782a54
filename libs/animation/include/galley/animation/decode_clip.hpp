// Turns a cooked clip back into keyframes, for tools that write it in another format.
#pragma once

#include "galley/animation/rig.hpp"
#include "galley/core/error.hpp"
#include "galley/core/keyframes.hpp"
#include "galley/format/clip.hpp"

namespace galley::animation {

/// Keys that play as `sample` plays the clip, and last as long. Only those that the cook kept come back, and what
/// stays at rest has no channel; but there is at least one, if the rig has a node. The name and extras are the model's
/// to give. Fails if the clip was cooked for another node tree.
[[nodiscard]] Result<KeyframeClip> decode_clip(const Rig& rig, const format::Clip& clip);

}  // namespace galley::animation
