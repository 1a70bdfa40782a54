// The ETC1S encoder. docs/basis.md says how it works.
#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>

#include "galley/core/bytes.hpp"
#include "galley/core/error.hpp"
#include "galley/ktx/texture.hpp"
#include "galley/texture/block_encoder.hpp"

namespace galley::texture {

/// Which errors matter most.
enum class Etc1sMetric : std::uint8_t {
    /// Those in brightness, as the eye has it.
    color,
    /// All channels alike.
    data,
    /// Those in red and green, since Z follows from X and Y.
    normal,
};

struct Etc1sOptions {
    /// From 1, the smallest file, to 255, the most faithful.
    std::uint8_t quality = 128;
    /// How many rounds of improvement to spend time on.
    Quality effort = Quality::normal;
    Etc1sMetric metric = Etc1sMetric::color;
    /// If not zero, the texture is a cutout: each image keeps its share of texels with at least this alpha.
    std::uint8_t alpha_cutoff = 0;
};

struct EncodedEtc1s {
    SharedBytes ktx2{};
    ktx::Layout layout{};
    /// The exact sum over the top level's stored channels, of which grey has one.
    std::uint64_t squared_error = 0;
};

/// All the images and levels of a texture share its codebooks, so it takes every texel before it encodes any.
class Etc1sEncoder {
public:
    /// The layout's format must be ETC1S. Its channels are `rrr` to store red alone, `rgb`, or `rgba`, which becomes
    /// `rgb` if every texel proves opaque.
    Etc1sEncoder(const ktx::Layout& layout, const Etc1sOptions& options);
    Etc1sEncoder(const Etc1sEncoder&) = delete;
    Etc1sEncoder& operator=(const Etc1sEncoder&) = delete;
    ~Etc1sEncoder();

    /// Copies whole rows of an image, from `first_row`, which is a multiple of four; so is their number, unless they
    /// end the image. Any number of threads may give different rows at once.
    void set_rows(std::uint32_t level, std::uint32_t image, std::uint32_t first_row, const PixelView& rows);

    /// Call it once every row is set. It runs on the caller's oneTBB arena, and its bytes do not depend on the number
    /// of threads or the instruction set. Blocks whose alpha, or red alone, is all 0 or all 255 are exact. Fails only
    /// with codes::cancelled.
    [[nodiscard]] Result<EncodedEtc1s> finish(const std::stop_token& stop = {}) &&;

    /// About the most memory that an encoder will take in the current arena.
    [[nodiscard]] static std::uint64_t estimate_peak_bytes(const ktx::Layout& layout, const Etc1sOptions& options);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace galley::texture
