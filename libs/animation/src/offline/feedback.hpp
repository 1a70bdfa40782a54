// Error feedback along a limb. A joint's error would swing everything beyond it. But a child with a key at every frame
// can be rounded towards the rotation that undoes that error, which then reaches no further than the child. The parent
// can do with fewer bits, and the sampler need know nothing of it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "galley/animation/rig.hpp"
#include "galley/format/clip.hpp"
#include "offline/curve.hpp"

namespace galley::animation {

/// For each node, whether `feed_errors_back` can undo its parent's error about every axis.
[[nodiscard]] std::vector<bool> find_correctors(const format::Clip& clip, const Rig& rig);

/// The file of a clip with the same tracks and grids, and other points. `nodes` are those that the curves move, and
/// their ancestors, parents first.
[[nodiscard]] Bytes feed_errors_back(const format::Clip& clip, const Rig& rig, std::span<const Curve> curves,
                                     std::span<const std::uint32_t> nodes);

}  // namespace galley::animation
