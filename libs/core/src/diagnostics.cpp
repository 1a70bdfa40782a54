#include "galley/core/diagnostics.hpp"

#include <array>
#include <utility>

namespace galley {

Error Error::within(std::string_view place) const {
    return {.code = code, .message = formatted("{}: {}", place, message)};
}

std::string_view to_string(Severity severity) {
    constexpr std::array<std::string_view, 3> names = {"note", "warning", "error"};
    return names[std::to_underlying(severity)];
}

Diagnostic as_diagnostic(Error error, std::string_view source, Severity severity) {
    return {.severity = severity,
            .code = std::move(error.code),
            .source = std::string(source),
            .message = std::move(error.message)};
}

void detail::report(Diagnostics& diagnostics, Severity severity, std::string_view code, std::string message) {
    diagnostics.push_back(
        {.severity = severity, .code = std::string(code), .source = {}, .message = std::move(message)});
}

}  // namespace galley
