#include "meshes.hpp"

#include <array>

namespace galley::render {
namespace {

static_assert(glsl::encoding_none == std::to_underlying(format::Encoding::none));
static_assert(glsl::encoding_float32 == std::to_underlying(format::Encoding::float32));
static_assert(sizeof(glsl::Geometry) % 16 == 0);

/// An entry has eight bits for the level.
constexpr std::size_t most_levels = 256;

/// Where a mesh's data starts in the arena.
struct Placement {
    std::uint32_t offset;

    [[nodiscard]] std::uint32_t word(const format::Stream& stream) const {
        return stream.empty() ? glsl::none : static_cast<std::uint32_t>((offset + stream.offset) / 4);
    }

    [[nodiscard]] glsl::Stream stream(const format::Stream& stream) const {
        return {.origin = stream.origin,
                .step = stream.step,
                .first = word(stream),
                .encoding = std::to_underlying(stream.encoding),
                .components = stream.components};
    }
};

glsl::Geometry describe(const format::MeshPrimitive& primitive, Placement at, std::uint32_t uv_sets_offset) {
    return {.positions = at.stream(primitive.positions),
            .colors = at.stream(primitive.colors),
            .influences = at.stream(primitive.influences),
            .morph_positions = at.stream(primitive.morphs.positions),
            .morph_normals = at.stream(primitive.morphs.normals),
            .morph_tangents = at.stream(primitive.morphs.tangents),
            .normals = at.word(primitive.normals),
            .tangents = at.word(primitive.tangents),
            .morph_starts = at.word(primitive.morphs.starts),
            .morph_targets = at.word(primitive.morphs.targets),
            .uv_sets = uv_sets_offset / 4,
            .uv_set_count = count_of(primitive.uv_sets),
            .corners = format::corners_of(primitive.topology),
            .index_bytes = primitive.indices.stride()};
}

Shape shape_of(const format::MeshPrimitive& primitive, Placement at) {
    Shape shape{.topology = primitive.topology,
                .wide_indices = primitive.indices.encoding == format::Encoding::uint32,
                .deformable = !primitive.influences.empty() || !primitive.morphs.starts.empty(),
                .vertex_count = primitive.vertex_count,
                .bounds = primitive.bounds,
                .levels = primitive.levels};
    shape.levels.resize(std::min(shape.levels.size(), most_levels));
    for (format::MeshLevel& level : shape.levels) {
        level.first_index += at.word(primitive.indices) * (shape.wide_indices ? 1 : 2);
    }
    return shape;
}

}  // namespace

Result<> Meshes::add_placeholder() {
    struct Octahedron {
        std::array<std::uint16_t, 24> indices{0, 1, 2, 1, 3, 2, 3, 4, 2, 4, 0, 2, 1, 0, 5, 3, 1, 5, 4, 3, 5, 0, 4, 5};
        std::array<float, 18> positions{0.5f, 0, 0, 0, 0.5f, 0, 0, 0, 0.5f, -0.5f, 0, 0, 0, -0.5f, 0, 0, 0, -0.5f};
    };
    const std::array<Octahedron, 1> data{};
    const std::array primitives{format::MeshPrimitive{
        .vertex_count = 6,
        .bounds = {.min = glm::vec3(-0.5f), .max = glm::vec3(0.5f)},
        .levels = {{.index_count = 24, .vertex_count = 6}},
        .indices = {.encoding = format::Encoding::uint16, .components = 1},
        .positions = {
            .encoding = format::Encoding::float32, .components = 3, .offset = offsetof(Octahedron, positions)}}};
    GALLEY_TRY(store(primitives, std::as_bytes(std::span(data))));
    return {};
}

Result<Meshes::Stored> Meshes::store(std::span<const format::MeshPrimitive> primitives,
                                     std::span<const std::byte> data) {
    std::size_t uv_set_count = 0;
    for (const format::MeshPrimitive& primitive : primitives) uv_set_count += primitive.uv_sets.size();
    const std::size_t size = data.size() + uv_set_count * sizeof(glsl::Stream);

    Stored stored;
    GALLEY_TRY_ASSIGN(stored.range, arena_.allocate(size));

    // The UV sets are described in the arena, after the mesh's own data.
    const Placement at{stored.range.offset};
    std::vector<glsl::Stream> uv_sets;
    for (const format::MeshPrimitive& primitive : primitives) {
        const auto used = static_cast<std::uint32_t>(data.size() + std::span(uv_sets).size_bytes());
        stored.geometries.push_back(index_of(shapes_.add(shape_of(primitive, at))));
        geometries.edit(stored.geometries.back()) = describe(primitive, at, at.offset + used);
        for (const format::Stream& uv_set : primitive.uv_sets) uv_sets.push_back(at.stream(uv_set));
    }
    const Result<> loaded = arena_.buffer().load({data, std::as_bytes(std::span(uv_sets))}, at.offset);
    if (!loaded) release(stored);
    return loaded.transform([&] { return std::move(stored); });
}

void Meshes::release(const Stored& stored) {
    arena_.free(stored.range);
    for (const std::uint32_t geometry : stored.geometries) shapes_.remove_at(geometry);
    changed_ = changed_ || stored.users > 0;
}

Result<MeshHandle> Meshes::add(const format::Mesh& mesh) {
    GALLEY_TRY_ASSIGN(Stored stored, store(mesh.primitives(), mesh.data()));
    return meshes_.add(std::move(stored));
}

Result<> Meshes::replace(MeshHandle handle, const format::Mesh& mesh) {
    Stored* const old = meshes_.find(handle);
    if (!old) return stale("mesh");
    GALLEY_TRY_ASSIGN(Stored stored, store(mesh.primitives(), mesh.data()));
    stored.users = old->users;
    release(std::exchange(*old, std::move(stored)));
    return {};
}

void Meshes::remove(MeshHandle handle) {
    if (const Stored* const stored = meshes_.find(handle)) release(*stored);
    meshes_.remove(handle);
}

void Meshes::count_user(MeshHandle handle, int change) {
    if (Stored* const stored = meshes_.find(handle)) stored->users += change;
}

std::uint32_t Meshes::geometry_of(MeshHandle handle, std::uint32_t primitive) const {
    const Stored* const stored = meshes_.find(handle);
    return stored && primitive < stored->geometries.size() ? stored->geometries[primitive] : placeholder;
}

}  // namespace galley::render
