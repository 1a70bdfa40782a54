// What can be decided about a texture, and the words that people use for it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "galley/core/hash.hpp"
#include "galley/ktx/image.hpp"
#include "galley/texture/block_encoder.hpp"

namespace galley::texture {

/// What the texels mean, which decides how they are filtered and the format that suits them.
enum class Usage : std::uint8_t {
    /// sRGB, filtered in linear light. BC7.
    color,
    /// Tangent-space unit vectors. BC5 holds X and Y; Z is the positive root.
    normal,
    /// Four linear channels. BC7.
    data,
    /// One linear channel, stored in red. BC4.
    mask,
    /// Linear RGB from 0 to 65504. BC6H.
    hdr,
};

enum class Encoding : std::uint8_t {
    bc7,
    bc5,
    bc4,
    bc6h,
    /// 4x4 blocks, for mobile GPUs.
    astc,
    /// Basis Universal, which becomes a GPU's own format when it is loaded: UASTC with zstd is near BC7 in quality, and
    /// ETC1S with BasisLZ is far smaller.
    uastc,
    etc1s,
    rgba8,
    /// Uncompressed HDR with a shared exponent, which every GPU samples.
    rgb9e5,
};

/// What the fourth channel of colour or data means.
enum class AlphaUse : std::uint8_t {
    /// Nothing: the texture is stored opaque.
    ignored,
    /// Opacity. A texel counts in the mips as much as it shows.
    blended,
    /// Opacity that is tested against a cut-off. As blended, and each mip passes the test as often as the source does.
    cutout,
    /// A value that has nothing to do with the other three.
    independent,
};

struct TextureSettings {
    Usage usage = Usage::color;
    /// Unset takes the usage's own.
    std::optional<Encoding> format{};
    Quality quality = Quality::normal;
    /// From 1, the smallest file, to 255, the most faithful.
    std::uint8_t etc1s_quality = 128;
    bool mips = true;
    /// A larger image is halved until neither side is above this. Zero is no limit.
    std::uint32_t max_size = 0;
    /// The source channel of a mask: 0 is red, 3 alpha. Unset expects an opaque grey image, and cooks any other as
    /// data rather than lose a channel.
    std::optional<std::uint8_t> channel{};
    /// Unset is blended for colour and independent for data. Opaque images give the same bytes whichever it is.
    /// Where the format stores no alpha, `ignored` says that it is not missed.
    std::optional<AlphaUse> alpha{};
    /// For a cutout: a texel shows if its alpha is at least this.
    float alpha_cutoff = 0.5f;
    /// For a normal map whose green points down, as in DirectX. Cooked ones have it pointing up, as in glTF and OpenGL.
    bool flip_green = false;

    friend bool operator==(const TextureSettings&, const TextureSettings&) = default;
};

/// Adds what decides the cooked bytes, and no more: a cut-off does not count unless the alpha is a cutout, nor
/// an ETC1S quality unless that is the format.
void hash_into(Hasher& hasher, const TextureSettings& settings);

// The spellings of the command line and galley.toml. Quality::normal is "default".
[[nodiscard]] std::string_view to_string(Usage usage);
[[nodiscard]] std::string_view to_string(Encoding encoding);
[[nodiscard]] std::string_view to_string(Quality quality);
[[nodiscard]] std::string_view to_string(AlphaUse alpha);

/// The inverse of to_string, for those four types: `parse<Usage>("normal")`.
template <class Enum>
[[nodiscard]] std::optional<Enum> parse(std::string_view word);

/// Every spelling, for help and messages: "fast|default|best".
template <class Enum>
[[nodiscard]] std::string spellings();

struct UsageGuess {
    Usage usage = Usage::color;
    /// What decided, as a phrase: `the word "nrm" in its name`. Empty if nothing did, and the usage is colour.
    std::string reason{};
};

/// The usage of an image that no material refers to, from the last word of its file name, leaving out tags such as
/// `2k` and `gl`: `rock_nor_gl_2k.png` is a normal map and `rough_wall.png` is colour. Failing that, .hdr and .exr
/// files are HDR.
[[nodiscard]] UsageGuess guess_usage(std::string_view file_name);

/// The same, where the image's header may overrule the extension: floats are HDR, and a linear KTX2 file is data.
[[nodiscard]] UsageGuess guess_usage(std::string_view file_name, const ktx::ImageInfo& image);

/// Whether a file is named as a normal map whose green points down: `rock_nor_dx_2k.png`, `Rock_Normal_DirectX.png`.
/// Never for KTX2, since a cooked file may have kept its source's name.
[[nodiscard]] bool has_directx_name(std::string_view file_name);

}  // namespace galley::texture
