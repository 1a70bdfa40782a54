#include "galley/animation/pose.hpp"

#include <algorithm>
#include <array>

#include "lanes.hpp"
#include "sizes.hpp"

namespace galley::animation {
namespace {

using Columns = Lanes;

HWY_INLINE Columns load(const glm::mat4& matrix) {
    return {.x = hn::LoadU(four, &matrix[0].x),
            .y = hn::LoadU(four, &matrix[1].x),
            .z = hn::LoadU(four, &matrix[2].x),
            .w = hn::LoadU(four, &matrix[3].x)};
}

HWY_INLINE void store(const Columns& columns, glm::mat4& matrix) {
    hn::StoreU(columns.x, four, &matrix[0].x);
    hn::StoreU(columns.y, four, &matrix[1].x);
    hn::StoreU(columns.z, four, &matrix[2].x);
    hn::StoreU(columns.w, four, &matrix[3].x);
}

HWY_INLINE Four times_direction(const Columns& m, Four v) {
    return (m.x * hn::Broadcast<0>(v) + m.y * hn::Broadcast<1>(v)) + m.z * hn::Broadcast<2>(v);
}

// `affine`'s bottom row is taken to be 0, 0, 0, 1.
HWY_INLINE Columns times_affine(const Columns& m, const Columns& affine) {
    return {.x = times_direction(m, affine.x),
            .y = times_direction(m, affine.y),
            .z = times_direction(m, affine.z),
            .w = times_direction(m, affine.w) + m.w};
}

/// The matrices of four transforms, less their bottom rows.
HWY_INLINE std::array<Columns, 4> matrices_of(const std::array<const Transform*, 4>& locals) {
    const auto run = [&](std::size_t local, std::size_t first) {
        return hn::LoadU(four, reinterpret_cast<const float*>(locals[local]) + first);
    };
    const Lanes q = transposed(run(0, 3), run(1, 3), run(2, 3), run(3, 3));
    // The run that ends a transform starts with the rotation's w.
    const auto [unused, scale_x, scale_y, scale_z] = transposed(run(0, 6), run(1, 6), run(2, 6), run(3, 6));
    const Four x2 = q.x + q.x;
    const Four y2 = q.y + q.y;
    const Four z2 = q.z + q.z;
    const auto axis = [](Four x, Four y, Four z, Four scale) {
        return transposed(x * scale, y * scale, z * scale, scale);
    };
    const Lanes x = axis(all(1) - (q.y * y2 + q.z * z2), q.x * y2 + q.w * z2, q.x * z2 - q.w * y2, scale_x);
    const Lanes y = axis(q.x * y2 - q.w * z2, all(1) - (q.x * x2 + q.z * z2), q.y * z2 + q.w * x2, scale_y);
    const Lanes z = axis(q.x * z2 + q.w * y2, q.y * z2 - q.w * x2, all(1) - (q.x * x2 + q.y * y2), scale_z);
    return {{{.x = x.x, .y = y.x, .z = z.x, .w = run(0, 0)},
             {.x = x.y, .y = y.y, .z = z.y, .w = run(1, 0)},
             {.x = x.z, .y = y.z, .z = z.z, .w = run(2, 0)},
             {.x = x.w, .y = y.w, .z = z.w, .w = run(3, 0)}}};
}

// Zero for a weight that is negative or not a number.
float weight_at(const BlendLayer& layer, std::size_t node) {
    const float factor = layer.node_weights.empty() ? 1 : layer.node_weights[node];
    return layer.weight > 0 && factor > 0 ? layer.weight * factor : 0;
}

Transform mean_transform(std::span<const BlendLayer> layers, std::size_t node, float share) {
    Transform mean{.rotation = glm::quat::wxyz(0, 0, 0, 0), .scale = glm::vec3(0.0f)};
    for (const BlendLayer& layer : layers) {
        const float weight = weight_at(layer, node) * share;
        if (weight == 0) continue;
        const Transform& local = layer.pose.locals[node];
        mean.translation += weight * local.translation;
        mean.scale += weight * local.scale;
        // A quaternion and its negative are one rotation: take the one on the side of the sum so far.
        mean.rotation += std::copysign(weight, glm::dot(mean.rotation, local.rotation)) * local.rotation;
    }
    mean.rotation = glm::normalize(mean.rotation);
    return mean;
}

float mean_morph_weight(std::span<const BlendLayer> layers, std::size_t node, std::size_t index, float share) {
    float mean = 0;
    for (const BlendLayer& layer : layers) {
        if (const float weight = weight_at(layer, node); weight > 0) {
            mean += weight * share * layer.pose.morph_weights[index];
        }
    }
    return mean;
}

}  // namespace

Result<> blend(const Rig& rig, std::span<const BlendLayer> layers, PoseSpan out) {
    GALLEY_TRY(check_size(rig, out));
    for (const BlendLayer& layer : layers) {
        GALLEY_TRY(check_size(rig, layer.pose));
        if (!layer.node_weights.empty()) {
            GALLEY_TRY(check_size("node weights", layer.node_weights.size(), rig.node_count()));
        }
    }
    const Pose& rest = rig.rest_pose();
    std::size_t index = 0;
    for (std::size_t node = 0; node < rig.node_count(); ++node) {
        float total = 0;
        for (const BlendLayer& layer : layers) total += weight_at(layer, node);
        const bool moved = std::isnormal(total);
        out.locals[node] = moved ? mean_transform(layers, node, 1 / total) : rest.locals[node];
        for (; index < rig.first_morph_weight(node + 1); ++index) {
            out.morph_weights[index] =
                moved ? mean_morph_weight(layers, node, index, 1 / total) : rest.morph_weights[index];
        }
    }
    return {};
}

Result<> world_pose(const Rig& rig, std::span<const Transform> locals, std::span<glm::mat4> out,
                    const glm::mat4& root) {
    const std::size_t count = rig.node_count();
    GALLEY_TRY(check_size("local transforms", locals.size(), count));
    GALLEY_TRY(check_size("world matrices", out.size(), count));
    const std::span<const std::uint32_t> parents = rig.parents();
    for (std::size_t first = 0; first < count; first += 4) {
        const auto local = [&](std::size_t i) { return &locals[std::min(first + i, count - 1)]; };
        const std::array<Columns, 4> matrices = matrices_of({local(0), local(1), local(2), local(3)});
#pragma GCC unroll 4
        for (std::size_t i = 0; i < 4; ++i) {
            if (first + i == count) break;
            const std::uint32_t parent = parents[first + i];
            store(times_affine(load(parent == no_index ? root : out[parent]), matrices[i]), out[first + i]);
        }
    }
    return {};
}

Result<> skinning_matrices(std::span<const std::uint32_t> joints, std::span<const glm::mat4> inverse_bind_matrices,
                           std::span<const glm::mat4> world, std::span<glm::mat4> out) {
    GALLEY_TRY(check_size("inverse bind matrices", inverse_bind_matrices.size(), joints.size()));
    GALLEY_TRY(check_size("skinning matrices", out.size(), joints.size()));
    for (std::size_t joint = 0; joint < joints.size(); ++joint) {
        if (joints[joint] >= world.size()) return wrong_size("world matrices", world.size(), joints[joint] + 1ULL);
        store(times_affine(load(world[joints[joint]]), load(inverse_bind_matrices[joint])), out[joint]);
    }
    return {};
}

}  // namespace galley::animation
