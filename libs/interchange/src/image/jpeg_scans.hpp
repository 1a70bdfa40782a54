// Decodes a progressive JPEG from top to bottom.
//
// Each scan adds to every block of the image, so libjpeg, which takes them one after another, keeps every coefficient
// until the last: up to 400 MB at 8K. Here each scan has a decoder of its own. They advance together, a row of blocks
// at a time, and share a few rows of coefficients in place of the library's "virtual arrays".
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "image/jpeg_decoder.hpp"

namespace galley::interchange {

class JpegScans {
public:
    /// `first` has read the file's header and no more. It decodes the first scan, and gives the texels.
    explicit JpegScans(JpegDecoder& first) : first_(first) {}
    JpegScans(const JpegScans&) = delete;
    JpegScans& operator=(const JpegScans&) = delete;
    ~JpegScans() = default;

    /// In place of jpeg_start_decompress.
    [[nodiscard]] Result<> start(FileWindow file);

    /// Call it before each jpeg_read_scanlines.
    [[nodiscard]] Result<> decode_ahead();

private:
    /// The latest rows of one component's blocks. The first decoder owns their memory.
    struct Ring {
        JBLOCKARRAY rows = nullptr;
        JDIMENSION columns = 0;
        /// The rows that a decoder takes at a time.
        JDIMENSION step = 0;
    };

    static jvirt_barray_ptr request_rows(j_common_ptr state, int pool, boolean zeroed, JDIMENSION columns,
                                         JDIMENSION rows, JDIMENSION most_at_once);
    static JBLOCKARRAY access_rows(j_common_ptr state, jvirt_barray_ptr array, JDIMENSION first_row, JDIMENSION count,
                                   boolean writable);

    [[nodiscard]] Result<> start_scan(JpegDecoder& decoder);
    [[nodiscard]] Result<> check_order(const jpeg_decompress_struct& scan);

    JpegDecoder& first_;
    /// The file's segments that the later scans need, in order.
    std::vector<std::uint8_t> tables_;
    std::deque<JpegDecoder> later_;
    std::array<Ring, MAX_COMPONENTS> rings_{};
    /// How many the decoder that is starting has asked for.
    std::size_t rings_requested_ = 0;
    /// For each component and coefficient, the lowest bit that the scans so far send.
    std::array<std::array<std::optional<int>, DCTSIZE2>, MAX_COMPONENTS> lowest_bits_{};
    JDIMENSION steps_decoded_ = 0;
};

}  // namespace galley::interchange
