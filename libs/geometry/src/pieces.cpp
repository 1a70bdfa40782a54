#include "pieces.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

#include "vectors.hpp"
#include "weld.hpp"

namespace galley::geometry {
namespace {

constexpr std::size_t patches_per_piece = 16;
/// So few that the cuts fall elsewhere at each level, and what one level had to keep the next can remove.
constexpr std::size_t samples_per_patch = 64;

/// A k-d tree whose leaves hold equal shares of a sample.
class Patches {
public:
    /// `count` is a power of two.
    Patches(std::span<glm::vec3> sample, std::size_t count) : planes_(count) { split(sample, 1); }

    /// Patches with near numbers are near each other.
    [[nodiscard]] std::size_t at(const glm::vec3& point) const {
        std::size_t node = 1;
        while (node < planes_.size()) node = 2 * node + (point[planes_[node].axis] < planes_[node].offset ? 0 : 1);
        return node - planes_.size();
    }

private:
    struct Plane {
        int axis = 0;
        float offset = 0;
    };

    // NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the number of patches
    void split(std::span<glm::vec3> points, std::size_t node) {
        if (node >= planes_.size()) return;
        Aabb box;
        for (const glm::vec3& point : points) box.include(point);
        const glm::vec3 size = box.max - box.min;
        int axis = size.y > size.x ? 1 : 0;
        if (size.z > size[axis]) axis = 2;
        // Stable, since another library's sort could leave equal points on other sides.
        std::ranges::stable_sort(points, {}, [axis](const glm::vec3& point) { return point[axis]; });
        const std::size_t half = points.size() / 2;
        planes_[node] = {.axis = axis, .offset = points[half][axis]};
        split(points.first(half), 2 * node);
        split(points.subspan(half), 2 * node + 1);
    }

    /// The root is at 1, and a node's children are at twice its place.
    std::vector<Plane> planes_;
};

/// The triangles of each patch.
std::vector<std::vector<std::uint32_t>> cut_patches(std::span<const std::uint32_t> triangles,
                                                    const format::Stream& positions, std::size_t patch_count) {
    const std::size_t count = triangles.size() / 3;
    const auto place_of = [&](std::size_t triangle) {
        return glm::vec3(format::decode(positions, triangles[3 * triangle]));
    };
    std::vector<glm::vec3> sample(patch_count * samples_per_patch);
    for (std::uint64_t i = 0; i < sample.size(); ++i) {
        // Steps of the golden ratio spread evenly, and fall in with no period of the mesh.
        sample[i] = place_of((i * 0x9e3779b97f4a7c15 >> 32) * count >> 32);
    }
    const Patches patches(sample, patch_count);

    std::vector<std::uint16_t> patch_of(count);
    tbb::parallel_for(std::size_t{0}, count, [&](std::size_t triangle) {
        patch_of[triangle] = static_cast<std::uint16_t>(patches.at(place_of(triangle)));
    });
    std::vector<std::size_t> sizes(patch_count);
    for (const std::uint16_t patch : patch_of) sizes[patch] += 3;
    std::vector<std::vector<std::uint32_t>> lists(patch_count);
    for (std::size_t patch = 0; patch < patch_count; ++patch) lists[patch].reserve(sizes[patch]);
    for (std::size_t corner = 0; corner < triangles.size(); ++corner) {
        lists[patch_of[corner / 3]].push_back(triangles[corner]);
    }
    return lists;
}

void add_patch(std::span<const std::uint32_t> triangles, Piece& piece) {
    if (triangles.empty()) return;
    const Welding own = weld(triangles.size(), std::array{std::as_bytes(triangles)});
    const auto first = static_cast<std::uint32_t>(piece.vertices.size());
    for (const std::uint32_t vertex : own.remap) piece.indices.push_back(first + vertex);
    for (const std::uint32_t corner : own.unique) piece.vertices.push_back(triangles[corner]);
    piece.patch_ends.push_back(piece.vertices.size());
}

/// How many cells of this size to put along each axis, for the smallest block that has one for each patch.
glm::uvec3 block_of(const glm::vec3& cell) {
    glm::uvec3 counts(1);
    for (std::size_t cells = 1; cells < patches_per_piece; cells *= 2) {
        const glm::vec3 size = cell * glm::vec3(counts);
        const int axis = size.y < size.x ? 1 : 0;
        counts[size.z < size[axis] ? 2 : axis] *= 2;
    }
    return counts;
}

}  // namespace

std::vector<Piece> cut(std::vector<std::uint32_t> triangles, const format::Stream& positions) {
    std::vector<Piece> pieces(std::bit_ceil((triangles.size() / 3 + piece_triangles - 1) / piece_triangles));
    if (pieces.size() == 1) {
        pieces[0].indices.reserve(triangles.size());
        add_patch(triangles, pieces[0]);
        return pieces;
    }
    auto patches = cut_patches(std::exchange(triangles, {}), positions, pieces.size() * patches_per_piece);
    tbb::parallel_for(std::size_t{0}, pieces.size(), [&](std::size_t piece) {
        std::size_t corners = 0;
        for (std::size_t i = piece; i < patches.size(); i += pieces.size()) corners += patches[i].size();
        pieces[piece].indices.reserve(corners);
        for (std::size_t i = piece; i < patches.size(); i += pieces.size()) {
            add_patch(std::exchange(patches[i], {}), pieces[piece]);
        }
    });
    std::erase_if(pieces, [](const Piece& piece) { return piece.indices.empty(); });
    return pieces;
}

std::vector<glm::vec3> packed_positions(const Piece& piece, const format::Stream& positions) {
    std::vector<glm::vec3> points(piece.vertices.size());
    std::vector<Aabb> boxes(piece.patch_ends.size());
    Aabb whole;
    glm::vec3 cell(0.0f);
    for (std::size_t patch = 0, i = 0; patch < boxes.size(); ++patch) {
        for (; i < piece.patch_ends[patch]; ++i) {
            boxes[patch].include(points[i] = format::decode(positions, piece.vertices[i]));
        }
        whole.include(boxes[patch]);
        cell = glm::max(cell, boxes[patch].max - boxes[patch].min);
    }
    // With a gap, since the simplifier joins vertices that are in one place.
    cell += std::max({cell.x, cell.y, cell.z}) / 16;
    const glm::uvec3 counts = block_of(cell);
    if (longest_side({.min = glm::vec3(0.0f), .max = cell * glm::vec3(counts)}) >= longest_side(whole)) return points;
    for (std::size_t patch = 0, i = 0; patch < boxes.size(); ++patch) {
        const glm::uvec3 place(patch % counts.x, patch / counts.x % counts.y, patch / counts.x / counts.y);
        for (; i < piece.patch_ends[patch]; ++i) points[i] = points[i] - boxes[patch].min + cell * glm::vec3(place);
    }
    return points;
}

}  // namespace galley::geometry
