// What Basis Universal textures hold, and which of a GPU's formats they become. docs/basis.md has the whole table.
#pragma once

#include <cstdint>

#include "galley/ktx/format.hpp"

namespace galley::ktx {

/// What the texels of a Basis texture mean, named as they decode.
enum class BasisChannels : std::uint8_t {
    rgba,
    rgb,
    /// One channel, as grey.
    rrr,
    /// Two channels, in red and green. Only UASTC has this.
    rg,
    /// Two channels: the first as grey, the second in alpha.
    rrrg,
};

/// The compressed formats that a GPU can sample. Every GPU has RGBA8.
struct GpuFormats {
    bool bc7 = false;
    bool bc5 = false;
    bool bc4 = false;
    /// The LDR profile.
    bool astc = false;
    /// With EAC.
    bool etc2 = false;

    friend bool operator==(const GpuFormats&, const GpuFormats&) = default;
};

/// The best of the GPU's formats for a texture whose format `is_basis`. It is sRGB if the texture is.
[[nodiscard]] Format transcode_target(Format format, BasisChannels channels, const GpuFormats& gpu);

}  // namespace galley::ktx
