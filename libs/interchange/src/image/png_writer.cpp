#include <zlib-ng.h>

#include <bit>
#include <cassert>
#include <utility>

#include "galley/interchange/image_codes.hpp"
#include "galley/interchange/image_stream.hpp"
#include "image/png_format.hpp"

namespace galley::interchange {
namespace {

constexpr int deflate_level = 4;
constexpr std::size_t max_chunk_bytes = 64 << 10;

void append(Bytes& file, std::span<const std::byte> bytes) {
    file.insert(file.end(), bytes.begin(), bytes.end());
}

void append_big_endian(Bytes& file, std::uint32_t value) {
    append(file, std::bit_cast<std::array<std::byte, 4>>(std::byteswap(value)));
}

void append_chunk(Bytes& file, std::string_view type, std::span<const std::byte> data) {
    append_big_endian(file, static_cast<std::uint32_t>(data.size()));
    const std::size_t start = file.size();
    append(file, as_bytes(type));
    append(file, data);
    append_big_endian(file, zng_crc32_z(0, reinterpret_cast<const std::uint8_t*>(&file[start]), file.size() - start));
}

/// Deflates bytes into a file's IDAT chunks.
class DataChunks {
public:
    explicit DataChunks(Bytes& file) : file_(file) {
        if (zng_deflateInit(&stream_, deflate_level) != Z_OK) throw std::bad_alloc();
    }
    DataChunks(const DataChunks&) = delete;
    DataChunks& operator=(const DataChunks&) = delete;
    ~DataChunks() { zng_deflateEnd(&stream_); }

    void add(std::span<const std::uint8_t> bytes, bool are_last) {
        stream_.next_in = bytes.data();
        stream_.avail_in = static_cast<std::uint32_t>(bytes.size());
        for (bool ended = false; are_last ? !ended : stream_.avail_in != 0;) {
            if (stream_.avail_out == 0) {
                stream_.next_out = reinterpret_cast<std::uint8_t*>(chunk_.data());
                stream_.avail_out = static_cast<std::uint32_t>(chunk_.size());
            }
            ended = zng_deflate(&stream_, are_last ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_END;
            if (ended || stream_.avail_out == 0) {
                append_chunk(file_, "IDAT", std::span(chunk_).first(chunk_.size() - stream_.avail_out));
            }
        }
    }

private:
    Bytes& file_;
    Bytes chunk_ = Bytes(max_chunk_bytes);
    zng_stream stream_{};
};

/// Every row takes one filter: choosing for each would save a few percent, at several times the cost.
Result<> append_rows(Bytes& file, ktx::RowReader& rows, std::uint32_t height) {
    std::vector<std::uint8_t> row(rows.info().row_bytes());
    std::vector<std::uint8_t> above(row.size());
    std::vector<std::uint8_t> stored(1 + row.size(), std::to_underlying(PngFilter::above));
    DataChunks chunks(file);
    for (std::uint32_t y = 0; y < height; ++y) {
        GALLEY_TRY(rows.read(std::as_writable_bytes(std::span(row))));
        std::ranges::transform(row, above, stored.begin() + 1,
                               [](int value, int over) { return static_cast<std::uint8_t>(value - over); });
        chunks.add(stored, y + 1 == height);
        std::swap(row, above);
    }
    return {};
}

}  // namespace

Result<Bytes> write_png(const ktx::Image& image) {
    if (image.rgba.empty() || image.rgba.size() != std::size_t{image.width} * image.height * 4) {
        return fail(codes::image_malformed, "{} bytes are no image of {}x{}", image.rgba.size(), image.width,
                    image.height);
    }
    return write_png(*ktx::rows_of(image));
}

Result<Bytes> write_png(ktx::RowReader& rows) {
    const ktx::ImageInfo& info = rows.info();
    assert(!info.is_float);
    const std::uint64_t height = std::uint64_t{info.height} * info.images();
    if (!std::in_range<std::int32_t>(height)) {
        return fail(codes::image_too_large, "{} images of {} rows are too many for one PNG", info.images(),
                    info.height);
    }
    Bytes header;
    append_big_endian(header, info.width);
    append_big_endian(header, static_cast<std::uint32_t>(height));
    append(header, std::array<std::byte, 5>{std::byte{8}, std::byte{std::to_underlying(PngColor::rgba)}});

    Bytes file;
    // Pages that stay unused cost nothing, and growing would hold the file twice.
    file.reserve(std::min<std::uint64_t>(height * info.row_bytes(), 1 << 30));
    append(file, as_bytes(png_signature));
    append_chunk(file, "IHDR", header);
    GALLEY_TRY(append_rows(file, rows, static_cast<std::uint32_t>(height)));
    append_chunk(file, "IEND", {});
    return file;
}

}  // namespace galley::interchange
