// The method of Morten S. Mikkelsen, "Simulation of Wrinkled Surfaces Revisited" (2008), known as MikkTSpace.
//
// Corners share a tangent when they have the same position, normal and UV, and are joined around that vertex by
// triangles whose mapping has one handedness. The tangent is the mean of those triangles' dP/du, each projected on the
// plane of the normal, made a unit vector and weighted by its corner's angle in that plane.
#include "tangents.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

#include "vectors.hpp"
#include "weld.hpp"

namespace galley::geometry {
namespace {

constexpr std::uint32_t none = ~0u;

struct Face {
    /// The direction in which U grows.
    glm::vec3 tangent{0.0f};
    /// The tangent's w, or zero if the mapping has no area: such a face adds nothing, and may join either side.
    std::int8_t handedness = 0;
    /// Two corners are at one place. Such a face joins nothing, and borrows its vertices' tangents.
    bool collapsed = false;
};

/// A triangle as seen from one of its vertices.
struct Wedge {
    std::uint32_t corner = 0;
    /// The vertices at the far ends of its two edges, in winding order.
    std::uint32_t next = 0;
    std::uint32_t previous = 0;
    /// The wedges across those edges.
    std::array<std::uint32_t, 2> neighbours{none, none};
};

// Abramowitz and Stegun 4.4.46, within 2e-8. The C library's acos differs between processors in its last bit.
float arc_cosine(float cosine) {
    const float x = std::min(std::abs(cosine), 1.0f);
    const float x2 = x * x;
    const float low = (1.5707963050f - 0.2145988016f * x) + x2 * (0.0889789874f - 0.0501743046f * x);
    const float high = (0.0308918810f - 0.0170881256f * x) + x2 * (0.0066700901f - 0.0012624911f * x);
    const float angle = std::sqrt(1 - x) * (low + x2 * x2 * high);
    return cosine < 0 ? std::numbers::pi_v<float> - angle : angle;
}

// Welding compares bytes, so negative zeros must go; adding zero does that.
template <class Vector>
std::vector<Vector> without_negative_zeros(std::span<const Vector> values) {
    std::vector<Vector> result(values.begin(), values.end());
    for (Vector& value : result) value += 0.0f;
    return result;
}

class TangentBuilder {
public:
    TangentBuilder(std::span<const std::uint32_t> indices, std::span<const glm::vec3> positions,
                   std::span<const glm::vec3> normals, std::span<const glm::vec2> uvs)
        : positions_(positions), normals_(normals) {
        identify_vertices(indices, uvs);
        faces_.reserve(indices.size() / 3);
        for (std::size_t corner = 0; corner < indices.size(); corner += 3) faces_.push_back(measure_face(corner, uvs));
        list_corners();
    }

    CornerTangents build() && {
        result_.groups.assign(vertices_.size(), none);
        result_.tangents.reserve(positions_.size());
        for (std::uint32_t vertex = 0; vertex < positions_.size(); ++vertex) {
            const auto corners = std::span(corners_).subspan(starts_[vertex], starts_[vertex + 1] - starts_[vertex]);
            if (!corners.empty()) share_tangents(vertex, corners);
        }
        return std::move(result_);
    }

private:
    void identify_vertices(std::span<const std::uint32_t> indices, std::span<const glm::vec2> uvs) {
        const auto places = without_negative_zeros(positions_);
        const auto directions = without_negative_zeros(normals_);
        const auto texels = without_negative_zeros(uvs);
        const std::array columns = {std::as_bytes(std::span(places)), std::as_bytes(std::span(directions)),
                                    std::as_bytes(std::span(texels))};
        const Welding welding = weld(places.size(), columns);
        vertices_ = gathered(gathered(welding.unique, welding.remap), indices);
    }

    [[nodiscard]] Face measure_face(std::size_t corner, std::span<const glm::vec2> uvs) const {
        const std::uint32_t a = vertices_[corner];
        const std::uint32_t b = vertices_[corner + 1];
        const std::uint32_t c = vertices_[corner + 2];
        if (positions_[a] == positions_[b] || positions_[a] == positions_[c] || positions_[b] == positions_[c]) {
            return {.collapsed = true};
        }
        const glm::dvec3 to_b = positions_[b] - positions_[a];
        const glm::dvec3 to_c = positions_[c] - positions_[a];
        const glm::dvec2 uv_b = uvs[b] - uvs[a];
        const glm::dvec2 uv_c = uvs[c] - uvs[a];
        const double area = uv_b.x * uv_c.y - uv_b.y * uv_c.x;
        const glm::vec3 tangent = direction((uv_c.y * to_b - uv_b.y * to_c) * area);
        if (tangent == glm::vec3(0.0f)) return {};
        // V runs down the image, so a mapping that is not mirrored has a negative area.
        return {.tangent = tangent, .handedness = static_cast<std::int8_t>(area < 0 ? 1 : -1)};
    }

    // A counting sort of the corners by vertex.
    void list_corners() {
        starts_.assign(positions_.size() + 2, 0);
        for (const std::uint32_t vertex : vertices_) ++starts_[vertex + 2];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        corners_.resize(vertices_.size());
        for (std::uint32_t corner = 0; corner < vertices_.size(); ++corner) {
            corners_[starts_[vertices_[corner] + 1]++] = corner;
        }
    }

    void share_tangents(std::uint32_t vertex, std::span<const std::uint32_t> corners) {
        wedges_.clear();
        for (const std::uint32_t corner : corners) {
            const std::uint32_t first = corner - corner % 3;
            if (faces_[first / 3].collapsed) continue;
            wedges_.push_back({.corner = corner,
                               .next = vertices_[first + (corner + 1) % 3],
                               .previous = vertices_[first + (corner + 2) % 3]});
        }
        link_wedges();
        const auto first_group = static_cast<std::uint32_t>(result_.tangents.size());
        for (std::uint32_t seed = 0; seed < wedges_.size(); ++seed) {
            const std::uint32_t corner = wedges_[seed].corner;
            if (result_.groups[corner] == none && faces_[corner / 3].handedness != 0) grow_group(vertex, seed);
        }
        if (result_.tangents.size() == first_group) {
            result_.tangents.emplace_back(any_perpendicular(normals_[vertex]), 1.0f);
        }
        for (const std::uint32_t corner : corners) {
            if (result_.groups[corner] == none) result_.groups[corner] = first_group;
        }
    }

    // Two wedges are neighbours when one leaves by the edge that the other arrives by. Where more than two triangles
    // meet at an edge, they pair off in order.
    void link_wedges() {
        constexpr std::size_t few = 16;
        if (wedges_.size() > few) {
            link_many_wedges();
            return;
        }
        for (std::uint32_t from = 0; from < wedges_.size(); ++from) {
            for (std::uint32_t to = 0; to < wedges_.size(); ++to) {
                if (wedges_[from].next == wedges_[to].previous && wedges_[to].neighbours[1] == none) {
                    link(from, to);
                    break;
                }
            }
        }
    }

    void link_many_wedges() {
        std::vector<std::pair<std::uint32_t, std::uint32_t>> leaving;
        std::vector<std::pair<std::uint32_t, std::uint32_t>> arriving;
        for (std::uint32_t wedge = 0; wedge < wedges_.size(); ++wedge) {
            leaving.emplace_back(wedges_[wedge].next, wedge);
            arriving.emplace_back(wedges_[wedge].previous, wedge);
        }
        std::ranges::sort(leaving);
        std::ranges::sort(arriving);
        auto match = arriving.begin();
        for (const auto& [far_end, wedge] : leaving) {
            while (match != arriving.end() && match->first < far_end) ++match;
            if (match != arriving.end() && match->first == far_end) link(wedge, (match++)->second);
        }
    }

    void link(std::uint32_t from, std::uint32_t to) {
        wedges_[from].neighbours[0] = to;
        wedges_[to].neighbours[1] = from;
    }

    // Wedges have at most two neighbours, so a group is a run around the vertex: walk both ways from the seed.
    void grow_group(std::uint32_t vertex, std::uint32_t seed) {
        const auto group = static_cast<std::uint32_t>(result_.tangents.size());
        const std::int8_t handedness = faces_[wedges_[seed].corner / 3].handedness;
        glm::dvec3 sum(0.0);
        for (const int side : {0, 1}) {
            for (std::uint32_t at = side == 0 ? seed : wedges_[seed].neighbours[1]; at != none;) {
                const Wedge& wedge = wedges_[at];
                const Face& face = faces_[wedge.corner / 3];
                if (result_.groups[wedge.corner] != none || face.handedness == -handedness) break;
                result_.groups[wedge.corner] = group;
                sum += contribution(vertex, wedge, face);
                at = wedge.neighbours[side];
            }
        }
        const glm::vec3 tangent = direction(sum);
        result_.tangents.emplace_back(tangent == glm::vec3(0.0f) ? any_perpendicular(normals_[vertex]) : tangent,
                                      handedness);
    }

    [[nodiscard]] glm::dvec3 contribution(std::uint32_t vertex, const Wedge& wedge, const Face& face) const {
        const glm::dvec3 normal = normals_[vertex];
        const auto in_plane = [&](const glm::dvec3& v) { return v - normal * glm::dot(normal, v); };
        const glm::dvec3 out = in_plane(positions_[wedge.next] - positions_[vertex]);
        const glm::dvec3 back = in_plane(positions_[wedge.previous] - positions_[vertex]);
        const double lengths = std::sqrt(glm::dot(out, out) * glm::dot(back, back));
        const double angle = arc_cosine(lengths > 0 ? static_cast<float>(glm::dot(out, back) / lengths) : 0.0f);
        return direction(in_plane(face.tangent)) * angle;
    }

    std::span<const glm::vec3> positions_;
    std::span<const glm::vec3> normals_;
    /// For each corner, the first vertex that equals its own.
    std::vector<std::uint32_t> vertices_;
    std::vector<Face> faces_;
    /// The corners of vertex v are corners_[starts_[v] .. starts_[v + 1]).
    std::vector<std::uint32_t> starts_;
    std::vector<std::uint32_t> corners_;
    std::vector<Wedge> wedges_;
    CornerTangents result_;
};

}  // namespace

CornerTangents mikktspace_tangents(std::span<const std::uint32_t> indices, std::span<const glm::vec3> positions,
                                   std::span<const glm::vec3> normals, std::span<const glm::vec2> uvs) {
    return TangentBuilder(indices, positions, normals, uvs).build();
}

}  // namespace galley::geometry
