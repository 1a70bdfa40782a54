#include "etc1s/selectors.hpp"

#include <algorithm>
#include <limits>

#include "etc1s/clusters.hpp"

namespace galley::texture::etc1s {
namespace {

constexpr std::size_t samples_per_selector = 5;

/// Where the four values lie, as parts of the outermost modifier.
constexpr std::array<float, 4> value_levels{-1, -0.3f, 0.3f, 1};

/// The block's best selector.
Position<16> wanted_by(const Band& band, std::size_t block, const Palette& palette) {
    Position<16> position;
    for (std::size_t i = 0; i < 16; ++i) {
        const Rgb texel{band.plane(block, 0)[i], band.plane(block, 1)[i], band.plane(block, 2)[i]};
        // The value rides in the low bits.
        int least = std::numeric_limits<int>::max();
        for (int s = 0; s < 4; ++s) {
            const auto& [red, green, blue, constant] = palette[s];
            least = std::min(least, (Metric::dot({red, green, blue}, texel) + constant) * 4 + s);
        }
        position[i] = value_levels[least & 3];
    }
    return position;
}

/// How much a wrong value shows.
std::int64_t contrast_of(const Endpoint& endpoint) {
    const std::int64_t outer = ktx::etc1_modifiers[endpoint.value.table][3];
    return outer * outer;
}

ktx::Etc1sSelector selector_near(const Position<16>& position) {
    ktx::Etc1sSelector selector = 0;
    for (std::size_t i = 0; i < 16; ++i) {
        for (std::size_t s = 1; s < 4; ++s) {
            if (2 * position[i] > value_levels[s - 1] + value_levels[s]) selector += 1u << 2 * i;
        }
    }
    return selector;
}

}  // namespace

void seed_selectors(std::span<const Band> bands, const Metric& metric, std::size_t count, Coding& coding) {
    // A block's chance of being sampled goes with its contrast, so that a few sharp edges on a plain ground are seen.
    std::int64_t total = 0;
    for (const ktx::Etc1sBlock& block : coding.blocks) total += contrast_of(coding.endpoints[block.endpoint]);
    const std::int64_t step = total / static_cast<std::int64_t>(count * samples_per_selector) + 1;
    std::vector<Point<16>> points;
    std::int64_t passed = step - 1;
    for (const Band& band : bands) {
        for (std::size_t block = 0; block < band.size(); ++block) {
            const Endpoint& endpoint = coding.endpoints[coding.blocks[band.first + block].endpoint];
            passed += contrast_of(endpoint);
            if (passed < step) continue;
            const std::int64_t draws = passed / step;
            points.push_back({.position = wanted_by(band, block, metric.palette(endpoint.value)),
                              .weight = static_cast<float>(draws)});
            passed %= step;
        }
    }
    // Flat blocks weigh too little to be sure of a cluster, and no other selector will do for them.
    coding.selectors = {0, 0x55555555, 0xAAAAAAAA, 0xFFFFFFFF};
    for (const Cluster<16>& cluster : find_clusters(std::span(points), count - coding.selectors.size())) {
        coding.selectors.push_back(selector_near(cluster.centre));
    }
    // The rest are idle until a block wants one.
    coding.selectors.resize(count);
}

void refit_selectors(const Tally& tally, Coding& coding) {
    for (std::size_t number = 0; number < coding.selectors.size(); ++number) {
        const TexelErrors& errors = tally.selector_errors[number];
        ktx::Etc1sSelector refitted = 0;
        for (std::size_t i = 0; i < 16; ++i) {
            std::uint32_t best = coding.selectors[number] >> 2 * i & 3;
            for (std::uint32_t s = 0; s < 4; ++s) best = errors[s][i] < errors[best][i] ? s : best;
            refitted |= best << 2 * i;
        }
        coding.selectors[number] = refitted;
    }
}

void replace_idle_selectors(Tally& tally, double worth, Coding& coding) {
    std::vector<Misfit> misfits = tally.worst_misfits;
    std::ranges::sort(misfits);
    // Every history starts full of the first selector, which is therefore never idle.
    for (std::size_t number = 1; number < coding.selectors.size() && misfits.back().excess > worth; ++number) {
        if (tally.selector_counts[number] != 0) continue;
        coding.selectors[number] = misfits.back().wanted;
        tally.selector_counts[number] = 1;
        misfits.pop_back();
    }
}

void prune_selectors(Coding& coding) {
    std::vector<std::uint8_t> used(coding.selectors.size());
    for (const ktx::Etc1sBlock& block : coding.blocks) used[block.selector] = 1;
    std::vector<ktx::Etc1sSelector> kept;
    for (std::size_t i = 0; i < used.size(); ++i) {
        if (used[i] != 0) kept.push_back(coding.selectors[i]);
    }
    std::ranges::sort(kept);
    kept.erase(std::ranges::unique(kept).begin(), kept.end());
    std::vector<std::uint16_t> new_numbers(used.size());
    for (std::size_t i = 0; i < used.size(); ++i) {
        new_numbers[i] = static_cast<std::uint16_t>(std::ranges::lower_bound(kept, coding.selectors[i]) - kept.begin());
    }
    for (ktx::Etc1sBlock& block : coding.blocks) block.selector = new_numbers[block.selector];
    coding.selectors = std::move(kept);
}

}  // namespace galley::texture::etc1s
