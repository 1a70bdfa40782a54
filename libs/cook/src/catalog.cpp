#include "galley/cook/catalog.hpp"

#include <sys/stat.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <set>
#include <thread>
#include <unordered_map>

#include "galley/cook/codes.hpp"
#include "galley/core/asset_name.hpp"
#include "galley/core/sort_unique.hpp"
#include "galley/format/cooked_folder.hpp"
#include "last_diagnostics.hpp"
#include "output_folder.hpp"
#include "sources.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

using format::ManifestEntry;

struct Origin {
    const SourceRecord* source = nullptr;
    const Part* part = nullptr;

    [[nodiscard]] std::span<const Part> with_parts() const {
        return part->kind == AssetKind::model ? source->parts : std::span(part, 1);
    }
};

Result<Origin> origin_of(const State& state, std::string_view name) {
    for (const auto [source_name, part_name] : NameSplits(name)) {
        const SourceRecord* const source = find_sorted(state.sources, source_name, &SourceRecord::name);
        const Part* const part = source ? find_sorted(source->parts, part_name, &Part::name) : nullptr;
        if (part) return Origin{.source = source, .part = part};
    }
    return fail(codes::not_cooked, "the last cook left no record of {}; cook again", name);
}

std::string path_from(const fs::path& folder, const fs::path& file) {
    std::error_code error;
    return fs::weakly_canonical(fs::absolute(file, error), error).lexically_relative(folder);
}

/// The names under which the cook read a file. Through links there may be several, and none like its path.
std::vector<std::string> names_of_file(const State& state, const fs::path& file) {
    struct stat status{};
    if (::stat(file.c_str(), &status) != 0) return {};
    const std::string leaf = file.filename();
    std::vector<std::string> names = {normalized(path_from(state.source_folder, file))};
    for (const FileRecord& known : state.files) {
        // Asking the disk about every source would be slow. One that was saved since the cook may have another inode.
        if (known.stamp.inode != status.st_ino && !known.path.ends_with(leaf)) continue;
        if (std::error_code error; fs::equivalent(fs::path(state.source_folder) / known.path, file, error)) {
            names.push_back(normalized(known.path));
        }
    }
    return names;
}

/// The textures of models that are made from the image file `name`.
std::vector<std::string> maps_made_from(const State& state, std::string_view name) {
    std::vector<std::string> maps;
    for (const SourceRecord& source : state.sources) {
        for (const Part& part : source.parts) {
            if (!source.published || part.image_file.empty() || normalized(part.image_file) != name) continue;
            maps.push_back(asset_name(source.name, part));
        }
    }
    return maps;
}

std::vector<std::string> users_of(const format::Manifest& manifest, AssetId asset) {
    std::vector<std::string> users;
    for (std::size_t i = 0; i < manifest.size(); ++i) {
        const ManifestEntry other = manifest[i];
        if (std::ranges::binary_search(other.dependencies, asset)) users.emplace_back(other.name);
    }
    return users;
}

SettingOrigin usage_of(const Settings& settings, const Origin& origin) {
    const Part& part = *origin.part;
    SettingOrigin usage{.key = "usage", .value = std::string(texture::to_string(part.use.usage)), .origin = {}};
    switch (part.usage_from) {
        case UsageSource::material:
            usage.origin = part.name.empty() ? "how a material uses the file" : "its slot in the material";
            break;
        case UsageSource::rule: {
            const std::vector<SettingOrigin> all = settings.explain(origin.source->name);
            usage.origin = std::ranges::find(all, "usage", &SettingOrigin::key)->origin;
            break;
        }
        case UsageSource::guess: {
            const texture::UsageGuess guess = texture::guess_usage(origin.source->name);
            const std::string reason = guess.usage == part.use.usage ? guess.reason : "its content";
            usage.origin = reason.empty() ? "default" : "guessed from " + reason;
            break;
        }
    }
    return usage;
}

bool bears_on(std::string_view key, AssetKind kind) {
    const bool texture = std::ranges::contains(
        std::array{"usage", "format", "quality", "etc1s_quality", "flip_green", "mips", "max_size"}, key);
    const bool mesh = std::ranges::contains(std::array{"lods", "position_error_m", "uv_error"}, key);
    const bool clip = key == "clip_error_m";
    if (kind == AssetKind::model) return (texture && key != "usage") || mesh || clip;
    return (texture && kind == AssetKind::texture) || (mesh && kind == AssetKind::mesh) ||
           (clip && kind == AssetKind::clip) || (key == "raw" && kind == AssetKind::raw);
}

std::vector<SettingOrigin> settings_of(const Settings& settings, const Origin& origin) {
    std::vector<SettingOrigin> all = settings.explain(origin.source->name, origin.part->image_file);
    std::erase_if(all, [&](const SettingOrigin& setting) { return !bears_on(setting.key, origin.part->kind); });
    for (SettingOrigin& setting : all) {
        if (setting.key == "usage") setting = usage_of(settings, origin);
        if (setting.key == "format" && setting.origin == "default") {
            setting.origin = formatted("the usage and the {} target", to_string(settings.target));
        }
    }
    return all;
}

Explanation explanation_of(const Settings& settings, const SourceRecord& source, const Part& part) {
    const History& history = part.history;
    const std::array<std::pair<std::string_view, std::string>, 5> causes = {{
        {"added", "it was new"},
        {"content-changed", history.file + " changed"},
        {"settings-changed", "its settings changed"},
        {"cooker-changed", "Galley was updated"},
        {"output-lost", "its cooked file was missing or damaged"},
    }};
    const auto& [cause, reason] = causes.at(std::to_underlying(history.cause));
    return {.asset = asset_name(source.name, part),
            .cause = std::string(cause),
            .reason = history.reused ? reason + "; the same content had been cooked before" : reason,
            .time_s = history.time_ns / 1'000'000'000,
            .settings = settings_of(settings, {.source = &source, .part = &part})};
}

std::vector<ManifestEntry> with_all_it_uses(const format::Manifest& manifest, const ManifestEntry& asset) {
    std::vector<ManifestEntry> reached = {asset};
    std::set<AssetId> seen = {asset.id};
    for (std::size_t i = 0; i < reached.size(); ++i) {
        for (const AssetId id : std::span(reached[i].dependencies)) {
            const std::optional<ManifestEntry> used = manifest.find(id);
            if (used && seen.insert(id).second) reached.push_back(*used);
        }
    }
    std::ranges::sort(reached.begin() + 1, reached.end(), {}, &ManifestEntry::name);
    return reached;
}

std::uint64_t bytes_of(std::span<const ManifestEntry> entries) {
    std::set<Hash> files;
    std::uint64_t bytes = 0;
    for (const ManifestEntry& entry : entries) bytes += files.insert(entry.hash).second ? entry.size : 0;
    return bytes;
}

void add_totals(Inspection& inspection) {
    std::unordered_map<AssetId, std::uint64_t> triangles;
    for (const InspectedAsset& asset : inspection.assets) {
        if (const auto* const mesh = std::get_if<MeshFacts>(&asset.facts)) {
            inspection.triangles += triangles[asset.entry.id] = mesh->levels.front().triangles;
        }
        if (const auto* const layout = std::get_if<ktx::Layout>(&asset.facts)) {
            inspection.texture_size = std::max({inspection.texture_size, layout->width, layout->height});
        }
    }
    const auto* const model = std::get_if<ModelFacts>(&inspection.assets.front().facts);
    if (!model) {
        inspection.drawn_triangles = inspection.triangles;
        return;
    }
    for (const auto& [mesh, count] : model->draws) inspection.drawn_triangles += triangles[mesh] * count;
}

/// A cook saves its state after it has published, and a watcher may take some seconds to.
Result<std::pair<format::Manifest, std::shared_ptr<const State>>> open_with_state(const fs::path& cooked_folder) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    while (true) {
        GALLEY_TRY_ASSIGN(format::Manifest manifest, format::open_manifest(cooked_folder));
        auto state = std::make_shared<const State>(load_state(cooked_folder / state_folder_name));
        if (state->source_folder.empty()) {
            return fail(codes::not_cooked, "{} has no records that this version of Galley can read; cook into it again",
                        cooked_folder.string());
        }
        if (state->manifest == manifest.checksum()) return std::pair(std::move(manifest), std::move(state));
        if (std::chrono::steady_clock::now() > deadline) {
            return fail(codes::not_cooked, "the last cook into {} did not finish; cook again", cooked_folder.string());
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
}

}  // namespace

Result<Catalog> Catalog::open(const fs::path& cooked_folder) {
    if (std::error_code error; fs::is_regular_file(cooked_folder, error)) {
        return fail(codes::not_cooked, "{} is a file, and a pack keeps no record of its cook; give the cooked folder",
                    cooked_folder.string());
    }
    GALLEY_TRY_ASSIGN(auto published, open_with_state(cooked_folder));
    auto& [manifest, state] = published;
    GALLEY_TRY_ASSIGN(Settings settings, Settings::parse(state->settings_text, state->target));
    return Catalog(cooked_folder, std::move(manifest), std::move(state), std::move(settings));
}

fs::path Catalog::source_folder() const {
    return state_->source_folder;
}

std::vector<ManifestEntry> Catalog::sources() const {
    std::vector<ManifestEntry> entries;
    for (const SourceRecord& source : state_->sources) {
        if (const std::optional<ManifestEntry> entry = manifest_.find(source.name)) entries.push_back(*entry);
    }
    return entries;
}

Result<ManifestEntry> Catalog::find(std::string_view asset) const {
    const std::string from_path = path_from(source_folder(), asset);
    const std::optional<ManifestEntry> found =
        manifest_.find(asset)
            .or_else([&] { return manifest_.find(AssetId::parse(asset).value_or(AssetId{})); })
            .or_else([&] { return manifest_.find(from_path); });
    if (found) return *found;

    for (const std::string_view path : {asset, std::string_view(from_path)}) {
        const FileRecord* const file = find_sorted(state_->files, path, &FileRecord::path);
        if (file && file->id) {
            return fail(codes::unknown_asset, "{} failed in the last cook; cook again to see why", path);
        }
    }
    return fail(codes::unknown_asset, "{} has no asset {}; `galley list` shows the names", folder_.string(), asset);
}

Result<Inspection> Catalog::inspect(const ManifestEntry& asset) const {
    const std::vector<ManifestEntry> entries = with_all_it_uses(manifest_, asset);
    Inspection inspection{.bytes = bytes_of(entries)};
    std::vector<Result<InspectedAsset>> inspected(entries.size());
    std::vector<Diagnostics> said(entries.size());
    tbb::parallel_for(std::size_t{0}, entries.size(),
                      [&](std::size_t i) { inspected[i] = inspect_alone(entries[i], said[i]); });
    for (std::size_t i = 0; i < entries.size(); ++i) {
        GALLEY_TRY_ASSIGN(inspection.assets.emplace_back(), std::move(inspected[i]));
        inspection.diagnostics.append_range(said[i]);
    }
    add_totals(inspection);
    return inspection;
}

Result<InspectedAsset> Catalog::inspect_alone(const ManifestEntry& asset, Diagnostics& diagnostics) const {
    InspectedAsset inspected{.entry = asset};
    GALLEY_TRY_ASSIGN(inspected.facts, read_facts(folder_, asset));
    GALLEY_TRY_ASSIGN(const Origin origin, origin_of(*state_, asset.name));
    const Product* const product = find_sorted(state_->products, origin.part->key, &Product::key);
    if (!product) return inspected;
    if (asset.kind == AssetKind::texture) {
        inspected.psnr_db = product->psnr_db;
        inspected.usage = usage_of(settings_, origin);
    }
    report_part(*origin.source, *origin.part, *product, diagnostics);
    return inspected;
}

std::uint64_t Catalog::bytes_with_all_it_uses(const ManifestEntry& asset) const {
    return bytes_of(with_all_it_uses(manifest_, asset));
}

Result<Diagnostics> Catalog::warnings_and_errors() const {
    return load_diagnostics(folder_ / state_folder_name);
}

Result<std::vector<Explanation>> Catalog::explain(const ManifestEntry& asset) const {
    GALLEY_TRY_ASSIGN(const Origin origin, origin_of(*state_, asset.name));
    std::vector<Explanation> explanations;
    for (const Part& part : origin.with_parts()) {
        explanations.push_back(explanation_of(settings_, *origin.source, part));
    }
    return explanations;
}

Result<References> Catalog::references(const ManifestEntry& asset) const {
    GALLEY_TRY_ASSIGN(const Origin origin, origin_of(*state_, asset.name));
    References references{.used_by = maps_made_from(*state_, asset.name)};
    for (const AssetId id : asset.dependencies) {
        const std::optional<ManifestEntry> used = manifest_.find(id);
        references.uses.push_back(used ? std::string(used->name) : to_string(id));
    }
    references.used_by.append_range(users_of(manifest_, asset.id));
    references.files.push_back(origin.source->name);
    for (const Input& input : origin.source->inputs) references.files.push_back(normalized(input.path));
    for (const Part& part : origin.with_parts()) {
        if (!part.image_file.empty()) references.files.push_back(normalized(part.image_file));
    }
    for (auto* const names : {&references.uses, &references.used_by, &references.files}) sort_unique(*names);
    return references;
}

bool is_used_source(const fs::path& cooked_folder, const fs::path& file) {
    std::error_code error;
    if (!fs::exists(file, error)) return false;
    const Result<format::Manifest> manifest = format::open_manifest(cooked_folder);
    const State state = load_state(cooked_folder / state_folder_name);
    if (!manifest || state.source_folder.empty()) return false;
    return std::ranges::any_of(names_of_file(state, file), [&](const std::string& name) {
        const std::optional<ManifestEntry> asset = manifest->find(name);
        return !maps_made_from(state, name).empty() || (asset && !users_of(*manifest, asset->id).empty());
    });
}

}  // namespace galley::cook
