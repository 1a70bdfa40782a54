// The error and diagnostic codes of an export.
#pragma once

#include <string_view>

namespace galley::cook::codes {

/// An export's output is not named .glb or .luscn, or is the source of what is exported, or one that a scene uses.
inline constexpr std::string_view export_bad_output = "export.bad-output";
/// A warning: a source image is not at hand, so the cooked texture stands in for it.
inline constexpr std::string_view export_from_cooked = "export.from-cooked";
/// A warning: glTF does not allow this texture as Basis.
inline constexpr std::string_view export_not_basis = "export.not-basis";
/// A warning: the exported file has no place for something.
inline constexpr std::string_view export_dropped = "export.dropped";

}  // namespace galley::cook::codes
