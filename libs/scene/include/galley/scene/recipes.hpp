// The built-in recipes, for Library::make. A file holds a recipe in place of the asset that it gives.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "galley/runtime/assets.hpp"
#include "galley/scene/fields.hpp"

namespace galley::scene {

/// "cube", "sphere" and "plane" are the shapes of galley/geometry/shapes.hpp, with at most a million faces.
struct Cube {
    using Asset = runtime::Mesh;
    float side_m = 1;
};
void list_fields(Fields& fields, Cube& cube);

struct Sphere {
    using Asset = runtime::Mesh;
    float radius_m = 0.5f;
    std::uint32_t rings = 16;
    std::uint32_t segments = 32;
};
void list_fields(Fields& fields, Sphere& sphere);

struct Plane {
    using Asset = runtime::Mesh;
    float side_m = 1;
    std::uint32_t cells = 1;
};
void list_fields(Fields& fields, Plane& plane);

void list_fields(Fields& fields, Optics& optics);

/// A slot with a null texture has no map.
using InlineMap = BasicMap<runtime::Handle<runtime::Texture>>;
void list_fields(Fields& fields, InlineMap& map);

/// "inline": all that a material can be. Library::recipe_of gives any material in this form, to edit.
struct InlineMaterial {
    using Asset = runtime::Material;
    std::string name{};
    MaterialParameters parameters{};
    std::array<InlineMap, map_slot_count> maps{};
    std::string extras{};

    [[nodiscard]] auto& map(this auto& self, MapSlot slot) { return self.maps[std::to_underlying(slot)]; }
};
void list_fields(Fields& fields, InlineMaterial& material);

}  // namespace galley::scene
