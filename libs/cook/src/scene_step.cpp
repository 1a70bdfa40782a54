#include "scene_step.hpp"

#include <algorithm>
#include <set>

#include "galley/core/asset_name.hpp"
#include "galley/core/material.hpp"
#include "galley/core/sort_unique.hpp"
#include "galley/scene/check.hpp"
#include "galley/scene/file.hpp"
#include "pins.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

/// A mask has only red, so it does for a scalar that is read from there.
texture::Usage usage_for(const MapSlotInfo& slot, const format::Value& map) {
    if (slot.content == MapContent::color) return texture::Usage::color;
    if (slot.content == MapContent::normal) return texture::Usage::normal;
    const bool reads_red = slot.channel == 0 || map.find("in_red").transform(&format::Value::boolean).value_or(false);
    return slot.content == MapContent::scalar && reads_red ? texture::Usage::mask : texture::Usage::data;
}

void note_usages(const format::Value& material, std::span<Reference> references) {
    for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
        const MapSlotInfo& info = describe(static_cast<MapSlot>(slot));
        const std::optional<format::Value> map = material.find(formatted("{}_map", info.name));
        if (!map) continue;
        const std::optional<format::Value> texture = map->find("texture");
        if (!texture || texture->kind() != format::ValueKind::asset) continue;
        std::vector<texture::Usage>& usages = references[texture->asset()].usages;
        usages.push_back(usage_for(info, *map));
        sort_unique(usages);
    }
}

Result<Cooked> cook_scene(std::span<const std::byte> text, Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(const format::Scene file, scene::parse(as_text(text)));
    GALLEY_TRY(scene::check(file, diagnostics));
    Cooked cooked{.bytes = file.bytes()};
    for (const format::SceneAsset& asset : file.assets()) {
        cooked.references.push_back({.kind = asset.kind,
                                     .id = asset.id,
                                     .name = std::string(asset.name),
                                     .has_recipe = asset.recipe != no_index});
    }
    for (const format::SceneAsset& asset : file.assets()) {
        if (asset.recipe == no_index || file.value(asset.recipe).key() != "inline") continue;
        note_usages(file.value(asset.recipe), cooked.references);
    }
    for (const format::SceneEntity& entity : file.entities()) {
        if (const auto source = file.value(entity.value).find("instance")) {
            cooked.references[source->asset()].is_instance = true;
        }
    }
    return cooked;
}

bool is_file(const fs::path& path) {
    std::error_code error;
    return fs::is_regular_file(path, error);
}

/// The files that may be an entry's source.
std::vector<std::string> sources_of(const format::SceneAsset& asset, const fs::path& folder, const Pins& pins) {
    std::vector<std::string> paths;
    const AssetId id = asset.id ? asset.id : AssetId::from_name(asset.name);
    for (const auto [source, part] : NameSplits(asset.name)) {
        paths.emplace_back(source);
        for (const auto& [moved, pin] : pins.all()) {
            if (id == (part.empty() ? pin : pin.part(part))) paths.push_back(moved);
        }
    }
    std::erase_if(paths, [&](const fs::path& path) {
        return path.is_absolute() || std::ranges::any_of(path, is_hidden, &fs::path::native) || !is_file(folder / path);
    });
    return paths;
}

}  // namespace

std::optional<Scheduler::Job> plan_scene(Kitchen& kitchen, const Source& source, Part& part) {
    const Ingredients now{.content = source.fingerprint.hash, .version = kitchen.versions.scene};
    if (!kitchen.renew(part, now, source.path) || !kitchen.claim(part, key_of(part.kind, now))) return std::nullopt;
    const auto work = [&](const auto& /*memory*/) {
        kitchen.make(part.kind, part.key, [&](Diagnostics& diagnostics) {
            return kitchen.tree.read(source.path).and_then([&](const SharedBytes& text) {
                return cook_scene(text, diagnostics);
            });
        });
    };
    // The text, its values as written and in order, and the finished file.
    return Scheduler::Job{.memory_bytes = 6 * source.fingerprint.size, .work = work, .part = &part};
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

std::vector<std::string> sources_reached(const fs::path& source_folder, std::vector<std::string> paths) {
    // The cook reports whatever cannot be read here.
    const Pins pins = Pins::load(source_folder).value_or(Pins());
    std::set<std::string> seen(paths.begin(), paths.end());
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
