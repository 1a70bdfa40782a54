#include "products.hpp"

#include <tbb/parallel_sort.h>

#include "sources.hpp"

namespace galley::cook {

Products::Products(std::vector<Product> earlier, const OutputFolder& output) : earlier_(std::move(earlier)) {
    std::erase_if(earlier_, [&](const Product& product) { return !output.has(product.output); });
    index_.rebuild(earlier_);
}

const Product* Products::find(const Hash& key) const {
    if (const Product* const earlier = index_.find(earlier_, key)) return earlier;
    const std::scoped_lock lock(mutex_);
    const auto claimed = claimed_.find(key);
    return claimed != claimed_.end() && claimed->second ? &*claimed->second : nullptr;
}

bool Products::claim(const Hash& key) {
    if (!is_new(key)) return false;
    const std::scoped_lock lock(mutex_);
    return claimed_.try_emplace(key, std::unexpect).second;
}

void Products::finish(const Hash& key, Result<Product> product) {
    const std::scoped_lock lock(mutex_);
    // A cache may have been quicker, and others may be pointing at its product.
    if (Result<Product>& slot = claimed_.at(key); !slot) slot = std::move(product);
}

void Products::restore(Product product) {
    const std::scoped_lock lock(mutex_);
    Result<Product>& slot = claimed_.try_emplace(product.key, std::unexpect).first->second;
    if (slot) return;
    restored_.insert(product.key);
    slot = std::move(product);
}

bool Products::is_restored(const Hash& key) const {
    const std::scoped_lock lock(mutex_);
    return restored_.contains(key);
}

bool Products::is_claimed(const Hash& key) const {
    const std::scoped_lock lock(mutex_);
    return claimed_.contains(key);
}

std::vector<Product> Products::used_by(std::span<const Source> sources) const {
    std::vector<Hash> keys;
    for (const Source& source : sources) {
        for (const Part& part : source.record.parts) keys.push_back(part.key);
    }
    tbb::parallel_sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
    std::vector<Product> used;
    used.reserve(keys.size());
    for (const Hash& key : keys) {
        if (const Product* const product = find(key)) used.push_back(*product);
    }
    return used;
}

std::vector<Product> Products::finished() && {
    std::vector<Product> made;
    for (auto& [key, product] : claimed_) {
        if (product) made.push_back(*std::move(product));
    }
    std::ranges::sort(made, {}, &Product::key);
    insert_sorted(earlier_, std::move(made), &Product::key);
    return std::move(earlier_);
}

Error Products::failure(const Hash& key) const {
    const std::scoped_lock lock(mutex_);
    const Error& error = claimed_.at(key).error();
    // Only running out of memory comes between claiming a key and finishing it.
    return error.code.empty() ? out_of_memory().error() : error;
}

std::size_t Products::encoded() const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::count_if(claimed_, [this](const auto& entry) {
        if (!entry.second || restored_.contains(entry.first)) return false;
        const AssetKind kind = entry.second->output.kind;
        return kind == AssetKind::texture || kind == AssetKind::mesh || kind == AssetKind::clip;
    });
}

Error failure_of(const Part& part, const Products& products) {
    const Error error = products.failure(part.key);
    return part.name.empty() ? error : error.within(place_of(part));
}

}  // namespace galley::cook
