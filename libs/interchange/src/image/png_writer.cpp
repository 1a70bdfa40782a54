#include <zlib-ng.h>

#include <bit>
#include <utility>

#include "galley/interchange/image_codes.hpp"
#include "galley/interchange/image_file.hpp"
#include "image/png_format.hpp"

namespace galley::interchange {
namespace {

constexpr int deflate_level = 4;
constexpr std::size_t max_chunk_bytes = 1 << 24;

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

/// Every row takes one filter: choosing for each would save a few percent, at several times the cost.
std::vector<std::uint8_t> filtered_rows(const ktx::Image& image) {
    const std::size_t row_bytes = std::size_t{image.width} * 4;
    std::vector<std::uint8_t> stored((row_bytes + 1) * image.height);
    std::uint8_t* out = stored.data();
    for (std::size_t start = 0; start < image.rgba.size(); start += row_bytes) {
        *out++ = std::to_underlying(PngFilter::above);
        for (std::size_t i = start; i < start + row_bytes; ++i) {
            *out++ = static_cast<std::uint8_t>(image.rgba[i] - (start == 0 ? 0 : image.rgba[i - row_bytes]));
        }
    }
    return stored;
}

Bytes deflated(std::span<const std::uint8_t> data) {
    std::size_t size = zng_compressBound(data.size());
    Bytes packed(size);
    if (zng_compress2(reinterpret_cast<std::uint8_t*>(packed.data()), &size, data.data(), data.size(), deflate_level) !=
        Z_OK) {
        throw std::bad_alloc();
    }
    packed.resize(size);
    return packed;
}

}  // namespace

Result<Bytes> write_png(const ktx::Image& image) {
    if (image.rgba.empty() || image.rgba.size() != std::size_t{image.width} * image.height * 4) {
        return fail(codes::image_malformed, "{} bytes are no image of {}x{}", image.rgba.size(), image.width,
                    image.height);
    }
    Bytes header;
    append_big_endian(header, image.width);
    append_big_endian(header, image.height);
    append(header, std::array<std::byte, 5>{std::byte{8}, std::byte{std::to_underlying(PngColor::rgba)}});

    const Bytes data = deflated(filtered_rows(image));
    Bytes file;
    append(file, as_bytes(png_signature));
    append_chunk(file, "IHDR", header);
    for (std::size_t at = 0; at < data.size(); at += max_chunk_bytes) {
        append_chunk(file, "IDAT", std::span(data).subspan(at, std::min(max_chunk_bytes, data.size() - at)));
    }
    append_chunk(file, "IEND", {});
    return file;
}

}  // namespace galley::interchange
