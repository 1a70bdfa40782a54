// The chunks of a PNG file, and the deflate stream that runs through its IDAT chunks.
#pragma once

#include <zlib-ng.h>

#include <cstdint>
#include <span>
#include <string>

#include "image/file_window.hpp"

namespace galley::interchange {

/// Of the first four bytes.
[[nodiscard]] std::uint32_t big_endian(FileData bytes);

/// A chunk that lies wholly inside its file.
struct PngChunk {
    [[nodiscard]] static Result<PngChunk> at(FileWindow& file, std::uint64_t offset);

    /// Once it has passed its checksum. It lasts until the window moves.
    [[nodiscard]] Result<FileData> data(FileWindow& file) const;

    [[nodiscard]] bool is_critical() const { return (type[0] & 0x20) == 0; }
    /// Where the next chunk starts.
    [[nodiscard]] std::uint64_t end() const { return data_offset + size + 4; }

    std::string type;
    std::uint64_t data_offset = 0;
    std::uint32_t size = 0;
};

/// The inflated bytes of a run of IDAT chunks. A copy goes on from the same place.
class PngData {
public:
    PngData(FileWindow file, std::uint64_t first_chunk);
    PngData(const PngData& other);
    PngData& operator=(const PngData&) = delete;
    ~PngData();

    [[nodiscard]] Result<> read(std::span<std::uint8_t> out);
    [[nodiscard]] Result<> skip(std::uint64_t count);

    /// Runs on to the stream's own checksum. Surplus data, which some writers leave, is ignored.
    [[nodiscard]] Result<> finish();

private:
    [[nodiscard]] Result<> inflate_into(std::span<std::uint8_t> out);
    /// Gives the stream more of its chunk, or of the next. False if the run has ended.
    [[nodiscard]] Result<bool> feed();

    /// What the stream has not been given yet.
    struct Rest {
        std::uint64_t offset = 0;
        std::size_t in_chunk = 0;
        /// Of the chunk so far.
        std::uint32_t crc = 0;
    };

    FileWindow file_;
    Rest rest_;
    zng_stream stream_{};
};

}  // namespace galley::interchange
