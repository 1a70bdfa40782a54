// What a shader does with a cooked mesh, on the CPU.
#include <array>
#include <cstring>
#include <utility>

#include "galley/format/mesh.hpp"

namespace galley::format {
namespace {

template <class T>
T load(const Stream& stream, std::size_t position) {
    T value{};
    std::memcpy(&value, stream.bytes.data() + position * sizeof(T), sizeof(T));
    return value;
}

template <class Vector>
std::vector<Vector> decode_all(const Stream& stream, std::size_t count) {
    std::vector<Vector> values(stream.empty() ? 0 : count);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = Vector(decode(stream, i));
    return values;
}

void decode_influences(const Stream& stream, std::size_t vertex_count, Primitive& out) {
    out.influences = stream.components;
    for (std::size_t i = 0; i < vertex_count * stream.components; ++i) {
        const auto influence = load<std::uint32_t>(stream, i);
        out.joints.push_back(static_cast<std::uint16_t>(influence));
        out.weights.push_back(static_cast<float>(influence >> 16) / full_weight);
    }
}

std::vector<MorphTarget> decode_morphs(const MorphStreams& morphs, std::size_t vertex_count) {
    std::vector<MorphTarget> targets(morphs.extents.size());
    if (morphs.starts.empty()) return targets;
    for (std::size_t vertex = 0; vertex < vertex_count; ++vertex) {
        const auto end = load<std::uint32_t>(morphs.starts, vertex + 1);
        for (auto delta = load<std::uint32_t>(morphs.starts, vertex); delta < end; ++delta) {
            const auto scatter = [&](const Stream& stream, std::vector<glm::vec3>& dense) {
                if (stream.empty()) return;
                dense.resize(vertex_count, glm::vec3(0.0f));
                dense[vertex] += glm::vec3(decode(stream, delta));
            };
            MorphTarget& target = targets[load<std::uint32_t>(morphs.targets, delta)];
            scatter(morphs.positions, target.positions);
            scatter(morphs.normals, target.normals);
            scatter(morphs.tangents, target.tangents);
        }
    }
    return targets;
}

// The box around all that morphing can add to any one vertex.
Aabb morph_offsets(std::span<const Aabb> extents, std::span<const float> weights) {
    Aabb offsets{.min = glm::vec3(0.0f), .max = glm::vec3(0.0f)};
    for (std::size_t target = 0; target < extents.size() && target < weights.size(); ++target) {
        const glm::vec3 from = weights[target] * extents[target].min;
        const glm::vec3 to = weights[target] * extents[target].max;
        offsets.min += glm::min(from, to);
        offsets.max += glm::max(from, to);
    }
    return offsets;
}

}  // namespace

Aabb posed_bounds(const MeshPrimitive& primitive, std::span<const glm::mat4> skinning_matrices,
                  std::span<const float> morph_weights) {
    const Aabb offsets = morph_offsets(primitive.morphs.extents, morph_weights);
    const auto morphed = [&](const Aabb& box) {
        return Aabb{.min = box.min + offsets.min, .max = box.max + offsets.max};
    };
    if (skinning_matrices.empty() || primitive.joint_bounds.empty()) return morphed(primitive.bounds);

    // A skinned vertex is a weighted mean of where each of its joints would put it, so it lies in any box around those.
    Aabb posed;
    for (const auto& [joint, box] : primitive.joint_bounds) {
        const bool has_matrix = joint < skinning_matrices.size();
        posed.include(has_matrix ? morphed(box).transformed(skinning_matrices[joint]) : morphed(box));
    }
    return posed;
}

Aabb posed_bounds(const Mesh& mesh, std::span<const glm::mat4> skinning_matrices,
                  std::span<const float> morph_weights) {
    Aabb posed;
    for (const MeshPrimitive& primitive : mesh.primitives()) {
        posed.include(posed_bounds(primitive, skinning_matrices, morph_weights));
    }
    return posed;
}

glm::vec4 decode(const Stream& stream, std::size_t element) {
    if (stream.encoding == Encoding::octahedral) {
        const auto packed = load<std::uint32_t>(stream, element);
        const float handedness = (packed & 1) != 0 ? -1.0f : 1.0f;
        return {decode_octahedral(packed), stream.components == 4 ? handedness : 0.0f};
    }
    glm::vec4 value(0.0f);
    for (int axis = 0; axis < 4 && std::cmp_less(axis, stream.components); ++axis) {
        const std::size_t position = element * stream.components + axis;
        if (stream.encoding == Encoding::float32) {
            value[axis] = load<float>(stream, position);
        } else if (stream.encoding == Encoding::grid16) {
            value[axis] = stream.origin[axis] + stream.step * static_cast<float>(load<std::uint16_t>(stream, position));
        } else if (stream.encoding == Encoding::grid21) {
            const auto parts = load<std::array<std::uint16_t, 4>>(stream, element);
            const int steps = parts[axis] | ((parts[3] >> (5 * axis)) & 31) << 16;
            value[axis] = stream.origin[axis] + stream.step * static_cast<float>(steps);
        }
    }
    return value;
}

Primitive decode(const MeshPrimitive& primitive, std::size_t level) {
    const MeshLevel& range = primitive.levels[level];
    Primitive out{.topology = primitive.topology};
    out.indices.resize(range.index_count);
    for (std::size_t i = 0; i < out.indices.size(); ++i) {
        out.indices[i] = primitive.indices.encoding == Encoding::uint16
                             ? load<std::uint16_t>(primitive.indices, range.first_index + i)
                             : load<std::uint32_t>(primitive.indices, range.first_index + i);
    }
    out.positions = decode_all<glm::vec3>(primitive.positions, range.vertex_count);
    out.normals = decode_all<glm::vec3>(primitive.normals, range.vertex_count);
    out.tangents = decode_all<glm::vec4>(primitive.tangents, range.vertex_count);
    for (const Stream& set : primitive.uv_sets) out.uv_sets.push_back(decode_all<glm::vec2>(set, range.vertex_count));
    out.colors = decode_all<glm::vec4>(primitive.colors, range.vertex_count);
    decode_influences(primitive.influences, range.vertex_count, out);
    out.morph_targets = decode_morphs(primitive.morphs, range.vertex_count);
    return out;
}

}  // namespace galley::format
