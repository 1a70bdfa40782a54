// A scene is an EnTT registry whose entities have stable ids and a hierarchy, and can be saved and restored.
//
//     scene::Library library(server);
//     scene::Scene level(library);
//     GALLEY_TRY(level.load("levels/Hall.gscene", diagnostics));
//     while (playing) {
//         server.update();
//         level.update(seconds, diagnostics);
//     }
//
// Components hold handles, so adding one acquires its assets and removing it releases them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "galley/format/hash_index.hpp"
#include "galley/scene/changes.hpp"
#include "galley/scene/library.hpp"

namespace galley::scene {

namespace detail {
class Loader;
struct SnapshotData;
using EntityIndex = format::HashIndex<Entity, entt::null>;
}  // namespace detail

/// All that an entt::registry can number.
inline constexpr std::size_t max_entities = entt::entt_traits<Entity>::entity_mask;

/// Each instance has its own copy of its source's names and components. Past about this much in one scene, they are
/// refused before any is made.
inline constexpr std::uint64_t max_instance_bytes = std::uint64_t{2} << 30U;

struct EntityOptions {
    std::string_view name{};
    Entity parent = entt::null;
    Transform transform{};
    /// A word. By default it is random, so that what two people add to one file merges.
    EntityId id{};
};

/// What a saved file's assets block lists.
enum class Scope : std::uint8_t {
    /// What the entities refer to, overrides included, and Scene::listed.
    scene,
    /// That, and all that the library holds but for hidden assets.
    held,
};

/// A scene and its assets at one moment. It holds those assets. Cheap to copy.
using Snapshot = std::shared_ptr<const detail::SnapshotData>;

class Scene {
public:
    explicit Scene(Library& library);
    Scene(const Scene&) = delete;
    Scene& operator=(const Scene&) = delete;
    ~Scene();

    /// For components. Entities that are created on it directly are no part of the scene, and are not saved. Destroying
    /// one directly leaves its descendants to the next `update`.
    [[nodiscard]] auto& registry(this auto& self) { return self.registry_; }
    [[nodiscard]] Library& library() const { return library_; }

    [[nodiscard]] Result<Entity> create(const EntityOptions& options = {});
    /// With all below it. For a member, that is an override.
    void destroy(Entity entity);
    /// Keeps the local transform. A null parent makes a root. A member stays where its source has it.
    [[nodiscard]] Result<> set_parent(Entity entity, Entity parent);

    /// Waits for a model, prefab or scene, and puts it below a new entity. With a source that cannot be loaded it fails
    /// and adds nothing; what fails inside a prefab is among `diagnostics`.
    [[nodiscard]] Result<Entity> instantiate(const runtime::AnyHandle& source, Diagnostics& diagnostics,
                                             const EntityOptions& options = {}, std::string_view variant = {});
    /// Gives an instance another of its model's material variants, or with an empty name none. Its overrides stay.
    /// This sets every registered component in the scene anew, as following a reload does.
    [[nodiscard]] Result<> set_variant(Entity instance, std::string_view variant, Diagnostics& diagnostics);
    /// Takes back the overrides of a member's name and components.
    void revert(Entity member);

    [[nodiscard]] bool contains(Entity entity) const;
    [[nodiscard]] std::size_t size() const;
    /// Sorted by id. Those of null are the roots.
    [[nodiscard]] std::vector<Entity> children(Entity parent = entt::null) const;
    /// The entity and all below it, parents first. That of null is the whole scene.
    [[nodiscard]] std::vector<Entity> subtree(Entity top = entt::null) const;
    [[nodiscard]] std::string_view name(Entity entity) const;
    /// How files refer to it: its id; or for a member its instance's id and its path, as in `gate/Door/Handle`.
    [[nodiscard]] std::string address(Entity entity) const;
    /// These give null if there is none.
    [[nodiscard]] Entity find(EntityId id) const;
    [[nodiscard]] Entity find(std::string_view address) const;

    /// Of the entities with this component, the one with the lowest id: the scene's camera or environment.
    template <class Component>
    [[nodiscard]] Entity first_with() const {
        return lowest_id_in(registry_.storage<Component>());
    }

    /// Each handle that the entity holds: in its registered components, in those kept unread, and as an instance.
    void for_each_reference(Entity entity, const std::function<void(const runtime::AnyHandle&)>& visit) const;

    /// What the entity's text had that could not be read, and is kept for saving: "Door", "LightSource.flicker".
    [[nodiscard]] std::vector<std::string> unread(Entity entity) const;

    /// The assets that the loaded file lists though nothing in it refers to them. They are saved with the scene.
    [[nodiscard]] auto& listed(this auto& self) { return self.listed_; }

    /// Follows models and prefabs that have been reloaded, advances animators, and brings the WorldTransform of what
    /// has moved up to date. Following a reload sets every registered component anew, as saving and loading would.
    void update(float elapsed_s, Diagnostics& diagnostics);

    /// Makes this the file's scene, and waits for its assets. An entity whose id is in both keeps its Entity, and its
    /// unregistered components. Each thing that fails is an error among `diagnostics`, and any makes the result
    /// codes::incomplete: the rest is then loaded, and a save loses nothing.
    [[nodiscard]] Result<> load(const format::Scene& file, Diagnostics& diagnostics, LoadMode mode = LoadMode::create);
    /// The same for a cooked scene. If that cannot be read, this one is left as it was.
    [[nodiscard]] Result<> load(std::string_view cooked_name, Diagnostics& diagnostics,
                                LoadMode mode = LoadMode::create);

    /// For write_scene_file. Fails with codes::unsavable if an asset has neither a name nor a recipe.
    [[nodiscard]] Result<format::Scene> save(Scope scope = Scope::scene) const;
    /// A prefab of these entities and all below them, whose assets block lists just what they refer to.
    [[nodiscard]] Result<format::Scene> save(std::span<const Entity> chosen) const;

    /// Restoring brings back the entities, what the library held, and the contents of assets made in code; it releases
    /// what has been held since. Entities and assets keep their handles, as in `load`. Use it any number of times.
    [[nodiscard]] Result<Snapshot> snapshot() const;
    [[nodiscard]] Result<> restore(const Snapshot& snapshot, Diagnostics& diagnostics);

private:
    friend class detail::Loader;

    [[nodiscard]] Entity lowest_id_in(const entt::sparse_set* pool) const;
    void link(Entity entity, Entity parent);
    void unlink(Entity entity);
    void on_destroy(entt::registry& registry, Entity entity);
    void on_instance_gone(entt::registry& registry, Entity root);
    void on_move(entt::registry& registry, Entity entity);
    [[nodiscard]] Result<> expand_again(Diagnostics& diagnostics);
    void follow_reloads(Diagnostics& diagnostics);
    void update_world_transforms();

    Library& library_;
    entt::registry registry_;
    entt::storage_for_t<Hierarchy>& hierarchy_;
    std::vector<runtime::AnyHandle> listed_;
    /// Those that the instances use, each once.
    std::unordered_map<const detail::Prefab*, std::weak_ptr<const detail::Prefab>> prefabs_;
    std::uint64_t instance_bytes_ = 0;
    /// Made when it is first needed, so that a game that never looks an id up does not pay for it.
    mutable std::optional<detail::EntityIndex> by_id_;
    std::mt19937_64 random_;
    EntitySet moved_;
    bool all_moved_ = false;
    /// The children of entities that were destroyed on the registry.
    std::vector<Entity> orphans_;
};

}  // namespace galley::scene
