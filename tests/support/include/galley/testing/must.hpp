#pragma once

#include <optional>
#include <source_location>
#include <stdexcept>
#include <utility>

#include "galley/core/error.hpp"

namespace galley::testing {

/// The value of a Result. An error ends the test or benchmark, with its message and the caller's line.
template <class T>
T must(Result<T> result, std::source_location where = std::source_location::current()) {
    if (!result) {
        throw std::runtime_error(
            formatted("{}:{}: {}: {}", where.file_name(), where.line(), result.error().code, result.error().message));
    }
    return *std::move(result);
}

template <class T>
T must(std::optional<T> value, std::source_location where = std::source_location::current()) {
    if (!value) throw std::runtime_error(formatted("{}:{}: no value", where.file_name(), where.line()));
    return *std::move(value);
}

}  // namespace galley::testing
