// `galley pack` and `galley patch`, which share their options.
#include <nlohmann/json.hpp>

#include <memory>

#include "command.hpp"
#include "console.hpp"
#include "galley/cook/catalog.hpp"
#include "galley/runtime/codes.hpp"
#include "galley/runtime/packing.hpp"

namespace galley::cli {
namespace {

struct Options {
    std::string older;
    std::string input;
    std::vector<std::string> assets;
    std::string output;
    runtime::PackingOptions packing;
    bool json = false;
};

void add_output_options(CLI::App& command, Options& options) {
    command.add_option("-o,--output", options.output, "The .gpak file to write")->required();
    command.add_option("--level", options.packing.level, "zstd's level (default: 9); 0 stores assets raw")
        ->check(CLI::Range(0, 19));
    add_jobs_option(command, options.packing.threads);
    add_json_flag(command, options.json);
}

Json to_json(const format::PackSummary& summary) {
    return {{"assets", summary.assets}, {"cooked_bytes", summary.cooked_bytes}, {"bytes", summary.file_bytes}};
}

std::string sizes_of(const format::PackSummary& summary) {
    return formatted("{} from {}", byte_count(summary.file_bytes), byte_count(summary.cooked_bytes));
}

/// A cooked folder knows where its sources are, so their paths name assets too, as they do for `galley inspect`.
std::vector<std::string> names_of(const Options& options) {
    std::vector<std::string> names = options.assets;
    if (const Result<cook::Catalog> catalog = cook::Catalog::open(options.input)) {
        for (std::string& name : names) {
            if (const Result<format::ManifestEntry> entry = catalog->find(name)) name = entry->name;
        }
    }
    return names;
}

/// Names and ids need none of the cook's records, which are slow to open while they lag behind the manifest.
Result<format::PackSummary> pack_chosen(const Options& options) {
    const auto pack = [&](std::span<const std::string> assets) {
        return runtime::pack(*runtime::source_at(options.input), assets, options.output, options.packing);
    };
    Result<format::PackSummary> summary = pack(options.assets);
    if (summary || summary.error().code != codes::asset_not_found) return summary;
    return pack(names_of(options));
}

Result<Exit> run_pack(const Options& options) {
    GALLEY_TRY(refuse_to_replace(options.input, options.output));
    GALLEY_TRY_ASSIGN(const format::PackSummary summary, pack_chosen(options));
    if (options.json) {
        print_json(to_json(summary));
    } else {
        print_line(formatted("{} packed; {}", summary.assets, sizes_of(summary)));
    }
    return Exit::done;
}

Result<Exit> run_patch(const Options& options) {
    GALLEY_TRY(refuse_to_replace(options.older, options.output));
    GALLEY_TRY(refuse_to_replace(options.input, options.output));
    GALLEY_TRY_ASSIGN(const auto summary,
                      runtime::patch(*runtime::source_at(options.older), *runtime::source_at(options.input),
                                     options.output, options.packing));
    if (options.json) {
        Json json = to_json(summary.pack);
        json["removed"] = summary.removed;
        print_json(json);
    } else {
        print_line(formatted("{} new or changed, {} removed; {}", summary.pack.assets, summary.removed,
                             sizes_of(summary.pack)));
    }
    return Exit::done;
}

}  // namespace

Action pack_command(CLI::App& command) {
    const auto options = std::make_shared<Options>();
    command.description("Write cooked assets, and all that they need, as one file to ship");
    command.footer("Example: galley pack cooked props/Door.gltf -o game.gpak");
    command.add_option("OUT", options->input, "A cooked folder or a pack")->required();
    command.add_option("ASSET", options->assets, "Names, ids or sources' paths (default: everything)");
    add_output_options(command, *options);
    return [options] { return run_pack(*options); };
}

Action patch_command(CLI::App& command) {
    const auto options = std::make_shared<Options>();
    command.description("Write the difference between two packs, to mount over the older");
    command.footer("Example: galley patch 1.0.gpak 1.1.gpak -o update.gpak");
    command.add_option("OLD", options->older, "The pack that players have")->required();
    command.add_option("NEW", options->input, "The pack or cooked folder that they should get")->required();
    add_output_options(command, *options);
    return [options] { return run_patch(*options); };
}

}  // namespace galley::cli
