// The endpoint codebook: made, improved and pruned.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "etc1s/coding.hpp"

namespace galley::texture::etc1s {

/// Fills the coding's endpoints with at most `count`, like ones next to each other, and gives each block one. Returns
/// the mean error of a block that is free to have any endpoint and selector.
double seed_endpoints(std::span<const Band> bands, const Metric& metric, std::size_t count, Coding& coding);

/// Moves each endpoint to where the texels that were tallied for it have the least error.
void refit_endpoints(const Tally& tally, const Metric& metric, Coding& coding);

/// Drops the endpoints that no block has, and merges those that are equal.
void prune_endpoints(Coding& coding);

inline constexpr std::size_t neighbour_count = 8;
using Neighbours = std::array<std::uint16_t, neighbour_count>;

/// For each endpoint, those most like it. It may be listed itself.
[[nodiscard]] std::vector<Neighbours> find_neighbours(std::span<const Endpoint> endpoints, const Metric& metric);

}  // namespace galley::texture::etc1s
