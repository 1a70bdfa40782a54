#include "galley/core/hash.hpp"

#include <charconv>
#include <new>

#include "galley/core/asset_id.hpp"
#include "xxh3.hpp"

namespace galley {
namespace {

constexpr std::size_t hex_digits = 16;

void append_hex(std::string& text, std::uint64_t value) {
    for (int shift = 60; shift >= 0; shift -= 4) text.push_back("0123456789abcdef"[(value >> shift) & 15]);
}

std::optional<std::uint64_t> parse_hex(std::string_view text) {
    std::uint64_t value = 0;
    const char* const begin = text.data();
    const char* const end = begin + text.size();
    const bool whole = text.size() == hex_digits && std::from_chars(begin, end, value, 16).ptr == end;
    return whole ? std::optional(value) : std::nullopt;
}

Xxh3Loops loops() {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) return xxh3_with_avx2;
#endif
    return {.hash = XXH3_128bits, .update = XXH3_128bits_update};
}

Hash to_hash(XXH128_hash_t hash) {
    return {.high = hash.high64, .low = hash.low64};
}

XXH3_state_t* as_state(void* state) {
    return static_cast<XXH3_state_t*>(state);
}

}  // namespace

std::optional<Hash> Hash::parse(std::string_view hex) {
    if (hex.size() != 2 * hex_digits) return std::nullopt;
    const auto high = parse_hex(hex.substr(0, hex_digits));
    const auto low = parse_hex(hex.substr(hex_digits));
    return high && low ? std::optional(Hash{.high = *high, .low = *low}) : std::nullopt;
}

std::string to_string(const Hash& hash) {
    std::string text;
    text.reserve(2 * hex_digits);
    append_hex(text, hash.high);
    append_hex(text, hash.low);
    return text;
}

Hash hash_bytes(std::span<const std::byte> bytes) {
    return to_hash(loops().hash(bytes.data(), bytes.size()));
}

Hasher::Hasher() : state_(XXH3_createState(), [](void* state) { XXH3_freeState(as_state(state)); }) {
    if (!state_) throw std::bad_alloc();
    XXH3_128bits_reset(as_state(state_.get()));
}

Hasher& Hasher::append(std::span<const std::byte> bytes) {
    loops().update(as_state(state_.get()), bytes.data(), bytes.size());
    return *this;
}

Hasher& Hasher::add(std::string_view text) {
    return add(std::uint64_t{text.size()}).append(std::as_bytes(std::span(text)));
}

Hash Hasher::finish() const {
    return to_hash(XXH3_128bits_digest(as_state(state_.get())));
}

AssetId AssetId::from_name(std::string_view name) {
    return AssetId{}.part(name);
}

// Each piece between '#' signs is hashed with the id so far as its seed. A '#' in a file's or a part's own name is
// then no special case.
AssetId AssetId::part(std::string_view part_name) const {
    std::uint64_t id = value;
    while (true) {
        const std::string_view piece = part_name.substr(0, part_name.find('#'));
        id = XXH3_64bits_withSeed(piece.data(), piece.size(), id);
        if (id == 0) id = 1;
        if (piece.size() == part_name.size()) return {id};
        part_name.remove_prefix(piece.size() + 1);
    }
}

std::optional<AssetId> AssetId::parse(std::string_view hex) {
    return parse_hex(hex).transform([](std::uint64_t id) { return AssetId{id}; });
}

std::string to_string(AssetId id) {
    std::string text;
    append_hex(text, id.value);
    return text;
}

}  // namespace galley
