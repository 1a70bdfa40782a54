// The results of steps, by key. Whoever asks first for a missing one makes it, so equal content is cooked once.
#pragma once

#include <cstddef>
#include <mutex>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "galley/cook/codes.hpp"
#include "output_folder.hpp"
#include "state.hpp"

namespace galley::cook {

struct Source;

[[nodiscard]] inline std::unexpected<Error> out_of_memory() {
    return fail(codes::out_of_memory, "out of memory; cook with a smaller --memory, or on a larger machine");
}

/// Any number of threads may use it. What it points to stays valid as long as it does.
class Products {
public:
    Products() = default;

    /// `earlier` is sorted by key. Those whose files are missing or damaged are forgotten.
    Products(std::vector<Product> earlier, const OutputFolder& output);

    /// Null unless it is finished.
    [[nodiscard]] const Product* find(const Hash& key) const;

    /// True once for each key that has no product. The caller must then `finish` it.
    [[nodiscard]] bool claim(const Hash& key);

    void finish(const Hash& key, Result<Product> product);

    /// Adds one that came from a cache, whether its key was claimed or not.
    void restore(Product product);

    [[nodiscard]] bool is_restored(const Hash& key) const;
    [[nodiscard]] bool is_claimed(const Hash& key) const;

    /// Whether no earlier cook left it.
    [[nodiscard]] bool is_new(const Hash& key) const { return index_.find(earlier_, key) == nullptr; }

    /// Whether a product that `find` gave is an earlier cook's.
    [[nodiscard]] bool is_earlier(const Product& product) const {
        return std::less_equal{}(earlier_.data(), &product) && std::less{}(&product, earlier_.data() + earlier_.size());
    }

    /// Those of the sources' parts, sorted by key.
    [[nodiscard]] std::vector<Product> used_by(std::span<const Source> sources) const;

    /// Every finished one, sorted by key, for the next cook of this process.
    [[nodiscard]] std::vector<Product> finished() &&;

    /// Why a key that was claimed has no product.
    [[nodiscard]] Error failure(const Hash& key) const;

    /// The textures, meshes and clips that this cook made.
    [[nodiscard]] std::size_t encoded() const;

private:
    std::vector<Product> earlier_;
    HashIndex<&Product::key> index_;
    mutable std::mutex mutex_;
    /// One that is not finished holds an empty error.
    std::unordered_map<Hash, Result<Product>> claimed_;
    std::unordered_set<Hash> restored_;
};

/// Why a part that was claimed has no product, as its source's error.
[[nodiscard]] Error failure_of(const Part& part, const Products& products);

}  // namespace galley::cook
