// The error codes of `bridge`.
#pragma once

#include <string_view>

namespace galley::bridge::codes {

/// The model has no clip or material variant of that name or index.
inline constexpr std::string_view no_such_part = "bridge.no-such-part";

/// A warning: the scene is empty, or the renderer left something out of the picture.
inline constexpr std::string_view left_out = "bridge.left-out";

}  // namespace galley::bridge::codes
