#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfOutputFile.h>
#include <ImfStdIO.h>
#include <ImfTiledOutputFile.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <png.h>
#include <turbojpeg.h>
#include <webp/decode.h>
#include <webp/encode.h>

#include <cstring>
#include <fstream>

#include "galley/core/codes.hpp"
#include "galley/core/file.hpp"
#include "galley/interchange/image_codes.hpp"
#include "galley/interchange/image_stream.hpp"
#include "galley/ktx/codes.hpp"
#include "galley/ktx/texture.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/image_files.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/random.hpp"

namespace galley::interchange {
namespace {

using ktx::FloatImage;
using ktx::Image;
using testing::failed_with;
using testing::must;
using testing::PngKind;
using testing::radiance_file;
using testing::random_png;
using testing::Rgba;
using testing::Tga;

Bytes bytes_of(std::string_view text) {
    return {as_bytes(text).begin(), as_bytes(text).end()};
}

Result<Image> decode(Bytes file, const ImageLimits& limits = {}) {
    Diagnostics diagnostics;
    return decode_image(SharedBytes(std::move(file)), limits, diagnostics);
}

FloatImage decode_floats(Bytes file) {
    Diagnostics diagnostics;
    return must(decode_float_image(SharedBytes(std::move(file)), {}, diagnostics));
}

std::string first_diagnostic(Bytes file) {
    Diagnostics diagnostics;
    must(open_image(SharedBytes(std::move(file)), {}, diagnostics));
    return diagnostics.empty() ? "" : diagnostics[0].code + ": " + diagnostics[0].message;
}

Image decode_with_libpng(std::span<const std::byte> file) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &file, [](png_structp reader, png_bytep data, std::size_t size) {
        auto& rest = *static_cast<std::span<const std::byte>*>(png_get_io_ptr(reader));
        std::memcpy(data, rest.data(), size);
        rest = rest.subspan(size);
    });
    png_read_info(png, info);
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xFFFF, PNG_FILLER_AFTER);
    auto image = Image::sized(png_get_image_width(png, info), png_get_image_height(png, info));
    for (int pass = png_set_interlace_handling(png); pass > 0; --pass) {
        for (std::uint32_t y = 0; y < image.height; ++y) png_read_row(png, image.texel(0, y).data(), nullptr);
    }
    png_destroy_read_struct(&png, &info, nullptr);
    return image;
}

Bytes webp_file(const Image& image) {
    std::uint8_t* data = nullptr;
    const auto width = static_cast<int>(image.width);
    const std::size_t size =
        WebPEncodeLosslessRGBA(image.rgba.data(), width, static_cast<int>(image.height), 4 * width, &data);
    Bytes file(std::from_range, std::as_bytes(std::span(data, size)));
    WebPFree(data);
    return file;
}

FloatImage float_ramp(std::uint32_t width, std::uint32_t height) {
    auto image = FloatImage::sized(width, height);
    for (std::size_t i = 0; i < image.rgba.size(); ++i) {
        image.rgba[i] = i % 4 == 3 ? 1 : static_cast<float>(i % 1000) / 4;
    }
    return image;
}

struct ExrKind {
    /// For the image's channels in order.
    std::vector<std::string> channels{"R", "G", "B"};
    Imf::PixelType type = Imf::HALF;
    Imf::Compression compression = Imf::ZIP_COMPRESSION;
    bool tiled = false;
};

Bytes exr_file(const FloatImage& image, const ExrKind& kind = {}) {
    const Imath::V2i corner(-3, 5);
    const Imath::Box2i window(
        corner, corner + Imath::V2i(static_cast<int>(image.width), static_cast<int>(image.height)) - Imath::V2i(1));
    Imf::Header header(window, window);
    header.compression() = kind.compression;
    const std::vector<Imath::half> halves(image.rgba.begin(), image.rgba.end());
    Imf::FrameBuffer frame;
    for (std::size_t c = 0; c < kind.channels.size(); ++c) {
        const bool is_half = kind.type == Imf::HALF;
        const void* const first = is_half ? static_cast<const void*>(&halves[c]) : &image.rgba[c];
        const std::size_t stride = is_half ? 8 : 16;
        header.channels().insert(kind.channels[c], Imf::Channel(kind.type));
        frame.insert(kind.channels[c], Imf::Slice::Make(kind.type, first, window, stride, stride * image.width));
    }
    Imf::StdOSStream stream;
    if (kind.tiled) {
        header.setTileDescription(Imf::TileDescription(16, 8));
        Imf::TiledOutputFile file(stream, header, 0);
        file.setFrameBuffer(frame);
        file.writeTiles(0, file.numXTiles() - 1, 0, file.numYTiles() - 1);
    } else {
        Imf::OutputFile file(stream, header, 0);
        file.setFrameBuffer(frame);
        file.writePixels(static_cast<int>(image.height));
    }
    return bytes_of(stream.str());
}

/// `metadata` replaces the writer's one entry, and must be as long.
Bytes ktx2_file(const Image& image, std::string_view metadata = {}) {
    ktx::Writer writer({.format = ktx::Format::rgba8_srgb, .width = image.width, .height = image.height});
    std::ranges::copy(std::as_bytes(std::span(image.rgba)), writer.image(0).begin());
    std::string file(as_text(std::move(writer).finish()));
    return bytes_of(file.replace(file.find("KTXwriter"), metadata.size(), metadata));
}

std::vector<Bytes> one_file_of_each_kind() {
    const Image photo = testing::photo_image(24, 20);
    return {random_png({}, 9, 18),
            random_png({.color = PNG_COLOR_TYPE_PALETTE, .depth = 2, .interlaced = true, .transparency = true}, 9, 9),
            testing::jpeg_file(photo, {.subsampled = true}),
            testing::jpeg_file(photo, {.progressive = true}),
            webp_file(photo),
            Tga{.type = 9, .bits = 8, .map_size = 2, .data = {1, 2, 3, 4, 5, 6, 0x82, 0, 0, 1}}.file(),
            radiance_file(),
            exr_file(float_ramp(4, 3), {.compression = Imf::NO_COMPRESSION}),
            exr_file(float_ramp(18, 9), {.tiled = true}),
            ktx2_file(testing::noise_image(3, 3))};
}

TEST(Png, EveryKindDecodesAsLibpngDoesOnEveryInstructionSet) {
    std::vector<PngKind> kinds;
    for (const int color : {0, 2, 3, 4, 6}) {
        for (int depth = color == 0 || color == 3 ? 1 : 8; depth <= (color == 3 ? 8 : 16); depth *= 2) {
            kinds.push_back({.color = color, .depth = depth});
            kinds.push_back({.color = color, .depth = depth, .interlaced = true, .transparency = color < 4});
        }
    }
    for (const PngKind& kind : kinds) {
        for (const auto [width, height] : {std::array{1u, 1u}, {5u, 3u}, {2u, 33u}, {131u, 50u}}) {
            const Bytes file = random_png(kind, width, height);
            const Image expected = decode_with_libpng(file);
            for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
                hwy::SetSupportedTargetsForTest(target);
                EXPECT_TRUE(must(decode(file)) == expected) << "type " << kind.color << " depth " << kind.depth << " "
                                                            << width << "x" << height << " " << hwy::TargetName(target);
            }
            hwy::SetSupportedTargetsForTest(0);
        }
    }
}

TEST(Png, WhatIsWrittenIsReadByLibpng) {
    for (const Image& image : {testing::noise_image(37, 21), testing::noise_image(300, 200)}) {
        EXPECT_TRUE(decode_with_libpng(must(write_png(image))) == image);
    }
    EXPECT_TRUE(failed_with(write_png({}), codes::image_malformed));
}

TEST(Png, DamageIsNamed) {
    Bytes file = random_png({}, 20, 20);
    file[file.size() / 2] ^= std::byte{1};
    EXPECT_TRUE(failed_with(decode(file), codes::image_malformed, "IDAT"));
    file.erase(file.begin() + 4);
    EXPECT_TRUE(failed_with(decode(file), codes::image_malformed, "line endings"));
    EXPECT_TRUE(first_diagnostic(random_png({.depth = 16}, 2, 2)).contains("16-bit"));
}

TEST(Jpeg, GreyAndProgressiveFilesGiveThePlainFilesColors) {
    const Image photo = testing::photo_image(50, 37);
    const Image plain = must(decode(testing::jpeg_file(photo)));
    EXPECT_GT(testing::psnr_db(plain, photo), 38);
    EXPECT_EQ(must(decode(testing::jpeg_file(photo, {.progressive = true}))), plain);
    const Image grey = testing::solid_image(9, 9, {90, 90, 90, 255});
    EXPECT_EQ(must(decode(testing::jpeg_file(grey, {.grey = true}))), grey);
}

TEST(Jpeg, ScansDecodedSideBySideGiveThePlainFilesTexels) {
    for (const auto [width, height] : {std::array{1u, 1u}, {17u, 16u}, {33u, 215u}}) {
        const Image photo = testing::photo_image(width, height);
        for (testing::JpegOptions options : {testing::JpegOptions{}, {.grey = true}, {.subsampled = true}}) {
            const Image plain = must(decode(testing::jpeg_file(photo, options)));
            options.progressive = true;
            EXPECT_TRUE(must(decode(testing::jpeg_file(photo, options))) == plain) << width << "x" << height;
        }
    }
}

TEST(Jpeg, ALostScanIsAnError) {
    std::string file(as_text(testing::jpeg_file(testing::photo_image(24, 20), {.progressive = true})));
    const std::size_t second = file.find("\xFF\xDA", file.find("\xFF\xDA") + 2);
    file.erase(second, file.find("\xFF\xC4", second) - second);
    EXPECT_TRUE(failed_with(decode(bytes_of(file)), codes::image_malformed, "scan is missing"));
}

TEST(Jpeg, DetailWithNoScanOfMeansIsAnError) {
    std::string file(as_text(testing::jpeg_file(testing::photo_image(24, 20), {.progressive = true, .grey = true})));
    // Of the scans, only the second is left.
    const std::size_t first = file.find("\xFF\xDA");
    file.erase(first, file.find("\xFF\xC4", first) - first);
    file = file.substr(0, file.find("\xFF\xC4", file.find("\xFF\xDA"))) + "\xFF\xD9";
    EXPECT_TRUE(failed_with(decode(bytes_of(file)), codes::image_malformed, "scan is missing"));
}

TEST(Jpeg, CmykIsConvertedWithAWarning) {
    const Image inks = testing::solid_image(8, 8, {255, 128, 0, 128});
    tjhandle encoder = tj3Init(TJINIT_COMPRESS);
    tj3Set(encoder, TJPARAM_QUALITY, 100);
    tj3Set(encoder, TJPARAM_SUBSAMP, TJSAMP_444);
    unsigned char* data = nullptr;
    std::size_t size = 0;
    tj3Compress8(encoder, inks.rgba.data(), 8, 0, 8, TJPF_CMYK, &data, &size);
    const Bytes file(std::from_range, std::as_bytes(std::span(data, size)));
    tj3Free(data);
    tj3Destroy(encoder);
    EXPECT_GT(testing::psnr_db(must(decode(file)), testing::solid_image(8, 8, {128, 64, 0, 255})), 48);
    EXPECT_TRUE(first_diagnostic(file).contains("CMYK"));
}

TEST(Webp, ALosslessFileIsExact) {
    Image image = testing::photo_image(21, 13);
    image.texel(3, 4)[3] = 77;
    EXPECT_EQ(must(decode(webp_file(image))), image);
}

TEST(Webp, RowsComeAsTheWholeImageHasThem) {
    // Large enough that pages are given back.
    Image image = testing::photo_image(700, 900);
    for (std::size_t at = 3; at < image.rgba.size(); at += 4) image.rgba[at] = image.rgba[at - 2] | 1;
    std::uint8_t* data = nullptr;
    const std::size_t size = WebPEncodeRGBA(image.rgba.data(), 700, 900, 4 * 700, 80, &data);
    const Bytes file(std::from_range, std::as_bytes(std::span(data, size)));
    ASSERT_NE(WebPDecodeRGBAInto(data, size, image.rgba.data(), image.rgba.size(), 4 * 700), nullptr);
    WebPFree(data);
    EXPECT_TRUE(must(decode(file)) == image);
    const Image smaller = testing::photo_image(100, 300);
    EXPECT_TRUE(must(decode(webp_file(smaller))) == smaller);
}

TEST(Tga, EveryLayoutGivesTheSameImage) {
    const Image expected = testing::painted_image(2, 2, [](std::uint32_t x, std::uint32_t y) {
        return x + y == 0 ? Rgba{255, 0, 0, 255} : Rgba{0, 0, 255, 255};
    });
    for (const Tga& tga : {
             Tga{.data = {255, 0, 0, 255, 0, 0, 0, 0, 255, 255, 0, 0}},
             Tga{.descriptor = 32, .data = {0, 0, 255, 255, 0, 0, 255, 0, 0, 255, 0, 0}},
             // Right to left, with a run that spans two rows.
             Tga{.type = 10, .descriptor = 16, .data = {0x82, 255, 0, 0, 0, 0, 0, 255}},
             // No alpha is declared, and the spare byte is zero.
             Tga{.type = 10, .bits = 32, .descriptor = 32, .data = {0, 0, 0, 255, 0, 0x82, 255, 0, 0, 0}},
             Tga{.bits = 16, .descriptor = 32, .data = {0, 0x7C, 31, 0, 31, 0, 31, 0}},
             Tga{.type = 1, .bits = 8, .map_size = 2, .data = {255, 0, 0, 0, 0, 255, 0, 0, 1, 0}},
         }) {
        EXPECT_EQ(must(decode(tga.file())), expected) << int{tga.type} << " " << int{tga.bits};
    }
    EXPECT_EQ(must(decode(Tga{.type = 10, .bits = 32, .data = {0x83, 3, 2, 1, 4}}.file())),
              testing::solid_image(2, 2, {1, 2, 3, 4}));
    EXPECT_EQ(must(decode(Tga{.type = 11, .bits = 8, .data = {0x83, 9}}.file())),
              testing::solid_image(2, 2, {9, 9, 9, 255}));
    EXPECT_TRUE(failed_with(decode(Tga{.type = 9, .bits = 8, .map_size = 1, .data = {0, 0, 0, 0x83, 1}}.file()),
                            codes::image_malformed, "colour map"));
}

TEST(Radiance, RunsAndFlatRowsDecode) {
    const FloatImage image = decode_floats(radiance_file());
    ASSERT_EQ(image.rgba.size(), 64);
    for (std::uint32_t i = 0; i < 16; ++i) {
        EXPECT_TRUE(std::ranges::equal(image.texel(i % 8, i / 8),
                                       std::array{1.0f, 0.5f, static_cast<float>(i % 8) / 64, 1.0f}));
    }
}

TEST(Exr, ScanLinesAndTilesOfHalvesAndFloatsAreExact) {
    const FloatImage image = float_ramp(37, 41);
    for (const ExrKind& kind : {
             ExrKind{},
             ExrKind{.channels = {"R", "G", "B", "A"}, .compression = Imf::PIZ_COMPRESSION},
             ExrKind{.type = Imf::FLOAT, .compression = Imf::NO_COMPRESSION},
             ExrKind{.channels = {"R", "G", "B", "A"}, .type = Imf::FLOAT, .tiled = true},
             ExrKind{.channels = {"View.Combined.R", "View.Combined.G", "View.Combined.B"}, .tiled = true},
         }) {
        EXPECT_TRUE(decode_floats(exr_file(image, kind)) == image) << kind.channels.size() << " " << kind.tiled;
    }
}

TEST(Exr, GreyAlphaAndOtherChannelsAreAccountedFor) {
    const FloatImage texel{.width = 1, .height = 1, .rgba = {1, 2, 3, 0.5f}};
    EXPECT_EQ(decode_floats(exr_file(texel, {.channels = {"Y"}})).rgba, (std::vector<float>{1, 1, 1, 1}));
    EXPECT_EQ(decode_floats(exr_file(texel, {.channels = {"R", "G", "B", "A"}})).rgba,
              (std::vector<float>{2, 4, 6, 0.5f}));
    const Bytes with_depth = exr_file(texel, {.channels = {"R", "G", "B", "Z"}});
    EXPECT_EQ(decode_floats(with_depth).rgba, (std::vector<float>{1, 2, 3, 1}));
    EXPECT_TRUE(first_diagnostic(with_depth).ends_with("such as Z"));
}

TEST(Ktx2, OrientationAndSwizzleAreApplied) {
    using namespace std::string_view_literals;
    const Image image{.width = 1, .height = 2, .rgba = {1, 2, 3, 4, 5, 6, 7, 8}};
    EXPECT_EQ(must(decode(ktx2_file(image))), image);
    EXPECT_EQ(must(decode(ktx2_file(image, "KTXorientation\0ru"sv))).rgba,
              (std::vector<std::uint8_t>{5, 6, 7, 8, 1, 2, 3, 4}));
    EXPECT_EQ(must(decode(ktx2_file(image, "KTXswizzle\0ag01\0"sv))).rgba,
              (std::vector<std::uint8_t>{4, 2, 0, 255, 8, 6, 0, 255}));
}

TEST(Ktx2, AFileMayRunFromRightToLeft) {
    const Image image{.width = 3, .height = 1, .rgba = {1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4}};
    EXPECT_EQ(must(decode(ktx2_file(image, {"KTXorientation\0ld", 17}))).rgba,
              (std::vector<std::uint8_t>{3, 3, 3, 4, 2, 2, 2, 2, 1, 1, 1, 1}));
}

TEST(Ktx2, TheDescriptorSaysWhichColourSpaceItIs) {
    constexpr std::size_t primaries = 80 + 24 + 13;
    constexpr std::size_t transfer = primaries + 1;
    ktx::Writer writer({.format = ktx::Format::rgba16_unorm});
    std::ranges::fill(writer.image(0), std::byte{0x80});
    Bytes file(std::from_range, std::move(writer).finish());
    EXPECT_NEAR(decode_floats(file).rgba[0], 0.502, 1e-3);
    file[transfer] = std::byte{2};
    EXPECT_NEAR(decode_floats(file).rgba[0], 0.216, 1e-3);
    EXPECT_TRUE(first_diagnostic(file).contains("16-bit"));
    file = ktx2_file(testing::noise_image(1, 1));
    EXPECT_EQ(first_diagnostic(file), "");
    file[primaries] = std::byte{4};
    EXPECT_TRUE(first_diagnostic(file).contains("colour space was ignored"));
}

TEST(Ktx2, ItsMipsCanBeReadAndAreMissedIfTheyAreNot) {
    ktx::Writer writer({.width = 4, .height = 2, .levels = 2});
    std::ranges::fill(writer.image(0), std::byte{1});
    std::ranges::fill(writer.image(1), std::byte{7});
    const SharedBytes file = std::move(writer).finish();
    Diagnostics diagnostics;
    EXPECT_EQ(must(ktx::read_image(*must(open_image(file, {}, diagnostics))->mip(1))),
              testing::solid_image(2, 1, {7, 7, 7, 7}));
    EXPECT_TRUE(diagnostics.empty());
    must(decode_image(file, {}, diagnostics));
    EXPECT_EQ(diagnostics.at(0).code, codes::image_part_dropped);
}

TEST(Ktx2, PremultipliedColorsAreNotTakenForStraightOnes) {
    constexpr std::size_t descriptor_flags = 80 + 24 + 15;
    Bytes file = ktx2_file(testing::noise_image(2, 2));
    file[descriptor_flags] = std::byte{1};
    EXPECT_TRUE(failed_with(decode(file), codes::image_unsupported, "straight alpha"));
}

TEST(ImageFile, WhatIsNoImageIsNamed) {
    EXPECT_TRUE(failed_with(decode({}), codes::image_empty));
    EXPECT_TRUE(failed_with(decode(bytes_of("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n")),
                            codes::image_lfs_pointer, "git lfs pull"));
    EXPECT_TRUE(failed_with(decode(bytes_of("GIF89a")), codes::image_unsupported, "GIF"));
    EXPECT_TRUE(failed_with(decode(bytes_of("<html>Not found, sorry about that</html>")), codes::image_unsupported));
    EXPECT_TRUE(has_image_extension("art/Door.JPEG"));
    EXPECT_FALSE(has_image_extension("png"));
}

TEST(ImageFile, ABombIsRefusedWhenItIsOpened) {
    Diagnostics diagnostics;
    const auto open = [&](Bytes file, const ImageLimits& limits) {
        return open_image(SharedBytes(std::move(file)), limits, diagnostics);
    };
    EXPECT_TRUE(failed_with(open(random_png({}, 40000, 9, 1), {}), codes::image_too_large, "image_side"));
    EXPECT_TRUE(failed_with(open(random_png({}, 30000, 30000, 1), {}), codes::image_truncated, "30000x30000"));
    EXPECT_TRUE(
        failed_with(open(bytes_of("#?RGBE\n\n-Y 30000 +X 30000\n"), {}), codes::image_too_large, "image_bytes"));
    EXPECT_TRUE(failed_with(open(bytes_of("#?RGBE\n\n-Y 9000 +X 9000\n"), {}), codes::image_truncated));
    for (const Bytes& file : one_file_of_each_kind()) {
        EXPECT_TRUE(failed_with(open(file, {.image_side = 1}), codes::image_too_large));
    }
}

TEST(ImageFile, ATruncatedFileIsAnErrorUnlessOnlyItsEndMarkerIsLost) {
    for (const Bytes& file : one_file_of_each_kind()) {
        const Image whole = must(decode(file));
        for (std::size_t size = 20; size < file.size(); ++size) {
            const Result<Image> cut = decode(Bytes(file.data(), file.data() + size));
            if (cut) {
                EXPECT_TRUE(*cut == whole && size + 12 >= file.size()) << size << " of " << file.size();
            } else {
                EXPECT_TRUE(cut.error().message.contains("truncated")) << cut.error().message;
            }
        }
    }
}

TEST(ImageFile, ADamagedFileGivesAnImageOrAnError) {
    testing::Random random(1);
    for (const Bytes& clean : one_file_of_each_kind()) {
        int refused = 0;
        for (int trial = 0; trial < 300; ++trial) {
            Bytes file = clean;
            file[random.below(file.size())] = static_cast<std::byte>(random.bits());
            const Result<Image> image = decode(std::move(file), {.image_side = 512});
            refused += image ? 0 : 1;
            EXPECT_TRUE(image ? !image->rgba.empty() : !image.error().code.empty());
        }
        EXPECT_GT(refused, 0);
    }
}

TEST(ImageFile, RowsCanBeReadInPiecesAndAgain) {
    for (const Bytes& file : one_file_of_each_kind()) {
        Diagnostics diagnostics;
        const auto rows = must(open_image(SharedBytes(file), {}, diagnostics));
        const std::size_t row_bytes = rows->info().row_bytes();
        Bytes whole(row_bytes * rows->info().height);
        must(rows->read(std::span(whole).first(row_bytes)));
        rows->rewind();
        must(rows->read(whole));
        rows->rewind();
        Bytes pieces(whole.size());
        for (std::size_t at = 0; at < pieces.size(); at += row_bytes) {
            must(rows->read(std::span(pieces).subspan(at, row_bytes)));
        }
        EXPECT_EQ(pieces, whole);
    }
}

/// Its file is too large to hold, since zeros follow `start`.
ImageBytes on_disk(const testing::TempFolder& folder, const Bytes& start) {
    folder.write("image", start);
    std::filesystem::resize_file(folder / "image", std::max(start.size(), ImageBytes::most_held_bytes + 1));
    return must(ImageBytes::open(folder / "image"));
}

Result<Image> decode_stream(const ImageBytes& file) {
    Diagnostics diagnostics;
    GALLEY_TRY_ASSIGN(const auto rows, open_image(file, {}, diagnostics));
    return ktx::read_image(*rows);
}

TEST(ImageStream, AFileOnTheDiskDecodesAsItsBytesDo) {
    const Image noise = testing::noise_image(600, 500);
    Bytes tga = Tga{.bits = 32, .descriptor = 8}.file();
    std::memcpy(&tga[12], std::array<std::uint16_t, 2>{600, 500}.data(), 4);
    tga.append_range(std::as_bytes(std::span(noise.rgba)));
    Bytes radiance = bytes_of("#?RGBE\n\n-Y 500 +X 600\n");
    const Image photo = testing::photo_image(600, 500);
    radiance.append_range(std::as_bytes(std::span(photo.rgba)));
    const testing::TempFolder folder;
    for (const Bytes& file :
         {must(write_png(noise)), random_png({.color = 6, .interlaced = true}, 600, 500), testing::jpeg_file(noise),
          testing::jpeg_file(noise, {.progressive = true}), webp_file(testing::noise_image(9, 9)), tga, radiance,
          exr_file(float_ramp(400, 300), {.compression = Imf::NO_COMPRESSION}),
          ktx2_file(testing::solid_image(2100, 2000, {1, 2, 3, 4}))}) {
        const ImageBytes stream = on_disk(folder, file);
        EXPECT_EQ(stream.held_bytes(), 0);
        EXPECT_TRUE(must(decode_stream(stream)) == must(decode(file))) << as_text(file).substr(1, 3);
    }
}

std::uint64_t bytes_read_by_process() {
    std::string label;
    std::uint64_t count = 0;
    std::ifstream("/proc/self/io") >> label >> count;
    return count;
}

TEST(ImageStream, RowsStoredBottomFirstAreNotEachReadFromTheDisk) {
    if (!std::filesystem::exists("/proc/self/io")) GTEST_SKIP() << "the kernel does not count reads";
    Bytes tga = Tga{.bits = 32, .descriptor = 8}.file();
    std::memcpy(&tga[12], std::array<std::uint16_t, 2>{512, 2048}.data(), 4);
    const Image noise = testing::noise_image(512, 2048);
    tga.append_range(std::as_bytes(std::span(noise.rgba)));
    const testing::TempFolder folder;
    const ImageBytes stream = on_disk(folder, tga);
    const std::uint64_t before = bytes_read_by_process();
    EXPECT_TRUE(must(decode_stream(stream)) == must(decode(tga)));
    EXPECT_LT(bytes_read_by_process() - before, 4 * tga.size());
}

TEST(ImageStream, AFileThatChangesOnceItIsOpenIsAnError) {
    const testing::TempFolder folder;
    const ImageBytes stream = on_disk(folder, must(write_png(testing::noise_image(600, 500))));
    EXPECT_EQ(stream.hash(), hash_bytes(must(read_file(folder / "image"))));
    std::fstream(folder / "image").seekp(600'000) << "changed";
    EXPECT_TRUE(failed_with(decode_stream(stream), codes::file_unreadable, "changed"));
    std::filesystem::resize_file(folder / "image", 1000);
    EXPECT_TRUE(failed_with(decode_stream(stream), codes::file_unreadable, "changed"));
}

TEST(ImageCorpus, EveryPngDecodesAsLibpngDoesAndEveryOtherImageDecodes) {
    GALLEY_SKIP_WITHOUT_CORPUS();
    int decoded = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(testing::corpus())) {
        const std::string name = entry.path().string();
        // The validator's images are broken on purpose.
        if (!has_image_extension(name) || name.contains("/validator/")) continue;
        const Bytes file(std::from_range, must(read_file(entry.path())));
        const Result<Image> image = decode(file);
        if (!image && image.error().code == codes::ktx_unsupported) continue;
        ASSERT_TRUE(image) << name << ": " << image.error().message;
        EXPECT_TRUE(!as_text(file).starts_with("\x89PNG") || *image == decode_with_libpng(file)) << name;
        ++decoded;
    }
    EXPECT_GT(decoded, 100);
}

}  // namespace
}  // namespace galley::interchange
