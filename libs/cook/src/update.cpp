#include "update.hpp"

#include <tbb/concurrent_vector.h>
#include <tbb/parallel_for_each.h>

#include <atomic>
#include <unordered_map>
#include <unordered_set>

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

struct ModelImages {
    /// How the models use each image file. Of several uses, the first in Usage's order counts.
    std::unordered_map<std::string_view, texture::Usage> usages;
    /// The contents of those that are still being cooked.
    std::unordered_set<Hash> unfinished;
};

ModelImages images_in_models(std::span<const Source> sources, const Products& products) {
    ModelImages images;
    for (const Source& source : sources) {
        if (source.kind != AssetKind::model || !source.is_imported()) continue;
        for (const Part& part : source.record.parts) {
            if (part.kind != AssetKind::texture) continue;
            if (products.find(part.key) == nullptr) images.unfinished.insert(part.ingredients.content);
            if (part.image_file.empty()) continue;
            texture::Usage& usage = images.usages.try_emplace(part.image_file, part.use.usage).first->second;
            usage = std::min(usage, part.use.usage);
        }
    }
    return images;
}

void assign_usages(std::span<Source> sources, const ModelImages& images) {
    tbb::parallel_for_each(sources, [&](Source& source) {
        if (source.kind != AssetKind::texture || (source.error && source.failed_at == Stage::finding)) return;
        const auto used = images.usages.find(source.path);
        const auto usage = used == images.usages.end() ? std::nullopt : std::optional(used->second);
        if (std::exchange(source.usage_in_models, usage) == usage) return;
        source.settled = false;
        source.error.reset();
    });
}

std::optional<Scheduler::Job> plan_other(Kitchen& kitchen, Source& source) {
    Part& part = only_part(kitchen, source);
    if (source.kind == AssetKind::scene) return plan_scene(kitchen, source, part);
    if (source.kind == AssetKind::texture) return plan_image(kitchen, source, part, source.usage_in_models);
    return plan_copy(kitchen, source, part);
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

void plan_others(Kitchen& kitchen, std::span<Source> sources, const std::unordered_set<Hash>& but_for_contents) {
    const auto chosen = [&](const Source& source) {
        return source.kind != AssetKind::model && !but_for_contents.contains(source.fingerprint.hash);
    };
    plan_each(kitchen, sources, chosen, [&](Source& source) {
        Jobs jobs;
        if (std::optional<Scheduler::Job> job = plan_other(kitchen, source)) jobs.push_back(*std::move(job));
        return jobs;
    });
}

}  // namespace

// Models say what the images that they use are for, so the other sources wait until the last model is planned. An image
// that a model is cooking waits longer, since that product may serve for both.
void update_sources(Kitchen& kitchen, std::span<Source> sources) {
    std::atomic<std::size_t> unplanned = 1;
    bool any_left = true;
    const auto count_down = [&] {
        if (--unplanned != 0) return;
        const ModelImages images = images_in_models(sources, kitchen.products);
        assign_usages(sources, images);
        plan_others(kitchen, sources, images.unfinished);
        any_left = !images.unfinished.empty();
    };
    const auto is_model = [](const Source& source) { return source.kind == AssetKind::model; };
    plan_each(kitchen, sources, is_model, [&](Source& model) {
        ++unplanned;
        return plan_model(kitchen, model, count_down);
    });
    count_down();
    kitchen.scheduler.run();
    if (!any_left || kitchen.stopped()) return;
    plan_others(kitchen, sources, {});
    kitchen.scheduler.run();
}

}  // namespace galley::cook
