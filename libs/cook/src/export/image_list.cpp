#include "export/image_list.hpp"

#include <tbb/parallel_for.h>

#include "galley/cook/export_codes.hpp"
#include "galley/runtime/codes.hpp"
#include "galley/runtime/verify.hpp"
#include "galley/texture/cook_texture.hpp"
#include "model_parts.hpp"
#include "texture_step.hpp"

namespace galley::cook {
namespace {

using format::ManifestEntry;
using texture::Usage;

/// For texels that are already where glTF reads them. The size and mips stay those of the cooked texture.
texture::TextureSettings basis_settings(MapSlot slot, bool is_mask, const MaterialParameters& material,
                                        const ktx::Layout& cooked) {
    const MapSlotInfo& info = describe(slot);
    TextureUse use{.usage = Usage::data};
    if (info.content == MapContent::color) use = slot == MapSlot::base_color ? base_color_use(material) : TextureUse();
    if (info.content == MapContent::normal) use.usage = Usage::normal;
    if (is_mask && info.channel == 0) use.usage = Usage::mask;
    if (info.content == MapContent::scalar && info.channel == 3) use.alpha = texture::AlphaUse::independent;

    texture::TextureSettings settings{.usage = use.usage,
                                      .format = format_for(Target::web, use.usage),
                                      .mips = cooked.levels > 1,
                                      .max_size = std::max(cooked.width, cooked.height),
                                      .alpha = use.alpha};
    if (use.alpha == texture::AlphaUse::cutout) settings.alpha_cutoff = use.alpha_cutoff;
    if (use.usage == Usage::mask) settings.channel = 0;
    return settings;
}

/// "wood" for `Door.glb#texture/wood`, so that importing the file gives the texture its name again.
std::string image_name(std::string_view asset) {
    constexpr std::string_view part = "#texture/";
    const std::size_t at = asset.rfind(part);
    return std::string(asset.substr(at == std::string_view::npos ? asset.rfind('/') + 1 : at + part.size()));
}

}  // namespace

Result<BasicMap<std::uint32_t>> ImageList::add_map(const BasicMap<AssetId>& map, MapSlot slot,
                                                   const MaterialParameters& material) {
    GALLEY_TRY_ASSIGN(const ManifestEntry texture, find(map.texture));
    const bool web = profile_ == interchange::GlbProfile::web;
    MapSampling sampling = map.sampling;
    GALLEY_TRY_ASSIGN(Image image, within(texture.name, web ? web_image(texture, slot, sampling.in_red, material)
                                                            : best_image(texture, slot, sampling.in_red)));
    sampling.in_red = image.in_red && !image.encoding;
    return BasicMap<std::uint32_t>{.texture = add(std::move(image)), .sampling = sampling};
}

Result<std::uint32_t> ImageList::add_environment(AssetId texture) {
    GALLEY_TRY_ASSIGN(const ManifestEntry entry, find(texture));
    GALLEY_TRY_ASSIGN(Image image, within(entry.name, best_image(entry, MapSlot::emissive, false)));
    return add(std::move(image));
}

Result<std::vector<interchange::SourceImage>> ImageList::finish() && {
    std::vector<Result<SharedBytes>> files(images_.size());
    std::vector<Diagnostics> told(images_.size());
    tbb::parallel_for(std::size_t{0}, images_.size(), [&](std::size_t index) {
        const Image& image = images_[index];
        files[index] = image.encoding ? encode(image, *image.encoding, told[index]) : image.file;
    });
    std::vector<interchange::SourceImage> images;
    for (std::size_t index = 0; index < images_.size(); ++index) {
        const std::string& name = images_[index].name;
        for (Diagnostic& diagnostic : told[index]) {
            diagnostic.message = formatted("{}: {}", name, diagnostic.message);
            diagnostics_.push_back(std::move(diagnostic));
        }
        GALLEY_TRY_ASSIGN(SharedBytes file, within(name, std::move(files[index])));
        images.push_back({.name = image_name(name), .bytes = std::move(file)});
    }
    return images;
}

Result<SharedBytes> ImageList::encode(const Image& image, const texture::TextureSettings& settings,
                                      Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(const ktx::Image texels,
                      interchange::decode_map(image.file, image.slot, image.in_red, diagnostics));
    GALLEY_TRY_ASSIGN(texture::CookedTexture encoded,
                      texture::cook_texture(*ktx::rows_of(texels), settings, diagnostics));
    return std::move(encoded.ktx2);
}

Result<ManifestEntry> ImageList::find(AssetId texture) const {
    if (const std::optional<ManifestEntry> entry = cooked_.manifest().find(texture)) return *entry;
    return fail(galley::codes::asset_not_found, "there is no cooked texture {}", to_string(texture));
}

Result<ImageList::Image> ImageList::cooked_image(const ManifestEntry& texture, MapSlot slot, bool in_red) {
    SharedBytes& file = cooked_files_[texture.hash];
    if (file.empty()) {
        GALLEY_TRY_ASSIGN(file, runtime::read_checked(cooked_, texture));
    }
    return Image{.name = std::string(texture.name), .file = file, .hash = texture.hash, .slot = slot, .in_red = in_red};
}

Result<ImageList::Image> ImageList::best_image(const ManifestEntry& texture, MapSlot slot, bool in_red) {
    const Result<OriginalImage> original = originals_.image_of(texture);
    const bool in_place = original && (!in_red || original->channel == describe(slot).channel);
    if (in_place || (original && original->channel == 0)) {
        return Image{.name = std::string(texture.name),
                     .file = original->file,
                     .hash = original->hash,
                     .slot = slot,
                     .in_red = !in_place};
    }
    warn_once(texture, codes::export_from_cooked,
              formatted("the cooked texture was decoded in place of the source image, since {}",
                        original ? "that has the value in another channel" : original.error().message));
    return cooked_image(texture, slot, in_red);
}

Result<ImageList::Image> ImageList::web_image(const ManifestEntry& texture, MapSlot slot, bool in_red,
                                              const MaterialParameters& material) {
    GALLEY_TRY_ASSIGN(Image cooked, cooked_image(texture, slot, in_red));
    GALLEY_TRY_ASSIGN(const ktx::Layout layout, ktx::read_layout(cooked.file));
    if (layout.width % 4 != 0 || layout.height % 4 != 0 || layout.images() > 1) {
        warn_once(texture, codes::export_not_basis,
                  formatted("it is {}x{}, and glTF takes Basis only for one image whose sides are multiples of 4, so "
                            "it is a PNG or JPEG; resize the image",
                            layout.width, layout.height));
        return best_image(texture, slot, in_red);
    }
    // glTF allows a Basis texture of one channel only where red is read.
    if (ktx::is_basis(layout.format) && (!in_red || describe(slot).channel == 0)) return cooked;
    GALLEY_TRY_ASSIGN(Image image, best_image(texture, slot, in_red));
    image.encoding = basis_settings(slot, in_red, material, layout);
    return image;
}

std::uint32_t ImageList::add(Image image) {
    Hasher key;
    key.add(image.hash);
    if (image.encoding) hash_into(key.add(image.in_red ? describe(image.slot).channel : 0), *image.encoding);
    const auto [entry, is_new] = indices_.try_emplace(key.finish(), static_cast<std::uint32_t>(images_.size()));
    if (is_new) images_.push_back(std::move(image));
    return entry->second;
}

void ImageList::warn_once(const ManifestEntry& texture, std::string_view code, const std::string& message) {
    if (warned_.emplace(texture.id, code).second) warn(diagnostics_, code, "{}: {}", texture.name, message);
}

}  // namespace galley::cook
