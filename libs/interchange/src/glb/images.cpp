#include "glb/images.hpp"

#include "galley/interchange/image_file.hpp"
#include "galley/ktx/metadata.hpp"
#include "galley/ktx/texture.hpp"
#include "texels.hpp"

namespace galley::interchange {
namespace glb {
namespace {

/// KHR_texture_basisu asks for a single upright image with no swizzle, in its slot's colour space, with sides of whole
/// blocks. Nor does glTF rebuild the Z of a normal.
bool is_usable_basis(std::span<const std::byte> file, MapContent content) {
    const Result<ktx::Layout> layout = ktx::read_layout(file);
    if (!layout || !ktx::is_basis(layout->format)) return false;
    const ktx::Metadata metadata = ktx::read_metadata(file);
    const bool has_two_channels =
        layout->channels == ktx::BasisChannels::rg || layout->channels == ktx::BasisChannels::rrrg;
    return layout->images() == 1 && layout->layers == 0 && layout->width % 4 == 0 && layout->height % 4 == 0 &&
           ktx::is_srgb(layout->format) == (content == MapContent::color) && !has_two_channels && metadata.is_plain();
}

constexpr std::string_view png_type = "image/png";

/// The media type of a file that any importer reads as this use needs; otherwise empty.
std::string_view core_type(std::string_view start, const ImageUse& use) {
    if (use.red_to != 0) return {};
    if (start.starts_with("\xff\xd8\xff")) return "image/jpeg";
    return start.starts_with("\x89PNG") ? png_type : std::string_view();
}

std::string_view type_if_copied(const SharedBytes& file, const ImageUse& use, GlbProfile profile) {
    // A Basis scalar is grey, so only alpha would be missing.
    const bool basis = profile == GlbProfile::web && use.red_to != 3 && is_usable_basis(file, use.content);
    return basis ? basis_type : core_type(as_text(file), use);
}

Result<ktx::Image> decode_for(const ImageUse& use, const SharedBytes& file, Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(ktx::Image image, decode_image(file, {}, diagnostics));
    for (std::size_t at = 0; at < image.rgba.size(); at += 4) {
        std::uint8_t* const texel = &image.rgba[at];
        texel[use.red_to] = texel[0];
        if (use.content == MapContent::normal && texel[2] == 0) texel[2] = normal_z(texel[0], texel[1]);
    }
    return image;
}

}  // namespace

Result<ImageForms> prepare_image(const DeferredFile& source, const std::set<ImageUse>& uses, GlbProfile profile,
                                 Diagnostics& diagnostics) {
    ImageForms result;
    SharedBytes file;
    // By whether Z is made and where red goes; the copy is under nothing.
    std::map<std::optional<std::pair<bool, std::uint8_t>>, std::size_t> places;
    for (const ImageUse& use : uses) {
        std::string_view type = core_type(source.start, use);
        if (type.empty() && file.empty()) {
            GALLEY_TRY_ASSIGN(file, source.read());
        }
        if (type.empty()) type = type_if_copied(file, use, profile);
        const std::optional change = std::pair(use.content == MapContent::normal, use.red_to);
        const auto [place, is_new] = places.try_emplace(type.empty() ? change : std::nullopt, result.forms.size());
        result.form_of[use] = place->second;
        if (is_new && !type.empty()) {
            result.forms.push_back({.file = source, .media_type = type});
        } else if (is_new) {
            GALLEY_TRY_ASSIGN(const ktx::Image texels, decode_for(use, file, diagnostics));
            GALLEY_TRY_ASSIGN(Bytes png, write_png(texels));
            png.shrink_to_fit();
            result.forms.push_back({.file = DeferredFile::of(SharedBytes(std::move(png))), .media_type = png_type});
        }
    }
    return result;
}

}  // namespace glb

Result<ktx::Image> decode_map(const SharedBytes& file, MapSlot slot, bool in_red, Diagnostics& diagnostics) {
    return glb::decode_for(glb::ImageUse::of(slot, in_red), file, diagnostics);
}

}  // namespace galley::interchange
