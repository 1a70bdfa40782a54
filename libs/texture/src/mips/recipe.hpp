// What a texture's settings come to for one image, and what must be said about the result.
#pragma once

#include <cstdint>
#include <optional>

#include "galley/core/diagnostics.hpp"
#include "galley/ktx/texture.hpp"
#include "galley/texture/settings.hpp"
#include "mips/texels.hpp"

namespace galley::texture {

struct Recipe {
    Recipe(const ktx::ImageInfo& image, const TextureSettings& wanted);

    /// Whether this is a mask that its image has proved not to be, and must be cooked again as data.
    [[nodiscard]] bool needs_more_channels(const Survey& survey) const;
    /// As CookedTexture::dropped_channels.
    [[nodiscard]] bool drops_channels(const Survey& survey) const;
    void report(const Survey& survey, Diagnostics& diagnostics) const;
    [[nodiscard]] double psnr_db(const Survey& survey, std::uint64_t squared_error) const;

    /// For a recipe that `keeps_mips`: one that cooks a level of the source as an image of its own.
    [[nodiscard]] Recipe only_level(std::uint32_t level) const;

    /// Whether the source's bytes are linear, and those that are stored sRGB.
    [[nodiscard]] bool encodes_to_srgb() const {
        return source_storage == Storage::linear_bytes && texels.storage == Storage::srgb_bytes;
    }

    [[nodiscard]] bool flips_green() const { return settings.flip_green && texels.storage == Storage::normal_bytes; }

    /// The levels that are made, counting from the source's own size.
    [[nodiscard]] std::uint32_t level_count() const { return skipped_levels + layout.levels; }

    ktx::ImageInfo source;
    TextureSettings settings;
    Encoding encoding;
    /// From red on. Alpha is the fourth, even where it proves opaque.
    int stored_channels = 4;

    /// How the reader's rows are taken, and then filtered and given to the encoder.
    Storage source_storage = Storage::linear_bytes;
    TexelFormat texels;
    Conditioning conditioning;
    bool keeps_coverage = false;
    /// The source has mips of its own, and none is made.
    bool keeps_mips = false;

    /// Those above the largest size.
    std::uint32_t skipped_levels = 0;
    ktx::Layout layout;
};

}  // namespace galley::texture
