// One shard of a cook. It has no output folder and no state: all that it makes goes straight to the cache.
#include <algorithm>

#include "cooker.hpp"
#include "identities.hpp"
#include "model_step.hpp"
#include "shard_plan.hpp"
#include "shared_cache.hpp"
#include "update.hpp"

namespace galley::cook {
namespace {

/// A shard's own part of the models first, and then the others in an order that is its own too.
std::vector<Source*> models_in_turn(std::span<Source> sources, Shard shard) {
    std::vector<Source*> models;
    for (Source& source : sources) {
        if (source.kind == AssetKind::model && !source.error) models.push_back(&source);
    }
    std::ranges::stable_sort(models, std::greater{}, [](const Source* model) { return model->fingerprint.size; });
    std::vector<std::pair<std::uint64_t, Source*>> turns;
    for (std::size_t i = 0; i < models.size(); ++i) {
        const bool own = i % shard.count + 1 == shard.number;
        turns.emplace_back(own ? 0 : Hasher().add(i).add(shard.number).finish().low, models[i]);
    }
    std::ranges::sort(turns);
    std::ranges::transform(turns, models.begin(), [](const auto& turn) { return turn.second; });
    return models;
}

/// The plan needs every model's outline. Asking the cache afresh for a few at a time lets shards that run side by side
/// share the imports, while none ever waits for another.
void outline_models(Kitchen& kitchen, std::span<Source> sources, Shard shard) {
    constexpr std::size_t most_rounds = 64;
    const std::vector<Source*> models = models_in_turn(sources, shard);
    const std::size_t per_round =
        std::max<std::size_t>(models.size() / most_rounds, tbb::this_task_arena::max_concurrency());
    for (std::size_t first = 0; first < models.size() && kitchen.cache->takes_uploads(); first += per_round) {
        std::vector<Scheduler::Job> jobs;
        for (Source* const model : std::span(models).subspan(first, std::min(per_round, models.size() - first))) {
            jobs.append_range(plan_model(kitchen, *model, [] {}));
        }
        kitchen.enqueue(std::move(jobs));
        kitchen.scheduler.run();
    }
}

/// Counts what this shard had a hand in, but for scenes, which all shards have. Warnings are left to the cook that
/// publishes.
void fill_report(std::span<const Source> sources, const Products& products, CookReport& report) {
    for (const Source& source : sources) {
        std::optional<Error> error = source.error;
        for (const Part& part : source.record.parts) {
            if (const Product* const product = products.find(part.key)) {
                if (part.kind == AssetKind::scene) continue;
                ++(products.is_restored(part.key) ? report.restored : report.cooked);
                report.bytes += product->bytes;
            } else if (!error && products.is_claimed(part.key)) {
                error = failure_of(part, products);
            }
        }
        if (!error) continue;
        ++report.failed;
        report.diagnostics.push_back(as_diagnostic(*error, source.name));
    }
    report.encoded = products.encoded();
}

Result<CookReport> cook_share(const CookOptions& options, Shard shard, const Settings& settings, SourceTree& tree,
                              SharedCache& cache, std::uint64_t memory_bytes) {
    CookReport report;
    tree.scan();
    tree.remember({});
    std::vector<Source> sources = find_sources(tree, settings, {});
    GALLEY_TRY(assign_ids(sources, tree, {}, true, report.diagnostics));

    Products products;
    Scheduler scheduler(memory_bytes, options.on_progress);
    Assignment assignment;
    Kitchen kitchen({.versions = built_versions(),
                     .settings = settings,
                     .tree = tree,
                     .products = products,
                     .scheduler = scheduler,
                     .cache = &cache,
                     .assignment = &assignment},
                    options.stop);
    outline_models(kitchen, sources, shard);
    if (cache.takes_uploads()) {
        assignment = assign_work(kitchen, sources, shard);
        update_sources(kitchen, sources);
    }
    cache.wait();
    if (options.stop.stop_requested()) GALLEY_TRY(kitchen.outcome());

    // A shard whose cache failed has given up, and leaves its share to the cook that publishes.
    if (cache.takes_uploads()) fill_report(sources, products, report);
    report.imported = kitchen.imports();
    cache.report(report);
    return report;
}

}  // namespace

Result<CookReport> cook_shard(const CookOptions& options, Shard shard) {
    if (shard.number < 1 || shard.number > shard.count) {
        return fail(codes::bad_shard, "there is no shard {} of {}; they count from 1", shard.number, shard.count);
    }
    GALLEY_TRY_ASSIGN(Folder folder, open_source_folder(options));
    GALLEY_TRY_ASSIGN(Settings settings, Settings::load(folder.path(), options.target));
    settings.source_roots.append_range(options.source_roots);
    SourceTree tree(std::move(folder), settings.source_roots);
    Resources resources(options);
    GALLEY_TRY_ASSIGN(const std::unique_ptr<SharedCache> cache,
                      SharedCache::open(options, settings, tree, nullptr, resources.upload_memory_bytes()));
    if (!cache || (!cache->takes_uploads() && !options.stop.stop_requested())) {
        return fail(codes::bad_shard,
                    "a shard's work would be lost without a cache that it may write; give --cache, or run `galley "
                    "cache trust` for the one in galley.toml");
    }
    return resources.execute(
        [&] { return cook_share(options, shard, settings, tree, *cache, resources.step_memory_bytes(true)); });
}

}  // namespace galley::cook
