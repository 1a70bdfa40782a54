#include "batches.hpp"

namespace galley::render {
namespace {

std::uint32_t views_of(const BatchKey& key, const Shape& shape) {
    const bool casts = key.casts_shadow && !key.material.transmissive && shape.topology == Topology::triangles;
    return (key.material.sorted() ? 0 : glsl::in_opaque_views) | (casts ? glsl::in_shadow_views : 0);
}

}  // namespace

RasterState raster_state(const BatchKey& key, const Shape& shape) {
    return {.topology = shape.topology,
            .masked = key.material.alpha != AlphaMode::opaque,
            .wide_indices = shape.wide_indices,
            .double_sided = key.material.double_sided,
            .mirrored = key.mirrored};
}

std::uint32_t Batches::join(const BatchKey& key) {
    const auto [found, is_new] = by_key_.try_emplace(key);
    if (is_new) {
        found->second = index_of(batches_.add({.key = key}));
        changed_ = true;
    }
    ++batches_[found->second].members;
    return found->second;
}

void Batches::leave(std::uint32_t batch) {
    if (--batches_[batch].members > 0) return;
    by_key_.erase(batches_[batch].key);
    batches_.remove_at(batch);
    changed_ = true;
}

std::vector<Bucket>::iterator Batches::find_bucket(const RasterState& raster) {
    return std::ranges::lower_bound(buckets_, raster, {}, &Bucket::raster);
}

void Batches::lay_out_buckets(const Meshes& meshes) {
    buckets_.clear();
    has_layered_opaque_ = false;
    for (const auto& [key, batch] : by_key_) {
        const Shape& shape = meshes.shape(key.geometry);
        const RasterState raster = raster_state(key, shape);
        auto bucket = find_bucket(raster);
        if (bucket == buckets_.end() || bucket->raster != raster) bucket = buckets_.insert(bucket, {.raster = raster});
        bucket->views |= views_of(key, shape);
        bucket->most_draws += count_of(shape.levels);
        has_layered_opaque_ = has_layered_opaque_ || (key.material.layered && !key.material.sorted());
    }
    level_count_ = 0;
    for (Bucket& bucket : buckets_) bucket.first_draw = std::exchange(level_count_, level_count_ + bucket.most_draws);
}

Result<> Batches::upload(gpu::Device& device, const Meshes& meshes) {
    if (!changed_) return {};
    lay_out_buckets(meshes);
    std::vector<glsl::Batch> batches(batches_.limit());
    std::vector<glsl::Level> levels;
    for (std::uint32_t batch = 0; batch < batches_.limit(); ++batch) {
        if (!batches_.holds(batch)) continue;
        const Shape& shape = meshes.shape(key(batch).geometry);
        const RasterState raster = raster_state(key(batch), shape);
        batches[batch] = {.center = shape.bounds.center(),
                          .first_level = count_of(levels),
                          .half_extent = shape.bounds.half_extent(),
                          .level_count = count_of(shape.levels),
                          .views = views_of(key(batch), shape),
                          .solid = raster.topology == Topology::triangles && !raster.masked ? 1u : 0u,
                          .double_sided = raster.double_sided ? 1u : 0u};
        const auto bucket = find_bucket(raster);
        for (const format::MeshLevel& level : shape.levels) {
            levels.push_back({.first_index = level.first_index,
                              .index_count = level.index_count,
                              .error = level.error,
                              .bucket = static_cast<std::uint32_t>(bucket - buckets_.begin()),
                              .first_draw = bucket->first_draw});
        }
    }
    GALLEY_TRY(batch_buffer_.assign(device, std::as_bytes(std::span(batches))));
    GALLEY_TRY(level_buffer_.assign(device, std::as_bytes(std::span(levels))));
    changed_ = false;
    return {};
}

}  // namespace galley::render
