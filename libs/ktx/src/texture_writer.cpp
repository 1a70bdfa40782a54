// The format descriptor follows the "Basic Data Format Descriptor Block" chapter of the Khronos Data Format
// Specification.
#include <sys/mman.h>

#include <cassert>
#include <cstring>
#include <new>
#include <utility>

#include "file_header.hpp"
#include "galley/ktx/texture.hpp"

namespace galley::ktx {
namespace {

using namespace std::string_view_literals;

/// The one entry of metadata, after its length. It has no version, which would change every file at every release.
constexpr std::string_view key_values = "\x11\0\0\0KTXwriter\0Galley\0\0\0\0"sv;

std::uint32_t color_model(Format format) {
    switch (format) {
        case Format::bc4_unorm:
            return 131;
        case Format::bc5_unorm:
            return 132;
        case Format::bc6h_ufloat:
            return 133;
        case Format::bc7_unorm:
        case Format::bc7_srgb:
            return 134;
        default:
            assert(!is_compressed(format) && describe(format).channels == 4);
            return 1;  // RGBSDA
    }
}

/// The parts of a block that the descriptor tells apart: its channels, unless they are encoded together.
std::uint32_t sample_count(const FormatInfo& info) {
    return is_compressed(info.format) && info.channels > 2 ? 1 : info.channels;
}

std::array<std::uint32_t, 4> describe_sample(const FormatInfo& info, std::uint32_t index) {
    constexpr std::uint32_t alpha_channel = 15;
    constexpr std::uint32_t linear_flag = 0x10;
    constexpr std::uint32_t signed_flag = 0x40;
    constexpr std::uint32_t float_flag = 0x80;

    const std::uint32_t bits = info.block_bytes * 8 / sample_count(info);
    std::uint32_t channel = index == 3 ? alpha_channel : index;
    std::uint32_t lower = 0;
    std::uint32_t upper = bits >= 32 ? ~0u : (1u << bits) - 1;
    if (info.numeric == Numeric::srgb && channel == alpha_channel) channel |= linear_flag;
    if (info.numeric == Numeric::real) {
        const bool has_sign = !is_compressed(info.format);
        channel |= float_flag | (has_sign ? signed_flag : 0);
        lower = std::bit_cast<std::uint32_t>(has_sign ? -1.0f : 0.0f);
        upper = std::bit_cast<std::uint32_t>(1.0f);
    }
    return {index * bits | (bits - 1) << 16 | channel << 24, 0, lower, upper};
}

std::vector<std::uint32_t> format_descriptor(const FormatInfo& info) {
    constexpr std::uint32_t version = 2;
    constexpr std::uint32_t bt709_primaries = 1;
    const std::uint32_t transfer = info.numeric == Numeric::srgb ? 2 : 1;
    const std::uint32_t block_bytes = 24 + 16 * sample_count(info);
    const std::uint32_t last_texel = info.block_side - 1u;
    std::vector<std::uint32_t> words{4 + block_bytes,
                                     0,
                                     version | block_bytes << 16,
                                     color_model(info.format) | bt709_primaries << 8 | transfer << 16,
                                     last_texel | last_texel << 8,
                                     info.block_bytes,
                                     0};
    for (std::uint32_t sample = 0; sample < sample_count(info); ++sample) {
        for (const std::uint32_t word : describe_sample(info, sample)) words.push_back(word);
    }
    return words;
}

FileHeader file_header(const Layout& layout, std::size_t descriptor_bytes) {
    const FormatInfo& info = describe(layout.format);
    const std::size_t descriptor_offset = sizeof(FileHeader) + layout.levels * sizeof(LevelEntry);
    return {.vk_format = std::to_underlying(layout.format),
            .type_size = is_compressed(layout.format) ? 1u : info.block_bytes / 4u,
            .width = layout.width,
            .height = layout.height,
            .layers = layout.layers,
            .faces = layout.faces,
            .levels = layout.levels,
            .descriptor_offset = static_cast<std::uint32_t>(descriptor_offset),
            .descriptor_bytes = static_cast<std::uint32_t>(descriptor_bytes),
            .key_values_offset = static_cast<std::uint32_t>(descriptor_offset + descriptor_bytes),
            .key_values_bytes = static_cast<std::uint32_t>(key_values.size())};
}

/// A large file asks for huge pages: faulting in small ones is up to a tenth of the time to cook it.
std::shared_ptr<std::byte> allocate(std::size_t size) {
    constexpr std::size_t huge_page = 2 << 20;
    const std::align_val_t alignment{size >= huge_page ? huge_page : 16};
    std::shared_ptr<std::byte> buffer(static_cast<std::byte*>(::operator new(size, alignment)),
                                      [alignment](std::byte* bytes) { ::operator delete(bytes, alignment); });
    if (size >= huge_page) ::madvise(buffer.get(), size, MADV_HUGEPAGE);
    return buffer;
}

}  // namespace

Writer::Writer(const Layout& layout) : layout_(layout), level_offsets_(layout.levels) {
    assert(layout.levels >= 1 && layout.levels <= full_level_count(layout.width, layout.height));
    const FormatInfo& info = describe(layout.format);
    const std::vector<std::uint32_t> descriptor = format_descriptor(info);
    const FileHeader header = file_header(layout, std::span(descriptor).size_bytes());

    // Each level is a whole number of blocks, so aligning the first aligns them all.
    const std::size_t metadata_end = header.key_values_offset + header.key_values_bytes;
    const std::size_t data_offset = (metadata_end + info.block_bytes - 1) / info.block_bytes * info.block_bytes;
    size_ = data_offset + layout.total_bytes();
    file_ = allocate(size_);

    std::byte* const file = file_.get();
    std::memset(file, 0, data_offset);
    std::memcpy(file, &header, sizeof header);
    std::memcpy(file + header.descriptor_offset, descriptor.data(), header.descriptor_bytes);
    std::ranges::copy(as_bytes(key_values), file + header.key_values_offset);
    std::size_t end = size_;
    for (std::uint32_t level = 0; level < layout.levels; ++level) {
        const std::uint64_t bytes = layout.image_bytes(level) * layout.images();
        level_offsets_[level] = end -= bytes;
        const LevelEntry entry{.offset = end, .bytes = bytes, .inflated_bytes = bytes};
        std::memcpy(file + sizeof header + level * sizeof entry, &entry, sizeof entry);
    }
}

std::span<std::byte> Writer::image(std::uint32_t level, std::uint32_t index) const {
    const std::size_t size = layout_.image_bytes(level);
    return {file_.get() + level_offsets_[level] + index * size, size};
}

SharedBytes Writer::finish() && {
    const std::span<const std::byte> bytes(file_.get(), size_);
    return {std::move(file_), bytes};
}

}  // namespace galley::ktx
