#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "galley/interchange/image_stream.hpp"

namespace galley::interchange {

using FileData = std::span<const std::uint8_t>;

/// The part of a file that a reader is at. A copy shares that part, and then moves on its own.
class FileWindow {
public:
    explicit FileWindow(ImageBytes file) : file_(std::move(file)) {}

    [[nodiscard]] const ImageBytes& whole() const { return file_; }
    [[nodiscard]] std::uint64_t size() const { return file_.size(); }

    /// As ImageBytes::read. The bytes last until the next call.
    [[nodiscard]] Result<FileData> from(std::uint64_t offset, std::size_t count = 1) {
        if (offset < offset_ || offset - offset_ > part_.size() || count > part_.size() - (offset - offset_)) {
            GALLEY_TRY_ASSIGN(part_, file_.read(offset, count));
            offset_ = offset;
        }
        return FileData(reinterpret_cast<const std::uint8_t*>(part_.data()), part_.size()).subspan(offset - offset_);
    }

private:
    ImageBytes file_;
    SharedBytes part_;
    std::uint64_t offset_ = 0;
};

}  // namespace galley::interchange
