#include "surface.hpp"

#include <algorithm>
#include <numeric>

#include "galley/format/mesh.hpp"
#include "galley/geometry/codes.hpp"
#include "tangents.hpp"
#include "vectors.hpp"

namespace galley::geometry {
namespace {

/// Leaves room in 32 bits for the indices of every level.
constexpr std::size_t max_indices = std::size_t{1} << 29;

Result<> check_lengths(const Primitive& primitive) {
    const std::size_t count = primitive.positions.size();
    const auto expect = [](std::string_view name, std::size_t size, std::size_t wanted, bool optional) -> Result<> {
        if (size == wanted || (optional && size == 0)) return {};
        return fail(codes::mesh_invalid, "it has {} {} where its positions call for {}", size, name, wanted);
    };
    GALLEY_TRY(expect("normals", primitive.normals.size(), count, true));
    GALLEY_TRY(expect("tangents", primitive.tangents.size(), count, true));
    GALLEY_TRY(expect("colours", primitive.colors.size(), count, true));
    GALLEY_TRY(expect("joints", primitive.joints.size(), count * primitive.influences, false));
    GALLEY_TRY(expect("weights", primitive.weights.size(), count * primitive.influences, false));
    for (const auto& set : primitive.uv_sets) GALLEY_TRY(expect("UVs", set.size(), count, true));
    for (const MorphTarget& target : primitive.morph_targets) {
        for (const auto* const deltas : {&target.positions, &target.normals, &target.tangents}) {
            GALLEY_TRY(expect("morph deltas", deltas->size(), count, true));
        }
    }
    return {};
}

void keep_used_vertices(Surface& surface) {
    const Primitive& source = *surface.source;
    std::vector<std::uint32_t> places(source.positions.size(), 0);
    for (const std::uint32_t index : source.indices) places[index] = 1;
    surface.origins.reserve(places.size());
    for (std::uint32_t vertex = 0; vertex < places.size(); ++vertex) {
        if (places[vertex] == 0) continue;
        places[vertex] = static_cast<std::uint32_t>(surface.origins.size());
        surface.origins.push_back(vertex);
    }
    surface.indices = gathered(places, source.indices);
}

void shade_flat(Surface& surface) {
    const std::vector<glm::vec3>& positions = surface.source->positions;
    surface.flat = true;
    surface.origins = surface.source->indices;
    surface.indices.resize(surface.origins.size());
    std::ranges::iota(surface.indices, 0u);
    surface.normals.reserve(surface.origins.size());
    for (std::size_t corner = 0; corner < surface.origins.size(); corner += 3) {
        const auto at = [&](std::size_t i) { return positions[surface.origins[corner + i]]; };
        surface.normals.insert(surface.normals.end(), 3, face_normal(at(0), at(1), at(2)));
    }
}

std::vector<glm::vec3> summed_face_normals(const Surface& surface) {
    std::vector<glm::vec3> sums(surface.origins.size(), glm::vec3(0.0f));
    if (surface.source->topology != Topology::triangles) return sums;
    for (std::size_t corner = 0; corner < surface.indices.size(); corner += 3) {
        const auto at = [&](std::size_t i) { return surface.source->positions[surface.source->indices[corner + i]]; };
        const glm::vec3 normal = face_normal(at(0), at(1), at(2));
        for (std::size_t i = 0; i < 3; ++i) sums[surface.indices[corner + i]] += normal;
    }
    return sums;
}

void take_normals(Surface& surface, Diagnostics& diagnostics) {
    surface.normals = gathered(surface.source->normals, surface.origins);
    for (glm::vec3& normal : surface.normals) normal = direction(normal);
    const auto broken = std::ranges::count(surface.normals, glm::vec3(0.0f));
    if (broken == 0) return;

    warn(diagnostics, codes::mesh_values_repaired,
         "{} normals have no direction, and take that of the faces around them; export the normals again", broken);
    const std::vector<glm::vec3> sums = summed_face_normals(surface);
    for (std::size_t vertex = 0; vertex < sums.size(); ++vertex) {
        glm::vec3& normal = surface.normals[vertex];
        if (normal == glm::vec3(0.0f)) normal = direction(sums[vertex]);
        if (normal == glm::vec3(0.0f)) normal = {0, 1, 0};
    }
}

// Gives each corner its tangent, copying a vertex whose corners disagree. Copies are welded again later.
void split_by_tangent(Surface& surface, const CornerTangents& made) {
    constexpr std::uint32_t unset = ~0u;
    std::vector<std::uint32_t> group_of(surface.origins.size(), unset);
    surface.tangents.resize(surface.origins.size());
    for (std::size_t corner = 0; corner < surface.indices.size(); ++corner) {
        const std::uint32_t vertex = surface.indices[corner];
        const std::uint32_t group = made.groups[corner];
        if (group_of[vertex] == unset) {
            group_of[vertex] = group;
            surface.tangents[vertex] = made.tangents[group];
        } else if (group_of[vertex] != group) {
            surface.indices[corner] = static_cast<std::uint32_t>(surface.origins.size());
            surface.origins.push_back(surface.origins[vertex]);
            surface.normals.push_back(surface.normals[vertex]);
            surface.tangents.push_back(made.tangents[group]);
        }
    }
}

void make_tangents(Surface& surface, const std::vector<glm::vec2>& uvs) {
    split_by_tangent(surface, mikktspace_tangents(surface.indices, gathered(surface.source->positions, surface.origins),
                                                  surface.normals, gathered(uvs, surface.origins)));
}

// `uvs`, if there are any, give the replacements for tangents that have no direction.
void take_tangents(Surface& surface, const std::vector<glm::vec2>* uvs, Diagnostics& diagnostics) {
    const std::vector<glm::vec4>& given = surface.source->tangents;
    const auto is_broken = [&](std::uint32_t origin) { return direction(given[origin]) == glm::dvec3(0.0); };
    if (const auto broken = std::ranges::count_if(surface.origins, is_broken); broken != 0) {
        warn(diagnostics, codes::mesh_values_repaired,
             "{} tangents have no direction, and were replaced; export them again, or not at all", broken);
        if (uvs) make_tangents(surface, *uvs);
    }
    const bool has_replacements = !surface.tangents.empty();
    surface.tangents.resize(surface.origins.size());
    for (std::size_t vertex = 0; vertex < surface.origins.size(); ++vertex) {
        const glm::vec4& tangent = given[surface.origins[vertex]];
        if (const glm::vec3 unit = direction(tangent); unit != glm::vec3(0.0f)) {
            surface.tangents[vertex] = {unit, tangent.w < 0 ? -1.0f : 1.0f};
        } else if (!has_replacements) {
            surface.tangents[vertex] = {any_perpendicular(surface.normals[vertex]), 1.0f};
        }
    }
}

void add_tangents(Surface& surface, std::optional<std::uint32_t> uv_set, Diagnostics& diagnostics) {
    const Primitive& source = *surface.source;
    if (source.topology != Topology::triangles) uv_set.reset();
    const bool has_uvs = uv_set && *uv_set < source.uv_sets.size() && !source.uv_sets[*uv_set].empty();
    // As in glTF, tangents that come without normals count for nothing.
    if (!source.tangents.empty() && !source.normals.empty()) {
        take_tangents(surface, has_uvs ? &source.uv_sets[*uv_set] : nullptr, diagnostics);
    } else if (has_uvs) {
        make_tangents(surface, source.uv_sets[*uv_set]);
        note(diagnostics, codes::mesh_tangents_made, "MikkTSpace tangents were made on UV set {}", *uv_set);
    } else if (uv_set) {
        warn(diagnostics, codes::mesh_no_tangents,
             "its material needs tangents on UV set {}, which it lacks; export it with that set", *uv_set);
    }
}

}  // namespace

glm::vec3 face_normal(const glm::vec3& a, const glm::vec3& b, const glm::vec3& c) {
    const glm::vec3 normal = direction(glm::cross(glm::dvec3(b) - glm::dvec3(a), glm::dvec3(c) - glm::dvec3(a)));
    return normal == glm::vec3(0.0f) ? glm::vec3(0, 1, 0) : normal;
}

Result<> check(const Primitive& primitive) {
    if (primitive.indices.size() > max_indices) {
        return fail(codes::mesh_too_large, "it has {} indices, and the most is {}; split it", primitive.indices.size(),
                    max_indices);
    }
    if (primitive.indices.size() % format::corners_of(primitive.topology) != 0) {
        return fail(codes::mesh_invalid, "its {} indices do not make whole triangles or lines",
                    primitive.indices.size());
    }
    if (primitive.influences % 4 != 0 || primitive.influences > 0x10000) {
        return fail(codes::mesh_invalid, "it has {} influences a vertex, and needs a multiple of 4 up to 65536",
                    primitive.influences);
    }
    GALLEY_TRY(check_lengths(primitive));
    for (const std::uint32_t index : primitive.indices) {
        if (index >= primitive.positions.size()) {
            return fail(codes::mesh_invalid, "index {} is past its {} vertices", index, primitive.positions.size());
        }
        if (!is_finite(primitive.positions[index])) {
            return fail(codes::mesh_invalid, "the position of vertex {} is not finite; repair or delete it", index);
        }
    }
    return {};
}

Surface make_surface(const MeshPart& part, Diagnostics& diagnostics) {
    const Primitive& source = *part.primitive;
    Surface surface{.source = &source};
    if (source.indices.empty()) {
        warn(diagnostics, codes::mesh_empty, "it has no indices, so it draws nothing");
        return surface;
    }
    if (source.normals.empty() && source.topology == Topology::triangles) {
        shade_flat(surface);
        note(diagnostics, codes::mesh_flat_normals, "it has no normals, so it is shaded flat");
    } else {
        keep_used_vertices(surface);
        if (!source.normals.empty()) take_normals(surface, diagnostics);
    }
    add_tangents(surface, part.tangent_uv_set, diagnostics);
    return surface;
}

}  // namespace galley::geometry
