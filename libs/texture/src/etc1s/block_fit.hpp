// The best endpoint for a block on its own.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "etc1s/metric.hpp"
#include "etc1s/source.hpp"

namespace galley::texture::etc1s {

/// The nearest 5-bit value to `sum / count`.
[[nodiscard]] inline std::uint8_t to_five_bits(std::int64_t sum, std::int64_t count) {
    return static_cast<std::uint8_t>(std::clamp<std::int64_t>((sum * 62 + count * 255) / (count * 510), 0, 31));
}

/// Takes small steps from `best`, whose error is `least`, while they lower `error_with(endpoint)`.
template <class Number, class ErrorWith>
[[gnu::always_inline]] inline ktx::Etc1sEndpoint downhill(ktx::Etc1sEndpoint best, Number& least, bool grey,
                                                          const ErrorWith& error_with) {
    // Of red, green, blue and the table. The first four keep grey what it is.
    constexpr std::array<std::array<int, 4>, 7> steps{
        {{1, 1, 1, 0}, {0, 0, 0, 1}, {1, 1, 1, 1}, {1, 1, 1, -1}, {1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    const std::size_t directions = 2 * (grey ? 4 : steps.size());
    for (std::size_t direction = 0, failures = 0; failures < directions;) {
        const auto moved = [&](int value, std::size_t i, int most) {
            const int step = steps[direction / 2][i];
            return static_cast<std::uint8_t>(std::clamp(direction % 2 == 0 ? value + step : value - step, 0, most));
        };
        const auto& [red, green, blue] = best.color;
        const ktx::Etc1sEndpoint candidate{.color = {moved(red, 0, 31), moved(green, 1, 31), moved(blue, 2, 31)},
                                           .table = moved(best.table, 3, 7)};
        if (const Number error = error_with(candidate); error < least) {
            least = error;
            best = candidate;
            failures = 0;
        } else {
            ++failures;
            direction = direction + 1 == directions ? 0 : direction + 1;
        }
    }
    return best;
}

/// Writes an endpoint for each of the band's blocks, and returns their error.
std::uint64_t fit_blocks(const Band& band, const Metric& metric, std::span<ktx::Etc1sEndpoint> endpoints);

}  // namespace galley::texture::etc1s
