// The work is cut into batches, and each batch in turn, costliest first, goes to the shard that has least so far
// (Graham, "Bounds on multiprocessing timing anomalies", 1969). That also deals each kind of work out evenly, so an
// estimate that is wrong for a whole kind does little harm.
#include "shard_plan.hpp"

#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <array>
#include <map>
#include <queue>
#include <unordered_set>

#include "shared_cache.hpp"
#include "texture_step.hpp"

namespace galley::cook {
namespace {

using texture::Encoding;

/// Roughly nanoseconds on one core. Whole numbers, so that every machine gets the same plan.
using Cost = std::uint64_t;

constexpr Cost per_asset = 150'000;
constexpr Cost per_copied_byte = 1;
constexpr Cost per_image_byte = 4;
constexpr Cost per_triangle = 250;
constexpr Cost per_simplified_triangle = 1500;
constexpr Cost per_clip_value = 100;

/// A model is cut into batches of at most this part of a shard's work, unless importing it takes longer.
constexpr Cost batches_per_shard = 8;

/// With decoding and mips; at `fast`, `default` and `best`.
std::array<Cost, 3> per_texel(Encoding format) {
    if (format == Encoding::bc7 || format == Encoding::bc6h) return {4, 6, 60};
    if (format == Encoding::astc) return {12, 25, 150};
    if (format == Encoding::uastc) return {25, 45, 250};
    if (format == Encoding::etc1s) return {50, 85, 200};
    return {3, 3, 5};
}

Cost texture_cost(const texture::TextureSettings& settings, const Extent& image) {
    const bool has_few_channels = settings.usage == texture::Usage::normal || settings.usage == texture::Usage::mask;
    const Encoding format = settings.format.value_or(has_few_channels ? Encoding::bc5 : Encoding::bc7);
    Cost texels = image.elements;
    while (settings.max_size != 0 && texels > Cost{settings.max_size} * settings.max_size) texels /= 4;
    return per_asset + image.bytes * per_image_byte + (image.elements - texels) * per_texel(Encoding::rgba8)[0] +
           texels * per_texel(format).at(std::to_underlying(settings.quality));
}

Cost part_cost(const Kitchen& kitchen, const AssetSettings& rules, const Part& part) {
    if (part.kind == AssetKind::texture) {
        return texture_cost(texture_settings(kitchen, rules, part.use.usage), part.extent);
    }
    if (part.kind == AssetKind::clip) return per_asset + part.extent.elements * per_clip_value;
    return per_asset + part.extent.elements * (rules.lods > 0 ? per_simplified_triangle : per_triangle);
}

Cost import_cost(SourceTree& tree, const Source& model) {
    Cost bytes = 0;
    for (const Input& input : model.record.inputs) bytes += tree.fingerprint(input.path).value_or(Fingerprint{}).size;
    const std::string extension = extension_of(model.path);
    // These are read by another program, and far more slowly.
    if (extension == ".fbx" || extension == ".obj") return 20'000'000 + 30 * bytes;
    return per_asset + 2 * bytes;
}

struct Batch {
    Cost cost = 0;
    /// As Assignment::work.
    std::vector<std::pair<Hash, const Source*>> work{};
};

/// An image file and all its uses stay together, because one use often comes out as another does and is then free.
struct Image {
    std::string path{};
    std::vector<texture::TextureSettings> uses{};
    Cost cost = 0;
};

class Planner {
public:
    Planner(const Kitchen& kitchen, std::span<const Source> sources) : kitchen_(kitchen) {
        for (const Source& source : sources) {
            if (source.error || source.kind != AssetKind::model) continue;
            for (const Part& part : source.record.parts) {
                if (!part.image_file.empty()) add_map(source, part);
            }
        }
        for (const Source& source : sources) {
            if (!source.error) add(source);
        }
        tbb::parallel_for_each(images_, [&](auto& entry) { estimate(entry.second); });
        for (const auto& [content, image] : images_) {
            batches_.push_back({.cost = image.cost, .work = {{content, nullptr}}});
        }
    }

    std::vector<Batch> batches(std::uint32_t shards) && {
        Cost total = 0;
        for (const Batch& batch : batches_) total += batch.cost;
        for (const Model& model : models_) {
            for (const auto& [key, cost] : model.parts) total += cost;
        }
        for (const Model& model : models_) cut(model, total / (shards * batches_per_shard));
        return std::move(batches_);
    }

private:
    struct Model {
        const Source* source = nullptr;
        /// The key and cost of each that no earlier source has too.
        std::vector<std::pair<Hash, Cost>> parts{};
    };

    Image& image_at(const std::string& path) {
        const Fingerprint file = kitchen_.tree.fingerprint(path).value_or(Fingerprint{});
        return images_.try_emplace(file.hash, path).first->second;
    }

    void add_map(const Source& model, const Part& part) {
        if (!seen_.insert(part.key).second) return;
        const AssetSettings rules = kitchen_.settings.resolve(model.name, part.image_file);
        image_at(part.image_file).uses.push_back(texture_settings(kitchen_, rules, part.use.usage));
    }

    void add_image(const Source& source, const AssetSettings& rules) {
        std::vector<texture::TextureSettings>& uses = image_at(source.path).uses;
        const texture::Usage likely = uses.empty() ? texture::guess_usage(source.name).usage : uses.front().usage;
        const texture::TextureSettings settings = texture_settings(kitchen_, rules, rules.usage.value_or(likely));
        if (!std::ranges::contains(uses, settings)) uses.push_back(settings);
    }

    void add_model(const Source& source, const AssetSettings& rules) {
        Model& model = models_.emplace_back(&source);
        for (const Part& part : source.record.parts) {
            if (seen_.insert(part.key).second) model.parts.emplace_back(part.key, part_cost(kitchen_, rules, part));
        }
    }

    void add(const Source& source) {
        const Fingerprint& file = source.fingerprint;
        if (source.kind == AssetKind::model) {
            add_model(source, kitchen_.settings.resolve(source.name));
        } else if (source.kind == AssetKind::texture) {
            add_image(source, kitchen_.settings.resolve(source.name));
        } else if (source.kind != AssetKind::scene && file.size <= largest_shared_copy_bytes &&
                   seen_.insert(file.hash).second) {
            batches_.push_back({.cost = per_asset + file.size * per_copied_byte, .work = {{file.hash, &source}}});
        }
    }

    void estimate(Image& image) const {
        const Extent extent = image_extent(kitchen_, kitchen_.tree.read(image.path).value_or(SharedBytes()));
        for (const texture::TextureSettings& use : image.uses) image.cost += texture_cost(use, extent);
    }

    /// Each batch pays for an import of its own.
    void cut(const Model& model, Cost most) {
        const Cost import = import_cost(kitchen_.tree, *model.source);
        const Cost limit = import + std::max(most, import);
        bool first = true;
        for (const auto& [key, cost] : model.parts) {
            if (std::exchange(first, false) || batches_.back().cost + cost > limit) {
                batches_.push_back({.cost = import});
            }
            batches_.back().cost += cost;
            batches_.back().work.emplace_back(key, model.source);
        }
    }

    const Kitchen& kitchen_;
    std::unordered_set<Hash> seen_;
    /// By content.
    std::map<Hash, Image> images_;
    std::vector<Model> models_;
    std::vector<Batch> batches_;
};

}  // namespace

Assignment assign_work(const Kitchen& kitchen, std::span<const Source> sources, Shard shard) {
    std::vector<Batch> batches = Planner(kitchen, sources).batches(shard.count);
    std::ranges::stable_sort(batches, std::greater{}, &Batch::cost);

    using Load = std::pair<Cost, std::uint32_t>;
    std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
    for (std::uint32_t i = 0; i < std::min<std::size_t>(shard.count, batches.size()); ++i) loads.emplace(0, i + 1);
    Assignment assignment;
    for (const Batch& batch : batches) {
        const auto [load, number] = loads.top();
        loads.pop();
        loads.emplace(load + batch.cost, number);
        if (number == shard.number) assignment.work.insert_range(batch.work);
    }
    return assignment;
}

}  // namespace galley::cook
