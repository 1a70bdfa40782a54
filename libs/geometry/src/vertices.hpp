// A primitive's vertices as they will be stored. Welding and simplifying work on these, so that they judge what is
// drawn, and vertices that differ by less than the quantising error become one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "deformation.hpp"
#include "quantize.hpp"
#include "weld.hpp"

namespace galley::geometry {

/// Which of a vertex's attributes must match, each choice including those before it.
enum class Likeness : std::uint8_t { position, all_but_shading, all };

struct Vertices {
    std::size_t count = 0;
    PackedStream positions{};
    PackedStream normals{};
    PackedStream tangents{};
    std::vector<PackedStream> uv_sets{};
    PackedStream colors{};
    PackedStream influences{};
    PackedMorphs morphs{};

    /// Keeps these vertices, in this order.
    void select(std::span<const std::uint32_t> vertices);

    [[nodiscard]] Welding find_alike(Likeness likeness) const;
};

[[nodiscard]] Result<Vertices> pack_vertices(const Surface& surface, float position_step, const MeshSettings& settings,
                                             Diagnostics& diagnostics);

}  // namespace galley::geometry
