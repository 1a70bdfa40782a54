#include "galley/ktx/uastc.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "galley/core/hash.hpp"
#include "galley/ktx/astc_decoder.hpp"
#include "galley/testing/random.hpp"

namespace galley::ktx {
namespace {

using Blocks = std::vector<std::byte>;
using Texels = std::vector<std::uint8_t>;

Blocks random_blocks(std::size_t count) {
    testing::Random random(7);
    Blocks blocks(16 * count);
    for (std::byte& byte : blocks) byte = static_cast<std::byte>(random.below(256));
    return blocks;
}

/// Room for `count` blocks above each other, so that each one's texels are consecutive.
PixelRows column(Texels& texels, std::size_t count, std::uint32_t width = 4, std::uint32_t height = 4) {
    texels.resize(4 * count * width * height);
    return {.bytes = texels,
            .width = width,
            .height = static_cast<std::uint32_t>(count * height),
            .stride_bytes = std::size_t{4} * width};
}

struct Sample {
    Blocks blocks;
    Texels texels;

    [[nodiscard]] std::size_t count() const { return blocks.size() / 16; }
};

/// The valid ones among random blocks, which have every mode and pattern.
Sample valid_blocks() {
    const Blocks all = random_blocks(16384);
    Sample sample;
    Texels texels;
    for (std::size_t at = 0; at < all.size(); at += 16) {
        const std::span block = std::span(all).subspan(at, 16);
        if (!decode_uastc(block, column(texels, 1))) continue;
        sample.blocks.append_range(block);
        sample.texels.append_range(texels);
    }
    return sample;
}

template <class T>
std::string hash_of(const std::vector<T>& values) {
    return to_string(hash_bytes(std::as_bytes(std::span(values))));
}

int greatest_difference(const Texels& a, const Texels& b) {
    int greatest = 0;
    for (std::size_t i = 0; i < a.size(); ++i) greatest = std::max(greatest, std::abs(a[i] - b[i]));
    return greatest;
}

TEST(Uastc, DecodesAsTheReferenceTranscoderDoes) {
    // The hash of what Basis Universal 2.50 decodes from the blocks that it accepts.
    EXPECT_EQ(hash_of(valid_blocks().texels), "b83fc31eedb5f4bcf8183e4254da70e0");
}

TEST(Uastc, TranscodesToAstcWithoutLoss) {
    Sample sample = valid_blocks();
    ASSERT_TRUE(transcode_uastc_to_astc(sample.blocks, sample.blocks));
    Texels texels;
    decode_astc(sample.blocks, {}, column(texels, sample.count()));
    EXPECT_TRUE(texels == sample.texels);
}

TEST(Uastc, TranscodesToBc7WithinTheRoundingOfEndsAndWeights) {
    Sample sample = valid_blocks();
    ASSERT_TRUE(transcode_uastc_to_bc7(sample.blocks, sample.blocks));
    Texels texels;
    decode_bc7(sample.blocks, column(texels, sample.count()));
    // A 5-bit weight is at most 3/64 from a 4-bit one, which is 12 on the longest line.
    EXPECT_LE(greatest_difference(texels, sample.texels), 13);
    std::int64_t error = 0;
    for (std::size_t i = 0; i < texels.size(); ++i) {
        error += std::int64_t{texels[i] - sample.texels[i]} * (texels[i] - sample.texels[i]);
    }
    // What the reference transcoder's blocks leave, and a hundredth more.
    EXPECT_LT(error, 1279599 * 101 / 100);
}

TEST(Uastc, FollowsTheEtcHintsAsTheReferenceTranscoderDoes) {
    const Sample sample = valid_blocks();
    Blocks rgba(sample.blocks.size());
    Blocks rgb(sample.blocks.size() / 2);
    ASSERT_TRUE(transcode_uastc_to_etc2_rgba(sample.blocks, rgba));
    ASSERT_TRUE(transcode_uastc_to_etc2_rgb(sample.blocks, rgb));
    // The specification leaves the colour's indices open, and solid blocks' unused bits are random here.
    Blocks settled;
    for (std::size_t i = 0; i < sample.count(); ++i) {
        ASSERT_TRUE(std::ranges::equal(std::span(rgba).subspan(16 * i + 8, 8), std::span(rgb).subspan(8 * i, 8)));
        const bool solid = (std::to_integer<int>(sample.blocks[16 * i]) & 31) == 0x17;
        settled.append_range(std::span(rgba).subspan(16 * i, solid ? 8 : 12));
    }
    EXPECT_EQ(hash_of(settled), "0ea7db9ce630efea6dc0c3803d67e7f4");
}

TEST(Uastc, TranscodesAnyChannelsToBc4AndBc5) {
    const Sample sample = valid_blocks();
    Blocks bc5(sample.blocks.size());
    Blocks bc4(sample.blocks.size() / 2);
    ASSERT_TRUE(transcode_uastc_to_bc5(sample.blocks, 1, 3, bc5));
    ASSERT_TRUE(transcode_uastc_to_bc4(sample.blocks, 3, bc4));
    Texels two;
    Texels one;
    decode_bc5(bc5, column(two, sample.count()));
    decode_bc4(bc4, column(one, sample.count()));
    for (std::size_t i = 0; i < two.size(); i += 4) {
        // Half a step of the longest ramp.
        ASSERT_NEAR(two[i], sample.texels[i + 1], 19);
        ASSERT_NEAR(two[i + 1], sample.texels[i + 3], 19);
        ASSERT_EQ(one[i], two[i + 1]);
    }
}

TEST(Uastc, ReportsInvalidBlocksAndMakesThemMagenta) {
    Blocks blocks(32, std::byte{0xFF});
    blocks[0] = std::byte{0x45};   // The reserved mode.
    blocks[16] = std::byte{0x1D};  // Mode 2, with pattern 31 of 30.
    Texels magenta;
    for (int i = 0; i < 32; ++i) magenta.insert(magenta.end(), {255, 0, 255, 255});
    Texels texels;
    Blocks out(32);
    EXPECT_FALSE(decode_uastc(blocks, column(texels, 2)));
    EXPECT_EQ(texels, magenta);
    EXPECT_FALSE(transcode_uastc_to_bc7(blocks, out));
    decode_bc7(out, column(texels, 2));
    EXPECT_EQ(texels, magenta);
    EXPECT_FALSE(transcode_uastc_to_astc(blocks, out));
    decode_astc(out, {}, column(texels, 2));
    EXPECT_EQ(texels, magenta);
    EXPECT_FALSE(transcode_uastc_to_etc2_rgba(blocks, out));
    EXPECT_FALSE(transcode_uastc_to_bc5(blocks, 0, 1, out));
}

TEST(Astc, DecodesRandomBlocksAsAnotherDecoderDoes) {
    // About one in ten is valid. The others must come out magenta.
    const Blocks blocks = random_blocks(8192);
    Texels colors;
    for (const auto& [width, height] : {std::pair{4U, 4U}, {6U, 5U}, {12U, 12U}}) {
        Texels texels;
        decode_astc(blocks, {.block_width = width, .block_height = height, .srgb = true},
                    column(texels, 8192, width, height));
        for (std::size_t i = 3; i < texels.size(); i += 4) texels[i] = 0;  // astcenc widens alpha otherwise.
        colors.append_range(texels);
    }
    // The hash of what astcenc 4.2 decodes.
    EXPECT_EQ(hash_of(colors), "c890b78d62282312fe5192f31993d86a");
}

}  // namespace
}  // namespace galley::ktx
