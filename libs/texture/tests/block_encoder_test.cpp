#include "galley/texture/block_encoder.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <set>
#include <vector>

#include "galley/core/hash.hpp"
#include "galley/ktx/astc_decoder.hpp"
#include "galley/ktx/bc_decoder.hpp"
#include "galley/ktx/etc_tables.hpp"
#include "galley/ktx/uastc.hpp"
#include "galley/ktx/uastc_tables.hpp"
#include "galley/testing/texel_patterns.hpp"
#include "galley/texture/uastc_encoder.hpp"

namespace galley::texture {
namespace {

using testing::Rgba;

struct Codec {
    const char* name;
    std::size_t block_bytes;
    std::size_t channels;
    /// The channel whose 0 and 255 must survive.
    std::size_t kept_channel;
    decltype(&encode_bc7) encode;
    decltype(&ktx::decode_bc7) decode;
};

constexpr Codec bc7{.name = "BC7",
                    .block_bytes = 16,
                    .channels = 4,
                    .kept_channel = 3,
                    .encode = encode_bc7,
                    .decode = ktx::decode_bc7};
constexpr Codec bc5{.name = "BC5",
                    .block_bytes = 16,
                    .channels = 2,
                    .kept_channel = 1,
                    .encode = encode_bc5,
                    .decode = ktx::decode_bc5};
constexpr Codec bc4{
    .name = "BC4", .block_bytes = 8, .channels = 1, .kept_channel = 0, .encode = encode_bc4, .decode = ktx::decode_bc4};

template <auto Encode, UastcChannels Channels>
std::uint64_t encode_with(const PixelView& pixels, const BlockOptions& options, std::span<std::byte> blocks) {
    return Encode(pixels, {.quality = options.quality, .channels = Channels}, blocks);
}

template <UastcChannels Channels>
constexpr Codec uastc_of(std::size_t channels) {
    return {.name = "UASTC",
            .block_bytes = 16,
            .channels = channels,
            .kept_channel = 3,
            .encode = encode_with<encode_uastc, Channels>,
            .decode = [](std::span<const std::byte> blocks, const ktx::PixelRows& rows) {
                EXPECT_TRUE(ktx::decode_uastc(blocks, rows));
            }};
}

constexpr Codec uastc = uastc_of<UastcChannels::rgba>(4);
constexpr Codec astc{.name = "ASTC",
                     .block_bytes = 16,
                     .channels = 4,
                     .kept_channel = 3,
                     .encode = encode_with<encode_astc_4x4, UastcChannels::rgba>,
                     .decode = [](std::span<const std::byte> blocks, const ktx::PixelRows& rows) {
                         ktx::decode_astc(blocks, {}, rows);
                     }};
constexpr std::array qualities{Quality::fast, Quality::normal, Quality::best};

struct Picture {
    std::uint32_t width;
    std::uint32_t height;
    std::vector<std::uint8_t> bytes;

    [[nodiscard]] PixelView view() const {
        return {.bytes = bytes, .width = width, .height = height, .stride_bytes = std::size_t{4} * width};
    }
};

template <class TexelAt>
Picture paint(std::uint32_t width, std::uint32_t height, const TexelAt& texel_at) {
    return {.width = width, .height = height, .bytes = testing::paint_texels(width, height, texel_at)};
}

/// Each block draws a few colours from a small range, often at the limits of a byte: ties, clamped
/// ends and lines without length.
Rgba awkward_texel(int x, int y) {
    const auto of_block = [&](int layer) { return testing::hashed_byte(x / 4, y / 4, layer); };
    const int color = testing::hashed_byte(x, y, 20) % (1 + of_block(21) % 5);
    const auto channel = [&](int c) {
        const int spread = 1 << (of_block(22 + c) % 10);
        return of_block(26 + c) * 3 / 2 - 64 + (of_block(30 + 4 * color + c) - 128) * spread / 256;
    };
    return {channel(0), channel(1), channel(2), of_block(60) < 128 ? 255 : channel(3)};
}

/// Every pattern in bands, so that a vector of blocks mixes all kinds.
Rgba mixed_texel(int x, int y) {
    const std::size_t band = static_cast<std::size_t>(x / 12) % (testing::texel_patterns.size() + 3);
    return band < testing::texel_patterns.size() ? testing::texel_patterns[band].texel_at(x, y) : awkward_texel(x, y);
}

struct Encoding {
    std::vector<std::byte> blocks;
    std::uint64_t error = 0;
};

Encoding encode(const Codec& codec, const PixelView& pixels, Quality quality) {
    Encoding encoding;
    encoding.blocks.resize(codec.block_bytes * ((pixels.width + 3) / 4) * ((pixels.height + 3) / 4));
    encoding.error = codec.encode(pixels, {.quality = quality}, encoding.blocks);
    return encoding;
}

std::vector<std::uint8_t> decode(const Codec& codec, const Encoding& encoding, const Picture& source) {
    std::vector<std::uint8_t> bytes(source.bytes.size());
    codec.decode(
        encoding.blocks,
        {.bytes = bytes, .width = source.width, .height = source.height, .stride_bytes = source.view().stride_bytes});
    return bytes;
}

std::uint64_t decoded_error(const Codec& codec, const Encoding& encoding, const Picture& source) {
    const std::vector<std::uint8_t> decoded = decode(codec, encoding, source);
    std::uint64_t error = 0;
    for (std::size_t i = 0; i < decoded.size(); ++i) {
        const int difference = i % 4 < codec.channels ? decoded[i] - source.bytes[i] : 0;
        error += static_cast<std::uint64_t>(difference * difference);
    }
    return error;
}

template <class Check>
void for_each_encoder(const Check& check, std::initializer_list<Codec> codecs = {bc7, bc5, bc4, uastc, astc}) {
    for (const Codec& codec : codecs) {
        for (const Quality quality : qualities) {
            SCOPED_TRACE(::testing::Message() << codec.name << " at quality " << static_cast<int>(quality));
            check(codec, quality);
        }
    }
}

TEST(BlockEncoder, ReturnsTheErrorThatADecoderFindsAtAnySize) {
    for (const auto& [width, height] : {std::pair{1U, 1U}, {5U, 3U}, {4U, 9U}, {250U, 50U}, {515U, 6U}}) {
        const Picture picture = paint(width, height, mixed_texel);
        for_each_encoder([&](const Codec& codec, Quality quality) {
            const Encoding encoding = encode(codec, picture.view(), quality);
            EXPECT_EQ(encoding.error, decoded_error(codec, encoding, picture))
                << picture.width << "x" << picture.height;
        });
    }
}

TEST(BlockEncoder, GivesTheSameBytesOnEveryInstructionSet) {
    const Picture picture = paint(216, 64, mixed_texel);
    for_each_encoder([&](const Codec& codec, Quality quality) {
        const Encoding expected = encode(codec, picture.view(), quality);
        for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
            hwy::SetSupportedTargetsForTest(target);
            const Encoding encoding = encode(codec, picture.view(), quality);
            hwy::SetSupportedTargetsForTest(0);
            EXPECT_TRUE(encoding.blocks == expected.blocks) << hwy::TargetName(target);
            EXPECT_EQ(encoding.error, expected.error) << hwy::TargetName(target);
        }
    });
}

// This holds other processors and compilers to the same bytes. A deliberate change to an encoder
// changes the hash, and is judged by the benchmark.
TEST(BlockEncoder, GivesTheSameBytesOnEveryMachine) {
    const Picture picture = paint(216, 64, mixed_texel);
    std::vector<std::byte> all;
    for_each_encoder(
        [&](const Codec& codec, Quality quality) { all.append_range(encode(codec, picture.view(), quality).blocks); });
    EXPECT_EQ(to_string(hash_bytes(all)), "70a071a8b0e5e778c96803e4b1e0dab4");
}

TEST(BlockEncoder, EncodesABlockAloneAsItDoesAmongOthers) {
    const Picture picture = paint(216, 44, mixed_texel);
    for_each_encoder([&](const Codec& codec, Quality quality) {
        const Encoding whole = encode(codec, picture.view(), quality);
        for (std::size_t block = 0; block < whole.blocks.size() / codec.block_bytes; block += 5) {
            PixelView alone = picture.view();
            alone.bytes = alone.bytes.subspan(block / 54 * 4 * alone.stride_bytes + block % 54 * 16);
            alone.width = alone.height = 4;
            ASSERT_TRUE(
                std::ranges::equal(encode(codec, alone, quality).blocks,
                                   std::span(whole.blocks).subspan(block * codec.block_bytes, codec.block_bytes)))
                << "block " << block;
        }
    });
}

TEST(BlockEncoder, RepeatsTheEdgeIntoOverhangingBlocks) {
    const Picture odd = paint(70, 5, mixed_texel);
    const Picture padded = paint(72, 8, [](int x, int y) { return mixed_texel(std::min(x, 69), std::min(y, 4)); });
    for_each_encoder([&](const Codec& codec, Quality quality) {
        EXPECT_TRUE(encode(codec, odd.view(), quality).blocks == encode(codec, padded.view(), quality).blocks);
    });
}

TEST(BlockEncoder, WritesNothingAfterItsBlocks) {
    const Picture picture = paint(9, 4, mixed_texel);
    for_each_encoder([&](const Codec& codec, Quality quality) {
        std::vector<std::byte> blocks(1024, std::byte{0xAB});
        codec.encode(picture.view(), {.quality = quality}, blocks);
        EXPECT_TRUE(std::ranges::all_of(std::span(blocks).subspan(3 * codec.block_bytes),
                                        [](std::byte byte) { return byte == std::byte{0xAB}; }));
    });
}

TEST(BlockEncoder, StoresEverySolidColorExactly) {
    const Picture picture =
        paint(1024, 4, [](int x, int) { return Rgba{x / 4, 255 - x / 4, x / 4 * 7 % 256, x / 4 * 11 % 256}; });
    for_each_encoder([&](const Codec& codec, Quality quality) {
        EXPECT_EQ(decoded_error(codec, encode(codec, picture.view(), quality), picture), 0U);
    });
}

TEST(BlockEncoder, StoresNarrowBc4BlocksExactly) {
    const Picture picture = paint(1024, 32, [](int x, int y) {
        const int value = x / 4 + testing::hashed_byte(x, y, 0) % (1 + y / 4);
        return Rgba{value, 255 - value, 0, 255};
    });
    for_each_encoder(
        [&](const Codec& codec, Quality quality) {
            EXPECT_EQ(decoded_error(codec, encode(codec, picture.view(), quality), picture), 0U);
        },
        {bc5, bc4});
}

TEST(BlockEncoder, KeepsFullAndEmptyCoverage) {
    const Picture picture = paint(432, 96, mixed_texel);
    for_each_encoder([&](const Codec& codec, Quality quality) {
        const std::vector<std::uint8_t> decoded = decode(codec, encode(codec, picture.view(), quality), picture);
        for (std::size_t i = codec.kept_channel; i < decoded.size(); i += 4) {
            if (picture.bytes[i] != 0 && picture.bytes[i] != 255) continue;
            ASSERT_EQ(decoded[i], picture.bytes[i]) << "texel " << i / 4;
        }
    });
}

TEST(BlockEncoder, UsesEveryBc7Mode) {
    std::set<int> modes;
    const Encoding encoding = encode(bc7, paint(216, 64, mixed_texel).view(), Quality::best);
    for (std::size_t i = 0; i < encoding.blocks.size(); i += 16) {
        modes.insert(std::countr_zero(std::to_integer<unsigned>(encoding.blocks[i])));
    }
    EXPECT_EQ(modes, (std::set{0, 1, 2, 3, 4, 5, 6, 7}));
}

TEST(BlockEncoder, UsesEveryUastcMode) {
    // Some columns are gray with an alpha, for which there are modes of their own.
    const Picture picture = paint(648, 64, [](int x, int y) {
        const Rgba texel = mixed_texel(x, y);
        return x < 432 ? texel : Rgba{texel[0], texel[0], texel[0], texel[3]};
    });
    std::set<int> modes;
    const Encoding encoding = encode(uastc, picture.view(), Quality::best);
    for (std::size_t i = 0; i < encoding.blocks.size(); i += 16) {
        modes.insert(ktx::uastc_mode_numbers[std::to_integer<std::size_t>(encoding.blocks[i]) & 127]);
    }
    EXPECT_EQ(modes.size(), ktx::uastc_modes.size());
    // Unlike UASTC's, this error comes from the search and not from decoding, so it checks each mode's packing.
    const Encoding as_astc = encode(astc, picture.view(), Quality::best);
    EXPECT_EQ(as_astc.error, decoded_error(astc, as_astc, picture));
}

TEST(BlockEncoder, SpendsNothingOnUastcChannelsThatDoNotMatter) {
    const Picture picture = paint(110, 30, mixed_texel);
    const Encoding all = encode(uastc, picture.view(), Quality::normal);
    for (const Codec& codec : {uastc_of<UastcChannels::red_green>(2), uastc_of<UastcChannels::red>(1)}) {
        const Encoding encoding = encode(codec, picture.view(), Quality::normal);
        EXPECT_EQ(encoding.error, decoded_error(codec, encoding, picture));
        EXPECT_LT(encoding.error, decoded_error(codec, all, picture) / 2);
        const std::vector<std::uint8_t> decoded = decode(codec, encoding, picture);
        for (std::size_t i = 0; i < decoded.size(); i += 4) {
            ASSERT_EQ(decoded[i + 2], codec.channels == 1 ? decoded[i] : 0);
            ASSERT_EQ(decoded[i + 3], 255);
        }
    }
}

/// A channel of an ETC2 RGBA block that uses only the modes of ETC1.
int etc2_value(std::span<const std::byte> block, std::size_t x, std::size_t y, std::size_t channel) {
    std::uint64_t word = 0;
    std::memcpy(&word, &block[channel == 3 ? 0 : 8], 8);
    const auto field = [&](std::size_t shift, int width) {
        return static_cast<int>(std::byteswap(word) >> shift) & ((1 << width) - 1);
    };
    const std::size_t texel = 4 * x + y;
    if (channel == 3) {
        return std::clamp(field(56, 8) + field(52, 4) * ktx::eac_modifiers[field(48, 4)][field(45 - 3 * texel, 3)], 0,
                          255);
    }
    const bool second = (field(32, 1) != 0 ? y : x) >= 2;
    const int difference = second ? (field(56 - 8 * channel, 3) ^ 4) - 4 : 0;
    const int base = field(33, 1) != 0 ? ktx::etc1_expand(field(59 - 8 * channel, 5) + difference)
                                       : 17 * field((second ? 56 : 60) - 8 * channel, 4);
    const int size = ktx::etc1_modifiers[field(second ? 34 : 37, 3)][2 + field(texel, 1)];
    return std::clamp(field(16 + texel, 1) != 0 ? base - size : base + size, 0, 255);
}

TEST(BlockEncoder, GivesUastcHintsThatMakeGoodEtc) {
    const auto solid_blocks = +[](int x, int y) { return testing::alpha_noise_texel(x / 4, y / 4); };
    for (const auto& [texel_at, floor_db] :
         {std::pair{&testing::cloud_texel, 40.8}, {testing::cut_out_texel, 36.8}, {solid_blocks, 46.6}}) {
        const Picture picture = paint(64, 64, texel_at);
        Encoding encoding = encode(uastc, picture.view(), Quality::normal);
        ASSERT_TRUE(ktx::transcode_uastc_to_etc2_rgba(encoding.blocks, encoding.blocks));
        double error = 0;
        for (std::size_t i = 0; i < picture.bytes.size(); ++i) {
            const std::size_t x = i / 4 % 64;
            const std::size_t y = i / 256;
            error += std::pow(
                etc2_value(std::span(encoding.blocks).subspan(16 * (y / 4 * 16 + x / 4)), x % 4, y % 4, i % 4) -
                    picture.bytes[i],
                2);
        }
        EXPECT_GT(10 * std::log10(255.0 * 255 * 64 * 64 * 4 / error), floor_db);
    }
}

// The floors are a little under what the encoders reach, so that a loss of quality is noticed.
TEST(BlockEncoder, ReachesItsQualityOnEachPattern) {
    // For each pattern: BC7 at the three qualities, then BC4, then UASTC. In dB, over the stored channels.
    constexpr std::array<std::array<double, 9>, testing::texel_patterns.size()> floors{{
        {48.4, 48.6, 49.5, 48.8, 49.2, 50.3, 48.3, 49.3, 49.3},
        {54.8, 56.3, 57.2, 48.8, 49.2, 50.4, 55.2, 57.4, 59.2},
        {43.2, 54.5, 64.2, 51.9, 57.3, 62.1, 48.7, 56.4, 58.4},
        {41.4, 41.6, 42.2, 48.8, 49.2, 50.3, 39.6, 39.9, 40.0},
        {15.2, 19.0, 19.4, 29.2, 29.8, 30.7, 18.2, 18.6, 18.7},
        {15.4, 15.5, 15.6, 29.2, 29.8, 30.7, 15.2, 15.4, 15.4},
    }};
    for (std::size_t i = 0; i < floors.size(); ++i) {
        const Picture picture = paint(96, 96, testing::texel_patterns[i].texel_at);
        std::size_t column = 0;
        for_each_encoder(
            [&](const Codec& codec, Quality quality) {
                const auto error = static_cast<double>(encode(codec, picture.view(), quality).error);
                const double psnr =
                    10 * std::log10(255.0 * 255 * 96 * 96 * static_cast<double>(codec.channels) / error);
                EXPECT_GT(psnr, floors[i][column++]) << testing::texel_patterns[i].name;
            },
            {bc7, bc4, uastc});
    }
}

}  // namespace
}  // namespace galley::texture
