// The format descriptor follows the "Basic Data Format Descriptor Block" chapter of the Khronos Data Format
// Specification.
#include <cassert>
#include <cstring>
#include <new>
#include <utility>

#include "allocate.hpp"
#include "file_header.hpp"
#include "galley/ktx/texture.hpp"

namespace galley::ktx {
namespace {

using namespace std::string_view_literals;

/// The one entry of metadata, after its length. It has no version, which would change every file at every release.
constexpr std::string_view key_values = "\x11\0\0\0KTXwriter\0Galley\0\0\0\0"sv;

constexpr std::uint32_t alpha_channel = 15;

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
        case Format::astc_4x4_unorm:
        case Format::astc_4x4_srgb:
            return 162;
        default:
            assert(!is_compressed(format) && (describe(format).channels == 4 || format == Format::e5b9g9r9_ufloat));
            return 1;  // RGBSDA
    }
}

/// The parts of a block that the descriptor tells apart: its channels, unless they are encoded together.
std::uint32_t sample_count(const FormatInfo& info) {
    if (info.format == Format::e5b9g9r9_ufloat) return 6;
    return is_compressed(info.format) && info.channels > 2 ? 1 : info.channels;
}

/// `channel` says what the sample holds, in the numbers of the format's colour model.
std::array<std::uint32_t, 4> describe_sample(const FormatInfo& info, std::uint32_t index, std::uint32_t channel) {
    constexpr std::uint32_t linear_flag = 0x10;
    constexpr std::uint32_t signed_flag = 0x40;
    constexpr std::uint32_t float_flag = 0x80;

    if (info.format == Format::e5b9g9r9_ufloat) {
        // Each channel has its mantissa, whose bounds are 0 and the code for 1, and then the exponent with its bias.
        constexpr std::uint32_t exponent_flag = 0x20;
        if (index % 2 == 0) return {index / 2 * 9 | 8 << 16 | index / 2 << 24, 0, 0, 0x2100};
        return {27 | 4 << 16 | (index / 2 | exponent_flag) << 24, 0, 15, 31};
    }
    const std::uint32_t bits = info.block_bytes * 8 / sample_count(info);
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

const BasisSamples& samples_of(const Layout& layout) {
    const std::uint8_t model = is_etc1s(layout.format) ? etc1s_color_model : uastc_color_model;
    return *std::ranges::find_if(basis_samples, [&](const BasisSamples& samples) {
        return samples.color_model == model && samples.channels == layout.channels;
    });
}

std::vector<std::uint32_t> format_descriptor(const Layout& layout) {
    constexpr std::uint32_t version = 2;
    const FormatInfo& info = describe(layout.format);
    const BasisSamples* const basis = is_basis(layout.format) ? &samples_of(layout) : nullptr;
    const std::uint32_t samples = basis ? basis->count : sample_count(info);
    const bool srgb = info.numeric == Numeric::srgb;
    // BT.709, except that KHR_texture_basisu wants none named for what is not colour.
    const std::uint32_t primaries = basis && !srgb ? 0 : srgb_primaries;
    const std::uint32_t transfer = srgb ? srgb_transfer : linear_transfer;
    const std::uint32_t block_bytes = 24 + 16 * samples;
    const std::uint32_t last_texel = info.block_side - 1u;
    std::vector<std::uint32_t> words{
        4 + block_bytes,
        0,
        version | block_bytes << 16,
        (basis ? basis->color_model : color_model(info.format)) | primaries << 8 | transfer << 16,
        last_texel | last_texel << 8,
        info.block_bytes * (basis && samples == 2 ? 0x101u : 1u),
        0};
    for (std::uint32_t index = 0; index < samples; ++index) {
        const std::uint32_t usual_channel = index == 3 ? alpha_channel : index;
        words.append_range(describe_sample(info, index, basis ? basis->ids.at(index) : usual_channel));
    }
    return words;
}

/// Everything before the levels, with their index left as zeros.
Bytes file_start(const Layout& layout, Supercompression scheme, std::span<const std::byte> global_data = {}) {
    assert(layout.levels >= 1 && layout.levels <= full_level_count(layout.width, layout.height));
    const FormatInfo& info = describe(layout.format);
    FileHeader header{
        .vk_format = is_basis(layout.format) ? 0 : std::to_underlying(layout.format),
        .type_size = is_compressed(layout.format) ? 1u : info.block_bytes / (info.channels == 4 ? 4u : 1u),
        .width = layout.width,
        .height = layout.height,
        .layers = layout.layers,
        .faces = layout.faces,
        .levels = layout.levels,
        .supercompression = scheme};
    Bytes start(sizeof header + layout.levels * sizeof(LevelEntry));
    const auto pad_to = [&](std::size_t multiple) {
        start.resize((start.size() + multiple - 1) / multiple * multiple);
    };
    const auto append = [&]<class Field>(std::span<const std::byte> part, Field& offset, Field& size) {
        offset = static_cast<Field>(start.size());
        size = static_cast<Field>(part.size());
        start.insert(start.end(), part.begin(), part.end());
    };
    const std::vector<std::uint32_t> descriptor = format_descriptor(layout);
    append(std::as_bytes(std::span(descriptor)), header.descriptor_offset, header.descriptor_bytes);
    append(as_bytes(key_values), header.key_values_offset, header.key_values_bytes);
    if (!global_data.empty()) {
        pad_to(8);
        append(global_data, header.global_data_offset, header.global_data_bytes);
    }
    // Each level is a whole number of blocks, so aligning the first aligns them all.
    if (scheme == Supercompression::none) pad_to(info.block_bytes);
    std::memcpy(start.data(), &header, sizeof header);
    return start;
}

void set_level_entry(std::byte* file, std::uint32_t level, const LevelEntry& entry) {
    std::memcpy(file + sizeof(FileHeader) + level * sizeof entry, &entry, sizeof entry);
}

}  // namespace

Writer::Writer(const Layout& layout) : layout_(layout), level_offsets_(layout.levels) {
    const Bytes start = file_start(layout, Supercompression::none);
    size_ = start.size() + layout.total_bytes();
    file_ = allocate_bytes(size_);
    std::ranges::copy(start, file_.get());
    std::size_t end = size_;
    for (std::uint32_t level = 0; level < layout.levels; ++level) {
        const std::uint64_t bytes = layout.image_bytes(level) * layout.images();
        level_offsets_[level] = end -= bytes;
        set_level_entry(file_.get(), level, {.offset = end, .bytes = bytes, .inflated_bytes = bytes});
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

SharedBytes write_supercompressed(const Layout& layout, std::span<const Bytes> levels,
                                  std::span<const std::byte> global_data) {
    const bool etc1s = is_etc1s(layout.format);
    Bytes file = file_start(layout, etc1s ? Supercompression::basis_lz : Supercompression::zstd, global_data);
    std::size_t size = file.size();
    for (const Bytes& level : levels) size += level.size();
    file.reserve(size);
    for (std::uint32_t level = layout.levels; level-- > 0;) {
        set_level_entry(file.data(), level,
                        {.offset = file.size(),
                         .bytes = levels[level].size(),
                         .inflated_bytes = etc1s ? 0 : layout.image_bytes(level) * layout.images()});
        file.insert(file.end(), levels[level].begin(), levels[level].end());
    }
    return SharedBytes(std::move(file));
}

}  // namespace galley::ktx
