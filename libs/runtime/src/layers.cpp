#include <algorithm>
#include <unordered_set>

#include "galley/format/codes.hpp"
#include "galley/runtime/source.hpp"

namespace galley::runtime {
namespace {

/// Several snapshots under one manifest. An entry's bytes are in the highest that lists its id.
class Stack final : public Snapshot {
public:
    Stack(format::Manifest manifest, std::vector<SnapshotPtr> lowest_first)
        : Snapshot(std::move(manifest)), layers_(std::move(lowest_first)) {}

    [[nodiscard]] Result<SharedBytes> read(const format::ManifestEntry& entry,
                                           const format::ForEach& for_each) const override {
        const auto [layer, stored] = locate(entry);
        if (!layer) return fail(codes::format_damaged, "a patch refers to bytes that its base lacks; make it again");
        return layer->read(stored, for_each);
    }

    [[nodiscard]] std::string place_of(const format::ManifestEntry& entry) const override {
        const auto [layer, stored] = locate(entry);
        return layer ? layer->place_of(stored) : Snapshot::place_of(entry);
    }

    void watch_for_repair(const format::ManifestEntry& entry) const override {
        if (const auto [layer, stored] = locate(entry); layer) layer->watch_for_repair(stored);
    }

    [[nodiscard]] Result<> check() const override {
        for (const SnapshotPtr& layer : layers_) GALLEY_TRY(layer->check());
        return {};
    }

private:
    [[nodiscard]] std::pair<const Snapshot*, format::ManifestEntry> locate(const format::ManifestEntry& entry) const {
        AssetId id = entry.id;
        for (std::size_t above = layers_.size(); above > 0; --above) {
            const Snapshot& layer = *layers_[above - 1];
            const auto stored = layer.manifest().find(id);
            if (!stored) continue;
            const AssetId in_base = layer.patch() ? layer.patch()->reused_from(id) : AssetId{};
            if (!in_base) return {&layer, *stored};
            id = in_base;
        }
        return {};
    }

    std::vector<SnapshotPtr> layers_;
};

Result<> apply(const SnapshotPtr& patch, std::vector<SnapshotPtr>& wholes) {
    const auto is_base = [&](const SnapshotPtr& whole) { return whole->manifest().checksum() == patch->patch()->base; };
    const auto base = std::ranges::find_last_if(wholes, is_base).begin();
    if (base == wholes.end()) {
        return fail(codes::format_wrong_base,
                    "{} is a patch for another base than those below it; mount first the pack that it was made from",
                    patch->place_of({}));
    }
    GALLEY_TRY_ASSIGN(auto manifest, format::apply_patch((*base)->manifest(), patch->manifest(), *patch->patch()));
    *base = std::make_shared<Stack>(std::move(manifest), std::vector{*base, patch});
    return {};
}

Result<SnapshotPtr> merge(std::vector<SnapshotPtr> wholes) {
    if (wholes.size() == 1) return wholes.front();
    std::vector<format::ManifestEntry> entries;
    std::unordered_set<AssetId> hidden;
    for (std::size_t above = wholes.size(); above > 0; --above) {
        for (const format::ManifestEntry& entry : wholes[above - 1]->manifest().entries()) {
            // The lowest layer is usually by far the largest, and hides nothing.
            if (above == 1 ? !hidden.contains(entry.id) : hidden.insert(entry.id).second) entries.push_back(entry);
        }
    }
    Result<format::Manifest> manifest = format::Manifest::create(entries);
    if (!manifest) {
        return std::unexpected(manifest.error().within("the layers were not cooked with the same galley.ids"));
    }
    return std::make_shared<Stack>(*std::move(manifest), std::move(wholes));
}

}  // namespace

Result<> Layers::mount(std::shared_ptr<Source> source) {
    const std::scoped_lock lock(mutex_);
    GALLEY_TRY_ASSIGN(SnapshotPtr snapshot, source->snapshot());
    std::vector<Layer> layers = layers_;
    layers.push_back({.source = std::move(source), .last_good = std::move(snapshot)});
    return take(std::move(layers));
}

Result<> Layers::unmount(const std::shared_ptr<Source>& source) {
    const std::scoped_lock lock(mutex_);
    std::vector<Layer> layers = layers_;
    if (std::erase_if(layers, [&](const Layer& layer) { return layer.source == source; }) == 0) return {};
    return take(std::move(layers));
}

Result<SnapshotPtr> Layers::snapshot() {
    const std::scoped_lock lock(mutex_);
    for (Layer& layer : layers_) {
        if (!std::exchange(layer.changed, false) && !layer.source->changed()) continue;
        // On failure the changes of other layers are still pending, so the next poll brings them.
        GALLEY_TRY_ASSIGN(layer.last_good, layer.source->snapshot());
        stacked_.reset();
        changed_ = true;
    }
    const Result<> stacked = stacked_ ? Result<>() : take(layers_);
    changed_ = false;
    return stacked.transform([this] { return stacked_; });
}

bool Layers::changed() {
    const std::scoped_lock lock(mutex_);
    for (Layer& layer : layers_) layer.changed = layer.changed || layer.source->changed();
    return changed_ || std::ranges::any_of(layers_, &Layer::changed);
}

Result<> Layers::take(std::vector<Layer> layers) {
    std::vector<SnapshotPtr> wholes;
    for (const Layer& layer : layers) {
        if (layer.last_good->patch()) {
            GALLEY_TRY(apply(layer.last_good, wholes));
        } else {
            wholes.push_back(layer.last_good);
        }
    }
    GALLEY_TRY_ASSIGN(stacked_, merge(std::move(wholes)));
    layers_ = std::move(layers);
    changed_ = true;
    return {};
}

}  // namespace galley::runtime
