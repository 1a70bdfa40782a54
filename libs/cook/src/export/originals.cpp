#include "export/originals.hpp"

#include "galley/cook/export_codes.hpp"
#include "galley/core/codes.hpp"
#include "output_folder.hpp"
#include "sources.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

/// Gives an import the files that the cook's import was given, and no others.
class RecalledFiles final : public interchange::SourceFiles {
public:
    RecalledFiles(fs::path root, const SourceRecord& model) : root_(std::move(root)) {
        for (const Lookup& lookup : model.lookups) lookups_.emplace(lookup.name, &lookup);
    }

    Result<std::string> locate(std::string_view name) override {
        const auto found = lookups_.find(name);
        if (found == lookups_.end()) return fail(galley::codes::file_not_found, "{} was not cooked", name);
        const Lookup& lookup = *found->second;
        return lookup.found ? Result<std::string>(lookup.answer) : fail(lookup.answer, "{} was not found", name);
    }

    Result<SharedBytes> read(std::string_view located) override { return read_file(root_ / located); }

private:
    fs::path root_;
    std::unordered_map<std::string_view, const Lookup*> lookups_;
};

}  // namespace

Originals::Originals(const fs::path& cooked) : state_(load_state(cooked / state_folder_name)) {
    for (const FileRecord& file : state_.files) {
        if (file.id) source_paths_.emplace(file.id, file.path);
    }
    for (const SourceRecord& source : state_.sources) {
        for (const Part& part : source.parts) {
            if (source.published && part.kind == AssetKind::texture) {
                textures_[asset_id(source.id, part)] = {.source = &source, .part = &part};
            }
        }
    }
}

fs::path Originals::file_of(AssetId source) const {
    const auto found = source_paths_.find(source);
    return found == source_paths_.end() ? fs::path() : fs::path(state_.source_folder) / found->second;
}

Result<OriginalImage> Originals::image_of(const format::ManifestEntry& texture) {
    const auto found = textures_.find(texture.id);
    const auto [source, part] = found == textures_.end() ? Origin() : found->second;
    // The records may be of another cook than the manifest, if one was killed between the two.
    const Product* const product = part ? find_sorted(state_.products, part->key, &Product::key) : nullptr;
    if (!product || product->output.hash != texture.hash) {
        return fail(codes::export_from_cooked, "there is no record of its source");
    }

    const Hash& content = part->ingredients.content;
    const std::string& path = part->image_file.empty() ? source_paths_[source->id] : part->image_file;
    if (!images_.contains(content) && paths_read_.insert(path).second) {
        if (part->image_file.empty() && !part->name.empty()) {
            read_embedded_images(*source, path);
        } else {
            read_image_file(path);
        }
    }
    const auto image = images_.find(content);
    if (image == images_.end()) return fail(codes::export_from_cooked, "{} has changed or gone since the cook", path);
    return OriginalImage{.file = image->second, .hash = content, .channel = part->use.channel};
}

void Originals::read_image_file(const std::string& path) {
    if (const Result<SharedBytes> file = read_file(fs::path(state_.source_folder) / path)) {
        images_.emplace(hash_bytes(*file), *file);
    }
}

void Originals::read_embedded_images(const SourceRecord& model, const std::string& path) {
    RecalledFiles files(state_.source_folder, model);
    const interchange::ImportLimits limits = Settings::parse(state_.settings_text).value_or(Settings()).limits.models;
    Diagnostics told_by_the_cook;
    const Result<interchange::SourceModel> imported = interchange::import_model(path, files, limits, told_by_the_cook);
    if (!imported) return;
    for (const interchange::SourceImage& image : imported->images) {
        if (image.embedded()) images_.emplace(hash_bytes(image.bytes), image.bytes);
    }
}

}  // namespace galley::cook
