#include "image/jpeg_decoder.hpp"

// After jpeglib.h, whose configuration decides which messages there are.
#include <jerror.h>

#include "image/file_rows.hpp"

namespace galley::interchange {

std::unexpected<Error> too_many_jpeg_scans() {
    return fail(codes::image_unsupported, "the JPEG has over {} scans; save it as a baseline JPEG", max_jpeg_scans);
}

JpegDecoder::JpegDecoder(FileWindow file, FileData tables, std::uint64_t offset)
    : file_(std::move(file)),
      offset_(offset),
      source_{.next_input_byte = tables.data(),
              .bytes_in_buffer = tables.size(),
              .init_source = [](j_decompress_ptr) {},
              .fill_input_buffer = fill_input,
              .skip_input_data = skip_input,
              .resync_to_restart = jpeg_resync_to_restart,
              .term_source = [](j_decompress_ptr) {}} {
    state.err = jpeg_std_error(&errors_);
    state.client_data = this;
    errors_.error_exit = escape;
    errors_.emit_message = on_message;
    progress_.progress_monitor = [](j_common_ptr common) {
        if (owner(common).state.input_scan_number > max_jpeg_scans) escape(common);
    };
}

JpegDecoder::~JpegDecoder() {
    jpeg_destroy_decompress(&state);
}

Result<> JpegDecoder::read_header() {
    return run([this](j_decompress_ptr decoder) {
        jpeg_create_decompress(decoder);
        decoder->progress = &progress_;
        decoder->src = &source_;
        jpeg_read_header(decoder, TRUE);
        has_scans = jpeg_has_multiple_scans(decoder) != 0;
    });
}

void JpegDecoder::escape(j_common_ptr state) {
    std::longjmp(owner(state).escape_, 1);  // NOLINT(modernize-avoid-setjmp-longjmp): see `run`
}

void JpegDecoder::on_message(j_common_ptr state, int level) {
    // A decoder of one scan has not seen those before it, so JpegScans checks their order.
    constexpr std::array<int, 5> harmless{JWRN_ADOBE_XFORM, JWRN_BOGUS_PROGRESSION, JWRN_EXTRANEOUS_DATA,
                                          JWRN_JFIF_MAJOR, JWRN_NOT_SEQUENTIAL};
    if (level < 0 && !std::ranges::contains(harmless, state->err->msg_code)) escape(state);
}

bool JpegDecoder::take_input() {
    static constexpr std::array<std::uint8_t, 2> end_marker{0xFF, JPEG_EOI};
    const Result<FileData> data = file_.from(offset_);
    if (!data) {
        read_error_ = data.error();
        return false;
    }
    offset_ += data->size();
    ran_out_ = data->empty();
    source_.next_input_byte = ran_out_ ? end_marker.data() : data->data();
    source_.bytes_in_buffer = ran_out_ ? end_marker.size() : data->size();
    // A single Huffman scan that lacks only its end marker is whole. If it lacks more, the library says so.
    return !ran_out_ || (!has_scans && state.arith_code == 0);
}

boolean JpegDecoder::fill_input(j_decompress_ptr state) {
    auto* const common = reinterpret_cast<j_common_ptr>(state);
    if (!owner(common).take_input()) escape(common);
    return TRUE;
}

void JpegDecoder::skip_input(j_decompress_ptr state, long count) {
    JpegDecoder& self = owner(reinterpret_cast<j_common_ptr>(state));
    const auto wanted = static_cast<std::size_t>(std::max(count, 0L));
    const std::size_t at_hand = std::min(wanted, self.source_.bytes_in_buffer);
    self.source_.next_input_byte += at_hand;
    self.source_.bytes_in_buffer -= at_hand;
    self.offset_ += wanted - at_hand;
}

Result<> JpegDecoder::failure() {
    if (read_error_) return std::unexpected(*read_error_);
    if (ran_out_) return truncated_image("JPEG");
    if (state.input_scan_number > max_jpeg_scans) return too_many_jpeg_scans();
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&state), message.data());
    return damaged_image("JPEG", message.data());
}

}  // namespace galley::interchange
