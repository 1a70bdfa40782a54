// Cooking to the formats of the mobile and web targets.
#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <cmath>

#include "galley/core/codes.hpp"
#include "galley/ktx/decode.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/images.hpp"
#include "galley/texture/cook_texture.hpp"
#include "galley/texture/etc1s_encoder.hpp"
#include "galley/texture/uastc_encoder.hpp"

namespace galley::texture {
namespace {

using ktx::BasisChannels;
using ktx::Format;
using ktx::Image;
using testing::must;
using testing::psnr_db;
using testing::Rgba;
using testing::texel_of;

constexpr ktx::GpuFormats desktop{.bc7 = true, .bc5 = true, .bc4 = true};
constexpr std::array basis_encodings{Encoding::etc1s, Encoding::uastc};

CookedTexture cook(const Image& image, const TextureSettings& settings) {
    Diagnostics diagnostics;
    return must(cook_texture(*rows_of(image), settings, diagnostics));
}

Image sampled(const CookedTexture& cooked, const ktx::GpuFormats& gpu = {}, std::uint32_t level = 0) {
    return must(decode_level(must(ktx::Texture::read_for(gpu, cooked.ktx2)), level));
}

/// A photograph that is clear on the left, opaque on the right, and fades between.
Image fading_photo(std::uint32_t width, std::uint32_t height) {
    Image image = testing::photo_image(width, height);
    for (std::size_t texel = 0; texel < image.rgba.size() / 4; ++texel) {
        image.rgba[4 * texel + 3] =
            static_cast<std::uint8_t>(std::clamp(8 * (static_cast<int>(texel % width) - 16), 0, 255));
    }
    return image;
}

Image bumps(std::uint32_t side) {
    return testing::painted_image(side, side, [](std::uint32_t column, std::uint32_t row) {
        const double x = 0.5 * std::sin(column / 9.0);
        const double y = 0.5 * std::cos(row / 13.0);
        const auto byte = [](double value) { return static_cast<std::uint8_t>(std::lround(127.5 + 127.5 * value)); };
        return Rgba{byte(x), byte(y), byte(std::sqrt(1 - x * x - y * y)), 255};
    });
}

TEST(CookBasis, TheFileHasTheLayoutAndErrorThatAreReported) {
    for (const auto& [encoding, format, least_db] :
         {std::tuple{Encoding::etc1s, Format::etc1s_srgb, 28}, {Encoding::uastc, Format::uastc_srgb, 36}}) {
        for (const bool opaque : {true, false}) {
            const Image image = opaque ? testing::photo_image(250, 131) : fading_photo(250, 131);
            const CookedTexture cooked = cook(image, {.format = encoding});
            EXPECT_EQ(cooked.layout, (ktx::Layout{.format = format,
                                                  .width = 250,
                                                  .height = 131,
                                                  .levels = 8,
                                                  .channels = opaque ? BasisChannels::rgb : BasisChannels::rgba}));
            EXPECT_EQ(must(ktx::read_layout(cooked.ktx2)), cooked.layout);
            EXPECT_NEAR(cooked.psnr_db, psnr_db(sampled(cooked), image, opaque ? 3 : 4), 1e-6);
            EXPECT_GT(cooked.psnr_db, least_db);
            EXPECT_GT(psnr_db(sampled(cooked, {}, 2), sampled(cook(image, {.format = Encoding::rgba8}), {}, 2)),
                      least_db - 8);
        }
    }
}

TEST(CookBasis, TheSmallestImagesCook) {
    for (const Encoding encoding : basis_encodings) {
        for (const auto& [width, height] : {std::pair{1u, 1u}, {3, 1}, {1, 70}, {5, 5}}) {
            const Image image = testing::solid_image(width, height, {200, 90, 20, 130});
            EXPECT_GT(psnr_db(sampled(cook(image, {.format = encoding})), image), 40);
        }
    }
}

TEST(CookBasis, AMaskIsSampledInRed) {
    const Image image = fading_photo(64, 64);
    for (const Encoding encoding : basis_encodings) {
        const CookedTexture cooked = cook(image, {.usage = Usage::mask, .format = encoding, .channel = 1});
        EXPECT_EQ(must(ktx::Texture::read_for(desktop, cooked.ktx2)).layout().format, Format::bc4_unorm);
        const Image green = sampled(cook(image, {.usage = Usage::mask, .format = Encoding::rgba8, .channel = 1}));
        EXPECT_NEAR(cooked.psnr_db, psnr_db(sampled(cooked), green, 1), 1e-6);
        EXPECT_GT(psnr_db(sampled(cooked, desktop), green, 1), 28);
    }
}

TEST(CookBasis, AMaskThatIsNotGreyKeepsItsChannels) {
    const Image image = testing::photo_image(32, 32);
    for (const Encoding encoding : {Encoding::etc1s, Encoding::uastc, Encoding::astc}) {
        EXPECT_EQ(hash_bytes(cook(image, {.usage = Usage::mask, .format = encoding}).ktx2),
                  hash_bytes(cook(image, {.usage = Usage::data, .format = encoding}).ktx2));
    }
}

TEST(CookBasis, ANormalMapKeepsZForOtherViewers) {
    const Image image = bumps(128);
    for (const Encoding encoding : basis_encodings) {
        const CookedTexture cooked = cook(image, {.usage = Usage::normal, .format = encoding});
        EXPECT_EQ(cooked.layout.channels, BasisChannels::rgb);
        EXPECT_FALSE(is_srgb(cooked.layout.format));
        EXPECT_GT(psnr_db(sampled(cooked, desktop), image, 3), 30);
    }
    EXPECT_GT(psnr_db(sampled(cook(image, {.usage = Usage::normal, .format = Encoding::etc1s})), image, 2),
              psnr_db(sampled(cook(image, {.usage = Usage::data, .format = Encoding::etc1s})), image, 2));
}

TEST(CookAstc, EveryUsageIsSampledWhereMaterialsExpectIt) {
    const Image image = bumps(64);
    for (const auto& [usage, channels] : {std::pair{Usage::color, 3}, {Usage::normal, 2}, {Usage::mask, 1}}) {
        const CookedTexture cooked = cook(image, {.usage = usage, .format = Encoding::astc, .channel = 0});
        EXPECT_EQ(cooked.layout.format, usage == Usage::color ? Format::astc_4x4_srgb : Format::astc_4x4_unorm);
        EXPECT_GT(cooked.psnr_db, 38);
        EXPECT_NEAR(psnr_db(sampled(cooked), image, channels), cooked.psnr_db, 0.5);
    }
}

TEST(CookBasis, ALevelOfSeveralZstdFramesIsRead) {
    const Image image = testing::checker_image(1100, 1000, 4);
    const CookedTexture cooked = cook(image, {.format = Encoding::uastc, .quality = Quality::fast, .mips = false});
    EXPECT_LT(cooked.ktx2.size(), 10'000);
    EXPECT_EQ(sampled(cooked), image);
}

/// Faint grain, with a stripe of noise that has most of the error.
Image grainy_image() {
    Image image = testing::noise_image(254, 130);
    for (std::size_t at = 0; at < image.rgba.size(); ++at) {
        if (at / 4 % 254 >= 8) image.rgba[at] = static_cast<std::uint8_t>(100 + image.rgba[at] % 3);
        if (at % 4 == 3) image.rgba[at] = 255;
    }
    return image;
}

TEST(Uastc, GrainIsTradedForBytesAtHalfADecibelAtMost) {
    const Image image = grainy_image();
    Bytes blocks(16UZ * 64 * 33);
    const auto own_error = static_cast<double>(
        encode_uastc({.bytes = image.rgba, .width = 254, .height = 130, .stride_bytes = 4UZ * 254}, {}, blocks));
    const CookedTexture cooked = cook(image, {.format = Encoding::uastc, .mips = false});
    EXPECT_NEAR(cooked.psnr_db, psnr_db(sampled(cooked), image, 3), 1e-6);
    EXPECT_GT(cooked.psnr_db, 10 * std::log10(255.0 * 255 * 254 * 130 * 3 / own_error) - 0.52);
    EXPECT_LT(2 * cooked.ktx2.size(),
              cook(image, {.format = Encoding::uastc, .quality = Quality::best, .mips = false}).ktx2.size());
}

TEST(Etc1s, QualityBuysFaithfulnessWithBytes) {
    const Image image = testing::photo_image(256, 256);
    CookedTexture last;
    for (const int quality : {1, 64, 128, 255}) {
        const CookedTexture cooked =
            cook(image, {.format = Encoding::etc1s, .etc1s_quality = static_cast<std::uint8_t>(quality)});
        EXPECT_GT(cooked.psnr_db, last.psnr_db);
        EXPECT_GT(cooked.ktx2.size(), last.ktx2.size());
        last = cooked;
    }
}

TEST(Etc1s, QualityCountsInTheHashOnlyWhereItMatters) {
    const auto hash = [](Encoding encoding, std::uint8_t quality) {
        Hasher hasher;
        hash_into(hasher, {.format = encoding, .etc1s_quality = quality});
        return hasher.finish();
    };
    EXPECT_NE(hash(Encoding::etc1s, 1), hash(Encoding::etc1s, 2));
    EXPECT_EQ(hash(Encoding::uastc, 1), hash(Encoding::uastc, 2));
}

TEST(Etc1s, WhatIsClearOrOpaqueStaysSoAtAnyQuality) {
    const Image image = fading_photo(96, 64);
    const Image decoded = sampled(cook(image, {.format = Encoding::etc1s, .etc1s_quality = 1}), desktop);
    for (std::uint32_t y = 0; y < 64; ++y) {
        for (std::uint32_t x = 0; x < 16; ++x) {
            ASSERT_EQ(texel_of(decoded, x, y)[3], 0);
            ASSERT_EQ(texel_of(decoded, 48 + x, y)[3], 255);
        }
    }
}

TEST(Etc1s, BlackOnWhiteIsExact) {
    const Image image = testing::checker_image(60, 60, 3);
    EXPECT_EQ(sampled(cook(image, {.format = Encoding::etc1s, .mips = false})), image);
}

TEST(Etc1s, EachFaceOfACubeKeepsItsPlace) {
    Etc1sEncoder encoder({.format = Format::etc1s_unorm, .width = 6, .height = 6, .layers = 2, .faces = 6}, {});
    const auto face = [](std::uint32_t index) {
        const auto level = static_cast<std::uint8_t>(20 * index);
        return testing::solid_image(6, 6, {level, 100, 50, static_cast<std::uint8_t>(255 - level)});
    };
    for (std::uint32_t index = 0; index < 12; ++index) {
        encoder.set_rows(0, index, 0, {.bytes = face(index).rgba, .width = 6, .height = 6, .stride_bytes = 24});
    }
    const Image all = must(decode_level(must(ktx::Texture::read(must(std::move(encoder).finish()).ktx2))));
    for (std::uint32_t index = 0; index < 12; ++index) {
        for (std::size_t c = 0; c < 4; ++c) EXPECT_NEAR(texel_of(all, 5, 6 * index + 5)[c], face(index).rgba[c], 5);
    }
}

TEST(Etc1s, CanBeCancelled) {
    const Image image = testing::photo_image(16, 16);
    Etc1sEncoder encoder({.format = Format::etc1s_srgb, .width = 16, .height = 16}, {});
    encoder.set_rows(0, 0, 0, {.bytes = image.rgba, .width = 16, .height = 16, .stride_bytes = 64});
    const std::stop_source stop;
    stop.request_stop();
    EXPECT_TRUE(testing::failed_with(std::move(encoder).finish(stop.get_token()), codes::cancelled));
}

TEST(CookBasis, TheBytesDoNotDependOnThreadsOrInstructionSet) {
    const Image photo = fading_photo(1030, 150);
    const Image noise = testing::noise_image(90, 70);
    const auto cook_all = [&] {
        Hasher hasher;
        hasher.add(hash_bytes(cook(photo, {.format = Encoding::etc1s, .etc1s_quality = 20}).ktx2));
        hasher.add(hash_bytes(cook(noise, {.usage = Usage::normal, .format = Encoding::etc1s}).ktx2));
        hasher.add(hash_bytes(cook(noise, {.format = Encoding::uastc}).ktx2));
        hasher.add(
            hash_bytes(cook(noise, {.format = Encoding::etc1s, .alpha = AlphaUse::cutout, .alpha_cutoff = 0.9f}).ktx2));
        hasher.add(hash_bytes(cook(grainy_image(), {.format = Encoding::uastc}).ktx2));
        return hasher.finish();
    };
    const auto alone = tbb::task_arena(1).execute(cook_all);
    const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, 5);
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        EXPECT_EQ(tbb::task_arena(5).execute(cook_all), alone) << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace galley::texture
