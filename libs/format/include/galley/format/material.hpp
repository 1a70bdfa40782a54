// The cooked material: core's description, with textures by id.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "galley/core/asset_id.hpp"
#include "galley/core/bytes.hpp"
#include "galley/core/error.hpp"
#include "galley/core/material.hpp"

namespace galley::format {

/// No map has the id zero.
using Material = BasicMaterial<AssetId>;

[[nodiscard]] Bytes write_material(const Material& material);

/// Gives back exactly what was written. Checks the framing and every enum.
[[nodiscard]] Result<Material> read_material(std::span<const std::byte> bytes);

/// The material's textures, sorted, each once.
[[nodiscard]] std::vector<AssetId> dependencies_of(const Material& material);

}  // namespace galley::format
