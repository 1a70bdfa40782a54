// The codes of `texture`.
#pragma once

#include <string_view>

namespace galley::codes {

/// A warning: the image has channels or a colour space that the chosen format or usage does not store.
inline constexpr std::string_view texture_channels_dropped = "texture.channels-dropped";
/// A warning: values that the format cannot hold (negative, too large, infinite, not a number) were clamped.
inline constexpr std::string_view texture_clamped = "texture.clamped";
/// A warning: many normals point into the surface, so this is no tangent-space normal map.
inline constexpr std::string_view texture_not_tangent_space = "texture.not-tangent-space";
/// A warning: a KTX2 source says that it is linear and is used as colour, or that it is sRGB and is used as data.
inline constexpr std::string_view texture_color_space = "texture.color-space";
/// A note: normals that were not of unit length were made so.
inline constexpr std::string_view texture_renormalized = "texture.renormalized";
/// A note: a normal map's green was turned from DirectX's convention to glTF's.
inline constexpr std::string_view texture_green_flipped = "texture.green-flipped";
/// A note: a mask was not grey, so it was cooked as data.
inline constexpr std::string_view texture_not_grey = "texture.not-grey";
/// A note: the image was halved to fit the largest size.
inline constexpr std::string_view texture_reduced = "texture.reduced";

}  // namespace galley::codes
