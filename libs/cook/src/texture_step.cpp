#include "texture_step.hpp"

#include <algorithm>

#include "galley/interchange/image_stream.hpp"
#include "galley/texture/cook_texture.hpp"
#include "galley/texture/usage_guess.hpp"

namespace galley::cook {
namespace {

using interchange::ImageBytes;
using texture::AlphaUse;
using texture::Encoding;
using texture::TextureSettings;
using texture::Usage;

TextureSettings map_settings(const Kitchen& kitchen, const Source& model, const Part& part) {
    TextureSettings settings =
        texture_settings(kitchen, kitchen.settings.resolve(model.name, part.image_file), part.use.usage);
    settings.alpha = part.use.alpha;
    if (part.use.alpha == AlphaUse::cutout) settings.alpha_cutoff = part.use.alpha_cutoff;
    if (part.use.usage == Usage::mask) settings.channel = part.use.channel;
    return settings;
}

TextureSettings image_settings(const Kitchen& kitchen, const Source& image, const AssetSettings& rules, Usage usage) {
    TextureSettings settings = texture_settings(kitchen, rules, usage);
    if (!rules.flip_green) settings.flip_green = texture::has_directx_name(image.name);
    return settings;
}

/// Unset if it waits for the image's content.
std::optional<Usage> decided_usage(const Source& image, const AssetSettings& rules) {
    if (rules.usage || !image.need || image.need->keeps_floats) return rules.usage;
    return image.need->usage;
}

Result<Usage> usage_by_content(const Source& image, ktx::RowReader& rows) {
    if (image.need) return rows.info().is_float ? Usage::hdr : image.need->usage;
    return texture::guess_usage_from_rows(image.name, rows).transform([](const auto& guess) { return guess.usage; });
}

Ingredients ingredients_of(const Kitchen& kitchen, const Hash& content, const TextureSettings& settings) {
    return {.content = content, .settings = digest(settings), .version = kitchen.versions.texture};
}

/// A material cooks just the channels that it reads, and an image on its own is cooked whole. Where the material left
/// nothing out, the two are the same bytes, so its product serves for both.
std::optional<Hash> equivalent_key(const Kitchen& kitchen, const Hash& content, TextureSettings settings) {
    if (settings.alpha) return std::nullopt;
    settings.alpha = AlphaUse::ignored;
    const std::uint8_t channels = settings.usage == Usage::mask ? 3 : 1;
    for (std::uint8_t channel = 0; channel < channels; ++channel) {
        if (settings.usage == Usage::mask) settings.channel = channel;
        const Product* const product =
            kitchen.products.find(key_of(AssetKind::texture, ingredients_of(kitchen, content, settings)));
        if (product && !product->dropped_channels) return product->key;
    }
    return std::nullopt;
}

/// As SourceTree::read, except that a large file stays on the disk.
Result<ImageBytes> open_source(SourceTree& tree, const std::string& path) {
    GALLEY_TRY_ASSIGN(const Fingerprint expected, tree.fingerprint(path));
    if (expected.size > ImageBytes::most_held_bytes && tree.locate(path)) {
        Result<ImageBytes> file = ImageBytes::open(tree.root() / path);
        if (file && file->hash() == expected.hash) return file;
    }
    // If anything is wrong, this says what, and has the tree look at the file again.
    GALLEY_TRY_ASSIGN(SharedBytes bytes, tree.read(path));
    return ImageBytes(std::move(bytes));
}

/// Encodes one image. How much memory that takes is known only once its header has been read.
struct TextureJob {
    Kitchen* kitchen = nullptr;
    Part* part = nullptr;
    TextureSettings settings{};
    /// The image is in this file, or else in these bytes.
    std::string path{};
    SharedBytes embedded{};
    /// The loose image whose usage, and so whose key, waits for its content.
    Source* undecided = nullptr;

    /// Gives the part its key. True if this job must make it.
    [[nodiscard]] bool claim() const {
        const Hash& content = part->ingredients.content;
        const Hash own = key_of(AssetKind::texture, ingredients_of(*kitchen, content, settings));
        const bool made = kitchen->products.find(own) != nullptr;
        return kitchen->claim(*part, made ? own : equivalent_key(*kitchen, content, settings).value_or(own));
    }

    void operator()(const std::shared_ptr<Scheduler::Reservation>& reservation) {
        if (kitchen->stopped()) return;
        Diagnostics opening;
        const Result<ImageBytes> file = path.empty() ? ImageBytes(embedded) : open_source(kitchen->tree, path);
        const auto rows = file.and_then([&](const ImageBytes& bytes) {
            return catching_out_of_memory(
                [&] { return interchange::open_image(bytes, kitchen->settings.limits.images, opening); });
        });
        if (Source* const image = std::exchange(undecided, nullptr)) {
            const Result<Usage> usage =
                rows.and_then([&](const auto& open) { return usage_by_content(*image, *open); });
            if (!usage) {
                image->error = usage.error();
                return;
            }
            part->use.usage = *usage;
            settings = image_settings(*kitchen, *image, kitchen->settings.resolve(image->name), part->use.usage);
            if (!claim()) return;
            if (kitchen->cache != nullptr) {
                kitchen->submit({{.memory_bytes = file->held_bytes(), .work = *this, .part = part}});
                return;
            }
        }
        if (rows) {
            const std::uint64_t needed = file->held_bytes() + texture::estimate_peak_bytes((*rows)->info(), settings);
            if (!reservation->try_grow(needed)) {
                kitchen->scheduler.submit({{.memory_bytes = needed, .work = *this}});
                return;
            }
        }
        kitchen->make(AssetKind::texture, part->key, [&](Diagnostics& diagnostics) -> Result<Cooked> {
            if (!rows) return std::unexpected(rows.error());
            const auto cooked = texture::cook_texture(**rows, settings, opening, kitchen->stop_token());
            GALLEY_TRY(cooked);
            diagnostics = std::move(opening);
            return Cooked{
                .bytes = cooked->ktx2, .psnr_db = cooked->psnr_db, .dropped_channels = cooked->dropped_channels};
        });
    }
};

std::optional<Scheduler::Job> schedule(TextureJob job, std::uint64_t image_bytes) {
    if (job.undecided != nullptr ? !job.kitchen->is_assigned(*job.part) : !job.claim()) return std::nullopt;
    Part* const claimed = job.undecided != nullptr ? nullptr : job.part;
    const std::uint64_t held = job.path.empty() ? image_bytes : std::min(image_bytes, ImageBytes::most_held_bytes);
    return Scheduler::Job{.memory_bytes = held, .work = std::move(job), .part = claimed};
}

}  // namespace

std::optional<Encoding> format_for(Target target, Usage usage) {
    if (target == Target::desktop) return std::nullopt;
    if (usage == Usage::hdr) return Encoding::rgb9e5;
    if (target == Target::mobile) return Encoding::astc;
    return usage == Usage::color ? Encoding::etc1s : Encoding::uastc;
}

TextureSettings texture_settings(const Kitchen& kitchen, const AssetSettings& rules, Usage usage) {
    return {.usage = usage,
            .format = rules.format ? rules.format : format_for(kitchen.settings.target, usage),
            .quality = rules.quality,
            .etc1s_quality = rules.etc1s_quality,
            .mips = rules.mips,
            .max_size = rules.max_size,
            .flip_green = rules.flip_green.value_or(false)};
}

Extent image_extent(const Kitchen& kitchen, const SharedBytes& file) {
    Diagnostics ignored;
    const auto rows = interchange::open_image(file, kitchen.settings.limits.images, ignored);
    const ktx::ImageInfo info = rows ? (*rows)->info() : ktx::ImageInfo{};
    return Extent::of(std::uint64_t{info.width} * info.height * info.images(), file.size());
}

Ingredients map_ingredients(const Kitchen& kitchen, const Source& model, const Part& part, const Hash& content) {
    return ingredients_of(kitchen, content, map_settings(kitchen, model, part));
}

Result<std::optional<Scheduler::Job>> plan_file_map(Kitchen& kitchen, const Source& model, Part& part) {
    GALLEY_TRY_ASSIGN(const Fingerprint image, kitchen.tree.fingerprint(part.image_file));
    if (!kitchen.renew(part, map_ingredients(kitchen, model, part, image.hash), part.image_file)) return std::nullopt;
    return schedule(
        {.kitchen = &kitchen, .part = &part, .settings = map_settings(kitchen, model, part), .path = part.image_file},
        image.size);
}

std::optional<Scheduler::Job> plan_embedded_map(Kitchen& kitchen, const Source& model, Part& part,
                                                const SharedBytes& image, std::string_view changed_file) {
    if (!kitchen.renew(part, map_ingredients(kitchen, model, part, hash_bytes(image)), changed_file)) {
        return std::nullopt;
    }
    return schedule(
        {.kitchen = &kitchen, .part = &part, .settings = map_settings(kitchen, model, part), .embedded = image},
        image.size());
}

std::optional<Scheduler::Job> plan_image(Kitchen& kitchen, Source& image, Part& part) {
    const AssetSettings rules = kitchen.settings.resolve(image.name);
    const std::optional<Usage> decided = decided_usage(image, rules);
    const TextureSettings settings = image_settings(kitchen, image, rules, decided.value_or(Usage::color));
    Ingredients now = ingredients_of(kitchen, image.fingerprint.hash, settings);
    // The usage will follow from the name, the content and the need, so it is enough to record those and all that turns
    // a usage into settings.
    if (!decided) {
        now.settings = Hasher()
                           .add(now.settings)
                           .add(image.need.has_value())
                           .add(kitchen.settings.target)
                           .add(rules.format.has_value())
                           .add(settings.flip_green)
                           .finish()
                           .low;
        now.version ^= kitchen.versions.model;
    }
    UsageSource from = image.need ? UsageSource::material : UsageSource::guess;
    if (rules.usage) from = UsageSource::rule;
    if (std::exchange(part.usage_from, from) != from) kitchen.note_change();
    if (!kitchen.renew(part, now, image.path)) return std::nullopt;
    part.use.usage = settings.usage;
    return schedule({.kitchen = &kitchen,
                     .part = &part,
                     .settings = settings,
                     .path = image.path,
                     .undecided = decided ? nullptr : &image},
                    image.fingerprint.size);
}

}  // namespace galley::cook
