// An id says which asset, whatever its bytes are today. Files store ids; handles live in one process.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace galley {

/// Zero means no asset.
struct AssetId {
    std::uint64_t value = 0;

    /// The id of the asset with this name, unless galley.ids pins another after a move: to find an asset by name, ask
    /// the manifest. `from_name("a.glb#mesh/X")` equals `from_name("a.glb").part("mesh/X")`.
    [[nodiscard]] static AssetId from_name(std::string_view name);

    /// Reads what to_string writes.
    [[nodiscard]] static std::optional<AssetId> parse(std::string_view hex);

    /// The id of a part of this asset. It follows from this id, so pinning a model keeps the ids of all its parts.
    [[nodiscard]] AssetId part(std::string_view part_name) const;

    explicit operator bool() const { return value != 0; }
    friend auto operator<=>(const AssetId&, const AssetId&) = default;
};

/// 16 hexadecimal digits.
[[nodiscard]] std::string to_string(AssetId id);

}  // namespace galley

template <>
struct std::hash<galley::AssetId> {
    std::size_t operator()(galley::AssetId id) const noexcept { return id.value; }
};
