#include "console.hpp"

#include <unistd.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace galley::cli {
namespace {

void write_line(std::FILE* stream, std::string line) {
    line.push_back('\n');
    std::fwrite(line.data(), 1, line.size(), stream);
}

std::string_view variable(const char* name) {
    const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables
    return value ? value : "";
}

bool wants_color() {
    if (!variable("NO_COLOR").empty()) return false;
    const std::string_view forced = variable("CLICOLOR_FORCE");
    return (!forced.empty() && forced != "0") || has_terminal();
}

std::string label_of(Severity severity) {
    constexpr std::array colors = {36, 33, 31};
    if (!wants_color()) return formatted("{}:", to_string(severity));
    return formatted("\x1b[1;{}m{}:\x1b[0m", colors[std::to_underlying(severity)], to_string(severity));
}

}  // namespace

bool has_terminal() {
    return ::isatty(STDERR_FILENO) != 0 && variable("TERM") != "dumb";
}

std::string printable(std::string_view text) {
    std::string shown;
    shown.reserve(text.size() + 1);
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (byte < 0x20 || byte == 0x7f) {
            shown += formatted("\\x{:02x}", byte);
        } else {
            shown += c;
        }
    }
    return shown;
}

void print_line(std::string_view line) {
    write_line(stdout, printable(line));
}

void print_json(const Json& value) {
    write_line(stdout, value.dump(2, ' ', false, Json::error_handler_t::replace));
}

void print_json_line(const Json& value) {
    write_line(stdout, value.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void print_diagnostic(const Diagnostic& diagnostic) {
    const std::string place = diagnostic.source.empty() ? "" : diagnostic.source + ": ";
    write_line(stderr, label_of(diagnostic.severity) +
                           printable(formatted(" {}{} [{}]", place, diagnostic.message, diagnostic.code)));
}

void print_diagnostics(const Diagnostics& diagnostics, std::string_view source) {
    for (Diagnostic diagnostic : diagnostics) {
        if (diagnostic.source.empty()) diagnostic.source = source;
        if (diagnostic.severity != Severity::note) print_diagnostic(diagnostic);
    }
}

Json to_json(const Diagnostics& diagnostics) {
    Json list = Json::array();
    for (const Diagnostic& diagnostic : diagnostics) {
        list.push_back({{"severity", to_string(diagnostic.severity)},
                        {"code", diagnostic.code},
                        {"source", diagnostic.source},
                        {"message", diagnostic.message}});
    }
    return list;
}

}  // namespace galley::cli
