// Turns the sources of a finished cook into what it publishes.
#pragma once

#include <span>
#include <vector>

#include "galley/cook/cook.hpp"
#include "products.hpp"
#include "sources.hpp"

namespace galley::cook {

struct Publication {
    Bytes manifest{};
    /// The file of each asset in the manifest.
    std::vector<Output> published{};
    /// The files of the sources that failed, which they will most likely need again once they are mended.
    std::vector<Output> spare{};
};

/// A source is published whole or not at all: one whose part failed, or whose id is another's too, gets that error
/// here. Fills in `report`.
[[nodiscard]] Result<Publication> prepare_publication(std::span<Source> sources, const Products& products,
                                                      const OutputFolder& output, CookReport& report);

}  // namespace galley::cook
