// UASTC and ASTC 4x4 encoders. What block_encoder.hpp says of threads, strips, edges and bytes holds for them too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "galley/texture/block_encoder.hpp"

namespace galley::texture {

/// Which channels matter. Those that do not cost no quality.
enum class UastcChannels : std::uint8_t {
    rgba,
    /// For normal maps whose Z the shader rebuilds: decodes as (red, green, 0, 255).
    red_green,
    /// Decodes as (red, red, red, 255).
    red,
};

struct UastcOptions {
    Quality quality = Quality::normal;
    UastcChannels channels = UastcChannels::rgba;
};

// Both write 16 bytes a block, and return the exact sum of squared differences between `pixels` and what
// ktx::decode_uastc or ktx::decode_astc gives, over the channels that matter. Blocks of one colour are exact, and so is
// every alpha of 0 or 255.

/// Chooses modes that also transcode well to BC7, and adds the hints that transcoding to ETC needs.
std::uint64_t encode_uastc(const PixelView& pixels, const UastcOptions& options, std::span<std::byte> blocks);

/// The part of ASTC that UASTC has. Sampled as sRGB, a channel may differ by 1 from what the error was measured on.
std::uint64_t encode_astc_4x4(const PixelView& pixels, const UastcOptions& options, std::span<std::byte> blocks);

}  // namespace galley::texture
