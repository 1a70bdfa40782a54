#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstring>

#include "basis/huffman.hpp"
#include "file_header.hpp"
#include "galley/core/file.hpp"
#include "galley/ktx/codes.hpp"
#include "galley/ktx/decode.hpp"
#include "galley/ktx/etc1s.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/random.hpp"

namespace galley::ktx {
namespace {

using testing::failed_with;
using testing::must;
using testing::psnr_db;
using enum BasisChannels;

constexpr GpuFormats desktop{.bc7 = true, .bc5 = true, .bc4 = true};
constexpr std::array all_gpus{GpuFormats{}, desktop, GpuFormats{.astc = true}, GpuFormats{.etc2 = true}};

/// Random codebooks, and blocks that repeat their neighbours often enough to need every kind of symbol.
struct Etc1sTexture {
    explicit Etc1sTexture(const Layout& shape, std::uint32_t entries = 40, std::uint32_t tables = 8) : layout(shape) {
        testing::Random random(entries);
        const auto five_bits = [&] { return static_cast<std::uint8_t>(random.below(32)); };
        for (std::uint32_t i = 0; i < entries; ++i) {
            codebooks.endpoints.push_back({.color = {five_bits(), five_bits(), five_bits()},
                                           .table = static_cast<std::uint8_t>(random.below(tables))});
            // Some use only part of the four values.
            constexpr std::array<std::uint32_t, 4> masks{~0u, 0x55555555, 0xAAAAAAAA, 0};
            codebooks.selectors.push_back((static_cast<std::uint32_t>(random.bits()) & masks[i % 4]) ^
                                          masks[i / 4 % 4]);
        }
        const auto entry = [&] { return static_cast<std::uint16_t>(random.below(entries)); };
        const std::size_t count = layout.total_bytes() / 8 * etc1s_slice_count(layout.channels);
        while (blocks.size() < count) {
            Etc1sBlock block{.endpoint = entry(), .selector = entry()};
            const std::size_t back = 1 + random.below(2) * ((layout.width + 3) / 4 - random.below(2));
            if (back <= blocks.size() && random.below(2) == 0) block.endpoint = blocks[blocks.size() - back].endpoint;
            blocks.insert(blocks.end(),
                          random.below(16) == 0 ? random.below(std::min<std::size_t>(count / 8 + 1, 400)) : 1, block);
        }
        blocks.resize(count);
    }

    [[nodiscard]] SharedBytes file() const { return write_etc1s(layout, codebooks, blocks); }

    /// The next image of `rest`, by the definition of ETC1S.
    [[nodiscard]] Image take_image(std::uint32_t level, std::span<const Etc1sBlock>& rest) const {
        const std::size_t count = layout.image_bytes(level) / 8;
        const std::uint32_t width = layout.level_width(level);
        const std::span slices = rest.first(count * etc1s_slice_count(layout.channels));
        rest = rest.subspan(slices.size());
        return testing::painted_image(width, layout.level_height(level), [&](std::uint32_t x, std::uint32_t y) {
            const auto value = [&](std::size_t slice, std::size_t channel) {
                const Etc1sBlock block = slices[slice * count + std::size_t{y / 4} * ((width + 3) / 4) + x / 4];
                const std::uint32_t selector = codebooks.selectors[block.selector] >> (y % 4 * 8 + x % 4 * 2) & 3;
                return static_cast<std::uint8_t>(codebooks.endpoints[block.endpoint].value(channel, selector));
            };
            return testing::Rgba{value(0, 0), value(0, 1), value(0, 2),
                                 slices.size() > count ? value(1, 1) : std::uint8_t{255}};
        });
    }

    Layout layout;
    Etc1sCodebooks codebooks;
    std::vector<Etc1sBlock> blocks;
};

int eac_value(std::uint64_t word, std::uint32_t texel) {
    const int modifier = eac_modifiers[word >> 48 & 15][word >> (45 - 3 * texel) & 7];
    return std::clamp(static_cast<int>(word >> 56) + static_cast<int>(word >> 52 & 15) * modifier, 0, 255);
}

/// For a differential block whose halves are alike.
int etc2_value(std::uint64_t word, std::uint32_t texel, std::uint32_t channel) {
    EXPECT_EQ(word >> 32 & 0x07070703, 2);
    const std::array<int, 4>& modifiers = etc1_modifiers[word >> 37 & 7];
    const int size = modifiers[2 + (word >> texel & 1)];
    const int base = etc1_expand(static_cast<int>(word >> (59 - 8 * channel) & 31));
    return std::clamp(base + ((word >> (16 + texel) & 1) != 0 ? -size : size), 0, 255);
}

/// The top level as a GPU would sample it. Several images must be whole blocks high.
Image sampled(const Texture& texture) {
    const Layout& layout = texture.layout();
    if (check_decodable(layout.format)) return must(decode_level(texture));
    return testing::painted_image(layout.width, layout.height * layout.images(), [&](std::uint32_t x, std::uint32_t y) {
        const std::size_t size = describe(layout.format).block_bytes;
        std::array<std::uint64_t, 2> words{};
        std::memcpy(words.data(), &texture.level(0).span()[(y / 4 * ((layout.width + 3) / 4) + x / 4) * size], size);
        const std::uint64_t first = std::byteswap(words[0]);
        const std::uint64_t last = std::byteswap(words[size / 8 - 1]);
        const std::uint32_t texel = x % 4 * 4 + y % 4;
        const auto rgba8 = [](auto... values) { return testing::Rgba{static_cast<std::uint8_t>(values)...}; };
        if (layout.format == Format::eac_rg11_unorm) {
            return rgba8(eac_value(first, texel), eac_value(last, texel), 0, 255);
        }
        return rgba8(etc2_value(last, texel, 0), etc2_value(last, texel, 1), etc2_value(last, texel, 2),
                     size == 16 ? eac_value(first, texel) : 255);
    });
}

SharedBytes corpus_file(const std::string& name) {
    return must(read_file(testing::corpus() / "ktx2" / (name + ".ktx2")));
}

TEST(Huffman, SymbolsOfAnySkewComeBack) {
    // Doubling counts would need codes far longer than 16 bits.
    std::vector<std::uint32_t> skewed(3000, 1);
    for (std::uint32_t i = 0; i < 30; ++i) skewed[7UL * i] = 1u << i;
    std::fill_n(skewed.begin() + 500, 400, 0);
    for (const std::vector<std::uint32_t>& counts : {skewed, {0, 0, 5}, std::vector<std::uint32_t>(16383, 1)}) {
        const HuffmanEncoder encoder(counts);
        BitWriter writer;
        encoder.write_table(writer);
        for (std::size_t symbol = 0; symbol < counts.size(); ++symbol) {
            if (counts[symbol] != 0) encoder.encode(writer, symbol);
        }
        const Bytes bytes = std::move(writer).finish();
        BitReader reader(bytes);
        const HuffmanDecoder decoder = must(HuffmanDecoder::read(reader, 16383));
        for (std::size_t symbol = 0; symbol < counts.size(); ++symbol) {
            if (counts[symbol] == 0) continue;
            ASSERT_EQ(decoder.decode(reader), symbol);
        }
        EXPECT_FALSE(reader.overran());
    }
}

TEST(Etc1s, WhatIsWrittenDecodesExactly) {
    for (const Etc1sTexture& source : {
             Etc1sTexture({.format = Format::etc1s_srgb, .channels = rgb}, 1),
             Etc1sTexture({.format = Format::etc1s_srgb, .width = 250, .height = 130, .levels = 8}, 900),
             Etc1sTexture({.format = Format::etc1s_unorm, .width = 3, .height = 77, .layers = 3, .channels = rrrg}),
             Etc1sTexture({.format = Format::etc1s_unorm,
                           .width = 20,
                           .height = 20,
                           .levels = 3,
                           .layers = 2,
                           .faces = 6,
                           .channels = rrr}),
         }) {
        const SharedBytes file = source.file();
        ASSERT_EQ(must(read_layout(file)), source.layout);
        const Texture texture = must(Texture::read(file));
        EXPECT_EQ(texture.layout().format, is_srgb(source.layout.format) ? Format::rgba8_srgb : Format::rgba8_unorm);
        std::span rest(source.blocks);
        for (std::uint32_t level = 0; level < source.layout.levels; ++level) {
            for (std::uint32_t index = 0; index < source.layout.images(); ++index) {
                const Image expected = source.take_image(level, rest);
                EXPECT_TRUE(std::ranges::equal(texture.image(level, index), std::as_bytes(std::span(expected.rgba))));
            }
        }
    }
}

TEST(Basis, TheBestFormatOfTheGpuIsChosen) {
    using enum Format;
    constexpr GpuFormats phone{.astc = true, .etc2 = true};
    EXPECT_EQ(transcode_target(uastc_srgb, rgba, {.bc7 = true, .astc = true}), bc7_srgb);
    EXPECT_EQ(transcode_target(uastc_unorm, rg, desktop), bc5_unorm);
    EXPECT_EQ(transcode_target(etc1s_unorm, rrr, desktop), bc4_unorm);
    EXPECT_EQ(transcode_target(etc1s_srgb, rrr, desktop), bc7_srgb);
    EXPECT_EQ(transcode_target(uastc_unorm, rgb, phone), astc_4x4_unorm);
    EXPECT_EQ(transcode_target(etc1s_unorm, rrrg, phone), eac_rg11_unorm);
    EXPECT_EQ(transcode_target(uastc_unorm, rrrg, phone), rgba8_unorm);
    EXPECT_EQ(transcode_target(etc1s_srgb, rgb, {.etc2 = true}), etc2_rgb_srgb);
    EXPECT_EQ(transcode_target(etc1s_srgb, rgba, {.etc2 = true}), etc2_rgba_srgb);
    EXPECT_EQ(transcode_target(etc1s_srgb, rgba, {}), rgba8_srgb);
}

TEST(Etc1s, EveryTargetShowsTheSamePicture) {
    // Each image is one block, which has no neighbours to tint it.
    for (const auto& [channels, compared] : {std::pair{rgb, 4}, {rgba, 4}, {rrr, 1}, {rrrg, 2}}) {
        const SharedBytes file =
            Etc1sTexture({.format = Format::etc1s_unorm, .width = 3, .height = 4, .layers = 600, .channels = channels},
                         200, 4)
                .file();
        const Image exact = sampled(must(Texture::read_for({}, file)));
        for (const GpuFormats& gpu : all_gpus) {
            const Texture texture = must(Texture::read_for(gpu, file));
            const Image image = sampled(texture);
            SCOPED_TRACE(to_string(texture.layout().format));
            EXPECT_GT(psnr_db(image, exact, compared), texture.layout().format == Format::etc2_rgb_unorm ? 99 : 43);
            for (std::size_t alpha = 3; alpha < exact.rgba.size(); alpha += 4) {
                if (exact.rgba[alpha] % 255 != 0) continue;
                ASSERT_EQ(image.rgba[alpha], exact.rgba[alpha]);
            }
        }
    }
}

TEST(Etc1s, Bc7SmoothsTheStepsOfHueInAGradient) {
    // Red and blue rise by 12 and 4 a texel, which one block can only show as 8 in both.
    Etc1sCodebooks codebooks{.selectors = {0xE4E4E4E4}};
    std::vector<Etc1sBlock> blocks;
    for (std::uint8_t x = 0; x < 5; ++x) {
        const auto level = [x](int first, int step) { return static_cast<std::uint8_t>(first + step * x); };
        codebooks.endpoints.push_back({.color = {level(3, 6), level(6, 4), level(8, 2)}, .table = 1});
        blocks.push_back({.endpoint = x});
    }
    const SharedBytes file =
        write_etc1s({.format = Format::etc1s_srgb, .width = 20, .height = 4, .channels = rgb}, codebooks, blocks);
    const auto step_of_hue = [&](const GpuFormats& gpu) {
        const Image image = sampled(must(Texture::read_for(gpu, file)));
        const auto hue = [&](std::uint32_t x) { return image.texel(x, 0)[0] - image.texel(x, 0)[2]; };
        return std::abs(hue(8) - hue(7));
    };
    EXPECT_GT(step_of_hue({}), 30);
    EXPECT_LT(step_of_hue(desktop), step_of_hue({}) * 2 / 3);
}

TEST(Etc1s, Bc7KeepsPlainBlocksExactAmongAnyNeighbours) {
    Etc1sTexture source({.format = Format::etc1s_srgb, .width = 150, .height = 120}, 2000);
    for (Etc1sSelector& selector : source.codebooks.selectors) selector = selector % 4 * 0x55555555;
    const SharedBytes file = source.file();
    EXPECT_TRUE(sampled(must(Texture::read_for(desktop, file))) == sampled(must(Texture::read(file))));
}

TEST(Etc1s, Bc7IsTheSameOnEveryInstructionSet) {
    const SharedBytes file =
        Etc1sTexture({.format = Format::etc1s_srgb, .width = 150, .height = 50, .channels = rgba}, 900).file();
    const Texture expected = must(Texture::read_for(desktop, file));
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        EXPECT_TRUE(std::ranges::equal(must(Texture::read_for(desktop, file)).level(0), expected.level(0)));
    }
    hwy::SetSupportedTargetsForTest(0);
}

TEST(Basis, ASecondChannelIsSampledInGreen) {
    const SharedBytes file =
        Etc1sTexture({.format = Format::etc1s_unorm, .width = 8, .height = 8, .channels = rrrg}).file();
    const testing::Rgba stored = testing::texel_of(sampled(must(Texture::read(file))), 5, 6);
    EXPECT_EQ(testing::texel_of(sampled(must(Texture::read_for({}, file))), 5, 6),
              (testing::Rgba{stored[0], stored[3], 0, 255}));
}

TEST(Decode, DecompressingKeepsEveryLevelAndTheColourSpace) {
    const SharedBytes file =
        Etc1sTexture({.format = Format::etc1s_srgb, .width = 9, .height = 6, .levels = 4, .layers = 2}).file();
    const Texture astc = must(Texture::read_for({.astc = true}, file));
    const Texture plain = must(decompress(astc));
    EXPECT_EQ(plain.layout(), must(Texture::read(file)).layout());
    for (std::uint32_t level = 0; level < 4; ++level) {
        EXPECT_EQ(must(decode_level(plain, level)), must(decode_level(astc, level)));
    }
    EXPECT_TRUE(failed_with(decompress(must(Texture::read_for({.etc2 = true}, file))), codes::ktx_unsupported));
}

Bytes small_etc1s_file() {
    const SharedBytes file =
        Etc1sTexture({.format = Format::etc1s_srgb, .width = 37, .height = 22, .levels = 3}, 20).file();
    return {file.begin(), file.end()};
}

TEST(Etc1s, EveryTruncationIsRefused) {
    const Bytes file = small_etc1s_file();
    for (std::size_t size = 12; size < file.size(); ++size) {
        EXPECT_TRUE(
            failed_with(Texture::read(SharedBytes(Bytes(file.data(), file.data() + size))), codes::ktx_truncated));
    }
}

TEST(Etc1s, ASliceThatEndsEarlyIsRefused) {
    const Bytes clean = small_etc1s_file();
    FileHeader header;
    std::memcpy(&header, clean.data(), sizeof header);
    // The length of the top level's first slice.
    const std::size_t field = header.global_data_offset + 28;
    for (auto length = std::to_integer<int>(clean[field]); length-- > 0;) {
        Bytes file = clean;
        file[field] = static_cast<std::byte>(length);
        EXPECT_TRUE(failed_with(Texture::read(SharedBytes(std::move(file))), codes::ktx_malformed, "level 0"));
    }
}

TEST(Etc1s, ADamagedFileIsRefusedOrStaysInBounds) {
    const Bytes clean = small_etc1s_file();
    testing::Random random(1);
    int refused = 0;
    for (std::size_t trial = 0; trial < 6000; ++trial) {
        Bytes file = clean;
        for (std::size_t n = 0; n <= trial % 3; ++n) file[random.below(file.size())] ^= std::byte{1} << random.below(8);
        const auto texture = Texture::read_for(all_gpus[trial % 4], SharedBytes(std::move(file)), 1 << 20);
        if (texture) {
            EXPECT_EQ(texture->level(0).size(), texture->layout().image_bytes(0) * texture->layout().images());
        } else {
            ++refused;
        }
    }
    EXPECT_GT(refused, 2000);
}

TEST(Etc1s, VideosAndBombsAreRefused) {
    Bytes file = small_etc1s_file();
    EXPECT_TRUE(failed_with(Texture::read(SharedBytes(file), 1000), codes::ktx_too_large));
    FileHeader header;
    std::memcpy(&header, file.data(), sizeof header);
    file[header.global_data_offset + 20] = std::byte{2};
    EXPECT_TRUE(failed_with(Texture::read(SharedBytes(file)), codes::ktx_unsupported, "video"));
}

TEST(Uastc, AnInvalidBlockIsAnError) {
    Writer writer({.format = Format::uastc_unorm, .width = 4, .height = 4, .channels = rgb});
    // The reserved mode.
    std::ranges::fill(writer.image(0), std::byte{0x45});
    const SharedBytes file = std::move(writer).finish();
    for (const GpuFormats& gpu : all_gpus) {
        EXPECT_TRUE(failed_with(Texture::read_for(gpu, file), codes::ktx_malformed, "level 0"));
    }
}

TEST(BasisCorpus, Rgba8IsThatOfTheReferenceTranscoder) {
    GALLEY_SKIP_WITHOUT_CORPUS();
    for (const auto& [stored, reference] : {std::pair{"BLZE", "BLZE"}, {"UASTC", "UASTC"}, {"UASTC_ZSTD_9", "UASTC"}}) {
        const Texture ours = must(Texture::read(corpus_file(formatted("layouts/valid_R8G8B8A8_SRGB_2D_{}", stored))));
        const Texture theirs =
            must(Texture::read(corpus_file(formatted("transcoded/output_R8G8B8A8_SRGB_2D_{}_to_rgba8", reference))));
        EXPECT_EQ(ours.layout(), theirs.layout());
        EXPECT_EQ(sampled(ours), sampled(theirs)) << stored;
    }
}

TEST(BasisCorpus, ANormalMapOfTwoSlicesBecomesBc5) {
    GALLEY_SKIP_WITHOUT_CORPUS();
    const SharedBytes file = corpus_file("samples/etc1s_Iron_Bars_001_normal");
    const Texture texture = must(Texture::read_for(desktop, file));
    EXPECT_EQ(texture.layout(), (Layout{.format = Format::bc5_unorm, .width = 1024, .height = 1024, .levels = 11}));
    EXPECT_GT(psnr_db(must(decode_level(texture, 2)), must(decode_level(must(Texture::read_for({}, file)), 2)), 2), 43);
}

}  // namespace
}  // namespace galley::ktx
