// The layout of a BC7 block: the tables of the Khronos Data Format Specification's BPTC chapter.
// Texels are numbered 0 to 15, row by row.
#pragma once

#include <array>
#include <cstdint>

namespace galley::ktx {

/// The width of each field of a mode, in the order in which the fields are stored.
struct Bc7Mode {
    int subsets = 1;
    int partition_bits = 0;
    int rotation_bits = 0;
    int index_selection_bits = 0;
    int color_bits = 0;
    int alpha_bits = 0;
    /// One more low bit for all channels of an endpoint.
    int endpoint_p_bits = 0;
    /// One more low bit for all channels of both endpoints of a subset.
    int shared_p_bits = 0;
    int index_bits = 0;
    int secondary_index_bits = 0;
};

inline constexpr std::array<Bc7Mode, 8> bc7_modes{{
    {.subsets = 3, .partition_bits = 4, .color_bits = 4, .endpoint_p_bits = 1, .index_bits = 3},
    {.subsets = 2, .partition_bits = 6, .color_bits = 6, .shared_p_bits = 1, .index_bits = 3},
    {.subsets = 3, .partition_bits = 6, .color_bits = 5, .index_bits = 2},
    {.subsets = 2, .partition_bits = 6, .color_bits = 7, .endpoint_p_bits = 1, .index_bits = 2},
    {.subsets = 1,
     .rotation_bits = 2,
     .index_selection_bits = 1,
     .color_bits = 5,
     .alpha_bits = 6,
     .index_bits = 2,
     .secondary_index_bits = 3},
    {.subsets = 1, .rotation_bits = 2, .color_bits = 7, .alpha_bits = 8, .index_bits = 2, .secondary_index_bits = 2},
    {.subsets = 1, .color_bits = 7, .alpha_bits = 7, .endpoint_p_bits = 1, .index_bits = 4},
    {.subsets = 2, .partition_bits = 6, .color_bits = 5, .alpha_bits = 5, .endpoint_p_bits = 1, .index_bits = 2},
}};

/// A division of a block's texels into subsets.
struct Bc7Partition {
    /// For each subset, a bit for each of its texels.
    std::array<std::uint16_t, 3> members;
    /// For each subset, the texel whose index is stored without its top bit, which is zero.
    std::array<std::uint8_t, 3> anchors;
};

/// Subset 0 has the texels that the others leave, and its anchor is texel 0.
constexpr Bc7Partition bc7_split(std::uint16_t second = 0, std::uint8_t second_anchor = 0, std::uint16_t third = 0,
                                 std::uint8_t third_anchor = 0) {
    return {.members = {static_cast<std::uint16_t>(~(second | third)), second, third},
            .anchors = {0, second_anchor, third_anchor}};
}

inline constexpr Bc7Partition bc7_whole_block = bc7_split();

/// BC6H uses the first 32 of these.
inline constexpr std::array<Bc7Partition, 64> bc7_two_subsets{
    bc7_split(0xCCCC, 15), bc7_split(0x8888, 15), bc7_split(0xEEEE, 15), bc7_split(0xECC8, 15), bc7_split(0xC880, 15),
    bc7_split(0xFEEC, 15), bc7_split(0xFEC8, 15), bc7_split(0xEC80, 15), bc7_split(0xC800, 15), bc7_split(0xFFEC, 15),
    bc7_split(0xFE80, 15), bc7_split(0xE800, 15), bc7_split(0xFFE8, 15), bc7_split(0xFF00, 15), bc7_split(0xFFF0, 15),
    bc7_split(0xF000, 15), bc7_split(0xF710, 15), bc7_split(0x008E, 2),  bc7_split(0x7100, 8),  bc7_split(0x08CE, 2),
    bc7_split(0x008C, 2),  bc7_split(0x7310, 8),  bc7_split(0x3100, 8),  bc7_split(0x8CCE, 15), bc7_split(0x088C, 2),
    bc7_split(0x3110, 8),  bc7_split(0x6666, 2),  bc7_split(0x366C, 2),  bc7_split(0x17E8, 8),  bc7_split(0x0FF0, 8),
    bc7_split(0x718E, 2),  bc7_split(0x399C, 2),  bc7_split(0xAAAA, 15), bc7_split(0xF0F0, 15), bc7_split(0x5A5A, 6),
    bc7_split(0x33CC, 8),  bc7_split(0x3C3C, 2),  bc7_split(0x55AA, 8),  bc7_split(0x9696, 15), bc7_split(0xA55A, 15),
    bc7_split(0x73CE, 2),  bc7_split(0x13C8, 8),  bc7_split(0x324C, 2),  bc7_split(0x3BDC, 2),  bc7_split(0x6996, 2),
    bc7_split(0xC33C, 15), bc7_split(0x9966, 15), bc7_split(0x0660, 6),  bc7_split(0x0272, 6),  bc7_split(0x04E4, 2),
    bc7_split(0x4E40, 6),  bc7_split(0x2720, 8),  bc7_split(0xC936, 15), bc7_split(0x936C, 15), bc7_split(0x39C6, 2),
    bc7_split(0x639C, 2),  bc7_split(0x9336, 15), bc7_split(0x9CC6, 15), bc7_split(0x817E, 15), bc7_split(0xE718, 15),
    bc7_split(0xCCF0, 15), bc7_split(0x0FCC, 2),  bc7_split(0x7744, 2),  bc7_split(0xEE22, 15),
};

inline constexpr std::array<Bc7Partition, 64> bc7_three_subsets{
    bc7_split(0x08CC, 3, 0xF600, 15),  bc7_split(0x8CC8, 3, 0x7300, 8),   bc7_split(0xCC80, 15, 0x3310, 8),
    bc7_split(0xEC00, 15, 0x00CE, 3),  bc7_split(0x3300, 8, 0xCC00, 15),  bc7_split(0x00CC, 3, 0xCC00, 15),
    bc7_split(0xFF00, 15, 0x00CC, 3),  bc7_split(0xCCCC, 15, 0x3300, 8),  bc7_split(0x0F00, 8, 0xF000, 15),
    bc7_split(0x0FF0, 8, 0xF000, 15),  bc7_split(0x00F0, 6, 0xFF00, 15),  bc7_split(0x4444, 6, 0x8888, 15),
    bc7_split(0x6666, 6, 0x8888, 15),  bc7_split(0x2222, 5, 0xCCCC, 15),  bc7_split(0x136C, 3, 0xEC80, 15),
    bc7_split(0x008C, 3, 0x7310, 8),   bc7_split(0x36C8, 3, 0xC800, 15),  bc7_split(0x08CE, 3, 0x3100, 8),
    bc7_split(0x3330, 8, 0xCCC0, 15),  bc7_split(0xF000, 15, 0x0CCC, 3),  bc7_split(0x00EE, 3, 0xEE00, 15),
    bc7_split(0x8888, 3, 0x7700, 8),   bc7_split(0x22C0, 6, 0xCC00, 15),  bc7_split(0x4430, 10, 0x3300, 8),
    bc7_split(0x0C22, 5, 0x00CC, 3),   bc7_split(0x0344, 8, 0xFC88, 15),  bc7_split(0x6996, 8, 0x0660, 6),
    bc7_split(0x9960, 6, 0x6600, 10),  bc7_split(0x0330, 8, 0xC88C, 15),  bc7_split(0x0066, 5, 0xF900, 15),
    bc7_split(0xC22C, 15, 0x0CC0, 10), bc7_split(0x8C00, 15, 0x7310, 8),  bc7_split(0x1300, 8, 0xEC80, 15),
    bc7_split(0xC400, 15, 0x08CE, 3),  bc7_split(0x004C, 3, 0xEC80, 15),  bc7_split(0x2222, 5, 0x4444, 10),
    bc7_split(0x00F0, 6, 0x0F00, 10),  bc7_split(0x2492, 10, 0x4924, 8),  bc7_split(0x2942, 8, 0x4294, 9),
    bc7_split(0xC30C, 15, 0x0C30, 10), bc7_split(0xC03C, 15, 0x03C0, 6),  bc7_split(0x00AA, 3, 0xFF00, 15),
    bc7_split(0xAA00, 15, 0x5500, 8),  bc7_split(0x3030, 5, 0xCCCC, 15),  bc7_split(0xC0C0, 15, 0x0C0C, 3),
    bc7_split(0x9090, 15, 0x6666, 6),  bc7_split(0xA00A, 15, 0x0FF0, 6),  bc7_split(0xAAA0, 15, 0x5550, 8),
    bc7_split(0x0AAA, 3, 0xF000, 15),  bc7_split(0xE0E0, 15, 0x0E0E, 3),  bc7_split(0x7070, 5, 0x8888, 15),
    bc7_split(0x6660, 5, 0x9990, 15),  bc7_split(0x0EE0, 5, 0xE00E, 15),  bc7_split(0x0770, 8, 0x8888, 15),
    bc7_split(0x0666, 5, 0xF000, 15),  bc7_split(0x6600, 10, 0x9900, 15), bc7_split(0x0066, 5, 0xFF00, 15),
    bc7_split(0x0CC0, 10, 0xC00C, 15), bc7_split(0x0330, 8, 0xCCCC, 15),  bc7_split(0x6000, 13, 0x9000, 15),
    bc7_split(0x8080, 15, 0x0808, 3),  bc7_split(0x1010, 12, 0xEEEE, 15), bc7_split(0x000A, 3, 0xFFF0, 15),
    bc7_split(0x08CE, 3, 0x7310, 8),
};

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
