#include "image/png_chunks.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "image/file_rows.hpp"

namespace galley::interchange {
namespace {

constexpr std::size_t head_bytes = 8;
constexpr std::size_t crc_bytes = 4;

std::uint32_t crc_of_type(std::string_view type) {
    return zng_crc32_z(0, reinterpret_cast<const std::uint8_t*>(type.data()), type.size());
}

Result<> check_crc(std::string_view type, std::uint32_t crc, FileData stored) {
    if (crc == big_endian(stored)) return {};
    return damaged_image("PNG", formatted("its {} chunk fails its checksum", type));
}

}  // namespace

std::uint32_t big_endian(FileData bytes) {
    std::uint32_t value = 0;
    std::memcpy(&value, bytes.data(), sizeof value);
    return std::byteswap(value);
}

Result<PngChunk> PngChunk::at(FileWindow& file, std::uint64_t offset) {
    GALLEY_TRY_ASSIGN(const FileData head, file.from(offset, head_bytes));
    if (head.size() < head_bytes) return truncated_image("PNG");
    PngChunk chunk{.type = std::string(as_text(std::as_bytes(head.subspan(4, 4)))),
                   .data_offset = offset + head_bytes,
                   .size = big_endian(head)};
    if (chunk.end() > file.size()) return truncated_image("PNG");
    return chunk;
}

Result<FileData> PngChunk::data(FileWindow& file) const {
    GALLEY_TRY_ASSIGN(const FileData bytes, file.from(data_offset, size + crc_bytes));
    GALLEY_TRY(check_crc(type, zng_crc32_z(crc_of_type(type), bytes.data(), size), bytes.subspan(size)));
    return bytes.first(size);
}

PngData::PngData(FileWindow file, std::uint64_t first_chunk) : file_(std::move(file)), rest_{.offset = first_chunk} {
    if (zng_inflateInit(&stream_) != Z_OK) throw std::bad_alloc();
}

PngData::PngData(const PngData& other) : file_(other.file_), rest_(other.rest_) {
    // The library only reads its source.
    if (zng_inflateCopy(&stream_, const_cast<zng_stream*>(&other.stream_)) != Z_OK) throw std::bad_alloc();
}

PngData::~PngData() {
    zng_inflateEnd(&stream_);
}

Result<> PngData::read(std::span<std::uint8_t> out) {
    GALLEY_TRY(inflate_into(out));
    if (stream_.avail_out != 0) return damaged_image("PNG", "its image data ends before the last row");
    return {};
}

Result<> PngData::skip(std::uint64_t count) {
    std::vector<std::uint8_t> unwanted(std::min<std::uint64_t>(count, 256 << 10));
    for (std::uint64_t done = 0; done < count; done += unwanted.size()) {
        GALLEY_TRY(read(std::span(unwanted).first(std::min<std::uint64_t>(unwanted.size(), count - done))));
    }
    return {};
}

Result<> PngData::finish() {
    std::array<std::uint8_t, 1> surplus{};
    return inflate_into(surplus);
}

Result<> PngData::inflate_into(std::span<std::uint8_t> out) {
    stream_.next_out = out.data();
    stream_.avail_out = static_cast<std::uint32_t>(out.size());
    while (stream_.avail_out != 0) {
        const int status = zng_inflate(&stream_, Z_NO_FLUSH);
        if (status == Z_STREAM_END) break;
        if (status == Z_BUF_ERROR) {
            GALLEY_TRY_ASSIGN(const bool fed, feed());
            if (!fed) break;
        } else if (status != Z_OK) {
            return damaged_image("PNG", stream_.msg != nullptr ? stream_.msg : "its image data does not inflate");
        }
    }
    return {};
}

Result<bool> PngData::feed() {
    if (rest_.in_chunk == 0) {
        GALLEY_TRY_ASSIGN(const PngChunk chunk, PngChunk::at(file_, rest_.offset));
        if (chunk.type != "IDAT") return false;
        rest_ = {.offset = chunk.data_offset, .in_chunk = chunk.size, .crc = crc_of_type(chunk.type)};
    }
    // A byte of the chunk, and room for the checksum in case it is the last.
    GALLEY_TRY_ASSIGN(const FileData bytes, file_.from(rest_.offset, 1 + crc_bytes));
    const std::size_t count = std::min(rest_.in_chunk, bytes.size() - crc_bytes);
    rest_ = {.offset = rest_.offset + count,
             .in_chunk = rest_.in_chunk - count,
             .crc = zng_crc32_z(rest_.crc, bytes.data(), count)};
    if (rest_.in_chunk == 0) {
        GALLEY_TRY(check_crc("IDAT", rest_.crc, bytes.subspan(count)));
        rest_.offset += crc_bytes;
    }
    stream_.next_in = bytes.data();
    stream_.avail_in = static_cast<std::uint32_t>(count);
    return true;
}

}  // namespace galley::interchange
