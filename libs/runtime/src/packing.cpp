#include "galley/runtime/packing.hpp"

#include <unordered_set>

#include "loading.hpp"
#include "parallel.hpp"

namespace galley::runtime {
namespace {

Result<format::ManifestEntry> find_chosen(const format::Manifest& manifest, const std::string& asset) {
    auto entry = manifest.find(asset);
    if (!entry) entry = manifest.find(AssetId::parse(asset).value_or(AssetId{}));
    if (entry) return *entry;
    return fail(codes::asset_not_found, "{}: there is no such asset; `galley list` shows what was cooked", asset);
}

Result<std::vector<format::ManifestEntry>> reached_from(const format::Manifest& manifest,
                                                        std::span<const std::string> assets) {
    std::vector<format::ManifestEntry> reached;
    std::unordered_set<AssetId> seen;
    const auto reach = [&](const format::ManifestEntry& entry) {
        if (seen.insert(entry.id).second) reached.push_back(entry);
    };
    for (const std::string& asset : assets) GALLEY_TRY(find_chosen(manifest, asset).transform(reach));
    for (std::size_t index = 0; assets.empty() && index < manifest.size(); ++index) reach(manifest[index]);

    // NOLINTNEXTLINE(modernize-loop-convert): the list grows
    for (std::size_t index = 0; index < reached.size(); ++index) {
        const format::ManifestEntry user = reached[index];
        for (const AssetId id : user.dependencies) {
            const auto entry = manifest.find(id);
            if (!entry) {
                return fail(codes::asset_not_found,
                            "{} needs the asset {}, which is not cooked; mend that and cook again", user.name,
                            to_string(id));
            }
            reach(*entry);
        }
    }
    return reached;
}

Result<format::PackSummary> write(const Snapshot& from, format::PackContents contents,
                                  const std::filesystem::path& file, const PackingOptions& options) {
    const Crew crew(options.threads);
    contents.read = [&](const format::ManifestEntry& entry) { return from.read(entry, crew.for_each()); };
    return format::write_pack(file, contents, {.level = options.level, .for_each = crew.for_each()});
}

}  // namespace

Result<format::PackSummary> pack(Source& source, std::span<const std::string> assets, const std::filesystem::path& file,
                                 const PackingOptions& options) {
    GALLEY_TRY_ASSIGN(const SnapshotPtr snapshot, whole_snapshot(source));
    GALLEY_TRY_ASSIGN(const auto entries, reached_from(snapshot->manifest(), assets));
    return write(*snapshot, {.entries = entries}, file, options);
}

Result<PatchSummary> patch(Source& older, Source& newer, const std::filesystem::path& file,
                           const PackingOptions& options) {
    GALLEY_TRY_ASSIGN(const SnapshotPtr before, whole_snapshot(older));
    GALLEY_TRY_ASSIGN(const SnapshotPtr after, whole_snapshot(newer));
    const format::Difference difference = format::difference(before->manifest(), after->manifest());
    GALLEY_TRY_ASSIGN(const auto written,
                      write(*after, {.entries = difference.entries, .patch = difference.patch}, file, options));
    return PatchSummary{.pack = written, .removed = difference.patch.removed.size()};
}

}  // namespace galley::runtime
