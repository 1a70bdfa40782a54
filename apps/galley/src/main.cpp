#include <malloc.h>

#include <CLI/CLI.hpp>
#include <CLI/impl/App_inl.hpp>
#include <CLI/impl/Argv_inl.hpp>
#include <CLI/impl/Config_inl.hpp>
#include <CLI/impl/Encoding_inl.hpp>
#include <CLI/impl/ExtraValidators_inl.hpp>
#include <CLI/impl/Formatter_inl.hpp>
#include <CLI/impl/Option_inl.hpp>
#include <CLI/impl/Split_inl.hpp>
#include <CLI/impl/StringTools_inl.hpp>
#include <CLI/impl/TypeTools_inl.hpp>
#include <CLI/impl/Validators_inl.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <span>

#include "command.hpp"
#include "console.hpp"
#include "galley/core/file.hpp"

namespace galley::cli {
namespace {

/// glibc would hand each job's buffers back to the system, and the next job would fault them in again, stalling every
/// thread each time. The thresholds are the most that it raises them to by itself.
void reuse_freed_memory() {
    // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread so far
    ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
    ::mallopt(M_TRIM_THRESHOLD, 64 << 20);
    ::mallopt(M_TOP_PAD, 4 << 20);
    // NOLINTEND(concurrency-mt-unsafe)
}

/// Commands take their formatter from the program.
void shape_help(CLI::App& program) {
    CLI::FormatterBase& formatter = *program.get_formatter();
    formatter.right_column_width(80);
    // An example must stay on one line, to be pasted.
    formatter.enable_footer_formatting(false);
    formatter.label("SUBCOMMAND", "COMMAND");
    formatter.label("REQUIRED", "(required)");
    program.footer(
        "Examples:\n"
        "  galley cook art -o cooked              cook a folder of art\n"
        "  galley view art                        look at it, and see each change as it is saved\n"
        "  galley report cooked -o report.html    see where the bytes go\n"
        "  galley pack cooked -o game.gpak        make one file to ship\n"
        "  galley COMMAND --help                  list a command's options");
}

Result<Exit> parse_and_run(std::span<char*> arguments) {
    CLI::App program("Cooks a folder of art into GPU-ready assets, and draws them.", "galley");
    program.set_version_flag("--version", "galley " GALLEY_VERSION);
    program.require_subcommand(0, 1);
    shape_help(program);

    Action chosen;
    const auto add = [&](const std::string& name, Command& declare) {
        CLI::App* const command = program.add_subcommand(name)->group("COMMANDS")->footer("");
        command->callback([&chosen, action = declare(*command)] { chosen = action; });
    };
    add("cook", cook_command);
    add("watch", watch_command);
    add("cache", cache_command);
    add("list", list_command);
    add("inspect", inspect_command);
    add("explain", explain_command);
    add("refs", refs_command);
    add("check", check_command);
    add("report", report_command);
    add("init", init_command);
    add("mv", mv_command);
    add("texture", texture_command);
    add("verify", verify_command);
    add("pack", pack_command);
    add("patch", patch_command);
    add("render", render_command);
    add("view", view_command);
    add("export", export_command);
    add("completion", completion_command);

    try {
        program.parse(static_cast<int>(arguments.size()), arguments.data());
    } catch (const CLI::Success& help) {
        program.exit(help);
        return Exit::done;
    } catch (const CLI::ParseError& error) {
        return fail(usage_code, "{}; see --help", error.what());
    }
    if (!chosen) return fail(usage_code, "no command given; see --help");
    return chosen();
}

Result<Exit> run(std::span<char*> arguments) {
    try {
        Result<Exit> exit = parse_and_run(arguments);
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) return write_failure("standard output", errno);
        return exit;
    } catch (const std::bad_alloc&) {
        return fail("out-of-memory", "out of memory");
    }
}

Exit report(const Error& error, bool json) {
    const Diagnostic diagnostic = as_diagnostic(error);
    print_diagnostic(diagnostic);
    if (json) print_json({{"diagnostics", to_json({diagnostic})}});
    return error.code == usage_code ? Exit::usage : Exit::failed;
}

}  // namespace
}  // namespace galley::cli

// NOLINTNEXTLINE(bugprone-exception-escape): any other exception is a bug, best reported by a core dump
int main(int argc, char** argv) {
    galley::cli::reuse_freed_memory();
    const std::span arguments(argv, static_cast<std::size_t>(argc));
    const auto exit = galley::cli::run(arguments);
    const bool json = std::ranges::contains(arguments, std::string_view("--json"));
    return static_cast<int>(exit ? *exit : galley::cli::report(exit.error(), json));
}
