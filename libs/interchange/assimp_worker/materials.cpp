#include <assimp/commonMetaData.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "converter.hpp"

namespace galley::interchange::classic {
namespace {

class MaterialReader {
public:
    MaterialReader(const aiMaterial& source, bool by_blender) : source_(source), by_blender_(by_blender) {}

    [[nodiscard]] std::optional<float> number(const char* key, unsigned type, unsigned index) const {
        float value = 0;
        if (source_.Get(key, type, index, value) != aiReturn_SUCCESS || !std::isfinite(value)) return std::nullopt;
        return std::max(value, 0.0f);
    }

    [[nodiscard]] std::optional<glm::vec3> color(const char* key, unsigned type, unsigned index) const {
        aiColor3D value;
        if (source_.Get(key, type, index, value) != aiReturn_SUCCESS || !std::isfinite(value.r + value.g + value.b)) {
            return std::nullopt;
        }
        return glm::max(glm::vec3(value.r, value.g, value.b), 0.0f);
    }

    void read_parameters(Material& material) const {
        MaterialParameters& to = material.parameters;
        const glm::vec3 base = color(AI_MATKEY_BASE_COLOR)
                                   .or_else([&] { return color(AI_MATKEY_COLOR_DIFFUSE); })
                                   .value_or(glm::vec3(1.0f));
        to.base_color = glm::min(glm::vec4(base, number(AI_MATKEY_OPACITY).value_or(1)), 1.0f);
        to.emissive = color(AI_MATKEY_COLOR_EMISSIVE).value_or(glm::vec3(0.0f));
        to.emissive_strength = number(AI_MATKEY_EMISSIVE_INTENSITY).value_or(1);

        // Blender writes its metalness as the reflection factor, and its roughness as an exponent that Assimp undoes.
        std::optional<float> metallic =
            by_blender_ ? number(AI_MATKEY_REFLECTIVITY) : number(AI_MATKEY_METALLIC_FACTOR);
        std::optional<float> roughness = metallic ? number(AI_MATKEY_ROUGHNESS_FACTOR) : std::nullopt;
        if (!metallic) metallic = raw({"3dsMax|main|metalness", "3dsMax|Parameters|metalness", "Maya|metalness"});
        if (!roughness) {
            roughness = raw({"3dsMax|main|roughness", "3dsMax|main|glossiness", "3dsMax|Parameters|roughness",
                             "Maya|specularRoughness"});
        }
        to.metallic = std::min(metallic.value_or(0), 1.0f);
        to.roughness = std::min(roughness.value_or(1), 1.0f);
        if (roughness && max_uses_glossiness()) to.roughness = 1 - to.roughness;
        if (!roughness) material.phong_exponent = number(AI_MATKEY_SHININESS);
    }

    void read_maps(Material& material, const Converter& converter) const {
        // Backwards, since the physically based types come last and are preferred.
        for (int type = AI_TEXTURE_TYPE_MAX; type > aiTextureType_NONE; --type) {
            for (unsigned index = 0; index < source_.GetTextureCount(static_cast<aiTextureType>(type)); ++index) {
                Map map =
                    read_map(static_cast<aiTextureType>(type), index, named("material", material.name), converter);
                if (!map.path.empty()) material.maps.push_back(std::move(map));
            }
        }
    }

private:
    /// The first of these FBX properties, which Assimp passes on without knowing them.
    [[nodiscard]] std::optional<float> raw(std::initializer_list<std::string_view> names) const {
        for (const std::string_view name : names) {
            if (const std::optional<float> value = number(formatted("$raw.{}", name).c_str(), 0, 0)) return value;
        }
        return std::nullopt;
    }

    /// One switch of 3ds Max's PBR material says what its roughness slot holds.
    [[nodiscard]] bool max_uses_glossiness() const { return raw({"3dsMax|main|useGlossiness"}) == 1; }

    [[nodiscard]] MapUse use_of(aiTextureType type) const {
        switch (type) {
            case aiTextureType_DIFFUSE:
            case aiTextureType_BASE_COLOR:
                return MapUse::color;
            case aiTextureType_OPACITY:
                return MapUse::opacity;
            case aiTextureType_SHININESS:
                return by_blender_ ? MapUse::roughness : MapUse::glossiness;
            case aiTextureType_DIFFUSE_ROUGHNESS:
                return max_uses_glossiness() ? MapUse::glossiness : MapUse::roughness;
            case aiTextureType_MAYA_SPECULAR_ROUGHNESS:
                return MapUse::roughness;
            case aiTextureType_METALNESS:
                return MapUse::metalness;
            case aiTextureType_NORMALS:
            case aiTextureType_NORMAL_CAMERA:
                return MapUse::normal;
            case aiTextureType_HEIGHT:
                return MapUse::bump;
            case aiTextureType_AMBIENT_OCCLUSION:
                return MapUse::occlusion;
            case aiTextureType_EMISSIVE:
            case aiTextureType_EMISSION_COLOR:
                return MapUse::emissive;
            default:
                return MapUse::other;
        }
    }

    [[nodiscard]] Map read_map(aiTextureType type, unsigned index, const std::string& place,
                               const Converter& converter) const {
        aiString path;
        int uv_set = 0;
        aiUVTransform transform;
        source_.Get(AI_MATKEY_TEXTURE(type, index), path);
        source_.Get(AI_MATKEY_UVWSRC(type, index), uv_set);
        source_.Get(AI_MATKEY_UVTRANSFORM(type, index), transform);
        const glm::vec2 offset(transform.mTranslation.x, transform.mTranslation.y);
        const glm::vec2 scale(transform.mScaling.x, transform.mScaling.y);
        converter.require_finite(std::vector{offset, scale}, place);
        if (transform.mRotation != 0) {
            converter.context.warn(codes::model_dropped, place, "the rotation of a map was dropped");
        }

        Map map{.use = use_of(type),
                .path = utf8_name(view(path)),
                .sampling = {.transform = from_bottom_left(offset, scale),
                             .uv_set = static_cast<std::uint8_t>(std::clamp(uv_set, 0, 255))}};

        if (const auto [texture, image] = converter.scene.GetEmbeddedTextureAndIndex(path.C_Str()); texture) {
            map.image = image;
            map.path = utf8_name(view(texture->mFilename));
            if (map.path.empty()) map.path = formatted("embedded image {}", image);
        }
        return map;
    }

    const aiMaterial& source_;
    bool by_blender_;
};

/// Assimp's FBX reader leaves embedded images encoded, with their size in `mWidth`.
SourceImage embedded_image(const aiTexture& texture) {
    const std::string path = utf8_name(view(texture.mFilename));
    const auto* const bytes = reinterpret_cast<const std::byte*>(texture.pcData);
    return {.name = std::filesystem::path(path.substr(path.find_last_of("/\\") + 1)).stem(),
            .bytes = SharedBytes(Bytes(bytes, bytes + texture.mWidth))};
}

}  // namespace

std::vector<Material> convert_materials(Converter& converter) {
    const aiScene& scene = converter.scene;
    for (const aiTexture* texture : std::span(scene.mTextures, scene.mNumTextures)) {
        converter.model.images.push_back(embedded_image(*texture));
    }
    aiString generator;
    const bool by_blender = scene.mMetaData != nullptr &&
                            scene.mMetaData->Get(AI_METADATA_SOURCE_GENERATOR, generator) &&
                            view(generator).starts_with("Blender");

    std::vector<Material> materials;
    for (const aiMaterial* source : std::span(scene.mMaterials, scene.mNumMaterials)) {
        Material material{.name = utf8_name(view(source->GetName()))};
        const bool made_up = material.name == AI_DEFAULT_MATERIAL_NAME;
        converter.material_indices.push_back(made_up ? no_index : static_cast<std::uint32_t>(materials.size()));
        if (made_up) continue;
        if (converter.format == Format::fbx) {
            const MaterialReader reader(*source, by_blender);
            reader.read_parameters(material);
            reader.read_maps(material, converter);
        }
        materials.push_back(std::move(material));
    }
    return materials;
}

}  // namespace galley::interchange::classic
