#include <nlohmann/json.hpp>

#include <algorithm>
#include <memory>

#include "command.hpp"
#include "console.hpp"
#include "galley/cook/catalog.hpp"
#include "galley/cook/codes.hpp"
#include "galley/cook/preview.hpp"
#include "galley/core/file.hpp"
#include "galley/gpu/device.hpp"
#include "galley/interchange/image_file.hpp"
#include "picture_options.hpp"

namespace galley::cli {
namespace {

struct Options : PictureOptions {
    std::string output;
    std::string graph;
    bool json = false;
};

Result<ktx::FloatImage> read_environment(const std::string& path, Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(const SharedBytes file, read_file(path));
    return within(path, interchange::decode_float_image(file, {}, diagnostics));
}

Json describe(const render::Statistics& statistics) {
    Json passes = Json::array();
    for (const render::PassStatistics& pass : statistics.passes) {
        passes.push_back({{"name", pass.name},
                          {"gpu_ms", pass.gpu_ms},
                          {"draws", pass.draws},
                          {"instances", pass.instances},
                          {"indices", pass.indices}});
    }
    return {{"instances_submitted", statistics.instances_submitted},
            {"instances_drawn", statistics.instances_drawn},
            {"lights", statistics.lights},
            {"shadow_views", statistics.shadow_views},
            {"transient_bytes", statistics.transient_bytes},
            {"passes", passes}};
}

Result<> check_outputs(const Options& options, const cook::Preview& cooked) {
    GALLEY_TRY(refuse_to_replace(options.environment, options.output));
    if (cook::is_used_source(cooked.folder, options.output)) {
        return fail(usage_code, "{} is a texture of a model or a scene; choose another name", options.output);
    }
    const SharedBytes old_graph = read_file(options.graph).value_or(SharedBytes());
    if (old_graph.empty() || as_text(old_graph).starts_with("digraph")) return {};
    return fail(usage_code, "{} exists and is no graph; choose another name", options.graph);
}

/// Writes the picture, and returns what `--json` says of it. The cook's errors may be about any source; those in
/// `of_subject` are about what was drawn.
Result<Json> draw(const Options& options, Diagnostics& diagnostics, Diagnostics& of_subject) {
    bridge::SnapshotOptions snapshot = options.snapshot;
    // A still has time for every triangle, unless the levels are what is to be seen.
    if (snapshot.settings.debug == render::DebugView::lod) {
        snapshot.settings.lod_error_px = render::Settings().lod_error_px;
    }
    ktx::FloatImage environment;
    if (!options.environment.empty()) {
        GALLEY_TRY_ASSIGN(environment, read_environment(options.environment, diagnostics));
        snapshot.environment = &environment;
    }
    GALLEY_TRY_ASSIGN(const cook::Preview cooked, cook::cook_for_preview(options.input));
    GALLEY_TRY(check_outputs(options, cooked));
    diagnostics.append_range(cooked.diagnostics);
    // Loading the scene reports each of these that bears on the picture.
    std::erase_if(diagnostics, [](const Diagnostic& said) { return said.code == cook::codes::missing_reference; });
    if (snapshot.model.empty()) snapshot.model = cooked.asset;

    GALLEY_TRY_ASSIGN(const std::unique_ptr<gpu::Device> device, gpu::Device::create());
    render::Renderer renderer(*device);
    GALLEY_TRY_ASSIGN(const ktx::Image picture,
                      within(options.input, bridge::draw_snapshot(*device, renderer, runtime::source_at(cooked.folder),
                                                                  snapshot, of_subject)));
    GALLEY_TRY_ASSIGN(const Bytes png, interchange::write_png(picture));
    GALLEY_TRY(write_file(options.output, png, {.durability = Durability::cached}));
    if (!options.graph.empty()) GALLEY_TRY(write_file(options.graph, as_bytes(renderer.graphviz())));
    return Json{{"file", options.output},
                {"width", picture.width},
                {"height", picture.height},
                {"device", device->info().name},
                {"statistics", describe(renderer.statistics())}};
}

Result<Exit> run(const Options& options) {
    const bridge::SnapshotOptions& snapshot = options.snapshot;
    if (extension_of(options.output) != ".png") {
        return fail(usage_code, "the output must be named .png, not {}", options.output);
    }
    GALLEY_TRY(options.check());

    Diagnostics diagnostics;
    Diagnostics of_subject;
    Result<Json> result = draw(options, diagnostics, of_subject);
    diagnostics.append_range(of_subject);
    print_diagnostics(diagnostics, options.input);
    if (!result) return std::unexpected(result.error());
    if (options.json) {
        (*result)["diagnostics"] = to_json(diagnostics);
        print_json(*result);
    } else {
        print_line(formatted("{}: {}x{}, drawn by {}", options.output, snapshot.size.x, snapshot.size.y,
                             result->at("device").get<std::string>()));
    }
    return std::ranges::contains(of_subject, Severity::error, &Diagnostic::severity) ? Exit::failed : Exit::done;
}

}  // namespace

Action render_command(CLI::App& command) {
    const auto options = std::make_shared<Options>();
    command.description("Draw a model or a scene to a PNG");
    command.footer("Example: galley render art/props/Door.gltf -o door.png --size 800x600");
    command.add_option("-o,--output", options->output, "The PNG to write")->required();
    options->declare(command);
    command.add_option("--graph", options->graph, "Also write the frame graph, for Graphviz")->type_name("FILE");
    add_json_flag(command, options->json);
    return [options] { return run(*options); };
}

}  // namespace galley::cli
