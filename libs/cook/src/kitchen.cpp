#include "kitchen.hpp"

#include "galley/core/codes.hpp"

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
    return products.claim(key);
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
    const Result<> stored = output.put(kind, cooked->bytes).and_then([&](const Output& written) {
        product.output = written;
        return journal.append(product);
    });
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
