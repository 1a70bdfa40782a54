#pragma once

#include <algorithm>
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
            // A reader that steps back, as for rows stored bottom first, will want what comes before this too.
            const std::uint64_t lead = offset < offset_ && offset < size() ? std::min(offset, lead_bytes) : 0;
            GALLEY_TRY_ASSIGN(part_, file_.read(offset - lead, lead + std::min<std::uint64_t>(count, size())));
            offset_ = offset - lead;
        }
        return FileData(reinterpret_cast<const std::uint8_t*>(part_.data()), part_.size()).subspan(offset - offset_);
    }

private:
    static constexpr std::uint64_t lead_bytes = 1 << 20;

    ImageBytes file_;
    SharedBytes part_;
    std::uint64_t offset_ = 0;
};

}  // namespace galley::interchange
