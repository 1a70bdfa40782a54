#include "galley/interchange/source_model.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "rest_pose.hpp"

namespace galley::interchange {
namespace {

/// The vertices that a node's mesh draws, morphed, and skinned by `joints` if there are any.
std::vector<glm::vec3> posed_points(const SourceMesh& mesh, std::span<const float> morph_weights,
                                    std::span<const glm::mat4> joints) {
    std::vector<glm::vec3> points;
    for (const SourcePrimitive& part : mesh.primitives) {
        const Primitive& primitive = part.geometry;
        const std::vector<glm::vec3> positions =
            morphed(primitive.positions, primitive, &MorphTarget::positions, morph_weights);
        std::vector<std::uint8_t> used(positions.size());
        for (const std::uint32_t index : primitive.indices) used[index] = 1;
        const bool skin = !joints.empty() && primitive.influences > 0;
        for (std::size_t vertex = 0; vertex < positions.size(); ++vertex) {
            if (used[vertex] == 0) continue;
            const glm::vec3& at = positions[vertex];
            points.push_back(skin ? glm::vec3(skin_matrix(primitive, vertex, joints) * glm::vec4(at, 1)) : at);
        }
    }
    return points;
}

/// Points in a tree of boxes, so that placing them visits only the few that can enlarge the bounds. Without it, a
/// forest would cost its instances times the vertices of a tree.
class PointTree {
public:
    explicit PointTree(std::vector<glm::vec3> points) : points_(std::move(points)) {
        for (std::size_t first = 0; first < points_.size(); first += fan_out) {
            Aabb& box = levels_.back().emplace_back();
            for (const glm::vec3& point : group(points_, first)) box.include(point);
        }
        while (levels_.back().size() > 1) {
            std::vector<Aabb> above;
            for (std::size_t first = 0; first < levels_.back().size(); first += fan_out) {
                Aabb& box = above.emplace_back();
                for (const Aabb& below : group(levels_.back(), first)) box.include(below);
            }
            levels_.push_back(std::move(above));
        }
    }

    void place(const glm::mat4& matrix, Aabb& bounds) const {
        std::vector<std::array<std::size_t, 2>> pending = {{levels_.size() - 1, 0}};
        while (!pending.empty()) {
            const auto [level, index] = pending.back();
            pending.pop_back();
            if (index >= levels_[level].size()) continue;
            Aabb grown = levels_[level][index].transformed(matrix);
            grown.include(bounds);
            if (grown == bounds) continue;
            if (level > 0) {
                for (std::size_t i = 0; i < fan_out; ++i) pending.push_back({level - 1, index * fan_out + i});
                continue;
            }
            for (const glm::vec3& point : group(points_, index * fan_out)) {
                bounds.include(glm::vec3(matrix * glm::vec4(point, 1)));
            }
        }
    }

private:
    static constexpr std::size_t fan_out = 16;

    template <class T>
    static std::span<const T> group(const std::vector<T>& all, std::size_t first) {
        return std::span(all).subspan(first, std::min(fan_out, all.size() - first));
    }

    std::vector<glm::vec3> points_;
    /// From the boxes around points up to the one around everything.
    std::vector<std::vector<Aabb>> levels_{1};
};

}  // namespace

std::vector<glm::mat4> RestPose::joint_matrices(const SourceModel& model, std::span<const glm::mat4> world) const {
    if (skin == no_index) return {};
    std::vector<glm::mat4> matrices = model.skins[skin].inverse_bind_matrices;
    for (std::size_t joint = 0; joint < matrices.size(); ++joint) {
        matrices[joint] = world[model.skins[skin].joints[joint]] * matrices[joint];
    }
    return matrices;
}

std::vector<glm::mat4> placements_of(const Node& node, const glm::mat4& world) {
    const glm::mat4 matrix = node.skin == no_index ? world : glm::mat4(1.0f);
    std::vector<glm::mat4> matrices(std::max<std::size_t>(node.instances.size(), 1), matrix);
    for (std::size_t i = 0; i < node.instances.size(); ++i) matrices[i] *= node.instances[i].matrix();
    return matrices;
}

std::vector<glm::vec3> morphed(std::vector<glm::vec3> stream, const Primitive& primitive,
                               std::vector<glm::vec3> MorphTarget::* deltas, std::span<const float> weights) {
    for (std::size_t target = 0; target < weights.size(); ++target) {
        const std::vector<glm::vec3>& moves = primitive.morph_targets[target].*deltas;
        if (weights[target] == 0 || moves.empty()) continue;
        for (std::size_t vertex = 0; vertex < stream.size(); ++vertex) {
            stream[vertex] += weights[target] * moves[vertex];
        }
    }
    return stream;
}

glm::mat4 skin_matrix(const Primitive& primitive, std::size_t vertex, std::span<const glm::mat4> joints) {
    const std::size_t first = vertex * primitive.influences;
    glm::mat4 sum(0.0f);
    float total = 0;
    for (std::size_t i = first; i < first + primitive.influences; ++i) {
        sum += primitive.weights[i] * joints[primitive.joints[i]];
        total += primitive.weights[i];
    }
    return total > 0 ? sum / total : joints[primitive.joints[first]];
}

std::vector<glm::mat4> world_matrices(const SourceModel& model) {
    return galley::world_matrices(model.nodes);
}

std::vector<std::uint32_t> scene_nodes(const SourceModel& model, std::uint32_t scene) {
    std::vector<bool> shown(model.nodes.size());
    for (const std::uint32_t root : model.scenes[scene].roots) shown[root] = true;
    std::vector<std::uint32_t> nodes;
    for (std::uint32_t node = 0; node < model.nodes.size(); ++node) {
        if (const std::uint32_t parent = model.nodes[node].parent; parent != no_index) shown[node] = shown[parent];
        if (shown[node]) nodes.push_back(node);
    }
    return nodes;
}

Aabb world_bounds(const SourceModel& model, std::uint32_t scene) {
    const std::vector<glm::mat4> world = world_matrices(model);
    std::map<RestPose, std::vector<glm::mat4>> placements;
    for (const std::uint32_t index : scene_nodes(model, scene)) {
        const Node& node = model.nodes[index];
        if (node.mesh == no_index) continue;
        placements[RestPose::of(node)].append_range(placements_of(node, world[index]));
    }

    Aabb bounds;
    for (const auto& [pose, matrices] : placements) {
        const std::vector<glm::mat4> joints = pose.joint_matrices(model, world);
        const PointTree points(posed_points(model.meshes[pose.mesh], pose.morph_weights, joints));
        // In a grid each placement lies beyond the one before, so a prime stride finds the far ones early.
        constexpr std::size_t stride = 2'147'483'647;
        for (std::size_t i = 0; i < matrices.size(); ++i) points.place(matrices[i * stride % matrices.size()], bounds);
    }
    return bounds;
}

Aabb world_bounds(const SourceModel& model) {
    return world_bounds(model, model.default_scene);
}

}  // namespace galley::interchange
