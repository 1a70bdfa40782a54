// What moves a mesh: skin weights and morph targets, packed, and the bounds that hold whatever they do.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "quantize.hpp"
#include "surface.hpp"

namespace galley::geometry {

/// The influences of each vertex: heaviest first, adding up to format::full_weight, and no more than any vertex needs.
[[nodiscard]] PackedStream pack_influences(const Surface& surface, Diagnostics& diagnostics);

[[nodiscard]] std::vector<format::JointBounds> bound_joints(const PackedStream& influences,
                                                            const PackedStream& positions);

/// format::MorphStreams that owns its bytes.
struct PackedMorphs {
    PackedStream starts{};
    PackedStream targets{};
    PackedStream positions{};
    PackedStream normals{};
    PackedStream tangents{};
    std::vector<Aabb> extents{};

    /// Valid while this is unchanged.
    [[nodiscard]] format::MorphStreams view() const;

    /// Keeps the deltas of these vertices, in this order.
    void select(std::span<const std::uint32_t> vertices);

    /// For each vertex a hash of all its deltas, for welding; empty if there are none.
    [[nodiscard]] std::vector<Hash> fingerprints() const;
};

/// Position deltas go on the grid of the positions, so that morphed meshes meet wherever their sources do.
[[nodiscard]] Result<PackedMorphs> pack_morphs(const Surface& surface, float position_step, Diagnostics& diagnostics);

}  // namespace galley::geometry
