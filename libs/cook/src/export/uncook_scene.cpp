// A scene as one model. Loading has already put prefabs, instances and overrides in place, so each entity is a node.
#include <algorithm>
#include <map>

#include "export/uncook.hpp"
#include "galley/animation/decode_clip.hpp"
#include "galley/cook/export_codes.hpp"
#include "galley/runtime/codes.hpp"
#include "galley/scene/codes.hpp"
#include "galley/scene/scene.hpp"

namespace galley::cook {
namespace {

using scene::Entity;

/// The procedural sky's luminance, roughly averaged over all directions.
glm::vec3 mean_of_sky(const scene::Environment& sky) {
    return 0.25f * (sky.zenith + sky.horizon) + 0.5f * sky.ground;
}

bool is_uniform(const scene::Environment& sky) {
    return sky.zenith == sky.horizon && sky.horizon == sky.ground && sky.glow == glm::vec3(0.0f);
}

class SceneUncooker {
public:
    SceneUncooker(const scene::Scene& scene, Uncooker& out)
        : scene_(scene), out_(out), model_(out.model()), entities_(scene.subtree()) {
        for (const Entity entity : entities_) {
            nodes_.emplace(entity, static_cast<std::uint32_t>(nodes_.size()));
            const auto* const instance = find<scene::ModelNodes>(entity);
            if (instance && instance->model.get()) learn_labels(*instance->model.get());
        }
    }

    Result<> run() {
        for (const Entity entity : entities_) GALLEY_TRY(about(entity, add_node(entity)));
        for (const Entity entity : entities_) GALLEY_TRY(about(entity, add_clip(entity)));
        add_environment();
        for (const auto& [what, loss] : losses_) {
            warn(out_.diagnostics(), codes::export_dropped, "entity {}{}: {}", scene_.address(loss.first),
                 loss.count > 1 ? formatted(" and {} more", loss.count - 1) : "", what);
        }
        return out_.finish();
    }

private:
    struct Loss {
        Entity first = entt::null;
        std::size_t count = 0;
    };

    template <class Component>
    [[nodiscard]] const Component* find(Entity entity) const {
        return scene_.registry().try_get<Component>(entity);
    }

    [[nodiscard]] std::uint32_t node_of(Entity entity) const {
        const auto found = nodes_.find(entity);
        return found == nodes_.end() ? no_index : found->second;
    }

    [[nodiscard]] Result<> about(Entity entity, Result<> result) const {
        return result ? result : within("entity " + scene_.address(entity), std::move(result));
    }

    void lose(Entity entity, const std::string& what) { ++losses_.try_emplace(what, entity).first->second.count; }

    /// A mesh asset has no names of its own.
    void learn_labels(const runtime::Model& model) {
        for (std::size_t index = 0; index < model.meshes.size(); ++index) {
            const auto [entry, is_new] = labels_.try_emplace(model.data.mesh(index).id);
            if (is_new) entry->second = labels_of(model.data, index);
        }
    }

    Result<> add_node(Entity entity) {
        Node node{.name = std::string(scene_.name(entity)), .parent = node_of(find<scene::Hierarchy>(entity)->parent)};
        if (const auto* const transform = find<Transform>(entity)) node.transform = *transform;
        if (const auto* const extras = find<scene::Extras>(entity)) node.extras = extras->json;
        if (const auto* const renderer = find<scene::MeshRenderer>(entity)) GALLEY_TRY(draw(entity, *renderer, node));
        if (const auto* const source = find<scene::LightSource>(entity)) {
            if (!source->casts_shadow) lose(entity, "the file cannot say that its light casts no shadow");
            node.light = static_cast<std::uint32_t>(model_.lights.size());
            model_.lights.push_back({.name = node.name, .light = source->light});
        }
        if (const auto* const camera = find<Camera>(entity)) add_camera(entity, *camera, node);
        model_.nodes.push_back(std::move(node));
        return {};
    }

    void add_camera(Entity entity, const Camera& camera, Node& node) {
        if (out_.format() == ExportFormat::luscn && entity != main_camera_) {
            lose(entity, "its camera was left out: LUSCN holds only the scene's first");
            return;
        }
        node.camera = static_cast<std::uint32_t>(model_.cameras.size());
        model_.cameras.push_back({.name = node.name, .camera = camera});
    }

    Result<> draw(Entity entity, const scene::MeshRenderer& renderer, Node& node) {
        if (!renderer.mesh.get()) return {};
        if (!renderer.visible) {
            lose(entity, "its mesh is hidden, and was left out");
            return {};
        }
        if (!renderer.casts_shadow) lose(entity, "the file cannot say that its mesh casts no shadow");
        node.mesh = mesh_of(renderer);
        if (const auto* const copies = find<scene::Copies>(entity)) node.instances = copies->transforms;
        if (const auto* const morph = find<scene::MorphWeights>(entity)) node.morph_weights = morph->weights;
        const auto* const skeleton = find<scene::Skeleton>(entity);
        if (const std::uint32_t joints = renderer.mesh->data.joint_count(); skeleton && joints > 0) {
            GALLEY_TRY_ASSIGN(node.skin, skin_of(*skeleton, joints));
        }
        out_.fit_to_mesh(node);
        return {};
    }

    std::uint32_t mesh_of(const scene::MeshRenderer& renderer) {
        runtime::ModelMesh bound{.mesh = renderer.mesh.get()};
        for (const auto& material : renderer.materials) bound.all_materials.push_back(material.get());
        bound.all_materials.resize(bound.mesh->data.primitives().size());
        const auto [entry, is_new] = meshes_.try_emplace({bound.mesh, bound.all_materials});
        if (is_new) {
            const auto labels = labels_.try_emplace(renderer.mesh.id(), renderer.mesh.name()).first;
            entry->second = out_.add_mesh(bound, labels->second);
        }
        return entry->second;
    }

    Result<std::uint32_t> skin_of(const scene::Skeleton& skeleton, std::uint32_t joints_needed) {
        Skin skin{.inverse_bind_matrices = skeleton.inverse_bind_matrices};
        for (const Entity joint : skeleton.joints) skin.joints.push_back(node_of(joint));
        if (skin.joints.size() < joints_needed || std::ranges::contains(skin.joints, no_index)) {
            return fail(galley::codes::asset_mismatch, "its skeleton lacks a joint of its mesh; put the joint back");
        }
        skin.inverse_bind_matrices.resize(skin.joints.size(), glm::mat4(1.0f));
        // The meshes of one character follow each other, and share their skin.
        if (model_.skins.empty() || model_.skins.back() != skin) model_.skins.push_back(std::move(skin));
        return static_cast<std::uint32_t>(model_.skins.size() - 1);
    }

    Result<> add_clip(Entity entity) {
        const auto* const animator = find<scene::Animator>(entity);
        const auto* const instance = find<scene::ModelNodes>(entity);
        const bool plays =
            animator != nullptr && animator->clip.get() != nullptr && instance != nullptr && instance->rig != nullptr;
        if (instance && instance->model.get() && instance->model->clips.size() > (plays ? 1 : 0)) {
            lose(entity, "its model's clips were left out, but for any that it plays; export the model for them all");
        }
        if (!plays) return {};
        if (animator->time_s != 0 || animator->speed != 1 || !animator->loop) {
            lose(entity, "its clip was written without the animator's time, speed and looping");
        }

        GALLEY_TRY_ASSIGN(KeyframeClip clip, animation::decode_clip(*instance->rig, animator->clip->data));
        const std::string asset = animator->clip.name();
        clip.name = formatted("{}/{}", scene_.address(entity), asset.substr(asset.rfind('/') + 1));
        for (KeyframeChannel& channel : clip.channels) channel.node = node_of(instance->entities[channel.node]);
        out_.add_clip(std::move(clip));
        return {};
    }

    void add_environment() {
        const Entity entity = scene_.first_with<scene::Environment>();
        if (entity == entt::null) return;
        const scene::Environment& sky = *find<scene::Environment>(entity);
        if (out_.format() == ExportFormat::luscn && !sky.image && !is_uniform(sky)) {
            lose(entity, "its procedural sky became one of a single colour");
        }
        if (out_.format() == ExportFormat::luscn && sky.image && sky.rotation_rad != 0) {
            lose(entity, "its environment was written without its rotation");
        }
        const glm::vec3 color = sky.intensity * sky.tint;
        if (sky.image) {
            out_.set_environment({.color = color, .image = sky.image.id()});
        } else {
            out_.set_environment({.color = color * mean_of_sky(sky)});
        }
    }

    const scene::Scene& scene_;
    Uncooker& out_;
    interchange::SourceModel& model_;
    /// In the order of the nodes.
    std::vector<Entity> entities_;
    Entity main_camera_ = scene_.first_with<Camera>();
    std::unordered_map<Entity, std::uint32_t> nodes_;
    std::unordered_map<AssetId, interchange::SourceMesh> labels_;
    std::map<std::pair<const runtime::Mesh*, std::vector<const runtime::Material*>>, std::uint32_t> meshes_;
    /// Each kind is told once, however many entities it touches.
    std::map<std::string, Loss> losses_;
};

}  // namespace

Result<> uncook_scene(runtime::Server& server, std::string_view name, Uncooker& out) {
    scene::Library library(server);
    scene::Scene scene(library);
    GALLEY_TRY(scene.load(name, out.diagnostics()));
    // The loader keeps a game's own components, to save them again. An export has no place for them.
    for (Diagnostic& told : out.diagnostics()) {
        if (told.code != scene::codes::unknown) continue;
        told.code = codes::export_dropped;
        told.message = told.message.substr(0, told.message.rfind(';')) + ", and was left out";
    }
    return SceneUncooker(scene, out).run();
}

}  // namespace galley::cook
