#include "galley/runtime/verify.hpp"

#include <algorithm>
#include <atomic>
#include <thread>
#include <tuple>
#include <unordered_map>

#include "loading.hpp"

namespace galley::runtime {
namespace {

/// One cooked file, and as much of it as checking references needs.
struct File {
    format::ManifestEntry entry;
    std::optional<Error> error{};
    PartShape shape{};
    std::vector<format::AssetReference> references{};
    std::optional<format::Model> model{};
};

void read_file_of(Source& source, File& file) {
    Result<AnyAsset> asset = read_asset(source, file.entry);
    if (!asset) {
        file.error = std::move(asset).error();
        return;
    }
    file.shape = shape_of(*asset);
    file.references = references_of(*asset);
    if (const auto* model = std::get_if<Model>(&*asset)) file.model = model->data;
}

void read_all(Source& source, std::span<File> files, unsigned threads) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        for (std::size_t index = next++; index < files.size(); index = next++) read_file_of(source, files[index]);
    };
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min<std::size_t>(threads, files.size())) helpers.emplace_back(work);
    work();
}

class Verifier {
public:
    explicit Verifier(format::Manifest manifest) : manifest_(std::move(manifest)) {
        std::vector<format::ManifestEntry> entries;
        entries.reserve(manifest_.size());
        for (std::size_t index = 0; index < manifest_.size(); ++index) entries.push_back(manifest_[index]);
        // The largest first, so that no thread is left alone with one at the end.
        const auto content = [](const format::ManifestEntry& entry) {
            return std::tie(entry.size, entry.hash, entry.kind);
        };
        std::ranges::sort(entries, std::greater(), content);
        for (const format::ManifestEntry& entry : entries) {
            if (files_.empty() || content(files_.back().entry) != content(entry)) files_.push_back({.entry = entry});
            file_of_.emplace(entry.id, files_.size() - 1);
        }
    }

    VerifyReport run(Source& source, unsigned threads) {
        read_all(source, files_, threads);
        VerifyReport report{.assets = manifest_.size(), .files = files_.size()};
        for (const File& file : files_) report.bytes += file.entry.size;
        for (std::size_t index = 0; index < manifest_.size(); ++index) {
            const format::ManifestEntry entry = manifest_[index];
            if (const Result<>& checked = check(entry); !checked) {
                report.failures.push_back({.severity = Severity::error,
                                           .code = checked.error().code,
                                           .source = std::string(entry.name),
                                           .message = checked.error().message});
            }
        }
        std::ranges::sort(report.failures, {}, &Diagnostic::source);
        return report;
    }

private:
    /// Kinds bound the depth: a model leads to materials, and those to textures.
    const Result<>& check(const format::ManifestEntry& entry) {
        if (const auto known = verdicts_.find(entry.id); known != verdicts_.end()) return known->second;
        return verdicts_.emplace(entry.id, check_anew(entry)).first->second;
    }

    Result<> check_anew(const format::ManifestEntry& entry) {
        const File& file = files_[file_of_[entry.id]];
        if (file.error) return std::unexpected(*file.error);
        for (const AssetId id : entry.dependencies) {
            if (file_of_.contains(id)) continue;
            return fail(codes::asset_not_found, "it needs the asset {}, which the manifest lacks", to_string(id));
        }
        std::vector<PartShape> shapes;
        for (const format::AssetReference& reference : file.references) {
            GALLEY_TRY(check_part(entry, reference));
            shapes.push_back(files_[file_of_[reference.id]].shape);
        }
        return file.model ? check_fit(*file.model, file.references, shapes) : Result<>();
    }

    Result<> check_part(const format::ManifestEntry& owner, const format::AssetReference& reference) {
        const auto part = manifest_.find(reference.id);
        if (!part || !std::ranges::binary_search(owner.dependencies, reference.id)) {
            return fail(codes::asset_mismatch, "it uses the {} {}, which the manifest does not list for it",
                        to_string(reference.kind), to_string(reference.id));
        }
        const Result<> checked = part->kind == reference.kind ? check(*part) : wrong_kind(part->kind, reference.kind);
        if (!checked) return part_failure(reference.kind, checked.error().within(part->name));
        return {};
    }

    format::Manifest manifest_;
    std::vector<File> files_;
    std::unordered_map<AssetId, std::size_t> file_of_;
    std::unordered_map<AssetId, Result<>> verdicts_;
};

}  // namespace

Result<VerifyReport> verify(Source& source, unsigned threads) {
    GALLEY_TRY_ASSIGN(format::Manifest manifest, source.manifest());
    return Verifier(std::move(manifest)).run(source, threads > 0 ? threads : std::thread::hardware_concurrency());
}

}  // namespace galley::runtime
