#include "vertices.hpp"

#include "galley/geometry/codes.hpp"
#include "vectors.hpp"

namespace galley::geometry {
namespace {

/// Finer than one step of 8-bit sRGB next to black.
constexpr float color_error = 0x1p-13f;

void note_if_float(const PackedStream& stream, std::string_view name, float max_error, Diagnostics& diagnostics) {
    if (stream.header.encoding != format::Encoding::float32 || max_error == 0) return;
    note(diagnostics, codes::mesh_kept_float, "its {} span too much to quantise within {}, and stay floats", name,
         max_error);
}

template <class Vector>
PackedStream pack_values(const Surface& surface, const std::vector<Vector>& source, std::string_view name,
                         float max_error, Diagnostics& diagnostics) {
    std::vector<Vector> values = gathered(source, surface.origins);
    std::size_t broken = 0;
    for (Vector& value : values) {
        if (is_finite(value)) continue;
        value = Vector(0.0f);
        ++broken;
    }
    if (broken != 0) {
        warn(diagnostics, codes::mesh_values_repaired, "{} {} are not finite, and were replaced by zero", broken, name);
    }
    PackedStream stream = pack_in_range(values, max_error);
    note_if_float(stream, name, max_error, diagnostics);
    return stream;
}

}  // namespace

void Vertices::select(std::span<const std::uint32_t> vertices) {
    for (PackedStream* const stream : {&positions, &normals, &tangents, &colors, &influences}) stream->select(vertices);
    for (PackedStream& set : uv_sets) set.select(vertices);
    morphs.select(vertices);
    count = vertices.size();
}

Welding Vertices::find_alike(Likeness likeness) const {
    std::vector<std::span<const std::byte>> columns{positions.view().bytes};
    if (likeness == Likeness::position) return weld(count, columns);

    columns.insert(columns.end(), {colors.view().bytes, influences.view().bytes});
    for (const PackedStream& set : uv_sets) columns.push_back(set.view().bytes);
    if (likeness == Likeness::all_but_shading) return weld(count, columns);

    const std::vector<Hash> deltas = morphs.fingerprints();
    columns.insert(columns.end(), {normals.view().bytes, tangents.view().bytes, std::as_bytes(std::span(deltas))});
    return weld(count, columns);
}

Result<Vertices> pack_vertices(const Surface& surface, float position_step, const MeshSettings& settings,
                               Diagnostics& diagnostics) {
    const Primitive& source = *surface.source;
    Vertices vertices{.count = surface.origins.size()};
    vertices.positions = pack_on_grid(gathered(source.positions, surface.origins), position_step);
    note_if_float(vertices.positions, "positions", settings.position_error_m, diagnostics);
    if (!surface.normals.empty() || source.topology == Topology::triangles) {
        vertices.normals = pack_normals(surface.normals);
    }
    if (!surface.tangents.empty()) vertices.tangents = pack_tangents(surface.tangents);
    for (const std::vector<glm::vec2>& set : source.uv_sets) {
        // A set that is absent keeps its place, since materials name sets by number.
        const std::vector<glm::vec2> zeros(set.empty() ? source.positions.size() : 0, glm::vec2(0.0f));
        vertices.uv_sets.push_back(
            pack_values(surface, set.empty() ? zeros : set, "UVs", settings.uv_error, diagnostics));
    }
    if (!source.colors.empty()) {
        vertices.colors = pack_values(surface, source.colors, "colours", color_error, diagnostics);
    }
    vertices.influences = pack_influences(surface, diagnostics);
    GALLEY_TRY_ASSIGN(vertices.morphs, pack_morphs(surface, position_step, diagnostics));
    return vertices;
}

}  // namespace galley::geometry
