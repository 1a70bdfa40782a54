// The layout of a UASTC block: the tables of the Khronos Data Format Specification's UASTC chapter.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "galley/ktx/astc_tables.hpp"
#include "galley/ktx/bc7_tables.hpp"

namespace galley::ktx {

/// A partition that both ASTC and BC7 can express. Each subset's anchor is its first texel.
struct UastcPattern {
    Bc7Partition partition;
    std::uint16_t astc_seed;
    std::uint8_t bc7_number;
};

constexpr UastcPattern uastc_pattern(std::uint32_t subsets, std::uint16_t astc_seed, std::uint8_t bc7_number) {
    UastcPattern pattern{.partition = {}, .astc_seed = astc_seed, .bc7_number = bc7_number};
    const AstcPartition astc(astc_seed, subsets, 16);
    for (std::uint32_t i = 16; i-- > 0;) {
        const std::size_t subset = astc.subset_at(i % 4, i / 4);
        pattern.partition.members[subset] |= static_cast<std::uint16_t>(1U << i);
        pattern.partition.anchors[subset] = static_cast<std::uint8_t>(i);
    }
    return pattern;
}

inline constexpr std::array uastc_two_subsets{
    uastc_pattern(2, 28, 0),   uastc_pattern(2, 20, 1),   uastc_pattern(2, 16, 2),   uastc_pattern(2, 29, 3),
    uastc_pattern(2, 91, 4),   uastc_pattern(2, 9, 5),    uastc_pattern(2, 107, 6),  uastc_pattern(2, 72, 7),
    uastc_pattern(2, 149, 8),  uastc_pattern(2, 204, 9),  uastc_pattern(2, 50, 10),  uastc_pattern(2, 114, 11),
    uastc_pattern(2, 496, 12), uastc_pattern(2, 17, 13),  uastc_pattern(2, 78, 14),  uastc_pattern(2, 39, 15),
    uastc_pattern(2, 252, 17), uastc_pattern(2, 828, 18), uastc_pattern(2, 43, 19),  uastc_pattern(2, 156, 20),
    uastc_pattern(2, 116, 21), uastc_pattern(2, 210, 22), uastc_pattern(2, 476, 23), uastc_pattern(2, 273, 24),
    uastc_pattern(2, 684, 25), uastc_pattern(2, 359, 26), uastc_pattern(2, 246, 29), uastc_pattern(2, 195, 32),
    uastc_pattern(2, 694, 33), uastc_pattern(2, 524, 52),
};

/// Two subsets, made by joining two of the three in a BC7 partition.
inline constexpr std::array uastc_joined_subsets{
    uastc_pattern(2, 36, 10),  uastc_pattern(2, 48, 11),  uastc_pattern(2, 61, 0),   uastc_pattern(2, 137, 2),
    uastc_pattern(2, 161, 8),  uastc_pattern(2, 183, 13), uastc_pattern(2, 226, 1),  uastc_pattern(2, 281, 33),
    uastc_pattern(2, 302, 40), uastc_pattern(2, 307, 20), uastc_pattern(2, 479, 21), uastc_pattern(2, 495, 58),
    uastc_pattern(2, 593, 3),  uastc_pattern(2, 594, 32), uastc_pattern(2, 605, 59), uastc_pattern(2, 799, 34),
    uastc_pattern(2, 812, 20), uastc_pattern(2, 988, 14), uastc_pattern(2, 993, 31),
};

inline constexpr std::array uastc_three_subsets{
    uastc_pattern(3, 260, 4),  uastc_pattern(3, 74, 8),   uastc_pattern(3, 32, 9),   uastc_pattern(3, 156, 10),
    uastc_pattern(3, 183, 11), uastc_pattern(3, 15, 12),  uastc_pattern(3, 745, 13), uastc_pattern(3, 0, 20),
    uastc_pattern(3, 335, 35), uastc_pattern(3, 902, 36), uastc_pattern(3, 254, 57),
};

struct UastcMode {
    /// What a block's lowest `code_bits` bits are.
    std::uint32_t code = 0;
    int code_bits = 0;
    /// 2 is luminance and alpha, 3 is RGB and 4 is RGBA.
    int channels = 0;
    AstcRange ends{};
    int weight_bits = 0;
    /// With 2, one channel has weights of its own.
    int planes = 1;
    /// Empty if the mode has one subset.
    std::span<const UastcPattern> patterns{};
    int bc7_mode = 5;

    [[nodiscard]] constexpr int subsets() const {
        if (patterns.empty()) return 1;
        return patterns[0].partition.members[2] == 0 ? 2 : 3;
    }
    [[nodiscard]] constexpr int end_values() const { return 2 * channels * subsets(); }

    // The widths of the fields between the code and the endpoints, in their order. ETC's flip and differential bits
    // and its two tables, 8 bits in all, follow the hints for BC1.
    [[nodiscard]] constexpr int bc1_hint_bits() const { return code_bits <= 3 ? 1 : 2; }
    [[nodiscard]] constexpr int etc_bias_bits() const { return code_bits <= 3 ? 0 : 5; }
    [[nodiscard]] constexpr int eac_hint_bits() const { return channels == 3 ? 0 : 8; }
    [[nodiscard]] constexpr int pattern_bits() const { return std::bit_width(patterns.size()); }
    /// Luminance and alpha need none: alpha is the channel apart.
    [[nodiscard]] constexpr int plane_channel_bits() const { return planes == 2 && channels != 2 ? 2 : 0; }
};

/// Has a colour and ETC hints in place of all those fields.
inline constexpr std::size_t uastc_solid_mode = 8;

/// The ETC bias that moves neither base colour.
inline constexpr int uastc_neutral_bias = 13;

/// The EAC multiplier and table for an alpha that does not vary: index 4 of table 13 adds nothing.
inline constexpr int uastc_constant_eac_hints = 1 << 4 | 13;

inline constexpr std::array<UastcMode, 19> uastc_modes{{
    {.code = 0x01, .code_bits = 4, .channels = 3, .ends = {.radix = 3, .bits = 6}, .weight_bits = 4, .bc7_mode = 6},
    {.code = 0x35, .code_bits = 6, .channels = 3, .ends = {.bits = 8}, .weight_bits = 2, .bc7_mode = 3},
    {.code = 0x1D,
     .code_bits = 5,
     .channels = 3,
     .ends = {.bits = 4},
     .weight_bits = 3,
     .patterns = uastc_two_subsets,
     .bc7_mode = 1},
    {.code = 0x03,
     .code_bits = 5,
     .channels = 3,
     .ends = {.radix = 3, .bits = 2},
     .weight_bits = 2,
     .patterns = uastc_three_subsets,
     .bc7_mode = 2},
    {.code = 0x13,
     .code_bits = 5,
     .channels = 3,
     .ends = {.radix = 5, .bits = 3},
     .weight_bits = 2,
     .patterns = uastc_two_subsets,
     .bc7_mode = 3},
    {.code = 0x0B, .code_bits = 5, .channels = 3, .ends = {.bits = 8}, .weight_bits = 3, .bc7_mode = 6},
    {.code = 0x1B,
     .code_bits = 5,
     .channels = 3,
     .ends = {.radix = 5, .bits = 5},
     .weight_bits = 2,
     .planes = 2,
     .bc7_mode = 5},
    {.code = 0x07,
     .code_bits = 5,
     .channels = 3,
     .ends = {.radix = 5, .bits = 3},
     .weight_bits = 2,
     .patterns = uastc_joined_subsets,
     .bc7_mode = 2},
    {.code = 0x17, .code_bits = 5},
    {.code = 0x0F,
     .code_bits = 5,
     .channels = 4,
     .ends = {.bits = 4},
     .weight_bits = 2,
     .patterns = uastc_two_subsets,
     .bc7_mode = 7},
    {.code = 0x02, .code_bits = 3, .channels = 4, .ends = {.radix = 3, .bits = 4}, .weight_bits = 4, .bc7_mode = 6},
    {.code = 0x00,
     .code_bits = 2,
     .channels = 4,
     .ends = {.radix = 3, .bits = 4},
     .weight_bits = 2,
     .planes = 2,
     .bc7_mode = 5},
    {.code = 0x06, .code_bits = 3, .channels = 4, .ends = {.radix = 3, .bits = 6}, .weight_bits = 3, .bc7_mode = 6},
    {.code = 0x1F, .code_bits = 5, .channels = 4, .ends = {.bits = 8}, .weight_bits = 1, .planes = 2, .bc7_mode = 5},
    {.code = 0x0D, .code_bits = 5, .channels = 4, .ends = {.bits = 8}, .weight_bits = 2, .bc7_mode = 6},
    {.code = 0x05, .code_bits = 7, .channels = 2, .ends = {.bits = 8}, .weight_bits = 4, .bc7_mode = 6},
    {.code = 0x15,
     .code_bits = 6,
     .channels = 2,
     .ends = {.bits = 8},
     .weight_bits = 2,
     .patterns = uastc_two_subsets,
     .bc7_mode = 7},
    {.code = 0x25, .code_bits = 6, .channels = 2, .ends = {.bits = 8}, .weight_bits = 2, .planes = 2, .bc7_mode = 5},
    {.code = 0x09, .code_bits = 4, .channels = 3, .ends = {.bits = 5}, .weight_bits = 5, .bc7_mode = 6},
}};

/// By a block's lowest seven bits, the number of its mode. The reserved mode is one past the last.
inline constexpr std::array<std::uint8_t, 128> uastc_mode_numbers = [] {
    std::array<std::uint8_t, 128> numbers{};
    numbers.fill(uastc_modes.size());
    for (std::uint8_t number = 0; const UastcMode& mode : uastc_modes) {
        for (std::size_t code = mode.code; code < 128; code += 1U << mode.code_bits) numbers[code] = number;
        ++number;
    }
    return numbers;
}();

}  // namespace galley::ktx
