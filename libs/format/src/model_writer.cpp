#include "galley/core/sort_unique.hpp"
#include "model_record.hpp"

namespace galley::format {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;

/// The lists that nodes point into.
struct NodeLists {
    std::vector<fb::ModelNode> nodes;
    std::vector<std::uint32_t> parents;
    std::vector<Transform> rest_pose;
    /// Empty strings all use the first byte.
    std::string text = std::string(1, '\0');
    std::vector<float> morph_weights;
    std::vector<Transform> instances;
};

template <class List>
fb::NodeRange append(List& list, const List& values) {
    if (values.empty()) return {};
    const fb::NodeRange range(static_cast<std::uint32_t>(list.size()), static_cast<std::uint32_t>(values.size()));
    list.insert(list.end(), values.begin(), values.end());
    return range;
}

fb::NodeRange append_text(std::string& list, const std::string& text) {
    const fb::NodeRange range = append(list, text);
    if (!text.empty()) list.push_back('\0');
    return range;
}

NodeLists gather(std::span<const Node> nodes) {
    NodeLists lists;
    for (const Node& node : nodes) {
        const fb::NodeRange name = append_text(lists.text, node.name);
        const fb::NodeRange extras = append_text(lists.text, node.extras);
        lists.nodes.emplace_back(node.mesh, node.skin, node.light, node.camera, name, extras,
                                 append(lists.morph_weights, node.morph_weights),
                                 append(lists.instances, node.instances));
        lists.parents.push_back(node.parent);
        lists.rest_pose.push_back(node.transform);
    }
    return lists;
}

/// At least the size of the finished tables.
std::size_t size_bound(const ModelDescription& model, const NodeLists& lists) {
    constexpr std::size_t table = 128;
    std::size_t size = 1024 + model.extras.size() + lists.text.size() + std::span(lists.morph_weights).size_bytes() +
                       std::span(lists.instances).size_bytes() +
                       lists.nodes.size() * (sizeof(fb::ModelNode) + sizeof(std::uint32_t) + sizeof(Transform));
    for (const ModelMesh& mesh : model.meshes) {
        size += table + mesh.name.size() + mesh.extras.size();
        size += std::span(mesh.materials).size_bytes() * (1 + mesh.variant_materials.size());
        for (const std::string& name : mesh.morph_target_names) size += 16 + name.size();
    }
    for (const Skin& skin : model.skins) {
        size += table + skin.name.size() + std::span(skin.joints).size_bytes() +
                std::span(skin.inverse_bind_matrices).size_bytes();
    }
    for (const ModelScene& scene : model.scenes) {
        size += table + scene.name.size() + scene.extras.size() + std::span(scene.roots).size_bytes();
    }
    for (const ModelLight& light : model.lights) size += table + light.name.size();
    for (const ModelCamera& camera : model.cameras) size += table + camera.name.size();
    for (const ModelClip& clip : model.clips) size += table + clip.name.size() + clip.extras.size();
    for (const std::string& variant : model.variants) size += 16 + variant.size();
    return size;
}

// What goes into the builder is added in statements, never as arguments of one call: their order decides the bytes.

auto add(Builder& builder, const ModelMesh& mesh) {
    std::vector<AssetId> varied;
    for (const auto& materials : mesh.variant_materials) varied.append_range(materials);
    const auto name = add_text(builder, mesh.name);
    const auto materials = add_array<std::uint64_t>(builder, std::span(mesh.materials));
    const auto variant_materials = add_array<std::uint64_t>(builder, std::span(varied));
    const auto target_names = builder.CreateVectorOfStrings(mesh.morph_target_names);
    const auto extras = add_text(builder, mesh.extras);
    return fb::CreateModelMesh(builder, name, mesh.id.value, materials, variant_materials, target_names, extras);
}

auto add(Builder& builder, const Skin& skin) {
    const auto name = add_text(builder, skin.name);
    const auto joints = builder.CreateVector(skin.joints);
    const auto matrices = add_array<fb::Matrix>(builder, std::span(skin.inverse_bind_matrices));
    return fb::CreateModelSkin(builder, name, joints, matrices);
}

auto add(Builder& builder, const ModelLight& named) {
    const Light& light = named.light;
    const fb::Vec3 color = stored(light.color);
    return fb::CreateModelLight(builder, add_text(builder, named.name), static_cast<fb::LightKind>(light.kind), &color,
                                light.intensity, light.range_m, light.inner_cone_rad, light.outer_cone_rad);
}

auto add(Builder& builder, const ModelCamera& named) {
    const Camera& camera = named.camera;
    return fb::CreateModelCamera(builder, add_text(builder, named.name), static_cast<fb::Projection>(camera.projection),
                                 camera.vertical_fov_rad, camera.half_height_m, camera.aspect, camera.near_m,
                                 camera.far_m);
}

auto add(Builder& builder, const ModelClip& clip) {
    const auto name = add_text(builder, clip.name);
    const auto extras = add_text(builder, clip.extras);
    return fb::CreateModelClip(builder, name, clip.id.value, extras);
}

auto add(Builder& builder, const ModelScene& scene) {
    const auto name = add_text(builder, scene.name);
    const auto roots = builder.CreateVector(scene.roots);
    const auto extras = add_text(builder, scene.extras);
    return fb::CreateModelScene(builder, name, roots, extras);
}

template <class T>
auto add_all(Builder& builder, const std::vector<T>& items) {
    std::vector<decltype(add(builder, items.front()))> tables;
    tables.reserve(items.size());
    for (const T& item : items) tables.push_back(add(builder, item));
    return builder.CreateVector(tables);
}

flatbuffers::Offset<fb::Model> add_model(Builder& builder, const ModelDescription& model, const NodeLists& lists) {
    const auto nodes = builder.CreateVectorOfStructs(lists.nodes);
    const auto parents = builder.CreateVector(lists.parents);
    const auto rest_pose = add_array<fb::NodeTransform>(builder, std::span(lists.rest_pose));
    const auto text = add_array<std::uint8_t>(builder, std::span(lists.text));
    const auto morph_weights = builder.CreateVector(lists.morph_weights);
    const auto instances = add_array<fb::NodeTransform>(builder, std::span(lists.instances));
    const auto meshes = add_all(builder, model.meshes);
    const auto skins = add_all(builder, model.skins);
    const auto lights = add_all(builder, model.lights);
    const auto cameras = add_all(builder, model.cameras);
    const auto clips = add_all(builder, model.clips);
    const auto scenes = add_all(builder, model.scenes);
    const auto variants = builder.CreateVectorOfStrings(model.variants);
    const auto extras = add_text(builder, model.extras);
    const fb::Aabb bounds = stored(model.bounds);
    const fb::Vec3 sky = stored(model.environment.color);
    return fb::CreateModel(builder, model_record.version, 0, nodes, parents, rest_pose, text, morph_weights, instances,
                           meshes, skins, lights, cameras, clips, scenes, model.default_scene, variants, &bounds,
                           extras, model.environment.color == glm::vec3(0.0f) ? nullptr : &sky,
                           model.environment.image.value_or(AssetId{}).value);
}

/// The stored list is flat, so the reader's checks cannot see one row too long and the next too short.
Result<> check_variant_rows(const ModelDescription& model) {
    for (const ModelMesh& mesh : model.meshes) {
        for (const auto& row : mesh.variant_materials) {
            if (row.size() == mesh.materials.size()) continue;
            return fail(codes::format_invalid, "cannot write the model: mesh '{}' has {} primitives, and a variant {}",
                        mesh.name, mesh.materials.size(), row.size());
        }
    }
    return {};
}

}  // namespace

Result<Bytes> write_model(const ModelDescription& model) {
    GALLEY_TRY(check_variant_rows(model));
    const NodeLists lists = gather(model.nodes);
    const std::size_t size = size_bound(model, lists);
    GALLEY_TRY(check_table_size(size, model_record));
    Builder builder(size);
    Bytes bytes = finish_record(builder, add_model(builder, model, lists), model_record);
    if (const auto fault = find_fault(*fb::GetSizePrefixedModel(bytes.data()))) {
        return fail(codes::format_invalid, "cannot write the model: {}", *fault);
    }
    return bytes;
}

std::vector<AssetId> dependencies_of(const ModelDescription& model) {
    std::vector<AssetId> ids;
    for (const ModelMesh& mesh : model.meshes) {
        ids.push_back(mesh.id);
        ids.append_range(mesh.materials);
        for (const auto& materials : mesh.variant_materials) ids.append_range(materials);
    }
    for (const ModelClip& clip : model.clips) ids.push_back(clip.id);
    ids.push_back(model.environment.image.value_or(AssetId{}));
    std::erase(ids, AssetId{});
    sort_unique(ids);
    return ids;
}

}  // namespace galley::format
