// The error codes of `render`. A failure of the device has one of `gpu`'s.
#pragma once

#include <string_view>

namespace galley::render::codes {

/// The object has been removed, or the handle is null.
inline constexpr std::string_view stale_handle = "render.stale-handle";
/// A texture is a cube map or an array, or its bytes do not match its size.
inline constexpr std::string_view bad_texture = "render.bad-texture";
/// A setting, the camera or the target is outside its range.
inline constexpr std::string_view bad_frame = "render.bad-frame";
/// The world holds as many instances as it can.
inline constexpr std::string_view too_many_instances = "render.too-many-instances";

}  // namespace galley::render::codes
