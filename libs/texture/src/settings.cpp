#include "galley/texture/settings.hpp"

#include <algorithm>
#include <array>
#include <span>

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

}  // namespace galley::texture
