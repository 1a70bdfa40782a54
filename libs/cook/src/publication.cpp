#include "publication.hpp"

#include <algorithm>

#include "galley/format/manifest.hpp"
#include "scene_links.hpp"

namespace galley::cook {
namespace {

void fail_incomplete(std::span<const Asset> assets, const Products& products) {
    for (const Asset& asset : assets) {
        if (asset.product || asset.source->error) continue;
        asset.source->fail_at(Stage::making, failure_of(*asset.part, products));
    }
}

void report_source(const Source& source, std::span<const Asset> assets, Diagnostics& diagnostics) {
    if (source.error) {
        diagnostics.push_back(as_diagnostic(*source.error, source.name));
        return;
    }
    for (const Asset& asset : assets) {
        if (asset.has_diagnostics) report_part(source.record, *asset.part, *asset.product, diagnostics);
    }
}

Result<Bytes> manifest_of(std::span<const Asset> assets) {
    std::vector<format::ManifestEntry> entries;
    entries.reserve(assets.size());
    for (const Asset& asset : assets) {
        if (asset.source->error) continue;
        entries.push_back({.id = asset.id,
                           .kind = asset.kind,
                           .name = asset.name(),
                           .hash = asset.hash,
                           .size = asset.bytes,
                           .dependencies = asset.part->uses});
    }
    return format::write_manifest(entries);
}

/// Before publishing, which brings spare files back.
void count_assets(std::span<const Asset> assets, const Products& products, const OutputFolder& output,
                  CookReport& report) {
    for (const Asset& asset : assets) {
        if (asset.source->error) continue;
        if (!products.is_earlier(*asset.product)) {
            ++(products.is_restored(asset.part->key) ? report.restored : report.cooked);
        } else {
            ++(output.is_spare(asset.product->output) ? report.restored : report.up_to_date);
        }
    }
    report.encoded = products.encoded();
}

void report_sources(std::span<const Source> sources, std::span<const Asset> assets, CookReport& report) {
    for (const Source& source : sources) {
        report_source(source, assets.first(source.record.parts.size()), report.diagnostics);
        assets = assets.subspan(source.record.parts.size());
        if (source.error) ++report.failed;
    }
}

}  // namespace

Result<Hash> publish(std::span<Source> sources, const Products& products, OutputFolder& output, CookReport& report) {
    AssetList list(sources, products);
    const std::span<const Asset> assets = list.all();
    fail_incomplete(assets, products);
    if (std::ranges::contains(assets, AssetKind::scene, &Asset::kind)) {
        // A scene must not come to depend on an asset that then fails.
        list.index();
        link_scenes(list, report.diagnostics);
    }
    Result<Bytes> manifest = manifest_of(assets);
    if (!manifest) {
        list.index();
        manifest = manifest_of(assets);
    }
    GALLEY_TRY(manifest);
    std::vector<Output> published;
    // A source that fails will most likely need its files again once it is mended.
    std::vector<Output> spare;
    published.reserve(assets.size());
    for (const Asset& asset : assets) {
        if (asset.product) (asset.source->error ? spare : published).emplace_back(asset.hash, asset.kind);
    }
    count_assets(assets, products, output, report);
    GALLEY_TRY(output.publish(*manifest, published, spare));
    report.bytes = output.published_bytes();
    report_sources(sources, assets, report);
    GALLEY_TRY_ASSIGN(const format::Manifest opened, format::Manifest::open(SharedBytes({}, *manifest)));
    return opened.checksum();
}

}  // namespace galley::cook
