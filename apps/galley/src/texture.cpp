#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <memory>

#include "command.hpp"
#include "console.hpp"
#include "galley/core/file.hpp"
#include "galley/interchange/image_stream.hpp"
#include "galley/texture/cook_texture.hpp"
#include "galley/texture/usage_guess.hpp"

namespace galley::cli {
namespace {

using texture::Encoding;
using texture::Usage;

struct Options {
    std::string input;
    std::string output;
    /// The usage in `settings` counts only if this is set.
    bool has_usage = false;
    /// Nor does its `flip_green` unless this is.
    bool has_flip_green = false;
    bool has_alpha_cutoff = false;
    texture::TextureSettings settings;
    unsigned jobs = 0;
    bool json = false;

    [[nodiscard]] bool wants_png() const { return extension_of(output) == ".png"; }
};

struct Converted {
    SharedBytes file;
    std::string summary;
    Json details;
};

/// Adds an option that takes one of an enumeration's spellings, and gives the value to `store`.
template <class Enum, class Store>
void add_choice(CLI::App& command, const std::string& name, const std::string& help, const Store& store) {
    const auto take = [name, store](const std::string& word) {
        const std::optional<Enum> value = texture::parse<Enum>(word);
        if (!value) {
            throw CLI::ValidationError(name, formatted("{} is not one of {}", word, texture::spellings<Enum>()));
        }
        store(*value);
    };
    command.add_option_function<std::string>(name, take, help)->type_name(texture::spellings<Enum>());
}

Result<texture::TextureSettings> settings_for(const Options& options, ktx::RowReader& rows) {
    texture::TextureSettings settings = options.settings;
    if (!options.has_flip_green) settings.flip_green = !options.wants_png() && texture::has_directx_name(options.input);
    if (options.has_alpha_cutoff) settings.alpha = texture::AlphaUse::cutout;
    if (options.has_usage) {
        // A mask that is asked for stays one, even if the image is not grey.
        if (settings.usage == Usage::mask && !settings.format && !options.wants_png()) settings.format = Encoding::bc4;
        return settings;
    }
    GALLEY_TRY_ASSIGN(const texture::UsageGuess guess, texture::guess_usage_from_rows(options.input, rows));
    const bool has_no_color = settings.format == Encoding::bc4 || settings.format == Encoding::bc5;
    settings.usage = guess.usage;
    if (guess.reason.empty() && has_no_color) settings.usage = Usage::data;
    if (guess.usage == Usage::mask && settings.format && settings.format != Encoding::bc4) settings.usage = Usage::data;
    return settings;
}

Result<Converted> to_ktx2(ktx::RowReader& rows, const texture::TextureSettings& settings, Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(const texture::CookedTexture cooked, texture::cook_texture(rows, settings, diagnostics));
    const ktx::Layout& layout = cooked.layout;
    return Converted{
        .file = cooked.ktx2,
        .summary = formatted("{}x{} {} as {}, {} {}, {}", layout.width, layout.height, to_string(settings.usage),
                             to_string(layout.format), layout.levels, layout.levels == 1 ? "level" : "levels",
                             std::isinf(cooked.psnr_db) ? "exact" : formatted("{:.1f} dB", cooked.psnr_db)),
        .details = {{"width", layout.width},
                    {"height", layout.height},
                    {"levels", layout.levels},
                    {"usage", to_string(settings.usage)},
                    {"format", to_string(layout.format)},
                    {"psnr_db", cooked.psnr_db}}};
}

/// The top level of what `settings` make of the rows.
Result<std::unique_ptr<ktx::RowReader>> cooked_rows(ktx::RowReader& rows, texture::TextureSettings settings,
                                                    Diagnostics& diagnostics) {
    settings.mips = false;
    GALLEY_TRY_ASSIGN(const texture::CookedTexture cooked, texture::cook_texture(rows, settings, diagnostics));
    return interchange::open_image(cooked.ktx2, {}, diagnostics);
}

Result<Converted> to_png(std::unique_ptr<ktx::RowReader> rows, texture::TextureSettings settings,
                         Diagnostics& diagnostics) {
    if (settings.format) {
        GALLEY_TRY_ASSIGN(rows, cooked_rows(*rows, settings, diagnostics));
        settings.flip_green = false;
    }
    // Cooking turns floats into bytes, and says what it clamps.
    if (rows->info().is_float || settings.max_size != 0 || settings.flip_green) {
        settings.format = Encoding::rgba8;
        GALLEY_TRY_ASSIGN(rows, cooked_rows(*rows, settings, diagnostics));
    }
    GALLEY_TRY_ASSIGN(Bytes png, interchange::write_png(*rows));
    const std::uint32_t width = rows->info().width;
    const std::uint32_t height = rows->info().height * rows->info().images();
    return Converted{.file = SharedBytes(std::move(png)),
                     .summary = formatted("{}x{}", width, height),
                     .details = {{"width", width}, {"height", height}}};
}

Result<Converted> convert(const interchange::ImageBytes& source, const Options& options, Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(auto rows, interchange::open_image(source, {}, diagnostics));
    GALLEY_TRY_ASSIGN(const texture::TextureSettings settings, settings_for(options, *rows));
    if (options.settings.flip_green && settings.usage != Usage::normal) {
        return fail(usage_code, "--flip-green is for normal maps; add --usage normal");
    }
    if (options.wants_png()) return to_png(std::move(rows), settings, diagnostics);
    return to_ktx2(*rows, settings, diagnostics);
}

Result<Exit> run(const Options& options) {
    if (!options.wants_png() && extension_of(options.output) != ".ktx2") {
        return fail(usage_code, "the output must be named .ktx2 or .png, not {}", options.output);
    }
    if (options.has_alpha_cutoff && options.settings.alpha && options.settings.alpha != texture::AlphaUse::cutout) {
        return fail(usage_code, "--alpha-cutoff is for --alpha cutout, not {}", to_string(*options.settings.alpha));
    }
    GALLEY_TRY(refuse_to_replace(options.input, options.output));
    GALLEY_TRY_ASSIGN(const auto source, interchange::ImageBytes::open(options.input));
    Diagnostics diagnostics;
    const int threads = options.jobs == 0 ? tbb::this_task_arena::max_concurrency() : static_cast<int>(options.jobs);
    const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, threads);
    tbb::task_arena arena(threads);
    GALLEY_TRY_ASSIGN(Converted converted,
                      within(options.input, arena.execute([&] { return convert(source, options, diagnostics); })));
    GALLEY_TRY(write_file(options.output, converted.file, {.durability = Durability::cached}));

    for (Diagnostic& diagnostic : diagnostics) diagnostic.source = options.input;
    print_diagnostics(diagnostics);
    if (options.json) {
        converted.details["bytes"] = converted.file.size();
        converted.details["diagnostics"] = to_json(diagnostics);
        print_json(converted.details);
    } else {
        print_line(formatted("{}: {}, {}", options.output, converted.summary, byte_count(converted.file.size())));
    }
    return Exit::done;
}

}  // namespace

Action texture_command(CLI::App& command) {
    const auto options = std::make_shared<Options>();
    texture::TextureSettings& settings = options->settings;
    command.description("Convert one image or KTX2 file to KTX2 or PNG");
    command.footer("Example: galley texture rock_normal.png -o rock_normal.ktx2");
    command.add_option("IN", options->input, "A PNG, JPEG, WebP, TGA, HDR, EXR or KTX2 file")->required();
    command.add_option("-o,--output", options->output, "A .ktx2 file, or a .png of the top level")->required();
    add_choice<Usage>(command, "--usage", "What the texels mean (default: from the file's name)",
                      [options](Usage usage) {
                          options->settings.usage = usage;
                          options->has_usage = true;
                      });
    add_choice<texture::Quality>(command, "--quality", "How hard the encoder tries",
                                 [&settings](texture::Quality quality) { settings.quality = quality; });
    add_choice<Encoding>(command, "--format", "The format (default: the usage's); a PNG then shows its loss",
                         [&settings](Encoding format) { settings.format = format; });
    command
        .add_option_function<int>(
            "--etc1s-quality",
            [&settings](int quality) { settings.etc1s_quality = static_cast<std::uint8_t>(quality); },
            "From 1, the smallest file, to 255, the most faithful (default: 128)")
        ->check(CLI::Range(1, 255));
    add_choice<texture::AlphaUse>(command, "--alpha", "What alpha means (default: blended for color)",
                                  [&settings](texture::AlphaUse alpha) { settings.alpha = alpha; });
    command.add_option("--alpha-cutoff", settings.alpha_cutoff, "The threshold of --alpha cutout, which it implies")
        ->check(CLI::Range(0.0, 1.0))
        ->each([options](const std::string&) { options->has_alpha_cutoff = true; });
    command.add_flag_function(
        "--flip-green,!--no-flip-green",
        [options](std::int64_t count) {
            options->settings.flip_green = count > 0;
            options->has_flip_green = true;
        },
        "Turn a DirectX normal map into an OpenGL one (default: if its name has dx or DirectX)");
    command.add_option("--max-size", settings.max_size, "Halve the image until no side is larger");
    command.add_flag_callback("--no-mips", [&settings] { settings.mips = false; }, "Store only the top level");
    add_jobs_option(command, options->jobs);
    add_json_flag(command, options->json);
    return [options] { return run(*options); };
}

}  // namespace galley::cli
