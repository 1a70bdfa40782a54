// A texture's texels on the CPU, for tools and for GPUs that lack its format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "galley/core/error.hpp"
#include "galley/ktx/image.hpp"
#include "galley/ktx/texture.hpp"

namespace galley::ktx {

/// Every format can be decoded but ETC2, EAC and those of Basis Universal, which are transcoded first.
[[nodiscard]] Result<> check_decodable(Format format);

/// Decodes one image of a decodable format to RGBA as a GPU would: a missing colour channel is 0, and missing alpha is
/// opaque. `rgba` takes floats if the format's numbers are real and bytes otherwise, with no change of colour space.
void decode(Format format, std::span<const std::byte> data, std::uint32_t width, std::uint32_t height,
            std::span<std::byte> rgba);

/// One level of a texture, with its images below each other, as `decode` gives them.
[[nodiscard]] Result<Image> decode_level(const Texture& texture, std::uint32_t level = 0);
[[nodiscard]] Result<FloatImage> decode_float_level(const Texture& texture, std::uint32_t level = 0);

/// Every level and image of a decodable texture as RGBA of bytes or floats, in the same colour space.
[[nodiscard]] Result<Texture> decompress(const Texture& texture);

}  // namespace galley::ktx
