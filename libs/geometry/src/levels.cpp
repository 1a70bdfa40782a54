// meshoptimizer collapses edges by the quadric metrics of Garland and Heckbert (1997) and Hoppe (1999). This file tells
// it what must be kept.
#include "levels.hpp"

#include <meshoptimizer.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "galley/geometry/codes.hpp"
#include "pieces.hpp"
#include "vectors.hpp"

namespace galley::geometry {
namespace {

/// A draw of fewer triangles is no cheaper.
constexpr std::size_t fewest_triangles = 32;
/// A level that keeps more of the one before is not worth its memory.
constexpr double most_kept = 0.8;
/// As a share of the mesh's size: past this, a level is no longer the same shape.
constexpr double largest_error = 0.25;

// How much a change in each attribute counts. The simplifier multiplies it by the size of the triangles that change.
constexpr float normal_weight = 0.5f;
constexpr float color_weight = 1;
constexpr float uv_weight = 8;
constexpr float skin_weight = 2;
constexpr float morph_weight = 8;

// A fixed point in [-1, 1]^4 for each number, no component near zero. A sum of these, by weight, stands in for a vector
// with a component for every joint or morph target, and nearly keeps distances (Johnson and Lindenstrauss).
glm::vec4 projection_of(std::uint32_t number) {
    std::uint64_t bits = (number + 1ULL) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
    glm::vec4 point;
    for (int axis = 0; axis < 4; ++axis) {
        const auto part = static_cast<std::uint16_t>(bits >> (16 * axis));
        point[axis] = (0.25f + 0.75f * static_cast<float>(part >> 1) / 32768) * ((part & 1) != 0 ? -1.0f : 1.0f);
    }
    return point;
}

glm::vec4 projected_skin(const PackedStream& influences, std::size_t vertex) {
    glm::vec4 sum(0.0f);
    const std::size_t each = influences.words_each();
    for (const std::uint32_t influence : std::span(influences.words).subspan(vertex * each, each)) {
        sum += projection_of(influence & 0xffff) * (static_cast<float>(influence >> 16) / format::full_weight);
    }
    return sum;
}

glm::vec4 projected_morphs(const PackedMorphs& morphs, std::size_t vertex) {
    glm::vec4 sum(0.0f);
    for (std::uint32_t delta = morphs.starts.words[vertex]; delta < morphs.starts.words[vertex + 1]; ++delta) {
        sum += projection_of(morphs.targets.words[delta]).x * format::decode(morphs.positions.view(), delta);
    }
    return sum;
}

/// The longest side of the box around the first three components.
double extent_of(const PackedStream& packed, std::size_t count) {
    const format::Stream stream = packed.view();
    Aabb box;
    for (std::size_t vertex = 0; vertex < count; ++vertex) box.include(format::decode(stream, vertex));
    return longest_side(box);
}

/// What the simplifier weighs besides position.
class Attributes {
public:
    Attributes(const Vertices& vertices, double extent) {
        const auto decoded = [](const PackedStream& stream) {
            return [view = stream.view()](std::size_t vertex) { return format::decode(view, vertex); };
        };
        add(3, normal_weight, decoded(vertices.normals));
        if (!vertices.uv_sets.empty()) {
            // Relative to their range, so that a texture repeated many times counts for no more than an atlas.
            const double range = extent_of(vertices.uv_sets[0], vertices.count);
            add(2, static_cast<float>(uv_weight / std::max(range, 1.0)), decoded(vertices.uv_sets[0]));
        }
        if (!vertices.colors.words.empty()) add(4, color_weight, decoded(vertices.colors));
        if (!vertices.influences.words.empty()) {
            add(4, skin_weight, [&](std::size_t vertex) { return projected_skin(vertices.influences, vertex); });
        }
        if (!vertices.morphs.starts.words.empty()) {
            add(3, morph_weight, [&vertices, extent](std::size_t vertex) {
                return glm::vec4(glm::dvec4(projected_morphs(vertices.morphs, vertex)) / extent);
            });
        }
    }

    /// Interleaved, with one for each weight.
    [[nodiscard]] std::vector<float> values_of(std::span<const std::uint32_t> vertices) const {
        std::vector<float> values(vertices.size() * weights_.size());
        float* next = values.data();
        for (const std::uint32_t vertex : vertices) {
            for (const auto& [components, value_of] : attributes_) {
                const glm::vec4 value = value_of(vertex);
                for (int axis = 0; axis < components; ++axis) *next++ = value[axis];
            }
        }
        return values;
    }

    [[nodiscard]] std::span<const float> weights() const { return weights_; }

private:
    using ValueOf = std::function<glm::vec4(std::size_t vertex)>;

    void add(int components, float weight, ValueOf value_of) {
        attributes_.emplace_back(components, std::move(value_of));
        weights_.insert(weights_.end(), components, weight);
    }

    std::vector<std::pair<int, ValueOf>> attributes_;
    std::vector<float> weights_;
};

struct CutLevel {
    std::vector<Piece> pieces{};
    float error = 0;

    [[nodiscard]] std::size_t corners() const {
        std::size_t sum = 0;
        for (const Piece& piece : pieces) sum += piece.indices.size();
        return sum;
    }
};

/// One level of what `make` gives for each piece, over that piece's own vertices.
Level joined(const CutLevel& cut, auto make) {
    const auto renumbered = [&](const Piece& piece) {
        Level part = make(piece);
        part.indices = gathered(piece.vertices, part.indices);
        return part;
    };
    if (cut.pieces.size() == 1) return renumbered(cut.pieces[0]);
    std::vector<Level> parts(cut.pieces.size());
    tbb::parallel_for(std::size_t{0}, parts.size(), [&](std::size_t i) { parts[i] = renumbered(cut.pieces[i]); });
    std::size_t corners = 0;
    for (const Level& part : parts) corners += part.indices.size();
    Level whole;
    whole.indices.reserve(corners);
    for (Level& part : parts) {
        whole.indices.append_range(std::exchange(part.indices, {}));
        if (!std::isfinite(part.error)) return {};
        whole.error = std::max(whole.error, part.error);
    }
    return whole;
}

Level in_cache_order(const CutLevel& cut) {
    return joined(cut, [&](const Piece& piece) {
        Level level{.indices = std::vector<std::uint32_t>(piece.indices.size()), .error = cut.error};
        meshopt_optimizeVertexCache(level.indices.data(), piece.indices.data(), piece.indices.size(),
                                    piece.vertices.size());
        return level;
    });
}

class Simplifier {
public:
    Simplifier(const Vertices& vertices, const Welding& places)
        : vertices_(vertices),
          places_(places),
          extent_(extent_of(vertices.positions, vertices.count)),
          attributes_(vertices, extent_) {}

    /// Empty if it cannot be made usefully simpler.
    Level halve(const CutLevel& finer, bool is_full_mesh) {
        if (extent_ == 0 || extent_ > 0x1p60) return {};
        const auto stalled = [&](const Level& level) {
            return static_cast<double>(level.indices.size()) > most_kept * static_cast<double>(finer.corners());
        };
        // Where most vertices are split, hard edges pin them all, and trying to keep those is a waste of time.
        if (is_full_mesh && vertices_.count > 2 * places_.unique.size()) release_hard_edges();
        Level level = simplify(finer);
        if (stalled(level) && flags_.empty() && vertices_.count > places_.unique.size()) {
            release_hard_edges();
            level = simplify(finer);
        }
        return stalled(level) ? Level{} : level;
    }

private:
    // From now on an edge that splits only normals or tangents may collapse, at the cost of its error.
    void release_hard_edges() {
        const Welding alike = vertices_.find_alike(Likeness::all_but_shading);
        flags_.assign(vertices_.count, 0);
        for (std::size_t vertex = 0; vertex < vertices_.count; ++vertex) {
            const std::uint32_t first = places_.unique[places_.remap[vertex]];
            if (alike.remap[vertex] != alike.remap[first] || morphs_apart(vertex, first)) {
                flags_[vertex] = flags_[first] = meshopt_SimplifyVertex_Protect;
            }
        }
        for (std::size_t vertex = 0; vertex < vertices_.count; ++vertex) {
            flags_[vertex] = flags_[places_.unique[places_.remap[vertex]]];
        }
    }

    [[nodiscard]] bool morphs_apart(std::size_t a, std::size_t b) const {
        const PackedMorphs& morphs = vertices_.morphs;
        return !morphs.starts.words.empty() && projected_morphs(morphs, a) != projected_morphs(morphs, b);
    }

    /// `flags_`, with a lock on each vertex where patches meet.
    [[nodiscard]] std::vector<unsigned char> flags_for(std::span<const Piece> pieces) const {
        std::vector<unsigned char> flags = flags_;
        if (pieces.size() == 1 && pieces[0].patch_ends.size() == 1) return flags;
        constexpr std::uint16_t several = 0xffff;
        std::vector<std::uint16_t> owners(places_.unique.size(), 0);
        std::uint16_t number = 0;
        for (const Piece& piece : pieces) {
            std::size_t next = 0;
            for (const std::size_t end : piece.patch_ends) {
                for (++number; next < end; ++next) {
                    std::uint16_t& owner = owners[places_.remap[piece.vertices[next]]];
                    owner = owner == 0 || owner == number ? number : several;
                }
            }
        }
        flags.resize(vertices_.count);
        for (std::size_t vertex = 0; vertex < flags.size(); ++vertex) {
            if (owners[places_.remap[vertex]] == several) flags[vertex] |= meshopt_SimplifyVertex_Lock;
        }
        return flags;
    }

    [[nodiscard]] Level simplify(const CutLevel& finer) const {
        unsigned options = meshopt_SimplifyLockBorder | meshopt_SimplifyErrorAbsolute;
        if (!flags_.empty()) options |= meshopt_SimplifyPermissive;
        const std::vector<unsigned char> flags = flags_for(finer.pieces);
        const std::span<const float> weights = attributes_.weights();
        Level level = joined(finer, [&](const Piece& piece) {
            const std::vector<glm::vec3> positions = packed_positions(piece, vertices_.positions.view());
            const std::vector<float> values = attributes_.values_of(piece.vertices);
            const std::vector<unsigned char> own_flags = flags.empty() ? flags : gathered(flags, piece.vertices);
            Level half{.indices = piece.indices};
            half.indices.resize(meshopt_simplifyWithAttributes(
                half.indices.data(), half.indices.data(), half.indices.size(), &positions[0].x, positions.size(),
                sizeof(glm::vec3), values.data(), weights.size_bytes(), weights.data(), weights.size(),
                flags.empty() ? nullptr : own_flags.data(), half.indices.size() / 6 * 3,
                static_cast<float>(largest_error * extent_), options, &half.error));
            return half;
        });
        // Each level is measured against the one before, so the errors add up.
        level.error += finer.error;
        return std::isfinite(level.error) ? std::move(level) : Level{};
    }

    const Vertices& vertices_;
    const Welding& places_;
    double extent_;
    Attributes attributes_;
    std::vector<unsigned char> flags_;
};

// Simplifying, and the best ordering, take time in the square of the number of triangles at a point.
bool has_crowded_points(std::span<const std::uint32_t> triangles, const Welding& places) {
    std::vector<std::uint32_t> counts(places.unique.size(), 0);
    for (const std::uint32_t vertex : triangles) ++counts[places.remap[vertex]];
    std::uint64_t work = 0;
    for (const std::uint64_t count : counts) work += count * count;
    return work > 50'000'000 + 200 * triangles.size();
}

}  // namespace

std::vector<Level> build_levels(std::vector<std::uint32_t> triangles, const Vertices& vertices, std::uint32_t count,
                                Diagnostics& diagnostics) {
    const Welding places = vertices.find_alike(Likeness::position);
    if (has_crowded_points(triangles, places)) {
        if (count > 1) {
            note(diagnostics, codes::mesh_not_simplified,
                 "thousands of its triangles meet at one point, so it has no levels of detail");
        }
        Level only{.indices = std::vector<std::uint32_t>(triangles.size())};
        meshopt_optimizeVertexCacheFifo(only.indices.data(), triangles.data(), triangles.size(), vertices.count, 16);
        return {std::move(only)};
    }

    // Each level is put in order while the next is being made from it, and is let go when both are done.
    std::shared_ptr<const CutLevel> last;
    std::size_t made = 0;
    std::vector<Level> ordered(count);
    tbb::task_group ordering;
    const auto add = [&](Level level) {
        last = std::make_shared<const CutLevel>(cut(std::move(level.indices), vertices.positions.view()), level.error);
        ordering.run([from = last, &to = ordered[made++]] { to = in_cache_order(*from); });
    };
    add({.indices = std::move(triangles)});
    for (std::optional<Simplifier> simplifier; made < count && last->corners() > 3 * fewest_triangles;) {
        if (!simplifier) simplifier.emplace(vertices, places);
        Level level = simplifier->halve(*last, made == 1);
        if (level.indices.empty()) break;
        add(std::move(level));
    }
    ordering.wait();
    ordered.resize(made);
    return ordered;
}

}  // namespace galley::geometry
