// What the readers of the image formats share, and their entry points.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "galley/interchange/image_codes.hpp"
#include "galley/interchange/image_file.hpp"
#include "image/file_window.hpp"

namespace galley::interchange {

/// A format's reader. open_image calls `open`, checks the size against the limits, and only then lets rows be read.
class FileRows : public ktx::RowReader {
public:
    explicit FileRows(FileWindow file) : file_(std::move(file)) {}

    /// Reads the header into the info. It takes no memory in proportion to the size that the header claims.
    [[nodiscard]] virtual Result<> open(Diagnostics& diagnostics) = 0;

    /// The fewest bytes in which the format could hold an image of this size, so that a lie is refused at once.
    [[nodiscard]] virtual std::uint64_t least_file_bytes() const { return 0; }

    [[nodiscard]] const ktx::ImageInfo& info() const final { return info_; }
    [[nodiscard]] Result<> read(std::span<std::byte> rows) final;
    void rewind() final { next_row_ = 0; }

protected:
    /// For a file with 16 bits a channel.
    void report_rounding(Diagnostics& diagnostics);

    FileWindow file_;
    ktx::ImageInfo info_;

private:
    /// Prepares to give row 0, whatever has been read before.
    [[nodiscard]] virtual Result<> start() = 0;

    /// Called with each `y` in turn.
    [[nodiscard]] virtual Result<> read_row(std::uint32_t y, std::span<std::uint8_t> row) = 0;

    std::uint32_t next_row_ = 0;
};

[[nodiscard]] std::unexpected<Error> truncated_image(std::string_view format);
[[nodiscard]] std::unexpected<Error> damaged_image(std::string_view format, std::string_view cause);

[[nodiscard]] std::unique_ptr<FileRows> png_rows(FileWindow file);
[[nodiscard]] std::unique_ptr<FileRows> jpeg_rows(FileWindow file);
[[nodiscard]] std::unique_ptr<FileRows> webp_rows(FileWindow file);
[[nodiscard]] std::unique_ptr<FileRows> tga_rows(FileWindow file);
[[nodiscard]] std::unique_ptr<FileRows> radiance_rows(FileWindow file);
[[nodiscard]] std::unique_ptr<FileRows> exr_rows(FileWindow file);
[[nodiscard]] std::unique_ptr<FileRows> ktx2_rows(FileWindow file);

/// TGA has no signature: this is whether the bytes begin with a header whose fields agree.
[[nodiscard]] bool looks_like_tga(FileData start);

}  // namespace galley::interchange
