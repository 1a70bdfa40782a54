#include "asset_store.hpp"

#include <algorithm>
#include <random>

#include "galley/runtime/codes.hpp"
#include "galley/scene/codes.hpp"

namespace galley::scene::detail {
namespace {

constexpr std::size_t max_recipe_depth = 64;

template <std::size_t Kind = 0>
std::optional<runtime::AnyAsset> data_of(const AnyHandle& handle) {
    if constexpr (Kind == asset_kind_count) {
        return std::nullopt;
    } else {
        using Asset = std::variant_alternative_t<Kind, runtime::AnyAsset>;
        const Asset* const asset = runtime::Handle<Asset>(handle).get();
        return asset ? runtime::AnyAsset(Asset{.data = asset->data}) : data_of<Kind + 1>(handle);
    }
}

/// Bytes never change, and copies of an asset share them, so their address says which they are.
bool same_data(const runtime::AnyAsset& first, const runtime::AnyAsset& second) {
    const auto same = [&]<class Asset>(const Asset& asset) {
        const auto& other = std::get<Asset>(second).data;
        if constexpr (std::same_as<Asset, runtime::Material>) {
            return asset.data == other;
        } else if constexpr (std::same_as<Asset, runtime::Texture>) {
            return asset.data.level(0).data() == other.level(0).data();
        } else if constexpr (requires { other.bytes(); }) {
            return asset.data.bytes().data() == other.bytes().data();
        } else {
            return asset.data.data() == other.data();
        }
    };
    return std::visit(same, first);
}

Fragment fragment_of(const AssetStore::Factory& factory, const void* recipe) {
    Fragment fragment;
    const auto add_asset = [&](const AnyHandle& handle) {
        return fragment.assets.emplace(fragment.assets.size(), handle).first->first;
    };
    ValueWriter out;
    write_value(factory.type, recipe, out.key(factory.name),
                {.asset = add_asset, .entity = [](Entity) { return std::string(); }});
    fragment.values = std::move(out).finish();
    return fragment;
}

}  // namespace

std::uint64_t random_seed() {
    std::random_device device;
    return std::uniform_int_distribution<std::uint64_t>()(device);
}

class AssetStore::BlockLoader {
public:
    BlockLoader(AssetStore& store, const format::Scene& file, Refresh refresh, Diagnostics& diagnostics)
        : store_(store),
          server_(store.server),
          file_(file),
          refresh_(refresh),
          diagnostics_(diagnostics),
          handles_(file.assets().size()),
          stages_(file.assets().size()) {}

    /// Every read is asked for before any recipe is made or any wait begins, so that all overlap.
    std::vector<AnyHandle> load() && {
        const format::Manifest manifest = server_.manifest();
        for (std::uint32_t index = 0; index < handles_.size(); ++index) request(index, manifest);
        for (std::uint32_t index = 0; index < handles_.size(); ++index) follow_recipe(index, 0);
        for (std::uint32_t index = 0; index < handles_.size(); ++index) check(index);
        return std::move(handles_);
    }

private:
    enum class Stage : std::uint8_t { cooked, uncooked, making, done, reported };

    void request(std::uint32_t index, const format::Manifest& manifest) {
        const format::SceneAsset& entry = file_.assets()[index];
        AnyHandle& handle = handles_[index];
        if (const auto cooked = format::find_in(manifest, entry)) {
            handle = server_.load(entry.kind, cooked->id);
            if (refresh_.cooked && handle.state() == runtime::State::ready) server_.reload(handle);
            return;
        }
        stages_[index] = Stage::uncooked;
        // Asked for now, it would fail in the first wait, and subscribers would hear of that.
        if (entry.recipe != no_index) return;
        handle = server_.load(entry.kind, entry.name);
        // A source that had moved keeps its id, and may come back under any name.
        const bool is_pinned = entry.id && entry.id != AssetId::from_name(entry.name);
        if (is_pinned && !handle.id()) handle = server_.load(entry.kind, entry.id);
    }

    // NOLINTBEGIN(misc-no-recursion): max_recipe_depth bounds it
    void follow_recipe(std::uint32_t index, std::size_t depth) {
        const format::SceneAsset& entry = file_.assets()[index];
        const Stage stage = stages_[index];
        if (stage >= Stage::making) return;
        stages_[index] = Stage::making;
        const bool is_made_here = stage == Stage::uncooked && entry.recipe != no_index;
        Result<> made = is_made_here ? prepare(needs_of(entry), depth) : Result<>();
        for (const std::uint32_t needed : needs_of(entry)) ask_for(needed);
        ask_for(index);
        const Listing listing{.id = entry.id, .name = std::string(entry.name), .recipe = recipe_in_file(entry)};
        // Whatever becomes of it, a save gives back what the file had.
        if (stage == Stage::uncooked || listing.recipe) {
            store_.records_.try_emplace(handles_[index].weak(), Record{.listing = listing});
        }
        if (made && is_made_here && listing.recipe) made = make(index, *listing.recipe);
        stages_[index] = made ? Stage::done : Stage::reported;
        if (!made) report(diagnostics_, Severity::error, made.error().within(label(entry)));
    }

    /// A factory may look into the assets that it is given. One that fails is reported for itself.
    Result<> prepare(std::span<const std::uint32_t> needs, std::size_t depth) {
        if (depth > max_recipe_depth) return fail(codes::too_large, "recipes need one another {} deep", depth);
        for (const std::uint32_t needed : needs) {
            if (stages_[needed] == Stage::making) return fail(codes::cycle, "its recipe needs its own result");
            follow_recipe(needed, depth + 1);
            std::ignore = server_.wait(handles_[needed]);
        }
        return {};
    }
    // NOLINTEND(misc-no-recursion)

    [[nodiscard]] std::vector<std::uint32_t> needs_of(const format::SceneAsset& entry) const {
        std::vector<std::uint32_t> needs;
        if (entry.recipe != no_index) {
            for_each_asset(file_.value(entry.recipe), [&](std::uint32_t needed) { needs.push_back(needed); });
        }
        return needs;
    }

    void ask_for(std::uint32_t index) {
        const format::SceneAsset& entry = file_.assets()[index];
        if (!handles_[index]) handles_[index] = server_.load(entry.kind, entry.name);
    }

    Result<> make(std::uint32_t index, const Fragment& recipe) {
        const format::SceneAsset& entry = file_.assets()[index];
        const auto factory = std::ranges::find(store_.factories, recipe.value().key(), &Factory::name);
        if (factory == store_.factories.end() || factory->kind != entry.kind) {
            return fail(codes::bad_recipe, "no factory named '{}' makes a {}; add one to the library",
                        recipe.value().key(), to_string(entry.kind));
        }
        // A name has an id once something has been made under it.
        const bool is_held = static_cast<bool>(handles_[index].id());
        if (is_held && !refresh_.recipes) {
            warn_if_another(index, recipe);
            return {};
        }
        const auto fill = [&](void* object) { return read_value(factory->type, object, recipe.value(), targets()); };
        GALLEY_TRY_ASSIGN(runtime::AnyAsset asset, factory->make(fill));
        GALLEY_TRY_ASSIGN(handles_[index], store_.install(std::move(asset), recipe,
                                                          is_held ? handles_[index] : AnyHandle(), entry.name));
        return {};
    }

    void warn_if_another(std::uint32_t index, const Fragment& recipe) {
        const std::optional<Fragment> held = store_.listing_of(handles_[index]).recipe;
        if (held && same_value(recipe, recipe.value(), *held, held->value())) return;
        warn(diagnostics_, codes::recipe_ignored, "{} is already held with other contents; rename one, or reload",
             label(file_.assets()[index]));
    }

    // NOLINTNEXTLINE(misc-no-recursion): max_value_depth bounds it
    static bool same_value(const Fragment& ours, const Value& our, const Fragment& theirs, const Value& their) {
        const ValueKind kind = our.kind();
        if (kind != their.kind() || our.key() != their.key() || our.size() != their.size()) return false;
        if (kind == ValueKind::boolean) return our.boolean() == their.boolean();
        if (kind == ValueKind::number) return our.number() == their.number();
        if (kind == ValueKind::text) return our.text() == their.text();
        if (kind == ValueKind::asset) return ours.assets.at(our.asset()) == theirs.assets.at(their.asset());
        auto next = their.begin();
        for (const Value& member : our) {
            const std::optional<Value> other = kind == ValueKind::object ? their.find(member.key()) : *next;
            if (!other || !same_value(ours, member, theirs, *other)) return false;
            ++next;
        }
        return true;
    }

    void check(std::uint32_t index) {
        if (stages_[index] == Stage::reported) return;
        const AnyHandle& handle = handles_[index];
        const Result<> loaded = server_.wait(handle);
        std::optional<Error> error = loaded ? std::nullopt : std::optional(loaded.error());
        if (loaded && refresh_.recipes) error = handle.error();
        if (!error) return;
        if (error->code == galley::codes::asset_not_found) {
            error->message =
                formatted("{} is missing; `galley list` shows what was cooked", label(file_.assets()[index]));
        }
        report(diagnostics_, Severity::error, *std::move(error));
    }

    [[nodiscard]] std::optional<Fragment> recipe_in_file(const format::SceneAsset& entry) const {
        if (entry.recipe == no_index) return std::nullopt;
        Fragment recipe{.values = file_.values(), .index = entry.recipe};
        recipe.keep(recipe.value(), targets());
        return recipe;
    }

    [[nodiscard]] Targets targets() const { return {.assets = handles_}; }

    static std::string label(const format::SceneAsset& entry) {
        return formatted("{} '{}'", to_string(entry.kind), entry.name);
    }

    AssetStore& store_;
    runtime::Server& server_;
    const format::Scene& file_;
    Refresh refresh_;
    Diagnostics& diagnostics_;
    std::vector<AnyHandle> handles_;
    std::vector<Stage> stages_;
};

AssetStore::AssetStore(Library& library, runtime::Server& asset_server)
    : server(asset_server), library_(library), salt_(random_seed()) {}

std::vector<AnyHandle> AssetStore::load(const format::Scene& file, Refresh refresh, Diagnostics& diagnostics) {
    return BlockLoader(*this, file, refresh, diagnostics).load();
}

Result<AnyHandle> AssetStore::make(const Factory& factory, const void* recipe, const AnyHandle& replaced,
                                   std::string_view name) {
    const auto fill = [&](void* object) {
        factory.type.assign(object, recipe);
        return Result<>();
    };
    GALLEY_TRY_ASSIGN(runtime::AnyAsset asset, within(factory.name, factory.make(fill)));
    return install(std::move(asset), fragment_of(factory, recipe), replaced, name);
}

Result<AnyHandle> AssetStore::install(runtime::AnyAsset asset, Fragment recipe, AnyHandle replaced,
                                      std::string_view name) {
    AnyHandle handle = std::move(replaced);
    if (handle) {
        GALLEY_TRY(server.replace(handle, asset));
    } else {
        GALLEY_TRY_ASSIGN(handle, server.add(asset, name));
    }
    Record& record = records_[handle.weak()];
    record.listing.recipe = std::move(recipe);
    record.made = std::move(asset);
    prune();
    return handle;
}

Listing AssetStore::listing_of(const AnyHandle& handle) {
    const auto found = records_.find(handle.weak());
    Listing listing = found == records_.end() ? Listing() : found->second.listing;
    if (const auto cooked = server.manifest().find(handle.id())) {
        return {.id = cooked->id, .name = std::string(cooked->name), .recipe = std::move(listing.recipe)};
    }
    const std::optional<Record> record = found == records_.end() ? std::nullopt : std::optional(found->second);
    // A change that the game has asked for counts, though no update has made it yet.
    std::ignore = server.wait(handle);
    if (listing.name.empty()) listing.name = handle.name();
    const std::optional<Error> error = handle.error();
    if (error && error->code == galley::codes::asset_not_found) {
        if (handle.id()) listing.id = handle.id();
        if (listing.name.empty()) listing.name = "missing/" + to_string(listing.id);
        return listing;
    }
    // The game makes a hidden asset itself, before it loads a scene.
    const bool by_name_alone = is_hidden(handle) && !listing.name.empty();
    listing.recipe = by_name_alone ? std::nullopt : recipe_of(handle, record ? &*record : nullptr);
    if (listing.name.empty()) {
        listing.name = "embedded/" + to_string(AssetId{salt_}.part(to_string(handle.id())));
        listing.savable = listing.recipe.has_value();
    }
    return listing;
}

/// The server's `replace` may have overtaken the recipe.
std::optional<Fragment> AssetStore::recipe_of(const AnyHandle& handle, const Record* record) {
    const std::optional<runtime::AnyAsset> data = data_of(handle);
    if (record != nullptr && (!data || handle.error() || (record->made && same_data(*record->made, *data)))) {
        return record->listing.recipe;
    }
    const auto* const material = data ? std::get_if<runtime::Material>(&*data) : nullptr;
    if (!material) return std::nullopt;
    const InlineMaterial recipe = library_.recipe_of(*material);
    return fragment_of(*std::ranges::find(factories, std::type_index(typeid(recipe)), &Factory::id), &recipe);
}

bool AssetStore::is_hidden(const AnyHandle& handle) const {
    const auto hold = holds.find(handle.weak());
    return hold != holds.end() && hold->second.visibility == Visibility::hidden;
}

std::vector<AssetStore::Contents> AssetStore::contents_of(std::vector<AnyHandle> handles) {
    for (const auto& [weak, record] : records_) handles.push_back(server.lock(weak));
    std::ranges::sort(handles, {}, &AnyHandle::weak);
    handles.erase(std::ranges::unique(handles).begin(), handles.end());
    const format::Manifest manifest = server.manifest();
    std::vector<Contents> all;
    for (const AnyHandle& handle : handles) {
        if (!handle || is_hidden(handle) || manifest.find(handle.id())) continue;
        std::ignore = server.wait(handle);
        const auto found = records_.find(handle.weak());
        const std::optional<Record> record = found == records_.end() ? std::nullopt : std::optional(found->second);
        // One that lacks a part has no contents in the server, but what its recipe gave is known.
        std::optional<runtime::AnyAsset> data = data_of(handle);
        if (handle.error()) data = record ? record->made : std::nullopt;
        if (data) all.push_back({.handle = handle, .data = *std::move(data), .record = record});
    }
    return all;
}

Result<> AssetStore::restore(std::span<const Contents> all) {
    Result<> outcome;
    for (const Contents& contents : all) {
        records_.erase(contents.handle.weak());
        if (contents.record) records_.emplace(contents.handle.weak(), *contents.record);
        std::ignore = server.wait(contents.handle);
        const std::optional<runtime::AnyAsset> now = data_of(contents.handle);
        if (now && !contents.handle.error() && same_data(*now, contents.data)) continue;
        const Result<> replaced = server.replace(contents.handle, contents.data);
        if (outcome) outcome = replaced;
    }
    for (const Contents& contents : all) std::ignore = server.wait(contents.handle);
    return outcome;
}

void AssetStore::prune() {
    constexpr int at_a_time = 16;
    auto record = records_.upper_bound(last_pruned_);
    for (int seen = 0; seen < at_a_time && record != records_.end(); ++seen) {
        last_pruned_ = record->first;
        record = server.lock(record->first) ? std::next(record) : records_.erase(record);
    }
    if (record == records_.end()) last_pruned_ = {};
}

}  // namespace galley::scene::detail
