// Clustering by splitting (Linde, Buzo and Gray, "An Algorithm for Vector Quantizer Design", 1980): the cluster with
// the most error is cut in two until there are enough.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <queue>
#include <span>
#include <vector>

namespace galley::texture::etc1s {

template <std::size_t Size>
using Position = std::array<float, Size>;

/// Adds in four strands, in an order that is fixed and that a compiler can vectorise.
template <std::size_t Size>
float dot(const Position<Size>& a, const Position<Size>& b) {
    Position<4> sums{};
    for (std::size_t i = 0; i < Size; i += 4) {
        for (std::size_t j = 0; j < 4; ++j) sums[j] += a[i + j] * b[i + j];
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

template <std::size_t Size>
Position<Size> difference(Position<Size> a, const Position<Size>& b) {
    for (std::size_t i = 0; i < Size; ++i) a[i] -= b[i];
    return a;
}

template <std::size_t Size>
struct Point {
    Position<Size> position{};
    float weight = 1;
    /// The caller's.
    std::uint32_t id = 0;
};

template <std::size_t Size>
class Mean {
public:
    void add(const Point<Size>& point) {
        for (std::size_t i = 0; i < Size; ++i) sum_[i] += point.weight * point.position[i];
        weight_ += point.weight;
    }

    [[nodiscard]] bool empty() const { return weight_ == 0; }

    [[nodiscard]] Position<Size> value() const {
        Position<Size> mean = sum_;
        for (float& coordinate : mean) coordinate /= weight_;
        return mean;
    }

private:
    Position<Size> sum_{};
    float weight_ = 0;
};

template <std::size_t Size>
struct Cluster {
    Cluster(std::span<Point<Size>> members, const Position<Size>& mean)
        : points(members), centre(mean), farthest(mean) {
        float most = 0;
        for (const Point<Size>& point : points) {
            const Position<Size> offset = difference(point.position, centre);
            const float squared = dot(offset, offset);
            error += point.weight * squared;
            if (squared > most) {
                most = squared;
                farthest = point.position;
            }
        }
    }

    std::span<Point<Size>> points;
    Position<Size> centre;
    Position<Size> farthest;
    float error = 0;
};

/// Two rounds of 2-means, from a cut across the line to the farthest point. Nothing if all points fall on one side.
template <std::size_t Size>
std::vector<Cluster<Size>> halves_of(const Cluster<Size>& cluster) {
    Position<Size> normal = difference(cluster.farthest, cluster.centre);
    float threshold = dot(normal, cluster.centre);
    std::array<Position<Size>, 2> centres{};
    std::size_t near_count = 0;
    for (int round = 0; round < 2; ++round) {
        std::array<Mean<Size>, 2> means;
        for (Point<Size>& point : cluster.points) {
            const bool far = dot(normal, point.position) > threshold;
            means[far ? 1 : 0].add(point);
            if (round == 1 && !far) std::swap(point, cluster.points[near_count++]);
        }
        if (means[0].empty() || means[1].empty()) return {};
        centres = {means[0].value(), means[1].value()};
        normal = difference(centres[1], centres[0]);
        threshold = (dot(normal, centres[0]) + dot(normal, centres[1])) / 2;
    }
    return {{cluster.points.first(near_count), centres[0]}, {cluster.points.subspan(near_count), centres[1]}};
}

/// At most `count` clusters, with those that were split last next to each other. It reorders `points`, whose weights
/// must be positive.
template <std::size_t Size>
std::vector<Cluster<Size>> find_clusters(std::span<Point<Size>> points, std::size_t count) {
    if (points.empty()) return {};
    Mean<Size> mean;
    for (const Point<Size>& point : points) mean.add(point);
    std::vector<Cluster<Size>> clusters{{points, mean.value()}};
    std::priority_queue<std::pair<float, std::size_t>> by_error;
    by_error.emplace(clusters[0].error, 0);
    while (clusters.size() < count && !by_error.empty() && by_error.top().first > 0) {
        const std::size_t worst = by_error.top().second;
        by_error.pop();
        const std::vector<Cluster<Size>> halves = halves_of(clusters[worst]);
        if (halves.empty()) continue;
        by_error.emplace(halves[0].error, worst);
        by_error.emplace(halves[1].error, clusters.size());
        clusters[worst] = halves[0];
        clusters.push_back(halves[1]);
    }
    std::ranges::sort(clusters, {}, [](const Cluster<Size>& cluster) { return cluster.points.data(); });
    return clusters;
}

}  // namespace galley::texture::etc1s
