// What the steps of one cook share, and the bookkeeping that is the same for all of them.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <new>
#include <optional>
#include <stop_token>
#include <string_view>

#include "galley/cook/cook.hpp"
#include "galley/cook/settings.hpp"
#include "products.hpp"
#include "scheduler.hpp"
#include "source_tree.hpp"
#include "versions.hpp"

namespace galley::cook {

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

struct Equipment {
    Versions versions;
    const Settings& settings;
    SourceTree& tree;
    OutputFolder& output;
    Journal& journal;
    Products& products;
    Scheduler& scheduler;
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

    /// Runs a step and stores what it makes, or its failure, under a claimed key.
    void make(AssetKind kind, const Hash& key, const std::function<Result<Cooked>(Diagnostics&)>& step);

    void note_change() { changed_ = true; }
    /// Whether any source's record is not as the last cook left it.
    [[nodiscard]] bool changed() const { return changed_; }

    [[nodiscard]] std::stop_token stop_token() const { return stop_.get_token(); }
    [[nodiscard]] bool stopped() const { return stop_.stop_requested(); }
    /// An error if the cook was stopped, or could not store something.
    [[nodiscard]] Result<> outcome() const;

private:
    std::atomic<bool> changed_ = false;
    std::stop_source stop_;
    std::stop_callback<std::function<void()>> on_stop_;
    mutable std::mutex mutex_;
    std::optional<Error> fatal_;
};

}  // namespace galley::cook
