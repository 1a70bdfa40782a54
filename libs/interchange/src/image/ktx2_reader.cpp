// The top level of a KTX2 file as a source image, turned and swizzled as its metadata asks.
#include <cstring>
#include <limits>
#include <optional>

#include "galley/ktx/decode.hpp"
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

class Ktx2Rows final : public FileRows {
public:
    using FileRows::FileRows;

    Result<> open(Diagnostics& diagnostics) override {
        GALLEY_TRY_ASSIGN(ktx::Layout layout, ktx::read_layout(file_));
        const bool is_basis = ktx::is_basis(layout.format);
        if (is_basis) layout.format = ktx::transcode_target(layout.format, layout.channels, {});
        GALLEY_TRY(ktx::check_decodable(layout.format));
        format_ = ktx::describe(layout.format);
        if (format_.channels == 1) usual_swizzle_ = "rrr1";
        if (is_basis && layout.channels == ktx::BasisChannels::rrrg) usual_swizzle_ = "ra01";
        info_ = {.width = layout.width,
                 .height = layout.height,
                 .layers = layout.layers,
                 .faces = layout.faces,
                 .is_float = format_.numeric == ktx::Numeric::real,
                 // A swizzle can make alpha of any channel.
                 .has_alpha = true,
                 .transfer = ktx::is_srgb(layout.format) ? ktx::Transfer::srgb : ktx::Transfer::linear,
                 .decoder_bytes = layout.total_bytes() > file_.size() ? layout.total_bytes() : 0};
        if (layout.levels > 1) {
            warn(diagnostics, codes::image_part_dropped, "only the largest of the KTX2 file's {} mips was read",
                 layout.levels);
        }
        return {};
    }

private:
    Result<> start() override {
        // The image's size has passed the caller's limits, and bounds what the levels inflate to.
        GALLEY_TRY_ASSIGN(const ktx::Texture texture,
                          ktx::Texture::read(file_, std::numeric_limits<std::uint64_t>::max()));
        if (texture.is_premultiplied()) {
            return fail(codes::image_unsupported,
                        "the KTX2 file's colours are multiplied by alpha; save it with straight alpha");
        }
        top_level_ = texture.level(0);
        const std::string_view orientation = texture.value("KTXorientation");
        if (orientation.starts_with('l')) {
            return fail(codes::image_unsupported, "the KTX2 file is stored right to left; save it left to right");
        }
        bottom_up_ = orientation.starts_with("ru");
        swizzle_ = texture.value("KTXswizzle");
        if (swizzle_.empty()) swizzle_ = usual_swizzle_;
        if (swizzle_.size() != 4 || swizzle_.find_first_not_of("rgba01") != std::string_view::npos) {
            return damaged_image("KTX2", "its swizzle is not valid");
        }
        band_.resize(info_.row_bytes() * format_.block_side);
        return {};
    }

    Result<> read_row(std::uint32_t y, std::span<std::uint8_t> row) override {
        const std::uint32_t image = y / info_.height;
        const std::uint32_t stored_y = bottom_up_ ? info_.height - 1 - y % info_.height : y % info_.height;
        const std::uint32_t band_top = stored_y - stored_y % format_.block_side;
        decode_band(image * ktx::image_bytes(format_.format, info_.width, info_.height) +
                    ktx::image_bytes(format_.format, info_.width, band_top));
        std::memcpy(row.data(), &band_[(stored_y - band_top) * row.size()], row.size());
        if (swizzle_ == "rgba") return {};
        if (info_.is_float) {
            apply_swizzle(swizzle_, 1.0f, row);
        } else {
            apply_swizzle(swizzle_, std::uint8_t{255}, row);
        }
        return {};
    }

    /// Decodes the row of blocks at `offset` in the level, unless it is the one decoded last.
    void decode_band(std::size_t offset) {
        if (band_offset_ == offset) return;
        const auto blocks = top_level_.span().subspan(offset, ktx::image_bytes(format_.format, info_.width, 1));
        ktx::decode(format_.format, blocks, info_.width, format_.block_side, band_);
        band_offset_ = offset;
    }

    ktx::FormatInfo format_;
    SharedBytes top_level_;
    bool bottom_up_ = false;
    /// For a file that states none.
    std::string_view usual_swizzle_ = "rgba";
    std::string_view swizzle_;
    Bytes band_;
    std::optional<std::size_t> band_offset_;
};

}  // namespace

std::unique_ptr<FileRows> ktx2_rows(SharedBytes file) {
    return std::make_unique<Ktx2Rows>(std::move(file));
}

}  // namespace galley::interchange
