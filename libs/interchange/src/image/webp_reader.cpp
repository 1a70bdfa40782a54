// WebP through libwebp, which decodes only into a whole image. So it is shown the file a little at a time, and the
// pages of the rows that have been read go back to the system.
#include <sys/mman.h>
#include <webp/decode.h>

#include <cstring>

#include "image/file_rows.hpp"

namespace galley::interchange {
namespace {

/// Memory whose pages are taken when they are first written.
class Pages {
public:
    explicit Pages(std::size_t size)
        : size_(size),
          start_(::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
        if (start_ == MAP_FAILED) throw std::bad_alloc();
    }
    Pages(const Pages&) = delete;
    Pages& operator=(const Pages&) = delete;
    ~Pages() { ::munmap(start_, size_); }

    [[nodiscard]] std::span<std::uint8_t> bytes() const { return {static_cast<std::uint8_t*>(start_), size_}; }

    void release_before(std::size_t offset) {
        constexpr std::size_t step = 2 << 20;
        for (; released_ + step <= offset; released_ += step) ::madvise(&bytes()[released_], step, MADV_DONTNEED);
    }

private:
    std::size_t size_;
    void* start_;
    std::size_t released_ = 0;
};

class WebpRows final : public FileRows {
public:
    using FileRows::FileRows;

    Result<> open(Diagnostics& /*diagnostics*/) override {
        GALLEY_TRY_ASSIGN(bytes_, file_.from(0, file_.size()));
        std::uint32_t riff_bytes = 0;
        std::memcpy(&riff_bytes, &bytes_[4], sizeof riff_bytes);
        if (riff_bytes > bytes_.size() - 8) return truncated_image("WebP");
        WebPBitstreamFeatures features{};
        if (WebPGetFeatures(bytes_.data(), bytes_.size(), &features) != VP8_STATUS_OK) {
            return damaged_image("WebP", "its header is not valid");
        }
        if (features.has_animation != 0) {
            return fail(codes::image_unsupported, "the WebP file is an animation; save one frame of it");
        }
        info_.width = features.width;
        info_.height = features.height;
        info_.has_alpha = features.has_alpha != 0;
        // A few bytes can hold many plain rows, which all come at once. The library keeps a lossless image whole, and
        // a lossy one's alpha twice.
        constexpr int lossy = 1;
        const std::uint64_t kept_per_texel = features.format == lossy ? 2 * features.has_alpha : 4;
        info_.decoder_bytes =
            (1 + kept_per_texel) * info_.width * info_.height + bytes_.size() - file_.whole().held_bytes();
        return {};
    }

private:
    Result<> start() override {
        decoder_.reset();
        rgba_ = std::make_unique<Pages>(info_.row_bytes() * info_.height);
        decoder_.reset(
            WebPINewRGB(MODE_RGBA, rgba_->bytes().data(), rgba_->bytes().size(), static_cast<int>(info_.row_bytes())));
        if (!decoder_) throw std::bad_alloc();
        bytes_shown_ = 0;
        rows_decoded_ = 0;
        return {};
    }

    /// By about 32 rows. Smaller steps are slower, since the library goes back some rows whenever its input ends.
    Result<> decode_more() {
        const std::size_t before = bytes_shown_;
        bytes_shown_ = std::min(before + bytes_.size() * 32 / info_.height + 1, bytes_.size());
        const VP8StatusCode status = WebPIUpdate(decoder_.get(), bytes_.data(), bytes_shown_);
        if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
        if (before == bytes_.size() || (status != VP8_STATUS_OK && status != VP8_STATUS_SUSPENDED)) {
            return damaged_image("WebP", "its image data does not decode");
        }
        std::ignore = WebPIDecGetRGB(decoder_.get(), &rows_decoded_, nullptr, nullptr, nullptr);
        return {};
    }

    Result<> read_row(std::uint32_t y, std::span<std::uint8_t> row) override {
        while (std::cmp_less_equal(rows_decoded_, y)) GALLEY_TRY(decode_more());
        std::memcpy(row.data(), &rgba_->bytes()[y * row.size()], row.size());
        rgba_->release_before(y * row.size());
        return {};
    }

    /// The whole file.
    FileData bytes_;
    std::unique_ptr<Pages> rgba_;
    std::unique_ptr<WebPIDecoder, void (*)(WebPIDecoder*)> decoder_{nullptr, WebPIDelete};
    std::size_t bytes_shown_ = 0;
    int rows_decoded_ = 0;
};

}  // namespace

std::unique_ptr<FileRows> webp_rows(FileWindow file) {
    return std::make_unique<WebpRows>(std::move(file));
}

}  // namespace galley::interchange
