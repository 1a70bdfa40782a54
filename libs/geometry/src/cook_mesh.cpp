#include "galley/geometry/cook_mesh.hpp"

#include <algorithm>

#include "galley/format/mesh.hpp"
#include "galley/geometry/codes.hpp"
#include "levels.hpp"
#include "surface.hpp"
#include "vectors.hpp"
#include "vertices.hpp"

namespace galley::geometry {
namespace {

constexpr std::uint32_t max_levels = 32;

/// format::MeshPrimitive that owns its bytes.
struct CookedPrimitive {
    Topology topology = Topology::triangles;
    Vertices vertices{};
    std::vector<format::MeshLevel> levels{};
    PackedStream indices{};
};

Result<> check(const MeshSettings& settings) {
    if (settings.levels == 0 || settings.levels > max_levels) {
        return fail(codes::mesh_settings, "a mesh has from 1 to {} levels of detail, not {}", max_levels,
                    settings.levels);
    }
    for (const float error : {settings.position_error_m, settings.uv_error}) {
        if (!std::isfinite(error) || error < 0) {
            return fail(codes::mesh_settings, "an error bound must be zero or more, not {}", error);
        }
    }
    return {};
}

// One grid for the whole mesh, so that its primitives always meet.
float choose_step(std::span<const MeshPart> parts, const MeshSettings& settings) {
    Aabb box;
    for (const MeshPart& part : parts) {
        for (const std::uint32_t index : part.primitive->indices) box.include(part.primitive->positions[index]);
    }
    return position_step(settings.position_error_m, longest_side(box));
}

void drop_degenerate(std::vector<std::uint32_t>& triangles, Diagnostics& diagnostics) {
    std::size_t kept = 0;
    for (std::size_t corner = 0; corner < triangles.size(); corner += 3) {
        const std::uint32_t a = triangles[corner];
        const std::uint32_t b = triangles[corner + 1];
        const std::uint32_t c = triangles[corner + 2];
        if (a == b || b == c || c == a) continue;
        for (const std::uint32_t vertex : {a, b, c}) triangles[kept++] = vertex;
    }
    if (kept == triangles.size()) return;
    note(diagnostics, codes::mesh_degenerate, "{} triangles use one vertex twice, and were left out",
         (triangles.size() - kept) / 3);
    triangles.resize(kept);
}

// Numbers the vertices as the levels first use them, from the coarsest up. That is the order in which a GPU fetches
// them, and leaves each level with a prefix of every stream.
void lay_out(std::span<const Level> levels, CookedPrimitive& cooked) {
    std::uint32_t index_count = 0;
    for (const Level& level : levels) {
        const auto size = static_cast<std::uint32_t>(level.indices.size());
        cooked.levels.push_back({.first_index = index_count, .index_count = size, .error = level.error});
        index_count += size;
    }

    constexpr std::uint32_t unused = ~0u;
    std::vector<std::uint32_t> numbers(cooked.vertices.count, unused);
    std::vector<std::uint32_t> order;
    order.reserve(numbers.size());
    std::vector<std::uint32_t> indices(index_count);
    for (std::size_t level = levels.size(); level-- > 0;) {
        std::size_t next = cooked.levels[level].first_index;
        for (const std::uint32_t vertex : levels[level].indices) {
            if (numbers[vertex] == unused) {
                numbers[vertex] = static_cast<std::uint32_t>(order.size());
                order.push_back(vertex);
            }
            indices[next++] = numbers[vertex];
        }
        cooked.levels[level].vertex_count = static_cast<std::uint32_t>(order.size());
    }
    cooked.vertices.select(order);
    cooked.indices = pack_indices(indices, order.size());
}

Result<CookedPrimitive> cook_primitive(const MeshPart& part, float step, const MeshSettings& settings,
                                       Diagnostics& diagnostics) {
    CookedPrimitive cooked{.topology = part.primitive->topology};
    std::vector<std::uint32_t> indices;
    {
        const Surface surface = make_surface(part, diagnostics);
        GALLEY_TRY_ASSIGN(cooked.vertices, pack_vertices(surface, step, settings, diagnostics));
        const Welding welding = cooked.vertices.find_alike(Likeness::all);
        if (welding.unique.size() < cooked.vertices.count) cooked.vertices.select(welding.unique);
        indices = gathered(welding.remap, surface.indices);
    }
    std::vector<Level> levels;
    if (cooked.topology == Topology::triangles) {
        drop_degenerate(indices, diagnostics);
        levels = build_levels(std::move(indices), cooked.vertices, settings.levels, diagnostics);
    } else {
        levels.push_back({.indices = std::move(indices)});
    }
    lay_out(levels, cooked);
    return cooked;
}

format::MeshPrimitive describe(const CookedPrimitive& cooked) {
    const Vertices& vertices = cooked.vertices;
    format::MeshPrimitive primitive{.topology = cooked.topology,
                                    .vertex_count = static_cast<std::uint32_t>(vertices.count),
                                    .levels = cooked.levels,
                                    .indices = cooked.indices.view(),
                                    .positions = vertices.positions.view(),
                                    .normals = vertices.normals.view(),
                                    .tangents = vertices.tangents.view(),
                                    .colors = vertices.colors.view(),
                                    .influences = vertices.influences.view(),
                                    .joint_bounds = bound_joints(vertices.influences, vertices.positions),
                                    .morphs = vertices.morphs.view()};
    const std::size_t index_count = cooked.levels.back().first_index + cooked.levels.back().index_count;
    primitive.indices.bytes = primitive.indices.bytes.first(index_count * primitive.indices.stride());
    for (const PackedStream& set : vertices.uv_sets) primitive.uv_sets.push_back(set.view());
    for (std::size_t vertex = 0; vertex < vertices.count; ++vertex) {
        primitive.bounds.include(format::decode(primitive.positions, vertex));
    }
    return primitive;
}

std::string name_of(std::size_t primitive) {
    return formatted("primitive {}", primitive);
}

std::uint64_t count_moved(const MorphTarget& target) {
    std::uint64_t most = 0;
    for (const auto* const deltas : {&target.positions, &target.normals, &target.tangents}) {
        most += deltas->size() - std::ranges::count(*deltas, glm::vec3(0.0f));
    }
    return std::min<std::uint64_t>(most,
                                   std::max({target.positions.size(), target.normals.size(), target.tangents.size()}));
}

}  // namespace

Result<Bytes> cook_mesh(std::span<const MeshPart> parts, const MeshSettings& settings, Diagnostics& diagnostics) {
    GALLEY_TRY(check(settings));
    for (std::size_t i = 0; i < parts.size(); ++i) GALLEY_TRY(within(name_of(i), check(*parts[i].primitive)));
    const float step = choose_step(parts, settings);

    std::vector<CookedPrimitive> cooked(parts.size());
    std::vector<format::MeshPrimitive> primitives;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const std::size_t reported = diagnostics.size();
        GALLEY_TRY_ASSIGN(cooked[i], within(name_of(i), cook_primitive(parts[i], step, settings, diagnostics)));
        for (Diagnostic& diagnostic : std::span(diagnostics).subspan(reported)) {
            diagnostic.message = formatted("{}: {}", name_of(i), diagnostic.message);
        }
        primitives.push_back(describe(cooked[i]));
    }
    return format::write_mesh(primitives);
}

Result<Bytes> cook_mesh(const Primitive& primitive, const MeshSettings& settings, Diagnostics& diagnostics) {
    const MeshPart part{.primitive = &primitive};
    return cook_mesh(std::span(&part, 1), settings, diagnostics);
}

std::uint64_t estimate_peak_bytes(std::span<const MeshPart> parts, const MeshSettings& settings) {
    // Primitives are cooked one at a time, and the results are held three times over while the file is put together.
    std::uint64_t working = 0;
    std::uint64_t results = 0;
    for (const MeshPart& part : parts) {
        const Primitive& primitive = *part.primitive;
        const std::uint64_t corners = primitive.indices.size();
        const std::uint64_t given = std::max<std::size_t>(primitive.positions.size(), 1);
        const std::uint64_t vertices = primitive.normals.empty() ? corners : given;
        std::uint64_t deltas = 0;
        for (const MorphTarget& target : primitive.morph_targets)
            deltas += count_moved(target) * (vertices / given + 1);
        const std::uint64_t vertex_size = 40 + 8 * primitive.uv_sets.size() + 4ULL * primitive.influences;
        const std::uint64_t result = vertices * vertex_size + corners * 12 + deltas * 28;
        const std::uint64_t simplifying = settings.levels > 1 ? 320 + (primitive.influences != 0 ? 160 : 0) : 0;
        working = std::max(working, result + vertices * (120 + simplifying) + corners * 40 + deltas * 120);
        results += result;
    }
    return (1 << 16) + std::max(working + results, 3 * results);
}

void hash_into(Hasher& hasher, const MeshSettings& settings) {
    hasher.add(settings.levels).add(settings.position_error_m).add(settings.uv_error);
}

void hash_into(Hasher& hasher, const Primitive& primitive) {
    hasher.add(primitive.topology).add(primitive.indices).add(primitive.positions).add(primitive.normals);
    hasher.add(primitive.tangents).add(primitive.colors);
    hasher.add(primitive.influences).add(primitive.joints).add(primitive.weights);
    hasher.add(std::uint64_t{primitive.uv_sets.size()});
    for (const auto& set : primitive.uv_sets) hasher.add(set);
    hasher.add(std::uint64_t{primitive.morph_targets.size()});
    for (const MorphTarget& target : primitive.morph_targets) {
        hasher.add(target.positions).add(target.normals).add(target.tangents);
    }
}

void hash_into(Hasher& hasher, std::span<const MeshPart> parts) {
    hasher.add(std::uint64_t{parts.size()});
    for (const MeshPart& part : parts) {
        hash_into(hasher, *part.primitive);
        hasher.add(part.tangent_uv_set.has_value()).add(part.tangent_uv_set.value_or(0));
    }
}

}  // namespace galley::geometry
