#include "galley/runtime/verify.hpp"

#include <nlohmann/json.hpp>

#include <memory>

#include "command.hpp"
#include "console.hpp"

namespace galley::cli {
namespace {

struct Options {
    std::string folder;
    unsigned jobs = 0;
    bool json = false;
};

Result<Exit> run(const Options& options) {
    GALLEY_TRY_ASSIGN(const auto report, runtime::verify(*runtime::folder_source(options.folder), options.jobs));
    print_diagnostics(report.failures);
    if (options.json) {
        print_json({{"assets", report.assets},
                    {"files", report.files},
                    {"bytes", report.bytes},
                    {"failed", report.failures.size()},
                    {"diagnostics", to_json(report.failures)}});
    } else {
        print_line(formatted("{} sound, {} failed ({})", report.assets - report.failures.size(), report.failures.size(),
                             byte_count(report.bytes)));
    }
    return report.failures.empty() ? Exit::done : Exit::failed;
}

}  // namespace

Action verify_command(CLI::App& command) {
    const auto options = std::make_shared<Options>();
    command.description("Load every cooked asset, checking each byte and reference");
    command.footer("Example: galley verify cooked");
    command.add_option("OUT", options->folder, "A cooked folder")->required();
    add_jobs_option(command, options->jobs);
    add_json_flag(command, options->json);
    return [options] { return run(*options); };
}

}  // namespace galley::cli
