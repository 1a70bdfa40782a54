// The markers are those of ITU-T T.81, annex B, and the rules of progression those of its annex G.
#include "image/jpeg_scans.hpp"

// After jpeglib.h, whose configuration decides which messages there are.
#include <jerror.h>

#include <cstring>

#include "image/file_rows.hpp"

namespace galley::interchange {
namespace {

/// The library may take two steps of rows for one row of texels, when it upsamples chroma.
constexpr JDIMENSION steps_ahead = 2;
constexpr JDIMENSION steps_held = 4;

/// Far above what the most scans can use.
constexpr std::size_t max_table_bytes = 1 << 20;

constexpr std::uint8_t start_of_image = 0xD8;
constexpr std::uint8_t start_of_scan = 0xDA;

struct Scan {
    /// How many of the tables' bytes come before it.
    std::size_t table_bytes = 0;
    std::uint64_t offset = 0;
};

/// The offset of the next marker that has a segment, or ends the image. Coded data holds none.
Result<std::uint64_t> find_marker(FileWindow& file, std::uint64_t offset) {
    while (true) {
        GALLEY_TRY_ASSIGN(const FileData data, file.from(offset, 2));
        if (data.size() < 2) return truncated_image("JPEG");
        const std::string_view text = as_text(std::as_bytes(data.first(data.size() - 1)));
        for (std::size_t at = text.find('\xFF'); at != std::string_view::npos; at = text.find('\xFF', at + 1)) {
            const std::uint8_t code = data[at + 1];
            if (code > 1 && code != 0xFF && (code < JPEG_RST0 || code > start_of_image)) return offset + at;
        }
        offset += text.size();
    }
}

Result<std::vector<Scan>> find_scans(FileWindow& file, std::vector<std::uint8_t>& tables) {
    std::vector<Scan> scans;
    tables = {0xFF, start_of_image};
    for (std::uint64_t offset = 0;;) {
        GALLEY_TRY_ASSIGN(offset, find_marker(file, offset));
        GALLEY_TRY_ASSIGN(const FileData head, file.from(offset, 4));
        const std::uint8_t code = head[1];
        if (code == JPEG_EOI) return scans;
        const std::size_t size = head.size() < 4 ? 4 : 2 + head[2] * 256U + head[3];
        if (offset + size > file.size()) return truncated_image("JPEG");
        if (code == start_of_scan) {
            if (std::cmp_equal(scans.size(), max_jpeg_scans)) return too_many_jpeg_scans();
            scans.push_back({.table_bytes = tables.size(), .offset = offset});
        } else if (code < JPEG_APP0) {
            GALLEY_TRY_ASSIGN(const FileData segment, file.from(offset, size));
            tables.append_range(segment.first(size));
            if (tables.size() > max_table_bytes) return damaged_image("JPEG", "it has too many tables");
        }
        offset += size;
    }
}

Result<> decode_step(JpegDecoder& decoder) {
    return decoder.run([](j_decompress_ptr state) { jpeg_consume_input(state); });
}

}  // namespace

Result<> JpegScans::start(FileWindow file) {
    GALLEY_TRY_ASSIGN(const std::vector<Scan> scans, find_scans(file, tables_));
    GALLEY_TRY(start_scan(first_));
    for (std::size_t index = 1; index < scans.size(); ++index) {
        JpegDecoder& decoder =
            later_.emplace_back(file, std::span(tables_).first(scans[index].table_bytes), scans[index].offset);
        GALLEY_TRY(decoder.read_header());
        decoder.state.raw_data_out = TRUE;
        GALLEY_TRY(start_scan(decoder));
        // A component keeps the quantisation table that was in force at its first scan.
        for (int c = 0; c < decoder.state.num_components; ++c) {
            JQUANT_TBL*& table = first_.state.comp_info[c].quant_table;
            if (table == nullptr) table = decoder.state.comp_info[c].quant_table;
        }
    }
    return first_.run([](j_decompress_ptr state) { jpeg_start_output(state, 1); });
}

Result<> JpegScans::start_scan(JpegDecoder& decoder) {
    rings_requested_ = 0;
    decoder.context = this;
    decoder.state.buffered_image = TRUE;
    // It would guess at the coefficients that this one decoder has not seen.
    decoder.state.do_block_smoothing = FALSE;
    decoder.state.mem->request_virt_barray = request_rows;
    decoder.state.mem->access_virt_barray = access_rows;
    GALLEY_TRY(decoder.run([](j_decompress_ptr state) { jpeg_start_decompress(state); }));
    return check_order(decoder.state);
}

/// The library has checked the scan's own numbers.
Result<> JpegScans::check_order(const jpeg_decompress_struct& scan) {
    if (scan.progressive_mode == 0) return damaged_image("JPEG", "its scans are not all progressive");
    for (const jpeg_component_info* const component : std::span(scan.cur_comp_info, scan.comps_in_scan)) {
        auto& lowest = lowest_bits_[component->component_index];
        for (int k = scan.Ss; k <= scan.Se; ++k) {
            // A block's mean comes before its other coefficients.
            if (std::exchange(lowest[k], scan.Al).value_or(0) != scan.Ah || !lowest[0]) {
                return damaged_image("JPEG", "a scan is missing or out of order");
            }
        }
    }
    return {};
}

Result<> JpegScans::decode_ahead() {
    const JDIMENSION wanted = std::min(first_.state.output_iMCU_row + steps_ahead, first_.state.total_iMCU_rows);
    for (; steps_decoded_ < wanted; ++steps_decoded_) {
        for (const Ring& ring : rings_) {
            for (JDIMENSION row = 0; row < ring.step; ++row) {
                std::memset(ring.rows[steps_decoded_ % steps_held * ring.step + row], 0, ring.columns * sizeof(JBLOCK));
            }
        }
        GALLEY_TRY(decode_step(first_));
        for (JpegDecoder& decoder : later_) GALLEY_TRY(decode_step(decoder));
    }
    return {};
}

/// A decoder asks for each component's in turn.
jvirt_barray_ptr JpegScans::request_rows(j_common_ptr state, int pool, boolean /*zeroed*/, JDIMENSION columns,
                                         JDIMENSION /*rows*/, JDIMENSION /*most_at_once*/) {
    JpegDecoder& decoder = JpegDecoder::owner(state);
    JpegScans& self = *static_cast<JpegScans*>(decoder.context);
    const std::size_t component = self.rings_requested_++;
    const auto step = static_cast<JDIMENSION>(decoder.state.comp_info[component].v_samp_factor);
    Ring& ring = self.rings_[component];
    if (&decoder == &self.first_) {
        ring = {.rows = state->mem->alloc_barray(state, pool, columns, steps_held * step),
                .columns = columns,
                .step = step};
    }
    if (ring.columns != columns || ring.step != step) ERREXIT(state, JERR_SOF_DUPLICATE);
    return reinterpret_cast<jvirt_barray_ptr>(&ring);
}

JBLOCKARRAY JpegScans::access_rows(j_common_ptr state, jvirt_barray_ptr array, JDIMENSION first_row, JDIMENSION count,
                                   boolean /*writable*/) {
    const Ring& ring = *reinterpret_cast<const Ring*>(array);
    if (count != ring.step || first_row % ring.step != 0) ERREXIT(state, JERR_BAD_VIRTUAL_ACCESS);
    return &ring.rows[first_row % (steps_held * ring.step)];
}

}  // namespace galley::interchange
