#include <zlib-ng.h>
#include <zstd.h>

#include "allocate.hpp"
#include "basis/transcode.hpp"
#include "file_header.hpp"
#include "galley/ktx/codes.hpp"
#include "galley/ktx/metadata.hpp"
#include "galley/ktx/texture.hpp"

namespace galley::ktx {
namespace {

// Far above what any GPU takes, and low enough that no size computed from them overflows.
constexpr std::uint32_t max_side = 1u << 20;
constexpr std::uint32_t max_layers = 1u << 16;

/// A zstd block of 4 bytes holds at most 128 KiB, and deflate manages less.
constexpr std::uint64_t max_compression = 1u << 15;

/// The descriptor's total size, and the fixed part of its basic block.
constexpr std::uint32_t min_descriptor_bytes = 28;

LevelEntry level_entry(std::span<const std::byte> file, std::uint32_t level) {
    return load<LevelEntry>(file, sizeof(FileHeader) + level * sizeof(LevelEntry));
}

Result<> check_range(std::uint64_t file_bytes, std::uint64_t offset, std::uint64_t count, std::string_view part) {
    if (offset <= file_bytes && count <= file_bytes - offset) return {};
    return fail(codes::ktx_truncated, "the KTX2 file is truncated: its {} bytes end before its {} does", file_bytes,
                part);
}

Result<> check_parts(std::span<const std::byte> file, std::uint64_t file_bytes, const FileHeader& header) {
    GALLEY_TRY(check_range(file_bytes, header.descriptor_offset, header.descriptor_bytes, "format descriptor"));
    GALLEY_TRY(check_range(file_bytes, header.key_values_offset, header.key_values_bytes, "metadata"));
    GALLEY_TRY(check_range(file_bytes, header.global_data_offset, header.global_data_bytes, "global data"));
    if (std::max(std::uint64_t{header.descriptor_offset} + header.descriptor_bytes,
                 std::uint64_t{header.key_values_offset} + header.key_values_bytes) > file.size()) {
        return fail(codes::ktx_too_large, "the KTX2 file has over {} of metadata", byte_count(max_header_bytes));
    }
    if (header.descriptor_bytes < min_descriptor_bytes ||
        load<std::uint32_t>(file, header.descriptor_offset) != header.descriptor_bytes) {
        return fail(codes::ktx_malformed, "the KTX2 file's format descriptor has the wrong size");
    }
    return {};
}

/// Sets the layout's format and channels from the descriptor.
Result<> read_basis_format(std::span<const std::byte> descriptor, Layout& layout) {
    const auto model = load<std::uint8_t>(descriptor, 12);
    const bool srgb = load<std::uint8_t>(descriptor, 14) == srgb_transfer;
    if (model != etc1s_color_model && model != uastc_color_model) {
        return fail(codes::ktx_unsupported,
                    "the KTX2 file has no VkFormat and colour model {}; save it as ETC1S, UASTC LDR 4x4 or RGBA",
                    model);
    }
    const Format etc1s = srgb ? Format::etc1s_srgb : Format::etc1s_unorm;
    const Format uastc = srgb ? Format::uastc_srgb : Format::uastc_unorm;
    layout.format = model == etc1s_color_model ? etc1s : uastc;

    const std::size_t block_end = std::min<std::size_t>(4 + load<std::uint16_t>(descriptor, 10), descriptor.size());
    for (const BasisSamples& samples : basis_samples) {
        bool matches = samples.color_model == model && block_end == min_descriptor_bytes + 16u * samples.count;
        for (std::size_t i = 0; matches && i < samples.count; ++i) {
            matches = (load<std::uint8_t>(descriptor, min_descriptor_bytes + 16 * i + 3) & 15) == samples.ids[i];
        }
        layout.channels = samples.channels;
        if (matches) return {};
    }
    return fail(codes::ktx_malformed, "the KTX2 file's format descriptor has channels that {} cannot have",
                to_string(layout.format));
}

Result<> read_format(std::span<const std::byte> file, const FileHeader& header, Layout& layout) {
    if (header.supercompression > Supercompression::zlib) {
        return fail(codes::ktx_unsupported,
                    "the KTX2 file has supercompression scheme {}; use none, BasisLZ, zstd or zlib",
                    static_cast<std::uint32_t>(header.supercompression));
    }
    if (header.vk_format == 0) {
        GALLEY_TRY(read_basis_format(file.subspan(header.descriptor_offset, header.descriptor_bytes), layout));
    } else if (const auto format = format_from_vulkan(header.vk_format)) {
        layout.format = *format;
    } else {
        return fail(codes::ktx_unsupported,
                    "the KTX2 file has VkFormat {}, which Galley does not read; save it as RGBA", header.vk_format);
    }
    if (is_etc1s(layout.format) != (header.supercompression == Supercompression::basis_lz)) {
        return fail(codes::ktx_malformed, "the KTX2 file holds {}, but BasisLZ and ETC1S go only with each other",
                    to_string(layout.format));
    }
    return {};
}

Result<> check_shape(const Layout& layout) {
    if (layout.width == 0) return fail(codes::ktx_malformed, "the KTX2 file has a width of 0");
    if (std::max(layout.width, layout.height) > max_side || layout.layers > max_layers) {
        return fail(codes::ktx_too_large, "the KTX2 file claims {}x{} texels and {} layers, more than any GPU takes",
                    layout.width, layout.height, layout.layers);
    }
    if (layout.faces != 1 && (layout.faces != 6 || layout.width != layout.height)) {
        return fail(codes::ktx_malformed, "the KTX2 file has {} faces of {}x{}; a cube map has 6 square ones",
                    layout.faces, layout.width, layout.height);
    }
    if (layout.levels > full_level_count(layout.width, layout.height)) {
        return fail(codes::ktx_malformed, "the KTX2 file has {} levels, too many for {}x{}", layout.levels,
                    layout.width, layout.height);
    }
    return {};
}

Result<> check_levels(std::span<const std::byte> file, std::uint64_t file_bytes, const FileHeader& header,
                      const Layout& layout) {
    const std::size_t index_bytes = layout.levels * sizeof(LevelEntry);
    GALLEY_TRY(check_range(file_bytes, sizeof header, index_bytes, "level index"));
    const bool in_place = header.supercompression == Supercompression::none;
    // Levels are stored smallest first, so each begins after the one before it has ended.
    std::uint64_t end = sizeof header + index_bytes;
    for (std::uint32_t level = layout.levels; level-- > 0;) {
        const LevelEntry entry = level_entry(file, level);
        const std::uint64_t expected = layout.image_bytes(level) * layout.images();
        // BasisLZ has no inflated size.
        if ((entry.inflated_bytes != expected && !is_etc1s(layout.format)) || (in_place && entry.bytes != expected)) {
            return fail(codes::ktx_malformed,
                        "level {} of the KTX2 file does not have the {} bytes that {}x{} {} takes", level, expected,
                        layout.level_width(level), layout.level_height(level), to_string(layout.format));
        }
        if (entry.offset < end || (in_place && entry.offset % 4 != 0)) {
            return fail(codes::ktx_malformed, "level {} of the KTX2 file is misplaced, at byte {}", level,
                        entry.offset);
        }
        GALLEY_TRY(check_range(file_bytes, entry.offset, entry.bytes, "level data"));
        if (header.supercompression >= Supercompression::zstd && expected / max_compression > entry.bytes) {
            return fail(codes::ktx_malformed, "level {} of the KTX2 file has {}, which cannot inflate to {}", level,
                        byte_count(entry.bytes), byte_count(expected));
        }
        end = entry.offset + entry.bytes;
    }
    if (end != file_bytes) {
        return fail(codes::ktx_malformed, "the KTX2 file has {} bytes after its last level", file_bytes - end);
    }
    return {};
}

bool inflate_exactly(Supercompression scheme, std::span<const std::byte> packed, std::span<std::byte> out) {
    if (scheme == Supercompression::zstd) {
        return ZSTD_decompress(out.data(), out.size(), packed.data(), packed.size()) == out.size();
    }
    std::size_t size = out.size();
    return zng_uncompress(reinterpret_cast<std::uint8_t*>(out.data()), &size,
                          reinterpret_cast<const std::uint8_t*>(packed.data()), packed.size()) == Z_OK &&
           size == out.size();
}

/// Inflates a level and transcodes it to `out_bytes`, as far as it needs either.
Result<SharedBytes> read_level(const SharedBytes& file, Supercompression scheme, std::uint32_t level,
                               Transcoder* transcoder, std::size_t out_bytes) {
    const LevelEntry entry = level_entry(file, level);
    SharedBytes stored = file.slice(entry.offset, entry.bytes);
    if (scheme == Supercompression::none && !transcoder) return stored;
    const std::shared_ptr<std::byte> out = allocate_bytes(out_bytes);
    if (scheme >= Supercompression::zstd) {
        const auto buffer = entry.inflated_bytes == out_bytes ? out : allocate_bytes(entry.inflated_bytes);
        const std::span inflated(buffer.get(), entry.inflated_bytes);
        if (!inflate_exactly(scheme, stored, inflated)) {
            return fail(codes::ktx_malformed, "the compressed data of level {} of the KTX2 file is damaged", level);
        }
        stored = SharedBytes(buffer, inflated);
    }
    if (transcoder) GALLEY_TRY(transcoder->transcode(level, stored, {out.get(), out_bytes}));
    return SharedBytes(out, {out.get(), out_bytes});
}

}  // namespace

std::uint64_t Layout::total_bytes() const {
    std::uint64_t total = 0;
    for (std::uint32_t level = 0; level < levels; ++level) total += image_bytes(level) * images();
    return total;
}

bool is_ktx2(std::span<const std::byte> bytes) {
    return as_text(bytes).starts_with(as_text(std::as_bytes(std::span(ktx2_identifier))));
}

Result<Layout> read_layout(std::span<const std::byte> file) {
    return read_layout(file, file.size());
}

Result<Layout> read_layout(std::span<const std::byte> file, std::uint64_t file_bytes) {
    if (!is_ktx2(file)) return fail(codes::ktx_malformed, "not a KTX2 file");
    GALLEY_TRY(check_range(file_bytes, 0, sizeof(FileHeader), "header"));
    const auto header = load<FileHeader>(file, 0);
    GALLEY_TRY(check_parts(file, file_bytes, header));
    if (header.depth != 0) {
        return fail(codes::ktx_unsupported, "the KTX2 file is a 3D texture; save its slices as an array");
    }
    // A height of 0 marks a 1D texture, and 0 levels asks the loader to make the mips.
    Layout layout{.width = header.width,
                  .height = std::max(header.height, 1u),
                  .levels = std::max(header.levels, 1u),
                  .layers = header.layers,
                  .faces = header.faces};
    GALLEY_TRY(read_format(file, header, layout));
    GALLEY_TRY(check_shape(layout));
    GALLEY_TRY(check_levels(file, file_bytes, header, layout));
    return layout;
}

std::vector<std::uint64_t> plain_level_offsets(std::span<const std::byte> file) {
    const auto header = load<FileHeader>(file, 0);
    if (header.vk_format == 0 || header.supercompression != Supercompression::none) return {};
    std::vector<std::uint64_t> offsets(std::max(header.levels, 1u));
    for (std::uint32_t level = 0; level < offsets.size(); ++level) offsets[level] = level_entry(file, level).offset;
    return offsets;
}

Result<Texture> Texture::read(const SharedBytes& file, std::uint64_t max_inflated_bytes) {
    return read_levels(file, nullptr, max_inflated_bytes);
}

Result<Texture> Texture::read_for(const GpuFormats& gpu, const SharedBytes& file, std::uint64_t max_inflated_bytes) {
    return read_levels(file, &gpu, max_inflated_bytes);
}

Result<Texture> Texture::read_levels(const SharedBytes& file, const GpuFormats* gpu, std::uint64_t max_bytes) try {
    GALLEY_TRY_ASSIGN(const Layout stored, read_layout(file));
    const auto header = load<FileHeader>(file, 0);
    Texture texture;
    Layout& layout = texture.layout_ = stored;
    std::optional<Transcoder> transcoder;
    if (is_basis(stored.format)) {
        layout.format = transcode_target(stored.format, stored.channels, gpu ? *gpu : GpuFormats{});
        layout.channels = Layout{}.channels;
        transcoder.emplace(stored, layout.format, gpu != nullptr);
    }
    if ((transcoder || header.supercompression != Supercompression::none) && layout.total_bytes() > max_bytes) {
        return fail(codes::ktx_too_large, "the KTX2 file would inflate to {}, over the limit of {}",
                    byte_count(layout.total_bytes()), byte_count(max_bytes));
    }
    if (transcoder && is_etc1s(stored.format)) {
        GALLEY_TRY(transcoder->read_global_data(file.slice(header.global_data_offset, header.global_data_bytes)));
    }
    texture.levels_.resize(layout.levels);
    for (std::uint32_t level = 0; level < layout.levels; ++level) {
        GALLEY_TRY_ASSIGN(texture.levels_[level],
                          read_level(file, header.supercompression, level, transcoder ? &*transcoder : nullptr,
                                     layout.image_bytes(level) * layout.images()));
    }
    texture.key_values_ = file.slice(header.key_values_offset, header.key_values_bytes);
    texture.is_premultiplied_ = read_metadata(file).is_premultiplied;
    return texture;
} catch (const std::bad_alloc&) {
    return fail(codes::ktx_too_large, "there is not enough memory for the KTX2 file's levels");
}

std::span<const std::byte> Texture::image(std::uint32_t level, std::uint32_t index) const {
    const std::size_t size = layout_.image_bytes(level);
    return levels_[level].span().subspan(index * size, size);
}

std::string_view Texture::value(std::string_view key) const {
    return find_value(key_values_, key);
}

}  // namespace galley::ktx
