#include "mips/recipe.hpp"

#include <algorithm>
#include <cmath>

#include "galley/texture/bc6h_encoder.hpp"
#include "galley/texture/codes.hpp"
#include "rgb9e5.hpp"

namespace galley::texture {
namespace {

/// Grey that has been through a colour JPEG is off by about this much.
constexpr std::uint8_t most_tint_of_grey = 2;

Encoding encoding_for(Usage usage) {
    constexpr std::array encodings{Encoding::bc7, Encoding::bc5, Encoding::bc7, Encoding::bc4, Encoding::bc6h};
    return encodings[static_cast<std::size_t>(usage)];
}

bool is_light(Usage usage) {
    return usage == Usage::color || usage == Usage::hdr;
}

bool is_hdr(Encoding encoding) {
    return encoding == Encoding::bc6h || encoding == Encoding::rgb9e5;
}

bool stores_rgba(Encoding encoding) {
    return encoding != Encoding::bc5 && encoding != Encoding::bc4 && !is_hdr(encoding);
}

/// Whether it spends its bits on as many channels as the usage has.
bool adapts_to_usage(Encoding encoding) {
    return encoding == Encoding::astc || encoding == Encoding::uastc || encoding == Encoding::etc1s;
}

int channels_of(Encoding encoding, Usage usage, ktx::Format format) {
    if (usage == Usage::mask && adapts_to_usage(encoding)) return 1;
    // Basis normal maps keep Z, which glTF viewers read.
    if (usage == Usage::normal && encoding == Encoding::astc) return 2;
    return ktx::describe(format).channels;
}

AlphaUse usual_alpha(Usage usage) {
    return is_light(usage) ? AlphaUse::blended : AlphaUse::independent;
}

Storage storage_for(Usage usage, Encoding encoding) {
    if (is_hdr(encoding)) return Storage::floats;
    if (usage == Usage::normal && encoding != Encoding::bc4) return Storage::normal_bytes;
    return is_light(usage) && stores_rgba(encoding) ? Storage::srgb_bytes : Storage::linear_bytes;
}

ktx::Format format_for(Encoding encoding, Storage storage) {
    using enum ktx::Format;
    constexpr std::array linear{bc7_unorm,   bc5_unorm,   bc4_unorm,   bc6h_ufloat,    astc_4x4_unorm,
                                uastc_unorm, etc1s_unorm, rgba8_unorm, e5b9g9r9_ufloat};
    constexpr std::array srgb{bc7_srgb,   bc5_unorm,  bc4_unorm,  bc6h_ufloat,    astc_4x4_srgb,
                              uastc_srgb, etc1s_srgb, rgba8_srgb, e5b9g9r9_ufloat};
    return (storage == Storage::srgb_bytes ? srgb : linear)[static_cast<std::size_t>(encoding)];
}

bool is_opaque(const Survey& survey) {
    return survey.least_alpha == 255;
}

void report_lost_channels(const Recipe& recipe, const Survey& survey, Diagnostics& diagnostics) {
    const TextureSettings& settings = recipe.settings;
    const auto lose = [&](std::string_view what, std::string_view remedy) {
        warn(diagnostics, codes::texture_channels_dropped, "{} as {} does not store {}; {}", to_string(settings.usage),
             to_string(recipe.encoding), what, remedy);
    };
    if (settings.usage == Usage::mask && settings.channel) return;
    if (recipe.conditioning.grey_from) {
        if (survey.most_tint > most_tint_of_grey) lose("the image's green and blue", "cook it as data in bc7");
    } else if (recipe.encoding == Encoding::bc5 && settings.usage != Usage::normal && survey.most_blue != 0) {
        lose("the image's blue", "use bc7");
    }
    if (!is_opaque(survey) && recipe.conditioning.make_opaque && settings.alpha != AlphaUse::ignored) {
        lose("the image's alpha", "use bc7, or save the image without alpha");
    }
    if (recipe.source_storage == Storage::srgb_bytes && recipe.texels.storage == Storage::linear_bytes) {
        lose("a colour space, so the sRGB values will be sampled as if they were linear",
             "use bc7, or cook it as data");
    }
}

std::string_view remedy_for_clamping(const Recipe& recipe) {
    if (is_hdr(recipe.encoding)) return "repair or darken the image";
    return recipe.settings.usage == Usage::hdr ? "8 bits a channel hold no more, so keep it as bc6h or rgb9e5 in KTX2"
                                               : "cook the image as hdr";
}

void report_color_space(const Recipe& recipe, Diagnostics& diagnostics) {
    const Usage usage = recipe.settings.usage;
    if (recipe.encodes_to_srgb()) {
        warn(diagnostics, codes::texture_color_space,
             "the image says that it is linear but is used as {}, so it was converted to sRGB; if it now looks too "
             "bright, save it as sRGB",
             to_string(usage));
    } else if (recipe.source.transfer == ktx::Transfer::srgb && !is_light(usage)) {
        warn(
            diagnostics, codes::texture_color_space,
            "the image says that it is sRGB but is used as {}, so its stored values were taken as they are; save it as "
            "linear",
            to_string(usage));
    }
}

}  // namespace

Recipe::Recipe(const ktx::ImageInfo& image, const TextureSettings& wanted)
    : source(image), settings(wanted), encoding(wanted.format.value_or(encoding_for(wanted.usage))) {
    const Usage usage = settings.usage;
    const AlphaUse alpha = settings.alpha.value_or(usual_alpha(usage));
    if (usage == Usage::mask) {
        conditioning.grey_from = std::min<std::uint8_t>(settings.channel.value_or(0), 3);
    } else if (encoding == Encoding::bc4) {
        conditioning.grey_from = 0;
    }
    const ktx::Format format = format_for(encoding, storage_for(usage, encoding));
    stored_channels = channels_of(encoding, usage, format);
    conditioning.make_opaque = alpha == AlphaUse::ignored || stored_channels < 4 || usage == Usage::mask;
    if (is_hdr(encoding)) conditioning.ceiling = encoding == Encoding::bc6h ? max_half : max_rgb9e5;

    const bool has_alpha = source.has_alpha && !conditioning.make_opaque;
    texels = {.storage = storage_for(usage, encoding),
              .planes = has_alpha ? 4u : 3u,
              .premultiplied = has_alpha && alpha != AlphaUse::independent};
    if (conditioning.grey_from) texels.planes = 1;
    // With a cut-off outside this range everything shows, or nothing does, at any distance.
    keeps_coverage = has_alpha && alpha == AlphaUse::cutout && settings.alpha_cutoff > 0 && settings.alpha_cutoff <= 1;
    if (keeps_coverage) conditioning.cutoff = static_cast<std::uint8_t>(std::ceil(settings.alpha_cutoff * 255));

    if (source.is_float) {
        source_storage = Storage::floats;
    } else if (is_light(usage) && source.transfer != ktx::Transfer::linear) {
        source_storage = Storage::srgb_bytes;
    }

    const std::uint32_t longest_side = std::max(source.width, source.height);
    while (settings.max_size != 0 && ktx::level_side(longest_side, skipped_levels) > settings.max_size) {
        ++skipped_levels;
    }
    layout = {.format = format,
              .width = ktx::level_side(source.width, skipped_levels),
              .height = ktx::level_side(source.height, skipped_levels),
              .layers = source.layers,
              .faces = source.faces};
    if (is_basis(format) && !has_alpha) {
        layout.channels = stored_channels == 1 ? ktx::BasisChannels::rrr : ktx::BasisChannels::rgb;
    }
    if (settings.mips) layout.levels = ktx::full_level_count(layout.width, layout.height);
    keeps_mips = settings.mips && source.levels > std::max(skipped_levels, 1u);
    if (keeps_mips) layout.levels = source.levels - skipped_levels;
}

Recipe Recipe::only_level(std::uint32_t level) const {
    Recipe single = *this;
    single.source.width = ktx::level_side(source.width, level);
    single.source.height = ktx::level_side(source.height, level);
    single.skipped_levels = level < skipped_levels ? 1 : 0;
    single.layout.levels = 1 - single.skipped_levels;
    return single;
}

bool Recipe::needs_more_channels(const Survey& survey) const {
    return settings.usage == Usage::mask && !settings.channel && (!settings.format || adapts_to_usage(encoding)) &&
           (survey.most_tint > most_tint_of_grey || (!is_opaque(survey) && settings.alpha != AlphaUse::ignored));
}

bool Recipe::drops_channels(const Survey& survey) const {
    if (settings.usage == Usage::mask && settings.channel) {
        return survey.most_tint != 0 || !is_opaque(survey) || *settings.channel >= 3;
    }
    return !is_opaque(survey) && settings.alpha && settings.alpha != usual_alpha(settings.usage);
}

void Recipe::report(const Survey& survey, Diagnostics& diagnostics) const {
    report_lost_channels(*this, survey, diagnostics);
    report_color_space(*this, diagnostics);
    std::uint64_t texel_count = 0;
    for (std::uint32_t level = 0; level < (keeps_mips ? source.levels : 1); ++level) {
        texel_count += std::uint64_t{ktx::level_side(source.width, level)} * ktx::level_side(source.height, level) *
                       source.images();
    }
    if (source.levels > 1 && settings.mips && !keeps_mips) {
        warn(diagnostics, codes::texture_reduced, "none of its own {} mips fits {}, so new ones were made",
             source.levels, settings.max_size);
    }
    if (survey.clamped != 0) {
        warn(diagnostics, codes::texture_clamped,
             "{} of {} texels were negative, above {} or not a number, and were clamped; {}", survey.clamped,
             texel_count, conditioning.ceiling, remedy_for_clamping(*this));
    }
    // Compression rings at the edges of a good map too, so a few do not count.
    if (stored_channels == 2 && survey.facing_inward > texel_count / 100) {
        warn(diagnostics, codes::texture_not_tangent_space,
             "{} of {} normals point into the surface, and {} turns them outward; if this is an object-space map, "
             "cook it as data",
             survey.facing_inward, texel_count, to_string(encoding));
    }
    if (flips_green()) {
        note(diagnostics, codes::texture_green_flipped, "green was flipped, from DirectX's convention to glTF's");
    }
    if (survey.renormalized != 0) {
        note(diagnostics, codes::texture_renormalized, "{} of {} normals were scaled to unit length",
             survey.renormalized, texel_count);
    }
    if (skipped_levels != 0) {
        note(diagnostics, codes::texture_reduced, "reduced from {}x{} to {}x{}, to fit {}", source.width, source.height,
             layout.width, layout.height, settings.max_size);
    }
}

double Recipe::psnr_db(const Survey& survey, std::uint64_t squared_error) const {
    const bool stores_alpha = !conditioning.make_opaque && !is_opaque(survey);
    const int channels = std::min(stored_channels, stores_alpha ? 4 : 3);
    const double peak = is_hdr(encoding) ? max_half_bits : 255;
    const double values = static_cast<double>(layout.width) * layout.height * layout.images() * channels;
    // Rounding to a whole number leaves a mean squared error of a twelfth.
    const double rounding = source.is_rounded && !is_hdr(encoding) ? values / 12 : 0;
    return 10 * std::log10(peak * peak * values / (static_cast<double>(squared_error) + rounding));
}

}  // namespace galley::texture
