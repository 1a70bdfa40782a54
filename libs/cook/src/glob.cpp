// Both levels use the wildcard matcher that backtracks only to the last star, so no pattern takes exponential time.
#include "galley/cook/glob.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "galley/core/text.hpp"

namespace galley::cook {
namespace {

constexpr std::size_t none = std::string_view::npos;

std::size_t after_character(std::string_view text, std::size_t at) {
    const auto continues = [](char c) { return (static_cast<unsigned char>(c) & 0xc0U) == 0x80; };
    for (++at; at < text.size() && continues(text[at]);) ++at;
    return at;
}

bool segment_matches(std::string_view pattern, std::string_view name) {
    std::size_t p = 0;
    std::size_t n = 0;
    std::size_t star = none;
    std::size_t resume = 0;
    while (n < name.size()) {
        const char wanted = p < pattern.size() ? pattern[p] : '/';
        if (wanted == '*') {
            star = ++p;
            resume = n;
        } else if (wanted == '?' || wanted == name[n]) {
            ++p;
            n = wanted == '?' ? after_character(name, n) : n + 1;
        } else if (star != none) {
            p = star;
            n = resume = after_character(name, resume);
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('*', p) == none;
}

}  // namespace

Glob::Glob(std::string pattern) : pattern_(std::move(pattern)) {
    std::string text = folded(pattern_);
    std::ranges::replace(text, '\\', '/');
    if (text.find('/') >= text.size() - 1) segments_.emplace_back("**");
    for (const auto piece : std::views::split(text, '/')) {
        const std::string_view segment(piece);
        if (!segment.empty() && segment != ".") segments_.emplace_back(segment);
    }
}

bool Glob::matches(std::string_view folded_name) const {
    const auto end_of_segment = [&](std::size_t at) { return std::min(folded_name.find('/', at), folded_name.size()); };
    std::size_t p = 0;
    std::size_t n = 0;
    std::size_t star = none;
    std::size_t resume = 0;
    // Running out of pattern first is a match: what is left of the name lies inside a folder that matched.
    while (p < segments_.size()) {
        if (n > folded_name.size()) return false;
        if (segments_[p] == "**") {
            star = ++p;
            resume = n;
        } else if (segment_matches(segments_[p], folded_name.substr(n, end_of_segment(n) - n))) {
            ++p;
            n = end_of_segment(n) + 1;
        } else if (star != none) {
            p = star;
            n = resume = end_of_segment(resume) + 1;
        } else {
            return false;
        }
    }
    return true;
}

}  // namespace galley::cook
