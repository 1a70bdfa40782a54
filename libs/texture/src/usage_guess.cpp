#include "galley/texture/usage_guess.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <type_traits>
#include <vector>

namespace galley::texture {
namespace {

// The lists have a space on both sides of every word.

constexpr std::array<std::pair<Usage, std::string_view>, 3> usage_words{{
    {Usage::normal, " normal normals normalmap nor norm nrm nrml n "},
    {Usage::data,
     " data orm arm rma mra mrao metallicroughness metalroughness roughnessmetallic occlusionroughnessmetallic "
     "metallicsmoothness maskmap flowmap "},
    {Usage::mask,
     " mask rough roughness metallic metalness ao occlusion ambientocclusion gloss glossiness smoothness height "
     "heightmap disp displacement bump opacity cavity curvature thickness "},
}};

/// These follow the word that names a map.
constexpr std::string_view tag_words = " gl dx ogl opengl directx v ver final map tex texture png jpg ";

bool is_listed(std::string_view list, const std::string& word) {
    return list.contains(' ' + word + ' ');
}

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

/// In lower case. Words end at punctuation, before a number and before a capital that follows a small letter.
std::vector<std::string> split_words(std::string_view stem) {
    std::vector<std::string> words;
    char previous = ' ';
    for (const char c : stem) {
        const auto is_letter = [](char x) { return is_lower(x) || is_upper(x) || (x & 0x80) != 0; };
        if (is_letter(c) || is_digit(c)) {
            const bool continues = is_digit(previous) || (is_letter(previous) && !is_digit(c));
            if (!continues || (is_upper(c) && is_lower(previous))) words.emplace_back();
            words.back().push_back(is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c);
        }
        previous = c;
    }
    return words;
}

/// A file's stem.
struct Name {
    std::vector<std::string> words;
    /// The tags and numbers that follow the words, the last one first.
    std::vector<std::string> tags;
};

Name split_name(std::string_view file_name) {
    const std::string_view leaf = file_name.substr(file_name.find_last_of("/\\") + 1);
    Name name{.words = split_words(leaf.substr(0, leaf.rfind('.'))), .tags = {}};
    while (!name.words.empty()) {
        const std::string& last = name.words.back();
        // Capitals cut OpenGL and DirectX in two.
        const std::string joined = name.words.size() > 1 ? name.words[name.words.size() - 2] + last : "";
        const bool is_pair = joined == "opengl" || joined == "directx";
        if (!is_pair && !is_digit(last.front()) && !is_listed(tag_words, last)) break;
        name.tags.push_back(is_pair ? joined : last);
        name.words.resize(name.words.size() - (is_pair ? 2 : 1));
    }
    return name;
}

std::optional<UsageGuess> guess_from_words(std::string_view file_name) {
    const auto [words, tags] = split_name(file_name);
    const std::string tag = tags.empty() ? "" : tags.back();
    if (words.empty() || (words.size() == 1 && words.front().size() == 1)) return std::nullopt;
    const std::string& last = words.back();
    const auto decided = [](Usage usage, const std::string& word) {
        return UsageGuess{.usage = usage, .reason = formatted("the word \"{}\" in its name", word)};
    };
    // Two words can be one name, as in metallicRoughness.
    for (const std::string& word : {(words.size() > 1 ? words[words.size() - 2] : "") + last, last + tag, last}) {
        for (const auto& [usage, list] : usage_words) {
            if (is_listed(list, word)) return decided(usage, word);
        }
    }
    // "Metal" is more often what a texture shows, but texture libraries put a map's name just before its resolution.
    if (last == "metal" && tag.ends_with('k')) return decided(Usage::mask, last);
    return std::nullopt;
}

UsageGuess guess_from_header(const ktx::ImageInfo& image) {
    if (image.is_float) return {.usage = Usage::hdr, .reason = "its floating-point texels"};
    if (image.transfer == ktx::Transfer::linear) return {.usage = Usage::data, .reason = "its linear format"};
    return {};
}

/// A surface's slopes cancel out, so its normals point straight out on average. Grey is taken for empty background, and
/// a map with no blue at all stores only X and Y. `one` is a channel's full value.
template <class Channel>
Result<bool> holds_normals(ktx::RowReader& rows, double one) {
    using Sum = std::conditional_t<std::is_integral_v<Channel>, std::uint64_t, double>;
    const ktx::ImageInfo& info = rows.info();
    std::vector<std::array<Channel, 4>> row(info.width);
    std::array<Sum, 3> sums{};
    std::uint64_t count = 0;
    for (std::uint32_t y = 0; y < info.height; ++y) {
        GALLEY_TRY(rows.read(std::as_writable_bytes(std::span(row))));
        for (const auto [red, green, blue, alpha] : row) {
            if (red == green && green == blue) continue;
            sums = {sums[0] + red, sums[1] + green, sums[2] + blue};
            ++count;
        }
    }
    rows.rewind();
    if (count == 0) return false;
    const auto mean = [&](std::size_t c) { return static_cast<double>(sums[c]) / static_cast<double>(count) / one; };
    return std::abs(mean(0) - 0.5) < 0.1 && std::abs(mean(1) - 0.5) < 0.1 && (mean(2) > 0.75 || sums[2] == 0);
}

}  // namespace

UsageGuess guess_usage(std::string_view file_name) {
    if (auto guess = guess_from_words(file_name)) return *std::move(guess);
    const std::string extension = extension_of(file_name);
    if (extension != ".hdr" && extension != ".exr") return {};
    return {.usage = Usage::hdr, .reason = formatted("its extension {}", extension)};
}

UsageGuess guess_usage(std::string_view file_name, const ktx::ImageInfo& image) {
    if (image.transfer == ktx::Transfer::srgb) return {.usage = Usage::color, .reason = "its sRGB format"};
    return guess_from_words(file_name).value_or(guess_from_header(image));
}

Result<UsageGuess> guess_usage_from_rows(std::string_view file_name, ktx::RowReader& rows) {
    const ktx::ImageInfo& image = rows.info();
    UsageGuess guess = guess_usage(file_name, image);
    if (guess.usage != Usage::normal || split_name(file_name).words.back() != "n") return guess;
    GALLEY_TRY_ASSIGN(const bool agrees,
                      image.is_float ? holds_normals<float>(rows, 1) : holds_normals<std::uint8_t>(rows, 255));
    return agrees ? guess : guess_from_header(image);
}

bool has_directx_name(std::string_view file_name) {
    const std::vector<std::string> tags = split_name(file_name).tags;
    return (std::ranges::contains(tags, "dx") || std::ranges::contains(tags, "directx")) &&
           guess_usage(file_name).usage == Usage::normal && extension_of(file_name) != ".ktx2";
}

}  // namespace galley::texture
