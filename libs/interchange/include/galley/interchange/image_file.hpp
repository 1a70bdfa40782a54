// PNG, JPEG, WebP, TGA, Radiance HDR, OpenEXR and KTX2 files. A file's content says which it is, never its name.
// Stored values come through unchanged: as glTF requires, gamma, ICC profiles and Exif orientation are ignored.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "galley/core/bytes.hpp"
#include "galley/core/diagnostics.hpp"
#include "galley/core/error.hpp"
#include "galley/ktx/image.hpp"

namespace galley::interchange {

/// The extensions that mark a file in a source folder as an image, as extension_of gives them.
inline constexpr std::array<std::string_view, 8> image_extensions{".png", ".jpg", ".jpeg", ".webp",
                                                                  ".tga", ".hdr", ".exr",  ".ktx2"};

/// Whether a file name or path ends in one of image_extensions, in any letter case.
[[nodiscard]] bool has_image_extension(std::string_view name);

/// Checked before memory is taken. Each field's name is its key under `[limits]` in galley.toml.
struct ImageLimits {
    std::uint64_t image_side = 32768;
    /// Once decoded, at 4 bytes a texel, or 16 for a float image.
    std::uint64_t image_bytes = std::uint64_t{4} << 30;

    friend bool operator==(const ImageLimits&, const ImageLimits&) = default;
};

/// Reads only the header, so it is quick, and the reader's info() can budget the work. Damage further on is an error
/// of its read(). Messages do not name the file: that is for the caller.
[[nodiscard]] Result<std::unique_ptr<ktx::RowReader>> open_image(const SharedBytes& file, const ImageLimits& limits,
                                                                 Diagnostics& diagnostics);

/// open_image, then ktx::read_image or ktx::read_float_image.
[[nodiscard]] Result<ktx::Image> decode_image(const SharedBytes& file, const ImageLimits& limits,
                                              Diagnostics& diagnostics);
[[nodiscard]] Result<ktx::FloatImage> decode_float_image(const SharedBytes& file, const ImageLimits& limits,
                                                         Diagnostics& diagnostics);

/// An 8-bit RGBA PNG file.
[[nodiscard]] Result<Bytes> write_png(const ktx::Image& image);

}  // namespace galley::interchange
