// One cook from start to end: look at both folders, bring each source's record up to date, publish, and remember.
#include "cooker.hpp"

#include <tbb/parallel_for_each.h>
#include <tbb/task_group.h>

#include "galley/format/cooked_folder.hpp"
#include "identities.hpp"
#include "last_diagnostics.hpp"
#include "pins.hpp"
#include "publication.hpp"
#include "scene_step.hpp"
#include "stale_sources.hpp"
#include "update.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

Hash hash_project_files(const Folder& folder) {
    Hasher hasher;
    for (const std::string_view name : {settings_file_name, ids_file_name}) {
        hasher.add(folder.hash(std::string(name)).value_or(Hash{}));
    }
    return hasher.finish();
}

std::vector<FileRecord> file_records(const SourceTree& tree, std::span<const Source> sources) {
    std::vector<FileRecord> files = tree.records();
    tbb::parallel_for_each(sources, [&](const Source& source) {
        if (FileRecord* const file = find_sorted(files, source.path, &FileRecord::path)) file->id = source.id;
    });
    return files;
}

auto surroundings_of(const State& state) {
    return std::tie(state.source_folder, state.settings_text, state.target, state.outputs, state.unpinned_moves,
                    state.manifest);
}

}  // namespace

Result<Folder> open_source_folder(const CookOptions& options) {
    std::error_code error;
    const fs::path path = fs::canonical(options.source_folder, error);
    if (error) return read_failure(options.source_folder, error.value());
    if (!fs::is_directory(path, error)) {
        return fail(codes::not_a_source, "{} is a file; give the folder that holds it", options.source_folder.string());
    }
    if (options.only.empty() && fs::exists(path / format::manifest_file_name, error)) {
        return fail(codes::not_a_source, "{} is a cooked folder; give the folder of art",
                    options.source_folder.string());
    }
    if (fs::equivalent(path, options.output_folder, error)) {
        return fail(codes::foreign_output, "{} is the source folder; cook into another",
                    options.output_folder.string());
    }
    return Folder::open(path);
}

Cooker::Cooker(CookOptions options, const Versions& versions, Opened opened, SourceTree::FolderObserver on_folder)
    : options_(std::move(options)),
      versions_(versions),
      resources_(options_),
      project_files_(opened.project_files),
      settings_(std::move(opened.settings)),
      tree_(std::move(opened.source_folder), settings_.source_roots, std::move(on_folder)),
      output_(std::move(opened.output)),
      journal_(output_->state_folder(), settings_.limits.values()) {}

Result<std::unique_ptr<Cooker>> Cooker::open(CookOptions options, const Versions& versions,
                                             SourceTree::FolderObserver on_folder) {
    GALLEY_TRY_ASSIGN(Folder folder, open_source_folder(options));
    const Hash project_files = hash_project_files(folder);
    GALLEY_TRY_ASSIGN(Settings settings, Settings::load(folder.path(), options.target));
    settings.source_roots.append_range(options.source_roots);
    GALLEY_TRY_ASSIGN(auto output, OutputFolder::acquire(options.output_folder, options.on_wait, options.stop));
    Opened opened{.source_folder = std::move(folder),
                  .project_files = project_files,
                  .settings = std::move(settings),
                  .output = std::move(output)};
    std::unique_ptr<Cooker> cooker(new Cooker(std::move(options), versions, std::move(opened), std::move(on_folder)));
    GALLEY_TRY(cooker->resources_.execute([&] { return cooker->look(); }));
    return cooker;
}

Result<> Cooker::look() {
    GALLEY_TRY_ASSIGN(cache_,
                      SharedCache::open(options_, settings_, tree_, output_.get(), resources_.upload_memory_bytes()));
    tbb::task_group surveying;
    tbb::task_group loading;
    surveying.run([&] { output_->survey(); });
    loading.run([&] { saved_ = load_state(output_->state_folder()); });
    std::vector<std::string> only;
    if (options_.only.empty()) {
        tree_.scan();
    } else {
        only = sources_reached(tree_.root(), options_.only);
    }
    loading.wait();
    journal_.replay(saved_);
    tree_.remember(saved_.files);
    sources_ = find_sources(tree_, settings_, only);
    surveying.wait();
    output_->verify(saved_.outputs);

    const bool has_state = !saved_.source_folder.empty();
    GALLEY_TRY(has_state ? identify(sources_, saved_) : identify(sources_, salvage_state(output_->state_folder())));
    changed_ = !take_records(sources_, std::move(saved_.sources));
    products_ = std::make_unique<Products>(std::move(saved_.products), *output_);
    return {};
}

Result<> Cooker::identify(std::span<Source> sources, const State& previous) {
    std::vector<Move>& moves = locked() ? unpinned_moves_ : pinned_moves_;
    GALLEY_TRY_ASSIGN(moves, assign_ids(sources, tree_, previous, locked(), id_diagnostics_));
    return {};
}

Result<CookReport> Cooker::cook() {
    return resources_.execute([&] { return update_and_publish(); });
}

Result<CookReport> Cooker::update_and_publish() {
    Scheduler scheduler(resources_.step_memory_bytes(cache_ && cache_->takes_uploads()), options_.on_progress);
    Kitchen kitchen({.versions = versions_,
                     .settings = settings_,
                     .tree = tree_,
                     .output = output_.get(),
                     .journal = &journal_,
                     .products = *products_,
                     .scheduler = scheduler,
                     .cache = cache_.get()},
                    options_.stop);
    update_sources(kitchen, sources_);
    GALLEY_TRY(kitchen.outcome());
    changed_ = changed_ || kitchen.changed();

    CookReport report{.imported = kitchen.imports(), .diagnostics = std::exchange(id_diagnostics_, {})};
    GALLEY_TRY_ASSIGN(manifest_, publish(sources_, *products_, *output_, report));
    report.diagnostics.insert_range(report.diagnostics.begin(), folder_diagnostics());
    GALLEY_TRY(save_diagnostics(output_->state_folder(), report.diagnostics));
    if (cache_) {
        cache_->share_the_rest(sources_, *products_);
        cache_->report(report);
    }
    return report;
}

void Cooker::finish_uploads(CookReport& report) {
    if (!cache_) return;
    cache_->wait();
    cache_->report(report);
    cache_->remember();
}

const Diagnostics& Cooker::folder_diagnostics() {
    if (folder_diagnostics_) return *folder_diagnostics_;
    Diagnostics& diagnostics = folder_diagnostics_.emplace();
    if (options_.only.empty()) {
        report_doubtful_folder(tree_.root(), sources_, diagnostics);
        report_other_art(tree_, settings_, diagnostics);
        report_unused_patterns(tree_, sources_, settings_, diagnostics);
    }
    return diagnostics;
}

Result<> Cooker::save(const Checkpoint& checkpoint) {
    if (cache_) cache_->remember();
    State next{.source_folder = tree_.root(),
               .settings_text = settings_.text,
               .target = settings_.target,
               .limits = settings_.limits.values(),
               .outputs = output_->records(),
               .unpinned_moves = unpinned_moves_,
               .manifest = manifest_};
    const auto as_recorded = [](const Source& source) { return source.record.published == !source.error; };
    if (!changed_ && journal_.empty() && tree_.as_remembered() && surroundings_of(next) == surroundings_of(saved_) &&
        std::ranges::all_of(sources_, as_recorded)) {
        return {};
    }
    next.files = resources_.execute([&] { return file_records(tree_, sources_); });
    GALLEY_TRY(checkpoint());
    next.products = resources_.execute([&] { return products_->used_by(sources_); });
    GALLEY_TRY(checkpoint());
    // The records are lent to `next` for as long as it takes to write it.
    std::vector<SourceRecord*> lent;
    for (Source& source : sources_) {
        if (source.record.name.empty()) continue;
        source.record.published = !source.error;
        next.sources.push_back(std::move(*lent.emplace_back(&source.record)));
    }
    const Result<> stored = save_state(output_->state_folder(), next, checkpoint);
    for (std::size_t i = 0; i < lent.size(); ++i) *lent[i] = std::move(next.sources[i]);
    if (stored) journal_.remove();
    return stored;
}

Result<std::optional<std::vector<std::string>>> Cooker::look_again(std::span<const std::string> paths) {
    if (!tree_.folder().is_in_place() || hash_project_files(tree_.folder()) != project_files_) return std::nullopt;
    return resources_.execute([&] -> Result<std::optional<std::vector<std::string>>> {
        const std::size_t files = tree_.paths().size();
        const std::vector<std::string> changed = tree_.look_again(paths);
        const auto is_file = [&](const std::string& path) { return std::ranges::binary_search(tree_.paths(), path); };
        if (tree_.paths().size() != files || !std::ranges::all_of(changed, is_file)) folder_diagnostics_.reset();
        GALLEY_TRY_ASSIGN(std::vector<std::string> names, renew_sources(changed));
        // Which sources a scene reaches may have changed with it.
        if (!names.empty() && !options_.only.empty()) return std::nullopt;
        return names;
    });
}

/// Finds the stale sources again, as `look` would find them.
Result<std::vector<std::string>> Cooker::renew_sources(std::span<const std::string> changed) {
    StaleSources stale(sources_, tree_, changed, unpinned_moves_);
    std::vector<Source> found = find_sources_at(tree_, settings_, stale.paths());
    std::vector<std::string> names = stale.names_with(found);
    if (names.empty()) return names;

    State previous = stale.take_state();
    GALLEY_TRY(identify(found, previous));
    take_records(found, std::move(previous.sources));
    if (std::ranges::contains(found, AssetKind::model, &Source::kind)) folder_diagnostics_.reset();
    stale.replace_with(std::move(found));
    changed_ = true;
    return names;
}

std::set<std::string> Cooker::indirect_folders() const {
    std::vector<std::string_view> missing;
    for (const Source& source : sources_) {
        for (const Lookup& lookup : source.record.lookups) {
            if (!lookup.is_exact()) missing.push_back(lookup.name);
        }
    }
    return tree_.indirect_folders(missing);
}

Result<CookReport> cook_with(const CookOptions& options, const Versions& versions) {
    GALLEY_TRY_ASSIGN(const std::unique_ptr<Cooker> cooker, Cooker::open(options, versions));
    Result<CookReport> report = cooker->cook();
    if (!report) return report;
    GALLEY_TRY(cooker->save());
    cooker->finish_uploads(*report);
    return report;
}

Result<CookReport> cook(const CookOptions& options) {
    return cook_with(options, built_versions());
}

}  // namespace galley::cook
