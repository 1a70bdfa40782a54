#include "model.hpp"

#include "galley/core/file.hpp"
#include "galley/testing/must.hpp"

namespace galley::example {
namespace {

using testing::Json;

/// Rounded, to keep the file readable.
template <int Length>
Json to_json(const glm::vec<Length, float>& vector) {
    Json list;
    for (int i = 0; i < Length; ++i) list.push_back(std::round(double{vector[i]} * 1e6) / 1e6);
    return list;
}

}  // namespace

void Prop::add(const Material& material, Primitive shape, const Pose& pose, Tiling tiling) {
    const glm::vec2 offset = tiling == Tiling::scattered ? glm::vec2{random_.real(), random_.real()} : glm::vec2(0.0f);
    for (glm::vec2& uv : shape.uv_sets[0]) uv = uv / material.tile_m + offset;
    if (material.maps.empty()) shape.uv_sets.clear();
    append(parts_.try_emplace(material.name, material).first->second.geometry,
           posed(std::move(shape), pose.transform()));
}

Json Model::texture(std::string_view stem, std::string_view kind) {
    const std::filesystem::path file = formatted("textures/{}_{}.jpg", stem, kind);
    const auto [entry, is_new] = textures_.try_emplace(file);
    if (is_new) entry->second = gltf.add_texture(gltf.add_image(file.lexically_relative(name_.parent_path()).native()));
    return {{"index", entry->second}};
}

std::uint32_t Model::material_index(const Material& material) {
    if (const auto found = materials_.find(material.name); found != materials_.end()) return found->second;
    Json object = {{"name", material.name}};
    Json pbr = {{"baseColorFactor", to_json(glm::vec4(material.color, 1))},
                {"roughnessFactor", material.roughness},
                {"metallicFactor", material.metallic}};
    if (!material.maps.empty()) {
        pbr["baseColorTexture"] = texture(material.maps, "color");
        object["normalTexture"] = texture(material.maps, "normal");
        object["occlusionTexture"] = pbr["metallicRoughnessTexture"] = texture(material.maps, "orm");
    }
    if (material.glow > 0) {
        gltf.use_extension("KHR_materials_emissive_strength");
        pbr["baseColorFactor"] = {0, 0, 0, 1};
        object["emissiveFactor"] = to_json(material.color);
        object["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"] = material.glow;
    }
    object["pbrMetallicRoughness"] = std::move(pbr);
    return materials_[material.name] = gltf.add("materials", std::move(object));
}

std::uint32_t Model::add_node(std::string_view name, const Pose& pose, std::uint32_t parent) {
    Json node = {{"name", name}};
    const glm::quat turn = pose.transform().rotation;
    if (pose.at != Pose().at) node["translation"] = to_json(pose.at);
    if (pose.turn_deg != Pose().turn_deg) node["rotation"] = to_json(glm::vec4(turn.x, turn.y, turn.z, turn.w));
    if (pose.scale != Pose().scale) node["scale"] = to_json(pose.scale);
    return gltf.add_node(std::move(node), parent);
}

std::uint32_t Model::place(const Prop& prop, const Pose& pose, std::uint32_t parent) {
    const auto [mesh, is_new] = meshes_.try_emplace(prop.name_);
    if (is_new) {
        Json primitives;
        for (const auto& [name, part] : prop.parts_) {
            primitives.push_back(gltf.primitive(part.geometry, material_index(part.material)));
        }
        mesh->second = gltf.add("meshes", {{"name", prop.name_}, {"primitives", std::move(primitives)}});
    }
    const std::uint32_t node = add_node(prop.name_, pose, parent);
    gltf.json["nodes"][node]["mesh"] = mesh->second;
    return node;
}

void Model::add_lamp(std::string_view name, const glm::vec3& at, const glm::vec3& color, float candela,
                     std::uint32_t parent) {
    gltf.add_light({{"name", name}, {"type", "point"}, {"color", to_json(color)}, {"intensity", candela}, {"range", 8}},
                   add_node(name, {.at = at}, parent));
}

void Model::save(const std::filesystem::path& project) const {
    const std::filesystem::path path = project / name_;
    testing::must(create_folders(path.parent_path()));
    if (path.extension() == ".glb") {
        testing::must(write_file(path, gltf.glb()));
        return;
    }
    const std::filesystem::path buffer = std::filesystem::path(path).replace_extension(".bin");
    testing::must(write_file(buffer, gltf.buffer));
    testing::must(write_file(path, as_bytes(gltf.gltf(buffer.filename().native()) + "\n")));
}

}  // namespace galley::example
