// A world's meshes: their cooked streams in one arena, and a table that says where each primitive's are.
#pragma once

#include "tables.hpp"

namespace galley::render {

/// What the CPU keeps of a primitive.
struct Shape {
    Topology topology = Topology::triangles;
    bool wide_indices = false;
    /// It has a skin or morph targets.
    bool deformable = false;
    std::uint32_t vertex_count = 0;
    Aabb bounds{};
    /// Their first indices count from the start of the arena.
    std::vector<format::MeshLevel> levels{};
};

class Meshes {
public:
    explicit Meshes(gpu::Device& device) : arena_(device) {}

    /// Call once, first.
    [[nodiscard]] Result<> add_placeholder();

    [[nodiscard]] Result<MeshHandle> add(const format::Mesh& mesh);
    [[nodiscard]] Result<> replace(MeshHandle handle, const format::Mesh& mesh);
    void remove(MeshHandle handle);

    /// Counts the instances that name a mesh, so that a change to an unused one costs nothing.
    void count_user(MeshHandle handle, int change);
    /// Whether a mesh in use has changed since the last call.
    [[nodiscard]] bool take_changed() { return std::exchange(changed_, false); }

    static constexpr std::uint32_t placeholder = 0;
    /// The row in `geometries`.
    [[nodiscard]] std::uint32_t geometry_of(MeshHandle handle, std::uint32_t primitive) const;
    [[nodiscard]] const Shape& shape(std::uint32_t geometry) const { return shapes_[geometry]; }
    [[nodiscard]] const gpu::Buffer& vertices() const { return arena_.buffer(); }

    Table<glsl::Geometry> geometries;

private:
    struct Stored {
        gpu::Arena::Range range{};
        std::vector<std::uint32_t> geometries{};
        int users = 0;
    };

    [[nodiscard]] Result<Stored> store(std::span<const format::MeshPrimitive> primitives,
                                       std::span<const std::byte> data);
    void release(const Stored& stored);

    gpu::Arena arena_;
    SlotMap<MeshHandle, Stored> meshes_;
    SlotMap<Handle<Shape>, Shape> shapes_;
    bool changed_ = false;
};

}  // namespace galley::render
