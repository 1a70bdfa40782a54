#include "scene_step.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "galley/scene/codes.hpp"
#include "galley/scene/file.hpp"
#include "pins.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

Result<Cooked> cook_scene(std::span<const std::byte> text) {
    GALLEY_TRY_ASSIGN(const format::Scene file, scene::parse(as_text(text)));
    Cooked cooked{.bytes = file.bytes()};
    for (const format::SceneAsset& asset : file.assets()) {
        cooked.references.push_back({.kind = asset.kind,
                                     .id = asset.id,
                                     .name = std::string(asset.name),
                                     .has_recipe = asset.recipe != no_index});
    }
    for (const format::SceneEntity& entity : file.entities()) {
        if (const auto source = file.value(entity.value).find("instance")) {
            cooked.references[source->asset()].is_instance = true;
        }
    }
    return cooked;
}

/// The assets of the sources that have not failed.
class Published {
public:
    struct Asset {
        const Source* source;
        AssetId id;
        AssetKind kind;
    };

    explicit Published(std::span<const Source> sources) {
        for (const Source& source : sources) {
            for (const Part& part : source.error ? std::span<const Part>() : source.record.parts) {
                const Asset asset{.source = &source, .id = asset_id(source.id, part), .kind = part.kind};
                by_id_.emplace(asset.id, asset);
                by_name_.emplace(asset_name(source.name, part), asset);
            }
        }
    }

    [[nodiscard]] const Asset* find(const Reference& reference) const {
        const format::SceneAsset entry{.id = reference.id, .name = reference.name};
        return format::find_cooked(entry, [this](auto id_or_name) { return this->look_up(id_or_name); });
    }

private:
    [[nodiscard]] const Asset* look_up(AssetId id) const { return in(by_id_, id); }
    [[nodiscard]] const Asset* look_up(std::string_view name) const { return in(by_name_, std::string(name)); }

    static const Asset* in(const auto& map, const auto& key) {
        const auto found = map.find(key);
        return found == map.end() || found->second.source->error ? nullptr : &found->second;
    }

    std::unordered_map<AssetId, Asset> by_id_;
    std::unordered_map<std::string, Asset> by_name_;
};

struct Linked {
    Source* source = nullptr;
    std::span<const Reference> references{};
    /// The scenes that it has instances of, and those that have instances of it.
    std::vector<Linked*> holds{};
    std::vector<Linked*> held_by{};
    /// Of `holds`, those that are not yet known to be free of cycles.
    std::size_t in_doubt = 0;
};

Error cycle_from(const Linked& first) {
    constexpr std::size_t most_named = 8;
    std::vector<const Linked*> chain = {&first};
    std::string text = first.source->name;
    while (std::ranges::count(chain, chain.back()) == 1 && chain.size() <= most_named) {
        chain.push_back(*std::ranges::find_if(chain.back()->holds, &Linked::in_doubt));
        text += " holds " + chain.back()->source->name;
    }
    return fail(scene::codes::cycle, "its instances go round in a circle: {}; remove one of them", text).error();
}

/// Clears the scenes that hold nothing in doubt, until only those that lead into a cycle are left.
void fail_cycles(std::span<Linked> scenes, const Published& published) {
    std::unordered_map<const Source*, Linked*> by_source;
    for (Linked& scene : scenes) by_source.emplace(scene.source, &scene);
    std::vector<Linked*> cleared;
    for (Linked& scene : scenes) {
        for (const Reference& reference : scene.references) {
            const Published::Asset* const asset = reference.is_instance ? published.find(reference) : nullptr;
            if (!asset || asset->kind != AssetKind::scene || reference.kind != AssetKind::scene) continue;
            scene.holds.emplace_back(by_source.at(asset->source))->held_by.push_back(&scene);
        }
        scene.in_doubt = scene.holds.size();
        if (scene.in_doubt == 0) cleared.push_back(&scene);
    }
    for (std::size_t next = 0; next < cleared.size(); ++next) {
        for (Linked* const holder : cleared[next]->held_by) {
            if (--holder->in_doubt == 0) cleared.push_back(holder);
        }
    }
    for (const Linked& scene : scenes) {
        if (scene.in_doubt != 0) scene.source->error = cycle_from(scene);
    }
}

std::vector<AssetId> assets_used(const Linked& scene, const Published& published, Diagnostics& diagnostics) {
    std::vector<AssetId> uses;
    for (const Reference& reference : scene.references) {
        const Published::Asset* const asset = published.find(reference);
        if (asset && asset->kind == reference.kind) {
            uses.push_back(asset->id);
        } else if (asset || !reference.has_recipe) {
            warn(diagnostics, codes::missing_reference, "the {} '{}' {}; the reference stays",
                 to_string(reference.kind), reference.name,
                 asset ? formatted("is a {}", to_string(asset->kind)) : "is missing, or failed to cook");
            diagnostics.back().source = scene.source->name;
        }
    }
    return uses;
}

bool is_file(const fs::path& path) {
    std::error_code error;
    return fs::is_regular_file(path, error);
}

/// The files that may be an entry's source. Any '#' may be the one that ends the source's name.
std::vector<std::string> sources_of(const format::SceneAsset& asset, const fs::path& folder, const Pins& pins) {
    std::vector<std::string> paths;
    const std::string_view name = asset.name;
    const AssetId id = asset.id ? asset.id : AssetId::from_name(name);
    for (std::size_t end = name.size(); end != std::string_view::npos && end > 0; end = name.rfind('#', end - 1)) {
        paths.emplace_back(name.substr(0, end));
        for (const auto& [moved, pin] : pins.all()) {
            if (id == (end == name.size() ? pin : pin.part(name.substr(end + 1)))) paths.push_back(moved);
        }
    }
    std::erase_if(paths, [&](const fs::path& path) {
        const auto is_hidden = [](const fs::path& step) { return step.native().starts_with('.'); };
        return path.is_absolute() || std::ranges::any_of(path, is_hidden) || !is_file(folder / path);
    });
    return paths;
}

}  // namespace

std::optional<Scheduler::Job> plan_scene(Kitchen& kitchen, const Source& source, Part& part) {
    const Ingredients now{.content = source.fingerprint.hash, .version = kitchen.versions.scene};
    if (!kitchen.renew(part, now, source.path) || !kitchen.claim(part, key_of(part.kind, now))) return std::nullopt;
    const auto work = [&](const auto& /*memory*/) {
        kitchen.make(part.kind, part.key,
                     [&](Diagnostics& /*none*/) { return kitchen.tree.read(source.path).and_then(cook_scene); });
    };
    // The text, its values as written and in order, and the finished file.
    return Scheduler::Job{.memory_bytes = 6 * source.fingerprint.size, .work = work};
}

void link_scenes(std::span<Source> sources, const Products& products, Diagnostics& diagnostics) {
    std::vector<Linked> scenes;
    for (Source& source : sources) {
        if (source.kind != AssetKind::scene || source.error) continue;
        scenes.push_back({.source = &source, .references = products.find(source.record.parts.front().key)->references});
    }
    const Published published(sources);
    fail_cycles(scenes, published);
    for (const Linked& scene : scenes) {
        if (!scene.source->error) scene.source->record.parts.front().uses = assets_used(scene, published, diagnostics);
    }
}

fs::path guess_source_folder(const fs::path& scene_file, const fs::path& limit) {
    fs::path best = scene_file.parent_path();
    const Result<format::Scene> file = scene::read_scene_file(scene_file);
    std::ptrdiff_t most = 0;
    for (fs::path folder = best; file; folder = folder.parent_path()) {
        const std::ptrdiff_t found = std::ranges::count_if(
            file->assets(), [&](const format::SceneAsset& asset) { return !sources_of(asset, folder, {}).empty(); });
        if (found > std::exchange(most, std::max(most, found))) best = folder;
        if (folder == limit || folder == folder.parent_path()) break;
    }
    return best;
}

std::vector<std::string> sources_reached(const fs::path& source_folder, std::string path) {
    // The cook reports whatever cannot be read here.
    const Pins pins = Pins::load(source_folder).value_or(Pins());
    std::set<std::string> seen = {path};
    std::vector<std::string> paths = {std::move(path)};
    for (std::size_t next = 0; next < paths.size(); ++next) {
        if (!std::ranges::contains(scene::file_extensions, extension_of(paths[next]))) continue;
        const Result<format::Scene> file = scene::read_scene_file(source_folder / paths[next]);
        for (const format::SceneAsset& asset : file ? file->assets() : std::span<const format::SceneAsset>()) {
            for (std::string& source : sources_of(asset, source_folder, pins)) {
                if (seen.insert(source).second) paths.push_back(std::move(source));
            }
        }
    }
    return paths;
}

}  // namespace galley::cook
