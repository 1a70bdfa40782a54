// Turns primitives into a cooked mesh. The bytes depend on the arguments alone.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "galley/core/bytes.hpp"
#include "galley/core/diagnostics.hpp"
#include "galley/core/error.hpp"
#include "galley/core/hash.hpp"
#include "galley/core/primitive.hpp"

namespace galley::geometry {

struct MeshSettings {
    /// The most levels of detail, the full mesh included. Each has about half the triangles of the one before, and the
    /// chain ends early where a mesh cannot be made simpler.
    std::uint32_t levels = 8;
    /// The furthest that quantising may move a position, in the mesh's own units. It chooses the grid that meshes
    /// share. Zero keeps the source's floats.
    float position_error_m = 1e-4f;
    /// The same for each texture coordinate: a quarter of a texel at 4096.
    float uv_error = 0x1p-14f;

    friend bool operator==(const MeshSettings&, const MeshSettings&) = default;
};

/// A primitive, and what its material needs of it.
struct MeshPart {
    const Primitive* primitive = nullptr;
    /// The UV set of the normal map (or of anything else that needs tangents). They are made on it if none are given.
    std::optional<std::uint32_t> tangent_uv_set{};
};

/// The bytes for format::Mesh::open, with a primitive for each part. Makes flat normals and MikkTSpace tangents where
/// they are missing, renormalises weights, quantises, welds, builds the levels of detail and orders everything for the
/// GPU, on the threads of the caller's oneTBB arena. Messages name the primitive by its position; the caller adds the
/// file and the mesh.
[[nodiscard]] Result<Bytes> cook_mesh(std::span<const MeshPart> parts, const MeshSettings& settings,
                                      Diagnostics& diagnostics);

/// The same for one primitive whose material needs no tangents made.
[[nodiscard]] Result<Bytes> cook_mesh(const Primitive& primitive, const MeshSettings& settings,
                                      Diagnostics& diagnostics);

/// An estimate of the most memory that cook_mesh holds at once, besides its input. On real meshes it errs high.
[[nodiscard]] std::uint64_t estimate_peak_bytes(std::span<const MeshPart> parts, const MeshSettings& settings);

/// For cook keys: these cover all that decides cook_mesh's result.
void hash_into(Hasher& hasher, const MeshSettings& settings);
void hash_into(Hasher& hasher, const Primitive& primitive);
void hash_into(Hasher& hasher, std::span<const MeshPart> parts);

}  // namespace galley::geometry
