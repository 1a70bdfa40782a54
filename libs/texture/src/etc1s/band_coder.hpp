// Choosing each block's endpoint and selector, for the least error plus a price for each bit (Chou, Lookabaugh and
// Gray, "Entropy-Constrained Vector Quantization", 1989).
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "etc1s/coding.hpp"
#include "etc1s/endpoints.hpp"
#include "etc1s/rates.hpp"

namespace galley::texture::etc1s {

/// Selectors laid out so that a byte shuffle looks up the error of many at once (André, Kermarrec and Le Scouarnec,
/// "Cache locality is not enough: High-Performance Nearest Neighbor Search with Product Quantization Fast Scan", 2015).
class SelectorTable {
public:
    static constexpr std::size_t group_size = 64;
    static constexpr Rate rate_step = one_bit / 2;
    /// Eight rows with the values of two texels each, and one with how many steps the rate is above the least.
    struct alignas(64) Group {
        std::array<std::array<std::uint8_t, group_size>, 9> rows{};
    };

    /// Each selector is zero until it is set. Those that pad the last group repeat the last one.
    explicit SelectorTable(std::span<const Rate> rates);

    void set(std::size_t index, ktx::Etc1sSelector selector) {
        Group& group = groups_[index / group_size];
        for (std::size_t pair = 0; pair < 8; ++pair) group.rows[pair][index % group_size] = selector >> 4 * pair & 15;
    }

    [[nodiscard]] std::span<const Group> groups() const { return groups_; }
    [[nodiscard]] std::span<const Rate> rates() const { return rates_; }
    [[nodiscard]] Rate least_rate() const { return least_rate_; }

private:
    std::vector<Group> groups_;
    std::span<const Rate> rates_;
    Rate least_rate_;
};

/// What all the bands of one round read.
struct Round {
    /// `bit_price` is the error that is worth one bit.
    Round(const Coding& coding, const Metric& error_metric, const Rates& choice_rates, double bit_price);

    const Metric& metric;
    const Rates& rates;
    std::span<const Endpoint> endpoints;
    std::span<const ktx::Etc1sSelector> selectors;
    std::vector<Palette> palettes;
    std::vector<SelectorSums<float>> float_palettes;
    std::vector<Neighbours> neighbours;
    SelectorTable selector_table;
    float price = 0;
};

/// Replaces the choices in the band's `blocks`, and adds them to the tally.
void code_band(const Round& round, const Band& band, std::span<ktx::Etc1sBlock> blocks, Tally& tally);

}  // namespace galley::texture::etc1s
