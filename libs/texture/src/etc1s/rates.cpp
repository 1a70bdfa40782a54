#include "etc1s/rates.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace galley::texture::etc1s {
namespace {

/// About what a selector takes in the codebook, which its blocks share.
constexpr Rate selector_entry = 20 * one_bit;

/// Straight between powers of two, which is near enough and the same on every processor.
Rate log2_of(std::uint64_t value) {
    const int whole = std::bit_width(value) - 1;
    return whole * one_bit + static_cast<Rate>((value * one_bit >> whole) - one_bit);
}

/// A choice that was never made is not ruled out.
Rate rate_of(std::uint64_t count, std::uint64_t total) {
    return log2_of(4 * total + 4) - log2_of(4 * count + 1);
}

/// Long steps are too many to count one by one, so they are pooled with those of about their length.
std::size_t pool_of(std::size_t step, std::size_t endpoint_count) {
    const std::size_t length = std::min(step, endpoint_count - step);
    return static_cast<std::size_t>(log2_of(length + 1) / 4);
}

void rate_endpoints(std::span<const Band> bands, const Coding& coding, Rates& rates) {
    const std::size_t count = coding.endpoints.size();
    std::array<std::array<std::uint64_t, 4>, 4> predictions{};
    std::array<std::uint64_t, 64> pool_counts{};
    std::uint64_t steps = 0;
    for (const Band& band : bands) {
        const std::span blocks = coding.blocks_of(band);
        auto last = ktx::Etc1sPrediction::delta;
        for (std::size_t at = 1; at < blocks.size(); ++at) {
            const auto prediction = ktx::predict_endpoint(blocks, band.columns, at % band.columns, at / band.columns);
            ++predictions[std::to_underlying(std::exchange(last, prediction))][std::to_underlying(prediction)];
            if (prediction != ktx::Etc1sPrediction::delta) continue;
            ++pool_counts[pool_of((blocks[at].endpoint + count - blocks[at - 1].endpoint) % count, count)];
            ++steps;
        }
    }
    for (std::size_t last = 0; last < 4; ++last) {
        const std::uint64_t total = std::reduce(predictions[last].begin(), predictions[last].end());
        for (std::size_t next = 0; next < 4; ++next) {
            rates.prediction[last][next] = rate_of(predictions[last][next], total);
        }
    }
    std::array<std::uint64_t, 64> pool_sizes{};
    for (std::size_t step = 0; step < count; ++step) ++pool_sizes[pool_of(step, count)];
    for (std::size_t step = 0; step < count; ++step) {
        const std::size_t pool = pool_of(step, count);
        rates.endpoint_step.push_back(rate_of(pool_counts[pool], steps) + log2_of(pool_sizes[pool]));
    }
}

void rate_selectors(const Tally& tally, Rates& rates) {
    const std::uint64_t total = std::reduce(tally.selector_counts.begin(), tally.selector_counts.end(), 0ULL) +
                                std::reduce(tally.history_counts.begin(), tally.history_counts.end(), 0ULL);
    for (const std::uint32_t count : tally.selector_counts) {
        rates.selector.push_back(rate_of(count, total) + static_cast<Rate>(selector_entry / (count + 1)));
    }
    for (std::size_t i = 0; i < rates.history.size(); ++i) rates.history[i] = rate_of(tally.history_counts[i], total);
    rates.front_repeat = rate_of(tally.front_repeats, std::uint64_t{tally.front_repeats} + tally.history_counts[0]);
}

}  // namespace

Rates::Rates(std::span<const Band> bands, const Coding& coding, const Tally* last_round) {
    rate_endpoints(bands, coding, *this);
    if (last_round) {
        rate_selectors(*last_round, *this);
        return;
    }
    selector.assign(coding.selectors.size(), log2_of(coding.selectors.size()) + one_bit);
    for (std::size_t i = 0; i < history.size(); ++i) history[i] = 3 * one_bit + log2_of(i + 1);
}

}  // namespace galley::texture::etc1s
