#include "stale_sources.hpp"

#include <tbb/concurrent_vector.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>

#include "galley/cook/codes.hpp"
#include "galley/core/codes.hpp"
#include "galley/core/sort_unique.hpp"

namespace galley::cook {
namespace {

/// Whether a file that a model's import touched has changed, or one that it looked for has come or gone.
bool reaches(const Source& source, SourceTree& tree, std::span<const std::string> changed) {
    const auto has_changed = [&](const std::string& path) { return std::ranges::binary_search(changed, path); };
    const auto differs = [&](const Lookup& lookup) {
        // What a failed import found may be a broken link, which is as unreadable once it has gone.
        const bool is_settled = lookup.is_exact() && !source.error;
        return (lookup.found && has_changed(lookup.answer)) ||
               (!is_settled && lookup_of(lookup.name, tree.locate(lookup.name)) != lookup);
    };
    return std::ranges::any_of(source.record.inputs, has_changed, &Input::path) ||
           std::ranges::any_of(source.record.lookups, differs);
}

/// The file that changed or went as it was read may have been another source's, with the same content.
bool failed_to_read(const Source& source) {
    constexpr std::array passing = {codes::source_changed, galley::codes::file_not_found,
                                    galley::codes::file_unreadable};
    return source.error && source.failed_at == Stage::making && std::ranges::contains(passing, source.error->code);
}

/// The files that a model refers to, as the last cook saw them. A model that could not be imported has the record of an
/// earlier cook, whose files may have changed or gone since; of those, only the ones among `sources` are known.
void add_files_of(const Source& model, std::span<const Source> sources, std::vector<FileRecord>& files) {
    if (model.is_imported()) {
        for (const Input& input : model.record.inputs) files.push_back({.path = input.path, .hash = input.hash});
        for (const Part& part : model.record.parts) {
            if (!part.image_file.empty()) files.push_back({.path = part.image_file, .hash = part.ingredients.content});
        }
        return;
    }
    for (const Lookup& lookup : model.record.lookups) {
        const Source* const source = find_sorted(sources, normalized(lookup.answer), &Source::name);
        if (source == nullptr || source->fingerprint == Fingerprint{}) continue;
        files.push_back({.path = source->path, .hash = source->fingerprint.hash});
    }
}

std::vector<std::size_t> indices_where(std::span<const Source> sources, const auto& holds) {
    tbb::concurrent_vector<std::size_t> indices;
    tbb::parallel_for(std::size_t{0}, sources.size(), [&](std::size_t i) {
        if (holds(sources[i])) indices.push_back(i);
    });
    std::vector<std::size_t> sorted(indices.begin(), indices.end());
    std::ranges::sort(sorted);
    return sorted;
}

}  // namespace

StaleSources::StaleSources(std::vector<Source>& sources, SourceTree& tree, std::span<const std::string> changed,
                           std::span<const Move> unpinned_moves)
    : sources_(sources), tree_(tree), changed_(changed), unpinned_moves_(unpinned_moves) {
    std::vector<Hash> names;
    const auto is_named = [&](const Source& source) { return std::ranges::binary_search(names, source.folded_name); };
    for (const std::string& path : changed) names.push_back(folded_name_of(path));
    std::ranges::sort(names);
    renewed_ = stale_ = indices_where(sources, [&](const Source& source) {
        return is_named(source) || failed_to_read(source) ||
               (source.kind == AssetKind::model && reaches(source, tree, changed));
    });

    const auto conflicts = [&](std::size_t i) { return sources[i].error && sources[i].failed_at == Stage::finding; };
    if (unpinned_moves.empty() && std::ranges::none_of(stale_, conflicts)) return;
    for (const std::size_t i : stale_) names.push_back(sources[i].folded_name);
    for (const Move& move : unpinned_moves) {
        names.insert(names.end(), {folded_name_of(move.from), folded_name_of(move.to)});
    }
    std::ranges::sort(names);
    renewed_ = indices_where(sources, is_named);
}

std::vector<std::string> StaleSources::paths() const {
    std::vector<std::string> paths(changed_.begin(), changed_.end());
    for (const std::size_t i : renewed_) paths.push_back(sources_[i].path);
    sort_unique(paths);
    return paths;
}

std::vector<std::string> StaleSources::names_with(std::span<const Source> found) const {
    std::vector<std::string> names;
    names.reserve(stale_.size());
    for (const std::size_t i : stale_) names.push_back(sources_[i].name);
    for (const Source& source : found) {
        if (std::ranges::binary_search(changed_, source.path)) names.push_back(source.name);
    }
    sort_unique(names);
    return names;
}

State StaleSources::take_state() {
    State state{.source_folder = tree_.root(), .unpinned_moves = {unpinned_moves_.begin(), unpinned_moves_.end()}};
    for (const std::size_t i : renewed_) {
        const Source& source = sources_[i];
        if (source.fingerprint == Fingerprint{}) continue;
        state.files.push_back({.path = source.path,
                               .stamp = {.inode = source.fingerprint.inode},
                               .hash = source.fingerprint.hash,
                               .id = source.id});
    }
    for (const std::size_t i : renewed_) {
        add_files_of(sources_[i], sources_, state.files);
        SourceRecord& record = sources_[i].record;
        if (!record.name.empty()) state.sources.push_back(std::move(record));
    }
    // Of a file that is a source and a model's too, the record with the id stays.
    std::ranges::stable_sort(state.files, {}, &FileRecord::path);
    state.files.erase(std::ranges::unique(state.files, {}, &FileRecord::path).begin(), state.files.end());
    return state;
}

void StaleSources::replace_with(std::vector<Source> found) {
    bool any_gone = false;
    for (const std::size_t i : renewed_) {
        Source* const successor = find_sorted(found, sources_[i].name, &Source::name);
        if (successor && successor->path == sources_[i].path) {
            sources_[i] = std::move(*successor);
            *successor = {.name = sources_[i].name};
        } else {
            sources_[i].path.clear();
            any_gone = true;
        }
    }
    const auto is_empty = [](const Source& source) { return source.path.empty(); };
    if (any_gone) std::erase_if(sources_, is_empty);
    std::erase_if(found, is_empty);
    insert_sorted(sources_, std::move(found), &Source::name);
    for (Source& source : sources_) {
        if (source.error && source.failed_at == Stage::linking) source.error.reset();
    }
}

}  // namespace galley::cook
