// KHR_materials_pbrSpecularGlossiness, converted to metallic-roughness so that any engine can draw the result.
#pragma once

#include "texel_baker.hpp"

namespace galley::interchange::gltf {

struct SpecularGlossiness {
    glm::vec4 diffuse{1.0f};
    glm::vec3 specular{1.0f};
    float glossiness = 1.0f;
    std::optional<SourceMap> diffuse_map{};
    std::optional<SourceMap> specular_glossiness_map{};
};

/// Sets a material's base colour, metalness and roughness, and their maps.
void convert(const SpecularGlossiness& from, SourceMaterial& to, TexelBaker& baker, Place place);

}  // namespace galley::interchange::gltf
