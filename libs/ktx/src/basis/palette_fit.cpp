#include "basis/palette_fit.hpp"

#include <algorithm>
#include <limits>

namespace galley::ktx {
namespace {

using Values = std::array<int, 4>;

/// The range's ends are tried at the ramp's own ends, and one step inside either.
constexpr std::size_t span_count = 3;

inline Values values_of(const Etc1sEndpoint& endpoint, std::size_t channel) {
    return {endpoint.value(channel, 0), endpoint.value(channel, 1), endpoint.value(channel, 2),
            endpoint.value(channel, 3)};
}

/// How much an error in a lone channel's value counts.
int importance(int value) {
    return value == 0 || value == 255 ? 1024 : 1;
}

/// The step nearest to where each of the rising `values` lies, if the range reaches from step `first` to step `last`.
IndexMap nearest_steps(const Values& values, SelectorRange range, int first, int last) {
    const int extent = std::max(values[range.high] - values[range.low], 1);
    IndexMap steps{};
    for (std::size_t s = range.low; s <= range.high; ++s) {
        const int offset = (values[s] - values[range.low]) * (last - first);
        steps[s] = static_cast<std::uint8_t>(first + (2 * offset + extent) / (2 * extent));
    }
    return steps;
}

}  // namespace

SelectorRange SelectorRange::of(Etc1sSelector selector) {
    constexpr std::uint32_t ones = 0x55555555;
    const auto highest = [](std::uint32_t values) {
        const std::uint32_t upper = values >> 1 & ones;
        return (upper != 0 ? 2 : 0) + ((values & (upper != 0 ? upper : ones)) != 0 ? 1 : 0);
    };
    return {.low = static_cast<std::uint8_t>(3 - highest(~selector)),
            .high = static_cast<std::uint8_t>(highest(selector))};
}

RampFitter::RampFitter(Ramp ramp, std::size_t first_channel, std::size_t channel_count)
    : ramp_(std::move(ramp)),
      first_channel_(first_channel),
      channel_count_(channel_count),
      channel_fits_(32 * etc1_modifiers.size() * SelectorRange::count * span_count) {}

RampFit RampFitter::fit(const Etc1sEndpoint& endpoint, SelectorRange range) {
    std::array<Values, 3> values{};
    Values sums{};
    for (std::size_t c = 0; c < channel_count_; ++c) {
        values[c] = values_of(endpoint, first_channel_ + c);
        for (std::size_t s = 0; s < 4; ++s) sums[s] += values[c][s];
    }
    const int last_step = static_cast<int>(ramp_.weights.size()) - 1;
    // Rounding the ends of three channels leaves about this much whatever the steps.
    const int good_enough = channel_count_ == 1 ? 0 : 8;
    RampFit best{.error = std::numeric_limits<int>::max()};
    for (std::size_t span = 0; span < span_count && best.error > good_enough; ++span) {
        RampFit fit{.steps = nearest_steps(sums, range, span == 1 ? 1 : 0, span == 2 ? last_step - 1 : last_step)};
        for (std::size_t c = 0; c < channel_count_; ++c) {
            const std::size_t base = endpoint.table * 32u + endpoint.color[first_channel_ + c];
            ChannelFit& channel = channel_fits_[(base * SelectorRange::count + range.number()) * span_count + span];
            if (channel.steps != fit.steps) channel = fit_channel(values[c], range, fit.steps);
            fit.ends[c] = channel.ends;
            fit.error += channel.error;
        }
        if (fit.error < best.error) best = fit;
    }
    return best;
}

RampFitter::ChannelFit RampFitter::fit_channel(const Values& values, SelectorRange range, IndexMap steps) const {
    const auto weight_of = [&](int value) { return channel_count_ == 1 ? importance(value) : 1; };
    // The normal equations of least squares. The small pull to the nearest value decides an end that no step uses.
    constexpr double pull = 1e-4;
    double aa = pull;
    double ab = 0;
    double bb = pull;
    double av = pull * values[range.low];
    double bv = pull * values[range.high];
    for (std::size_t s = range.low; s <= range.high; ++s) {
        const double b = ramp_.weights[steps[s]] * (1.0 / Ramp::whole);
        const double a = 1 - b;
        const double weight = weight_of(values[s]);
        aa += weight * a * a;
        ab += weight * a * b;
        bb += weight * b * b;
        av += weight * a * values[s];
        bv += weight * b * values[s];
    }
    const double free_first = std::max((av * bb - bv * ab) / (aa * bb - ab * ab), 0.0);
    const double second = std::min((bv - ab * free_first) / bb, 255.0);
    const double first = (av - ab * second) / aa;

    // Each end is tried rounded down and up.
    const auto below = [&](double value) {
        return static_cast<std::size_t>(std::upper_bound(ramp_.ends.begin() + 1, ramp_.ends.end() - 1, value) -
                                        ramp_.ends.begin() - 1);
    };
    const std::array floors{below(first), below(second)};
    ChannelFit best{.steps = steps, .error = std::numeric_limits<int>::max()};
    for (std::size_t up = 0; up < 4; ++up) {
        const std::array ends{static_cast<std::uint8_t>(floors[0] + up % 2),
                              static_cast<std::uint8_t>(floors[1] + up / 2)};
        int error = 0;
        for (std::size_t s = range.low; s <= range.high; ++s) {
            const int weight = ramp_.weights[steps[s]];
            const int mixed = ramp_.ends[ends[0]] * (Ramp::whole - weight) + ramp_.ends[ends[1]] * weight;
            const int difference = (mixed + Ramp::whole / 2) / Ramp::whole - values[s];
            error += weight_of(values[s]) * difference * difference;
        }
        // Equal ends win a tie: they show a caller that the channel is constant.
        if (error < best.error || (error == best.error && ends[0] == ends[1])) {
            best = {.steps = steps, .ends = ends, .error = error};
        }
    }
    return best;
}

EacFit fit_eac(const Etc1sEndpoint& endpoint, std::size_t channel, SelectorRange range) {
    const Values values = values_of(endpoint, channel);
    const int low = values[range.low];
    const int high = values[range.high];
    EacFit best;
    int least_error = std::numeric_limits<int>::max();
    const auto consider = [&](int base, int multiplier, std::size_t table) {
        EacFit fit{.base = static_cast<std::uint8_t>(std::clamp(base, 0, 255)),
                   .multiplier = static_cast<std::uint8_t>(std::clamp(multiplier, 1, 15)),
                   .table = static_cast<std::uint8_t>(table)};
        int error = 0;
        for (std::size_t s = range.low; s <= range.high && error < least_error; ++s) {
            // The index rides in the low bits.
            int nearest = std::numeric_limits<int>::max();
            for (int index = 0; index < 8; ++index) {
                const int decoded = std::clamp(fit.base + fit.multiplier * eac_modifiers[table][index], 0, 255);
                nearest = std::min(nearest, (decoded - values[s]) * (decoded - values[s]) * 8 + index);
            }
            fit.indices[s] = static_cast<std::uint8_t>(nearest % 8);
            error += importance(values[s]) * (nearest / 8);
        }
        if (error >= least_error) return;
        least_error = error;
        best = fit;
    };
    for (std::size_t table = 0; table < eac_modifiers.size() && least_error != 0; ++table) {
        const int lowest = eac_modifiers[table][3];
        const int highest = eac_modifiers[table][7];
        for (int up = 0; up < 2; ++up) {
            const int multiplier = std::clamp((high - low) / (highest - lowest) + up, 1, 15);
            consider((low + high - (lowest + highest) * multiplier + 1) / 2, multiplier, table);
            consider(low - lowest * multiplier, multiplier, table);
            consider(high - highest * multiplier, multiplier, table);
        }
    }
    return best;
}

}  // namespace galley::ktx
