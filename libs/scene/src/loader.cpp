#include "loader.hpp"

#include <algorithm>
#include <unordered_set>

#include "animators.hpp"
#include "galley/scene/codes.hpp"
#include "keys.hpp"
#include "prefab_size.hpp"

// NOLINTBEGIN(misc-no-recursion): a load builds prefabs, which load; prefab_of bounds the depth
namespace galley::scene::detail {
namespace {

std::unexpected<Error> too_many_entities(std::size_t count) {
    return fail(codes::too_large, "there would be {} entities, and a scene holds {}", count, max_entities);
}

std::string_view text_of(const std::optional<Value>& value) {
    return value && value->kind() == ValueKind::text ? value->text() : "";
}

void for_each_override(const Value& entity, const auto& visit) {
    const std::optional<Value> overrides = entity.find(keys::overrides);
    if (!overrides || overrides->kind() != ValueKind::object) return;
    for (const Value& target : *overrides) visit(target);
}

}  // namespace

Loader::Loader(Scene& scene, Diagnostics& diagnostics, Refresh refresh)
    : scene_(scene),
      registry_(scene.registry()),
      hierarchy_(registry_.storage<Hierarchy>()),
      names_(registry_.storage<Name>()),
      diagnostics_(diagnostics),
      refresh_(refresh) {
    for (const ComponentType& type : scene.library().components()) {
        pools_.push_back(
            {.type = &type, .storage = &type.pool(registry_), .has_entities = holds(type.type, TypeKind::entity)});
    }
    targets_.entity = [this](std::string_view address) { return scene_.find(address); };
}

Result<> Loader::load(const format::Scene& file, std::vector<AnyHandle> assets) {
    const std::span<const format::SceneEntity> stored = file.entities();
    const std::size_t others = registry_.storage<Entity>().free_list() - hierarchy_.size();
    if (others + stored.size() > max_entities) return too_many_entities(others + stored.size());
    file_ = &file;
    assets_ = std::move(assets);
    asset_is_used_.resize(assets_.size());
    targets_.assets = assets_;
    targets_.used = asset_is_used_;
    keys_.resize(file.values()->keys.size());

    // While the old instances still hold their prefabs, so that those are not built again.
    std::vector<Placed> instances = find_instances();
    clear_scene();

    // Every entity comes before any component, which may refer to any of them.
    hierarchy_.reserve(stored.size());
    names_.reserve(stored.size());
    registry_.storage<Entity>().reserve(stored.size());
    auto& transforms = registry_.storage<Transform>();
    transforms.reserve(stored.size());
    std::vector<Entity> entities;
    entities.reserve(stored.size());
    for (const format::SceneEntity& entity : stored) {
        entities.push_back(make_entity(entity.id, entity.parent == no_index ? entt::null : entities[entity.parent]));
    }
    for (Placed& placed : instances) expand(entities[placed.index], std::move(placed.instance));
    destroy_unused();
    for (const Placed& placed : instances) {
        apply_overrides(entities[placed.index], file.value(stored[placed.index].value));
    }
    for (const Placed& placed : instances) {
        remove_members(entities[placed.index], file.value(stored[placed.index].value));
    }
    for (std::size_t index = 0; index < stored.size(); ++index) {
        read_entity(entities[index], file.value(stored[index].value));
        if (!transforms.contains(entities[index])) transforms.emplace(entities[index]);
    }

    for (const format::SceneAsset& asset : file.assets()) {
        if (asset.recipe == no_index) continue;
        for_each_asset(file.value(asset.recipe), [&](std::uint32_t index) { asset_is_used_[index] = 1; });
    }
    scene_.listed_.clear();
    for (std::size_t index = 0; index < assets_.size(); ++index) {
        if (asset_is_used_[index] == 0) scene_.listed_.push_back(assets_[index]);
    }
    return {};
}

Result<Entity> Loader::instantiate(const AnyHandle& source, std::string_view variant, const EntityOptions& options) {
    const std::shared_ptr<const Prefab> prefab = prefab_of(scene_.library(), source, variant, refresh_);
    if (prefab->error) return std::unexpected(*prefab->error);
    const std::size_t count = registry_.storage<Entity>().free_list() + 1 + prefab->parts.size();
    if (count > max_entities) return too_many_entities(count);
    GALLEY_TRY(check_instance_bytes(scene_.instance_bytes_ + prefab->bytes));
    GALLEY_TRY_ASSIGN(const Entity root, scene_.create(options));
    use(prefab);
    expand(root, {.source = source, .variant = std::string(variant), .prefab = prefab});
    return root;
}

void Loader::reset_member(Entity member) {
    const auto [root, index] = registry_.get<Member>(member);
    const auto& instance = registry_.get<Instance>(root);
    for (const Pool& pool : pools_) pool.storage->remove(member);
    registry_.remove<Name, AsWritten, ModelNodes, Missing>(member);
    copy_components(*instance.prefab, instance.prefab->parts[index].entity, member, instance);
}

/// What a prefab has to report is said once, however many instances it has.
void Loader::use(const std::shared_ptr<const Prefab>& prefab) {
    if (!prefabs_.insert(prefab).second) return;
    const Diagnostics& said = prefab->diagnostics;
    // Two prefabs may both hold a third.
    const bool said_before = !said.empty() && std::ranges::contains_subrange(diagnostics_, said);
    if (!said_before) diagnostics_.append_range(said);
    // A source that failed to load was reported with the other assets.
    if (!prefab->error || prefab->sources.front().bytes.empty()) return;
    report(diagnostics_, Severity::error, *prefab->error);
    if (!refusal_) refusal_ = prefab->error;
}

std::vector<Loader::Placed> Loader::find_instances() {
    std::vector<Placed> instances;
    const std::shared_ptr<const format::Values> values = file_->values();
    if (std::ranges::none_of(values->keys, [&](auto key) { return (*values)[key] == keys::instance; })) {
        return instances;
    }

    for (std::uint32_t index = 0; index < file_->entities().size(); ++index) {
        const Value object = file_->value(file_->entities()[index].value);
        const std::optional<Value> source = object.find(keys::instance);
        if (!source || source->kind() != ValueKind::asset) continue;
        instances.push_back({.index = index,
                             .instance = {.source = targets_.asset(source->asset()),
                                          .variant = std::string(text_of(object.find(keys::variant)))}});
    }
    const Result<> built = check_bytes(instances).and_then([&] { return build_prefabs(instances); });
    if (built) return instances;

    // They all stay empty, and keep their overrides.
    const auto empty = std::make_shared<Prefab>(scene_.library());
    refusal_ = empty->error = built.error();
    report(diagnostics_, Severity::error, built.error());
    for (Placed& placed : instances) placed.instance.prefab = empty;
    return instances;
}

Result<> Loader::check_bytes(std::span<const Placed> instances) const {
    AssetStore& store = AssetStore::of(scene_.library());
    // A prefab was measured before it came here.
    if (!store.building.empty()) return {};
    PrefabSizes sizes(store.server);
    std::uint64_t total = 0;
    for (const Placed& placed : instances) {
        // A source that is too large by itself is refused alone.
        const std::uint64_t bytes = sizes.of(placed.instance.source).bytes;
        if (bytes <= max_instance_bytes) total += bytes;
    }
    return check_instance_bytes(total);
}

Result<> Loader::build_prefabs(std::span<Placed> instances) {
    std::size_t count = registry_.storage<Entity>().free_list() - hierarchy_.size() + file_->entities().size();
    for (auto& [index, instance] : instances) {
        // Past the limit all will stay empty, so no more are built; those that have been still count.
        const auto& built = AssetStore::of(scene_.library()).prefabs;
        if (count > max_entities && !built.contains({instance.source.weak(), instance.variant})) continue;
        instance.prefab = prefab_of(scene_.library(), instance.source, instance.variant, refresh_);
        use(instance.prefab);
        count += instance.prefab->parts.size();
    }
    if (count > max_entities) return too_many_entities(count);
    return {};
}

/// Leaves bare the entities that the file may have again, and destroys the others.
void Loader::clear_scene() {
    scene_.all_moved_ = true;
    scene_.by_id_.reset();
    scene_.orphans_.clear();
    scene_.prefabs_.clear();
    if (hierarchy_.empty()) return;

    std::unordered_set<EntityId> coming;
    for (const format::SceneEntity& entity : file_->entities()) coming.insert(entity.id);
    std::vector<Entity> going;
    for (auto [entity, place] : hierarchy_.each()) {
        const auto* const member = registry_.try_get<Member>(entity);
        const Entity owner = member ? member->root : entity;
        const bool may_stay = hierarchy_.contains(owner) && coming.contains(hierarchy_.get(owner).id);
        if (!may_stay || !reusable_.emplace(place.id, entity).second) going.push_back(entity);
        place = {.id = place.id};
    }
    registry_.destroy(going.begin(), going.end());
    for (const auto& [id, entity] : reusable_) strip(entity);
}

void Loader::strip(Entity entity) {
    for (const Pool& pool : pools_) pool.storage->remove(entity);
    registry_.remove<Name, AsWritten, Instance, Member, ModelNodes, Missing, Playing, Posed, PosedWeights>(entity);
}

Entity Loader::make_entity(EntityId id, Entity parent) {
    Entity entity = entt::null;
    if (auto old = reusable_.empty() ? decltype(reusable_)::node_type() : reusable_.extract(id)) {
        entity = old.mapped();
    } else {
        // Members that turn out to have gone must not stand in the way of those that have come.
        if (registry_.storage<Entity>().free_list() == max_entities) destroy_unused();
        entity = registry_.create();
        hierarchy_.emplace(entity, id);
    }
    if (scene_.by_id_) scene_.by_id_->insert(id.value, entity);
    if (parent != entt::null) scene_.link(entity, parent);
    return entity;
}

void Loader::destroy_unused() {
    for (const auto& [id, entity] : std::exchange(reusable_, {})) registry_.destroy(entity);
}

void Loader::expand(Entity root, Instance instance) {
    const Prefab& prefab = *instance.prefab;
    const EntityId root_id = hierarchy_.get(root).id;
    instance.members.reserve(prefab.parts.size());
    for (const Prefab::Part& part : prefab.parts) {
        const Entity parent = part.parent == no_index ? root : instance.members[part.parent];
        const Entity member = make_entity(root_id.member(part.path_hash), parent);
        registry_.emplace<Member>(member, root, static_cast<std::uint32_t>(instance.members.size()));
        instance.members.push_back(member);
    }
    for (std::size_t index = 0; index < prefab.parts.size(); ++index) {
        copy_components(prefab, prefab.parts[index].entity, instance.members[index], instance);
    }
    if (prefab.error) {
        registry_.emplace<Missing>(root);
    } else if (prefab.rig) {
        registry_.emplace<ModelNodes>(
            root, runtime::Handle<runtime::Model>(instance.source), prefab.rig,
            std::vector(std::from_range, std::span(instance.members).first(prefab.rig->node_count())));
    }
    scene_.prefabs_.insert_or_assign(&prefab, instance.prefab);
    scene_.instance_bytes_ += prefab.bytes;
    registry_.emplace<Instance>(root, std::move(instance));
}

void Loader::copy_components(const Prefab& prefab, Entity from, Entity to, const Instance& instance) {
    const entt::registry& source = prefab.scene.registry();
    const auto redirect = [&](const void* field) {
        // It is a field of the copy that is being edited.
        auto& entity = *static_cast<Entity*>(const_cast<void*>(field));
        entity = prefab.counterpart(entity, instance);
    };
    for (const Pool& pool : pools_) {
        const void* const component = pool.type->find(source, from);
        if (!component) continue;
        pool.type->put(*pool.storage, to, component, [&](void* copy) {
            if (pool.has_entities) for_each_of_kind(pool.type->type, copy, TypeKind::entity, redirect);
        });
    }
    if (const auto* const name = source.try_get<Name>(from)) names_.emplace(to, *name);
    if (source.all_of<Missing>(from)) registry_.emplace<Missing>(to);
    if (const auto* const nodes = source.try_get<ModelNodes>(from)) {
        ModelNodes copy = *nodes;
        for (const Entity& node : copy.entities) redirect(&node);
        registry_.emplace<ModelNodes>(to, std::move(copy));
    }
}

/// An entity of the file's own, or the override of a member.
void Loader::read_entity(Entity entity, const Value& object) {
    for (const Value& member : object) {
        Key& key = keys_[member.key_index()];
        if (key.role == Key::Role::unseen) key = key_of(member.key());
        if (key.role == Key::Role::component) {
            read_component(entity, object, member, *key.pool);
        } else if (key.role == Key::Role::name) {
            if (names_.contains(entity)) names_.erase(entity);
            if (!text_of(member).empty()) names_.emplace(entity, std::string(member.text()));
        } else if (key.role == Key::Role::parent) {
            read_parent(entity, object, member);
        } else if (key.role == Key::Role::unregistered) {
            as_written(entity, object).keep(member, targets_);
            complain(entity, fail(codes::unknown, "the component {} is not registered", member.key()).error());
        }
    }
}

/// The entity is below the instance already, and stays there if the member has gone.
void Loader::read_parent(Entity entity, const Value& object, const Value& parent) {
    const Entity target = scene_.find(text_of(parent));
    const auto* const member = target == entt::null ? nullptr : registry_.try_get<Member>(target);
    if (member && member->root == hierarchy_.get(entity).parent && !registry_.all_of<Member>(entity)) {
        scene_.unlink(entity);
        scene_.link(entity, target);
        return;
    }
    as_written(entity, object).keep(parent, targets_);
    complain(entity, fail(codes::target_gone, "its parent '{}' has gone", text_of(parent)).error());
}

void Loader::read_component(Entity entity, const Value& object, const Value& component, const Pool& pool) {
    const ComponentType& type = *pool.type;
    if (component.kind() != ValueKind::object) {
        if (type.id != entt::type_hash<Transform>::value()) pool.storage->remove(entity);
        return;
    }
    const void* const inherited = type.find(pool.storage, entity);
    const void* const before = inherited ? inherited : type.type.initial.get();
    const auto read_fields = [&](void* edited) {
        for (const Value& value : component) {
            const Field* const field = field_of(pool, value);
            const Result<> read =
                field ? read_value(field->type, field->in(edited), value, targets_) : no_such_field(type.type);
            if (read) continue;
            if (field) field->type.assign(field->in(edited), field->in(before));
            as_written(entity, object).keep(value, targets_);
            complain(entity, read.error().within(formatted("{}.{}", type.name, value.key())));
        }
    };
    type.put(*pool.storage, entity, before, std::cref(read_fields));
}

void Loader::apply_overrides(Entity root, const Value& object) {
    const auto& instance = registry_.get<Instance>(root);
    for_each_override(object, [&](const Value& target) {
        const std::uint32_t part = instance.prefab->find(target.key());
        if (part == no_index) {
            as_written(root, object).keep(target, targets_);
            if (instance.prefab->error) return;
            complain(
                root,
                fail(codes::target_gone, "{} has no '{}' to override", instance.source.name(), target.key()).error());
        } else if (target.kind() == ValueKind::object) {
            // So that a field stays overridden even while the prefab happens to have the same value.
            as_written(instance.members[part], target);
            read_entity(instance.members[part], target);
        }
    });
}

void Loader::remove_members(Entity root, const Value& object) {
    const auto& instance = registry_.get<Instance>(root);
    for_each_override(object, [&](const Value& target) {
        const std::uint32_t part = instance.prefab->find(target.key());
        if (part == no_index || target.kind() != ValueKind::null) return;
        scene_.destroy(instance.members[part]);
    });
}

AsWritten& Loader::as_written(Entity entity, const Value& object) {
    return registry_.get_or_emplace<AsWritten>(entity, Fragment{.values = file_->values(), .index = object.index()});
}

/// What is unknown is said once, not for each entity that has it.
void Loader::complain(Entity entity, const Error& error) {
    if (error.code == codes::unknown && !unknown_names_.insert(error.message).second) return;
    const bool is_wrong = error.code == codes::wrong_type;
    report(diagnostics_, is_wrong ? Severity::error : Severity::warning,
           {.code = error.code,
            .message = formatted("entity '{}': {}{}", scene_.address(entity), error.message,
                                 is_wrong ? "" : "; it is kept as written")});
}

Loader::Key Loader::key_of(std::string_view text) const {
    if (text == keys::name) return {.role = Key::Role::name};
    if (text == keys::parent) return {.role = Key::Role::parent};
    const auto pool = std::ranges::find_if(pools_, [&](const Pool& each) { return each.type->name == text; });
    if (pool != pools_.end()) return {.role = Key::Role::component, .pool = &*pool};
    return {.role = keys::is_component(text) ? Key::Role::unregistered : Key::Role::other};
}

const Field* Loader::field_of(const Pool& pool, const Value& member) {
    Key& key = keys_[member.key_index()];
    if (std::exchange(key.field_of, &pool) != &pool) key.field = find_field(pool.type->type, member.key());
    return key.field;
}

}  // namespace galley::scene::detail
// NOLINTEND(misc-no-recursion)
