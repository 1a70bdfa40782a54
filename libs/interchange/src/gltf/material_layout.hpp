// Where a glTF material keeps each of Galley's parameters and maps, for the reader and the writer alike.
#pragma once

#include <array>
#include <limits>
#include <span>
#include <string_view>

#include "galley/core/material.hpp"

namespace galley::interchange::gltf {

/// `key` in `object` in `extension`, leaving out those that are empty.
struct MaterialProperty {
    std::string_view extension;
    std::string_view object;
    std::string_view key;
};

struct NumericProperty {
    MaterialProperty place;
    std::span<float> values;
    float low = 0;
    float high = 1;
};

// NOLINTBEGIN(modernize-use-designated-initializers): these are tables

/// They refer into `of`.
inline auto numeric_properties(MaterialParameters& of) {
    constexpr float any = std::numeric_limits<float>::infinity();
    const auto one = [](float& value) { return std::span(&value, 1); };
    const auto rgb = [](glm::vec3& color) { return std::span(&color.x, 3); };
    return std::to_array<NumericProperty>({
        {{"", "pbrMetallicRoughness", "baseColorFactor"}, {&of.base_color.x, 4}},
        {{"", "pbrMetallicRoughness", "metallicFactor"}, one(of.metallic)},
        {{"", "pbrMetallicRoughness", "roughnessFactor"}, one(of.roughness)},
        {{"", "normalTexture", "scale"}, one(of.normal_scale), -any, any},
        {{"", "occlusionTexture", "strength"}, one(of.occlusion_strength)},
        // Above 1 is not glTF, but it is how exporters wrote bright emission before there was a strength.
        {{"", "", "emissiveFactor"}, rgb(of.emissive), 0, any},
        {{"", "", "alphaCutoff"}, one(of.alpha_cutoff), 0, any},
        {{"KHR_materials_emissive_strength", "", "emissiveStrength"}, one(of.emissive_strength), 0, any},
        {{"KHR_materials_ior", "", "ior"}, one(of.ior), 0, any},
        {{"KHR_materials_specular", "", "specularFactor"}, one(of.specular)},
        {{"KHR_materials_specular", "", "specularColorFactor"}, rgb(of.specular_color), 0, any},
        {{"KHR_materials_transmission", "", "transmissionFactor"}, one(of.transmission)},
        {{"KHR_materials_volume", "", "thicknessFactor"}, one(of.thickness), 0, any},
        {{"KHR_materials_volume", "", "attenuationDistance"}, one(of.attenuation_distance_m), 0, any},
        {{"KHR_materials_volume", "", "attenuationColor"}, rgb(of.attenuation_color)},
        {{"KHR_materials_dispersion", "", "dispersion"}, one(of.dispersion), 0, any},
        {{"KHR_materials_clearcoat", "", "clearcoatFactor"}, one(of.clearcoat)},
        {{"KHR_materials_clearcoat", "", "clearcoatRoughnessFactor"}, one(of.clearcoat_roughness)},
        {{"KHR_materials_clearcoat", "clearcoatNormalTexture", "scale"}, one(of.clearcoat_normal_scale), -any, any},
        {{"KHR_materials_sheen", "", "sheenColorFactor"}, rgb(of.sheen_color)},
        {{"KHR_materials_sheen", "", "sheenRoughnessFactor"}, one(of.sheen_roughness)},
        {{"KHR_materials_iridescence", "", "iridescenceFactor"}, one(of.iridescence)},
        {{"KHR_materials_iridescence", "", "iridescenceIor"}, one(of.iridescence_ior), 1, any},
        {{"KHR_materials_iridescence", "", "iridescenceThicknessMinimum"},
         one(of.iridescence_thickness_min_nm),
         0,
         any},
        {{"KHR_materials_iridescence", "", "iridescenceThicknessMaximum"},
         one(of.iridescence_thickness_max_nm),
         0,
         any},
        {{"KHR_materials_anisotropy", "", "anisotropyStrength"}, one(of.anisotropy)},
        {{"KHR_materials_anisotropy", "", "anisotropyRotation"}, one(of.anisotropy_rotation_rad), -any, any},
    });
}

/// In the order of MapSlot.
inline constexpr std::array<MaterialProperty, map_slot_count> map_properties = {{
    {"", "pbrMetallicRoughness", "baseColorTexture"},
    {"", "pbrMetallicRoughness", "metallicRoughnessTexture"},
    {"", "", "normalTexture"},
    {"", "", "occlusionTexture"},
    {"", "", "emissiveTexture"},
    {"KHR_materials_specular", "", "specularTexture"},
    {"KHR_materials_specular", "", "specularColorTexture"},
    {"KHR_materials_transmission", "", "transmissionTexture"},
    {"KHR_materials_volume", "", "thicknessTexture"},
    {"KHR_materials_clearcoat", "", "clearcoatTexture"},
    {"KHR_materials_clearcoat", "", "clearcoatRoughnessTexture"},
    {"KHR_materials_clearcoat", "", "clearcoatNormalTexture"},
    {"KHR_materials_sheen", "", "sheenColorTexture"},
    {"KHR_materials_sheen", "", "sheenRoughnessTexture"},
    {"KHR_materials_iridescence", "", "iridescenceTexture"},
    {"KHR_materials_iridescence", "", "iridescenceThicknessTexture"},
    {"KHR_materials_anisotropy", "", "anisotropyTexture"},
}};

// NOLINTEND(modernize-use-designated-initializers)

}  // namespace galley::interchange::gltf
