// The constants of the W3C PNG specification, third edition.
#pragma once

#include <cstdint>
#include <string_view>

namespace galley::interchange {

inline constexpr std::string_view png_signature = "\x89PNG\r\n\x1A\n";

enum class PngColor : std::uint8_t { grey = 0, rgb = 2, palette = 3, grey_alpha = 4, rgba = 6 };

/// What a row's bytes are stored as differences from.
enum class PngFilter : std::uint8_t { none, left, above, average, paeth };

}  // namespace galley::interchange
