// A hash says which bytes. It is XXH3-128: fast and stable, and no defence against someone who crafts collisions.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace galley {

struct Hash {
    std::uint64_t high = 0;
    std::uint64_t low = 0;

    /// Reads what to_string writes.
    [[nodiscard]] static std::optional<Hash> parse(std::string_view hex);

    friend auto operator<=>(const Hash&, const Hash&) = default;
};

/// 32 hexadecimal digits, as `xxhsum -H2` prints them.
[[nodiscard]] std::string to_string(const Hash& hash);

[[nodiscard]] Hash hash_bytes(std::span<const std::byte> bytes);

/// Hashes a sequence of values. Strings and vectors go in with their lengths, so ("ab", "c") differs from ("a", "bc").
class Hasher {
public:
    Hasher();

    /// Adds bytes with no length: the pieces of a file give the same hash as hash_bytes of the whole.
    Hasher& append(std::span<const std::byte> bytes);

    Hasher& add(std::string_view text);
    Hasher& add(const Hash& hash) { return add(hash.high).add(hash.low); }

    template <class T>
        requires std::is_arithmetic_v<T> || std::is_enum_v<T>
    Hasher& add(T value) {
        return append(std::as_bytes(std::span(&value, 1)));
    }

    /// T must have no padding.
    template <class T>
        requires std::is_trivially_copyable_v<T>
    Hasher& add(const std::vector<T>& values) {
        return add(std::uint64_t{values.size()}).append(std::as_bytes(std::span(values)));
    }

    [[nodiscard]] Hash finish() const;

private:
    std::unique_ptr<void, void (*)(void*)> state_;
};

}  // namespace galley

template <>
struct std::hash<galley::Hash> {
    std::size_t operator()(const galley::Hash& value) const noexcept { return value.low; }
};
