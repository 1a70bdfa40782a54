#pragma once

#include "galley/animation/pose.hpp"

namespace galley::animation {

/// Fails if the clip was cooked for another node tree.
[[nodiscard]] Result<> check_rig(const Rig& rig, const format::ClipInfo& info);

/// The heart of `sample`: writes only what the clip has tracks for. The pose must have the sizes in the clip's info.
void apply_tracks(const format::Clip& clip, float time_s, PoseSpan out);

}  // namespace galley::animation
