#include "export/originals.hpp"

#include <fcntl.h>
#include <tbb/parallel_for.h>
#include <unistd.h>

#include "galley/cook/codes.hpp"
#include "galley/cook/export_codes.hpp"
#include "galley/core/codes.hpp"
#include "galley/interchange/glb.hpp"
#include "galley/texture/codes.hpp"
#include "output_folder.hpp"
#include "sources.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

using interchange::DeferredFile;
using interchange::FileRange;

/// As much of the range as can be read. A source is never mapped, since an artist may cut it short at any time.
SharedBytes read_range(const fs::path& path, FileRange range) {
    std::error_code error;
    const std::uint64_t file_size = fs::file_size(path, error);
    const FileDescriptor file(error ? -1 : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file || range.offset >= file_size) return {};
    const std::size_t size = std::min(range.size, file_size - range.offset);
    const auto buffer =
        std::make_shared_for_overwrite<std::byte[]>(size);  // NOLINT(modernize-avoid-c-arrays): uncleared
    std::size_t done = 0;
    while (done < size) {
        const ssize_t count =
            ::pread(file.get(), buffer.get() + done, size - done, static_cast<off_t>(range.offset + done));
        if (count == 0 || (count < 0 && errno != EINTR)) break;
        if (count > 0) done += static_cast<std::size_t>(count);
    }
    return {buffer, {buffer.get(), done}};
}

/// The hash of what is in the range now, and the way to read that again.
std::pair<Hash, DeferredFile> survey(const fs::path& path, FileRange range) {
    const SharedBytes bytes = read_range(path, range);
    const Hash hash = hash_bytes(bytes);
    DeferredFile file = DeferredFile::of(bytes);
    file.read = [path, range, hash]() -> Result<SharedBytes> {
        SharedBytes again = read_range(path, range);
        if (hash_bytes(again) == hash) return again;
        return fail(codes::source_changed, "{} changed while it was being read; try again", path.string());
    };
    return {hash, std::move(file)};
}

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
            if (!source.published || part.kind != AssetKind::texture) continue;
            const Product* const product = find_sorted(state_.products, part.key, &Product::key);
            if (product == nullptr) continue;
            const std::string& path = part.image_file.empty() ? source_paths_[source.id] : part.image_file;
            textures_[asset_id(source.id, part)] = {
                .source = &source, .part = &part, .product = product, .path = &path};
        }
    }
}

fs::path Originals::file_of(AssetId source) const {
    const auto found = source_paths_.find(source);
    return found == source_paths_.end() ? fs::path() : fs::path(state_.source_folder) / found->second;
}

const Originals::Origin* Originals::origin_of(const format::ManifestEntry& texture) const {
    const auto found = textures_.find(texture.id);
    // The records may be of another cook than the manifest, if one was killed between the two.
    return found != textures_.end() && found->second.product->output.hash == texture.hash ? &found->second : nullptr;
}

std::vector<Result<Original>> Originals::images_of(std::span<const format::ManifestEntry> textures) const {
    std::map<std::string_view, std::vector<const Origin*>> by_path;
    for (const format::ManifestEntry& texture : textures) {
        if (const Origin* const origin = origin_of(texture)) by_path[*origin->path].push_back(origin);
    }
    const std::vector<std::pair<std::string_view, std::vector<const Origin*>>> files(by_path.begin(), by_path.end());
    std::vector<Images> found(files.size());
    tbb::parallel_for(std::size_t{0}, files.size(), [&](std::size_t i) { found[i] = search(files[i].second); });
    Images images;
    for (Images& some : found) images.merge(some);

    const auto image_of = [&](const Origin* origin) -> Result<Original> {
        if (origin == nullptr) return fail(codes::export_from_cooked, "there is no record of its source");
        if (std::ranges::contains(origin->product->diagnostics, galley::codes::texture_green_flipped,
                                  &Diagnostic::code)) {
            return fail(codes::export_from_cooked, "the source's green points the other way");
        }
        const auto image = images.find(origin->part->ingredients.content);
        if (image == images.end()) {
            return fail(codes::export_from_cooked, "{} has changed or gone since the cook", *origin->path);
        }
        return Original{.file = image->second, .hash = image->first, .channel = origin->part->use.channel};
    };
    std::vector<Result<Original>> originals;
    originals.reserve(textures.size());
    for (const format::ManifestEntry& texture : textures) originals.push_back(image_of(origin_of(texture)));
    return originals;
}

Originals::Images Originals::search(std::span<const Origin* const> wanted) const {
    const Origin& first = *wanted.front();
    const fs::path path = fs::path(state_.source_folder) / *first.path;
    const bool is_model = first.part->image_file.empty() && !first.part->name.empty();
    if (!is_model) return {survey(path, {.size = std::numeric_limits<std::uint64_t>::max()})};

    const std::vector<FileRange> ranges =
        interchange::find_glb_images([&](FileRange range) { return read_range(path, range); });
    std::vector<std::pair<Hash, DeferredFile>> surveyed(ranges.size());
    tbb::parallel_for(std::size_t{0}, ranges.size(), [&](std::size_t i) { surveyed[i] = survey(path, ranges[i]); });
    Images images(surveyed.begin(), surveyed.end());
    // Any other image is in a data URI or another format, or was made by the import.
    const auto is_found = [&](const Origin* origin) { return images.contains(origin->part->ingredients.content); };
    if (!std::ranges::all_of(wanted, is_found)) add_imported_images(first, images);
    return images;
}

void Originals::add_imported_images(const Origin& model, Images& images) const {
    RecalledFiles files(state_.source_folder, *model.source);
    const interchange::ImportLimits limits = Settings::parse(state_.settings_text).value_or(Settings()).limits.models;
    Diagnostics told_by_the_cook;
    const Result<interchange::SourceModel> imported =
        interchange::import_model(*model.path, files, limits, told_by_the_cook);
    if (!imported) return;
    for (const interchange::SourceImage& image : imported->images) {
        if (image.embedded()) images.try_emplace(hash_bytes(image.bytes), DeferredFile::of(image.bytes));
    }
}

}  // namespace galley::cook
