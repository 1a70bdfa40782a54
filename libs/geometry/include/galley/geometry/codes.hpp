// The error and diagnostic codes of `geometry`.
#pragma once

#include <string_view>

namespace galley::codes {

/// Error: a stream has the wrong length, an index is past the last vertex, or a position is not finite.
inline constexpr std::string_view mesh_invalid = "mesh.invalid";
/// Error: a primitive has more indices or morph deltas than the format can count.
inline constexpr std::string_view mesh_too_large = "mesh.too-large";
/// Error: a setting is out of range.
inline constexpr std::string_view mesh_settings = "mesh.settings";

/// Warning: a primitive has no indices.
inline constexpr std::string_view mesh_empty = "mesh.empty";
/// Warning: normals or tangents with no direction, or other values that are not finite, were replaced.
inline constexpr std::string_view mesh_values_repaired = "mesh.values-repaired";
/// Warning: skin weights were negative, all zero, or did not add up to one.
inline constexpr std::string_view mesh_weights_repaired = "mesh.weights-repaired";
/// Warning: the material needs tangents on a UV set that the primitive lacks.
inline constexpr std::string_view mesh_no_tangents = "mesh.no-tangents";

/// Note: triangles had no normals, and are shaded flat.
inline constexpr std::string_view mesh_flat_normals = "mesh.flat-normals";
/// Note: MikkTSpace tangents were made.
inline constexpr std::string_view mesh_tangents_made = "mesh.tangents-made";
/// Note: triangles that use one vertex twice, and so can never be seen, were left out.
inline constexpr std::string_view mesh_degenerate = "mesh.degenerate";
/// Note: a stream's range is too wide to quantise within its error bound.
inline constexpr std::string_view mesh_kept_float = "mesh.kept-float";
/// Note: so many triangles meet at one point that simplifying would take quadratic time.
inline constexpr std::string_view mesh_not_simplified = "mesh.not-simplified";

}  // namespace galley::codes
