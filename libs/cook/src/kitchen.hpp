// What the steps of one cook share, and the bookkeeping that is the same for all of them.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <new>
#include <optional>
#include <stop_token>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "galley/cook/cook.hpp"
#include "galley/cook/settings.hpp"
#include "products.hpp"
#include "scheduler.hpp"
#include "source_tree.hpp"
#include "versions.hpp"

namespace galley::cook {

class SharedCache;
struct Source;

using Jobs = std::vector<Scheduler::Job>;

/// What a step gives back.
struct Cooked {
    SharedBytes bytes{};
    double psnr_db = 0;
    bool dropped_channels = false;
    std::vector<Reference> references{};
};

/// One source that is too large for the machine should not take the others with it.
template <class Work>
auto catching_out_of_memory(const Work& work) -> decltype(work()) {
    try {
        return work();
    } catch (const std::bad_alloc&) {
        return out_of_memory();
    }
}

/// For Ingredients::settings. The target counts only through what it decides, so targets share what comes out the same.
template <class StepSettings>
[[nodiscard]] std::uint64_t digest(const StepSettings& settings) {
    Hasher hasher;
    hash_into(hasher, settings);
    return hasher.finish().low;
}

[[nodiscard]] Hash key_of(AssetKind kind, const Ingredients& ingredients);

/// One shard's work.
struct Assignment {
    /// The key of each part of a model, with the model to import for it if several have it; and the content of each
    /// other file.
    std::unordered_map<Hash, const Source*> work{};
};

/// A product that a cache may hold.
struct Wanted {
    AssetKind kind{};
    Hash key{};
};

struct Equipment {
    Versions versions;
    const Settings& settings;
    SourceTree& tree;
    /// A shard has neither.
    OutputFolder* output = nullptr;
    Journal* journal = nullptr;
    Products& products;
    Scheduler& scheduler;
    SharedCache* cache = nullptr;
    /// Null unless this is a shard.
    const Assignment* assignment = nullptr;
};

/// Any number of threads may use it.
class Kitchen : public Equipment {
public:
    Kitchen(const Equipment& equipment, const std::stop_token& stop);

    [[nodiscard]] bool is_current(const Part& part, const Ingredients& now) const {
        return part.ingredients == now && products.find(part.key) != nullptr;
    }

    /// Leaves a current part alone and returns false. Otherwise records the new ingredients and why they are new, and
    /// the caller must give the part a key. `file` is where its content comes from.
    [[nodiscard]] bool renew(Part& part, const Ingredients& now, std::string_view file);

    /// Gives the part its key. True if the caller must `make` it.
    [[nodiscard]] bool claim(Part& part, const Hash& key) const;

    /// Whether making a part is this cook's work, and not another shard's.
    [[nodiscard]] bool is_assigned(const Part& part) const;

    /// Hand the scheduler those of the jobs whose products the cache lacks: each to wait its turn, or all to go first.
    void enqueue(Jobs jobs);
    void submit(Jobs jobs);

    /// With a cache: restores those of the products that it has, and then submits the jobs that `then` gives. That may
    /// be called on any thread, and must be quick. No key is asked for twice.
    void restore(std::span<const Wanted> wanted, Scheduler::Turn turn, std::function<Jobs()> then);

    /// Runs a step and stores what it makes, or its failure, under a claimed key.
    void make(AssetKind kind, const Hash& key, const std::function<Result<Cooked>(Diagnostics&)>& step);

    void note_import() { ++imports_; }
    [[nodiscard]] std::size_t imports() const { return imports_; }

    void note_change() { changed_ = true; }
    /// Whether any source's record is not as the last cook left it.
    [[nodiscard]] bool changed() const { return changed_; }

    [[nodiscard]] std::stop_token stop_token() const { return stop_.get_token(); }
    [[nodiscard]] bool stopped() const { return stop_.stop_requested(); }
    /// An error if the cook was stopped, or could not store something.
    [[nodiscard]] Result<> outcome() const;

private:
    /// A question to the cache.
    struct Inquiry {
        bool answered = false;
        /// Each acts when the last of the inquiries that hold it lets go.
        std::vector<std::shared_ptr<void>> waiting{};
    };

    void run_unless_restored(Jobs jobs, Scheduler::Turn turn);
    void take_answer(const Hash& key, std::optional<Product> product);
    [[nodiscard]] Result<> store(Product& product, AssetKind kind, const SharedBytes& bytes);

    std::atomic<bool> changed_ = false;
    std::atomic<std::size_t> imports_ = 0;
    std::stop_source stop_;
    std::stop_callback<std::function<void()>> on_stop_;
    mutable std::mutex mutex_;
    std::optional<Error> fatal_;
    std::unordered_map<Hash, Inquiry> inquiries_;
};

}  // namespace galley::cook
