#include "galley/format/model.hpp"

#include <algorithm>

#include "galley/core/sort_unique.hpp"
#include "model_record.hpp"

namespace galley::format {
namespace {

using Fault = std::optional<std::string>;

template <class T>
const auto& at(const flatbuffers::Vector<T>* list, std::size_t index) {
    return *list->Get(static_cast<flatbuffers::uoffset_t>(index));
}

template <class T>
std::span<const T> part(std::span<const T> list, const fb::NodeRange& range) {
    return list.subspan(range.first(), range.count());
}

bool fits(const fb::NodeRange& range, std::size_t size) {
    return std::size_t{range.first()} + range.count() <= size;
}

bool is_text(const fb::NodeRange& range, std::span<const char> text) {
    const std::size_t end = std::size_t{range.first()} + range.count();
    return end < text.size() && text[end] == '\0';
}

bool is_index(std::uint32_t index, std::size_t count) {
    return index < count || index == no_index;
}

bool are_nodes(const flatbuffers::Vector<std::uint32_t>& indices, const fb::Model& model) {
    return std::ranges::all_of(indices, [count = model.nodes()->size()](std::uint32_t node) { return node < count; });
}

Fault find_node_fault(const fb::Model& model) {
    const auto nodes = array_of<fb::ModelNode>(*model.nodes());
    const auto parents = array_of<std::uint32_t>(*model.parents());
    if (parents.size() != nodes.size() || model.rest_pose()->size() != nodes.size()) {
        return "its lists of nodes differ in length";
    }
    const auto text = array_of<char>(*model.node_text());
    const std::size_t meshes = model.meshes()->size();
    const std::size_t skins = model.skins()->size();
    const std::size_t lights = model.lights()->size();
    const std::size_t cameras = model.cameras()->size();
    const std::size_t weights = model.morph_weights()->size();
    const std::size_t instances = model.instances()->size();
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        const fb::ModelNode& node = nodes[index];
        if (!is_index(parents[index], index)) return formatted("node {} does not come after its parent", index);
        if (!is_index(node.mesh(), meshes) || !is_index(node.skin(), skins) || !is_index(node.light(), lights) ||
            !is_index(node.camera(), cameras)) {
            return formatted("node {} has a mesh, skin, light or camera that does not exist", index);
        }
        if (!is_text(node.name(), text) || !is_text(node.extras(), text) || !fits(node.morph_weights(), weights) ||
            !fits(node.instances(), instances)) {
            return formatted("node {} points outside the model's lists", index);
        }
    }
    return std::nullopt;
}

Fault find_mesh_fault(const fb::Model& model) {
    for (const fb::ModelMesh* mesh : *model.meshes()) {
        const std::string_view name = text_of(mesh->name());
        if (mesh->id() == 0) return formatted("mesh '{}' has no id", name);
        if (!is_aligned(*mesh->materials(), *mesh->variant_materials())) return "a list is misaligned";
        const std::size_t varied = mesh->variant_materials()->size();
        if (varied != 0 && varied != std::size_t{mesh->materials()->size()} * model.variants()->size()) {
            return formatted("mesh '{}' does not have materials for each variant", name);
        }
    }
    return std::nullopt;
}

Fault find_skin_fault(const fb::Model& model) {
    for (const fb::ModelSkin* skin : *model.skins()) {
        const std::string_view name = text_of(skin->name());
        if (!are_nodes(*skin->joints(), model)) return formatted("skin '{}' has a joint that does not exist", name);
        if (skin->inverse_bind_matrices()->size() != skin->joints()->size()) {
            return formatted("skin '{}' does not have one matrix for each joint", name);
        }
    }
    return std::nullopt;
}

Fault find_scene_fault(const fb::Model& model) {
    for (const fb::ModelLight* light : *model.lights()) {
        if (!are_known(light->kind())) return formatted("light '{}' is of no known kind", text_of(light->name()));
    }
    for (const fb::ModelCamera* camera : *model.cameras()) {
        if (!are_known(camera->projection())) {
            return formatted("camera '{}' has no known projection", text_of(camera->name()));
        }
    }
    for (const fb::ModelClip* clip : *model.clips()) {
        if (clip->id() == 0) return formatted("clip '{}' has no id", text_of(clip->name()));
    }
    for (const fb::ModelScene* scene : *model.scenes()) {
        if (!are_nodes(*scene->roots(), model)) {
            return formatted("scene '{}' has a root that does not exist", text_of(scene->name()));
        }
    }
    if (!is_index(model.default_scene(), model.scenes()->size())) return "its default scene does not exist";
    return std::nullopt;
}

/// Whether the lists and names that the model's objects refer to add up to more than its file. Objects could all share
/// one, and a small file would then take any amount of time and memory to check or to copy.
bool lists_overlap(const fb::Model& model, std::size_t file_size) {
    std::uint64_t total = 0;
    const auto add = [&](const auto*... lists) {
        ((total += lists ? std::uint64_t{lists->size()} * sizeof(*lists->data()) : 0), ...);
    };
    const auto add_names = [&](const auto& names) {
        total += std::uint64_t{names.size()} * sizeof(flatbuffers::uoffset_t);
        for (std::uint32_t index = 0; index < names.size() && total <= file_size; ++index) add(names[index]);
    };
    for (const fb::ModelNode& node : array_of<fb::ModelNode>(*model.nodes())) {
        total += std::uint64_t{node.name().count()} + node.extras().count() +
                 node.morph_weights().count() * sizeof(float) + node.instances().count() * sizeof(Transform);
    }
    for (const fb::ModelMesh* mesh : *model.meshes()) {
        add(mesh->name(), mesh->extras());
        total += (std::uint64_t{mesh->materials()->size()} + mesh->variant_materials()->size()) * sizeof(AssetId);
        add_names(*mesh->morph_target_names());
    }
    for (const fb::ModelSkin* skin : *model.skins()) add(skin->name(), skin->joints());
    for (const fb::ModelScene* scene : *model.scenes()) add(scene->name(), scene->extras(), scene->roots());
    for (const fb::ModelClip* clip : *model.clips()) add(clip->name(), clip->extras());
    for (const fb::ModelLight* light : *model.lights()) add(light->name());
    for (const fb::ModelCamera* camera : *model.cameras()) add(camera->name());
    add_names(*model.variants());
    return total > file_size;
}

template <class T>
std::vector<T> copied(std::span<const T> values) {
    return {values.begin(), values.end()};
}

Node copied(const NodeView& node) {
    return {.name = std::string(node.name),
            .parent = node.parent,
            .transform = node.transform,
            .mesh = node.mesh,
            .skin = node.skin,
            .light = node.light,
            .camera = node.camera,
            .morph_weights = copied(node.morph_weights),
            .instances = copied(node.instances),
            .extras = std::string(node.extras)};
}

ModelMesh copied_mesh(const Model& model, std::size_t index) {
    const ModelMeshView view = model.mesh(index);
    ModelMesh mesh{.name = std::string(view.name),
                   .id = view.id,
                   .materials = copied(view.materials),
                   .extras = std::string(view.extras)};
    for (std::uint32_t variant = 0; !view.variant_materials.empty() && variant < model.variant_count(); ++variant) {
        mesh.variant_materials.push_back(copied(view.materials_in(variant)));
    }
    for (std::size_t target = 0; target < view.morph_target_name_count; ++target) {
        mesh.morph_target_names.emplace_back(model.morph_target_name(index, target));
    }
    return mesh;
}

}  // namespace

Fault find_fault(const fb::Model& model) {
    for (const auto find : {find_node_fault, find_mesh_fault, find_skin_fault, find_scene_fault}) {
        if (Fault fault = find(model)) return fault;
    }
    return std::nullopt;
}

Result<Model> Model::open(SharedBytes bytes) {
    GALLEY_TRY_ASSIGN(const auto record, open_record<fb::Model>(bytes, model_record));
    if (lists_overlap(*record.root, bytes.size())) return damaged(model_record, "its lists overlap");
    if (const Fault fault = find_fault(*record.root)) return damaged(model_record, *fault);
    return Model(std::move(bytes), *record.root);
}

NodeView Model::node(std::size_t index) const {
    const fb::ModelNode& node = at(root_->nodes(), index);
    const auto text = array_of<char>(*root_->node_text());
    return {.name = std::string_view(part(text, node.name())),
            .parent = parents()[index],
            .transform = rest_pose()[index],
            .mesh = node.mesh(),
            .skin = node.skin(),
            .light = node.light(),
            .camera = node.camera(),
            .morph_weights = part(array_of<float>(*root_->morph_weights()), node.morph_weights()),
            .instances = part(array_of<Transform>(*root_->instances()), node.instances()),
            .extras = std::string_view(part(text, node.extras()))};
}

std::span<const std::uint32_t> Model::parents() const {
    return array_of<std::uint32_t>(*root_->parents());
}

std::span<const Transform> Model::rest_pose() const {
    return array_of<Transform>(*root_->rest_pose());
}

std::size_t Model::mesh_count() const {
    return root_->meshes()->size();
}

ModelMeshView Model::mesh(std::size_t index) const {
    const fb::ModelMesh& mesh = at(root_->meshes(), index);
    return {.name = text_of(mesh.name()),
            .id = {mesh.id()},
            .materials = array_of<AssetId>(*mesh.materials()),
            .variant_materials = array_of<AssetId>(*mesh.variant_materials()),
            .morph_target_name_count = mesh.morph_target_names()->size(),
            .extras = text_of(mesh.extras())};
}

std::string_view Model::morph_target_name(std::size_t mesh, std::size_t target) const {
    return at(at(root_->meshes(), mesh).morph_target_names(), target).string_view();
}

std::size_t Model::skin_count() const {
    return root_->skins()->size();
}

SkinView Model::skin(std::size_t index) const {
    const fb::ModelSkin& skin = at(root_->skins(), index);
    return {.name = text_of(skin.name()),
            .joints = array_of<std::uint32_t>(*skin.joints()),
            .inverse_bind_matrices = array_of<glm::mat4>(*skin.inverse_bind_matrices())};
}

std::size_t Model::light_count() const {
    return root_->lights()->size();
}

ModelLightView Model::light(std::size_t index) const {
    const fb::ModelLight& light = at(root_->lights(), index);
    return {.name = text_of(light.name()),
            .light = {.kind = static_cast<LightKind>(light.kind()),
                      .color = loaded(*light.color()),
                      .intensity = light.intensity(),
                      .range_m = light.range_m(),
                      .inner_cone_rad = light.inner_cone_rad(),
                      .outer_cone_rad = light.outer_cone_rad()}};
}

std::size_t Model::camera_count() const {
    return root_->cameras()->size();
}

ModelCameraView Model::camera(std::size_t index) const {
    const fb::ModelCamera& camera = at(root_->cameras(), index);
    return {.name = text_of(camera.name()),
            .camera = {.projection = static_cast<Projection>(camera.projection()),
                       .vertical_fov_rad = camera.vertical_fov_rad(),
                       .half_height_m = camera.half_height_m(),
                       .aspect = camera.aspect(),
                       .near_m = camera.near_m(),
                       .far_m = camera.far_m()}};
}

std::size_t Model::clip_count() const {
    return root_->clips()->size();
}

ModelClipView Model::clip(std::size_t index) const {
    const fb::ModelClip& clip = at(root_->clips(), index);
    return {.name = text_of(clip.name()), .id = {clip.id()}, .extras = text_of(clip.extras())};
}

std::optional<std::uint32_t> Model::find_clip(std::string_view name) const {
    for (std::uint32_t index = 0; index < clip_count(); ++index) {
        if (clip(index).name == name) return index;
    }
    return std::nullopt;
}

std::size_t Model::scene_count() const {
    return root_->scenes()->size();
}

ModelSceneView Model::scene(std::size_t index) const {
    const fb::ModelScene& scene = at(root_->scenes(), index);
    return {.name = text_of(scene.name()),
            .roots = array_of<std::uint32_t>(*scene.roots()),
            .extras = text_of(scene.extras())};
}

std::uint32_t Model::default_scene() const {
    return root_->default_scene();
}

std::vector<std::uint32_t> Model::nodes_in(std::uint32_t scene_index) const {
    const auto parent = parents();
    std::vector<bool> inside(parent.size(), scene_index == no_index);
    if (scene_index != no_index) {
        for (const std::uint32_t root : scene(scene_index).roots) inside[root] = true;
    }
    std::vector<std::uint32_t> nodes;
    for (std::uint32_t node = 0; node < parent.size(); ++node) {
        if (parent[node] != no_index && inside[parent[node]]) inside[node] = true;
        if (inside[node]) nodes.push_back(node);
    }
    return nodes;
}

std::size_t Model::variant_count() const {
    return root_->variants()->size();
}

std::string_view Model::variant(std::size_t index) const {
    return at(root_->variants(), index).string_view();
}

Aabb Model::bounds() const {
    return loaded(*root_->bounds());
}

std::string_view Model::extras() const {
    return text_of(root_->extras());
}

BasicEnvironment<AssetId> Model::environment() const {
    BasicEnvironment<AssetId> environment;
    if (root_->environment_color()) environment.color = loaded(*root_->environment_color());
    if (root_->environment_image() != 0) environment.image = AssetId{root_->environment_image()};
    return environment;
}

std::vector<AssetReference> Model::references() const {
    std::vector<AssetReference> references;
    const auto add = [&](AssetId id, AssetKind kind) {
        if (id) references.push_back({.id = id, .kind = kind});
    };
    for (std::size_t index = 0; index < mesh_count(); ++index) {
        const ModelMeshView view = mesh(index);
        add(view.id, AssetKind::mesh);
        for (const AssetId material : view.materials) add(material, AssetKind::material);
        for (const AssetId material : view.variant_materials) add(material, AssetKind::material);
    }
    for (std::size_t index = 0; index < clip_count(); ++index) add(clip(index).id, AssetKind::clip);
    add({root_->environment_image()}, AssetKind::texture);
    sort_unique(references);
    return references;
}

ModelDescription Model::description() const {
    ModelDescription model{.default_scene = default_scene(),
                           .bounds = bounds(),
                           .extras = std::string(extras()),
                           .environment = environment()};
    for (std::size_t index = 0; index < node_count(); ++index) model.nodes.push_back(copied(node(index)));
    for (std::size_t index = 0; index < mesh_count(); ++index) model.meshes.push_back(copied_mesh(*this, index));
    for (std::size_t index = 0; index < skin_count(); ++index) {
        const auto [name, joints, matrices] = skin(index);
        model.skins.emplace_back(std::string(name), copied(joints), copied(matrices));
    }
    for (std::size_t index = 0; index < light_count(); ++index) {
        model.lights.emplace_back(std::string(light(index).name), light(index).light);
    }
    for (std::size_t index = 0; index < camera_count(); ++index) {
        model.cameras.emplace_back(std::string(camera(index).name), camera(index).camera);
    }
    for (std::size_t index = 0; index < clip_count(); ++index) {
        const auto [name, id, clip_extras] = clip(index);
        model.clips.emplace_back(std::string(name), id, std::string(clip_extras));
    }
    for (std::size_t index = 0; index < scene_count(); ++index) {
        const auto [name, roots, scene_extras] = scene(index);
        model.scenes.emplace_back(std::string(name), copied(roots), std::string(scene_extras));
    }
    for (std::size_t index = 0; index < variant_count(); ++index) model.variants.emplace_back(variant(index));
    return model;
}

}  // namespace galley::format
