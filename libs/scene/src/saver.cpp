#include "saver.hpp"

#include <algorithm>
#include <deque>

#include "galley/scene/codes.hpp"
#include "keys.hpp"
#include "loader.hpp"

namespace galley::scene::detail {
namespace {

class Saver {
public:
    explicit Saver(const Scene& scene) : scene_(scene), registry_(scene.registry()) {
        spellings_.asset = [this](const AnyHandle& handle) { return index_of(handle); };
        spellings_.entity = [this](Entity entity) { return scene_.address(entity); };
        for (const ComponentType& type : scene.library().components()) {
            pools_.emplace_back(&type, registry_.storage(type.id));
        }
    }

    Result<Saved> save(std::span<const Entity> entities, std::span<const AnyHandle> listed) {
        for (const Entity entity : entities) {
            if (!registry_.all_of<Member>(entity)) write_entity(entity);
        }
        current_ = entt::null;
        for (const AnyHandle& handle : listed) {
            if (handle) index_of(handle);
        }
        const std::vector<format::SceneAsset> block = write_assets();
        GALLEY_TRY_ASSIGN(Bytes bytes, format::write_scene(block, entities_, std::move(out_)));
        GALLEY_TRY_ASSIGN(format::Scene file, format::Scene::open(SharedBytes(std::move(bytes))));
        return Saved{.file = std::move(file), .assets = std::move(assets_), .unsavable = std::move(unsavable_)};
    }

private:
    /// What an entity is written as a difference from.
    struct Base {
        /// Null for an entity of the scene's own.
        const Instance* instance = nullptr;
        Entity entity = entt::null;
    };

    std::uint32_t index_of(const AnyHandle& handle) {
        const auto [entry, is_new] = asset_indices_.try_emplace(handle.weak().bits, assets_.size());
        if (is_new) {
            assets_.push_back(handle);
            first_users_.push_back(current_);
        }
        return entry->second;
    }

    /// Recipes add the assets that they need to the list as it is walked.
    std::vector<format::SceneAsset> write_assets() {
        std::vector<format::SceneAsset> block;
        for (std::size_t index = 0; index < assets_.size(); ++index) {
            const AssetKind kind = assets_[index].weak().kind();
            const Listing& listing =
                listings_.emplace_back(AssetStore::of(scene_.library()).listing_of(assets_[index]));
            block.push_back({.kind = kind, .id = listing.id, .name = listing.name});
            current_ = first_users_[index];
            if (listing.recipe) {
                block.back().recipe = static_cast<std::uint32_t>(out_.view().cells.size());
                listing.recipe->write(listing.recipe->value(), out_, spellings_);
            }
            if (listing.savable || unsavable_) continue;
            const std::string user =
                current_ == entt::null ? "is held" : formatted("entity '{}' uses", describe(current_));
            unsavable_ =
                fail(codes::unsavable,
                     "a {} that {} was made in code with no name and no recipe, so no file could bring it back; "
                     "name it, or make it with Library::make",
                     to_string(kind), user)
                    .error();
        }
        return block;
    }

    [[nodiscard]] std::string describe(Entity entity) const {
        return scene_.name(entity).empty() ? scene_.address(entity) : std::string(scene_.name(entity));
    }

    /// A member is not in the file, so its instance stands for it.
    [[nodiscard]] std::uint32_t position_of(Entity entity) const {
        if (entity == entt::null) return no_index;
        const auto* const member = registry_.try_get<Member>(entity);
        const std::size_t number = entt::to_entity(member ? member->root : entity);
        return number < positions_.size() ? positions_[number] : no_index;
    }

    void write_entity(Entity entity) {
        const auto& place = registry_.get<Hierarchy>(entity);
        const std::size_t number = entt::to_entity(entity);
        if (number >= positions_.size()) positions_.resize(number + 1, no_index);
        positions_[number] = static_cast<std::uint32_t>(entities_.size());
        const std::uint32_t parent = position_of(place.parent);
        entities_.push_back({.id = place.id, .parent = parent, .value = out_.begin_object()});
        if (parent != no_index && registry_.all_of<Member>(place.parent)) {
            out_.key(keys::parent).text(scene_.address(place.parent));
        }
        write_contents(entity, {});
        if (const auto* const instance = registry_.try_get<Instance>(entity)) write_instance(entity, *instance);
        out_.end();
    }

    void write_instance(Entity root, const Instance& instance) {
        out_.key(keys::instance).asset(index_of(instance.source));
        if (!instance.variant.empty()) out_.key(keys::variant).text(instance.variant);
        out_.key(keys::overrides).begin_object();
        for (std::size_t index = 0; index < instance.members.size(); ++index) {
            const Prefab::Part& part = instance.prefab->parts[index];
            if (scene_.contains(instance.members[index])) {
                out_.key(part.path).begin_object();
                write_contents(instance.members[index], {.instance = &instance, .entity = part.entity});
                out_.end_unless_empty();
            } else if (part.parent == no_index || scene_.contains(instance.members[part.parent])) {
                out_.key(part.path).null();
            }
        }
        const auto* const written = registry_.try_get<AsWritten>(root);
        if (const auto overrides = written ? written->value().find(keys::overrides) : std::nullopt) {
            write_unread(*written, *overrides);
        }
        out_.end_unless_empty();
    }

    void write_contents(Entity entity, const Base& base) {
        current_ = entity;
        const auto* const written = registry_.try_get<AsWritten>(entity);
        const auto in_file = [&](std::string_view key) { return written ? written->value().find(key) : std::nullopt; };
        const Scene* const prefab = base.instance ? &base.instance->prefab->scene : nullptr;
        if (scene_.name(entity) != (prefab ? prefab->name(base.entity) : "") ||
            (prefab != nullptr && in_file(keys::name))) {
            out_.key(keys::name).text(scene_.name(entity));
        }
        for (const auto& [type, pool] : pools_) {
            const void* const component = type->find(pool, entity);
            const void* const inherited = prefab ? type->find(prefab->registry(), base.entity) : nullptr;
            const std::optional<Value> stored = in_file(type->name);
            if (component) {
                out_.key(type->name).begin_object();
                write_fields(type->type, component, inherited, base, written, stored);
                // Where the component would be there anyway, one with nothing to say is left out.
                const bool is_implied = inherited != nullptr || type->id == entt::type_hash<Transform>::value();
                is_implied ? out_.end_unless_empty() : out_.end();
            } else if (inherited || (stored && stored->kind() == ValueKind::null)) {
                out_.key(type->name).null();
            }
        }
        if (written) write_unread(*written, written->value());
    }

    void write_fields(const Type& type, const void* component, const void* inherited, const Base& base,
                      const AsWritten* written, const std::optional<Value>& stored) {
        const auto same_entity = [&](Entity ours, Entity theirs) {
            if (inherited) theirs = base.instance->prefab->counterpart(theirs, *base.instance);
            return ours == theirs || (!scene_.contains(ours) && !scene_.contains(theirs));
        };
        const void* const before = inherited ? inherited : type.initial.get();
        for (const Field& field : type.fields) {
            const bool is_same = equal(field.type, field.in(component), field.in(before), std::cref(same_entity));
            const std::optional<Value> was = stored ? stored->find(field.name) : std::nullopt;
            if (is_same && was && written->is_unread(*was)) {
                written->write(*was, out_, spellings_);
            } else if (!is_same || (was && base.instance)) {
                write_value(field.type, field.in(component), out_.key(field.name), spellings_);
            }
        }
        if (!stored) return;
        for (const Value& member : *stored) {
            if (written->is_unread(member) && !find_field(type, member.key())) written->write(member, out_, spellings_);
        }
    }

    void write_unread(const AsWritten& written, const Value& object) {
        for (const Value& member : object) {
            if (written.is_unread(member)) written.write(member, out_, spellings_);
        }
    }

    const Scene& scene_;
    const entt::registry& registry_;
    std::vector<std::pair<const ComponentType*, const entt::sparse_set*>> pools_;
    Spellings spellings_;
    ValueWriter out_;
    std::vector<format::SceneEntity> entities_;
    /// In `entities_`, by the entity's number.
    std::vector<std::uint32_t> positions_;

    std::vector<AnyHandle> assets_;
    std::unordered_map<std::uint64_t, std::uint32_t> asset_indices_;
    /// The block's names point into these.
    std::deque<Listing> listings_;
    /// For the message about an asset that cannot be saved.
    Entity current_ = entt::null;
    std::vector<Entity> first_users_;
    std::optional<Error> unsavable_;
};

}  // namespace

Result<Saved> save_entities(const Scene& scene, std::span<const Entity> entities, std::span<const AnyHandle> listed) {
    return Saver(scene).save(entities, listed);
}

}  // namespace galley::scene::detail
