#include "export/image_list.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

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

Result<> ImageList::survey(const std::set<AssetId>& textures) {
    std::vector<ManifestEntry> entries;
    for (const AssetId id : textures) {
        const std::optional<ManifestEntry> entry = cooked_.manifest().find(id);
        if (!entry) return fail(galley::codes::asset_not_found, "there is no cooked texture {}", to_string(id));
        entries.push_back(*entry);
    }
    std::vector<Result<Original>> originals = originals_.images_of(entries);
    std::vector<Result<ktx::Layout>> layouts(entries.size());
    if (profile_ == interchange::GlbProfile::web) {
        tbb::parallel_for(std::size_t{0}, entries.size(), [&](std::size_t i) {
            layouts[i] = runtime::read_checked(cooked_, entries[i]).and_then([](const SharedBytes& file) {
                return ktx::read_layout(file);
            });
        });
    }
    for (std::size_t i = 0; i < entries.size(); ++i) {
        textures_[entries[i].id] = {
            .entry = entries[i], .original = std::move(originals[i]), .layout = std::move(layouts[i])};
    }
    return {};
}

Result<BasicMap<std::uint32_t>> ImageList::add_map(const BasicMap<AssetId>& map, MapSlot slot,
                                                   const MaterialParameters& material) {
    const Texture& texture = textures_.at(map.texture);
    MapSampling sampling = map.sampling;
    GALLEY_TRY_ASSIGN(Image image, profile_ == interchange::GlbProfile::web
                                       ? web_image(texture, slot, sampling.in_red, material)
                                       : best_image(texture, slot, sampling.in_red));
    sampling.in_red = image.in_red && !image.encoding;
    return BasicMap<std::uint32_t>{.texture = add(std::move(image)), .sampling = sampling};
}

std::uint32_t ImageList::add_environment(AssetId texture) {
    return add(best_image(textures_.at(texture), MapSlot::emissive, false));
}

Result<> ImageList::finish(std::vector<interchange::SourceImage>& images,
                           std::vector<interchange::DeferredFile>& files) && {
    std::vector<Result<SharedBytes>> encoded(images_.size());
    std::vector<Diagnostics> told(images_.size());
    tbb::parallel_for(std::size_t{0}, images_.size(), [&](std::size_t index) {
        const Image& image = images_[index];
        if (!image.encoding) return;
        // A thread that waits for one image's tasks must not start another, or memory would have no bound.
        tbb::this_task_arena::isolate([&] { encoded[index] = encode(image, *image.encoding, told[index]); });
    });
    for (std::size_t index = 0; index < images_.size(); ++index) {
        Image& image = images_[index];
        for (Diagnostic& diagnostic : told[index]) {
            diagnostic.message = formatted("{}: {}", image.name, diagnostic.message);
            diagnostics_.push_back(std::move(diagnostic));
        }
        GALLEY_TRY_ASSIGN(SharedBytes file, within(image.name, std::move(encoded[index])));
        images.push_back({.name = image_name(image.name)});
        files.push_back(image.encoding ? interchange::DeferredFile::of(std::move(file)) : std::move(image.file));
    }
    return {};
}

Result<SharedBytes> ImageList::encode(const Image& image, const texture::TextureSettings& settings,
                                      Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(const SharedBytes file, image.file.read());
    GALLEY_TRY_ASSIGN(const ktx::Image texels, interchange::decode_map(file, image.slot, image.in_red, diagnostics));
    GALLEY_TRY_ASSIGN(texture::CookedTexture encoded,
                      texture::cook_texture(*ktx::rows_of(texels), settings, diagnostics));
    return std::move(encoded.ktx2);
}

ImageList::Image ImageList::cooked_image(const ManifestEntry& texture, MapSlot slot, bool in_red) const {
    const auto read = [&cooked = cooked_, texture] {
        return within(texture.name, runtime::read_checked(cooked, texture));
    };
    return {.name = std::string(texture.name),
            .file = {.size = texture.size, .read = read},
            .hash = texture.hash,
            .slot = slot,
            .in_red = in_red};
}

ImageList::Image ImageList::best_image(const Texture& texture, MapSlot slot, bool in_red) {
    const Result<Original>& original = texture.original;
    const bool in_place = original && (!in_red || original->channel == describe(slot).channel);
    if (in_place || (original && original->channel == 0)) {
        return {.name = std::string(texture.entry.name),
                .file = original->file,
                .hash = original->hash,
                .slot = slot,
                .in_red = !in_place};
    }
    warn_once(texture.entry, codes::export_from_cooked,
              formatted("the cooked texture was decoded in place of the source image, since {}",
                        original ? "that has the value in another channel" : original.error().message));
    return cooked_image(texture.entry, slot, in_red);
}

Result<ImageList::Image> ImageList::web_image(const Texture& texture, MapSlot slot, bool in_red,
                                              const MaterialParameters& material) {
    GALLEY_TRY_ASSIGN(const ktx::Layout layout, within(texture.entry.name, texture.layout));
    if (layout.width % 4 != 0 || layout.height % 4 != 0 || layout.images() > 1) {
        warn_once(texture.entry, codes::export_not_basis,
                  formatted("it is {}x{}, and glTF takes Basis only for one image whose sides are multiples of 4, so "
                            "it is a PNG or JPEG; resize the image",
                            layout.width, layout.height));
        return best_image(texture, slot, in_red);
    }
    // glTF allows a Basis texture of one channel only where red is read.
    if (ktx::is_basis(layout.format) && (!in_red || describe(slot).channel == 0)) {
        return cooked_image(texture.entry, slot, in_red);
    }
    Image image = best_image(texture, slot, in_red);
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
