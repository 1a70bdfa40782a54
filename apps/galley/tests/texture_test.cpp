#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "galley/interchange/image_file.hpp"
#include "galley/ktx/decode.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/image_files.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/process.hpp"

namespace galley {
namespace {

using ktx::Format;
using testing::must;

class TextureCommand : public ::testing::Test {
protected:
    TextureCommand() { folder.write("photo.png", testing::png_file(photo)); }

    testing::Finished convert(const std::string& in, const std::string& out, std::vector<std::string> options = {}) {
        options.insert(options.begin(), {"texture", folder / in, "-o", folder / out});
        return testing::run_galley(std::move(options));
    }

    ktx::Layout layout_of(const std::string& in, std::vector<std::string> options = {}) {
        const testing::Finished finished = convert(in, "out.ktx2", std::move(options));
        EXPECT_EQ(finished.status, 0) << finished.err;
        return must(ktx::read_layout(must(read_file(folder / "out.ktx2"))));
    }

    ktx::Image image_in(const std::string& name) {
        Diagnostics diagnostics;
        return must(interchange::decode_image(must(read_file(folder / name)), {}, diagnostics));
    }

    testing::TempFolder folder;
    ktx::Image photo = testing::photo_image(40, 30);
};

TEST_F(TextureCommand, OptionsAndNamesChooseTheFormat) {
    EXPECT_EQ(layout_of("photo.png"),
              (ktx::Layout{.format = Format::bc7_srgb, .width = 40, .height = 30, .levels = 6}));
    EXPECT_EQ(layout_of("photo.png", {"--usage=data", "--quality", "best", "--no-mips", "-j", "1"}),
              (ktx::Layout{.format = Format::bc7_unorm, .width = 40, .height = 30}));
    EXPECT_EQ(layout_of("photo.png", {"--usage", "mask"}).format, Format::bc4_unorm);
    EXPECT_EQ(layout_of("photo.png", {"--format", "bc5"}).format, Format::bc5_unorm);
    EXPECT_EQ(layout_of("photo.png", {"--format", "bc6h", "--max-size", "16"}).width, 10);
    folder.write("wall_normal.PNG", testing::jpeg_file(photo));
    EXPECT_EQ(layout_of("wall_normal.PNG").format, Format::bc5_unorm);
}

TEST_F(TextureCommand, Ktx2ConvertsToAnotherFormatAndToPng) {
    ASSERT_EQ(convert("photo.png", "exact.ktx2", {"--format", "rgba8"}).status, 0);
    ASSERT_EQ(convert("exact.ktx2", "exact.png").status, 0);
    EXPECT_EQ(image_in("exact.png"), photo);
    ASSERT_EQ(convert("exact.ktx2", "mask.png", {"--usage", "mask"}).status, 0);
    EXPECT_EQ(image_in("mask.png"), photo);

    const testing::Finished packed = convert("exact.ktx2", "packed.ktx2", {"--json"});
    const auto result = nlohmann::json::parse(packed.out);
    EXPECT_EQ(result["format"], "bc7_srgb");
    ASSERT_EQ(convert("packed.ktx2", "packed.png").status, 0);
    EXPECT_NEAR(testing::psnr_db(image_in("packed.png"), photo, 3), result["psnr_db"].get<double>(), 1e-6);

    ASSERT_EQ(convert("photo.png", "preview.png", {"--format", "bc7"}).status, 0);
    EXPECT_EQ(image_in("preview.png"), image_in("packed.png"));
}

TEST_F(TextureCommand, BasisFilesAreWrittenAndRead) {
    for (const std::string format : {"etc1s", "uastc"}) {
        const auto result = nlohmann::json::parse(convert("photo.png", "web.ktx2", {"--format", format, "--json"}).out);
        EXPECT_EQ(result["format"], format + "_srgb");
        ASSERT_EQ(convert("web.ktx2", "web.png").status, 0);
        EXPECT_NEAR(testing::psnr_db(image_in("web.png"), photo, 3), result["psnr_db"].get<double>(), 1e-6);
    }
    EXPECT_EQ(convert("photo.png", "web.ktx2", {"--format", "etc1s", "--etc1s-quality", "0"}).status, 2);
}

TEST_F(TextureCommand, ADirectXNormalMapIsFlippedAloneAndInACook) {
    const Bytes map = testing::png_file(testing::painted_image(4, 4, [](std::uint32_t /*x*/, std::uint32_t y) {
        return y < 2 ? testing::Rgba{128, 200, 232, 255} : testing::Rgba{128, 55, 232, 255};
    }));
    const auto green_of = [&](const std::string& name, std::vector<std::string> options = {}) {
        folder.write(name, map);
        EXPECT_EQ(convert(name, "out.ktx2", std::move(options)).status, 0);
        return image_in("out.ktx2").rgba[1];
    };
    EXPECT_EQ(green_of("art/rock_nor_dx.png"), 55);
    EXPECT_EQ(green_of("art/rock_nor_dx.png", {"--no-flip-green"}), 200);
    EXPECT_EQ(green_of("art/rock_N.png"), 200);
    EXPECT_EQ(green_of("art/rock_N.png", {"--flip-green"}), 55);
    EXPECT_EQ(convert("photo.png", "out.ktx2", {"--flip-green"}).status, 2);

    const auto cook = [&] {
        EXPECT_EQ(testing::run_galley({"cook", folder / "art", "-o", folder / "cooked"}).status, 0);
    };
    const auto is_flipped = [&](const char* name) {
        return testing::run_galley({"inspect", folder / "cooked", name, "--json"}).out.contains("green-flipped");
    };
    cook();
    EXPECT_TRUE(is_flipped("rock_nor_dx.png"));
    EXPECT_FALSE(is_flipped("rock_N.png"));
    folder.write("art/galley.toml", "[[rule]]\nmatch = '*_N.png'\nflip_green = true\n");
    cook();
    EXPECT_TRUE(is_flipped("rock_N.png"));
}

TEST_F(TextureCommand, APictureWhoseNameEndsInNStaysColour) {
    folder.write("art/road_N.png", folder.read("photo.png"));
    ASSERT_EQ(convert("photo.png", "a.ktx2").status, 0);
    ASSERT_EQ(convert("art/road_N.png", "b.ktx2").status, 0);
    EXPECT_TRUE(folder.read("a.ktx2") == folder.read("b.ktx2"));
    ASSERT_EQ(testing::run_galley({"cook", folder / "art", "-o", folder / "cooked"}).status, 0);
    EXPECT_TRUE(testing::run_galley({"inspect", folder / "cooked", "road_N.png"}).out.contains("bc7_srgb"));
}

TEST_F(TextureCommand, ACutOffImpliesACutout) {
    folder.write("leaf.png", testing::png_file(testing::noise_image(16, 16)));
    ASSERT_EQ(convert("leaf.png", "a.ktx2", {"--alpha-cutoff", "0.3"}).status, 0);
    ASSERT_EQ(convert("leaf.png", "b.ktx2", {"--alpha-cutoff", "0.3", "--alpha", "cutout"}).status, 0);
    EXPECT_EQ(folder.read("a.ktx2"), folder.read("b.ktx2"));
    EXPECT_EQ(convert("leaf.png", "c.ktx2", {"--alpha-cutoff", "0.3", "--alpha", "blended"}).status, 2);
}

TEST_F(TextureCommand, SixteenBitsAreNeverCalledExact) {
    folder.write("height.png", testing::random_png({.color = 0, .depth = 16}, 4, 4));
    EXPECT_TRUE(convert("height.png", "out.ktx2", {"--format", "rgba8"}).out.contains("58.9 dB"));
}

TEST_F(TextureCommand, AFailureNamesTheFileAndWritesNothing) {
    folder.write("cut.png", folder.read("photo.png").substr(0, 500));
    const testing::Finished cut = convert("cut.png", "out.ktx2");
    EXPECT_EQ(cut.status, 1);
    EXPECT_TRUE(cut.err.contains("cut.png: the PNG file is truncated")) << cut.err;
    EXPECT_EQ(convert("missing.png", "out.ktx2").status, 1);
    EXPECT_EQ(convert("photo.png", "out.dds").status, 2);
    const testing::Finished unknown = convert("photo.png", "out.ktx2", {"--quality", "ultra"});
    EXPECT_EQ(unknown.status, 2);
    EXPECT_TRUE(unknown.err.contains("fast|default|best"));
    EXPECT_FALSE(std::filesystem::exists(folder / "out.ktx2"));
}

TEST_F(TextureCommand, ALossIsAWarningThatNamesTheFile) {
    const testing::Finished finished = convert("photo.png", "out.ktx2", {"--usage", "mask"});
    EXPECT_EQ(finished.status, 0);
    EXPECT_TRUE(finished.err.contains("photo.png: mask as bc4 does not store the image's green and blue"));
}

}  // namespace
}  // namespace galley
