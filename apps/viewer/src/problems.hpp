#pragma once

#include <string_view>

#include "galley/core/diagnostics.hpp"
#include "galley/core/error.hpp"

namespace galley::viewer {

inline void add_problem(Diagnostics& problems, const Error& error, std::string_view source = {}) {
    problems.push_back(as_diagnostic(error, source));
}

/// Adds nothing if it succeeded.
inline void add_problem(Diagnostics& problems, const Result<>& result, std::string_view source = {}) {
    if (!result) add_problem(problems, result.error(), source);
}

/// "props/Door.gltf: it is empty"
[[nodiscard]] inline std::string sentence_of(const Diagnostic& problem) {
    return problem.source.empty() ? problem.message : problem.source + ": " + problem.message;
}

}  // namespace galley::viewer
