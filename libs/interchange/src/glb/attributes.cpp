#include "glb/attributes.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace galley::interchange::glb {
namespace {

// The web profile's steps. That of positions is a share of the mesh's longest side.
constexpr float position_step = 0x1p-15f;
constexpr float uv_step = 0x1p-14f;
constexpr float direction_step = 0x1p-10f;

template <class T>
void spread(std::vector<T>& stream, std::span<const std::uint32_t> indices, std::size_t width = 1) {
    if (stream.empty()) return;
    std::vector<T> corners(indices.size() * width);
    for (std::size_t i = 0; i < indices.size(); ++i) {
        std::copy_n(&stream[indices[i] * width], width, &corners[i * width]);
    }
    stream = std::move(corners);
}

/// Leaves the bits of what is of unit length already.
glm::vec3 unit(const glm::vec3& vector, const glm::vec3& fallback) {
    const double length = glm::length(glm::dvec3(vector));
    if (std::abs(length - 1) < 1e-6) return vector;
    return length > 0 ? glm::vec3(glm::dvec3(vector) / length) : fallback;
}

/// glTF wants each joint once, weights that sum to exactly 1, and joint 0 beside a weight of 0.
void quantize_influences(std::span<std::uint16_t> joints, std::span<float> weights, std::span<std::uint16_t> shares) {
    for (std::size_t i = 0; i < joints.size(); ++i) {
        const auto first = static_cast<std::size_t>(std::ranges::find(joints, joints[i]) - joints.begin());
        if (first < i) weights[first] += std::exchange(weights[i], 0);
    }
    const double total = std::reduce(weights.begin(), weights.end(), 0.0);
    int left = 0xffff;
    for (std::size_t i = 0; i < joints.size(); ++i) {
        shares[i] = total > 0 ? static_cast<std::uint16_t>(weights[i] / total * 0xffff) : 0;
        left -= shares[i];
    }
    std::uint16_t& largest = *std::ranges::max_element(shares);
    largest = static_cast<std::uint16_t>(largest + left);
    for (std::size_t i = 0; i < joints.size(); ++i) {
        if (shares[i] == 0) joints[i] = 0;
    }
}

float step_of_positions(const Aabb& bounds) {
    const glm::vec3 half = bounds.half_extent();
    return std::ldexp(2 * position_step, std::ilogb(std::max({half.x, half.y, half.z, 1e-20f})));
}

/// UVs that span little may be meant for a transform that enlarges them.
float step_of(const std::vector<glm::vec2>& uvs) {
    Aabb bounds;
    for (const glm::vec2& uv : uvs) bounds.include(glm::vec3(uv, 0));
    const float span = 2 * std::max(bounds.half_extent().x, bounds.half_extent().y);
    return std::ldexp(uv_step, std::ilogb(std::clamp(2 * span, 0x1p-10f, 1.0f)));
}

/// Returns whether that changed any by more than quantising can have taken it past the range.
bool clamp_colors(std::span<glm::vec4> colors) {
    bool clamped = false;
    for (glm::vec4& color : colors) {
        const glm::vec4 inside = glm::clamp(color, 0.0f, 1.0f);
        clamped |= glm::any(glm::greaterThan(glm::abs(color - inside), glm::vec4(1e-3f)));
        color = inside;
    }
    return clamped;
}

/// Takes a primitive's streams one by one, to encode them all at once.
class Encoder {
public:
    Encoder(std::size_t vertex_count, GlbProfile profile) : vertex_count_(vertex_count), profile_(profile) {}

    template <class Vector>
    void add(const std::string& name, std::vector<Vector>& stream, FloatFormat format,
             std::uint32_t target = no_index) {
        if (stream.empty()) return;
        format.width = Vector::length();
        list_.push_back({.name = name, .target = target, .accessor = {.bytes = owned(std::move(stream))}});
        waiting_.emplace_back(list_.size() - 1, format);
    }

    void add_influences(Primitive& primitive) {
        const std::size_t width = primitive.influences;
        std::vector<std::uint16_t> shares(primitive.weights.size());
        for (std::size_t first = 0; first < shares.size(); first += width) {
            quantize_influences(std::span(primitive.joints).subspan(first, width),
                                std::span(primitive.weights).subspan(first, width),
                                std::span(shares).subspan(first, width));
        }
        for (std::size_t set = 0; set < width / 4; ++set) {
            const auto add_set = [&](std::string_view name, std::span<const std::uint16_t> all, bool normalized) {
                std::vector<std::uint16_t> quads(4 * vertex_count_);
                for (std::size_t i = 0; i < vertex_count_; ++i) {
                    std::copy_n(&all[i * width + 4 * set], 4, &quads[4 * i]);
                }
                list_.push_back({.name = formatted("{}_{}", name, set),
                                 .accessor = encode_shorts(std::move(quads), normalized, profile_)});
            };
            add_set("JOINTS", primitive.joints, false);
            add_set("WEIGHTS", shares, true);
        }
    }

    /// Engines expect all of a primitive's targets to have the same streams, positions among them.
    void add_deltas(const std::string& name, std::span<MorphTarget> targets,
                    std::vector<glm::vec3> MorphTarget::* stream, float step) {
        const bool positions = stream == &MorphTarget::positions;
        const auto lacks_it = [&](const MorphTarget& target) { return (target.*stream).empty(); };
        if (!positions && std::ranges::all_of(targets, lacks_it)) return;
        for (std::uint32_t target = 0; target < targets.size(); ++target) {
            if (lacks_it(targets[target])) {
                list_.push_back({.name = name, .target = target, .accessor = encode_zeros(vertex_count_)});
            }
            add(name, targets[target].*stream, {.content = Content::vertices, .step = step, .with_range = positions},
                target);
        }
    }

    std::vector<Attribute> finish() && {
        const auto encode = [&](std::size_t i) {
            Accessor& accessor = list_[waiting_[i].first].accessor;
            accessor = encode_floats(accessor.bytes, waiting_[i].second, profile_);
        };
        constexpr std::size_t least_to_share = 1 << 14;
        if (profile_ == GlbProfile::web && vertex_count_ >= least_to_share) {
            // A thread that waits for these must not start another primitive, or memory would have no bound.
            tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, waiting_.size(), encode); });
        } else {
            for (std::size_t i = 0; i < waiting_.size(); ++i) encode(i);
        }
        return std::move(list_);
    }

private:
    std::size_t vertex_count_;
    GlbProfile profile_;
    std::vector<Attribute> list_;
    /// The places in `list_` of what is still plain floats.
    std::vector<std::pair<std::size_t, FloatFormat>> waiting_;
};

}  // namespace

Attributes encode_attributes(Primitive vertices, const Aabb& mesh_bounds, GlbProfile profile) {
    const bool has_normals = !vertices.normals.empty();
    if (!has_normals) vertices.tangents.clear();
    const bool has_tangents = !vertices.tangents.empty();
    for (glm::vec3& normal : vertices.normals) normal = unit(normal, {0, 1, 0});
    for (glm::vec4& tangent : vertices.tangents) tangent = {unit(tangent, {1, 0, 0}), tangent.w < 0 ? -1 : 1};
    const bool clamped = clamp_colors(vertices.colors);

    const float step = step_of_positions(mesh_bounds);
    Encoder encoder(vertices.positions.size(), profile);
    encoder.add("POSITION", vertices.positions, {.content = Content::vertices, .step = step, .with_range = true});
    encoder.add("NORMAL", vertices.normals, {.content = Content::normals});
    encoder.add("TANGENT", vertices.tangents, {.content = Content::tangents});
    encoder.add("COLOR_0", vertices.colors, {.content = Content::vertices, .step = 0x1p-12f});
    for (std::size_t set = 0; set < vertices.uv_sets.size(); ++set) {
        std::vector<glm::vec2>& uvs = vertices.uv_sets[set];
        encoder.add(formatted("TEXCOORD_{}", set), uvs, {.content = Content::vertices, .step = step_of(uvs)});
    }
    encoder.add_influences(vertices);
    encoder.add_deltas("POSITION", vertices.morph_targets, &MorphTarget::positions, step);
    if (has_normals) encoder.add_deltas("NORMAL", vertices.morph_targets, &MorphTarget::normals, direction_step);
    if (has_tangents) encoder.add_deltas("TANGENT", vertices.morph_targets, &MorphTarget::tangents, direction_step);
    return {.list = std::move(encoder).finish(), .clamped = clamped};
}

void add_bake_chart(Primitive& primitive, const BakeAtlas& atlas, std::uint32_t first) {
    std::vector<std::uint32_t>& indices = primitive.indices;
    spread(primitive.positions, indices);
    spread(primitive.normals, indices);
    spread(primitive.tangents, indices);
    spread(primitive.colors, indices);
    spread(primitive.joints, indices, primitive.influences);
    spread(primitive.weights, indices, primitive.influences);
    for (auto& uvs : primitive.uv_sets) spread(uvs, indices);
    for (MorphTarget& target : primitive.morph_targets) {
        for (auto* stream : {&target.positions, &target.normals, &target.tangents}) spread(*stream, indices);
    }
    std::ranges::iota(indices, 0U);
    auto& chart = primitive.uv_sets.emplace_back();
    for (const std::uint32_t corner : indices) chart.push_back(atlas.coordinate(first + corner / 3, corner % 3));
}

}  // namespace galley::interchange::glb
