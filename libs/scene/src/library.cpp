#include "galley/scene/library.hpp"

#include <algorithm>
#include <set>

#include "asset_store.hpp"
#include "built_ins.hpp"
#include "galley/scene/codes.hpp"
#include "keys.hpp"

namespace galley::scene {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): types nest as deeply as their definitions
Result<> check_fields(const Type& type) {
    if (type.element) return check_fields(*type.element);
    if (type.kind == TypeKind::choice && type.choices.empty()) {
        return fail(codes::bad_registration, "its enumerators have no names; make it a list of structs");
    }
    for (const Field& field : type.fields) {
        if (field.name.empty() || field.name.starts_with('$') || detail::find_field(type, field.name) != &field) {
            return fail(codes::bad_registration, "the field name '{}' is empty, taken, or starts with $", field.name);
        }
        if (field.offset >= type.size) {
            return fail(codes::bad_registration, "'{}' is not one of its members", field.name);
        }
        GALLEY_TRY(within(field.name, check_fields(field.type)));
    }
    return {};
}

}  // namespace

Library::Library(runtime::Server& server) : assets_(std::make_unique<detail::AssetStore>(*this, server)) {
    // Nothing has been registered that they could clash with.
    detail::add_built_ins(*this).value();
}

Library::~Library() = default;

Result<> Library::add_component_type(ComponentType type) {
    if (!keys::is_component(type.name)) {
        return fail(codes::bad_registration, "the component name '{}' must start with a capital, A to Z", type.name);
    }
    for (const ComponentType& other : components_) {
        if (other.name != type.name && other.id != type.id) continue;
        return fail(codes::bad_registration, "'{}' has the name or the type of the component '{}'", type.name,
                    other.name);
    }
    GALLEY_TRY(within(type.name, check_fields(type.type)));
    components_.push_back(std::move(type));
    return {};
}

Result<> Library::add_maker(std::string_view name, std::type_index id, AssetKind kind, Type type, Make maker) {
    const auto clashes = [&](const auto& other) { return other.name == name || other.id == id; };
    if (name == "id" || std::ranges::any_of(assets_->factories, clashes)) {
        return fail(codes::bad_registration, "the factory '{}' has a name or a recipe type that is taken", name);
    }
    if (detail::holds(type, TypeKind::entity)) {
        return fail(codes::bad_registration, "the recipe of '{}' refers to an entity, and assets outlive those", name);
    }
    GALLEY_TRY(within(name, check_fields(type)));
    assets_->factories.push_back(
        {.name = std::string(name), .id = id, .kind = kind, .type = std::move(type), .make = std::move(maker)});
    return {};
}

Result<runtime::AnyHandle> Library::make_asset(std::type_index id, const void* recipe,
                                               const runtime::AnyHandle& replaced, std::string_view name) {
    const auto factory = std::ranges::find(assets_->factories, id, &detail::AssetStore::Factory::id);
    if (factory == assets_->factories.end()) {
        return fail(codes::bad_recipe, "no factory takes this type of recipe; add one to the library");
    }
    return assets_->make(*factory, recipe, replaced, name);
}

InlineMaterial Library::recipe_of(const runtime::Material& material) const {
    const format::Material& data = material.data;
    InlineMaterial recipe{.name = data.name, .parameters = data.parameters, .extras = data.extras};
    for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
        if (const auto& map = data.maps[slot]) {
            recipe.maps[slot] = {.texture = server().load<runtime::Texture>(map->texture), .sampling = map->sampling};
        }
    }
    return recipe;
}

void Library::hold(const runtime::AnyHandle& handle, Visibility visibility) {
    if (handle) {
        assets_->holds.insert_or_assign(handle.weak(),
                                        detail::AssetStore::Hold{.handle = handle, .visibility = visibility});
    }
}

void Library::release(const runtime::AnyHandle& handle) {
    assets_->holds.erase(handle.weak());
}

std::vector<runtime::AnyHandle> Library::held(Visibility visibility) const {
    std::vector<runtime::AnyHandle> handles;
    for (const auto& [weak, each] : assets_->holds) {
        if (each.visibility == visibility) handles.push_back(each.handle);
    }
    return handles;
}

Result<> Library::load(const format::Scene& file, Diagnostics& diagnostics, LoadMode mode) {
    const std::size_t first = diagnostics.size();
    for (const runtime::AnyHandle& handle : assets_->load(file, detail::Refresh::of(mode), diagnostics)) {
        if (!assets_->is_hidden(handle)) hold(handle);
    }
    return detail::outcome_of(diagnostics, first);
}

void Library::drop_unnamed(const format::Scene& file) {
    const format::Manifest manifest = server().manifest();
    std::set<std::pair<AssetKind, std::string_view>> named;
    for (const format::SceneAsset& entry : file.assets()) {
        const std::optional<format::ManifestEntry> cooked = format::find_in(manifest, entry);
        named.emplace(entry.kind, cooked ? cooked->name : entry.name);
    }
    for (const runtime::AnyHandle& handle : held()) {
        if (!named.contains({handle.weak().kind(), assets_->listing_of(handle).name})) release(handle);
    }
}

std::vector<runtime::AnyHandle> Library::prefetch(std::string_view scene_name) const {
    const format::Manifest manifest = server().manifest();
    std::vector<runtime::AnyHandle> handles = {server().load(AssetKind::scene, scene_name)};
    std::set<AssetId> seen;
    for (std::size_t next = 0; next < handles.size(); ++next) {
        const std::optional<format::ManifestEntry> entry = manifest.find(handles[next].id());
        // The server loads the parts of other kinds by itself.
        if (!entry || entry->kind != AssetKind::scene) continue;
        for (const AssetId id : entry->dependencies) {
            const std::optional<format::ManifestEntry> needed = manifest.find(id);
            if (needed && seen.insert(id).second) handles.push_back(server().load(needed->kind, id));
        }
    }
    return handles;
}

runtime::Server& Library::server() const {
    return assets_->server;
}

}  // namespace galley::scene
