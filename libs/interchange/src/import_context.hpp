// What the readers of every format share during one import: its files, its limits, and its account of what went wrong.
//
// The first error sticks, as on a stream. A reader carries on with empty or default values and need ask `failed()` only
// before it relies on two of them agreeing.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "galley/interchange/codes.hpp"
#include "galley/interchange/import.hpp"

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

class ImportContext {
public:
    template <class... Args>
    using Pattern = std::format_string<const Args&...>;

    ImportContext(std::string_view model_name, SourceFiles& files, const ImportLimits& limits);

    [[nodiscard]] const ImportLimits& limits() const { return limits_; }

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
    void adopt(Diagnostics diagnostics);

    /// In the order they first arose, with repeats folded.
    [[nodiscard]] Diagnostics diagnostics() const;

    /// Fails the import if a list is too long.
    void check_count(Place place, std::uint64_t count);

    /// Asks leave to allocate. False past the limits, which fails the import, and false once it has failed.
    [[nodiscard]] bool reserve(Place place, std::uint64_t count, std::uint64_t bytes_each);

    /// The file at `path` from the model's folder. Backslashes and the wrong case are repaired, with a warning.
    [[nodiscard]] Result<std::string> locate(Place place, std::string_view path);
    /// Refuses a Git LFS pointer.
    [[nodiscard]] Result<SharedBytes> read(std::string_view located);

private:
    struct Entry {
        Diagnostic first;
        std::string text;
        std::uint64_t repeats = 0;
    };

    void report(Severity severity, std::string_view code, Place place, std::string_view pattern, std::string text);

    std::string folder_;
    SourceFiles& files_;
    ImportLimits limits_;
    std::optional<Error> error_;
    std::vector<Entry> entries_;
    std::map<std::string_view, std::vector<std::size_t>> entries_by_pattern_;
    std::uint64_t read_bytes_ = 0;
    std::uint64_t reserved_bytes_ = 0;
};

/// Refuses UTF-16.
[[nodiscard]] Result<std::string_view> without_byte_order_mark(std::string_view text);

/// A name from a format that states no encoding. What is not UTF-8 is taken for Latin-1.
[[nodiscard]] std::string utf8_name(std::string_view name);

/// Whether a path starts with a scheme or a host, as "https://" and "\\server" do.
[[nodiscard]] bool is_remote(std::string_view path);

/// Whether a path starts at a root or a drive, on any system.
[[nodiscard]] bool is_absolute(std::string_view path);

}  // namespace galley::interchange
