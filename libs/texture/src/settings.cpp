#include "galley/texture/settings.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace galley::texture {
namespace {

using Words = std::span<const std::string_view>;

// In the order of the enumerators.

Words words_for(Usage /*tag*/) {
    static constexpr auto words = std::to_array<std::string_view>({"color", "normal", "data", "mask", "hdr"});
    return words;
}

Words words_for(Encoding /*tag*/) {
    static constexpr auto words =
        std::to_array<std::string_view>({"bc7", "bc5", "bc4", "bc6h", "astc", "uastc", "etc1s", "rgba8", "rgb9e5"});
    return words;
}

Words words_for(Quality /*tag*/) {
    static constexpr auto words = std::to_array<std::string_view>({"fast", "default", "best"});
    return words;
}

Words words_for(AlphaUse /*tag*/) {
    static constexpr auto words = std::to_array<std::string_view>({"ignored", "blended", "cutout", "independent"});
    return words;
}

template <class Enum>
std::string_view word_for(Enum value) {
    return words_for(value)[static_cast<std::size_t>(value)];
}

template <class T>
void add_optional(Hasher& hasher, const std::optional<T>& value) {
    hasher.add(value.has_value()).add(value.value_or(T{}));
}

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

}  // namespace

void hash_into(Hasher& hasher, const TextureSettings& settings) {
    hasher.add(settings.usage).add(settings.quality).add(settings.mips).add(settings.max_size);
    add_optional(hasher, settings.format);
    if (settings.format == Encoding::etc1s) hasher.add(settings.etc1s_quality);
    add_optional(hasher, settings.usage == Usage::mask ? settings.channel : std::nullopt);
    add_optional(hasher, settings.alpha);
    hasher.add(settings.flip_green && settings.usage == Usage::normal);
    if (settings.alpha == AlphaUse::cutout) hasher.add(settings.alpha_cutoff);
}

std::string_view to_string(Usage usage) {
    return word_for(usage);
}

std::string_view to_string(Encoding encoding) {
    return word_for(encoding);
}

std::string_view to_string(Quality quality) {
    return word_for(quality);
}

std::string_view to_string(AlphaUse alpha) {
    return word_for(alpha);
}

template <class Enum>
std::optional<Enum> parse(std::string_view word) {
    const Words words = words_for(Enum{});
    const auto found = std::ranges::find(words, word);
    if (found == words.end()) return std::nullopt;
    return static_cast<Enum>(found - words.begin());
}

template <class Enum>
std::string spellings() {
    std::string joined;
    for (const std::string_view word : words_for(Enum{})) joined.append(joined.empty() ? "" : "|").append(word);
    return joined;
}

template std::optional<Usage> parse(std::string_view);
template std::optional<Encoding> parse(std::string_view);
template std::optional<Quality> parse(std::string_view);
template std::optional<AlphaUse> parse(std::string_view);
template std::string spellings<Usage>();
template std::string spellings<Encoding>();
template std::string spellings<Quality>();
template std::string spellings<AlphaUse>();

UsageGuess guess_usage(std::string_view file_name) {
    if (auto guess = guess_from_words(file_name)) return *std::move(guess);
    const std::string extension = extension_of(file_name);
    if (extension != ".hdr" && extension != ".exr") return {};
    return {.usage = Usage::hdr, .reason = formatted("its extension {}", extension)};
}

UsageGuess guess_usage(std::string_view file_name, const ktx::ImageInfo& image) {
    if (image.transfer == ktx::Transfer::srgb) return {.usage = Usage::color, .reason = "its sRGB format"};
    if (auto guess = guess_from_words(file_name)) return *std::move(guess);
    if (image.is_float) return {.usage = Usage::hdr, .reason = "its floating-point texels"};
    if (image.transfer == ktx::Transfer::linear) return {.usage = Usage::data, .reason = "its linear format"};
    return {};
}

bool has_directx_name(std::string_view file_name) {
    const std::vector<std::string> tags = split_name(file_name).tags;
    return (std::ranges::contains(tags, "dx") || std::ranges::contains(tags, "directx")) &&
           guess_usage(file_name).usage == Usage::normal && extension_of(file_name) != ".ktx2";
}

}  // namespace galley::texture
