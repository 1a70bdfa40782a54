#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <set>

#include "galley/core/bytes.hpp"
#include "galley/core/hash.hpp"
#include "galley/ktx/bc6h.hpp"
#include "galley/ktx/image.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/random.hpp"
#include "galley/texture/bc6h_encoder.hpp"

namespace galley::texture {
namespace {

using ktx::FloatImage;

struct Encoded {
    Bytes blocks;
    std::uint64_t error = 0;

    friend bool operator==(const Encoded&, const Encoded&) = default;
};

Encoded encode(const FloatImage& image, Quality quality = Quality::normal) {
    Encoded encoded{.blocks = Bytes(std::size_t{16} * ((image.width + 3) / 4) * ((image.height + 3) / 4))};
    encoded.error = encode_bc6h(image.rgba, image.width, image.height, {.quality = quality}, encoded.blocks);
    return encoded;
}

FloatImage decode(std::span<const std::byte> blocks, std::uint32_t width, std::uint32_t height) {
    auto image = FloatImage::sized(width, height);
    ktx::decode_bc6h(blocks, width, height, image.rgba);
    return image;
}

/// Each value is the half float whose bits are `bits(x, y, channel)`.
template <class Bits>
FloatImage half_image(std::uint32_t width, std::uint32_t height, Bits bits) {
    auto image = FloatImage::sized(width, height);
    for (std::uint32_t i = 0; i < image.rgba.size(); ++i) {
        image.rgba[i] =
            i % 4 == 3 ? 1 : ktx::half_to_float(static_cast<std::uint16_t>(bits(i / 4 % width, i / 4 / width, i % 4)));
    }
    return image;
}

/// `value` must be a half float's.
double bits_of(float value) {
    const int exponent = std::max(std::ilogb(value), -14);
    return std::ldexp(double{value}, 10 - exponent) + 1024 * (exponent + 14);
}

/// Noise whose strength, in each channel, differs from block to block.
FloatImage varied_noise(std::uint32_t width, std::uint32_t height) {
    testing::Random random(3);
    return half_image(width, height, [&](std::uint32_t x, std::uint32_t y, std::uint32_t channel) {
        testing::Random block(y / 4 * 1000 + x / 4);
        const std::uint32_t scale = block.below(16);
        const std::uint32_t range = std::min((block.below(3) == channel ? 2 : 1) << scale, max_half_bits);
        return block.below(max_half_bits + 1 - range) + random.below(range);
    });
}

// The hash is that of the same blocks as Mesa's Vulkan driver decodes them.
TEST(Bc6h, RandomBlocksOfEveryModeDecodeAsElsewhere) {
    const ktx::Image blocks = testing::noise_image(256, 64);
    const FloatImage image = decode(std::as_bytes(std::span(blocks.rgba)), 256, 256);
    EXPECT_EQ(to_string(hash_bytes(std::as_bytes(std::span(image.rgba)))), "e59f9e749893dcedad75f3207370d132");
}

TEST(Bc6h, EveryHalfIsExactInABlockOfOneColor) {
    const FloatImage image = half_image(1024, 168, [](std::uint32_t x, std::uint32_t y, std::uint32_t channel) {
        return (channel * 10752 + y / 4 * 256 + x / 4) % (max_half_bits + 1);
    });
    const Encoded encoded = encode(image);
    EXPECT_EQ(encoded.error, 0);
    EXPECT_TRUE(decode(encoded.blocks, image.width, image.height) == image);
}

TEST(Bc6h, EveryModeIsUsedAndTheErrorIsThatOfTheDecodedTexels) {
    const FloatImage image = varied_noise(253, 130);
    std::set<int> modes;
    for (const Quality quality : {Quality::fast, Quality::best}) {
        const Encoded encoded = encode(image, quality);
        for (std::size_t at = 0; at < encoded.blocks.size(); at += 16) {
            const int first = std::to_integer<int>(encoded.blocks[at]);
            modes.insert(first % 4 < 2 ? first % 4 : first % 32);
        }
        const FloatImage decoded = decode(encoded.blocks, image.width, image.height);
        double error = 0;
        for (std::size_t i = 0; i < image.rgba.size(); ++i) {
            error += std::pow(bits_of(image.rgba[i]) - bits_of(decoded.rgba[i]), 2);
        }
        EXPECT_NEAR(static_cast<double>(encoded.error) / error, 1, 1e-6);
    }
    EXPECT_EQ(modes.size(), ktx::bc6h_modes.size());
}

TEST(Bc6h, MoreEffortGivesLessError) {
    const ktx::Image photo = testing::photo_image(128, 128);
    const FloatImage image = half_image(128, 128, [&](std::uint32_t x, std::uint32_t y, std::uint32_t channel) {
        return 0x3000 + 16 * photo.texel(x, y)[channel];
    });
    const auto rms = [&](Quality quality) {
        return std::sqrt(static_cast<double>(encode(image, quality).error) / (128 * 128 * 3));
    };
    // 1024 is a factor of two.
    EXPECT_LT(rms(Quality::fast), 25);
    EXPECT_LT(rms(Quality::normal), rms(Quality::fast));
    EXPECT_LT(rms(Quality::best), rms(Quality::normal));
}

TEST(Bc6h, EveryInstructionSetGivesTheSameBytes) {
    const FloatImage image = varied_noise(150, 41);
    for (const Quality quality : {Quality::fast, Quality::normal, Quality::best}) {
        const Encoded expected = encode(image, quality);
        for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
            hwy::SetSupportedTargetsForTest(target);
            EXPECT_TRUE(encode(image, quality) == expected) << hwy::TargetName(target);
        }
        hwy::SetSupportedTargetsForTest(0);
    }
}

}  // namespace
}  // namespace galley::texture
