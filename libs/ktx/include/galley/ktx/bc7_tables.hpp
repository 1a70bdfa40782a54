// The layout of a BC7 block: the tables of the Khronos Data Format Specification's BPTC chapter.
// Texels are numbered 0 to 15, row by row.
#pragma once

#include <array>
#include <cstdint>

namespace galley::ktx {

/// The width of each field of a mode, in the order in which the fields are stored.
struct Bc7Mode {
    int subsets;
    int partition_bits;
    int rotation_bits;
    int index_selection_bits;
    int color_bits;
    int alpha_bits;
    /// One more low bit for all channels of an endpoint.
    int endpoint_p_bits;
    /// One more low bit for all channels of both endpoints of a subset.
    int shared_p_bits;
    int index_bits;
    int secondary_index_bits;
};

inline constexpr std::array<Bc7Mode, 8> bc7_modes{{
    {3, 4, 0, 0, 4, 0, 1, 0, 3, 0},
    {2, 6, 0, 0, 6, 0, 0, 1, 3, 0},
    {3, 6, 0, 0, 5, 0, 0, 0, 2, 0},
    {2, 6, 0, 0, 7, 0, 1, 0, 2, 0},
    {1, 0, 2, 1, 5, 6, 0, 0, 2, 3},
    {1, 0, 2, 0, 7, 8, 0, 0, 2, 2},
    {1, 0, 0, 0, 7, 7, 1, 0, 4, 0},
    {2, 6, 0, 0, 5, 5, 1, 0, 2, 0},
}};

/// A division of a block's texels into subsets.
struct Bc7Partition {
    /// For each subset, a bit for each of its texels.
    std::array<std::uint16_t, 3> members;
    /// For each subset, the texel whose index is stored without its top bit, which is zero.
    std::array<std::uint8_t, 3> anchors;
};

inline constexpr Bc7Partition bc7_whole_block{{0xFFFF}, {0}};

/// BC6H uses the first 32 of these.
inline constexpr std::array<Bc7Partition, 64> bc7_two_subsets{{
    {{0x3333, 0xCCCC}, {0, 15}}, {{0x7777, 0x8888}, {0, 15}}, {{0x1111, 0xEEEE}, {0, 15}}, {{0x1337, 0xECC8}, {0, 15}},
    {{0x377F, 0xC880}, {0, 15}}, {{0x0113, 0xFEEC}, {0, 15}}, {{0x0137, 0xFEC8}, {0, 15}}, {{0x137F, 0xEC80}, {0, 15}},
    {{0x37FF, 0xC800}, {0, 15}}, {{0x0013, 0xFFEC}, {0, 15}}, {{0x017F, 0xFE80}, {0, 15}}, {{0x17FF, 0xE800}, {0, 15}},
    {{0x0017, 0xFFE8}, {0, 15}}, {{0x00FF, 0xFF00}, {0, 15}}, {{0x000F, 0xFFF0}, {0, 15}}, {{0x0FFF, 0xF000}, {0, 15}},
    {{0x08EF, 0xF710}, {0, 15}}, {{0xFF71, 0x008E}, {0, 2}},  {{0x8EFF, 0x7100}, {0, 8}},  {{0xF731, 0x08CE}, {0, 2}},
    {{0xFF73, 0x008C}, {0, 2}},  {{0x8CEF, 0x7310}, {0, 8}},  {{0xCEFF, 0x3100}, {0, 8}},  {{0x7331, 0x8CCE}, {0, 15}},
    {{0xF773, 0x088C}, {0, 2}},  {{0xCEEF, 0x3110}, {0, 8}},  {{0x9999, 0x6666}, {0, 2}},  {{0xC993, 0x366C}, {0, 2}},
    {{0xE817, 0x17E8}, {0, 8}},  {{0xF00F, 0x0FF0}, {0, 8}},  {{0x8E71, 0x718E}, {0, 2}},  {{0xC663, 0x399C}, {0, 2}},
    {{0x5555, 0xAAAA}, {0, 15}}, {{0x0F0F, 0xF0F0}, {0, 15}}, {{0xA5A5, 0x5A5A}, {0, 6}},  {{0xCC33, 0x33CC}, {0, 8}},
    {{0xC3C3, 0x3C3C}, {0, 2}},  {{0xAA55, 0x55AA}, {0, 8}},  {{0x6969, 0x9696}, {0, 15}}, {{0x5AA5, 0xA55A}, {0, 15}},
    {{0x8C31, 0x73CE}, {0, 2}},  {{0xEC37, 0x13C8}, {0, 8}},  {{0xCDB3, 0x324C}, {0, 2}},  {{0xC423, 0x3BDC}, {0, 2}},
    {{0x9669, 0x6996}, {0, 2}},  {{0x3CC3, 0xC33C}, {0, 15}}, {{0x6699, 0x9966}, {0, 15}}, {{0xF99F, 0x0660}, {0, 6}},
    {{0xFD8D, 0x0272}, {0, 6}},  {{0xFB1B, 0x04E4}, {0, 2}},  {{0xB1BF, 0x4E40}, {0, 6}},  {{0xD8DF, 0x2720}, {0, 8}},
    {{0x36C9, 0xC936}, {0, 15}}, {{0x6C93, 0x936C}, {0, 15}}, {{0xC639, 0x39C6}, {0, 2}},  {{0x9C63, 0x639C}, {0, 2}},
    {{0x6CC9, 0x9336}, {0, 15}}, {{0x6339, 0x9CC6}, {0, 15}}, {{0x7E81, 0x817E}, {0, 15}}, {{0x18E7, 0xE718}, {0, 15}},
    {{0x330F, 0xCCF0}, {0, 15}}, {{0xF033, 0x0FCC}, {0, 2}},  {{0x88BB, 0x7744}, {0, 2}},  {{0x11DD, 0xEE22}, {0, 15}},
}};

inline constexpr std::array<Bc7Partition, 64> bc7_three_subsets{{
    {{0x0133, 0x08CC, 0xF600}, {0, 3, 15}},  {{0x0037, 0x8CC8, 0x7300}, {0, 3, 8}},
    {{0x006F, 0xCC80, 0x3310}, {0, 15, 8}},  {{0x1331, 0xEC00, 0x00CE}, {0, 15, 3}},
    {{0x00FF, 0x3300, 0xCC00}, {0, 8, 15}},  {{0x3333, 0x00CC, 0xCC00}, {0, 3, 15}},
    {{0x0033, 0xFF00, 0x00CC}, {0, 15, 3}},  {{0x0033, 0xCCCC, 0x3300}, {0, 15, 8}},
    {{0x00FF, 0x0F00, 0xF000}, {0, 8, 15}},  {{0x000F, 0x0FF0, 0xF000}, {0, 8, 15}},
    {{0x000F, 0x00F0, 0xFF00}, {0, 6, 15}},  {{0x3333, 0x4444, 0x8888}, {0, 6, 15}},
    {{0x1111, 0x6666, 0x8888}, {0, 6, 15}},  {{0x1111, 0x2222, 0xCCCC}, {0, 5, 15}},
    {{0x0013, 0x136C, 0xEC80}, {0, 3, 15}},  {{0x8C63, 0x008C, 0x7310}, {0, 3, 8}},
    {{0x0137, 0x36C8, 0xC800}, {0, 3, 15}},  {{0xC631, 0x08CE, 0x3100}, {0, 3, 8}},
    {{0x000F, 0x3330, 0xCCC0}, {0, 8, 15}},  {{0x0333, 0xF000, 0x0CCC}, {0, 15, 3}},
    {{0x1111, 0x00EE, 0xEE00}, {0, 3, 15}},  {{0x0077, 0x8888, 0x7700}, {0, 3, 8}},
    {{0x113F, 0x22C0, 0xCC00}, {0, 6, 15}},  {{0x88CF, 0x4430, 0x3300}, {0, 10, 8}},
    {{0xF311, 0x0C22, 0x00CC}, {0, 5, 3}},   {{0x0033, 0x0344, 0xFC88}, {0, 8, 15}},
    {{0x9009, 0x6996, 0x0660}, {0, 8, 6}},   {{0x009F, 0x9960, 0x6600}, {0, 6, 10}},
    {{0x3443, 0x0330, 0xC88C}, {0, 8, 15}},  {{0x0699, 0x0066, 0xF900}, {0, 5, 15}},
    {{0x3113, 0xC22C, 0x0CC0}, {0, 15, 10}}, {{0x00EF, 0x8C00, 0x7310}, {0, 15, 8}},
    {{0x007F, 0x1300, 0xEC80}, {0, 8, 15}},  {{0x3331, 0xC400, 0x08CE}, {0, 15, 3}},
    {{0x1333, 0x004C, 0xEC80}, {0, 3, 15}},  {{0x9999, 0x2222, 0x4444}, {0, 5, 10}},
    {{0xF00F, 0x00F0, 0x0F00}, {0, 6, 10}},  {{0x9249, 0x2492, 0x4924}, {0, 10, 8}},
    {{0x9429, 0x2942, 0x4294}, {0, 8, 9}},   {{0x30C3, 0xC30C, 0x0C30}, {0, 15, 10}},
    {{0x3C03, 0xC03C, 0x03C0}, {0, 15, 6}},  {{0x0055, 0x00AA, 0xFF00}, {0, 3, 15}},
    {{0x00FF, 0xAA00, 0x5500}, {0, 15, 8}},  {{0x0303, 0x3030, 0xCCCC}, {0, 5, 15}},
    {{0x3333, 0xC0C0, 0x0C0C}, {0, 15, 3}},  {{0x0909, 0x9090, 0x6666}, {0, 15, 6}},
    {{0x5005, 0xA00A, 0x0FF0}, {0, 15, 6}},  {{0x000F, 0xAAA0, 0x5550}, {0, 15, 8}},
    {{0x0555, 0x0AAA, 0xF000}, {0, 3, 15}},  {{0x1111, 0xE0E0, 0x0E0E}, {0, 15, 3}},
    {{0x0707, 0x7070, 0x8888}, {0, 5, 15}},  {{0x000F, 0x6660, 0x9990}, {0, 5, 15}},
    {{0x1111, 0x0EE0, 0xE00E}, {0, 5, 15}},  {{0x7007, 0x0770, 0x8888}, {0, 8, 15}},
    {{0x0999, 0x0666, 0xF000}, {0, 5, 15}},  {{0x00FF, 0x6600, 0x9900}, {0, 10, 15}},
    {{0x0099, 0x0066, 0xFF00}, {0, 5, 15}},  {{0x3333, 0x0CC0, 0xC00C}, {0, 10, 15}},
    {{0x3003, 0x0330, 0xCCCC}, {0, 8, 15}},  {{0x0FFF, 0x6000, 0x9000}, {0, 13, 15}},
    {{0x7777, 0x8080, 0x0808}, {0, 15, 3}},  {{0x0101, 0x1010, 0xEEEE}, {0, 12, 15}},
    {{0x0005, 0x000A, 0xFFF0}, {0, 3, 15}},  {{0x8421, 0x08CE, 0x7310}, {0, 3, 8}},
}};

constexpr const Bc7Partition& bc7_partition(int subsets, std::uint32_t number) {
    if (subsets == 1) {
        return bc7_whole_block;
    }
    return subsets == 2 ? bc7_two_subsets[number] : bc7_three_subsets[number];
}

/// How far `index` lies from the first endpoint towards the second, in 64ths.
constexpr int bc7_weight(int index, int index_bits) {
    const int last = (1 << index_bits) - 1;
    return ((index * 64) + (last / 2)) / last;
}

/// Widens a stored channel of 4 to 8 bits, its P-bit included, to 8 bits.
constexpr int bc7_expand(int stored, int bits) {
    return (stored << (8 - bits)) | (stored >> ((2 * bits) - 8));
}

constexpr int bc7_interpolate(int first, int second, int weight) {
    return (((64 - weight) * first) + (weight * second) + 32) >> 6;
}

}  // namespace galley::ktx
