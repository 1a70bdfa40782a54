// One cook from start to end: look at both folders, bring each source's record up to date, publish, and remember.
#include "galley/cook/cook.hpp"

#include <tbb/concurrent_vector.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for_each.h>
#include <tbb/parallel_invoke.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <unordered_map>

#include "cook_with.hpp"
#include "identities.hpp"
#include "model_step.hpp"
#include "publication.hpp"
#include "scene_step.hpp"
#include "texture_step.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

using Jobs = std::vector<Scheduler::Job>;

std::uint64_t default_memory_bytes() {
    const auto physical = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
    return std::min(physical / 4, std::uint64_t{4} << 30U);
}

/// Hands each source the record that the last cook left for it. True if none is left over.
bool take_records(std::span<Source> sources, std::vector<SourceRecord> records) {
    std::size_t taken = 0;
    auto record = records.begin();
    for (Source& source : sources) {
        while (record != records.end() && record->name < source.name) ++record;
        if (record == records.end() || record->name != source.name) continue;
        source.record = std::move(*record++);
        ++taken;
    }
    return taken == records.size();
}

/// The one asset of a source that is no model.
Part& only_part(Kitchen& kitchen, Source& source) {
    SourceRecord& record = source.record;
    if (record.parts.size() != 1 || record.parts.front().kind != source.kind) {
        record = {.name = source.name, .parts = {{.kind = source.kind}}};
    }
    if (std::exchange(record.id, source.id) != source.id) kitchen.note_change();
    return record.parts.front();
}

std::optional<Scheduler::Job> plan_copy(Kitchen& kitchen, const Source& source, Part& part) {
    const Ingredients now{.content = source.fingerprint.hash};
    if (!kitchen.renew(part, now, source.path) || !kitchen.claim(part, key_of(part.kind, now))) return std::nullopt;
    const auto copy = [&](const auto& /*memory*/) {
        kitchen.make(part.kind, part.key, [&](Diagnostics& /*none*/) {
            return kitchen.tree.read(source.path).transform([](SharedBytes bytes) {
                return Cooked{.bytes = std::move(bytes)};
            });
        });
    };
    return Scheduler::Job{.memory_bytes = source.fingerprint.size, .work = copy};
}

/// How the models use each image file. Of several uses, the first in Usage's order counts.
std::unordered_map<std::string_view, texture::Usage> usages_in_models(std::span<const Source> sources) {
    std::unordered_map<std::string_view, texture::Usage> usages;
    for (const Source& source : sources) {
        if (source.error || source.kind != AssetKind::model) continue;
        for (const Part& part : source.record.parts) {
            if (part.image_file.empty()) continue;
            texture::Usage& usage = usages.try_emplace(part.image_file, part.use.usage).first->second;
            usage = std::min(usage, part.use.usage);
        }
    }
    return usages;
}

/// Models go first, because they say what the images that they use are for.
void update_sources(Kitchen& kitchen, std::span<Source> sources) {
    const auto run = [&](const auto& plan) {
        tbb::concurrent_vector<Scheduler::Job> jobs;
        tbb::parallel_for_each(sources, [&](Source& source) {
            if (!source.error) plan(source, std::back_inserter(jobs));
        });
        kitchen.scheduler.run({std::make_move_iterator(jobs.begin()), std::make_move_iterator(jobs.end())});
    };
    run([&](Source& source, auto jobs) {
        if (source.kind == AssetKind::model) std::ranges::move(plan_model(kitchen, source), jobs);
    });
    const auto usages = usages_in_models(sources);
    run([&](Source& source, auto jobs) {
        if (source.kind == AssetKind::model) return;
        Part& part = only_part(kitchen, source);
        if (source.kind == AssetKind::scene) {
            if (std::optional<Scheduler::Job> job = plan_scene(kitchen, source, part)) *jobs = *std::move(job);
            return;
        }
        const auto used = usages.find(source.path);
        const auto usage = used == usages.end() ? std::nullopt : std::optional(used->second);
        std::optional<Scheduler::Job> job = source.kind == AssetKind::texture ? plan_image(kitchen, source, part, usage)
                                                                              : plan_copy(kitchen, source, part);
        if (job) *jobs = *std::move(job);
    });
}

std::vector<FileRecord> file_records(const SourceTree& tree, std::span<const Source> sources) {
    std::vector<FileRecord> files = tree.records();
    tbb::parallel_for_each(sources, [&](const Source& source) {
        if (FileRecord* const file = find_sorted(files, source.path, &FileRecord::path)) file->id = source.id;
    });
    return files;
}

/// Completes `next` with the records and products, and saves it.
Result<> remember(State next, std::span<Source> sources, const Products& products, const OutputFolder& output) {
    for (Source& source : sources) {
        if (source.record.name.empty()) continue;
        source.record.published = !source.error;
        next.sources.push_back(std::move(source.record));
    }
    next.products = products.used_by(next.sources);
    return save_state(output.state_folder(), next);
}

Result<CookReport> cook_into(OutputFolder& output, SourceTree& tree, const Settings& settings,
                             const CookOptions& options, const Versions& versions) {
    State previous;
    Journal journal(output.state_folder(), settings.limits.values());
    std::vector<Source> sources;
    CookReport report;
    tbb::parallel_invoke([&] { output.survey(); },
                         [&] {
                             tbb::parallel_invoke([&] { previous = load_state(output.state_folder()); },
                                                  [&] {
                                                      if (options.only.empty()) tree.scan();
                                                  });
                             journal.replay(previous);
                             tree.remember(previous.files);
                             if (options.only.empty()) report_other_art(tree, settings, report.diagnostics);
                             sources = find_sources(tree, settings, options.only);
                         });
    output.verify(previous.outputs);

    State next{.source_folder = tree.root(),
               .settings_text = settings.text,
               .target = settings.target,
               .limits = settings.limits.values()};
    GALLEY_TRY_ASSIGN(next.unpinned_moves,
                      assign_ids(sources, tree, previous, options.locked || !options.only.empty(), report.diagnostics));
    const bool none_gone = take_records(sources, std::move(previous.sources));

    Products products(std::move(previous.products), output);
    Scheduler scheduler(options.memory_bytes != 0 ? options.memory_bytes : default_memory_bytes(), options.on_progress);
    Kitchen kitchen({.versions = versions,
                     .settings = settings,
                     .tree = tree,
                     .output = output,
                     .journal = journal,
                     .products = products,
                     .scheduler = scheduler},
                    options.stop);
    update_sources(kitchen, sources);
    GALLEY_TRY(kitchen.outcome());
    if (options.only.empty()) report_unused_patterns(tree, settings, report.diagnostics);

    GALLEY_TRY_ASSIGN(const Publication publication, prepare_publication(sources, products, output, report));
    GALLEY_TRY(output.publish(publication.manifest, publication.published, publication.spare));
    next.outputs = output.records();
    report.bytes = output.published_bytes();

    const auto surroundings = [](const State& state) {
        return std::tie(state.source_folder, state.settings_text, state.target, state.outputs, state.unpinned_moves);
    };
    const auto as_recorded = [](const Source& source) { return source.record.published == !source.error; };
    if (none_gone && !kitchen.changed() && journal.empty() && tree.as_remembered() &&
        surroundings(next) == surroundings(previous) && std::ranges::all_of(sources, as_recorded)) {
        return report;
    }
    next.files = file_records(tree, sources);
    GALLEY_TRY(remember(std::move(next), sources, products, output));
    journal.remove();
    return report;
}

}  // namespace

Result<CookReport> cook_with(const CookOptions& options, const Versions& versions) {
    std::error_code error;
    const fs::path source_folder = fs::canonical(options.source_folder, error);
    if (error) return read_failure(options.source_folder, error.value());
    if (!fs::is_directory(source_folder, error)) {
        return fail(codes::not_a_source, "{} is a file; give the folder that holds it", options.source_folder.string());
    }
    if (fs::equivalent(source_folder, options.output_folder, error)) {
        return fail(codes::foreign_output, "{} is the source folder; cook into another",
                    options.output_folder.string());
    }
    GALLEY_TRY_ASSIGN(Folder folder, Folder::open(source_folder));
    GALLEY_TRY_ASSIGN(Settings settings, Settings::load(source_folder, options.target));
    settings.source_roots.append_range(options.source_roots);
    SourceTree tree(std::move(folder), settings.source_roots);
    GALLEY_TRY_ASSIGN(const auto output, OutputFolder::acquire(options.output_folder, options.on_wait));

    const int cores = tbb::info::default_concurrency();
    const int threads = options.threads != 0 ? static_cast<int>(options.threads) : cores;
    const tbb::global_control enough(tbb::global_control::max_allowed_parallelism, std::max(threads, cores));
    return tbb::task_arena(threads).execute([&] { return cook_into(*output, tree, settings, options, versions); });
}

Result<CookReport> cook(const CookOptions& options) {
    return cook_with(options, built_versions());
}

}  // namespace galley::cook
