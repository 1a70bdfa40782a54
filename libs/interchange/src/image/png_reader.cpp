// PNG, from the W3C specification. zlib-ng inflates and PngBand unfilters, which together are about three times as
// fast as libpng, and decoding PNG is what bounds a cook.
#include <zlib-ng.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "image/file_rows.hpp"
#include "image/png_band.hpp"

namespace galley::interchange {
namespace {

using Data = std::span<const std::uint8_t>;

constexpr std::uint32_t opaque = 0xFF000000;
/// No deflate stream expands by more.
constexpr std::uint64_t max_deflate_ratio = 1032;

std::uint32_t big_endian(Data bytes) {
    std::uint32_t value = 0;
    std::memcpy(&value, bytes.data(), sizeof value);
    return std::byteswap(value);
}

struct Chunk {
    std::string_view type;
    Data data;
    /// Where the next chunk starts in the file.
    std::size_t end = 0;

    [[nodiscard]] bool is_critical() const { return (type[0] & 0x20) == 0; }
};

Result<Chunk> chunk_at(Data file, std::size_t offset) {
    if (file.size() - offset < 12) return truncated_image("PNG");
    const std::size_t size = big_endian(file.subspan(offset));
    if (file.size() - offset - 12 < size) return truncated_image("PNG");
    return Chunk{.type = as_text(std::as_bytes(file.subspan(offset + 4, 4))),
                 .data = file.subspan(offset + 8, size),
                 .end = offset + 12 + size};
}

Result<> check_crc(Data file, const Chunk& chunk) {
    const Data covered = file.first(chunk.end - 4).last(chunk.data.size() + 4);
    if (zng_crc32_z(0, covered.data(), covered.size()) == big_endian(file.subspan(chunk.end - 4))) return {};
    return damaged_image("PNG", formatted("its {} chunk fails its checksum", chunk.type));
}

/// The inflated bytes of a run of IDAT chunks.
class ImageData {
public:
    ImageData(Data file, std::size_t first_chunk) : file_(file), next_chunk_(first_chunk) {
        if (zng_inflateInit(&stream_) != Z_OK) throw std::bad_alloc();
    }
    ImageData(const ImageData&) = delete;
    ImageData& operator=(const ImageData&) = delete;
    ~ImageData() { zng_inflateEnd(&stream_); }

    Result<> read(std::span<std::uint8_t> out) {
        GALLEY_TRY(inflate_into(out));
        if (stream_.avail_out != 0) return damaged_image("PNG", "its image data ends before the last row");
        return {};
    }

    /// Runs on to the stream's own checksum. Surplus data, which some writers leave, is ignored.
    Result<> finish() {
        std::array<std::uint8_t, 1> surplus{};
        return inflate_into(surplus);
    }

private:
    Result<> inflate_into(std::span<std::uint8_t> out) {
        stream_.next_out = out.data();
        stream_.avail_out = static_cast<std::uint32_t>(out.size());
        while (stream_.avail_out != 0) {
            const int status = zng_inflate(&stream_, Z_NO_FLUSH);
            if (status == Z_STREAM_END) break;
            if (status == Z_BUF_ERROR) {
                GALLEY_TRY_ASSIGN(const Chunk chunk, chunk_at(file_, next_chunk_));
                if (chunk.type != "IDAT") break;
                GALLEY_TRY(check_crc(file_, chunk));
                stream_.next_in = chunk.data.data();
                stream_.avail_in = static_cast<std::uint32_t>(chunk.data.size());
                next_chunk_ = chunk.end;
            } else if (status != Z_OK) {
                return damaged_image("PNG", stream_.msg ? stream_.msg : "its image data does not inflate");
            }
        }
        return {};
    }

    Data file_;
    std::size_t next_chunk_;
    zng_stream stream_{};
};

/// The texels of an interlacing pass: every `step`th from `first`, across and down.
struct Pass {
    std::uint32_t first_x, first_y, step_x, step_y;
};

// NOLINTBEGIN(modernize-use-designated-initializers): a table
constexpr std::array<Pass, 7> adam7{
    {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}}};
// NOLINTEND(modernize-use-designated-initializers)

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
        GALLEY_TRY_ASSIGN(Chunk chunk, chunk_at(bytes(), png_signature.size()));
        GALLEY_TRY(read_header(chunk));
        while (true) {
            first_data_chunk_ = chunk.end;
            GALLEY_TRY_ASSIGN(chunk, chunk_at(bytes(), chunk.end));
            if (chunk.type == "IDAT") break;
            GALLEY_TRY(read_chunk(chunk, diagnostics));
        }
        if (color_ == PngColor::palette && !has_palette_) return damaged_image("PNG", "it has no palette");
        if (depth_ == 16) note(diagnostics, codes::image_converted, "16-bit channels were rounded to 8 bits");
        info_.decoder_bytes = info_.row_bytes() * (4 * PngBand::rows + (interlaced_ ? info_.height : 0));
        return {};
    }

    [[nodiscard]] std::uint64_t least_file_bytes() const override {
        return stored_row_bytes(info_.width) / 2 * info_.height / max_deflate_ratio;
    }

private:
    Result<> read_header(const Chunk& chunk) {
        if (chunk.type == "CgBI") {
            return fail(codes::image_unsupported, "the file is Xcode's own variant of PNG; use the original image");
        }
        if (chunk.type != "IHDR" || chunk.data.size() != 13) return damaged_image("PNG", "it has no header");
        GALLEY_TRY(check_crc(bytes(), chunk));
        info_.width = big_endian(chunk.data);
        info_.height = big_endian(chunk.data.subspan(4));
        depth_ = chunk.data[8];
        color_ = static_cast<PngColor>(chunk.data[9]);
        channels_ = channel_count(color_, depth_);
        interlaced_ = chunk.data[12] == 1;
        if (channels_ == 0 || chunk.data[10] != 0 || chunk.data[11] != 0 || chunk.data[12] > 1) {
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

    Result<> read_chunk(const Chunk& chunk, Diagnostics& diagnostics) {
        if (chunk.type == "PLTE" || chunk.type == "tRNS") GALLEY_TRY(check_crc(bytes(), chunk));
        if (chunk.type == "PLTE") {
            if (color_ == PngColor::palette) read_palette(chunk.data);
        } else if (chunk.type == "tRNS") {
            read_transparency(chunk.data);
        } else if (chunk.type == "acTL") {
            warn(diagnostics, codes::image_part_dropped, "the PNG is animated; only its still image was read");
        } else if (chunk.is_critical()) {
            return damaged_image("PNG", chunk.type == "IEND" ? "it has no image data" : "it has an unknown chunk");
        }
        return {};
    }

    /// An index past the palette's end is opaque black, as the specification asks.
    void read_palette(Data rgb) {
        has_palette_ = true;
        for (std::size_t i = 0; i < std::min(rgb.size() / 3, colors_.size()); ++i) {
            std::memcpy(&colors_[i], &rgb[3 * i], 3);
        }
    }

    void read_transparency(Data data) {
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
        data_ = std::make_unique<ImageData>(bytes(), first_data_chunk_);
        if (interlaced_) return deinterlace();
        start_pass(info_.width, info_.height);
        return {};
    }

    Result<> read_row(std::uint32_t y, std::span<std::uint8_t> row) override {
        if (interlaced_) {
            std::memcpy(row.data(), whole_.texel(0, y).data(), row.size());
        } else {
            GALLEY_TRY(read_pass_row(y, row));
        }
        return y + 1 == info_.height ? data_->finish() : Result<>();
    }

    Result<> deinterlace() {
        whole_ = ktx::Image::sized(info_.width, info_.height);
        for (const Pass& pass : adam7) {
            const std::uint32_t width = (info_.width + pass.step_x - 1 - pass.first_x) / pass.step_x;
            const std::uint32_t height = (info_.height + pass.step_y - 1 - pass.first_y) / pass.step_y;
            if (width == 0) continue;
            start_pass(width, height);
            auto row = ktx::Image::sized(width, 1);
            for (std::uint32_t y = 0; y < height; ++y) {
                GALLEY_TRY(read_pass_row(y, row.rgba));
                for (std::uint32_t x = 0; x < width; ++x) {
                    const auto texel = whole_.texel(pass.first_x + x * pass.step_x, pass.first_y + y * pass.step_y);
                    std::memcpy(texel.data(), row.texel(x, 0).data(), texel.size());
                }
            }
        }
        return {};
    }

    void start_pass(std::uint32_t width, std::uint32_t height) {
        pass_height_ = height;
        pass_row_bytes_ = stored_row_bytes(width);
        stored_.resize(pass_row_bytes_ * PngBand::rows + PngBand::overread_bytes);
        // Below 8 bits the filters work on whole bytes, each of several texels.
        PngBand::Shape shape{.texels = depth_ < 8 ? pass_row_bytes_ - 1 : width,
                             .channels = channels_,
                             .channel_bytes = depth_ == 16 ? 2u : 1u};
        high_bytes_ = PngBand(shape);
        shape.byte = 1;
        if (depth_ == 16) low_bytes_ = PngBand(shape);
    }

    Result<> read_band(std::size_t count) {
        GALLEY_TRY(data_->read(std::span(stored_).first(count * pass_row_bytes_)));
        for (std::size_t i = 0; i < count; ++i) {
            if (static_cast<PngFilter>(stored_[i * pass_row_bytes_]) > PngFilter::paeth) {
                return damaged_image("PNG", "a row has an unknown filter");
            }
        }
        high_bytes_.unfilter(stored_, count);
        if (depth_ == 16) low_bytes_.unfilter(stored_, count);
        return {};
    }

    Result<> read_pass_row(std::uint32_t y, std::span<std::uint8_t> row) {
        const std::size_t index = y % PngBand::rows;
        if (index == 0) GALLEY_TRY(read_band(std::min<std::size_t>(PngBand::rows, pass_height_ - y)));
        const std::span high = high_bytes_.row(index);
        const std::span low = depth_ == 16 ? low_bytes_.row(index) : std::span<const std::uint32_t>();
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
    std::size_t first_data_chunk_ = 0;

    std::unique_ptr<ImageData> data_;
    std::uint32_t pass_height_ = 0;
    std::size_t pass_row_bytes_ = 0;
    std::vector<std::uint8_t> stored_;
    PngBand high_bytes_;
    PngBand low_bytes_;
    ktx::Image whole_;
};

}  // namespace

std::unique_ptr<FileRows> png_rows(SharedBytes file) {
    return std::make_unique<PngRows>(std::move(file));
}

}  // namespace galley::interchange
