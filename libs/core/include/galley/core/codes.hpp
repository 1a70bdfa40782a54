// The error codes of `core`.
#pragma once

#include <string_view>

namespace galley::codes {

/// A file or folder does not exist.
inline constexpr std::string_view file_not_found = "file.not-found";
/// A file exists but could not be read, or is not a regular file.
inline constexpr std::string_view file_unreadable = "file.unreadable";
/// A file could not be written: no permission or no space.
inline constexpr std::string_view file_unwritable = "file.unwritable";
/// A shared library that a feature needs is missing, or lacks a function.
inline constexpr std::string_view library_missing = "library.missing";
/// The caller asked for the work to stop.
inline constexpr std::string_view cancelled = "cancelled";

}  // namespace galley::codes
