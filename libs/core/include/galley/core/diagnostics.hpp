// Nothing is lost in silence: work that drops, repairs or approximates something says so here.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "galley/core/error.hpp"
#include "galley/core/text.hpp"

namespace galley {

enum class Severity : std::uint8_t {
    /// Something was decided or derived in the way its format prescribes, such as a flat normal.
    note,
    /// Something was dropped, repaired or approximated.
    warning,
    /// The source could not be used.
    error,
};

[[nodiscard]] std::string_view to_string(Severity severity);

struct Diagnostic {
    Severity severity = Severity::warning;
    /// Stable across releases, like an Error's.
    std::string code;
    /// The source file's name. Code that works on bytes leaves it empty for its caller to fill in.
    std::string source;
    /// Names the object and what happened to it.
    std::string message;

    friend bool operator==(const Diagnostic&, const Diagnostic&) = default;
};

using Diagnostics = std::vector<Diagnostic>;

[[nodiscard]] Diagnostic as_diagnostic(Error error, std::string_view source = {}, Severity severity = Severity::error);

namespace detail {
void report(Diagnostics& diagnostics, Severity severity, std::string_view code, std::string message);
}

template <class... Args>
void warn(Diagnostics& diagnostics, std::string_view code, std::format_string<const Args&...> pattern,
          const Args&... args) {
    detail::report(diagnostics, Severity::warning, code, formatted(pattern, args...));
}

template <class... Args>
void note(Diagnostics& diagnostics, std::string_view code, std::format_string<const Args&...> pattern,
          const Args&... args) {
    detail::report(diagnostics, Severity::note, code, formatted(pattern, args...));
}

}  // namespace galley
