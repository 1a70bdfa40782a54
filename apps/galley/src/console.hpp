// Results go to standard output; progress and diagnostics go to standard error.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string_view>

#include "galley/core/diagnostics.hpp"
#include "galley/core/error.hpp"

namespace galley::cli {

using Json = nlohmann::ordered_json;

/// Prints one line of the result. Control characters are shown as escapes: a name cannot steer the terminal.
void print_line(std::string_view line);

/// Prints the one JSON value that is a command's whole result.
void print_json(const Json& value);

/// Prints one of a series of values, on one line.
void print_json_line(const Json& value);

/// Whether standard error is a terminal that takes escape codes.
[[nodiscard]] bool has_terminal();

/// The severity is coloured on such a terminal or under CLICOLOR_FORCE, and never under NO_COLOR.
void print_diagnostic(const Diagnostic& diagnostic);

/// Prints the warnings and errors, naming `source` in those that name none.
void print_diagnostics(const Diagnostics& diagnostics, std::string_view source = {});

/// An array of `{"severity", "code", "source", "message"}`.
[[nodiscard]] Json to_json(const Diagnostics& diagnostics);

/// `text` with its control characters as escapes.
[[nodiscard]] std::string printable(std::string_view text);

}  // namespace galley::cli
