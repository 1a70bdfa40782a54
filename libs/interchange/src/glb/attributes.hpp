// A primitive's vertices as accessors that keep glTF's rules.
#pragma once

#include <string>
#include <vector>

#include "galley/interchange/luscn.hpp"
#include "glb/accessor.hpp"

namespace galley::interchange::glb {

struct Attribute {
    std::string name{};
    /// The morph target that it belongs to, if any.
    std::uint32_t target = no_index;
    Accessor accessor{};
};

struct Attributes {
    /// Positions first.
    std::vector<Attribute> list{};
    /// Whether a colour was out of glTF's range.
    bool clamped = false;
};

/// `mesh_bounds` sets the step of positions in the web profile: one for a whole mesh, so that its primitives still
/// meet. In the plain profile, and with no morph targets, a part of the vertices gives that part of each accessor.
[[nodiscard]] Attributes encode_attributes(Primitive vertices, const Aabb& mesh_bounds, GlbProfile profile);

/// Gives each corner a vertex of its own, and a last UV set in which the triangles take the tiles from `first`.
void add_bake_chart(Primitive& primitive, const BakeAtlas& atlas, std::uint32_t first);

}  // namespace galley::interchange::glb
