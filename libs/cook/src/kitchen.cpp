#include "kitchen.hpp"

#include "galley/core/codes.hpp"
#include "shared_cache.hpp"

namespace galley::cook {
namespace {

Cause cause_of(const Ingredients& before, const Ingredients& now) {
    if (before == Ingredients{}) return Cause::added;
    if (before.content != now.content) return Cause::content_changed;
    if (before.settings != now.settings) return Cause::settings_changed;
    return before.version != now.version ? Cause::cooker_changed : Cause::output_lost;
}

}  // namespace

Hash key_of(AssetKind kind, const Ingredients& ingredients) {
    return Hasher().add(kind).add(ingredients.content).add(ingredients.settings).add(ingredients.version).finish();
}

Kitchen::Kitchen(const Equipment& equipment, const std::stop_token& stop)
    : Equipment(equipment), on_stop_(stop, [this] { stop_.request_stop(); }) {}

bool Kitchen::renew(Part& part, const Ingredients& now, std::string_view file) {
    if (is_current(part, now)) return false;
    part.history = {.cause = cause_of(part.ingredients, now), .file = std::string(file), .time_ns = now_ns()};
    part.ingredients = now;
    part.key = {};
    note_change();
    return true;
}

bool Kitchen::claim(Part& part, const Hash& key) const {
    part.key = key;
    part.history.reused = !products.is_new(key);
    return is_assigned(part) && products.claim(key);
}

bool Kitchen::is_assigned(const Part& part) const {
    // Every shard must know what scenes use images for.
    return assignment == nullptr || part.kind == AssetKind::scene || assignment->work.contains(part.key) ||
           assignment->work.contains(part.ingredients.content);
}

// The cache answers in about the order of the questions, so the largest jobs still start first.
void Kitchen::enqueue(Jobs jobs) {
    if (cache != nullptr) {
        std::ranges::sort(jobs, std::greater{}, &Scheduler::Job::memory_bytes);
        for (Scheduler::Job& job : jobs) {
            if (job.part != nullptr) run_unless_restored({std::exchange(job, {})}, Scheduler::Turn::last);
        }
        std::erase_if(jobs, [](const Scheduler::Job& job) { return !job.work; });
    }
    scheduler.submit(std::move(jobs), Scheduler::Turn::last);
}

void Kitchen::submit(Jobs jobs) {
    if (cache != nullptr) {
        run_unless_restored(std::move(jobs), Scheduler::Turn::first);
    } else {
        scheduler.submit(std::move(jobs));
    }
}

void Kitchen::run_unless_restored(Jobs jobs, Scheduler::Turn turn) {
    std::vector<Wanted> wanted;
    for (const Scheduler::Job& job : jobs) {
        if (job.part != nullptr) wanted.push_back({.kind = job.part->kind, .key = job.part->key});
    }
    restore(wanted, turn, [this, jobs = std::move(jobs)] mutable {
        std::erase_if(jobs, [this](const Scheduler::Job& job) {
            return job.part != nullptr && (job.part->history.reused = products.find(job.part->key) != nullptr);
        });
        return std::move(jobs);
    });
}

void Kitchen::restore(std::span<const Wanted> wanted, Scheduler::Turn turn, std::function<Jobs()> then) {
    scheduler.expect();
    const std::shared_ptr<void> waiter(nullptr, [this, turn, then = std::move(then)](void* /*null*/) mutable {
        // What `then` holds may refer to the scheduler, which can end as soon as it has the jobs.
        Jobs jobs = std::exchange(then, {})();
        scheduler.deliver(std::move(jobs), turn);
    });
    for (const auto& [kind, key] : wanted) {
        std::unique_lock lock(mutex_);
        const auto [inquiry, first] = inquiries_.try_emplace(key);
        if (!inquiry->second.answered) inquiry->second.waiting.push_back(waiter);
        lock.unlock();
        if (!first) continue;
        cache->restore(kind, key,
                       [this, key](std::optional<Product> product) { take_answer(key, std::move(product)); });
    }
}

void Kitchen::take_answer(const Hash& key, std::optional<Product> product) {
    if (product && (journal == nullptr || journal->append(*product))) products.restore(*std::move(product));
    std::unique_lock lock(mutex_);
    const Inquiry answered = std::exchange(inquiries_.at(key), {.answered = true});
    lock.unlock();
}

Result<> Kitchen::store(Product& product, AssetKind kind, const SharedBytes& bytes) {
    if (output != nullptr) {
        GALLEY_TRY_ASSIGN(product.output, output->put(kind, bytes));
        GALLEY_TRY(journal->append(product));
    } else {
        product.output = {.hash = hash_bytes(bytes), .kind = kind};
        // Whatever more a shard made would be lost.
        if (!cache->takes_uploads()) stop_.request_stop();
    }
    if (cache != nullptr) cache->share(product, bytes);
    return {};
}

void Kitchen::make(AssetKind kind, const Hash& key, const std::function<Result<Cooked>(Diagnostics&)>& step) {
    if (stopped()) return;
    Product product{.key = key};
    const Result<Cooked> cooked = catching_out_of_memory([&] { return step(product.diagnostics); });
    if (!cooked) {
        products.finish(key, std::unexpected(cooked.error()));
        return;
    }
    product.bytes = cooked->bytes.size();
    product.psnr_db = cooked->psnr_db;
    product.dropped_channels = cooked->dropped_channels;
    product.references = cooked->references;
    const Result<> stored = store(product, kind, cooked->bytes);
    if (stored) {
        products.finish(key, std::move(product));
        return;
    }
    // A full disk is no fault of this source: publishing without it would take a good asset from the game.
    const std::scoped_lock lock(mutex_);
    if (!fatal_) fatal_ = stored.error();
    stop_.request_stop();
}

Result<> Kitchen::outcome() const {
    const std::scoped_lock lock(mutex_);
    if (fatal_) return std::unexpected(*fatal_);
    if (stopped()) return fail(galley::codes::cancelled, "the cook was stopped; the next one keeps its finished work");
    return {};
}

}  // namespace galley::cook
