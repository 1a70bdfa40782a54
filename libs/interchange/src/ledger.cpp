#include "ledger.hpp"

#include <algorithm>

namespace galley::interchange {

std::string Place::before(std::string_view message) const {
    const std::string place = describe_(object_);
    return place.empty() ? std::string(message) : formatted("{}: {}", place, message);
}

std::string named(std::string_view kind, std::string_view name) {
    return formatted("{} \"{}\"", kind, name);
}

Result<> Ledger::status() const {
    if (error_) return std::unexpected(*error_);
    return {};
}

void Ledger::fail(Place place, const Error& error) {
    if (!error_) error_ = {.code = error.code, .message = place.before(error.message)};
}

void Ledger::report(Severity severity, std::string_view code, Place place, std::string_view pattern, std::string text) {
    // What follows an error is mostly its echo.
    if (failed()) return;
    constexpr std::size_t most_of_a_kind = 8;
    std::vector<std::size_t>& kind = entries_by_pattern_[pattern];
    const auto same = std::ranges::find_if(kind, [&](std::size_t entry) { return entries_[entry].text == text; });
    if (same != kind.end() || kind.size() == most_of_a_kind) {
        ++entries_[same != kind.end() ? *same : kind.back()].repeats;
        return;
    }
    kind.push_back(entries_.size());
    Diagnostic first{.severity = severity, .code = std::string(code), .source = {}, .message = place.before(text)};
    entries_.push_back({.first = std::move(first), .text = std::move(text)});
}

void Ledger::adopt(Place place, Diagnostics diagnostics) {
    for (Diagnostic& diagnostic : diagnostics) {
        diagnostic.message = place.before(diagnostic.message);
        entries_.push_back({.first = std::move(diagnostic), .text = {}});
    }
}

Diagnostics Ledger::diagnostics() const {
    Diagnostics all;
    for (const Entry& entry : entries_) {
        all.push_back(entry.first);
        if (entry.repeats > 0) all.back().message += formatted(" (and {} more)", entry.repeats);
    }
    return all;
}

}  // namespace galley::interchange
