// The built-in components. Those with a `list_fields` are registered just as a game's own are, and are saved. Change
// one through the registry's `patch` or `replace`, so that what follows the scene hears of it.
#pragma once

#include <entt/entity/entity.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "galley/animation/rig.hpp"
#include "galley/core/camera.hpp"
#include "galley/core/light.hpp"
#include "galley/format/scene.hpp"
#include "galley/runtime/assets.hpp"
#include "galley/scene/fields.hpp"

namespace galley::scene {

using format::EntityId;

/// An entity with no name has none of these.
struct Name {
    std::string text{};
};

/// Every entity has a galley::Transform, relative to its parent.
void list_fields(Fields& fields, Transform& transform);

/// A galley::Camera is a component too.
void list_fields(Fields& fields, Camera& camera);

struct MeshRenderer {
    runtime::Handle<runtime::Mesh> mesh{};
    /// For each primitive. One that is null or left out is glTF's default.
    std::vector<runtime::Handle<runtime::Material>> materials{};
    bool visible = true;
    bool casts_shadow = true;
};
void list_fields(Fields& fields, MeshRenderer& renderer);

/// The entity's mesh is drawn once at each of these, relative to the entity, and not at the entity itself.
struct Copies {
    std::vector<Transform> transforms{};
};
void list_fields(Fields& fields, Copies& copies);

/// The entity's mesh is placed by these joints alone.
struct Skeleton {
    std::vector<Entity> joints{};
    std::vector<glm::mat4> inverse_bind_matrices{};
};
void list_fields(Fields& fields, Skeleton& skeleton);

struct MorphWeights {
    std::vector<float> weights{};
};
void list_fields(Fields& fields, MorphWeights& morph);

struct LightSource {
    Light light{};
    bool casts_shadow = true;
};
void list_fields(Fields& fields, LightSource& source);

/// Plays a clip on the instance of a model that is on the same entity. It poses the members through Posed and
/// PosedWeights, so playing changes nothing that is saved but `time_s`.
struct Animator {
    runtime::Handle<runtime::Clip> clip{};
    float time_s = 0;
    /// Zero pauses.
    float speed = 1;
    bool loop = true;
};
void list_fields(Fields& fields, Animator& animator);

/// The light from far away, and the background. Of several, the one with the lowest id counts.
struct Environment {
    /// Equirectangular. With none, the sky is the procedural one that the colours describe, as linear luminances.
    runtime::Handle<runtime::Texture> image{};
    glm::vec3 zenith{0.3f, 0.45f, 0.8f};
    glm::vec3 horizon{0.85f, 0.85f, 0.85f};
    glm::vec3 ground{0.17f, 0.165f, 0.16f};
    glm::vec3 glow{1.2f, 1.05f, 0.8f};
    glm::vec3 toward_sun{-0.45f, 0.7f, 0.55f};
    /// Both multiply the image or the sky.
    float intensity = 1;
    glm::vec3 tint{1.0f};
    /// About +Y.
    float rotation_rad = 0;
};
void list_fields(Fields& fields, Environment& environment);

/// A model node's `extras`, as JSON.
struct Extras {
    std::string json{};
};
void list_fields(Fields& fields, Extras& extras);

// The scene keeps the rest. Read them, and leave their writing to it.

/// Every entity has one. Siblings have no order that lasts.
struct Hierarchy {
    EntityId id{};
    Entity parent = entt::null;
    Entity first_child = entt::null;
    Entity next_sibling = entt::null;
    Entity previous_sibling = entt::null;
};

/// As of the last Scene::update.
struct WorldTransform {
    glm::mat4 matrix{1.0f};
};

/// What an animator has put in place of the entity's Transform and MorphWeights.
struct Posed {
    Transform transform{};
};
struct PosedWeights {
    std::vector<float> weights{};
};

namespace detail {
struct Prefab;
}

/// The root of an instance of a model, prefab or scene. What that holds is below it, as members. A file has only the
/// source and how the members differ from it.
struct Instance {
    runtime::AnyHandle source{};
    /// One of a model's material variants, or empty.
    std::string variant{};
    /// Those of nested instances included. One that was destroyed stays here, no longer valid.
    std::vector<Entity> members{};
    std::shared_ptr<const detail::Prefab> prefab{};
};

struct Member {
    /// The entity with the Instance.
    Entity root = entt::null;
    std::uint32_t index = 0;
};

/// On the root of a model's instance, nested or not.
struct ModelNodes {
    runtime::Handle<runtime::Model> model{};
    std::shared_ptr<const animation::Rig> rig{};
    /// For each of the model's nodes.
    std::vector<Entity> entities{};
};

/// On the root of an instance, nested or not, whose source could not be loaded.
struct Missing {};

}  // namespace galley::scene
