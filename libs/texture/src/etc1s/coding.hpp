// The state that the ETC1S encoder improves, round by round.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "etc1s/metric.hpp"
#include "etc1s/source.hpp"
#include "galley/ktx/etc1s.hpp"

namespace galley::texture::etc1s {

struct Endpoint {
    /// Whether it serves the grey bands, and so must stay grey. Colour bands do not use such a one.
    bool grey = false;
    ktx::Etc1sEndpoint value{};

    friend auto operator<=>(const Endpoint&, const Endpoint&) = default;
};

struct Coding {
    std::vector<Endpoint> endpoints;
    std::vector<ktx::Etc1sSelector> selectors;
    /// Every block has a valid endpoint from the start. Its selector means nothing until its band has been coded.
    std::vector<ktx::Etc1sBlock> blocks;

    [[nodiscard]] auto blocks_of(this auto& self, const Band& band) {
        return std::span(self.blocks).subspan(band.first, band.size());
    }
};

/// For each selector value and texel of a block: the error of that choice.
using TexelErrors = std::array<std::array<std::uint32_t, 16>, 4>;

/// A block that its selector did not suit.
struct Misfit {
    float excess = 0;
    ktx::Etc1sSelector wanted = 0;

    friend auto operator<=>(const Misfit&, const Misfit&) = default;
};

/// What a round of coding found. Maxima, counts and sums of whole numbers, so those of several threads can be put
/// together in any order.
struct Tally {
    explicit Tally(const Coding& coding)
        : endpoint_sums(coding.endpoints.size()),
          selector_errors(coding.selectors.size()),
          worst_misfits(coding.selectors.size()),
          selector_counts(coding.selectors.size()) {}

    void include(const Tally& other);

    std::vector<SelectorSums<std::int64_t>> endpoint_sums;
    /// Summed over each selector's blocks, in eighths, and stopping at the greatest value.
    std::vector<TexelErrors> selector_errors;
    std::vector<Misfit> worst_misfits;
    /// How often each was sent itself, and how often each position in the history was.
    std::vector<std::uint32_t> selector_counts;
    std::array<std::uint32_t, ktx::SelectorHistory::usual_size> history_counts{};
    /// How many blocks took the history's front straight after one that did.
    std::uint32_t front_repeats = 0;
};

}  // namespace galley::texture::etc1s
