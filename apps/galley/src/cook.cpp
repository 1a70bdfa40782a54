#include "galley/cook/cook.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <memory>

#include "command.hpp"
#include "console.hpp"
#include "progress_bar.hpp"

namespace galley::cli {
namespace {

struct Options {
    cook::CookOptions cook;
    std::optional<cook::Target> target;
    std::string memory;
    bool strict = false;
    bool json = false;
};

Result<cook::CookReport> cook_with_progress(cook::CookOptions options) {
    ProgressBar bar;
    options.on_progress = [&](const cook::Progress& progress) { bar.show(progress.steps_done, progress.steps); };
    options.on_wait = [&] {
        print_diagnostic({.severity = Severity::note,
                          .code = "cook.waiting",
                          .source = options.output_folder.string(),
                          .message = "waiting for another cook to finish"});
    };
    return cook::cook(options);
}

std::string summary(const cook::CookReport& report, double seconds) {
    std::string line = formatted("{} cooked, ", report.cooked);
    if (report.restored > 0) line += formatted("{} restored, ", report.restored);
    return line + formatted("{} up to date, {} failed; {} in {:.2f} s", report.up_to_date, report.failed,
                            byte_count(report.bytes), seconds);
}

Result<Exit> run(Options& options) {
    if (!options.memory.empty()) {
        options.cook.memory_bytes = parse_byte_count(options.memory).value_or(0);
        if (options.cook.memory_bytes == 0) return fail(usage_code, "--memory takes a size such as 2GiB");
    }
    options.cook.target = options.target.value_or(cook::Target::desktop);
    const auto start = std::chrono::steady_clock::now();
    GALLEY_TRY_ASSIGN(cook::CookReport report, cook_with_progress(options.cook));
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    const auto warnings = std::ranges::count(report.diagnostics, Severity::warning, &Diagnostic::severity);
    const bool refused = options.strict && warnings > 0;
    if (refused) {
        report.diagnostics.push_back({.severity = Severity::error,
                                      .code = "cook.strict",
                                      .source = {},
                                      .message = formatted("--strict allows no warning, and there are {}", warnings)});
    }
    print_diagnostics(report.diagnostics);
    if (options.json) {
        print_json({{"cooked", report.cooked},
                    {"restored", report.restored},
                    {"up_to_date", report.up_to_date},
                    {"failed", report.failed},
                    {"encoded", report.encoded},
                    {"bytes", report.bytes},
                    {"diagnostics", to_json(report.diagnostics)}});
    } else {
        print_line(summary(report, elapsed.count()));
    }
    return report.failed > 0 || refused ? Exit::failed : Exit::done;
}

}  // namespace

Action cook_command(CLI::App& command) {
    const auto options = std::make_shared<Options>();
    command.description("Cook every model and image in a folder, doing only what is out of date");
    command.footer("Example: galley cook art -o cooked");
    command.add_option("DIR", options->cook.source_folder, "The folder of art")->required();
    command.add_option("-o,--output", options->cook.output_folder, "The cooked folder")->required();
    add_jobs_option(command, options->cook.threads);
    add_target_option(command, options->target);
    command.add_option("--memory", options->memory, "Memory for work in progress (default: a quarter, up to 4GiB)");
    command.add_flag("--strict", options->strict, "Fail if anything was dropped, repaired or approximated");
    command.add_flag("--locked", options->cook.locked, "Never write to DIR, not even galley.ids");
    add_json_flag(command, options->json);
    return [options] { return run(*options); };
}

}  // namespace galley::cli
