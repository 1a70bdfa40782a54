// The codes of the image readers in `interchange`. A KTX2 file can also give those of `ktx`.
#pragma once

#include <string_view>

namespace galley::codes {

/// The file has no bytes.
inline constexpr std::string_view image_empty = "image.empty";
/// The file is a Git LFS pointer: the image itself was never fetched.
inline constexpr std::string_view image_lfs_pointer = "image.lfs-pointer";
/// The bytes are in no format that Galley reads, or in a variant of one that it does not.
inline constexpr std::string_view image_unsupported = "image.unsupported";
/// The file ends before its last row.
inline constexpr std::string_view image_truncated = "image.truncated";
/// The file is damaged, or breaks a rule of its format.
inline constexpr std::string_view image_malformed = "image.malformed";
/// The image is past one of the ImageLimits.
inline constexpr std::string_view image_too_large = "image.too-large";
/// A warning: the file holds more than was read, such as further frames, layers or mips.
inline constexpr std::string_view image_part_dropped = "image.part-dropped";
/// A note or warning: values were converted, such as 16 bits to 8, or CMYK to RGB.
inline constexpr std::string_view image_converted = "image.converted";

}  // namespace galley::codes
