// The selector codebook: made, improved and put in order.
#pragma once

#include <cstddef>
#include <span>

#include "etc1s/coding.hpp"

namespace galley::texture::etc1s {

/// Fills the coding's selectors with at most `count`, from a sample of the blocks, which have their endpoints.
void seed_selectors(std::span<const Band> bands, const Metric& metric, std::size_t count, Coding& coding);

/// Gives each texel of each selector the value with the least error over the blocks that were tallied for it.
void refit_selectors(const Tally& tally, Coding& coding);

/// Replaces the selectors that no block chose with those that the worst served blocks want, where that would save more
/// error than `worth`. The tally then counts them as used once.
void replace_idle_selectors(Tally& tally, double worth, Coding& coding);

/// Drops the selectors that no block has, merges those that are equal, and sorts the rest.
void prune_selectors(Coding& coding);

}  // namespace galley::texture::etc1s
