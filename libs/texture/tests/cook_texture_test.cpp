#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <cmath>
#include <limits>

#include "galley/core/codes.hpp"
#include "galley/ktx/decode.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/random.hpp"
#include "galley/texture/codes.hpp"
#include "galley/texture/cook_texture.hpp"
#include "galley/texture/usage_guess.hpp"

namespace galley::texture {
namespace {

using ktx::FloatImage;
using ktx::Image;
using testing::must;
using testing::Rgba;
using testing::texel_of;

struct Cooked : CookedTexture {
    Diagnostics diagnostics{};

    [[nodiscard]] Image level(std::uint32_t index) const {
        return must(decode_level(must(ktx::Texture::read(ktx2)), index));
    }
    [[nodiscard]] FloatImage float_level(std::uint32_t index) const {
        return must(decode_float_level(must(ktx::Texture::read(ktx2)), index));
    }
    [[nodiscard]] Rgba last_texel() const { return texel_of(level(layout.levels - 1), 0, 0); }
    [[nodiscard]] std::string hash() const { return to_string(hash_bytes(ktx2)); }

    [[nodiscard]] std::string codes() const {
        std::string all;
        for (const Diagnostic& diagnostic : diagnostics) all += diagnostic.code;
        return all;
    }
};

Cooked cook_rows(ktx::RowReader& rows, const TextureSettings& settings) {
    Diagnostics diagnostics;
    return {must(cook_texture(rows, settings, diagnostics)), std::move(diagnostics)};
}

template <class Channel>
Cooked cook(const ktx::BasicImage<Channel>& image, const TextureSettings& settings = {}) {
    return cook_rows(*rows_of(image), settings);
}

/// An image's rows under another description, with an event after the first read.
class AlteredRows final : public ktx::RowReader {
public:
    explicit AlteredRows(const Image& image) : described(rows_of(image)->info()), rows_(rows_of(image)) {}

    [[nodiscard]] const ktx::ImageInfo& info() const override { return described; }
    void rewind() override { rows_->rewind(); }
    Result<> read(std::span<std::byte> rows) override {
        if (++reads > 1) GALLEY_TRY(before_later_read());
        return rows_->read(rows);
    }

    std::unique_ptr<ktx::RowReader> mip(std::uint32_t level) override { return rows_of(mips.at(level - 1)); }

    ktx::ImageInfo described;
    std::vector<Image> mips;
    std::function<Result<>()> before_later_read = [] { return Result<>(); };
    int reads = 0;

private:
    std::unique_ptr<ktx::RowReader> rows_;
};

/// The next mip, by summing the area that each texel covers.
FloatImage halved(const FloatImage& image) {
    auto half = FloatImage::sized(ktx::level_side(image.width, 1), ktx::level_side(image.height, 1));
    const auto share = [](double from, double to, double from_side, double to_side) {
        const double scale = to_side / from_side;
        return std::max(0.0, std::min(to + 1, (from + 1) * scale) - std::max(to, from * scale));
    };
    for (std::uint32_t y = 0; y < half.height; ++y) {
        for (std::uint32_t x = 0; x < half.width; ++x) {
            for (std::uint32_t tap = 0; tap < 9; ++tap) {
                const std::uint32_t from_x = 2 * x + tap % 3;
                const std::uint32_t from_y = 2 * y + tap / 3;
                if (from_x >= image.width || from_y >= image.height) continue;
                const double weight =
                    share(from_x, x, image.width, half.width) * share(from_y, y, image.height, half.height);
                const float* const from = &image.rgba[(std::size_t{from_y} * image.width + from_x) * 4];
                float* const to = &half.rgba[(std::size_t{y} * half.width + x) * 4];
                for (int c = 0; c < 4; ++c) to[c] += static_cast<float>(weight * from[c]);
            }
        }
    }
    return half;
}

int largest_difference(const Image& a, const Image& b) {
    int largest = 0;
    for (std::size_t i = 0; i < a.rgba.size(); ++i) largest = std::max(largest, std::abs(a.rgba[i] - b.rgba.at(i)));
    return largest;
}

double coverage(const Image& image, float cutoff) {
    double shown = 0;
    for (std::size_t i = 3; i < image.rgba.size(); i += 4) {
        shown += static_cast<float>(image.rgba[i]) / 255 >= cutoff ? 1 : 0;
    }
    return 100 * shown / image.width / image.height;
}

/// Blades one or two texels wide, at random angles.
Image leaves(std::uint32_t side) {
    Image image = testing::photo_image(side, side);
    for (std::size_t i = 3; i < image.rgba.size(); i += 4) image.rgba[i] = 0;
    testing::Random random(5);
    for (std::uint32_t blade = 0; blade < 2 * side; ++blade) {
        const std::uint32_t x = random.below(side);
        const std::uint32_t y = random.below(side);
        const std::uint32_t lean = random.below(16);
        for (std::uint32_t step = 0; step < 30; ++step) {
            image.texel((x + step * lean / 16) % side, (y + step) % side)[3] = 255;
        }
    }
    return image;
}

/// A sky's range: smooth, from far below 1 to far above, with hard edges.
FloatImage hdr_image(std::uint32_t width, std::uint32_t height) {
    const Image photo = testing::photo_image(width, height);
    auto image = FloatImage::sized(width, height);
    for (std::size_t i = 0; i < image.rgba.size(); ++i) {
        const int value = photo.rgba[i];
        image.rgba[i] = i % 4 == 3 ? 1 : std::ldexp(static_cast<float>(16 + value % 16), value / 16 - 12);
    }
    return image;
}

TEST(Mips, ACheckerAveragesTo188AsColorAnd128AsData) {
    const Image checker = testing::checker_image(2, 2);
    EXPECT_EQ(cook(checker).last_texel(), (Rgba{188, 188, 188, 255}));
    EXPECT_EQ(cook(checker, {.usage = Usage::data}).last_texel(), (Rgba{128, 128, 128, 255}));
    EXPECT_EQ(cook(checker, {.usage = Usage::mask}).last_texel()[0], 128);
    EXPECT_NEAR(cook(checker, {.usage = Usage::hdr}).float_level(1).rgba[0], 0.5f, 1e-3f);
}

TEST(Mips, AlphaWeighsColorOnlyWhereItIsOpacity) {
    Image image = testing::solid_image(2, 2, {0, 0, 0, 0});
    std::ranges::copy(Rgba{255, 0, 0, 255}, image.rgba.begin());
    EXPECT_EQ(cook(image).last_texel(), (Rgba{255, 0, 0, 64}));
    EXPECT_EQ(cook(image, {.alpha = AlphaUse::ignored}).last_texel(), (Rgba{137, 0, 0, 255}));
    EXPECT_EQ(cook(image, {.alpha = AlphaUse::independent}).last_texel(), (Rgba{137, 0, 0, 64}));
    EXPECT_EQ(cook(image, {.usage = Usage::data}).last_texel(), (Rgba{64, 0, 0, 64}));
    EXPECT_EQ(cook(testing::solid_image(5, 3, {9, 200, 40, 0})).last_texel(), (Rgba{9, 200, 40, 0}));
}

TEST(Mips, EveryGreyComesThroughUnchanged) {
    const Image greys = testing::painted_image(512, 3, [](std::uint32_t x, std::uint32_t) {
        const auto grey = static_cast<std::uint8_t>(x / 2);
        return Rgba{grey, grey, grey, static_cast<std::uint8_t>(255 - grey)};
    });
    const Image mip = cook(greys, {.format = Encoding::rgba8}).level(1);
    for (std::uint32_t x = 0; x < 256; ++x) EXPECT_EQ(texel_of(mip, x, 0), texel_of(greys, 2 * x, 0));
}

TEST(Mips, AnySizeIsHalvedByAreaInLinearLight) {
    // The larger ones are cut into strips at several levels, with odd heights.
    for (const auto [width, height] :
         {std::array{1u, 1u}, {5u, 3u}, {1u, 9u}, {300u, 1u}, {250u, 250u}, {4099u, 47u}, {16400u, 19u}}) {
        const Image image = testing::noise_image(width, height);
        const Cooked cooked = cook(image, {.format = Encoding::rgba8, .alpha = AlphaUse::independent});
        ASSERT_EQ(cooked.layout.levels, ktx::full_level_count(width, height));
        EXPECT_TRUE(cooked.level(0) == image);
        FloatImage expected = must(read_float_image(*rows_of(image)));
        for (std::uint32_t level = 1; level < cooked.layout.levels; ++level) {
            expected = halved(expected);
            EXPECT_LE(largest_difference(cooked.level(level), must(read_image(*rows_of(expected)))), 1)
                << width << "x" << height << " level " << level;
        }
    }
}

TEST(Mips, ACutoutKeepsItsCoverage) {
    const Image stripes = testing::painted_image(256, 256, [](std::uint32_t x, std::uint32_t) {
        return Rgba{30, 160, 20, static_cast<std::uint8_t>(x % 4 == 0 ? 255 : 0)};
    });
    // Colours that leave BC7 few bits for alpha.
    Image gaudy = leaves(256);
    const Image colors = testing::noise_image(16, 16);
    for (std::uint32_t i = 0; i < 256 * 256; ++i) {
        std::ranges::copy(colors.texel(i % 256 / 16, i / 256 / 16).first(3), gaudy.texel(i % 256, i / 256).begin());
    }
    const auto expect_coverage = [](const Image& image, Encoding format, float cutoff) {
        const Cooked cooked = cook(image, {.format = format, .alpha = AlphaUse::cutout, .alpha_cutoff = cutoff});
        for (std::uint32_t level = 0; level <= 4; ++level) {
            EXPECT_NEAR(coverage(cooked.level(level), cutoff), coverage(image, cutoff), 3)
                << to_string(format) << " " << cutoff << " " << level;
        }
    };
    for (const Image& image : {leaves(256), leaves(250), stripes, gaudy}) {
        for (const Encoding format : {Encoding::bc7, Encoding::astc, Encoding::uastc, Encoding::etc1s}) {
            for (const float cutoff : {0.1f, 0.5f, 0.9f}) expect_coverage(image, format, cutoff);
        }
    }
    const Cooked smaller = cook(leaves(256), {.max_size = 64, .alpha = AlphaUse::cutout});
    EXPECT_NEAR(coverage(smaller.level(0), 0.5f), coverage(leaves(256), 0.5f), 3);
}

TEST(Mips, AnEtc1sCutoutOfNoiseKeepsItsCoverageAtAnyQuality) {
    const Image noise = testing::noise_image(250, 130);
    for (const int quality : {1, 128}) {
        for (const float cutoff : {0.1f, 0.3f, 0.5f, 0.9f}) {
            const Cooked cooked = cook(noise, {.format = Encoding::etc1s,
                                               .etc1s_quality = static_cast<std::uint8_t>(quality),
                                               .alpha = AlphaUse::cutout,
                                               .alpha_cutoff = cutoff});
            const ktx::Texture bc7 = must(ktx::Texture::read_for({.bc7 = true}, cooked.ktx2));
            for (std::uint32_t level = 0; level <= 3; ++level) {
                SCOPED_TRACE(formatted("quality {}, cut-off {}, level {}", quality, cutoff, level));
                EXPECT_NEAR(coverage(cooked.level(level), cutoff), coverage(noise, cutoff), level == 0 ? 1 : 2);
                EXPECT_NEAR(coverage(must(decode_level(bc7, level)), cutoff), coverage(noise, cutoff), 2);
            }
        }
    }
}

TEST(Mips, ASourcesOwnAreKept) {
    const Image top = testing::noise_image(64, 35);
    AlteredRows rows(top);
    rows.described.levels = 3;
    rows.mips = {testing::noise_image(32, 17, 2), testing::noise_image(16, 8, 3)};
    const auto cook_again = [&](TextureSettings settings) {
        settings.format = Encoding::rgba8;
        rows.rewind();
        return cook_rows(rows, settings);
    };
    const Cooked whole = cook_again({});
    ASSERT_EQ(whole.layout.levels, 3);
    EXPECT_TRUE(whole.level(0) == top && whole.level(1) == rows.mips[0] && whole.level(2) == rows.mips[1]);
    EXPECT_EQ(whole.codes(), "");
    EXPECT_TRUE(cook_again({.max_size = 16}).level(0) == rows.mips[1]);
    EXPECT_EQ(cook_again({.mips = false}).layout.levels, 1);
    EXPECT_EQ(cook_again({.max_size = 8}).diagnostics.at(0).severity, Severity::warning);

    rows.mips[0] = testing::solid_image(32, 17, {9, 9, 9, 99});
    EXPECT_NEAR(coverage(cook_again({.alpha = AlphaUse::cutout}).level(1), 0.5f), coverage(top, 0.5f), 1);
}

TEST(Mips, NormalsAreUnitVectorsAtEveryLevel) {
    // Tilted 45 degrees along X and along Y: the mean, (1, 1, 2), is too short until it is scaled.
    const Cooked tilted =
        cook(testing::checker_image(4, 4, 1, {218, 128, 218, 255}, {128, 218, 218, 255}), {.usage = Usage::normal});
    EXPECT_EQ(texel_of(tilted.level(0), 0, 0), (Rgba{218, 128, 0, 255}));
    EXPECT_NEAR(tilted.last_texel()[0], 127.5 * (1 + 1 / std::sqrt(6)), 1);
    EXPECT_EQ(tilted.codes(), "");

    const auto solid = [](Rgba texel) { return cook(testing::solid_image(4, 4, texel), {.usage = Usage::normal}); };
    const Cooked too_short = solid({173, 128, 173, 255});
    EXPECT_NEAR(texel_of(too_short.level(0), 0, 0)[0], 218, 1);
    EXPECT_EQ(too_short.codes(), codes::texture_renormalized);
    const Cooked without_z = solid({218, 128, 0, 255});
    EXPECT_EQ(without_z.last_texel()[0], 218);
    EXPECT_EQ(without_z.codes(), "");
    EXPECT_EQ(solid({218, 128, 37, 255}).codes(), codes::texture_not_tangent_space);
}

TEST(CookTexture, EachUsageHasItsFormat) {
    using enum ktx::Format;
    const Image grey = testing::solid_image(5, 3, {200, 200, 200, 255});
    EXPECT_EQ(cook(grey).layout, (ktx::Layout{.format = bc7_srgb, .width = 5, .height = 3, .levels = 3}));
    EXPECT_EQ(cook(grey, {.usage = Usage::data}).layout.format, bc7_unorm);
    EXPECT_EQ(cook(grey, {.usage = Usage::normal}).layout.format, bc5_unorm);
    EXPECT_EQ(cook(grey, {.usage = Usage::mask}).layout.format, bc4_unorm);
    EXPECT_EQ(cook(grey, {.usage = Usage::hdr}).layout.format, bc6h_ufloat);
    EXPECT_EQ(cook(grey, {.format = Encoding::rgba8, .mips = false}).layout,
              (ktx::Layout{.format = rgba8_srgb, .width = 5, .height = 3}));
}

TEST(CookTexture, TheLargestSizeDropsTheTopLevels) {
    const Image image = testing::photo_image(250, 60);
    const Cooked small = cook(image, {.mips = false, .max_size = 100});
    EXPECT_EQ(small.level(0), cook(image).level(2));
    EXPECT_EQ(small.layout.levels, 1);
    EXPECT_EQ(small.codes(), codes::texture_reduced);
}

TEST(CookTexture, TheMeasuredErrorIsThatOfTheDecodedTopLevel) {
    const Image photo = testing::photo_image(301, 250);
    const Cooked opaque = cook(photo);
    EXPECT_NEAR(opaque.psnr_db, testing::psnr_db(opaque.level(0), photo, 3), 1e-6);
    const Cooked mask = cook(photo, {.usage = Usage::mask, .channel = 0});
    EXPECT_NEAR(mask.psnr_db, testing::psnr_db(mask.level(0), photo, 1), 1e-6);
    const Image noise = testing::noise_image(30, 30);
    EXPECT_NEAR(cook(noise).psnr_db, testing::psnr_db(cook(noise).level(0), noise), 1e-6);
    EXPECT_TRUE(std::isinf(cook(noise, {.format = Encoding::rgba8}).psnr_db));
}

TEST(CookTexture, AnOpaqueImageGivesTheSameBytesWhateverAlphaMeans) {
    const Image photo = testing::photo_image(125, 77);
    const std::string ignored = cook(photo, {.alpha = AlphaUse::ignored}).hash();
    for (const AlphaUse alpha : {AlphaUse::blended, AlphaUse::cutout, AlphaUse::independent}) {
        const Cooked cooked = cook(photo, {.alpha = alpha});
        EXPECT_EQ(cooked.hash(), ignored) << to_string(alpha);
        EXPECT_FALSE(cooked.dropped_channels);
    }
    EXPECT_TRUE(cook(testing::noise_image(4, 4), {.alpha = AlphaUse::ignored}).dropped_channels);
}

TEST(CookTexture, AMaskTakesItsChannelOrElseLosesNone) {
    Image image = testing::solid_image(300, 300, {10, 10, 10, 255});
    EXPECT_FALSE(cook(image, {.usage = Usage::mask, .channel = 1}).dropped_channels);
    EXPECT_TRUE(cook(image, {.usage = Usage::mask, .channel = 3}).dropped_channels);
    image.texel(299, 299)[1] = 99;
    const Cooked green = cook(image, {.usage = Usage::mask, .channel = 1});
    EXPECT_EQ(texel_of(green.level(0), 299, 299)[0], 99);
    EXPECT_TRUE(green.dropped_channels);
    const Cooked unsure = cook(image, {.usage = Usage::mask});
    EXPECT_EQ(unsure.hash(), cook(image, {.usage = Usage::data}).hash());
    EXPECT_EQ(unsure.codes(), codes::texture_not_grey);
}

TEST(CookTexture, WhatAFormatCannotHoldIsReported) {
    const Image glass = testing::solid_image(4, 4, {128, 128, 255, 100});
    const Image orange = testing::solid_image(4, 4, {255, 128, 30, 255});
    const std::string_view dropped = codes::texture_channels_dropped;
    EXPECT_EQ(cook(glass, {.usage = Usage::normal}).codes(), dropped);
    EXPECT_EQ(cook(glass, {.usage = Usage::normal, .alpha = AlphaUse::ignored}).codes(), "");
    EXPECT_EQ(cook(glass, {.usage = Usage::hdr}).codes(), dropped);
    EXPECT_EQ(cook(orange, {.usage = Usage::data, .format = Encoding::bc5}).codes(), dropped);
    EXPECT_EQ(cook(orange, {.usage = Usage::mask, .format = Encoding::bc4}).codes(), dropped);
    EXPECT_EQ(cook(testing::checker_image(4, 4), {.format = Encoding::bc4}).codes(), dropped);
}

TEST(CookTexture, AColorSpaceThatDoesNotSuitTheUsageIsReported) {
    const Image grey = testing::solid_image(5, 3, {128, 128, 128, 128});
    const auto cook_as = [&](ktx::Transfer transfer, Usage usage) {
        AlteredRows rows(grey);
        rows.described.transfer = transfer;
        const Cooked cooked = cook_rows(rows, {.usage = usage, .format = Encoding::rgba8});
        EXPECT_EQ(cooked.last_texel(), texel_of(cooked.level(0), 4, 2));
        return std::pair(cooked.last_texel(), cooked.codes());
    };
    const std::string reported(codes::texture_color_space);
    EXPECT_EQ(cook_as(ktx::Transfer::linear, Usage::color), std::pair(Rgba{188, 188, 188, 128}, reported));
    EXPECT_EQ(cook_as(ktx::Transfer::srgb, Usage::data), std::pair(Rgba{128, 128, 128, 128}, reported));
    EXPECT_EQ(cook_as(ktx::Transfer::srgb, Usage::color), std::pair(Rgba{128, 128, 128, 128}, std::string()));
    EXPECT_EQ(cook_as(ktx::Transfer::linear, Usage::data), std::pair(Rgba{128, 128, 128, 128}, std::string()));
}

TEST(CookTexture, FloatsOutOfRangeAreClampedAndCounted) {
    using Limits = std::numeric_limits<float>;
    for (const auto& [bad, repaired] :
         {std::pair(-1.0f, 0.0f), {Limits::quiet_NaN(), 0.0f}, {Limits::infinity(), 65504.0f}, {1e6f, 65504.0f}}) {
        const Cooked cooked =
            cook(FloatImage{.width = 1, .height = 1, .rgba = {bad, 2, bad, 1}}, {.usage = Usage::hdr});
        EXPECT_EQ(cooked.float_level(0).rgba, (std::vector{repaired, 2.0f, repaired, 1.0f}));
        ASSERT_EQ(cooked.codes(), codes::texture_clamped);
        EXPECT_TRUE(cooked.diagnostics[0].message.starts_with("1 of 1 texels"));
    }
    const FloatImage bright{.width = 1, .height = 1, .rgba = {0.5f, 2, 0, 1}};
    EXPECT_EQ(cook(bright).last_texel(), (Rgba{188, 255, 0, 255}));
    EXPECT_EQ(cook(bright, {.usage = Usage::data}).last_texel(), (Rgba{128, 255, 0, 255}));
    EXPECT_EQ(cook(bright).codes(), codes::texture_clamped);
}

TEST(CookTexture, EachImageOfACubeArrayIsCookedOnItsOwn) {
    const Image faces = testing::painted_image(
        5, 60, [](std::uint32_t, std::uint32_t y) { return Rgba{static_cast<std::uint8_t>(y / 5 * 20), 0, 0, 255}; });
    AlteredRows rows(faces);
    rows.described = {.width = 5, .height = 5, .layers = 2, .faces = 6};
    const Cooked cooked = cook_rows(rows, {});
    EXPECT_EQ(cooked.level(0), faces);
    for (std::uint32_t face = 0; face < 12; ++face) EXPECT_EQ(texel_of(cooked.level(2), 0, face)[0], face * 20);
}

TEST(CookTexture, ItEndsAtOnceOnAReadersErrorOrARequestToStop) {
    const Image tall = testing::solid_image(1024, 1024, {});
    Diagnostics diagnostics;
    AlteredRows failing(tall);
    failing.before_later_read = []() -> Result<> { return fail("image.truncated", "cut"); };
    EXPECT_TRUE(testing::failed_with(cook_texture(failing, {}, diagnostics), "image.truncated"));

    std::stop_source stop;
    AlteredRows stopped(tall);
    stopped.before_later_read = [&] {
        stop.request_stop();
        return Result<>();
    };
    EXPECT_TRUE(testing::failed_with(cook_texture(stopped, {}, diagnostics, stop.get_token()), codes::cancelled));
    EXPECT_EQ(stopped.reads, 2);
}

TEST(CookTexture, ASharedExponentKeepsNineBitsOfTheBrightestChannel) {
    FloatImage image = hdr_image(37, 21);
    std::ranges::copy(std::array{0.f, 0.f, 0.f, 1.f, 511.9f, 3.f, 1e-9f, 1.f, 1e9f, 0.f, 0.f, 1.f}, image.rgba.begin());
    const Cooked cooked = cook(image, {.usage = Usage::hdr, .format = Encoding::rgb9e5});
    EXPECT_EQ(cooked.layout.format, ktx::Format::e5b9g9r9_ufloat);
    EXPECT_EQ(cooked.codes(), codes::texture_clamped);
    EXPECT_TRUE(std::isfinite(cooked.psnr_db));
    image.rgba[8] = 65408;
    const FloatImage decoded = cooked.float_level(0);
    for (std::size_t at = 0; at < image.rgba.size(); ++at) {
        const float brightest = std::ranges::max(std::span(image.rgba).subspan(at / 4 * 4, 3));
        ASSERT_NEAR(decoded.rgba[at], image.rgba[at], brightest / 511) << at;
    }
}

TEST(CookTexture, TheBytesDoNotDependOnThreadsOrInstructionSet) {
    const Image noise = testing::noise_image(2051, 135);
    const FloatImage sky = hdr_image(1027, 71);
    const auto cook_all = [&] {
        std::string all;
        const auto add = [&](const Cooked& cooked) {
            all += formatted("{} {}\n", cooked.hash(), cooked.psnr_db);
            for (const Diagnostic& diagnostic : cooked.diagnostics) all += diagnostic.message + "\n";
        };
        add(cook(noise, {.format = Encoding::rgba8}));
        add(cook(noise, {.quality = Quality::fast, .alpha = AlphaUse::cutout}));
        add(cook(noise, {.usage = Usage::normal}));
        add(cook(noise, {.usage = Usage::mask, .channel = 3}));
        add(cook(noise, {.usage = Usage::hdr, .quality = Quality::fast}));
        add(cook(sky, {.usage = Usage::hdr}));
        add(cook(sky, {.format = Encoding::rgba8}));
        return all;
    };
    const std::string alone = tbb::task_arena(1).execute(cook_all);
    const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, 5);
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        EXPECT_EQ(tbb::task_arena(5).execute(cook_all), alone) << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
}

TEST(CookTexture, AnEightKTextureIsBudgetedLittleMoreThanItsResult) {
    const std::uint64_t estimate =
        tbb::task_arena(16).execute([] { return estimate_peak_bytes({.width = 8192, .height = 8192}, {}); });
    EXPECT_GT(estimate, 89'000'000);
    EXPECT_LT(estimate, 160'000'000);
}

TEST(Settings, SpellingsGoBothWays) {
    EXPECT_EQ(spellings<Usage>(), "color|normal|data|mask|hdr");
    EXPECT_EQ(parse<Quality>("default"), Quality::normal);
    EXPECT_EQ(parse<Encoding>(to_string(Encoding::bc6h)), Encoding::bc6h);
    EXPECT_EQ(parse<AlphaUse>("opaque"), std::nullopt);
}

TEST(Settings, TheHashCoversWhatMattersAndNoMore) {
    const auto hash = [](const TextureSettings& settings) {
        Hasher hasher;
        hash_into(hasher, settings);
        return hasher.finish();
    };
    std::vector<Hash> hashes{hash({}),
                             hash({.usage = Usage::mask}),
                             hash({.usage = Usage::mask, .channel = 0}),
                             hash({.format = Encoding::bc7}),
                             hash({.quality = Quality::best}),
                             hash({.mips = false}),
                             hash({.max_size = 1}),
                             hash({.alpha = AlphaUse::cutout}),
                             hash({.alpha = AlphaUse::cutout, .alpha_cutoff = 0.25f})};
    std::ranges::sort(hashes);
    EXPECT_EQ(std::ranges::adjacent_find(hashes), hashes.end());
    EXPECT_EQ(hash({.channel = 2, .alpha_cutoff = 0.25f}), hash({}));
}

TEST(Settings, TheWordNNeedsTexelsThatAreNormals) {
    const auto usage_of = [](const char* name, Rgba texel) {
        const Image sprite = testing::painted_image(
            8, 8, [&](std::uint32_t x, std::uint32_t /*y*/) { return x < 2 ? texel : Rgba{0, 0, 0, 0}; });
        const auto rows = rows_of(sprite);
        const Usage usage = must(guess_usage_from_rows(name, *rows)).usage;
        EXPECT_TRUE(must(read_image(*rows)) == sprite) << name;
        return usage;
    };
    EXPECT_EQ(usage_of("T_Rock_N.tga", {120, 135, 250, 255}), Usage::normal);
    EXPECT_EQ(usage_of("two_channels_n.png", {120, 135, 0, 255}), Usage::normal);
    EXPECT_EQ(usage_of("letter_n.png", {255, 255, 255, 255}), Usage::color);
    EXPECT_EQ(usage_of("water_N.png", {60, 130, 220, 255}), Usage::color);
    EXPECT_EQ(usage_of("walk_n_01.png", {200, 150, 120, 255}), Usage::color);
    EXPECT_EQ(usage_of("object_normal.png", {200, 150, 120, 255}), Usage::normal);

    const FloatImage flat{.width = 1, .height = 1, .rgba = {0.5f, 0.5f, 1, 1}};
    const FloatImage sky{.width = 1, .height = 1, .rgba = {2, 3, 5, 1}};
    EXPECT_EQ(must(guess_usage_from_rows("rock_n.exr", *rows_of(flat))).usage, Usage::normal);
    EXPECT_EQ(must(guess_usage_from_rows("sky_n.exr", *rows_of(sky))).usage, Usage::hdr);
}

TEST(Settings, TheLastWordOfANameGivesTheUsage) {
    using enum Usage;
    for (const auto& [name, usage] : std::initializer_list<std::pair<std::string_view, Usage>>{
             {"props/Door_normal.png", normal},
             {"chair_01_nor_gl_1k.jpg", normal},
             {"Bricks076_2K-JPG_NormalGL.jpg", normal},
             {"rock-NRM.1001.exr", normal},
             {"normal map.png", normal},
             {"Rock_Normal_OpenGL.png", normal},
             {"Rock_Normal_DirectX.png", normal},
             {"T_Rock_N.tga", normal},
             {"rock_normal_v2.png", normal},
             {"n.png", color},
             {"T_Crate_ORM.TGA", data},
             {"chair_01_arm_1k.jpg", data},
             {"Bottle_occlusionRoughnessMetallic.png", data},
             {"Helmet_MaskMap.png", data},
             {"wood_rough_4k.exr", mask},
             {"Default_AO.jpg", mask},
             {"plate_metal_2k.png", mask},
             {"studio_4k.HDR", hdr},
             {"rough_plaster_diff_1k.jpg", color},
             {"rusty_metal.png", color},
             {"normals/farm.png", color},
             {"abnormal.png", color},
             {"01.png", color},
         }) {
        EXPECT_EQ(guess_usage(name).usage, usage) << name;
    }
    for (const char* name : {"r_nor_dx_2k.png", "Rock_Normal_DirectX.png", "Bricks_2K-JPG_NormalDX.jpg"}) {
        EXPECT_TRUE(has_directx_name(name)) << name;
    }
    for (const char* name : {"r_nor_gl.png", "logo_dx.png", "dx_normal.png", "r_nor_dx.ktx2"}) {
        EXPECT_FALSE(has_directx_name(name)) << name;
    }
    EXPECT_EQ(guess_usage("rock_nrm.png").reason, "the word \"nrm\" in its name");
    EXPECT_EQ(guess_usage("sky.png", {.is_float = true}).usage, hdr);
    EXPECT_EQ(guess_usage("photo.hdr", {}).usage, color);
    EXPECT_EQ(guess_usage("table.ktx2", {.transfer = ktx::Transfer::linear}).usage, data);
}

}  // namespace
}  // namespace galley::texture
