// The error codes of `format`.
#pragma once

#include <string_view>

namespace galley::codes {

/// The bytes are not the type of cooked file that was expected.
inline constexpr std::string_view format_wrong_type = "format.wrong-type";
/// A later release of Galley wrote the file.
inline constexpr std::string_view format_too_new = "format.too-new";
/// The file is cut short, has bytes after its end, or holds an offset, index or value that cannot be right.
inline constexpr std::string_view format_damaged = "format.damaged";
/// The caller's buffer does not start at a multiple of 16 bytes, so the data cannot be used where it lies.
inline constexpr std::string_view format_misaligned = "format.misaligned";
/// A pack's index or one of its assets is larger than the reader's limits allow.
inline constexpr std::string_view format_too_large = "format.too-large";
/// A patch is used without the pack that it was made from.
inline constexpr std::string_view format_wrong_base = "format.wrong-base";
/// What a writer was given contradicts itself, or is more than the format can hold.
inline constexpr std::string_view format_invalid = "format.invalid";

}  // namespace galley::codes
