// What each choice will cost in the file, judged by how often the last round made it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "etc1s/coding.hpp"

namespace galley::texture::etc1s {

/// In sixteenths of a bit.
using Rate = int;
inline constexpr Rate one_bit = 16;

struct Rates {
    /// `last_round` is null before the first.
    Rates(std::span<const Band> bands, const Coding& coding, const Tally* last_round);

    /// By the prediction of the block before, since runs of one prediction are cheap.
    std::array<std::array<Rate, 4>, 4> prediction{};
    /// By how far on in the codebook an endpoint is from the last, wrapping around.
    std::vector<Rate> endpoint_step;
    std::vector<Rate> selector;
    std::array<Rate, ktx::SelectorHistory::usual_size> history{};
    /// Of the history's front, straight after a block that took it.
    Rate front_repeat = one_bit;
};

}  // namespace galley::texture::etc1s
