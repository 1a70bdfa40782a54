#include "galley/cook/export.hpp"

#include <CLI/ExtraValidators.hpp>
#include <nlohmann/json.hpp>

#include <memory>

#include "command.hpp"
#include "console.hpp"

namespace galley::cli {
namespace {

struct Options {
    std::string input;
    std::string asset;
    std::string output;
    std::string profile = "plain";
    bool bake_charts = false;
    bool json = false;
};

Result<Exit> run(const Options& options) {
    const bool web = options.profile == "web";
    const std::optional<cook::ExportFormat> format = cook::export_format_of(options.output);
    if (!format) return fail(usage_code, "the output must be named .glb or .luscn, not {}", options.output);
    if (web && format != cook::ExportFormat::glb) return fail(usage_code, "--profile web is only for a .glb file");

    Diagnostics diagnostics;
    const Result<cook::ExportReport> report =
        cook::export_asset({.input = options.input,
                            .asset = options.asset,
                            .output = options.output,
                            .glb = {.profile = web ? interchange::GlbProfile::web : interchange::GlbProfile::plain,
                                    .bake_charts = options.bake_charts}},
                           diagnostics);
    if (!report) diagnostics.push_back(as_diagnostic(report.error()));
    print_diagnostics(diagnostics);
    if (options.json) {
        Json result = report ? Json{{"file", options.output}, {"asset", report->asset}, {"bytes", report->bytes}}
                             : Json::object();
        result["diagnostics"] = to_json(diagnostics);
        print_json(result);
    } else if (report) {
        print_line(formatted("{}: {}, from {}", options.output, byte_count(report->bytes), report->asset));
    }
    return report ? Exit::done : Exit::failed;
}

}  // namespace

Action export_command(CLI::App& command) {
    const auto options = std::make_shared<Options>();
    command.description("Write a model or scene as GLB or LUSCN, for another engine");
    command.footer("Example: galley export art/Door.gltf -o door.glb --profile web");
    command.add_option("INPUT", options->input, "A source file, a source folder, a cooked folder or a pack")
        ->required();
    command.add_option("ASSET", options->asset, "The name of the model or scene, if there are several");
    command.add_option("-o,--output", options->output, "The .glb or .luscn file to write")->required();
    command
        .add_option("--profile", options->profile, "plain (default) requires no extension; web uses Basis and meshopt")
        ->check(CLI::IsMember({"plain", "web"}));
    command.add_flag("--bake-charts", options->bake_charts,
                     "Add a UV set with a tile for each triangle, to bake light");
    add_json_flag(command, options->json);
    return [options] { return run(*options); };
}

}  // namespace galley::cli
