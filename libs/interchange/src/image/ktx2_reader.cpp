// A KTX2 file as a source image, turned and swizzled as its metadata asks.
#include <cstring>
#include <limits>
#include <optional>

#include "galley/ktx/decode.hpp"
#include "galley/ktx/metadata.hpp"
#include "image/file_rows.hpp"

namespace galley::interchange {
namespace {

/// `swizzle` has four letters of "rgba01". `Channel` is the type in `row`.
template <class Channel>
void apply_swizzle(std::string_view swizzle, Channel one, std::span<std::uint8_t> row) {
    std::array<std::size_t, 4> sources{};
    for (std::size_t c = 0; c < 4; ++c) sources[c] = std::string_view("rgba01").find(swizzle[c]);
    std::array<Channel, 6> values{0, 0, 0, 0, 0, one};
    for (std::size_t at = 0; at < row.size(); at += 4 * sizeof(Channel)) {
        std::memcpy(values.data(), &row[at], 4 * sizeof(Channel));
        const std::array texel{values[sources[0]], values[sources[1]], values[sources[2]], values[sources[3]]};
        std::memcpy(&row[at], texel.data(), sizeof texel);
    }
}

void mirror(std::span<std::uint8_t> row, std::size_t texel_bytes) {
    for (; row.size() >= 2 * texel_bytes; row = row.subspan(texel_bytes, row.size() - 2 * texel_bytes)) {
        std::ranges::swap_ranges(row.first(texel_bytes), row.last(texel_bytes));
    }
}

/// What the readers of one file's levels share.
struct Ktx2Source {
    ktx::FormatInfo format{};
    /// Of the file. The metadata points into it.
    SharedBytes start{};
    ktx::Metadata metadata{};
    /// Empty unless the levels can be read where they lie.
    std::vector<std::uint64_t> level_offsets{};
    /// Otherwise, they are inflated when the first row is wanted.
    std::optional<ktx::Texture> texture{};
};

class Ktx2Rows final : public FileRows {
public:
    using FileRows::FileRows;

    Result<> open(Diagnostics& diagnostics) override {
        GALLEY_TRY_ASSIGN(const SharedBytes start, file_.whole().read(0, ktx::max_header_bytes));
        GALLEY_TRY_ASSIGN(ktx::Layout layout, ktx::read_layout(start, file_.size()));
        const bool is_basis = ktx::is_basis(layout.format);
        if (is_basis) layout.format = ktx::transcode_target(layout.format, layout.channels, {});
        GALLEY_TRY(ktx::check_decodable(layout.format));
        source_ = std::make_shared<Ktx2Source>(ktx::describe(layout.format), start, ktx::read_metadata(start),
                                               ktx::plain_level_offsets(start));
        ktx::Metadata& metadata = source_->metadata;
        if (metadata.swizzle.empty()) {
            metadata.swizzle = source_->format.channels == 1 ? "rrr1" : "rgba";
            if (is_basis && layout.channels == ktx::BasisChannels::rrrg) metadata.swizzle = "ra01";
        }
        const std::uint64_t unread_bytes = file_.size() - file_.whole().held_bytes();
        info_ = {.width = layout.width,
                 .height = layout.height,
                 .layers = layout.layers,
                 .faces = layout.faces,
                 .is_float = source_->format.numeric == ktx::Numeric::real,
                 // A swizzle can make alpha of any channel.
                 .has_alpha = true,
                 // Formats with no sRGB form, such as those of 16 bits, say so in the descriptor alone.
                 .transfer = ktx::is_srgb(layout.format) ? ktx::Transfer::srgb : metadata.transfer,
                 .decoder_bytes = source_->level_offsets.empty() ? layout.total_bytes() + unread_bytes : 0,
                 .levels = layout.levels};
        const ktx::FormatInfo& format = source_->format;
        if (!info_.is_float && format.block_side == 1 && format.block_bytes > format.channels) {
            report_rounding(diagnostics);
        }
        return check_metadata(diagnostics);
    }

    std::unique_ptr<ktx::RowReader> mip(std::uint32_t level) override {
        auto rows = std::make_unique<Ktx2Rows>(file_);
        rows->source_ = source_;
        rows->level_ = level;
        rows->info_ = info_;
        rows->info_.width = ktx::level_side(info_.width, level);
        rows->info_.height = ktx::level_side(info_.height, level);
        rows->info_.levels = 1;
        return rows;
    }

private:
    Result<> check_metadata(Diagnostics& diagnostics) {
        const ktx::Metadata& metadata = source_->metadata;
        if (metadata.is_premultiplied) {
            return fail(codes::image_unsupported,
                        "the KTX2 file's colours are multiplied by alpha; save it with straight alpha");
        }
        if (metadata.swizzle.size() != 4 || metadata.swizzle.find_first_not_of("rgba01") != std::string_view::npos) {
            return damaged_image("KTX2", "its swizzle is not valid");
        }
        if (metadata.has_other_color_space || (info_.is_float && info_.transfer == ktx::Transfer::srgb)) {
            warn(diagnostics, codes::image_converted,
                 "the KTX2 file's colour space was ignored; save it as sRGB, or as linear with sRGB's primaries");
        }
        if (info_.is_float) info_.transfer = ktx::Transfer::linear;
        return {};
    }

    Result<> start() override {
        if (source_->level_offsets.empty() && !source_->texture) {
            GALLEY_TRY_ASSIGN(const SharedBytes file, file_.whole().read(0, file_.size()));
            // The image's size has passed the caller's limits, and bounds what the levels inflate to.
            GALLEY_TRY_ASSIGN(source_->texture, ktx::Texture::read(file, std::numeric_limits<std::uint64_t>::max()));
        }
        band_.resize(info_.row_bytes() * source_->format.block_side);
        return {};
    }

    Result<> read_row(std::uint32_t y, std::span<std::uint8_t> row) override {
        const ktx::FormatInfo& format = source_->format;
        const ktx::Metadata& metadata = source_->metadata;
        const std::uint32_t image = y / info_.height;
        const std::uint32_t stored_y = metadata.bottom_up ? info_.height - 1 - y % info_.height : y % info_.height;
        const std::uint32_t band_top = stored_y - stored_y % format.block_side;
        GALLEY_TRY(decode_band(image * ktx::image_bytes(format.format, info_.width, info_.height) +
                               ktx::image_bytes(format.format, info_.width, band_top)));
        std::memcpy(row.data(), &band_[(stored_y - band_top) * row.size()], row.size());
        if (metadata.right_to_left) mirror(row, row.size() / info_.width);
        if (metadata.swizzle == "rgba") return {};
        if (info_.is_float) {
            apply_swizzle(metadata.swizzle, 1.0f, row);
        } else {
            apply_swizzle(metadata.swizzle, std::uint8_t{255}, row);
        }
        return {};
    }

    /// Decodes the row of blocks at `offset` in the level, unless it is the one decoded last.
    Result<> decode_band(std::size_t offset) {
        if (band_offset_ == offset) return {};
        const ktx::FormatInfo& format = source_->format;
        GALLEY_TRY_ASSIGN(const auto blocks, level_bytes(offset, ktx::image_bytes(format.format, info_.width, 1)));
        ktx::decode(format.format, blocks, info_.width, format.block_side, band_);
        band_offset_ = offset;
        return {};
    }

    Result<std::span<const std::byte>> level_bytes(std::size_t offset, std::size_t count) {
        if (const auto& texture = source_->texture) return texture->level(level_).span().subspan(offset, count);
        GALLEY_TRY_ASSIGN(const FileData data, file_.from(source_->level_offsets[level_] + offset, count));
        return std::as_bytes(data.first(count));
    }

    std::shared_ptr<Ktx2Source> source_;
    std::uint32_t level_ = 0;
    Bytes band_;
    std::optional<std::size_t> band_offset_;
};

}  // namespace

std::unique_ptr<FileRows> ktx2_rows(FileWindow file) {
    return std::make_unique<Ktx2Rows>(std::move(file));
}

}  // namespace galley::interchange
