// JPEG through libjpeg-turbo, whose integer transform gives the same texels on every processor. The library makes up
// grey rows for missing data and only warns, so its warnings about data are errors here.
#include <csetjmp>
#include <cstdio>

#include <jpeglib.h>
// After jpeglib.h, whose configuration decides which messages there are.
#include <jerror.h>

#include "image/file_rows.hpp"

namespace galley::interchange {
namespace {

/// Real files have about ten. Each scan visits the whole image, so thousands of empty ones would take hours.
constexpr int max_scans = 200;

// NOLINTBEGIN(modernize-avoid-setjmp-longjmp): libjpeg's error handler must not return, and C frames may not unwind
class JpegRows final : public FileRows {
public:
    explicit JpegRows(SharedBytes file) : FileRows(std::move(file)) {
        decoder_.err = jpeg_std_error(&errors_);
        decoder_.client_data = this;
        errors_.error_exit = escape;
        errors_.emit_message = on_message;
        progress_.progress_monitor = on_progress;
    }
    ~JpegRows() override { jpeg_destroy_decompress(&decoder_); }

    Result<> open(Diagnostics& diagnostics) override {
        GALLEY_TRY(guarded([&] {
            jpeg_create_decompress(&decoder_);
            decoder_.progress = &progress_;
            read_header();
            has_scans_ = jpeg_has_multiple_scans(&decoder_) != 0;
        }));
        if (decoder_.data_precision != 8) {
            return fail(codes::image_unsupported, "the JPEG has {} bits a channel; save it with 8, or as PNG",
                        decoder_.data_precision);
        }
        if (is_cmyk()) {
            warn(diagnostics, codes::image_converted,
                 "CMYK was converted to RGB without its colour profile; save the image as RGB");
        }
        info_.width = decoder_.image_width;
        info_.height = decoder_.image_height;
        // With several scans, every coefficient is kept until the last.
        const std::uint64_t rows_held = has_scans_ ? info_.height : 64;
        info_.decoder_bytes = rows_held * info_.width * decoder_.num_components * sizeof(JCOEF);
        return {};
    }

    /// Huffman codes spend at least a bit on each block.
    [[nodiscard]] std::uint64_t least_file_bytes() const override {
        return decoder_.arith_code != 0 ? 0 : std::uint64_t{info_.width} * info_.height / DCTSIZE2 / 8;
    }

private:
    static JpegRows& owner(j_common_ptr decoder) { return *static_cast<JpegRows*>(decoder->client_data); }

    [[noreturn]] static void escape(j_common_ptr decoder) { std::longjmp(owner(decoder).escape_, 1); }

    static void on_message(j_common_ptr decoder, int level) {
        if (level >= 0) return;
        JpegRows& self = owner(decoder);
        switch (decoder->err->msg_code) {
            case JWRN_JPEG_EOF:
                // A single Huffman scan that lacks only its end marker is whole. If it lacks more, that is reported.
                self.ran_out_ = true;
                if (self.has_scans_ || self.decoder_.arith_code != 0) escape(decoder);
                return;
            case JWRN_ADOBE_XFORM:
            case JWRN_EXTRANEOUS_DATA:
            case JWRN_JFIF_MAJOR:
            case JWRN_NOT_SEQUENTIAL:
                return;
            default:
                escape(decoder);
        }
    }

    static void on_progress(j_common_ptr decoder) {
        if (owner(decoder).decoder_.input_scan_number > max_scans) escape(decoder);
    }

    /// Nothing that `call` runs may need a destructor.
    template <class Call>
    Result<> guarded(Call call) {
        if (setjmp(escape_) != 0) return failure();
        call();
        return {};
    }

    Result<> failure() {
        if (ran_out_) return truncated_image("JPEG");
        if (decoder_.input_scan_number > max_scans) {
            return fail(codes::image_unsupported, "the JPEG has over {} scans; save it as a baseline JPEG", max_scans);
        }
        std::array<char, JMSG_LENGTH_MAX> message{};
        errors_.format_message(reinterpret_cast<j_common_ptr>(&decoder_), message.data());
        return damaged_image("JPEG", message.data());
    }

    void read_header() {
        ran_out_ = false;
        jpeg_mem_src(&decoder_, bytes().data(), bytes().size());
        jpeg_read_header(&decoder_, TRUE);
    }

    [[nodiscard]] bool is_cmyk() const { return decoder_.num_components == 4; }

    Result<> start() override {
        return guarded([&] {
            jpeg_abort_decompress(&decoder_);
            read_header();
            decoder_.out_color_space = is_cmyk() ? JCS_CMYK : JCS_EXT_RGBA;
            jpeg_start_decompress(&decoder_);
        });
    }

    Result<> read_row(std::uint32_t /*y*/, std::span<std::uint8_t> row) override {
        JSAMPROW start = row.data();
        GALLEY_TRY(guarded([&] { jpeg_read_scanlines(&decoder_, &start, 1); }));
        if (is_cmyk()) cmyk_to_rgb(row);
        return {};
    }

    /// Adobe's programs store the light that each ink lets through; others store the ink.
    void cmyk_to_rgb(std::span<std::uint8_t> row) const {
        const int flip = decoder_.saw_Adobe_marker != 0 ? 0 : 255;
        for (std::size_t at = 0; at < row.size(); at += 4) {
            for (std::size_t c = at; c < at + 3; ++c) {
                row[c] = static_cast<std::uint8_t>(((row[c] ^ flip) * (row[at + 3] ^ flip) + 127) / 255);
            }
            row[at + 3] = 255;
        }
    }

    jpeg_decompress_struct decoder_{};
    jpeg_error_mgr errors_{};
    jpeg_progress_mgr progress_{};
    std::jmp_buf escape_{};
    bool has_scans_ = false;
    bool ran_out_ = false;
};
// NOLINTEND(modernize-avoid-setjmp-longjmp)

}  // namespace

std::unique_ptr<FileRows> jpeg_rows(SharedBytes file) {
    return std::make_unique<JpegRows>(std::move(file));
}

}  // namespace galley::interchange
