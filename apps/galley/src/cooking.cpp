#include "cooking.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "galley/cook/codes.hpp"

namespace galley::cli {

void CookArguments::declare(CLI::App& command) {
    command.add_option("DIR", options.source_folder, "The folder of art")->required();
    command.add_option("-o,--output", options.output_folder, "The cooked folder")->required();
    add_jobs_option(command, options.threads);
    add_target_option(command, target);
    command.add_option("--memory", memory, "Memory for work in progress (default: a quarter, up to 4GiB)");
    command.add_flag("--locked", options.locked, "Never write to DIR, not even galley.ids");

    auto* const chosen = command.add_option("--cache", cache, "A shared cache, in place of the one in galley.toml")
                             ->type_name("DIR|URL");
    auto* const off = command.add_flag("--no-cache", options.cache.off, "Use no shared cache")->excludes(chosen);
    auto* const read_only = command.add_flag("--cache-read-only", options.cache.read_only, "Upload nothing");
    command.add_flag("--cache-fill", options.cache.fill, "Check that the cache holds every asset, and upload the rest")
        ->excludes(off, read_only);
    command
        .add_option("--cache-timeout", cache_timeout_s, "How long its server may keep a request waiting (default: 10)")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.01, 86400.0));
}

Result<cook::CookOptions> CookArguments::resolve(ProgressBar& bar) const {
    cook::CookOptions resolved = options;
    if (!memory.empty()) {
        resolved.memory_bytes = parse_byte_count(memory).value_or(0);
        if (resolved.memory_bytes == 0) return fail(usage_code, "--memory takes a size such as 2GiB");
    }
    if (cache) {
        const Result<cache::Location> location = cache::Location::parse(*cache);
        if (!location) return fail(usage_code, "--cache: {}", location.error().message);
        resolved.cache.location = *location;
    }
    if (cache_timeout_s) {
        resolved.cache.timeout =
            std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(*cache_timeout_s));
    }
    resolved.target = target.value_or(cook::Target::desktop);
    resolved.on_progress = [&bar](const cook::Progress& progress) { bar.show(progress.steps_done, progress.steps); };
    resolved.on_wait = [folder = options.output_folder.string()] {
        print_diagnostic({.severity = Severity::note,
                          .code = "cook.waiting",
                          .source = folder,
                          .message = "waiting for another cook to finish"});
    };
    return resolved;
}

std::string summary(const cook::CookReport& report, double seconds) {
    std::string line = formatted("{} cooked, ", report.cooked);
    if (report.restored > 0) line += formatted("{} restored, ", report.restored);
    if (report.uploaded > 0) line += formatted("{} uploaded, ", report.uploaded);
    line += formatted("{} up to date, {} failed; {} in {:.2f} s", report.up_to_date, report.failed,
                      byte_count(report.bytes), seconds);
    const auto passed_over = std::ranges::count_if(report.diagnostics, [](const Diagnostic& said) {
        return said.severity == Severity::note && said.code == cook::codes::not_a_source;
    });
    return passed_over == 0 ? line
                            : formatted("{}; passed over {} in other formats, which --json lists", line, passed_over);
}

Json to_json(const cook::CookReport& report) {
    return {{"cooked", report.cooked},     {"restored", report.restored}, {"up_to_date", report.up_to_date},
            {"failed", report.failed},     {"encoded", report.encoded},   {"imported", report.imported},
            {"uploaded", report.uploaded}, {"bytes", report.bytes},       {"diagnostics", to_json(report.diagnostics)}};
}

}  // namespace galley::cli
