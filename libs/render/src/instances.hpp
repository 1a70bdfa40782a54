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
    [[nodiscard]] Result<> set_transforms(std::span<const Placing> placings);
    void remove(InstanceHandle handle);

    /// Brings the table up to date. Links every instance again if a mesh or material in use has changed.
    [[nodiscard]] Result<> settle();

    [[nodiscard]] std::uint32_t size() const { return stored_.size(); }
    [[nodiscard]] std::uint32_t placeholder_count() const { return placeholder_count_; }
    /// The rows of the visible instances that are blended or transmissive.
    [[nodiscard]] const std::unordered_set<std::uint32_t>& sorted() const { return sorted_; }

    /// Its transforms are up to date after `settle`.
    Table<glsl::Instance> table;

private:
    struct Stored {
        MeshHandle mesh{};
        MaterialHandle material{};
        PoseHandle pose{};
        std::uint32_t primitive = 0;
        bool visible = false;
        bool casts_shadow = false;
        bool mirrored = false;

        bool is_placeholder = false;
    };

    struct Move {
        std::uint32_t index;
        std::array<glm::vec4, 3> rows;
    };

    [[nodiscard]] Result<> store(std::uint32_t index, const Instance& instance);
    /// Works out the row's links from `stored`. On failure nothing has changed.
    [[nodiscard]] Result<> link(std::uint32_t index, Stored stored);
    void join_batch(std::uint32_t index, const BatchKey* key);
    /// The usual case: false, with nothing done, unless the tag says that the handle is good and the winding the same.
    [[nodiscard]] bool try_move(InstanceHandle handle, const glm::mat4& transform);
    [[nodiscard]] Result<> check_and_move(InstanceHandle handle, const glm::mat4& transform);
    void queue_move(std::uint32_t index, const glm::mat4& transform);
    void apply_moves();
    void count_user(const Stored& stored, int change);

    Meshes& meshes_;
    Materials& materials_;
    Batches& batches_;
    Deformations& deformations_;
    SlotMap<InstanceHandle, Stored> stored_;
    /// All that a move must know, in a byte so that a large world's stay in the cache: the instance's generation and
    /// whether it mirrors. Zero if it has gone, or if its row has been reused too often for that to fit.
    std::vector<std::uint8_t> tags_;
    /// In a large table each row is a miss of the cache. So a move waits here while its row is fetched.
    std::array<Move, 64> moves_{};
    std::size_t move_count_ = 0;
    std::unordered_set<std::uint32_t> sorted_;
    std::uint32_t placeholder_count_ = 0;
    bool links_stale_ = false;
};

}  // namespace galley::render
