#include <nlohmann/json.hpp>

#include <algorithm>
#include <memory>

#include "command.hpp"
#include "console.hpp"
#include "galley/cook/budgets.hpp"
#include "galley/cook/codes.hpp"
#include "galley/cook/cook.hpp"
#include "galley/cook/preview.hpp"
#include "galley/cook/project.hpp"

namespace galley::cli {
namespace {

struct Options {
    std::filesystem::path folder;
    std::filesystem::path output;
    std::optional<cook::Target> target;
    bool json = false;
};

/// Budgets are held against what the sources are now, so this always cooks first.
Result<cook::Preview> cook_now(Options options) {
    if (options.folder.empty()) options.folder = cook::find_source_folder(".");
    if (options.folder.empty()) {
        return fail(cook::codes::not_a_project, "there is no galley.toml here or above; name the folder of art");
    }
    std::error_code error;
    if (cook::is_cooked_folder(options.folder)) {
        GALLEY_TRY_ASSIGN(const cook::Catalog last, cook::Catalog::open(options.folder));
        options.output = std::exchange(options.folder, last.source_folder());
    } else if (const auto project = cook::find_source_folder(options.folder);
               !project.empty() && options.output.empty() && is_directory(options.folder, error)) {
        // The budgets of a project's subfolder are the project's.
        options.folder = project;
    }
    // Checking a cooked folder must not turn it into one for another target.
    const auto last_target = [&] {
        const Result<cook::Catalog> last = cook::Catalog::open(options.output);
        return last && !options.output.empty() ? last->settings().target : cook::Target::desktop;
    };
    const cook::Target target = options.target ? *options.target : last_target();
    if (options.output.empty()) return cook::cook_for_preview(options.folder, target);
    GALLEY_TRY_ASSIGN(cook::CookReport report, cook::cook({.source_folder = options.folder,
                                                           .output_folder = options.output,
                                                           .target = target,
                                                           .locked = true,
                                                           .cache = {.read_only = true}}));
    return cook::Preview{.folder = options.output, .diagnostics = std::move(report.diagnostics)};
}

Result<Exit> run(const Options& options) {
    GALLEY_TRY_ASSIGN(cook::Preview cooked, cook_now(options));
    GALLEY_TRY_ASSIGN(const cook::Catalog catalog, cook::Catalog::open(cooked.folder));
    GALLEY_TRY_ASSIGN(const cook::BudgetReport report, cook::check_budgets(catalog));
    const auto failed = std::ranges::count(cooked.diagnostics, Severity::error, &Diagnostic::severity);
    cooked.diagnostics.append_range(report.overruns);
    print_diagnostics(cooked.diagnostics);
    if (options.json) {
        print_json({{"budgets", catalog.settings().budgets.size()},
                    {"checked", report.checked},
                    {"over", report.overruns.size()},
                    {"failed", failed},
                    {"diagnostics", to_json(cooked.diagnostics)}});
    } else {
        print_line(formatted("budgets {}, sources checked {}, over budget {}, sources that failed to cook {}",
                             catalog.settings().budgets.size(), report.checked, report.overruns.size(), failed));
    }
    return failed > 0 || !report.overruns.empty() ? Exit::failed : Exit::done;
}

}  // namespace

Action check_command(CLI::App& command) {
    const auto options = std::make_shared<Options>();
    command.description("Cook, then fail if an asset is over a budget in galley.toml");
    command.footer("Example: galley check art -o cooked");
    command.add_option("DIR", options->folder, "The folder of art (default: the project here)");
    command.add_option("-o,--output", options->output, "The cooked folder to update (default: a temporary one)");
    add_target_option(command, options->target);
    add_json_flag(command, options->json);
    return [options] { return run(*options); };
}

}  // namespace galley::cli
