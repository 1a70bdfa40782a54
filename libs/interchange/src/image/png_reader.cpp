// PNG, from the W3C specification. zlib-ng inflates and PngBand unfilters, which together are about three times as
// fast as libpng, and decoding PNG is what bounds a cook.
//
// An interlaced file stores seven passes one after another, and a row has texels from up to four of them. Each pass
// gets its own place in the deflate stream. Finding those inflates half of the file twice, and saves holding the image.
#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <optional>

#include "image/file_rows.hpp"
#include "image/png_band.hpp"
#include "image/png_chunks.hpp"

namespace galley::interchange {
namespace {

constexpr std::uint32_t opaque = 0xFF000000;
/// No deflate stream expands by more.
constexpr std::uint64_t max_deflate_ratio = 1032;

/// The texels of an interlacing pass: every `step`th from `first`, across and down.
struct Pass {
    std::uint32_t first_x, first_y, step_x, step_y;
};

// NOLINTBEGIN(modernize-use-designated-initializers): a table
constexpr std::array<Pass, 7> adam7{
    {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}}};
constexpr std::array<Pass, 1> not_interlaced{{{0, 0, 1, 1}}};
// NOLINTEND(modernize-use-designated-initializers)

/// How far the reading of one pass has come.
struct PassRows {
    Pass pass;
    std::uint32_t width;
    std::uint32_t height;
    PngData data;
    PngBand high_bytes;
    PngBand low_bytes;
};

/// Zero if PNG does not allow this depth for the colour type.
std::uint32_t channel_count(PngColor color, std::uint32_t depth) {
    if (!std::has_single_bit(depth) || depth > 16) return 0;
    if (color == PngColor::grey) return 1;
    if (color == PngColor::palette) return depth <= 8 ? 1 : 0;
    if (depth < 8) return 0;
    if (color == PngColor::grey_alpha) return 2;
    if (color == PngColor::rgb) return 3;
    return color == PngColor::rgba ? 4 : 0;
}

class PngRows final : public FileRows {
public:
    using FileRows::FileRows;

    Result<> open(Diagnostics& diagnostics) override {
        GALLEY_TRY_ASSIGN(PngChunk chunk, PngChunk::at(file_, png_signature.size()));
        GALLEY_TRY(read_header(chunk));
        while (true) {
            first_data_chunk_ = chunk.end();
            GALLEY_TRY_ASSIGN(chunk, PngChunk::at(file_, chunk.end()));
            if (chunk.type == "IDAT") break;
            GALLEY_TRY(read_chunk(chunk, diagnostics));
        }
        if (color_ == PngColor::palette && !has_palette_) return damaged_image("PNG", "it has no palette");
        if (depth_ == 16) report_rounding(diagnostics);
        info_.decoder_bytes = info_.row_bytes() * PngBand::rows * (interlaced_ ? 10 : 4);
        return {};
    }

    [[nodiscard]] std::uint64_t least_file_bytes() const override {
        return stored_row_bytes(info_.width) / 2 * info_.height / max_deflate_ratio;
    }

private:
    Result<> read_header(const PngChunk& chunk) {
        if (chunk.type == "CgBI") {
            return fail(codes::image_unsupported, "the file is Xcode's own variant of PNG; use the original image");
        }
        if (chunk.type != "IHDR" || chunk.size != 13) return damaged_image("PNG", "it has no header");
        GALLEY_TRY_ASSIGN(const FileData data, chunk.data(file_));
        info_.width = big_endian(data);
        info_.height = big_endian(data.subspan(4));
        depth_ = data[8];
        color_ = static_cast<PngColor>(data[9]);
        channels_ = channel_count(color_, depth_);
        interlaced_ = data[12] == 1;
        if (channels_ == 0 || data[10] != 0 || data[11] != 0 || data[12] > 1) {
            return damaged_image("PNG", "its header names no kind of image that PNG defines");
        }
        info_.has_alpha = channels_ % 2 == 0;
        colors_.fill(opaque);
        if (color_ == PngColor::grey && is_indexed()) {
            const std::uint32_t white = (1u << depth_) - 1;
            for (std::uint32_t i = 0; i <= white; ++i) colors_[i] |= i * 255 / white * 0x010101;
        }
        return {};
    }

    Result<> read_chunk(const PngChunk& chunk, Diagnostics& diagnostics) {
        if (chunk.type == "PLTE" || chunk.type == "tRNS") {
            GALLEY_TRY_ASSIGN(const FileData data, chunk.data(file_));
            if (chunk.type == "tRNS") {
                read_transparency(data);
            } else if (color_ == PngColor::palette) {
                read_palette(data);
            }
        } else if (chunk.type == "acTL") {
            warn(diagnostics, codes::image_part_dropped, "the PNG is animated; only its still image was read");
        } else if (chunk.is_critical()) {
            return damaged_image("PNG", chunk.type == "IEND" ? "it has no image data" : "it has an unknown chunk");
        }
        return {};
    }

    /// An index past the palette's end is opaque black, as the specification asks.
    void read_palette(FileData rgb) {
        has_palette_ = true;
        for (std::size_t i = 0; i < std::min(rgb.size() / 3, colors_.size()); ++i) {
            std::memcpy(&colors_[i], &rgb[3 * i], 3);
        }
    }

    void read_transparency(FileData data) {
        if (color_ == PngColor::palette) {
            for (std::size_t i = 0; i < std::min(data.size(), colors_.size()); ++i) {
                colors_[i] = (colors_[i] & ~opaque) | std::uint32_t{data[i]} << 24;
            }
        } else if (channels_ % 2 == 0 || data.size() != std::size_t{2} * channels_) {
            return;
        } else if (is_indexed()) {
            colors_[data[1]] &= ~opaque;
        } else {
            const auto key = [&](std::size_t byte) -> std::uint32_t {
                return channels_ == 1 ? data[byte] * 0x010101 : data[byte] | data[2 + byte] << 8 | data[4 + byte] << 16;
            };
            clear_color_ = depth_ == 16 ? std::pair(key(0), key(1)) : std::pair(key(1), 0u);
        }
        info_.has_alpha = true;
    }

    /// Whether values are looked up in `colors_`.
    [[nodiscard]] bool is_indexed() const { return color_ == PngColor::palette || depth_ < 8; }

    /// With the byte that gives the filter.
    [[nodiscard]] std::size_t stored_row_bytes(std::size_t width) const {
        return 1 + (width * channels_ * depth_ + 7) / 8;
    }

    Result<> start() override {
        passes_.clear();
        stored_.resize(stored_row_bytes(info_.width) * PngBand::rows + PngBand::overread_bytes);
        PngData data(file_, first_data_chunk_);
        for (const Pass& pass : interlaced_ ? std::span<const Pass>(adam7) : not_interlaced) {
            const std::uint32_t width = (info_.width + pass.step_x - 1 - pass.first_x) / pass.step_x;
            const std::uint32_t height = (info_.height + pass.step_y - 1 - pass.first_y) / pass.step_y;
            if (width == 0 || height == 0) continue;
            if (!passes_.empty()) GALLEY_TRY(data.skip(stored_row_bytes(passes_.back().width) * passes_.back().height));
            passes_.emplace_back(pass, width, height, data, band_for(width, 0),
                                 depth_ == 16 ? band_for(width, 1) : PngBand());
        }
        return {};
    }

    [[nodiscard]] PngBand band_for(std::uint32_t width, std::size_t byte) const {
        // Below 8 bits the filters work on whole bytes, each of several texels.
        return PngBand({.texels = depth_ < 8 ? stored_row_bytes(width) - 1 : width,
                        .channels = channels_,
                        .channel_bytes = depth_ == 16 ? 2u : 1u,
                        .byte = byte});
    }

    Result<> read_row(std::uint32_t y, std::span<std::uint8_t> row) override {
        for (PassRows& rows : passes_) {
            const Pass& pass = rows.pass;
            if (y % pass.step_y != pass.first_y) continue;
            if (pass.step_x == 1) {
                GALLEY_TRY(read_pass_row(rows, y / pass.step_y, row));
                continue;
            }
            scattered_.resize(std::size_t{4} * rows.width);
            GALLEY_TRY(read_pass_row(rows, y / pass.step_y, scattered_));
            for (std::size_t x = 0; x < rows.width; ++x) {
                std::memcpy(&row[4 * (pass.first_x + x * pass.step_x)], &scattered_[4 * x], 4);
            }
        }
        return y + 1 == info_.height ? passes_.back().data.finish() : Result<>();
    }

    Result<> read_band(PassRows& rows, std::size_t count) {
        const std::size_t row_bytes = stored_row_bytes(rows.width);
        GALLEY_TRY(rows.data.read(std::span(stored_).first(count * row_bytes)));
        for (std::size_t i = 0; i < count; ++i) {
            if (static_cast<PngFilter>(stored_[i * row_bytes]) > PngFilter::paeth) {
                return damaged_image("PNG", "a row has an unknown filter");
            }
        }
        rows.high_bytes.unfilter(stored_, count);
        if (depth_ == 16) rows.low_bytes.unfilter(stored_, count);
        return {};
    }

    Result<> read_pass_row(PassRows& rows, std::uint32_t y, std::span<std::uint8_t> row) {
        const std::size_t index = y % PngBand::rows;
        if (index == 0) GALLEY_TRY(read_band(rows, std::min<std::size_t>(PngBand::rows, rows.height - y)));
        const std::span high = rows.high_bytes.row(index);
        const std::span low = depth_ == 16 ? rows.low_bytes.row(index) : std::span<const std::uint32_t>();
        if (is_indexed()) {
            look_up(high, row);
            return {};
        }
        store_png_row(high, low, channels_ % 2 == 0 ? 0 : opaque, row);
        for (std::size_t x = 0; clear_color_ && x < high.size(); ++x) {
            if (*clear_color_ == std::pair(high[x], low.empty() ? 0 : low[x])) row[4 * x + 3] = 0;
        }
        return {};
    }

    void look_up(std::span<const std::uint32_t> packed, std::span<std::uint8_t> row) const {
        const std::size_t depth = depth_;
        for (std::size_t x = 0; x < row.size() / 4; ++x) {
            const std::size_t bit = x * depth;
            std::memcpy(&row[4 * x], &colors_[packed[bit / 8] >> (8 - depth - bit % 8) & ((1u << depth) - 1)], 4);
        }
    }

    PngColor color_ = PngColor::grey;
    std::uint32_t depth_ = 8;
    std::uint32_t channels_ = 1;
    bool interlaced_ = false;
    bool has_palette_ = false;
    std::array<std::uint32_t, 256> colors_{};
    /// The one colour that is transparent, as its texels are in the two bands.
    std::optional<std::pair<std::uint32_t, std::uint32_t>> clear_color_;
    std::uint64_t first_data_chunk_ = 0;

    /// Those that have texels.
    std::deque<PassRows> passes_;
    std::vector<std::uint8_t> stored_;
    /// A row of a pass that has only some of the columns.
    std::vector<std::uint8_t> scattered_;
};

}  // namespace

std::unique_ptr<FileRows> png_rows(FileWindow file) {
    return std::make_unique<PngRows>(std::move(file));
}

}  // namespace galley::interchange
