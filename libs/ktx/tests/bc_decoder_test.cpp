#include "galley/ktx/bc_decoder.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "galley/core/hash.hpp"
#include "galley/ktx/bc7_tables.hpp"
#include "galley/testing/random.hpp"

namespace galley::ktx {
namespace {

std::vector<std::uint8_t> decode(decltype(&decode_bc7) decoder, std::span<const std::uint8_t> blocks,
                                 std::uint32_t width, std::uint32_t height) {
    std::vector<std::uint8_t> rgba(std::size_t{4} * width * height);
    decoder(std::as_bytes(blocks),
            {.bytes = rgba, .width = width, .height = height, .stride_bytes = std::size_t{4} * width});
    return rgba;
}

/// Random bits, with the eight modes in turn.
std::vector<std::uint8_t> random_bc7_blocks(std::size_t count) {
    testing::Random random(7);
    std::vector<std::uint8_t> blocks(16 * count);
    for (std::uint8_t& byte : blocks) byte = static_cast<std::uint8_t>(random.below(256));
    for (std::size_t i = 0; i < count; ++i) blocks[16 * i] = static_cast<std::uint8_t>((blocks[16 * i] | 1) << (i % 8));
    return blocks;
}

TEST(BcDecoder, DecodesEveryBc7ModeAsAnotherDecoderDoes) {
    const std::vector<std::uint8_t> rgba = decode(decode_bc7, random_bc7_blocks(16384), 512, 512);
    // The hash of what Pillow decodes from the same blocks.
    EXPECT_EQ(to_string(hash_bytes(std::as_bytes(std::span(rgba)))), "a3766d6c3179885d62bf66d620084933");
}

TEST(BcDecoder, DecodesTheReservedBc7ModeAsTransparentBlack) {
    std::vector<std::uint8_t> block(16, 0xFF);
    block[0] = 0;
    EXPECT_EQ(decode(decode_bc7, block, 4, 4), std::vector<std::uint8_t>(64, 0));
}

TEST(BcDecoder, PartitionsCoverEachTexelOnceAndHoldTheirAnchors) {
    for (const int subsets : {2, 3}) {
        for (std::uint32_t number = 0; number < 64; ++number) {
            const auto& [members, anchors] = bc7_partition(subsets, number);
            EXPECT_EQ(members[0] | members[1] | members[2], 0xFFFF);
            EXPECT_EQ(members[0] + members[1] + members[2], 0xFFFF);
            for (int s = 0; s < subsets; ++s) EXPECT_EQ((members[s] >> anchors[s]) & 1, 1) << number;
        }
    }
}

TEST(BcDecoder, DecodesBothRgtcRamps) {
    // Indices 0 to 7 twice, between 200 and 10 and then between 10 and 201.
    const std::vector<std::uint8_t> block{200, 10,  0x88, 0xC6, 0xFA, 0x88, 0xC6, 0xFA,
                                          10,  201, 0x88, 0xC6, 0xFA, 0x88, 0xC6, 0xFA};
    constexpr std::array<std::uint8_t, 8> eight_values{200, 10, 173, 146, 119, 91, 64, 37};
    constexpr std::array<std::uint8_t, 8> six_values{10, 201, 48, 86, 125, 163, 0, 255};
    std::vector<std::uint8_t> red;
    std::vector<std::uint8_t> red_green;
    for (std::size_t i = 0; i < 16; ++i) {
        red.insert(red.end(), {eight_values[i % 8], 0, 0, 255});
        red_green.insert(red_green.end(), {eight_values[i % 8], six_values[i % 8], 0, 255});
    }
    EXPECT_EQ(decode(decode_bc4, block, 4, 4), red);
    EXPECT_EQ(decode(decode_bc5, block, 4, 4), red_green);
}

TEST(BcDecoder, WritesOnlyTheTexelsInsideTheImage) {
    const std::vector<std::uint8_t> blocks = random_bc7_blocks(4);
    for (const auto decoder : {decode_bc7, decode_bc5, decode_bc4}) {
        const std::vector<std::uint8_t> whole = decode(decoder, blocks, 8, 8);
        std::vector<std::uint8_t> part(whole.size(), 0xAB);
        decoder(std::as_bytes(std::span(blocks)), {.bytes = part, .width = 5, .height = 7, .stride_bytes = 32});
        for (std::size_t i = 0; i < part.size(); ++i) {
            EXPECT_EQ(part[i], i % 32 < 20 && i / 32 < 7 ? whole[i] : 0xAB) << i;
        }
    }
}

}  // namespace
}  // namespace galley::ktx
