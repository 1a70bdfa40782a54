#include "classic/words.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "galley/core/text.hpp"

namespace galley::interchange::classic {
namespace {

/// Control characters too: old files end with one.
bool is_blank(char letter) {
    return static_cast<unsigned char>(letter) <= ' ';
}

std::string_view take_while(std::string_view& text, auto belongs) {
    const std::string_view taken(text.begin(), std::ranges::find_if_not(text, belongs));
    text.remove_prefix(taken.size());
    return taken;
}

/// A backslash may follow a number or a corner with no blank between. After any other word, it is part of a path.
bool carries_on(std::string_view line) {
    if (!line.ends_with('\\')) return false;
    line.remove_suffix(1);
    const std::size_t other = line.find_last_not_of("0123456789+-.,/eE");
    return other == std::string_view::npos || is_blank(line[other]);
}

}  // namespace

Words::Words(std::string_view line) : rest_(line) {
    take_while(rest_, is_blank);
    while (!rest_.empty() && is_blank(rest_.back())) rest_.remove_suffix(1);
}

std::string_view Words::next() {
    const std::string_view word = take_while(rest_, [](char letter) { return !is_blank(letter); });
    take_while(rest_, is_blank);
    return word;
}

std::string Words::keyword() {
    constexpr std::size_t longest = 32;
    std::string word(next().substr(0, longest));
    for (char& letter : word) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    return word;
}

std::optional<float> Words::number() {
    Words after = *this;
    std::string word(after.next());
    std::ranges::replace(word, ',', '.');
    if (word.starts_with('+')) word.erase(0, 1);
    // As a double, so that what is too small for a float is zero.
    double value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
    if (!std::isless(std::abs(value), 0x1.fffffep127)) return std::nullopt;
    *this = after;
    return static_cast<float>(value);
}

std::string_view Statements::take_line() {
    const std::string_view line = take_while(rest_, [](char letter) { return letter != '\n' && letter != '\r'; });
    rest_.remove_prefix(std::min<std::size_t>(rest_.starts_with("\r\n") ? 2 : 1, rest_.size()));
    ++lines_taken_;
    return Words(line).rest();
}

std::optional<Words> Statements::next() {
    while (!rest_.empty()) {
        std::string_view line = take_line();
        if (Words(line).at_end()) continue;
        first_line_ = lines_taken_;
        if (!carries_on(line)) return Words(line);
        for (joined_.clear(); carries_on(line); line = take_line()) {
            joined_.append(line.substr(0, line.size() - 1)).push_back(' ');
        }
        return Words(joined_.append(line));
    }
    return std::nullopt;
}

std::string Statements::path() const {
    return formatted("line {}", first_line_);
}

}  // namespace galley::interchange::classic
