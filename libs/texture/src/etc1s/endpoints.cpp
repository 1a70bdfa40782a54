#include "etc1s/endpoints.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "etc1s/block_fit.hpp"
#include "etc1s/clusters.hpp"

namespace galley::texture::etc1s {
namespace {

using ktx::etc1_modifiers;
using ktx::Etc1sEndpoint;

// An endpoint as a number of 19 bits, for counting.

constexpr std::size_t key_count = 1 << 19;

std::uint32_t key_of(const Endpoint& endpoint) {
    const auto& [color, table] = endpoint.value;
    return (endpoint.grey ? 1u << 18 : 0) | table << 15 | color[0] << 10 | color[1] << 5 | color[2];
}

Endpoint endpoint_of(std::uint32_t key) {
    const auto field = [key](int shift, unsigned mask) { return static_cast<std::uint8_t>(key >> shift & mask); };
    return {.grey = key >> 18 != 0,
            .value = {.color = {field(10, 31), field(5, 31), field(0, 31)}, .table = field(15, 7)}};
}

/// A space in which the squared distance between two endpoints is about what it costs to use one for the other.
class EndpointSpace {
public:
    /// The Cholesky factor of the metric.
    explicit EndpointSpace(const Metric& metric) {
        for (std::size_t row = 0; row < 3; ++row) {
            for (std::size_t column = row; column < 3; ++column) {
                auto rest = static_cast<float>(metric.matrix()[row][column]);
                for (std::size_t k = 0; k < row; ++k) rest -= factor_[k][row] * factor_[k][column];
                factor_[row][column] = column == row ? std::sqrt(rest) : rest / factor_[row][row];
            }
        }
    }

    [[nodiscard]] Position<4> position(const Etc1sEndpoint& endpoint) const {
        Position<4> mean{};
        Position<4> extent{};
        for (std::size_t c = 0; c < 3; ++c) {
            for (std::size_t s = 0; s < 4; ++s) mean[c] += static_cast<float>(endpoint.value(c, s)) / 4;
            extent[c] = static_cast<float>(endpoint.value(c, 3) - endpoint.value(c, 0));
        }
        const auto transformed = [&](const Position<4>& v) {
            return Position<4>{dot(factor_[0], v), dot(factor_[1], v), dot(factor_[2], v), 0};
        };
        Position<4> position = transformed(mean);
        position[3] = 0.25f * std::sqrt(dot(transformed(extent), transformed(extent)));
        return position;
    }

private:
    std::array<Position<4>, 3> factor_{};
};

const Point<4>& most_central(const Cluster<4>& cluster) {
    return *std::ranges::min_element(cluster.points, {}, [&](const Point<4>& point) {
        const Position<4> offset = difference(point.position, cluster.centre);
        return dot(offset, offset);
    });
}

Etc1sEndpoint refitted(const Endpoint& endpoint, const SelectorSums<std::int64_t>& sums, const Metric& metric) {
    const std::int64_t count = sums[0][3] + sums[1][3] + sums[2][3] + sums[3][3];
    Etc1sEndpoint best = endpoint.value;
    if (count == 0) return best;
    const auto error_with = [&](const Etc1sEndpoint& candidate) { return error_of(metric.palette(candidate), sums); };
    std::int64_t least = error_with(best);
    // Each table's best colour, if nothing were clamped.
    for (std::size_t table = 0; table < etc1_modifiers.size(); ++table) {
        Etc1sEndpoint candidate{.table = static_cast<std::uint8_t>(table)};
        for (std::size_t c = 0; c < 3; ++c) {
            std::int64_t sum = 0;
            for (std::size_t s = 0; s < 4; ++s) sum += sums[s][c] - sums[s][3] * etc1_modifiers[table][s];
            candidate.color[c] = to_five_bits(sum, count);
        }
        if (const std::int64_t error = error_with(candidate); error < least) {
            least = error;
            best = candidate;
        }
    }
    return downhill(best, least, endpoint.grey, error_with);
}

}  // namespace

double seed_endpoints(std::span<const Band> bands, const Metric& metric, std::size_t count, Coding& coding) {
    // Until there is a codebook, each block holds the key of its own best endpoint.
    coding.blocks.resize(bands.back().first + bands.back().size());
    std::atomic<std::uint64_t> error = 0;
    tbb::parallel_for(std::size_t{0}, bands.size(), [&](std::size_t index) {
        const Band& band = bands[index];
        std::vector<Etc1sEndpoint> fitted(band.size());
        error += fit_blocks(band, metric, fitted);
        std::ranges::transform(fitted, coding.blocks_of(band).begin(), [&](const Etc1sEndpoint& endpoint) {
            return std::bit_cast<ktx::Etc1sBlock>(key_of({.grey = band.grey, .value = endpoint}));
        });
    });
    // First how many blocks have each key, and then which endpoint they get.
    std::vector<std::uint32_t> by_key(key_count);
    const EndpointSpace space(metric);
    std::array<std::vector<Point<4>>, 2> colors_and_greys;
    for (const ktx::Etc1sBlock block : coding.blocks) {
        const auto key = std::bit_cast<std::uint32_t>(block);
        if (by_key[key]++ != 0) continue;
        const Endpoint endpoint = endpoint_of(key);
        colors_and_greys[endpoint.grey ? 1 : 0].push_back({.position = space.position(endpoint.value), .id = key});
    }
    // There are only 256 greys.
    const std::size_t grey_count = std::min(colors_and_greys[1].size(), count / 2);
    for (const bool grey : {false, true}) {
        const std::span points(colors_and_greys[grey ? 1 : 0]);
        for (Point<4>& point : points) point.weight = static_cast<float>(by_key[point.id]);
        for (const Cluster<4>& cluster : find_clusters(points, grey ? grey_count : count - grey_count)) {
            for (const Point<4>& point : cluster.points) {
                by_key[point.id] = static_cast<std::uint32_t>(coding.endpoints.size());
            }
            coding.endpoints.push_back(endpoint_of(most_central(cluster).id));
        }
    }
    for (ktx::Etc1sBlock& block : coding.blocks) {
        block = {.endpoint = static_cast<std::uint16_t>(by_key[std::bit_cast<std::uint32_t>(block)])};
    }
    return static_cast<double>(error) / static_cast<double>(coding.blocks.size());
}

void refit_endpoints(const Tally& tally, const Metric& metric, Coding& coding) {
    tbb::parallel_for(std::size_t{0}, coding.endpoints.size(), [&](std::size_t i) {
        coding.endpoints[i].value = refitted(coding.endpoints[i], tally.endpoint_sums[i], metric);
    });
}

void prune_endpoints(Coding& coding) {
    std::vector<std::uint8_t> used(coding.endpoints.size());
    for (const ktx::Etc1sBlock& block : coding.blocks) used[block.endpoint] = 1;
    std::unordered_map<std::uint32_t, std::uint16_t> number_of_key;
    std::vector<std::uint16_t> new_numbers(used.size());
    std::vector<Endpoint> kept;
    for (std::size_t i = 0; i < used.size(); ++i) {
        if (used[i] == 0) continue;
        const auto [entry, is_new] = number_of_key.try_emplace(key_of(coding.endpoints[i]), kept.size());
        if (is_new) kept.push_back(coding.endpoints[i]);
        new_numbers[i] = entry->second;
    }
    coding.endpoints = std::move(kept);
    for (ktx::Etc1sBlock& block : coding.blocks) block.endpoint = new_numbers[block.endpoint];
}

// With the endpoints sorted along the first axis, a search can stop where that axis alone is too far.
std::vector<Neighbours> find_neighbours(std::span<const Endpoint> endpoints, const Metric& metric) {
    constexpr float between_kinds = 1e5f;
    const EndpointSpace space(metric);
    std::vector<std::pair<Position<4>, std::uint16_t>> sorted;
    for (const Endpoint& endpoint : endpoints) {
        sorted.emplace_back(space.position(endpoint.value), sorted.size());
        if (endpoint.grey) sorted.back().first[0] += between_kinds;
    }
    std::ranges::sort(sorted);
    std::vector<Neighbours> neighbours(endpoints.size());
    tbb::parallel_for(std::size_t{0}, sorted.size(), [&](std::size_t at) {
        const Position<4>& position = sorted[at].first;
        const std::uint16_t number = sorted[at].second;
        Neighbours& nearest = neighbours[number];
        nearest.fill(number);
        std::array<float, neighbour_count> distances{};
        distances.fill(between_kinds * between_kinds / 4);
        const auto within_reach = [&](std::size_t other) {
            if (other >= sorted.size()) return false;
            const Position<4> offset = difference(sorted[other].first, position);
            if (const float distance = dot(offset, offset); distance < distances.back()) {
                std::size_t rank = distances.size() - 1;
                for (; rank > 0 && distance < distances[rank - 1]; --rank) {
                    distances[rank] = distances[rank - 1];
                    nearest[rank] = nearest[rank - 1];
                }
                distances[rank] = distance;
                nearest[rank] = sorted[other].second;
            }
            return offset[0] * offset[0] < distances.back();
        };
        bool up = true;
        bool down = true;
        for (std::size_t step = 1; up || down; ++step) {
            up = up && within_reach(at + step);
            down = down && within_reach(at - step);
        }
    });
    return neighbours;
}

}  // namespace galley::texture::etc1s
