#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace galley {

/// Manifests store these numbers, so a new kind goes at the end.
enum class AssetKind : std::uint8_t { model, mesh, material, texture, clip, shader, scene, raw };
inline constexpr std::size_t asset_kind_count = std::to_underlying(AssetKind::raw) + 1;

/// The enumerator's name: "texture".
[[nodiscard]] std::string_view to_string(AssetKind kind);

/// Reads what to_string writes.
[[nodiscard]] std::optional<AssetKind> parse_asset_kind(std::string_view name);

}  // namespace galley
