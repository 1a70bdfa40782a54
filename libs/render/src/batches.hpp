// Instances that can share a draw form a batch, and batches that can share a draw call form a bucket. The CPU's work
// in a frame follows the number of buckets, which is small whatever the world holds.
#pragma once

#include <compare>
#include <unordered_map>

#include "materials.hpp"
#include "meshes.hpp"

namespace galley::render {

/// What the rasteriser must be told between draws. Sorted, these change pipeline least often.
struct RasterState {
    Topology topology = Topology::triangles;
    bool masked = false;
    bool wide_indices = false;
    bool double_sided = false;
    bool mirrored = false;

    friend auto operator<=>(const RasterState&, const RasterState&) = default;
};

struct Bucket {
    RasterState raster{};
    /// Which views draw any of it, as glsl::Batch::views.
    std::uint32_t views = 0;
    /// Its room among a view's draws.
    std::uint32_t first_draw = 0;
    std::uint32_t most_draws = 0;
};

struct BatchKey {
    std::uint32_t geometry = 0;
    MaterialClass material{};
    bool mirrored = false;
    bool casts_shadow = false;

    friend bool operator==(const BatchKey&, const BatchKey&) = default;
};

[[nodiscard]] RasterState raster_state(const BatchKey& key, const Shape& shape);

class Batches {
public:
    /// Returns the batch, which lasts until all who joined have left.
    [[nodiscard]] std::uint32_t join(const BatchKey& key);
    void leave(std::uint32_t batch);
    [[nodiscard]] const BatchKey& key(std::uint32_t batch) const { return batches_[batch].key; }

    /// Says that the meshes have changed under the batches.
    void invalidate() { changed_ = true; }
    /// Lays out and uploads the tables, if the set of batches has changed.
    [[nodiscard]] Result<> upload(gpu::Device& device, const Meshes& meshes);

    /// What follows is as of the last upload.
    [[nodiscard]] std::span<const Bucket> buckets() const { return buckets_; }
    [[nodiscard]] std::uint32_t level_count() const { return level_count_; }
    [[nodiscard]] bool has_layered_opaque() const { return has_layered_opaque_; }
    [[nodiscard]] const gpu::Buffer& batch_buffer() const { return batch_buffer_; }
    [[nodiscard]] const gpu::Buffer& level_buffer() const { return level_buffer_; }

private:
    struct Stored {
        BatchKey key{};
        std::uint32_t members = 0;
    };
    struct KeyHash {
        std::size_t operator()(const BatchKey& key) const noexcept { return key.geometry; }
    };

    void lay_out_buckets(const Meshes& meshes);
    [[nodiscard]] std::vector<Bucket>::iterator find_bucket(const RasterState& raster);

    SlotMap<Handle<BatchKey>, Stored> batches_;
    std::unordered_map<BatchKey, std::uint32_t, KeyHash> by_key_;
    bool changed_ = true;

    std::vector<Bucket> buckets_;
    std::uint32_t level_count_ = 0;
    bool has_layered_opaque_ = false;
    gpu::Buffer batch_buffer_;
    gpu::Buffer level_buffer_;
};

}  // namespace galley::render
