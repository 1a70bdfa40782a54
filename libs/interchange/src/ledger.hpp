// The account of what went wrong while a model was read or written.
//
// The first error sticks, as on a stream. The work carries on with empty or default values, and need ask `failed()`
// only before it relies on two of them agreeing.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "galley/core/diagnostics.hpp"
#include "galley/core/error.hpp"
#include "galley/interchange/codes.hpp"

namespace galley::interchange {

/// Where in a file something is. It refers to its argument, and is put into words only if a message needs it.
class Place {
public:
    Place(const std::string& words)
        : object_(&words), describe_([](const void* object) { return *static_cast<const std::string*>(object); }) {}

    template <class T>
        requires requires(const T& value) { value.path(); }
    Place(const T& value)
        : object_(&value), describe_([](const void* object) { return static_cast<const T*>(object)->path(); }) {}

    /// "place: message"
    [[nodiscard]] std::string before(std::string_view message) const;

private:
    const void* object_;
    std::string (*describe_)(const void*);
};

/// The place of an object in a format that has no paths: `material "Wood"`.
[[nodiscard]] std::string named(std::string_view kind, std::string_view name);

class Ledger {
public:
    template <class... Args>
    using Pattern = std::format_string<const Args&...>;

    [[nodiscard]] bool failed() const { return error_.has_value(); }
    [[nodiscard]] Result<> status() const;
    void fail(Place place, const Error& error);

    template <class... Args>
    void fail(std::string_view code, Place place, Pattern<Args...> pattern, const Args&... args) {
        if (!failed()) fail(place, {.code = std::string(code), .message = formatted(pattern, args...)});
    }

    template <class... Args>
    void malformed(Place place, Pattern<Args...> pattern, const Args&... args) {
        fail(codes::model_malformed, place, pattern, args...);
    }

    /// The value of `result`, or an empty one after failing with its error.
    template <class T>
    T take(Place place, Result<T> result) {
        if (result) return *std::move(result);
        fail(place, result.error());
        return {};
    }

    template <class... Args>
    void warn(std::string_view code, Place place, Pattern<Args...> pattern, const Args&... args) {
        report(Severity::warning, code, place, pattern.get(), formatted(pattern, args...));
    }

    template <class... Args>
    void note(std::string_view code, Place place, Pattern<Args...> pattern, const Args&... args) {
        report(Severity::note, code, place, pattern.get(), formatted(pattern, args...));
    }

    /// Takes over diagnostics that were made elsewhere.
    void adopt(Place place, Diagnostics diagnostics);

    /// In the order they first arose, with repeats folded.
    [[nodiscard]] Diagnostics diagnostics() const;

    /// Hands the diagnostics to the caller of a public function, and returns `value` or the error.
    template <class T>
    [[nodiscard]] Result<T> close(T value, Diagnostics& into) const {
        into.append_range(diagnostics());
        GALLEY_TRY(status());
        return value;
    }

private:
    struct Entry {
        Diagnostic first;
        std::string text;
        std::uint64_t repeats = 0;
    };

    void report(Severity severity, std::string_view code, Place place, std::string_view pattern, std::string text);

    std::optional<Error> error_;
    std::vector<Entry> entries_;
    std::map<std::string_view, std::vector<std::size_t>> entries_by_pattern_;
};

}  // namespace galley::interchange
