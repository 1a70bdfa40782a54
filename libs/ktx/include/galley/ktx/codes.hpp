// The error codes of `ktx`.
#pragma once

#include <string_view>

namespace galley::codes {

/// The bytes are not a KTX2 file, or break one of its rules.
inline constexpr std::string_view ktx_malformed = "ktx.malformed";
/// The file ends before its data does.
inline constexpr std::string_view ktx_truncated = "ktx.truncated";
/// A valid file that Galley cannot use: a 3D texture, a Basis video, or a format that it does not know or cannot
/// decode.
inline constexpr std::string_view ktx_unsupported = "ktx.unsupported";
/// The texture's levels would take more memory than the caller allows.
inline constexpr std::string_view ktx_too_large = "ktx.too-large";

}  // namespace galley::codes
