// What a command is. Each has a file of its own, which parses its options, calls a library and prints the result.
#pragma once

#include <CLI/App.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "galley/cook/target.hpp"
#include "galley/core/error.hpp"

namespace galley::cli {

enum class Exit : std::uint8_t { done, failed, usage };

/// The code of an error that is the caller's misuse of a command, which exits with Exit::usage.
inline constexpr std::string_view usage_code = "usage";

/// The work of a command, run once its options are parsed. main prints an error, as JSON too under `--json`.
using Action = std::function<Result<Exit>()>;

/// Declares a command's options on its CLI::App and returns its work.
using Command = Action(CLI::App& command);

Command cook_command;
Command watch_command;
Command cache_command;
Command list_command;
Command inspect_command;
Command explain_command;
Command refs_command;
Command check_command;
Command init_command;
Command mv_command;
Command render_command;
Command view_command;
Command export_command;
Command texture_command;
Command verify_command;
Command pack_command;
Command patch_command;
Command report_command;
Command completion_command;

inline Result<> refuse_to_replace(const std::string& input, const std::string& output) {
    if (std::error_code error; !std::filesystem::equivalent(input, output, error)) return {};
    return fail(usage_code, "{} is both an input and the output; choose another name", output);
}

inline void add_json_flag(CLI::App& command, bool& json) {
    command.add_flag("--json", json, "Print the result as one JSON value");
}

inline void add_target_option(CLI::App& command, std::optional<cook::Target>& target) {
    const auto choose = [&target](const CLI::results_t& words) {
        return (target = cook::parse_target(words.front())).has_value();
    };
    command.add_option("--target", choose, "The kind of GPU to cook for (default: desktop)")
        ->type_name("desktop|mobile|web")
        ->check([](const std::string& word) {
            return cook::parse_target(word) ? "" : "it must be desktop, mobile or web";
        });
}

/// Leaves `jobs` at 0, which means every core, unless `-j` is given.
inline void add_jobs_option(CLI::App& command, unsigned& jobs) {
    command.add_option("-j,--jobs", jobs, "Threads to use (default: every core)")->check(CLI::Range(1, 4096));
}

}  // namespace galley::cli
