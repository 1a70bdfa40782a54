#include "publication.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "galley/cook/codes.hpp"
#include "galley/format/manifest.hpp"
#include "scene_step.hpp"

namespace galley::cook {
namespace {

struct Asset {
    Source* source = nullptr;
    Part* part = nullptr;
    AssetId id{};
    /// Empty for a source as a whole, which has the source's.
    std::string part_name{};
    const Product* product = nullptr;

    [[nodiscard]] std::string_view name() const { return part_name.empty() ? source->name : part_name; }
};

std::vector<Asset> list_assets(std::span<Source> sources, const Products& products) {
    std::vector<Asset> assets;
    std::size_t count = 0;
    for (const Source& source : sources) count += source.record.parts.size();
    assets.reserve(count);
    for (Source& source : sources) {
        for (Part& part : source.record.parts) assets.push_back({.source = &source, .part = &part});
    }
    tbb::parallel_for(std::size_t{0}, assets.size(), [&](std::size_t i) {
        Asset& asset = assets[i];
        asset.id = asset_id(asset.source->id, *asset.part);
        if (!asset.part->name.empty()) asset.part_name = asset_name(asset.source->name, *asset.part);
        asset.product = products.find(asset.part->key);
    });
    return assets;
}

void fail_incomplete(std::span<const Asset> assets, const Products& products) {
    for (const Asset& asset : assets) {
        if (asset.product || asset.source->error) continue;
        const Error error = products.failure(asset.part->key);
        asset.source->error = asset.part->name.empty() ? error : error.within(place_of(*asset.part));
    }
}

/// Fails the sources of any two assets for which `key` is equal.
void fail_collisions(std::span<const Asset> assets, auto key, std::string_view what) {
    std::vector<const Asset*> sorted;
    for (const Asset& asset : assets) {
        if (!asset.source->error) sorted.push_back(&asset);
    }
    std::ranges::stable_sort(sorted, {}, key);
    for (std::size_t i = 1; i < sorted.size(); ++i) {
        if (std::invoke(key, sorted[i - 1]) != std::invoke(key, sorted[i])) continue;
        Source& first = *sorted[i - 1]->source;
        Source& second = *sorted[i]->source;
        first.error = second.error =
            fail(codes::id_collision, "{} and {} give assets the same {}", first.name, second.name, what).error();
    }
}

void report_source(const Source& source, std::span<const Asset> assets, Diagnostics& diagnostics) {
    if (source.error) {
        diagnostics.push_back({.severity = Severity::error,
                               .code = source.error->code,
                               .source = source.name,
                               .message = source.error->message});
        return;
    }
    for (const Asset& asset : assets) report_part(source.record, *asset.part, *asset.product, diagnostics);
}

Result<Bytes> manifest_of(std::span<const Asset> assets) {
    std::vector<format::ManifestEntry> entries;
    entries.reserve(assets.size());
    for (const Asset& asset : assets) {
        if (asset.source->error) continue;
        entries.push_back({.id = asset.id,
                           .kind = asset.part->kind,
                           .name = asset.name(),
                           .hash = asset.product->output.hash,
                           .size = asset.product->bytes,
                           .dependencies = asset.part->uses});
    }
    return format::write_manifest(entries);
}

void fill_report(std::span<const Source> sources, std::span<const Asset> assets, const Products& products,
                 const OutputFolder& output, CookReport& report) {
    for (const Asset& asset : assets) {
        if (asset.source->error) continue;
        if (!products.is_earlier(*asset.product)) {
            ++report.cooked;
        } else {
            ++(output.is_spare(asset.product->output) ? report.restored : report.up_to_date);
        }
    }
    for (const Source& source : sources) {
        report_source(source, assets.first(source.record.parts.size()), report.diagnostics);
        assets = assets.subspan(source.record.parts.size());
        if (source.error) ++report.failed;
    }
    report.encoded = products.encoded();
}

}  // namespace

Result<Publication> prepare_publication(std::span<Source> sources, const Products& products, const OutputFolder& output,
                                        CookReport& report) {
    const std::vector<Asset> assets = list_assets(sources, products);
    fail_incomplete(assets, products);
    if (std::ranges::contains(sources, AssetKind::scene, &Source::kind)) {
        // A scene must not come to depend on an asset that then fails.
        fail_collisions(assets, &Asset::name, "name; rename one");
        fail_collisions(assets, &Asset::id, "id; remove one's line from galley.ids, or rename it");
        link_scenes(sources, products, report.diagnostics);
    }
    Result<Bytes> manifest = manifest_of(assets);
    if (!manifest) {
        fail_collisions(assets, &Asset::name, "name; rename one");
        fail_collisions(assets, &Asset::id, "id; remove one's line from galley.ids, or rename it");
        manifest = manifest_of(assets);
    }
    Publication publication;
    GALLEY_TRY_ASSIGN(publication.manifest, std::move(manifest));
    publication.published.reserve(assets.size());
    for (const Asset& asset : assets) {
        if (asset.product) {
            (asset.source->error ? publication.spare : publication.published).push_back(asset.product->output);
        }
    }
    fill_report(sources, assets, products, output, report);
    return publication;
}

}  // namespace galley::cook
