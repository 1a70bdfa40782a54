#include "deformation.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "galley/geometry/codes.hpp"
#include "vectors.hpp"

namespace galley::geometry {
namespace {

using format::Encoding;

/// Weights stored in a byte each, or printed to three places, miss one by less than this.
constexpr double weight_sum_slack = 0.01;
/// The grid of normal and tangent deltas: under a hundredth of a degree.
constexpr float direction_step = 0x1p-13f;

struct WeightRepairs {
    std::size_t rescaled = 0;
    std::size_t unweighted = 0;
};

// Returns how many influences have any weight.
std::size_t pack_vertex(std::span<const std::uint16_t> joints, std::span<const float> weights,
                        std::span<std::uint32_t> packed, WeightRepairs& repairs) {
    const auto usable = [](float weight) { return std::isfinite(weight) && weight >= 0 ? double{weight} : 0.0; };
    double total = 0;
    bool sound = true;
    for (const float weight : weights) {
        total += usable(weight);
        sound &= usable(weight) == weight;
    }
    if (total == 0) {
        ++repairs.unweighted;
        packed[0] = format::full_weight << 16 | joints[0];
        return 1;
    }
    if (!sound || std::abs(total - 1) > weight_sum_slack) ++repairs.rescaled;

    // Rounding the running sum, not each weight, makes the total exact and leaves each within one unit.
    double sum = 0;
    std::uint32_t given = 0;
    std::size_t count = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) {
        sum += usable(weights[i]);
        const std::uint32_t due = (static_cast<std::uint32_t>(sum / total * 2 * format::full_weight) + 1) / 2;
        if (due > given) packed[count++] = (due - given) << 16 | joints[i];
        given = due;
    }
    std::ranges::sort(packed.first(count), std::greater());
    return count;
}

struct Delta {
    std::uint32_t vertex = 0;
    std::uint32_t target = 0;
    glm::vec3 position{0.0f};
    glm::vec3 normal{0.0f};
    glm::vec3 tangent{0.0f};
};

/// Collects the deltas that quantising leaves above zero.
class DeltaFinder {
public:
    DeltaFinder(const Surface& surface, float position_step) : surface_(surface), position_step_(position_step) {}

    void add_target(std::uint32_t number) {
        const Primitive& source = *surface_.source;
        const MorphTarget& target = source.morph_targets[number];
        const bool has_normals = !source.normals.empty();
        const bool has_tangents = has_normals && !source.tangents.empty();
        for (std::uint32_t vertex = 0; vertex < surface_.origins.size(); ++vertex) {
            Delta delta{.vertex = vertex, .target = number, .position = read(target.positions, vertex)};
            if (has_normals) delta.normal = read(target.normals, vertex);
            if (has_tangents) delta.tangent = read(target.tangents, vertex);
            if (surface_.flat) delta.normal = turn_of_face(target, vertex);
            if (matters(delta.position, position_step_) || matters(delta.normal, direction_step) ||
                matters(delta.tangent, direction_step)) {
                deltas_.push_back(delta);
            }
        }
    }

    [[nodiscard]] std::span<const Delta> deltas() const { return deltas_; }
    [[nodiscard]] bool repaired() const { return repaired_; }

    static bool matters(const glm::vec3& delta, float step) {
        return std::abs(delta.x) > step / 2 || std::abs(delta.y) > step / 2 || std::abs(delta.z) > step / 2;
    }

private:
    glm::vec3 read(const std::vector<glm::vec3>& deltas, std::uint32_t vertex) {
        if (deltas.empty()) return glm::vec3(0.0f);
        const glm::vec3& delta = deltas[surface_.origins[vertex]];
        if (is_finite(delta)) return delta;
        repaired_ = true;
        return glm::vec3(0.0f);
    }

    // A flat face stays flat under a morph target only if its normal turns with it.
    glm::vec3 turn_of_face(const MorphTarget& target, std::uint32_t vertex) {
        const auto at = [&](std::uint32_t i) {
            const std::uint32_t corner = vertex - vertex % 3 + i;
            return surface_.source->positions[surface_.origins[corner]] + read(target.positions, corner);
        };
        return face_normal(at(0), at(1), at(2)) - surface_.normals[vertex];
    }

    const Surface& surface_;
    float position_step_;
    std::vector<Delta> deltas_;
    bool repaired_ = false;
};

PackedStream numbers(std::size_t count) {
    return {.header = {.encoding = Encoding::uint32, .components = 1}, .words = std::vector<std::uint32_t>(count, 0)};
}

// A counting sort by vertex, which keeps each vertex's targets in order. Returns the deltas' new order.
std::vector<std::uint32_t> group_by_vertex(std::span<const Delta> deltas, std::vector<std::uint32_t>& starts) {
    for (const Delta& delta : deltas) ++starts[delta.vertex + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::uint32_t> next = starts;
    std::vector<std::uint32_t> order(deltas.size());
    for (std::uint32_t i = 0; i < deltas.size(); ++i) order[next[deltas[i].vertex]++] = i;
    return order;
}

}  // namespace

PackedStream pack_influences(const Surface& surface, Diagnostics& diagnostics) {
    const Primitive& source = *surface.source;
    const std::size_t given = source.influences;
    if (given == 0 || surface.origins.empty()) return {};

    std::vector<std::uint32_t> words(surface.origins.size() * given, 0);
    WeightRepairs repairs;
    std::size_t most = 0;
    for (std::size_t vertex = 0; vertex < surface.origins.size(); ++vertex) {
        const std::size_t first = surface.origins[vertex] * given;
        most = std::max(most, pack_vertex(std::span(source.joints).subspan(first, given),
                                          std::span(source.weights).subspan(first, given),
                                          std::span(words).subspan(vertex * given, given), repairs));
    }
    if (repairs.rescaled != 0) {
        warn(diagnostics, codes::mesh_weights_repaired,
             "the weights of {} vertices are negative or do not add up to one, and were renormalised",
             repairs.rescaled);
    }
    if (repairs.unweighted != 0) {
        warn(diagnostics, codes::mesh_weights_repaired,
             "{} vertices have no weight, and follow their first joint; paint their weights", repairs.unweighted);
    }

    const std::size_t each = (most + 3) / 4 * 4;
    for (std::size_t i = 0; each < given && i < surface.origins.size() * each; ++i) {
        words[i] = words[i / each * given + i % each];
    }
    words.resize(surface.origins.size() * each);
    return {.header = {.encoding = Encoding::uint32, .components = static_cast<std::uint32_t>(each)},
            .words = std::move(words)};
}

std::vector<format::JointBounds> bound_joints(const PackedStream& influences, const PackedStream& positions) {
    const std::size_t each = influences.words_each();
    const format::Stream points = positions.view();
    std::vector<format::JointBounds> joints;
    for (std::size_t vertex = 0; vertex * each < influences.words.size(); ++vertex) {
        const glm::vec3 point = format::decode(points, vertex);
        for (const std::uint32_t influence : std::span(influences.words).subspan(vertex * each, each)) {
            if (influence >> 16 == 0) break;
            const std::uint32_t joint = influence & 0xffff;
            if (joint >= joints.size()) joints.resize(joint + 1);
            joints[joint].joint = joint;
            joints[joint].box.include(point);
        }
    }
    std::erase_if(joints, [](const format::JointBounds& joint) { return joint.box.empty(); });
    return joints;
}

format::MorphStreams PackedMorphs::view() const {
    return {.starts = starts.view(),
            .targets = targets.view(),
            .positions = positions.view(),
            .normals = normals.view(),
            .tangents = tangents.view(),
            .extents = extents};
}

void PackedMorphs::select(std::span<const std::uint32_t> vertices) {
    if (starts.words.empty()) return;
    std::vector<std::uint32_t> kept;
    std::vector<std::uint32_t> kept_starts{0};
    for (const std::uint32_t vertex : vertices) {
        for (std::uint32_t delta = starts.words[vertex]; delta < starts.words[vertex + 1]; ++delta) {
            kept.push_back(delta);
        }
        kept_starts.push_back(static_cast<std::uint32_t>(kept.size()));
    }
    starts.words = std::move(kept_starts);
    for (PackedStream* const stream : {&targets, &positions, &normals, &tangents}) stream->select(kept);
}

std::vector<Hash> PackedMorphs::fingerprints() const {
    std::vector<Hash> hashes;
    std::vector<std::uint32_t> row;
    for (std::size_t vertex = 0; vertex + 1 < starts.words.size(); ++vertex) {
        const std::size_t first = starts.words[vertex];
        const std::size_t count = starts.words[vertex + 1] - first;
        row.clear();
        for (const PackedStream* const stream : {&targets, &positions, &normals, &tangents}) {
            row.append_range(
                std::span(stream->words).subspan(first * stream->words_each(), count * stream->words_each()));
        }
        hashes.push_back(hash_bytes(std::as_bytes(std::span(row))));
    }
    return hashes;
}

Result<PackedMorphs> pack_morphs(const Surface& surface, float position_step, Diagnostics& diagnostics) {
    const Aabb no_movement{.min = glm::vec3(0.0f), .max = glm::vec3(0.0f)};
    PackedMorphs morphs{.extents = std::vector(surface.source->morph_targets.size(), no_movement)};
    DeltaFinder finder(surface, position_step);
    for (std::uint32_t target = 0; target < morphs.extents.size(); ++target) finder.add_target(target);
    if (finder.repaired()) {
        warn(diagnostics, codes::mesh_values_repaired, "morph deltas that are not finite were replaced by zero");
    }
    const std::span<const Delta> deltas = finder.deltas();
    if (deltas.empty()) return morphs;
    if (!std::in_range<std::uint32_t>(deltas.size())) {
        return fail(codes::mesh_too_large, "it has {} morph deltas, more than 32 bits count; split it", deltas.size());
    }

    morphs.starts = numbers(surface.origins.size() + 1);
    const std::vector<std::uint32_t> order = group_by_vertex(deltas, morphs.starts.words);
    morphs.targets = numbers(deltas.size());
    for (std::size_t i = 0; i < order.size(); ++i) morphs.targets.words[i] = deltas[order[i]].target;
    for (const Delta& delta : deltas) morphs.extents[delta.target].include(snapped(delta.position, position_step));

    std::vector<glm::vec3> values(deltas.size());
    const auto pack = [&](glm::vec3 Delta::* member, float step) {
        for (std::size_t i = 0; i < order.size(); ++i) values[i] = deltas[order[i]].*member;
        const bool needed = member == &Delta::position ||
                            std::ranges::any_of(values, [&](const auto& v) { return DeltaFinder::matters(v, step); });
        return needed ? pack_on_grid(values, step) : PackedStream{};
    };
    morphs.positions = pack(&Delta::position, position_step);
    morphs.normals = pack(&Delta::normal, direction_step);
    morphs.tangents = pack(&Delta::tangent, direction_step);
    return morphs;
}

}  // namespace galley::geometry
