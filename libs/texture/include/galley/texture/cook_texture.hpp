// From an image's rows to a KTX2 file. docs/textures.md says how the mips are made.
#pragma once

#include <cstdint>
#include <stop_token>

#include "galley/core/bytes.hpp"
#include "galley/core/diagnostics.hpp"
#include "galley/core/error.hpp"
#include "galley/ktx/image.hpp"
#include "galley/ktx/texture.hpp"
#include "galley/texture/settings.hpp"

namespace galley::texture {

struct CookedTexture {
    SharedBytes ktx2{};
    ktx::Layout layout{};
    /// Of the top level, over the channels that it stores; infinite if it is exact. For HDR it is taken over the bits
    /// of the half floats, which are close to logarithmic.
    double psnr_db = 0;
    /// The settings' `alpha` or `channel` left out, or read in their own way, something that this image holds. If not,
    /// the bytes are those that leaving both unset would give.
    bool dropped_channels = false;
};

/// Decodes, filters and encodes an unread image in strips, so it is never whole in memory unless the format is ETC1S.
/// Only the decoding is serial: the rest runs on the caller's oneTBB arena, in which many textures may cook at once.
/// The bytes do not depend on the number of threads or the instruction set. Fails with the reader's errors, or with
/// codes::cancelled.
[[nodiscard]] Result<CookedTexture> cook_texture(ktx::RowReader& rows, const TextureSettings& settings,
                                                 Diagnostics& diagnostics, const std::stop_token& stop = {});

/// About the most memory that cook_texture will take in the current arena: the result, the strips and the decoder,
/// but not the source file's bytes.
[[nodiscard]] std::uint64_t estimate_peak_bytes(const ktx::ImageInfo& image, const TextureSettings& settings);

}  // namespace galley::texture
