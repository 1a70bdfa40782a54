#include "galley/geometry/cook_mesh.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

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
void lay_out(std::vector<Level> levels, CookedPrimitive& cooked) {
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
    for (std::size_t level = levels.size(); level-- > 0;) {
        for (std::uint32_t& vertex : levels[level].indices) {
            if (numbers[vertex] == unused) {
                numbers[vertex] = static_cast<std::uint32_t>(order.size());
                order.push_back(vertex);
            }
            vertex = numbers[vertex];
        }
        cooked.levels[level].vertex_count = static_cast<std::uint32_t>(order.size());
    }
    cooked.vertices.select(order);
    std::vector<std::uint32_t> indices;
    indices.reserve(index_count);
    for (Level& level : levels) indices.append_range(std::exchange(level.indices, {}));
    cooked.indices = pack_indices(std::move(indices), order.size());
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
    lay_out(std::move(levels), cooked);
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

std::uint64_t count_moved(const MorphTarget& target, std::size_t vertex_count) {
    std::uint64_t count = 0;
    for (std::size_t vertex = 0; vertex < vertex_count; ++vertex) {
        const auto moves = [&](const auto& deltas) {
            return vertex < deltas.size() && deltas[vertex] != glm::vec3(0.0f);
        };
        count += moves(target.positions) || moves(target.normals) || moves(target.tangents) ? 1 : 0;
    }
    return count;
}

struct Footprint {
    std::uint64_t working = 0;
    std::uint64_t result = 0;
};

// The constants are about a third above what was measured on plain, flat, skinned and morphed meshes.
Footprint footprint_of(const Primitive& primitive, const MeshSettings& settings) {
    const std::uint64_t corners = primitive.indices.size();
    const std::uint64_t given = primitive.positions.size();
    const bool flat = primitive.normals.empty() && primitive.topology == Topology::triangles;
    const std::uint64_t vertices = flat ? corners : std::min(given, corners);
    std::uint64_t deltas = 0;
    for (const MorphTarget& target : primitive.morph_targets) deltas += count_moved(target, given);
    // A moved vertex turns every flat face around it.
    if (flat) deltas = std::min(18 * deltas, corners * primitive.morph_targets.size());

    const std::uint64_t vertex_size = 28 + 8 * primitive.uv_sets.size() + 4ULL * primitive.influences;
    const std::uint64_t simplifying = settings.levels > 1 ? 220 + (primitive.influences != 0 ? 100 : 0) : 0;
    return {.working = vertices * (100 + simplifying) + corners * 36 + deltas * 110,
            .result = 2048 + vertices * vertex_size + corners * 8 + deltas * 28};
}

}  // namespace

Result<Bytes> cook_mesh(std::span<const MeshPart> parts, const MeshSettings& settings, Diagnostics& diagnostics) {
    GALLEY_TRY(check(settings));
    for (std::size_t i = 0; i < parts.size(); ++i) GALLEY_TRY(within(name_of(i), check(*parts[i].primitive)));
    const float step = choose_step(parts, settings);

    std::vector<Result<CookedPrimitive>> cooked(parts.size());
    std::vector<Diagnostics> reports(parts.size());
    tbb::parallel_for(std::size_t{0}, parts.size(), [&](std::size_t i) {
        // A thread that waits for one primitive's tasks must not start another, or memory would have no bound.
        tbb::this_task_arena::isolate([&] { cooked[i] = cook_primitive(parts[i], step, settings, reports[i]); });
    });

    std::vector<format::MeshPrimitive> primitives;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const Result<CookedPrimitive>& result = cooked[i];
        if (!result) return std::unexpected(result.error().within(name_of(i)));
        for (Diagnostic& diagnostic : reports[i]) {
            diagnostic.message = formatted("{}: {}", name_of(i), diagnostic.message);
            diagnostics.push_back(std::move(diagnostic));
        }
        primitives.push_back(describe(*result));
    }
    return format::write_mesh(primitives);
}

Result<Bytes> cook_mesh(const Primitive& primitive, const MeshSettings& settings, Diagnostics& diagnostics) {
    const MeshPart part{.primitive = &primitive};
    return cook_mesh(std::span(&part, 1), settings, diagnostics);
}

std::uint64_t estimate_peak_bytes(std::span<const MeshPart> parts, const MeshSettings& settings) {
    std::vector<std::uint64_t> working;
    std::uint64_t results = 0;
    for (const MeshPart& part : parts) {
        const Footprint footprint = footprint_of(*part.primitive, settings);
        working.push_back(footprint.working);
        results += footprint.result;
    }
    // Each thread works on one primitive, and the results are held twice over while the file is put together.
    std::ranges::sort(working, std::greater());
    working.resize(std::min<std::size_t>(working.size(), tbb::this_task_arena::max_concurrency()));
    return std::max(std::reduce(working.begin(), working.end(), results), 2 * results);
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
