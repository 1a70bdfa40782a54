// WebP through libwebp, which decodes only into a whole image.
#include <webp/decode.h>

#include <cstring>

#include "image/file_rows.hpp"

namespace galley::interchange {
namespace {

class WebpRows final : public FileRows {
public:
    using FileRows::FileRows;

    Result<> open(Diagnostics& /*diagnostics*/) override {
        std::uint32_t riff_bytes = 0;
        std::memcpy(&riff_bytes, &bytes()[4], sizeof riff_bytes);
        if (riff_bytes > bytes().size() - 8) return truncated_image("WebP");
        WebPBitstreamFeatures features{};
        if (WebPGetFeatures(bytes().data(), bytes().size(), &features) != VP8_STATUS_OK) {
            return damaged_image("WebP", "its header is not valid");
        }
        if (features.has_animation != 0) {
            return fail(codes::image_unsupported, "the WebP file is an animation; save one frame of it");
        }
        info_.width = features.width;
        info_.height = features.height;
        info_.has_alpha = features.has_alpha != 0;
        // The lossless decoder keeps a copy of its own.
        constexpr int lossy = 1;
        info_.decoder_bytes = info_.row_bytes() * info_.height * (features.format == lossy ? 1 : 2);
        return {};
    }

private:
    Result<> start() override {
        if (!rgba_) rgba_.reset(WebPDecodeRGBA(bytes().data(), bytes().size(), nullptr, nullptr));
        if (!rgba_) return damaged_image("WebP", "its image data does not decode");
        return {};
    }

    Result<> read_row(std::uint32_t y, std::span<std::uint8_t> row) override {
        std::memcpy(row.data(), rgba_.get() + y * row.size(), row.size());
        return {};
    }

    std::unique_ptr<std::uint8_t, void (*)(void*)> rgba_{nullptr, WebPFree};
};

}  // namespace

std::unique_ptr<FileRows> webp_rows(SharedBytes file) {
    return std::make_unique<WebpRows>(std::move(file));
}

}  // namespace galley::interchange
