// A world's instances, and the links from each to its geometry, material, batch and pose.
#pragma once

#include <unordered_set>

#include "batches.hpp"
#include "deformations.hpp"

namespace galley::render {

class Instances {
public:
    Instances(Meshes& meshes, Materials& materials, Batches& batches, Deformations& deformations)
        : meshes_(meshes), materials_(materials), batches_(batches), deformations_(deformations) {}

    [[nodiscard]] Result<InstanceHandle> add(const Instance& instance);
    [[nodiscard]] Result<> replace(InstanceHandle handle, const Instance& instance);
    [[nodiscard]] Result<> set_transform(InstanceHandle handle, const glm::mat4& transform);
    void remove(InstanceHandle handle);

    /// Brings the table up to date. Links every instance again if a mesh or material in use has changed.
    [[nodiscard]] Result<> settle();

    [[nodiscard]] std::uint32_t size() const { return stored_.size(); }
    [[nodiscard]] std::uint32_t placeholder_count() const { return placeholder_count_; }
    /// The rows of the visible instances that are blended or transmissive.
    [[nodiscard]] const std::unordered_set<std::uint32_t>& sorted() const { return sorted_; }

    Table<glsl::Instance> table;

private:
    struct Stored {
        MeshHandle mesh{};
        MaterialHandle material{};
        PoseHandle pose{};
        std::uint32_t primitive = 0;
        bool visible = false;
        bool casts_shadow = false;

        bool is_placeholder = false;
    };

    /// In a large table each row is a miss of the cache, so moves are gathered and their misses overlap.
    struct Move {
        std::uint32_t index;
        std::array<glm::vec4, 3> rows;
    };

    [[nodiscard]] Result<> store(std::uint32_t index, const Instance& instance);
    /// Works out the row's links from `stored`. On failure nothing has changed.
    [[nodiscard]] Result<> link(std::uint32_t index, Stored stored, bool mirrored);
    void join_batch(std::uint32_t index, const BatchKey* key);
    void apply_moves();
    void count_user(const Stored& stored, int change);

    Meshes& meshes_;
    Materials& materials_;
    Batches& batches_;
    Deformations& deformations_;
    SlotMap<InstanceHandle, Stored> stored_;
    /// Apart from the rest, which moving an instance then need not touch.
    std::vector<bool> mirrored_;
    std::vector<Move> moves_;
    std::unordered_set<std::uint32_t> sorted_;
    std::uint32_t placeholder_count_ = 0;
    bool links_stale_ = false;
};

}  // namespace galley::render
