// The arithmetic on rows of texels: checking a source, moving between stored texels and linear floats, and halving.
//
// Only correctly rounded operations are used, and none across lanes, so every instruction set gives the same bits.
// Whole vectors are read and written: a buffer needs `slack_texels` after its last texel, and what lies there is lost.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace galley::texture {

inline constexpr std::size_t slack_texels = 48;

/// How RGBA texels hold the values that are filtered.
enum class Storage : std::uint8_t {
    linear_bytes,
    srgb_bytes,
    /// Like linear_bytes, and made unit vectors again when they are stored.
    normal_bytes,
    floats,
};

[[nodiscard]] constexpr std::size_t texel_bytes(Storage storage) {
    return storage == Storage::floats ? 16 : 4;
}

struct TexelFormat {
    Storage storage = Storage::linear_bytes;
    /// The channels that are filtered: 1 for grey, 3 for an opaque image, or 4.
    std::size_t planes = 4;
    /// Whether the colour planes are multiplied by alpha.
    bool premultiplied = false;
};

/// What a source holds, and what had to be done to it.
struct Survey {
    std::uint8_t least_alpha = 255;
    std::uint8_t most_blue = 0;
    /// The most that green or blue differs from red.
    std::uint8_t most_tint = 0;
    /// Counts of texels.
    std::uint64_t above_cutoff = 0;
    std::uint64_t clamped = 0;
    std::uint64_t renormalized = 0;
    std::uint64_t facing_inward = 0;

    void include(const Survey& other);
};

struct Conditioning {
    /// The channel that becomes all three colours.
    std::optional<std::uint8_t> grey_from{};
    bool make_opaque = false;
    /// The least alpha that counts as above the cut-off.
    std::uint8_t cutoff = 0;
    /// The most that a float may be.
    float ceiling = 1;
};

// These work in place and touch nothing past their span.

/// Clamps float texels from 0 to the ceiling, with 0 for what is not a number, and picks the grey channel.
[[nodiscard]] Survey condition_floats(std::span<float> rgba, const Conditioning& conditioning);
[[nodiscard]] Survey condition_bytes(std::span<std::uint32_t> rgba, const Conditioning& conditioning);
/// From linear bytes. Alpha stays.
void encode_to_srgb(std::span<std::uint32_t> rgba);
/// Leaves alone the vectors that are as near to unit length as bytes allow. A blue of zero, which no tangent-space
/// normal has, marks a map that stores only X and Y.
[[nodiscard]] Survey condition_normals(std::span<std::uint32_t> rgba);

/// A row of linear values: channel `c` of texel `x` is at `values[c * stride + x]`.
struct PlaneRow {
    float* values = nullptr;
    std::size_t stride = 0;
};

void convert_texels(Storage from, const std::byte* source, std::size_t count, Storage to, std::byte* target);

void store_planes(const TexelFormat& format, const PlaneRow& planes, std::size_t width, std::byte* texels);

/// The texels or rows that one of the next level covers. Each counts by the area that is covered, so a side of 2n + 1
/// takes three at a time, and none is lost.
struct Footprint {
    std::array<std::uint32_t, 3> sources{};
    /// The middle one has the weight that these leave.
    float first_weight = 0.5f;
    float last_weight = 0;

    [[nodiscard]] static Footprint of(std::uint32_t index, std::uint32_t source_side);
};

/// Makes a row of the next level from the three rows of its footprint, each of `width` texels.
void reduce_texels(const TexelFormat& format, const std::array<const std::byte*, 3>& rows, const Footprint& footprint,
                   std::uint32_t width, const PlaneRow& out);
void reduce_planes(const TexelFormat& format, const std::array<PlaneRow, 3>& rows, const Footprint& footprint,
                   std::uint32_t width, const PlaneRow& out);

}  // namespace galley::texture
