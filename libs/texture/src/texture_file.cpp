#include "texture_file.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <zstd.h>

#include <cstring>

#include "galley/texture/bc6h_encoder.hpp"
#include "galley/texture/uastc_encoder.hpp"
#include "mips/coverage.hpp"
#include "rgb9e5.hpp"
#include "run_apart.hpp"
#include "uastc_reuse.hpp"

namespace galley::texture {
namespace {

/// A level is compressed in frames of this size, so that several threads can share a large one.
constexpr std::size_t zstd_frame_bytes = 1 << 20;

std::span<const float> floats_in(const StripTexels& strip) {
    return {reinterpret_cast<const float*>(strip.bytes.data()), strip.bytes.size() / sizeof(float)};
}

Etc1sOptions etc1s_options(const Recipe& recipe) {
    const TextureSettings& settings = recipe.settings;
    using enum Etc1sMetric;
    constexpr std::array metric_of_usage{color, normal, data, data, color};
    return {.quality = settings.etc1s_quality,
            .effort = settings.quality,
            .metric = metric_of_usage[std::to_underlying(settings.usage)],
            .alpha_cutoff = recipe.conditioning.cutoff};
}

UastcOptions uastc_options(const Recipe& recipe) {
    UastcOptions options{.quality = recipe.settings.quality};
    if (recipe.stored_channels == 1) options.channels = UastcChannels::red;
    if (recipe.stored_channels == 2) options.channels = UastcChannels::red_green;
    return options;
}

std::uint64_t encode_compressible_uastc(const PixelView& pixels, const UastcOptions& options,
                                        std::span<std::byte> blocks) {
    const std::uint64_t error = encode_uastc(pixels, options, blocks);
    if (options.quality != Quality::normal) return error;
    // A mask's texels are grey, and its error is that of one channel.
    return error + reuse_uastc_blocks(pixels, blocks) / (options.channels == UastcChannels::red ? 3 : 1);
}

/// Each frame is written to a place of its own, and then they close up.
Bytes zstd_frames(std::span<const std::byte> bytes, Quality quality) {
    constexpr std::array efforts{1, 6, 15};
    const std::size_t room = ZSTD_compressBound(std::min(bytes.size(), zstd_frame_bytes));
    std::vector<std::size_t> sizes((bytes.size() + zstd_frame_bytes - 1) / zstd_frame_bytes);
    Bytes frames(sizes.size() * room);
    tbb::parallel_for(std::size_t{0}, sizes.size(), [&](std::size_t i) {
        const std::span rest = bytes.subspan(i * zstd_frame_bytes);
        sizes[i] = ZSTD_compress(&frames[i * room], room, rest.data(), std::min(rest.size(), zstd_frame_bytes),
                                 efforts[std::to_underlying(quality)]);
        // With this much room, it can only have run out of memory.
        if (ZSTD_isError(sizes[i]) != 0) throw std::bad_alloc();
    });
    std::size_t end = 0;
    for (std::size_t i = 0; i < sizes.size(); end += sizes[i++]) {
        std::memmove(&frames[end], &frames[i * room], sizes[i]);
    }
    frames.resize(end);
    return frames;
}

std::vector<Bytes> zstd_levels(const ktx::Writer& blocks, const ktx::Layout& layout, Quality quality) {
    std::vector<Bytes> levels(layout.levels);
    tbb::parallel_for(0u, layout.levels, [&](std::uint32_t level) {
        levels[level] = zstd_frames({blocks.image(level).data(), layout.image_bytes(level) * layout.images()}, quality);
    });
    return levels;
}

}  // namespace

TextureFile::TextureFile(const Recipe& recipe) : recipe_(recipe) {
    if (recipe.encoding == Encoding::etc1s) {
        etc1s_.emplace(recipe.layout, etc1s_options(recipe));
    } else {
        writer_.emplace(recipe.layout);
    }
}

void TextureFile::add(const StripTexels& strip) {
    const ktx::Format format = recipe_.layout.format;
    const ktx::PixelRows texels{.bytes = {reinterpret_cast<std::uint8_t*>(strip.bytes.data()), strip.bytes.size()},
                                .width = recipe_.layout.level_width(strip.level),
                                .height = strip.rows,
                                .stride_bytes = strip.bytes.size() / strip.rows};
    const PixelView pixels{
        .bytes = texels.bytes, .width = texels.width, .height = texels.height, .stride_bytes = texels.stride_bytes};
    if (etc1s_) etc1s_->set_rows(strip.level, strip.image, strip.first_row, pixels);
    if (!writer_) return;
    const std::span blocks = writer_->image(strip.level, strip.image)
                                 .subspan(ktx::image_bytes(format, pixels.width, strip.first_row),
                                          ktx::image_bytes(format, pixels.width, pixels.height));
    const BlockCodec codec{.format = format, .encode = [&](const PixelView& from, std::span<std::byte> to) {
                               return encode(strip, from, to);
                           }};
    const std::uint64_t error = strip.holds_coverage && ktx::is_compressed(format)
                                    ? encode_cutout(texels, recipe_.conditioning.cutoff, codec, blocks)
                                    : encode(strip, pixels, blocks);
    if (strip.level == 0) top_level_error_ += error;
}

std::uint64_t TextureFile::encode(const StripTexels& strip, const PixelView& pixels,
                                  std::span<std::byte> blocks) const {
    const BlockOptions options{.quality = recipe_.settings.quality};
    switch (recipe_.encoding) {
        case Encoding::bc7:
            return encode_bc7(pixels, options, blocks);
        case Encoding::bc5:
            return encode_bc5(pixels, options, blocks);
        case Encoding::bc4:
            return encode_bc4(pixels, options, blocks);
        case Encoding::bc6h:
            return encode_bc6h(floats_in(strip), pixels.width, pixels.height, options, blocks);
        case Encoding::rgb9e5:
            return encode_rgb9e5(floats_in(strip), blocks);
        case Encoding::astc:
            return encode_astc_4x4(pixels, uastc_options(recipe_), blocks);
        case Encoding::uastc:
            return encode_compressible_uastc(pixels, uastc_options(recipe_), blocks);
        default:
            std::ranges::copy(strip.bytes, blocks.begin());
            return 0;
    }
}

Result<CookedTexture> TextureFile::finish(const Survey& survey, const std::stop_token& stop) && {
    CookedTexture cooked{.layout = recipe_.layout, .dropped_channels = recipe_.drops_channels(survey)};
    if (etc1s_) {
        GALLEY_TRY_ASSIGN(const EncodedEtc1s encoded, std::move(*etc1s_).finish(stop));
        cooked.ktx2 = encoded.ktx2;
        cooked.layout = encoded.layout;
        top_level_error_ = encoded.squared_error;
    } else if (writer_ && recipe_.encoding == Encoding::uastc) {
        if (cooked.layout.channels == ktx::BasisChannels::rgba && survey.least_alpha == 255) {
            cooked.layout.channels = ktx::BasisChannels::rgb;
        }
        std::vector<Bytes> levels;
        run_apart([&] { levels = zstd_levels(*writer_, cooked.layout, recipe_.settings.quality); });
        writer_.reset();
        cooked.ktx2 = ktx::write_supercompressed(cooked.layout, levels);
    } else if (writer_) {
        cooked.ktx2 = std::move(*writer_).finish();
    }
    cooked.psnr_db = recipe_.psnr_db(survey, top_level_error_);
    return cooked;
}

std::uint64_t TextureFile::estimate_peak_bytes(const Recipe& recipe) {
    if (recipe.encoding == Encoding::etc1s) {
        return Etc1sEncoder::estimate_peak_bytes(recipe.layout, etc1s_options(recipe));
    }
    // UASTC's frames are there beside its blocks, and then beside the file.
    return recipe.layout.total_bytes() * (recipe.encoding == Encoding::uastc ? 2 : 1);
}

}  // namespace galley::texture
