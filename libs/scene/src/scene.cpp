// Scene's entities, their hierarchy and their transforms. persistence.cpp has the rest.
#include "galley/scene/scene.hpp"

#include <algorithm>

#include "animators.hpp"
#include "galley/scene/codes.hpp"
#include "keys.hpp"
#include "loader.hpp"

namespace galley::scene {
namespace {

/// A rotation that was typed by hand may be of any length.
glm::mat4 matrix_of(Transform transform) {
    const float squared_length = glm::dot(transform.rotation, transform.rotation);
    if (std::abs(squared_length - 1) > 1e-5f) transform.rotation = glm::normalize(transform.rotation);
    return transform.matrix();
}

/// Parents first, with no stack: a hierarchy may be as deep as the scene is large.
void for_each_in_subtree(const entt::storage_for_t<Hierarchy>& hierarchy, Entity top, const auto& visit) {
    for (Entity entity = top;;) {
        const Hierarchy* place = &hierarchy.get(entity);
        visit(entity, *place);
        if (place->first_child != entt::null) {
            entity = place->first_child;
            continue;
        }
        while (entity != top && place->next_sibling == entt::null) {
            entity = place->parent;
            place = &hierarchy.get(entity);
        }
        if (entity == top) return;
        entity = place->next_sibling;
    }
}

}  // namespace

Scene::Scene(Library& library)
    : library_(library), hierarchy_(registry_.storage<Hierarchy>()), random_(detail::random_seed()) {
    registry_.on_destroy<Hierarchy>().connect<&Scene::on_destroy>(*this);
    registry_.on_destroy<Instance>().connect<&Scene::on_instance_gone>(*this);
    const auto watch = [this](auto... sinks) { (sinks.template connect<&Scene::on_move>(*this), ...); };
    watch(registry_.on_construct<Transform>(), registry_.on_update<Transform>(), registry_.on_construct<Posed>(),
          registry_.on_update<Posed>(), registry_.on_destroy<Posed>());
}

Scene::~Scene() = default;

Result<Entity> Scene::create(const EntityOptions& options) {
    if (registry_.storage<Entity>().free_list() >= max_entities) {
        return fail(codes::too_large, "a scene holds at most {} entities", max_entities);
    }
    if (options.parent != entt::null && !contains(options.parent)) {
        return fail(codes::bad_entity, "the parent of the new entity is not in the scene");
    }
    if (options.id && (!options.id.is_word() || find(options.id) != entt::null)) {
        return fail(codes::bad_entity, "the entity id '{}' is taken, or is no word", to_string(options.id));
    }
    const Entity entity = registry_.create();
    const EntityId id = options.id ? options.id : EntityId::from_bits(random_());
    hierarchy_.emplace(entity, id);
    if (by_id_) by_id_->insert(id.value, entity);
    if (options.parent != entt::null) link(entity, options.parent);
    registry_.emplace<Transform>(entity, options.transform);
    if (!options.name.empty()) registry_.emplace<Name>(entity, std::string(options.name));
    return entity;
}

void Scene::destroy(Entity entity) {
    if (!contains(entity)) return;
    for (std::vector<Entity> doomed = subtree(entity); !doomed.empty(); doomed.pop_back()) {
        registry_.destroy(doomed.back());
    }
}

Result<> Scene::set_parent(Entity entity, Entity parent) {
    if (!contains(entity) || (parent != entt::null && !contains(parent))) {
        return fail(codes::bad_entity, "the entity or its new parent is not in the scene");
    }
    if (registry_.all_of<Member>(entity)) {
        return fail(codes::bad_entity, "'{}' is a member of an instance; move it in its source", address(entity));
    }
    // An entity with no children can be no other's ancestor, which keeps the building of a long chain linear.
    const bool is_leaf = hierarchy_.get(entity).first_child == entt::null;
    for (Entity above = parent; contains(above); above = is_leaf ? entt::null : hierarchy_.get(above).parent) {
        if (above == entity) return fail(codes::cycle, "'{}' cannot be put below itself", address(entity));
    }
    unlink(entity);
    if (parent != entt::null) link(entity, parent);
    on_move(registry_, entity);
    // This replaces a parent that had gone, and was being kept.
    if (auto* const written = registry_.try_get<detail::AsWritten>(entity)) {
        if (const auto kept = written->value().find(keys::parent)) std::erase(written->unread, kept->index());
    }
    return {};
}

bool Scene::contains(Entity entity) const {
    return entity != entt::null && hierarchy_.contains(entity);
}

std::size_t Scene::size() const {
    return hierarchy_.size();
}

std::vector<Entity> Scene::children(Entity parent) const {
    std::vector<Entity> found;
    if (parent == entt::null) {
        for (const auto [entity, place] : hierarchy_.each()) {
            if (place.parent == entt::null) found.push_back(entity);
        }
    } else if (contains(parent)) {
        for (Entity child = hierarchy_.get(parent).first_child; child != entt::null;
             child = hierarchy_.get(child).next_sibling) {
            found.push_back(child);
        }
    }
    std::ranges::sort(found, {}, [&](Entity entity) { return hierarchy_.get(entity).id; });
    return found;
}

std::vector<Entity> Scene::subtree(Entity top) const {
    std::vector<Entity> found;
    const auto add = [&](Entity entity, const Hierarchy& /*place*/) { found.push_back(entity); };
    if (top == entt::null) {
        for (const Entity root : children()) for_each_in_subtree(hierarchy_, root, add);
    } else if (contains(top)) {
        for_each_in_subtree(hierarchy_, top, add);
    }
    return found;
}

std::string_view Scene::name(Entity entity) const {
    const auto* const found = contains(entity) ? registry_.try_get<Name>(entity) : nullptr;
    return found ? std::string_view(found->text) : "";
}

std::string Scene::address(Entity entity) const {
    if (!contains(entity)) return {};
    const auto* const member = registry_.try_get<Member>(entity);
    if (!member) return to_string(hierarchy_.get(entity).id);
    if (!contains(member->root)) return {};
    const detail::Prefab& prefab = *registry_.get<Instance>(member->root).prefab;
    return to_string(hierarchy_.get(member->root).id) + '/' + prefab.parts[member->index].path;
}

Entity Scene::find(EntityId id) const {
    if (!by_id_) {
        by_id_.emplace().reserve(hierarchy_.size());
        for (const auto [entity, place] : hierarchy_.each()) by_id_->insert(place.id.value, entity);
    }
    return by_id_->find(id.value);
}

Entity Scene::find(std::string_view address) const {
    const std::size_t slash = address.find('/');
    const Entity root = find(EntityId::parse(address.substr(0, slash)).value_or(EntityId()));
    if (slash == std::string_view::npos || root == entt::null) return root;
    const auto* const instance = registry_.try_get<Instance>(root);
    if (!instance) return entt::null;
    const std::uint32_t part = instance->prefab->find(address.substr(slash + 1));
    const Entity member = part == no_index ? entt::null : instance->members[part];
    return contains(member) ? member : entt::null;
}

void Scene::update(float elapsed_s, Diagnostics& diagnostics) {
    for (const Entity orphan : std::exchange(orphans_, {})) {
        if (contains(orphan) && hierarchy_.get(orphan).parent != entt::null &&
            !contains(hierarchy_.get(orphan).parent)) {
            destroy(orphan);
        }
    }
    detail::AssetStore::of(library_).prune();
    follow_reloads(diagnostics);
    detail::advance_animators(*this, elapsed_s, diagnostics);
    update_world_transforms();
}

/// A member's id is above every word, so the scene's own entities come first.
Entity Scene::lowest_id_in(const entt::sparse_set* pool) const {
    Entity lowest = entt::null;
    if (!pool) return lowest;
    for (const Entity entity : *pool) {
        if (!contains(entity)) continue;
        if (lowest == entt::null || hierarchy_.get(entity).id < hierarchy_.get(lowest).id) lowest = entity;
    }
    return lowest;
}

void Scene::link(Entity entity, Entity parent) {
    Hierarchy& place = hierarchy_.get(entity);
    place.parent = parent;
    place.next_sibling = std::exchange(hierarchy_.get(parent).first_child, entity);
    if (place.next_sibling != entt::null) hierarchy_.get(place.next_sibling).previous_sibling = entity;
}

void Scene::unlink(Entity entity) {
    Hierarchy& place = hierarchy_.get(entity);
    if (place.next_sibling != entt::null) hierarchy_.get(place.next_sibling).previous_sibling = place.previous_sibling;
    if (place.previous_sibling != entt::null) {
        hierarchy_.get(place.previous_sibling).next_sibling = place.next_sibling;
    } else if (contains(place.parent)) {
        hierarchy_.get(place.parent).first_child = place.next_sibling;
    }
    place = {.id = place.id, .first_child = place.first_child};
}

/// EnTT does not let a listener destroy other entities, so the children wait for `update`.
void Scene::on_destroy(entt::registry& /*registry*/, Entity entity) {
    unlink(entity);
    const Hierarchy& place = hierarchy_.get(entity);
    if (by_id_) by_id_->erase(place.id.value, entity);
    for (Entity child = place.first_child; child != entt::null; child = hierarchy_.get(child).next_sibling) {
        orphans_.push_back(child);
    }
}

void Scene::on_instance_gone(entt::registry& registry, Entity root) {
    instance_bytes_ -= registry.get<Instance>(root).prefab->bytes;
}

void Scene::on_move(entt::registry& /*registry*/, Entity entity) {
    if (!all_moved_) moved_.insert(entity);
}

void Scene::update_world_transforms() {
    const auto& transforms = registry_.storage<Transform>();
    const auto& poses = registry_.storage<Posed>();
    auto& worlds = registry_.storage<WorldTransform>();
    const auto place_in_world = [&](Entity entity, const Hierarchy& place) {
        const Transform own = transforms.contains(entity) ? transforms.get(entity) : Transform();
        glm::mat4 matrix = matrix_of(poses.contains(entity) ? poses.get(entity).transform : own);
        if (place.parent != entt::null) matrix = worlds.get(place.parent).matrix * matrix;
        if (!worlds.contains(entity)) {
            worlds.emplace(entity, matrix);
        } else if (worlds.get(entity).matrix != matrix) {
            worlds.patch(entity, [&](WorldTransform& world) { world.matrix = matrix; });
        }
    };
    const auto is_topmost = [&](Entity entity) {
        do {
            entity = hierarchy_.get(entity).parent;
        } while (entity != entt::null && !moved_.contains(entity));
        return entity == entt::null;
    };
    if (std::exchange(all_moved_, false)) {
        worlds.reserve(hierarchy_.size());
        for (const auto [entity, place] : hierarchy_.reach()) {
            if (place.parent == entt::null) for_each_in_subtree(hierarchy_, entity, place_in_world);
        }
    } else {
        for (const Entity entity : moved_.entities()) {
            if (contains(entity) && is_topmost(entity)) for_each_in_subtree(hierarchy_, entity, place_in_world);
        }
    }
    moved_.clear();
}

}  // namespace galley::scene
