// The cooked mesh: the primitives of one source mesh, as streams that a GPU reads as they are. Names and materials are
// bound in the model, so equal geometry gives equal bytes. docs/geometry.md describes the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "galley/core/bytes.hpp"
#include "galley/core/error.hpp"
#include "galley/core/math.hpp"
#include "galley/core/primitive.hpp"

namespace galley::format {

/// How a stream stores each of its elements, tightly packed and little-endian, and the GLSL that decodes one.
enum class Encoding : std::uint8_t {
    /// The stream is absent.
    none,
    /// A float for each component.
    float32,
    /// Three components of 21 bits in a u16vec4 `v`, whose w holds the top five bits of each:
    ///     origin.xyz + step * vec3(v.xyz | ((v.www >> uvec3(0, 5, 10)) & 31u) << 16)
    /// The result is exact, with or without a fused multiply-add.
    grid21,
    /// A uint16 for each component:
    ///     origin + step * vec4(v)
    grid16,
    /// A unit vector in one uint32 `v`:
    ///     vec2 e = unpackSnorm2x16(v);
    ///     vec3 n = vec3(e, 1.0 - abs(e.x) - abs(e.y));
    ///     n.xy -= sign(e) * max(-n.z, 0.0);
    ///     n = normalize(n);
    /// A tangent's w is `(v & 1u) != 0u ? -1.0 : 1.0`.
    octahedral,
    /// A uint16 for each component.
    uint16,
    /// A uint32 for each component.
    uint32,
};

/// Every stream starts at a multiple of this in Mesh::data(), and is padded with zeros to the next.
inline constexpr std::size_t stream_alignment = 16;

/// What the weights of each skinned vertex add up to. A power of two, so that as floats they add up to exactly 1.
inline constexpr std::uint32_t full_weight = 32768;

/// The bytes of one element.
[[nodiscard]] constexpr std::uint32_t stride_of(Encoding encoding, std::uint32_t components) {
    if (encoding == Encoding::none) return 0;
    if (encoding == Encoding::grid21) return 8;
    if (encoding == Encoding::octahedral) return 4;
    return components * (encoding == Encoding::grid16 || encoding == Encoding::uint16 ? 2 : 4);
}

/// The indices of one triangle, line or point.
[[nodiscard]] constexpr std::uint32_t corners_of(Topology topology) {
    if (topology == Topology::triangles) return 3;
    return topology == Topology::lines ? 2 : 1;
}

/// An array of one attribute.
struct Stream {
    Encoding encoding = Encoding::none;
    /// Of a decoded element.
    std::uint32_t components = 0;
    std::span<const std::byte> bytes{};
    /// Where `bytes` starts in Mesh::data().
    std::uint64_t offset = 0;
    /// For the grid encodings; the step is a power of two. Other encodings have 0 and 1.
    glm::vec4 origin{0.0f};
    float step = 1;
    /// The largest distance of a decoded element from its source. For a unit vector, that is the angle in radians.
    float error = 0;

    [[nodiscard]] bool empty() const { return encoding == Encoding::none; }
    [[nodiscard]] std::uint32_t stride() const { return stride_of(encoding, components); }
};

/// A level of detail. It needs only its range of the indices and the first `vertex_count` vertices of each stream.
struct MeshLevel {
    std::uint32_t first_index = 0;
    std::uint32_t index_count = 0;
    std::uint32_t vertex_count = 0;
    /// How far it is estimated to look from level 0, in the mesh's units. It never falls from one level to the next.
    float error = 0;

    friend bool operator==(const MeshLevel&, const MeshLevel&) = default;
};

/// The box around the vertices that a joint moves, before skinning.
struct JointBounds {
    std::uint32_t joint = 0;
    Aabb box{};
};

/// Only the deltas that are not zero, grouped by vertex for a shader to gather:
///     for (uint i = starts[vertex]; i < starts[vertex + 1]; ++i) position += weights[targets[i]] * positions[i];
/// Morph before skinning; afterwards, normalise the normal and make the tangent perpendicular to it.
struct MorphStreams {
    /// uint32, one for each vertex and one more. Absent, like all the others, if no target moves anything.
    Stream starts{};
    /// uint32, one for each delta.
    Stream targets{};
    /// Each is grid21 or float32 x 3, one for each delta. `positions` is present whenever `starts` is.
    Stream positions{};
    Stream normals{};
    Stream tangents{};
    /// For each morph target, the box around zero and its position deltas.
    std::vector<Aabb> extents{};
};

/// What one material draws. Only `indices` and `positions` are always present; triangles always have normals too.
struct MeshPrimitive {
    Topology topology = Topology::triangles;
    std::uint32_t vertex_count = 0;
    /// Around the decoded positions, with no morph or skin applied.
    Aabb bounds{};
    /// At least one, the full mesh first. Points and lines have just one.
    std::vector<MeshLevel> levels{};
    /// uint16 or uint32, of all levels. Never the value that restarts a strip.
    Stream indices{};

    /// grid21 or float32 x 3.
    Stream positions{};
    /// octahedral.
    Stream normals{};
    /// octahedral. The bitangent is cross(normal, xyz) * w.
    Stream tangents{};
    /// Each is grid16 or float32 x 2.
    std::vector<Stream> uv_sets{};
    /// grid16 or float32 x 4: linear, with straight alpha.
    Stream colors{};

    /// uint32 x `components`, a multiple of 4. Heaviest first, so a shader may stop at the first weight of zero:
    ///     uint joint = v & 0xffffu;
    ///     float weight = float(v >> 16) / 32768.0;
    Stream influences{};
    /// For each joint that has any weight, in ascending order. No influence names a joint past the last of them.
    std::vector<JointBounds> joint_bounds{};

    MorphStreams morphs{};

    /// The skinning matrices that drawing this needs: 0 with no skin.
    [[nodiscard]] std::uint32_t joint_count() const { return joint_bounds.empty() ? 0 : joint_bounds.back().joint + 1; }
    [[nodiscard]] std::uint32_t morph_target_count() const { return static_cast<std::uint32_t>(morphs.extents.size()); }
};

/// A checked view of a cooked mesh, which keeps its bytes alive.
class Mesh {
public:
    /// Checks the version, the size of every stream, and every index, joint and morph target, so that no shader that
    /// follows this header reads out of bounds. The bytes must be aligned to `stream_alignment`.
    [[nodiscard]] static Result<Mesh> open(SharedBytes bytes);

    /// In the source's order. One that has nothing to draw keeps its place, with no vertices and an empty level.
    [[nodiscard]] std::span<const MeshPrimitive> primitives() const { return primitives_; }

    /// Every stream of every primitive, to upload in one piece.
    [[nodiscard]] std::span<const std::byte> data() const { return data_; }

    /// The whole file.
    [[nodiscard]] const SharedBytes& bytes() const { return bytes_; }

    /// The union or the largest of the primitives' own.
    [[nodiscard]] Aabb bounds() const;
    [[nodiscard]] std::uint32_t joint_count() const;
    [[nodiscard]] std::uint32_t morph_target_count() const;

private:
    SharedBytes bytes_;
    std::span<const std::byte> data_;
    std::vector<MeshPrimitive> primitives_;
};

/// The file that holds these primitives. Each stream's `offset` is ignored. geometry::cook_mesh is the usual caller.
[[nodiscard]] Bytes write_mesh(std::span<const MeshPrimitive> primitives);

/// A box around every vertex after morphing and skinning, whatever the pose, in the space that the matrices lead to.
/// Missing weights count as zero. With no matrices, or no influences, nothing is skinned. Allocates nothing.
[[nodiscard]] Aabb posed_bounds(const MeshPrimitive& primitive, std::span<const glm::mat4> skinning_matrices,
                                std::span<const float> morph_weights);
[[nodiscard]] Aabb posed_bounds(const Mesh& mesh, std::span<const glm::mat4> skinning_matrices,
                                std::span<const float> morph_weights);

/// The unit vector that an element of an octahedral stream stands for.
[[nodiscard]] inline glm::vec3 decode_octahedral(std::uint32_t packed) {
    const glm::vec2 integers(static_cast<std::int16_t>(packed), static_cast<std::int16_t>(packed >> 16));
    const glm::vec2 e = glm::max(integers / 32767.0f, -1.0f);
    const float z = 1 - glm::abs(e.x) - glm::abs(e.y);
    return glm::normalize(glm::vec3(e - glm::sign(e) * glm::max(-z, 0.0f), z));
}

/// One element of a float32, grid or octahedral stream. Components that the stream lacks are zero.
[[nodiscard]] glm::vec4 decode(const Stream& stream, std::size_t element);

/// One of the primitive's levels as floats, with only the vertices that it needs and with dense morph targets.
[[nodiscard]] Primitive decode(const MeshPrimitive& primitive, std::size_t level = 0);

}  // namespace galley::format
