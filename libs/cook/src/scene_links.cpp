#include "scene_links.hpp"

#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <unordered_map>

#include "galley/format/scene.hpp"
#include "galley/scene/codes.hpp"
#include "galley/texture/codes.hpp"

namespace galley::cook {
namespace {

const Asset* find(const AssetList& assets, const Reference& reference) {
    const format::SceneAsset entry{.id = reference.id, .name = reference.name};
    return format::find_cooked(entry, [&](auto id_or_name) { return assets.find(id_or_name); });
}

struct Linked {
    Source* source = nullptr;
    std::span<const Reference> references{};
    /// The scenes that it has instances of, and those that have instances of it.
    std::vector<Linked*> holds{};
    std::vector<Linked*> held_by{};
    /// Of `holds`, those that are not yet known to be free of cycles.
    std::size_t in_doubt = 0;
    Diagnostics diagnostics{};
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
void fail_cycles(std::span<Linked> scenes, const AssetList& assets) {
    std::unordered_map<const Source*, Linked*> by_source;
    for (Linked& scene : scenes) by_source.emplace(scene.source, &scene);
    std::vector<Linked*> cleared;
    for (Linked& scene : scenes) {
        for (const Reference& reference : scene.references) {
            if (!reference.is_instance || reference.kind != AssetKind::scene) continue;
            const Asset* const asset = find(assets, reference);
            if (!asset || asset->kind != AssetKind::scene) continue;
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
        if (scene.in_doubt != 0) scene.source->fail_at(Stage::linking, cycle_from(scene));
    }
}

/// Whether a slot that needs one usage reads a texture of another rightly.
bool serves(texture::Usage cooked, texture::Usage needed) {
    using enum texture::Usage;
    return cooked == needed || (cooked == hdr && needed == color) ||
           (cooked == data && (needed == normal || needed == mask));
}

/// A mask that is not grey keeps all its channels.
texture::Usage cooked_usage(const Asset& asset) {
    const bool became_data =
        std::ranges::contains(asset.product->diagnostics, galley::codes::texture_not_grey, &Diagnostic::code);
    return became_data ? texture::Usage::data : asset.part->use.usage;
}

void check_usages(Linked& scene, const Reference& reference, const Asset& asset) {
    for (const texture::Usage needed : reference.usages) {
        const texture::Usage cooked = cooked_usage(asset);
        if (serves(cooked, needed)) continue;
        warn(scene.diagnostics, codes::wrong_usage,
             "a material reads '{}' as {}, but it is cooked as {}, for a rule or for another material; give each use "
             "its own file",
             reference.name, to_string(needed), to_string(cooked));
    }
}

std::vector<AssetId> assets_used(Linked& scene, const AssetList& assets) {
    std::vector<AssetId> uses;
    for (const Reference& reference : scene.references) {
        const Asset* const asset = find(assets, reference);
        if (asset && asset->kind == reference.kind) {
            uses.push_back(asset->id);
            check_usages(scene, reference, *asset);
        } else if (asset || !reference.has_recipe) {
            warn(scene.diagnostics, codes::missing_reference, "the {} '{}' {}; the reference stays",
                 to_string(reference.kind), reference.name,
                 asset ? formatted("is a {}", to_string(asset->kind)) : "is missing, or failed to cook");
        }
    }
    for (Diagnostic& diagnostic : scene.diagnostics) diagnostic.source = scene.source->name;
    return uses;
}

}  // namespace

void link_scenes(const AssetList& assets, Diagnostics& diagnostics) {
    std::vector<Linked> scenes;
    for (const Asset& asset : assets.all()) {
        if (asset.kind != AssetKind::scene || asset.source->error) continue;
        scenes.push_back({.source = asset.source, .references = asset.product->references});
    }
    fail_cycles(scenes, assets);
    tbb::parallel_for_each(scenes, [&](Linked& scene) {
        if (!scene.source->error) scene.source->record.parts.front().uses = assets_used(scene, assets);
    });
    for (const Linked& scene : scenes) diagnostics.append_range(scene.diagnostics);
}

}  // namespace galley::cook
