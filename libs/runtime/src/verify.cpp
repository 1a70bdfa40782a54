#include "galley/runtime/verify.hpp"

#include <algorithm>
#include <tuple>

#include "galley/format/hash_index.hpp"
#include "loading.hpp"
#include "parallel.hpp"

namespace galley::runtime {
namespace {

/// One cooked file, and as much of it as checking references needs.
struct File {
    const format::ManifestEntry* entry = nullptr;
    std::optional<Error> error{};
    PartShape shape{};
    std::vector<format::AssetReference> references{};
    std::optional<format::Model> model{};
    std::optional<format::Scene> scene{};
};

void read_file_of(const Snapshot& snapshot, File& file, const format::ForEach& for_each) {
    Result<AnyAsset> asset = read_asset(snapshot, *file.entry, for_each);
    if (!asset) {
        file.error = std::move(asset).error();
        return;
    }
    file.shape = shape_of(*asset);
    file.references = references_of(*asset);
    if (const auto* model = std::get_if<Model>(&*asset)) file.model = model->data;
    if (const auto* scene = std::get_if<Scene>(&*asset)) file.scene = scene->data;
}

/// Several assets may have one file.
struct Asset {
    const format::ManifestEntry* entry = nullptr;
    std::size_t file = 0;
    /// Once it has been checked.
    std::optional<Result<>> verdict{};
};

class Verifier {
public:
    explicit Verifier(const Snapshot& snapshot) : snapshot_(&snapshot), entries_(snapshot.manifest().entries()) {
        if (const format::Patch* const patch = snapshot.patch()) {
            std::erase_if(entries_, [&](const auto& entry) { return static_cast<bool>(patch->reused_from(entry.id)); });
        }
        // The largest first, so that no thread is left alone with one at the end.
        const auto content = [](const format::ManifestEntry& entry) {
            return std::tie(entry.size, entry.hash, entry.kind);
        };
        std::ranges::sort(entries_, std::greater(), content);
        files_.reserve(entries_.size());
        assets_.reserve(entries_.size());
        by_id_.reserve(entries_.size());
        for (const format::ManifestEntry& entry : entries_) {
            if (files_.empty() || content(*files_.back().entry) != content(entry)) files_.push_back({.entry = &entry});
            assets_.push_back({.entry = &entry, .file = files_.size() - 1});
            by_id_.insert(entry.id.value, &assets_.back());
        }
    }
    Verifier(const Verifier&) = delete;
    Verifier& operator=(const Verifier&) = delete;

    VerifyReport run(const format::ForEach& for_each) {
        VerifyReport report{.assets = entries_.size(), .files = files_.size()};
        for_each(1 + files_.size(), [&](std::size_t step) {
            if (step > 0) {
                read_file_of(*snapshot_, files_[step - 1], for_each);
            } else if (Result<> checked = snapshot_->check(); !checked) {
                report.container_error = std::move(checked).error();
            }
        });
        for (const File& file : files_) report.bytes += file.entry->size;
        for (Asset& asset : assets_) {
            if (const Result<>& checked = check(asset); !checked) {
                report.failures.push_back(as_diagnostic(checked.error(), asset.entry->name));
            }
        }
        std::ranges::sort(report.failures, {}, &Diagnostic::source);
        report.warnings = std::move(warnings_);
        std::ranges::stable_sort(report.warnings, {}, &Diagnostic::source);
        return report;
    }

private:
    // NOLINTBEGIN(misc-no-recursion): kinds bound the depth, since a model leads to materials and those to textures
    const Result<>& check(Asset& asset) {
        if (!asset.verdict) asset.verdict = check_anew(*asset.entry, files_[asset.file]);
        return *asset.verdict;
    }

    Result<> check_anew(const format::ManifestEntry& entry, const File& file) {
        if (file.error) return std::unexpected(*file.error);
        // What a patch refers to is mostly in its base.
        if (snapshot_->patch()) return {};
        for (const AssetId id : entry.dependencies) {
            if (by_id_.find(id.value) != nullptr) continue;
            return fail(codes::asset_not_found, "it needs the asset {}, which the manifest lacks", to_string(id));
        }
        if (file.scene) return check_scene(entry, *file.scene);
        std::vector<PartShape> shapes;
        for (const format::AssetReference& reference : file.references) {
            GALLEY_TRY_ASSIGN(shapes.emplace_back(), check_part(entry, reference));
        }
        return file.model ? check_fit(*file.model, file.references, shapes) : Result<>();
    }

    /// A scene loads without what is missing. What there is must be listed for it, or a pack would leave that out.
    [[nodiscard]] Result<> check_scene(const format::ManifestEntry& entry, const format::Scene& scene) {
        for (const format::SceneAsset& asset : scene.assets()) {
            const auto used = format::find_in(snapshot_->manifest(), asset);
            if (!used && asset.recipe == no_index) {
                warn(warnings_, codes::asset_not_found, "the {} '{}' is missing", to_string(asset.kind), asset.name);
                warnings_.back().source = entry.name;
            }
            if (!used || used->kind != asset.kind || std::ranges::binary_search(entry.dependencies, used->id)) continue;
            return fail(codes::asset_mismatch, "it uses {}, which the manifest does not list for it", used->name);
        }
        return {};
    }

    Result<PartShape> check_part(const format::ManifestEntry& owner, const format::AssetReference& reference) {
        Asset* const part = by_id_.find(reference.id.value);
        if (part == nullptr || !std::ranges::binary_search(owner.dependencies, reference.id)) {
            return fail(codes::asset_mismatch, "it uses the {} {}, which the manifest does not list for it",
                        to_string(reference.kind), to_string(reference.id));
        }
        const AssetKind kind = part->entry->kind;
        const Result<> checked = kind == reference.kind ? check(*part) : wrong_kind(kind, reference.kind);
        if (!checked) return part_failure(reference.kind, checked.error().within(part->entry->name));
        return files_[part->file].shape;
    }
    // NOLINTEND(misc-no-recursion)

    const Snapshot* snapshot_;
    std::vector<format::ManifestEntry> entries_;
    std::vector<File> files_;
    std::vector<Asset> assets_;
    format::HashIndex<Asset*> by_id_;
    Diagnostics warnings_;
};

}  // namespace

Result<VerifyReport> verify(Source& source, unsigned threads) {
    GALLEY_TRY_ASSIGN(const SnapshotPtr snapshot, source.snapshot());
    return Verifier(*snapshot).run(Crew(threads).for_each());
}

}  // namespace galley::runtime
