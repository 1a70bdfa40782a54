#include "galley/runtime/verify.hpp"

#include <nlohmann/json.hpp>

#include <memory>

#include "command.hpp"
#include "console.hpp"

namespace galley::cli {
namespace {

struct Options {
    std::vector<std::string> layers;
    unsigned jobs = 0;
    bool json = false;
};

/// A patch by itself can be verified, though not mounted.
Result<std::shared_ptr<runtime::Source>> source_of(std::span<const std::string> paths) {
    if (paths.size() == 1) return runtime::source_at(paths.front());
    auto layers = std::make_shared<runtime::Layers>();
    for (const std::string& path : paths) GALLEY_TRY(layers->mount(runtime::source_at(path)));
    return layers;
}

Result<Exit> run(const Options& options) {
    GALLEY_TRY_ASSIGN(const auto source, source_of(options.layers));
    GALLEY_TRY_ASSIGN(const auto report, runtime::verify(*source, options.jobs));
    Diagnostics diagnostics = report.failures;
    diagnostics.append_range(report.warnings);
    if (report.container_error) diagnostics.push_back(as_diagnostic(*report.container_error));
    print_diagnostics(diagnostics);
    if (options.json) {
        print_json({{"assets", report.assets},
                    {"files", report.files},
                    {"bytes", report.bytes},
                    {"failed", report.failures.size()},
                    {"diagnostics", to_json(diagnostics)}});
    } else {
        print_line(formatted("{} sound, {} failed ({}){}", report.assets - report.failures.size(),
                             report.failures.size(), byte_count(report.bytes),
                             report.container_error ? "; the pack is damaged" : ""));
    }
    return report.sound() ? Exit::done : Exit::failed;
}

}  // namespace

Action verify_command(CLI::App& command) {
    const auto options = std::make_shared<Options>();
    command.description("Load every cooked asset, checking each byte and reference");
    command.footer("Example: galley verify game.gpak update.gpak");
    command
        .add_option("OUT", options->layers, "A cooked folder or a pack; several are mounted in layers, lowest first")
        ->required();
    add_jobs_option(command, options->jobs);
    add_json_flag(command, options->json);
    return [options] { return run(*options); };
}

}  // namespace galley::cli
