// The error and diagnostic codes of `animation`.
#pragma once

#include <string_view>

namespace galley::codes {

/// A node's parent does not come before it.
inline constexpr std::string_view animation_bad_hierarchy = "animation.bad-hierarchy";
/// The clip was cooked for another node tree.
inline constexpr std::string_view animation_wrong_rig = "animation.wrong-rig";
/// A span has the wrong size for its job, or a joint is past the last node.
inline constexpr std::string_view animation_wrong_size = "animation.wrong-size";

/// Error: a channel's target, times or values break the promises of KeyframeChannel.
inline constexpr std::string_view clip_invalid = "clip.invalid";
/// Error: a setting is out of range.
inline constexpr std::string_view clip_settings = "clip.settings";
/// Warning: rotation keys of length zero were taken as no rotation.
inline constexpr std::string_view clip_rotation_repaired = "clip.rotation-repaired";
/// The measured error is above the bound. A note where floats themselves are coarser than that, and otherwise a
/// warning.
inline constexpr std::string_view clip_above_bound = "clip.above-bound";

}  // namespace galley::codes
