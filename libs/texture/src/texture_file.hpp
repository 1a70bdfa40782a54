// Where a texture's strips go: each through its format's encoder, and all into one KTX2 file.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>

#include "galley/texture/cook_texture.hpp"
#include "galley/texture/etc1s_encoder.hpp"
#include "mips/recipe.hpp"

namespace galley::texture {

/// Whole rows of one image, as the recipe stores them.
struct StripTexels {
    std::uint32_t level = 0;
    std::uint32_t image = 0;
    /// A multiple of four.
    std::uint32_t first_row = 0;
    std::uint32_t rows = 0;
    /// The encoder may change them.
    std::span<std::byte> bytes{};
    /// Whether they are a cutout's mip, whose coverage has been restored.
    bool holds_coverage = false;
};

class TextureFile {
public:
    explicit TextureFile(const Recipe& recipe);

    /// Any number of threads may add different strips at once.
    void add(const StripTexels& strip);

    /// Once every strip is added. Fails only with codes::cancelled.
    [[nodiscard]] Result<CookedTexture> finish(const Survey& survey, const std::stop_token& stop) &&;

    [[nodiscard]] static std::uint64_t estimate_peak_bytes(const Recipe& recipe);

private:
    [[nodiscard]] std::uint64_t encode(const StripTexels& strip, const PixelView& pixels,
                                       std::span<std::byte> blocks) const;

    const Recipe& recipe_;
    /// ETC1S is encoded as a whole at the end. Every other format is encoded in place, a strip at a time.
    std::optional<Etc1sEncoder> etc1s_;
    std::optional<ktx::Writer> writer_;
    std::atomic<std::uint64_t> top_level_error_ = 0;
};

}  // namespace galley::texture
