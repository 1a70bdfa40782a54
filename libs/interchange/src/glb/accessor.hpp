// Arrays as a GLB file stores them. Any thread may make one, and a Document then gives it its place.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "galley/interchange/glb.hpp"
#include "gltf/accessors.hpp"

namespace galley::interchange::glb {

/// What an accessor holds, which decides how the web profile stores it.
enum class Content : std::uint8_t { other, indices, vertices, normals, tangents, rotations };

/// An accessor, with a buffer view of its own.
struct Accessor {
    Content content = Content::other;
    gltf::Component component = gltf::Component::f32;
    /// Components in an element.
    std::size_t width = 1;
    bool normalized = false;
    std::size_t count = 0;
    /// Of the first three components, where glTF asks for it.
    std::optional<Aabb> range{};
    /// Of an element that is not compressed. Zero if all are zeros, which take no bytes.
    std::size_t stride = 0;
    /// EXT_meshopt_compression's words for how the bytes are compressed, if they are.
    std::string_view mode{};
    std::string_view filter{};
    SharedBytes bytes{};
};

struct FloatFormat {
    std::size_t width = 1;
    Content content = Content::other;
    /// The web profile stores multiples of this power of two, unless it is 0.
    float step = 0;
    bool with_range = false;
};

[[nodiscard]] Accessor encode_floats(const SharedBytes& floats, const FloatFormat& format, GlbProfile profile);
/// Four to a vertex.
[[nodiscard]] Accessor encode_shorts(std::vector<std::uint16_t> quads, bool normalized, GlbProfile profile);
[[nodiscard]] Accessor encode_indices(std::vector<std::uint32_t> indices, std::size_t vertex_count, Topology topology,
                                      GlbProfile profile);
/// Vectors of three.
[[nodiscard]] Accessor encode_zeros(std::size_t count);

template <class T>
[[nodiscard]] SharedBytes owned(std::vector<T> values) {
    auto owner = std::make_shared<const std::vector<T>>(std::move(values));
    const std::span<const std::byte> bytes = std::as_bytes(std::span(*owner));
    return {std::move(owner), bytes};
}

/// For values that outlive the document.
template <class T>
[[nodiscard]] SharedBytes borrowed(std::span<const T> values) {
    return {nullptr, std::as_bytes(values)};
}

}  // namespace galley::interchange::glb
