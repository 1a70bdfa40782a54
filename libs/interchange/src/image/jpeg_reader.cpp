// JPEG through libjpeg-turbo, whose integer transform gives the same texels on every processor.
#include "image/file_rows.hpp"
#include "image/jpeg_scans.hpp"

namespace galley::interchange {
namespace {

class JpegRows final : public FileRows {
public:
    using FileRows::FileRows;

    Result<> open(Diagnostics& diagnostics) override {
        GALLEY_TRY(read_header());
        const jpeg_decompress_struct& header = decoder_->state;
        if (header.data_precision != 8) {
            return fail(codes::image_unsupported, "the JPEG has {} bits a channel; save it with 8, or as PNG",
                        header.data_precision);
        }
        if (is_cmyk()) {
            warn(diagnostics, codes::image_converted,
                 "CMYK was converted to RGB without its colour profile; save the image as RGB");
        }
        info_.width = header.image_width;
        info_.height = header.image_height;
        // A rare file is not progressive, yet has a scan for each component. The library keeps all of that.
        const std::uint64_t rows_held = decoder_->has_scans && header.progressive_mode == 0 ? info_.height : 128;
        info_.decoder_bytes = rows_held * info_.width * header.num_components * sizeof(JCOEF);
        return {};
    }

    /// Huffman codes spend at least a bit on each block.
    [[nodiscard]] std::uint64_t least_file_bytes() const override {
        return decoder_->state.arith_code != 0 ? 0 : std::uint64_t{info_.width} * info_.height / DCTSIZE2 / 8;
    }

private:
    Result<> read_header() {
        scans_.reset();
        decoder_ = std::make_unique<JpegDecoder>(file_);
        return decoder_->read_header();
    }

    [[nodiscard]] bool is_cmyk() const { return decoder_->state.num_components == 4; }

    Result<> start() override {
        GALLEY_TRY(read_header());
        decoder_->state.out_color_space = is_cmyk() ? JCS_CMYK : JCS_EXT_RGBA;
        if (decoder_->state.progressive_mode != 0) return scans_.emplace(*decoder_).start(file_);
        return decoder_->run([](j_decompress_ptr state) { jpeg_start_decompress(state); });
    }

    Result<> read_row(std::uint32_t /*y*/, std::span<std::uint8_t> row) override {
        if (scans_) GALLEY_TRY(scans_->decode_ahead());
        JSAMPROW start = row.data();
        GALLEY_TRY(decoder_->run([&](j_decompress_ptr state) { jpeg_read_scanlines(state, &start, 1); }));
        if (is_cmyk()) cmyk_to_rgb(row);
        return {};
    }

    /// Adobe's programs store the light that each ink lets through; others store the ink.
    void cmyk_to_rgb(std::span<std::uint8_t> row) const {
        const int flip = decoder_->state.saw_Adobe_marker != 0 ? 0 : 255;
        for (std::size_t at = 0; at < row.size(); at += 4) {
            for (std::size_t c = at; c < at + 3; ++c) {
                row[c] = static_cast<std::uint8_t>(((row[c] ^ flip) * (row[at + 3] ^ flip) + 127) / 255);
            }
            row[at + 3] = 255;
        }
    }

    std::unique_ptr<JpegDecoder> decoder_;
    std::optional<JpegScans> scans_;
};

}  // namespace

std::unique_ptr<FileRows> jpeg_rows(FileWindow file) {
    return std::make_unique<JpegRows>(std::move(file));
}

}  // namespace galley::interchange
