// From a file to entities. Opening a level, following a reload, restoring a snapshot and building a prefab all come
// here.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "prefab.hpp"

namespace galley::scene::detail {

/// On a member that has overrides, and on any entity of whose text something was not read.
struct AsWritten : Fragment {};

/// For one use.
class Loader {
public:
    Loader(Scene& scene, Diagnostics& diagnostics, Refresh refresh);

    /// `assets` has a handle for each of the file's. A failure leaves the scene as it was; what fails in the file is
    /// only among the diagnostics.
    [[nodiscard]] Result<> load(const format::Scene& file, std::vector<AnyHandle> assets);

    [[nodiscard]] Result<Entity> instantiate(const AnyHandle& source, std::string_view variant,
                                             const EntityOptions& options);

    /// Gives a member the name and components that its prefab has for it.
    void reset_member(Entity member);

    /// Those that the file's instances use.
    [[nodiscard]] const std::set<std::shared_ptr<const Prefab>>& prefabs() const { return prefabs_; }
    /// The first cycle or limit that kept an instance empty.
    [[nodiscard]] const std::optional<Error>& refusal() const { return refusal_; }

private:
    /// A component type, and where this scene keeps it.
    struct Pool {
        const ComponentType* type = nullptr;
        entt::sparse_set* storage = nullptr;
        bool has_entities = false;
    };
    /// What a key of the file means, kept so that no name is compared twice.
    struct Key {
        enum class Role : std::uint8_t { unseen, component, name, parent, unregistered, other };

        /// In an entity, and its pool if it is a component.
        Role role = Role::unseen;
        const Pool* pool = nullptr;
        /// In the component that last had it; null if that has no such field.
        const Pool* field_of = nullptr;
        const Field* field = nullptr;
    };
    struct Placed {
        std::uint32_t index = 0;
        Instance instance{};
    };

    void use(const std::shared_ptr<const Prefab>& prefab);
    [[nodiscard]] std::vector<Placed> find_instances();
    [[nodiscard]] Result<> check_bytes(std::span<const Placed> instances) const;
    [[nodiscard]] Result<> build_prefabs(std::span<Placed> instances);
    void clear_scene();
    void strip(Entity entity);
    [[nodiscard]] Entity make_entity(EntityId id, Entity parent);
    void destroy_unused();
    void expand(Entity root, Instance instance);
    void copy_components(const Prefab& prefab, Entity from, Entity to, const Instance& instance);

    void read_entity(Entity entity, const Value& object);
    void read_parent(Entity entity, const Value& object, const Value& parent);
    void read_component(Entity entity, const Value& object, const Value& component, const Pool& pool);
    void apply_overrides(Entity root, const Value& object);
    void remove_members(Entity root, const Value& object);
    AsWritten& as_written(Entity entity, const Value& object);
    void complain(Entity entity, const Error& error);
    [[nodiscard]] Key key_of(std::string_view text) const;
    [[nodiscard]] const Field* field_of(const Pool& pool, const Value& member);

    Scene& scene_;
    entt::registry& registry_;
    entt::storage_for_t<Hierarchy>& hierarchy_;
    entt::storage_for_t<Name>& names_;
    Diagnostics& diagnostics_;
    Refresh refresh_;
    std::vector<Pool> pools_;
    std::set<std::shared_ptr<const Prefab>> prefabs_;
    std::optional<Error> refusal_;

    const format::Scene* file_ = nullptr;
    std::vector<AnyHandle> assets_;
    std::vector<std::uint8_t> asset_is_used_;
    Targets targets_;
    /// By their indices in the file.
    std::vector<Key> keys_;
    /// Entities of the old scene, stripped, that the new one may take.
    std::unordered_map<EntityId, Entity> reusable_;
    std::set<std::string> unknown_names_;
};

}  // namespace galley::scene::detail
