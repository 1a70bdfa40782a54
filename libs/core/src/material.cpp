#include "galley/core/material.hpp"

namespace galley {

const MapSlotInfo& describe(MapSlot slot) {
    using enum MapContent;
    static constexpr std::array<MapSlotInfo, map_slot_count> slots = {{
        {.name = "base_color", .content = color},
        {.name = "metallic_roughness", .content = data},
        {.name = "normal", .content = normal},
        {.name = "occlusion", .content = scalar, .channel = 0},
        {.name = "emissive", .content = color},
        {.name = "specular", .content = scalar, .channel = 3},
        {.name = "specular_color", .content = color},
        {.name = "transmission", .content = scalar, .channel = 0},
        {.name = "thickness", .content = scalar, .channel = 1},
        {.name = "clearcoat", .content = scalar, .channel = 0},
        {.name = "clearcoat_roughness", .content = scalar, .channel = 1},
        {.name = "clearcoat_normal", .content = normal},
        {.name = "sheen_color", .content = color},
        {.name = "sheen_roughness", .content = scalar, .channel = 3},
        {.name = "iridescence", .content = scalar, .channel = 0},
        {.name = "iridescence_thickness", .content = scalar, .channel = 1},
        {.name = "anisotropy", .content = data},
    }};
    return slots[std::to_underlying(slot)];
}

}  // namespace galley
