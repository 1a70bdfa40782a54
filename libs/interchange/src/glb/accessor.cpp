#include "glb/accessor.hpp"

#include <meshoptimizer.h>

#include <algorithm>
#include <cmath>

namespace galley::interchange::glb {
namespace {

using gltf::Component;

Aabb range_of(std::span<const float> values, std::size_t width) {
    Aabb range;
    for (std::size_t first = 0; first < values.size(); first += width) {
        glm::vec3 element(0.0f);
        std::copy_n(&values[first], width, &element.x);
        range.include(element);
    }
    return range;
}

/// Rounds `values` to multiples of `step`, and returns them as meshopt's exponential filter takes them: a signed
/// exponent of 8 bits above a mantissa of 24. A value too large for that takes a coarser step.
std::vector<std::uint32_t> snap(std::span<float> values, float step) {
    const int finest = std::max(std::ilogb(step), -100);
    const float scale = std::ldexp(1.0f, -finest);
    std::vector<std::uint32_t> words;
    words.reserve(values.size());
    for (float& value : values) {
        const bool fits = std::abs(value * scale) < 0x1p22f;
        const int exponent = fits ? finest : std::ilogb(value) - 21;
        auto mantissa = static_cast<std::int32_t>(std::lrint(fits ? value * scale : std::ldexp(value, -exponent)));
        const auto rounded = [&] {
            return fits ? static_cast<float>(mantissa) / scale : std::ldexp(static_cast<float>(mantissa), exponent);
        };
        // The largest floats would round up to infinity.
        if (std::isinf(rounded())) mantissa -= mantissa < 0 ? -1 : 1;
        value = rounded();
        words.push_back(static_cast<std::uint32_t>(exponent) << 24 | (static_cast<std::uint32_t>(mantissa) & 0xffffff));
    }
    return words;
}

/// What `encode` writes into at most `bound` bytes. It is held until the file is written, so it keeps no spare room.
SharedBytes compressed(std::size_t bound, auto encode) {
    std::vector<unsigned char> room(bound);
    room.resize(encode(room.data(), room.size()));
    room.shrink_to_fit();
    return owned(std::move(room));
}

Accessor compressed_for(GlbProfile profile, Accessor accessor) {
    // Describing a compressed view takes more than a small one would save.
    constexpr std::size_t least_to_compress = 256;
    if (profile != GlbProfile::web || (accessor.filter.empty() && accessor.bytes.size() < least_to_compress)) {
        return accessor;
    }
    const auto encode = [&](unsigned char* out, std::size_t size) {
        // The EXT_ extension, which is the one that engines read, allows only version 0 of this codec.
        return meshopt_encodeVertexBufferLevel(out, size, accessor.bytes.data(), accessor.count, accessor.stride, 2, 0);
    };
    accessor.mode = "ATTRIBUTES";
    accessor.bytes = compressed(meshopt_encodeVertexBufferBound(accessor.count, accessor.stride), encode);
    return accessor;
}

void filter_directions(std::span<const float> values, Accessor& accessor) {
    const auto& [content, width, count] = std::tuple(accessor.content, accessor.width, accessor.count);
    std::vector<float> quads(4 * count);
    for (std::size_t i = 0; i < count; ++i) std::copy_n(&values[i * width], width, &quads[4 * i]);
    accessor.component = content == Content::tangents ? Component::i8 : Component::i16;
    accessor.normalized = true;
    accessor.stride = 4 * gltf::size_of(accessor.component);
    Bytes filtered(count * accessor.stride);
    if (content == Content::rotations) {
        accessor.filter = "QUATERNION";
        meshopt_encodeFilterQuat(filtered.data(), count, accessor.stride, 16, quads.data());
    } else {
        accessor.filter = "OCTAHEDRAL";
        const int bits = content == Content::normals ? 11 : 8;
        meshopt_encodeFilterOct(filtered.data(), count, accessor.stride, bits, quads.data());
    }
    accessor.bytes = SharedBytes(std::move(filtered));
}

}  // namespace

Accessor encode_floats(const SharedBytes& floats, const FloatFormat& format, GlbProfile profile) {
    std::span values(reinterpret_cast<const float*>(floats.data()), floats.size() / sizeof(float));
    Accessor accessor{.content = format.content,
                      .width = format.width,
                      .count = values.size() / format.width,
                      .stride = format.width * sizeof(float),
                      .bytes = floats};
    const bool has_many_rotations = format.content == Content::rotations && accessor.count >= 16;
    const bool has_directions = format.content == Content::normals || format.content == Content::tangents;
    std::vector<float> snapped;
    if (profile == GlbProfile::web && (has_directions || has_many_rotations)) {
        filter_directions(values, accessor);
    } else if (profile == GlbProfile::web && format.step > 0) {
        snapped.assign_range(values);
        values = snapped;
        accessor.filter = "EXPONENTIAL";
        accessor.bytes = owned(snap(snapped, format.step));
    }
    if (format.with_range) accessor.range = range_of(values, format.width);
    return compressed_for(profile, std::move(accessor));
}

Accessor encode_shorts(std::vector<std::uint16_t> quads, bool normalized, GlbProfile profile) {
    const std::size_t count = quads.size() / 4;
    return compressed_for(profile, {.content = Content::vertices,
                                    .component = Component::u16,
                                    .width = 4,
                                    .normalized = normalized,
                                    .count = count,
                                    .stride = 4 * sizeof(std::uint16_t),
                                    .bytes = owned(std::move(quads))});
}

Accessor encode_indices(std::vector<std::uint32_t> indices, std::size_t vertex_count, Topology topology,
                        GlbProfile profile) {
    const Component component = vertex_count <= 0xffff ? Component::u16 : Component::u32;
    Accessor accessor{.content = Content::indices,
                      .component = component,
                      .count = indices.size(),
                      .stride = gltf::size_of(component)};
    if (profile == GlbProfile::web) {
        const bool triangles = topology == Topology::triangles;
        const auto bound = triangles ? meshopt_encodeIndexBufferBound : meshopt_encodeIndexSequenceBound;
        accessor.mode = triangles ? "TRIANGLES" : "INDICES";
        accessor.bytes = compressed(bound(indices.size(), vertex_count), [&](unsigned char* out, std::size_t size) {
            return triangles ? meshopt_encodeIndexBuffer(out, size, indices.data(), indices.size())
                             : meshopt_encodeIndexSequence(out, size, indices.data(), indices.size());
        });
    } else if (component == Component::u16) {
        accessor.bytes = owned(std::vector<std::uint16_t>(indices.begin(), indices.end()));
    } else {
        accessor.bytes = owned(std::move(indices));
    }
    return accessor;
}

Accessor encode_zeros(std::size_t count) {
    return {.width = 3, .count = count, .range = Aabb{.min = glm::vec3(0.0f), .max = glm::vec3(0.0f)}};
}

}  // namespace galley::interchange::glb
