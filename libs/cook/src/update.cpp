#include "update.hpp"

#include <tbb/concurrent_vector.h>
#include <tbb/parallel_for_each.h>

#include <atomic>
#include <functional>
#include <unordered_set>

#include "image_usages.hpp"
#include "model_step.hpp"
#include "scene_step.hpp"
#include "shared_cache.hpp"
#include "texture_step.hpp"

namespace galley::cook {
namespace {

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
    const std::uint64_t bytes = source.fingerprint.size;
    return Scheduler::Job{
        .memory_bytes = bytes, .work = copy, .part = bytes <= largest_shared_copy_bytes ? &part : nullptr};
}

Jobs plan_other(Kitchen& kitchen, Source& source) {
    Part& part = only_part(kitchen, source);
    std::optional<Scheduler::Job> job;
    if (source.kind == AssetKind::scene) {
        job = plan_scene(kitchen, source, part);
    } else if (source.kind == AssetKind::texture) {
        job = plan_image(kitchen, source, part);
    } else {
        job = plan_copy(kitchen, source, part);
    }
    return job ? Jobs{*std::move(job)} : Jobs();
}

bool has_materials(const Source& source) {
    return source.kind == AssetKind::model || source.kind == AssetKind::scene;
}

/// Settles the unsettled sources that are `chosen`, and queues the jobs that `plan` gives for each.
void plan_each(Kitchen& kitchen, std::span<Source> sources, const auto& chosen, const auto& plan) {
    tbb::concurrent_vector<Scheduler::Job> jobs;
    tbb::parallel_for_each(sources, [&](Source& source) {
        if (!chosen(source) || std::exchange(source.settled, true) || source.error) return;
        for (Scheduler::Job& job : plan(source)) jobs.push_back(std::move(job));
    });
    kitchen.enqueue({std::make_move_iterator(jobs.begin()), std::make_move_iterator(jobs.end())});
}

void plan_others(Kitchen& kitchen, std::span<Source> sources, const auto& chosen) {
    plan_each(kitchen, sources, chosen, [&](Source& source) { return plan_other(kitchen, source); });
}

struct Unfinished {
    bool any_scene = false;
    /// The contents of models' images.
    std::unordered_set<Hash> images;
};

Unfinished unfinished_in(std::span<const Source> sources, const Products& products) {
    Unfinished unfinished;
    for (const Source& source : sources) {
        if (!has_materials(source) || !source.is_imported()) continue;
        for (const Part& part : source.record.parts) {
            if (part.kind == AssetKind::scene && !products.find(part.key)) unfinished.any_scene = true;
            if (part.kind == AssetKind::texture && !products.find(part.key)) {
                unfinished.images.insert(part.ingredients.content);
            }
        }
    }
    return unfinished;
}

/// Plans the sources that nothing still being cooked bears on. True if that is all of them.
bool plan_the_rest_early(Kitchen& kitchen, std::span<Source> sources) {
    const Unfinished unfinished = unfinished_in(sources, kitchen.products);
    if (unfinished.any_scene) return false;
    assign_usages(sources, kitchen.products);
    // What a model makes of an image may serve for the loose one too.
    plan_others(kitchen, sources, [&](const Source& source) {
        return !has_materials(source) && !unfinished.images.contains(source.fingerprint.hash);
    });
    return unfinished.images.empty();
}

}  // namespace

// Models and scenes go first, because they say what images are for. Most others can start once the last model is
// planned.
void update_sources(Kitchen& kitchen, std::span<Source> sources) {
    std::atomic<std::size_t> unplanned = 1;
    bool all_planned = false;
    const auto plan_early = [&] { all_planned = plan_the_rest_early(kitchen, sources); };
    const auto on_planned = [&] {
        if (--unplanned != 0) return;
        // This may be a cache's thread, which is outside the cook's arena.
        kitchen.scheduler.expect();
        kitchen.scheduler.deliver({{.work = [&](const auto& /*memory*/) { plan_early(); }}}, Scheduler::Turn::first);
    };
    plan_each(kitchen, sources, has_materials, [&](Source& source) {
        if (source.kind == AssetKind::scene) return plan_other(kitchen, source);
        ++unplanned;
        return plan_model(kitchen, source, on_planned);
    });
    if (--unplanned == 0) plan_early();
    kitchen.scheduler.run();
    if (all_planned || kitchen.stopped()) return;
    assign_usages(sources, kitchen.products);
    plan_others(kitchen, sources, std::not_fn(has_materials));
    kitchen.scheduler.run();
}

}  // namespace galley::cook
