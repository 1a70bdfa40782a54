// Change tracking, so that a renderer or a physics world does work only for what has changed.
#pragma once

#include <entt/entity/registry.hpp>

#include <span>
#include <vector>

#include "galley/scene/fields.hpp"

namespace galley::scene {

/// Entities in the order that they were added, each once. It may hold a destroyed one and its successor.
class EntitySet {
public:
    void insert(Entity entity) {
        const std::size_t slot = entt::to_entity(entity);
        if (slot >= latest_.size()) latest_.resize(slot + 1, entt::null);
        if (std::exchange(latest_[slot], entity) != entity) entities_.push_back(entity);
    }

    /// For an entity that is still valid.
    [[nodiscard]] bool contains(Entity entity) const {
        const std::size_t slot = entt::to_entity(entity);
        return slot < latest_.size() && latest_[slot] == entity;
    }

    [[nodiscard]] std::span<const Entity> entities() const { return entities_; }

    void clear() {
        for (const Entity entity : entities_) latest_[entt::to_entity(entity)] = entt::null;
        entities_.clear();
    }

private:
    std::vector<Entity> entities_;
    std::vector<Entity> latest_;
};

/// The entities on which any of the components was added, patched, replaced or removed since `clear`. It starts with
/// all that have one. Any number may watch one registry, which must outlive them.
template <class... Components>
class Changes : public EntitySet {
public:
    explicit Changes(entt::registry& registry) : registry_(registry) { (watch<Components>(), ...); }
    Changes(const Changes&) = delete;
    Changes& operator=(const Changes&) = delete;
    ~Changes() {
        (registry_.on_construct<Components>().disconnect(this), ...);
        (registry_.on_update<Components>().disconnect(this), ...);
        (registry_.on_destroy<Components>().disconnect(this), ...);
    }

private:
    template <class Component>
    void watch() {
        registry_.on_construct<Component>().template connect<&Changes::hear>(*this);
        registry_.on_update<Component>().template connect<&Changes::hear>(*this);
        registry_.on_destroy<Component>().template connect<&Changes::hear>(*this);
        for (const Entity entity : registry_.view<Component>()) insert(entity);
    }

    void hear(entt::registry& /*registry*/, Entity entity) { insert(entity); }

    entt::registry& registry_;
};

}  // namespace galley::scene
