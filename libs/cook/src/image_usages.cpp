#include "image_usages.hpp"

#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <unordered_map>

#include "galley/format/scene.hpp"

namespace galley::cook {
namespace {

using texture::Usage;

/// By the image's path. Of several uses, the first in Usage's order counts.
using Usages = std::unordered_map<std::string_view, Usage>;

void add(Usages& usages, std::string_view path, Usage usage) {
    Usage& first = usages.try_emplace(path, usage).first->second;
    first = std::min(first, usage);
}

Usages usages_in_models(std::span<const Source> sources) {
    Usages usages;
    for (const Source& source : sources) {
        if (source.kind != AssetKind::model || !source.is_imported()) continue;
        for (const Part& part : source.record.parts) {
            if (!part.image_file.empty()) add(usages, part.image_file, part.use.usage);
        }
    }
    return usages;
}

/// Those that scenes' own materials read.
std::vector<const Reference*> maps_in_scenes(std::span<const Source> sources, const Products& products) {
    std::vector<const Reference*> maps;
    for (const Source& source : sources) {
        if (source.kind != AssetKind::scene || !source.is_imported()) continue;
        const Product* const scene = products.find(source.record.parts.front().key);
        for (const Reference& reference : scene ? std::span(scene->references) : std::span<const Reference>()) {
            if (!reference.usages.empty()) maps.push_back(&reference);
        }
    }
    return maps;
}

Usages usages_in_scenes(std::span<const Source> sources, const Products& products) {
    const std::vector<const Reference*> maps = maps_in_scenes(sources, products);
    if (maps.empty()) return {};
    std::unordered_map<AssetId, const Source*> by_id;
    for (const Reference* const map : maps) {
        by_id.insert({{map->id, nullptr}, {AssetId::from_name(map->name), nullptr}});
    }
    for (const Source& source : sources) {
        if (const auto wanted = by_id.find(source.id); wanted != by_id.end()) wanted->second = &source;
    }
    const auto find = [&]<class Key>(const Key& key) {
        if constexpr (std::is_same_v<Key, AssetId>) {
            return by_id.at(key);
        } else {
            return find_sorted(sources, key, &Source::name);
        }
    };
    Usages usages;
    for (const Reference* const map : maps) {
        const Source* const image = format::find_cooked({.id = map->id, .name = map->name}, find);
        if (image != nullptr) add(usages, image->path, map->usages.front());
    }
    return usages;
}

}  // namespace

void assign_usages(std::span<Source> sources, const Products& products) {
    const Usages in_models = usages_in_models(sources);
    const Usages in_scenes = usages_in_scenes(sources, products);
    // A model has textures of its own, but a scene has only the loose image, so its need comes first.
    const auto need_of = [&](std::string_view path) -> std::optional<ImageNeed> {
        if (const auto used = in_scenes.find(path); used != in_scenes.end()) {
            return ImageNeed{.usage = used->second, .keeps_floats = used->second == Usage::color};
        }
        if (const auto used = in_models.find(path); used != in_models.end()) return ImageNeed{.usage = used->second};
        return std::nullopt;
    };
    tbb::parallel_for_each(sources, [&](Source& source) {
        if (source.kind != AssetKind::texture || (source.error && source.failed_at == Stage::finding)) return;
        const std::optional<ImageNeed> need = need_of(source.path);
        if (std::exchange(source.need, need) == need) return;
        source.settled = false;
        source.error.reset();
    });
}

}  // namespace galley::cook
