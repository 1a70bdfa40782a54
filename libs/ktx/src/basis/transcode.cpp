#include "basis/transcode.hpp"

#include "galley/ktx/codes.hpp"
#include "galley/ktx/uastc.hpp"

namespace galley::ktx {
namespace {

void move_alpha_to_green(std::span<std::byte> rgba) {
    for (std::size_t at = 0; at < rgba.size(); at += 4) {
        rgba[at + 1] = std::exchange(rgba[at + 3], std::byte{255});
        rgba[at + 2] = std::byte{0};
    }
}

}  // namespace

Format transcode_target(Format format, BasisChannels channels, const GpuFormats& gpu) {
    using enum Format;
    const bool srgb = is_srgb(format);
    // BC4, BC5 and EAC have no sRGB forms.
    if (!srgb && gpu.bc4 && channels == BasisChannels::rrr) return bc4_unorm;
    if (!srgb && gpu.bc5 && (channels == BasisChannels::rg || channels == BasisChannels::rrrg)) return bc5_unorm;
    if (channels == BasisChannels::rrrg) {
        // The other formats would leave the second channel in alpha.
        if (gpu.etc2 && format == etc1s_unorm) return eac_rg11_unorm;
    } else if (gpu.bc7) {
        return srgb ? bc7_srgb : bc7_unorm;
    } else if (gpu.astc) {
        return srgb ? astc_4x4_srgb : astc_4x4_unorm;
    } else if (gpu.etc2 && channels == BasisChannels::rgba) {
        return srgb ? etc2_rgba_srgb : etc2_rgba_unorm;
    } else if (gpu.etc2) {
        return srgb ? etc2_rgb_srgb : etc2_rgb_unorm;
    }
    return srgb ? rgba8_srgb : rgba8_unorm;
}

Result<> Transcoder::read_global_data(std::span<const std::byte> bytes) {
    GALLEY_TRY_ASSIGN(global_, GlobalData::read(bytes, stored_));
    etc1s_ = etc1s_transcoder(global_.codebooks, etc1s_slice_count(stored_.channels), target_);
    return {};
}

Result<> Transcoder::transcode(std::uint32_t level, std::span<const std::byte> stored, std::span<std::byte> out) {
    const std::size_t out_bytes = out.size() / stored_.images();
    const std::size_t uastc_bytes = stored.size() / stored_.images();
    for (std::uint32_t image = 0; image < stored_.images(); ++image) {
        const std::span image_out = out.subspan(image * out_bytes, out_bytes);
        if (is_etc1s(stored_.format)
                ? !etc1s_image(level, image, stored, image_out)
                : !uastc_image(level, stored.subspan(image * uastc_bytes, uastc_bytes), image_out)) {
            return fail(codes::ktx_malformed, "the Basis data of level {} of the KTX2 file is damaged", level);
        }
    }
    if (for_sampling_ && stored_.channels == BasisChannels::rrrg && !is_compressed(target_)) move_alpha_to_green(out);
    return {};
}

bool Transcoder::etc1s_image(std::uint32_t level, std::uint32_t image, std::span<const std::byte> stored,
                             std::span<std::byte> out) {
    const std::uint32_t width = stored_.level_width(level);
    const ImageEntry& entry = global_.images[std::size_t{level} * stored_.images() + image];
    for (std::size_t index = 0; index < etc1s_slice_count(stored_.channels); ++index) {
        const ImageEntry::Slice& slice = entry.slices[index];
        if (std::uint64_t{slice.offset} + slice.bytes > stored.size() ||
            !read_slice(global_, stored.subspan(slice.offset, slice.bytes), (width + 3) / 4,
                        (stored_.level_height(level) + 3) / 4, slices_[index])) {
            return false;
        }
    }
    etc1s_({.first = slices_[0], .second = slices_[1], .out = out, .width = width});
    return true;
}

bool Transcoder::uastc_image(std::uint32_t level, std::span<const std::byte> blocks, std::span<std::byte> out) const {
    switch (target_) {
        case Format::bc7_unorm:
        case Format::bc7_srgb:
            return transcode_uastc_to_bc7(blocks, out);
        case Format::bc5_unorm:
            return transcode_uastc_to_bc5(blocks, 0, stored_.channels == BasisChannels::rrrg ? 3 : 1, out);
        case Format::bc4_unorm:
            return transcode_uastc_to_bc4(blocks, 0, out);
        case Format::astc_4x4_unorm:
        case Format::astc_4x4_srgb:
            return transcode_uastc_to_astc(blocks, out);
        case Format::etc2_rgb_unorm:
        case Format::etc2_rgb_srgb:
            return transcode_uastc_to_etc2_rgb(blocks, out);
        case Format::etc2_rgba_unorm:
        case Format::etc2_rgba_srgb:
            return transcode_uastc_to_etc2_rgba(blocks, out);
        default:
            return decode_uastc(blocks, {.bytes = {reinterpret_cast<std::uint8_t*>(out.data()), out.size()},
                                         .width = stored_.level_width(level),
                                         .height = stored_.level_height(level),
                                         .stride_bytes = std::size_t{stored_.level_width(level)} * 4});
    }
}

}  // namespace galley::ktx
