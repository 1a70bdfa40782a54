#include "asset_list.hpp"

#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>

#include "galley/cook/codes.hpp"
#include "galley/core/asset_name.hpp"

namespace galley::cook {
namespace {

void fail_both(Source& one, Source& other, std::string_view what) {
    const auto [first, second] = std::minmax(one.name, other.name);
    const Error error = fail(codes::id_collision, "{} and {} give assets the same {}", first, second, what).error();
    one.fail_at(Stage::linking, error);
    other.fail_at(Stage::linking, error);
}

}  // namespace

AssetList::AssetList(std::span<Source> sources, const Products& products) : sources_(sources) {
    starts_.reserve(sources.size());
    std::size_t count = 0;
    for (const Source& source : sources) {
        starts_.push_back(static_cast<std::uint32_t>(std::exchange(count, count + source.record.parts.size())));
    }
    assets_.resize(count);
    tbb::parallel_for(std::size_t{0}, sources.size(), [&](std::size_t i) {
        Source& source = sources[i];
        std::size_t next = starts_[i];
        for (Part& part : source.record.parts) {
            Asset& asset = assets_[next++];
            asset = {.source = &source,
                     .part = &part,
                     .kind = part.kind,
                     .id = asset_id(source.id, part),
                     .part_name = part.name.empty() ? std::string() : asset_name(source.name, part),
                     .product = products.find(part.key)};
            if (!asset.product) continue;
            asset.hash = asset.product->output.hash;
            asset.bytes = asset.product->bytes;
            asset.has_diagnostics = !asset.product->diagnostics.empty() || !source.record.diagnostics.empty();
        }
    });
}

void AssetList::index() {
    // Names can meet only where a source's own has a '#', and so may be that of another's part.
    for (const Asset& asset : assets_) {
        if (asset.source->error || !asset.source->name.contains('#')) continue;
        const Asset* const other = find_part(asset.name());
        if (other && other != &asset) fail_both(*asset.source, *other->source, "name; rename one");
    }
    by_id_.clear();
    by_id_.reserve(assets_.size());
    for (const Asset& asset : assets_) {
        if (!asset.source->error) by_id_.emplace_back(asset.id, &asset);
    }
    tbb::parallel_sort(by_id_);
    index_.rebuild(by_id_);
    for (std::size_t i = 1; i < by_id_.size(); ++i) {
        if (by_id_[i - 1].first != by_id_[i].first) continue;
        fail_both(*by_id_[i - 1].second->source, *by_id_[i].second->source,
                  "id; remove one's line from galley.ids, or rename it");
    }
}

const Asset* AssetList::find(AssetId id) const {
    const ById* const found = index_.find(by_id_, id);
    return found && !found->second->source->error ? found->second : nullptr;
}

const Asset* AssetList::find(std::string_view name) const {
    if (const Asset* const usual = find(AssetId::from_name(name)); usual && usual->name() == name) return usual;
    const Asset* const whole = find_in(name, {});
    return whole ? whole : find_part(name);
}

const Asset* AssetList::find_part(std::string_view name) const {
    for (const auto [source, part] : NameSplits(name)) {
        if (const Asset* const asset = part.empty() ? nullptr : find_in(source, part)) return asset;
    }
    return nullptr;
}

const Asset* AssetList::find_in(std::string_view source_name, std::string_view part_name) const {
    const Source* const source = find_sorted(sources_, source_name, &Source::name);
    if (!source || source->error) return nullptr;
    const Part* const part = find_sorted(source->record.parts, part_name, &Part::name);
    return part ? &assets_[starts_[source - sources_.data()] + (part - source->record.parts.data())] : nullptr;
}

}  // namespace galley::cook
