#include "galley/interchange/image_file.hpp"

#include <algorithm>

#include "galley/ktx/texture.hpp"
#include "image/file_rows.hpp"
#include "image/png_format.hpp"

namespace galley::interchange {
namespace {

using namespace std::string_view_literals;

/// The name of a format that people save textures in and Galley does not read, or nothing.
std::string_view foreign_format(std::string_view start) {
    if (start.starts_with("GIF8")) return "GIF";
    if (start.starts_with("DDS ")) return "DDS";
    if (start.starts_with("8BPS")) return "Photoshop";
    if (start.starts_with("II*\0"sv) || start.starts_with("MM\0*"sv)) return "TIFF";
    if (start.starts_with("\xABKTX 11")) return "KTX 1";
    if (start.starts_with("BM")) return "BMP";
    return {};
}

Result<std::unique_ptr<FileRows>> recognize(FileWindow file) {
    constexpr std::size_t telling_bytes = 64;
    GALLEY_TRY_ASSIGN(const FileData data, file.from(0, telling_bytes));
    const std::string_view start = as_text(std::as_bytes(data)).substr(0, telling_bytes);
    if (start.starts_with(png_signature)) return png_rows(file);
    if (start.starts_with("\xFF\xD8\xFF")) return jpeg_rows(file);
    if (start.starts_with("RIFF") && start.size() >= 12 && start.substr(8, 4) == "WEBP") return webp_rows(file);
    if (start.starts_with("#?")) return radiance_rows(file);
    if (start.starts_with("v/1\x01")) return exr_rows(file);
    if (ktx::is_ktx2(std::as_bytes(data))) return ktx2_rows(file);

    if (start.empty()) return fail(codes::image_empty, "the file is empty; save or fetch it again");
    if (start.contains("version https://git-lfs")) {
        return fail(codes::image_lfs_pointer, "the file is a Git LFS pointer, not the image; run `git lfs pull`");
    }
    if (start.size() >= png_signature.size() && start.starts_with("\x89PNG")) {
        return damaged_image("PNG", "its line endings were converted as if it were text");
    }
    if (const std::string_view name = foreign_format(start); !name.empty()) {
        return fail(codes::image_unsupported, "the file is a {} image, which Galley does not read; save it as PNG",
                    name);
    }
    if (looks_like_tga(data)) return tga_rows(file);
    return fail(codes::image_unsupported, "the file is not a PNG, JPEG, WebP, TGA, Radiance HDR, EXR or KTX2 image");
}

Result<> check_size(const ktx::ImageInfo& info, const ImageLimits& limits) {
    if (info.width == 0 || info.height == 0) {
        return fail(codes::image_malformed, "the image is {}x{}, so it has no texels", info.width, info.height);
    }
    if (std::max(info.width, info.height) > limits.image_side) {
        return fail(codes::image_too_large,
                    "the image is {}x{}, over the limit of {} a side; raise image_side under [limits] in galley.toml",
                    info.width, info.height, limits.image_side);
    }
    if (std::uint64_t{info.height} * info.images() > limits.image_bytes / info.row_bytes()) {
        return fail(codes::image_too_large,
                    "the image is {}x{} and would decode to more than {}; raise image_bytes under [limits] in "
                    "galley.toml",
                    info.width, info.height, byte_count(limits.image_bytes));
    }
    return {};
}

Result<std::unique_ptr<ktx::RowReader>> open_top_level(const SharedBytes& file, const ImageLimits& limits,
                                                       Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(auto rows, open_image(file, limits, diagnostics));
    if (const std::uint32_t levels = rows->info().levels; levels > 1) {
        warn(diagnostics, codes::image_part_dropped, "only the largest of the file's {} mips was read", levels);
    }
    return rows;
}

}  // namespace

Result<> FileRows::read(std::span<std::byte> rows) try {
    if (next_row_ == 0) GALLEY_TRY(start());
    const std::size_t row_bytes = info_.row_bytes();
    for (std::size_t at = 0; at < rows.size(); at += row_bytes) {
        GALLEY_TRY(read_row(next_row_++, {reinterpret_cast<std::uint8_t*>(&rows[at]), row_bytes}));
    }
    return {};
} catch (const std::bad_alloc&) {
    return fail(codes::image_too_large, "there is not enough memory to decode an image of {}x{}", info_.width,
                info_.height);
}

void FileRows::report_rounding(Diagnostics& diagnostics) {
    info_.is_rounded = true;
    note(diagnostics, codes::image_converted,
         "16-bit channels were rounded to 8 bits; if a height map needs them all, store it with raw = true");
}

std::unexpected<Error> truncated_image(std::string_view format) {
    return fail(codes::image_truncated, "the {} file is truncated; save or fetch it again", format);
}

std::unexpected<Error> damaged_image(std::string_view format, std::string_view cause) {
    return fail(codes::image_malformed, "the {} file is damaged: {}; save or fetch it again", format, cause);
}

bool has_image_extension(std::string_view name) {
    return std::ranges::contains(image_extensions, extension_of(name));
}

Result<std::unique_ptr<ktx::RowReader>> open_image(const SharedBytes& file, const ImageLimits& limits,
                                                   Diagnostics& diagnostics) {
    return open_image(ImageBytes(file), limits, diagnostics);
}

Result<std::unique_ptr<ktx::RowReader>> open_image(const ImageBytes& file, const ImageLimits& limits,
                                                   Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(std::unique_ptr<FileRows> rows, recognize(FileWindow(file)));
    GALLEY_TRY(rows->open(diagnostics));
    GALLEY_TRY(check_size(rows->info(), limits));
    if (file.size() < rows->least_file_bytes()) {
        return fail(codes::image_truncated,
                    "the file is truncated: {} cannot hold an image of {}x{}; save or fetch it again",
                    byte_count(file.size()), rows->info().width, rows->info().height);
    }
    return rows;
}

Result<ktx::Image> decode_image(const SharedBytes& file, const ImageLimits& limits, Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(const auto rows, open_top_level(file, limits, diagnostics));
    return ktx::read_image(*rows);
}

Result<ktx::FloatImage> decode_float_image(const SharedBytes& file, const ImageLimits& limits,
                                           Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(const auto rows, open_top_level(file, limits, diagnostics));
    return ktx::read_float_image(*rows);
}

}  // namespace galley::interchange
