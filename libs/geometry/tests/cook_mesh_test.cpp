#include <gtest/gtest.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <limits>
#include <numeric>
#include <set>
#include <tuple>

#include "fixtures.hpp"
#include "galley/geometry/codes.hpp"
#include "galley/testing/check.hpp"
#include "pieces.hpp"

namespace galley::geometry {
namespace {

using namespace fixtures;
using format::Encoding;
using testing::failed_with;
using testing::must;
using testing::Random;

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

using Point = std::tuple<float, float, float>;

Point key_of(const glm::vec3& p) {
    return {p.x, p.y, p.z};
}

// Points keep their order when cooked, so corner i of the result is corner i of the source.
Primitive as_points(Primitive primitive) {
    primitive.topology = Topology::points;
    primitive.indices.resize(primitive.positions.size());
    std::ranges::iota(primitive.indices, 0u);
    return primitive;
}

Primitive unindexed(const Primitive& source) {
    Primitive soup{.uv_sets = {{}}};
    for (const std::uint32_t index : source.indices) {
        soup.indices.push_back(static_cast<std::uint32_t>(soup.positions.size()));
        soup.positions.push_back(source.positions[index]);
        soup.normals.push_back(source.normals[index]);
        soup.uv_sets[0].push_back(source.uv_sets[0][index]);
    }
    return soup;
}

glm::vec3 area_of(const Primitive& p, std::size_t corner) {
    const glm::vec3 a = p.positions[p.indices[corner]];
    return 0.5f * glm::cross(p.positions[p.indices[corner + 1]] - a, p.positions[p.indices[corner + 2]] - a);
}

// The edges that have no twin running the other way.
std::set<std::pair<Point, Point>> open_edges(const Primitive& p) {
    std::set<std::pair<Point, Point>> edges;
    for (std::size_t corner = 0; corner < p.indices.size(); ++corner) {
        const Point from = key_of(p.positions[p.indices[corner]]);
        const Point to = key_of(p.positions[p.indices[corner - corner % 3 + (corner + 1) % 3]]);
        if (edges.erase({to, from}) == 0) edges.emplace(from, to);
    }
    return edges;
}

glm::vec3 posed(const Primitive& p, std::size_t vertex, std::span<const glm::mat4> matrices,
                std::span<const float> weights) {
    glm::vec3 position = p.positions[vertex];
    for (std::size_t target = 0; target < weights.size(); ++target) {
        const auto& deltas = p.morph_targets[target].positions;
        if (!deltas.empty()) position += weights[target] * deltas[vertex];
    }
    if (matrices.empty()) return position;
    glm::vec4 sum(0.0f);
    for (std::size_t i = vertex * p.influences; i < (vertex + 1) * p.influences; ++i) {
        sum += p.weights[i] * (matrices[p.joints[i]] * glm::vec4(position, 1));
    }
    return sum;
}

std::vector<glm::mat4> random_matrices(Random& random, std::size_t count, float distance_m) {
    std::vector<glm::mat4> matrices(count);
    for (glm::mat4& matrix : matrices) {
        matrix = Transform{.translation = random_vector(random, distance_m),
                           .rotation = glm::normalize(glm::quat(random.real(-1, 1), random_vector(random, 1))),
                           .scale = random_vector(random, 2)}
                     .matrix();
    }
    return matrices;
}

TEST(Shapes, FaceOutwardsWithTheTangentsThatCookingWouldMake) {
    for (Primitive shape : {cube(2), uv_sphere(1, 48, 96), plane(3, 4)}) {
        for (std::size_t corner = 0; corner < shape.indices.size(); corner += 3) {
            EXPECT_GT(glm::dot(glm::normalize(area_of(shape, corner)), shape.normals[shape.indices[corner]]), 0.99f);
        }
        const Primitive given = cook(shape, {.levels = 1}).decoded();
        shape.tangents.clear();
        const Primitive made = cook(shape, {.levels = 1}, 0).decoded();
        ASSERT_EQ(made.positions, given.positions);
        for (std::size_t i = 0; i < made.tangents.size(); ++i) {
            EXPECT_LT(glm::distance(made.tangents[i], given.tangents[i]), 0.04f);
        }
    }
    EXPECT_TRUE(open_edges(cube()).empty());
    EXPECT_TRUE(open_edges(uv_sphere(1, 7, 13)).empty());
    EXPECT_EQ(uv_sphere(1, 0, 0).indices.size(), 6 * 3);
}

TEST(CookMesh, TheUsualVertexTakesTwentyBytesAndAShortIndex) {
    const Cooked cooked = cook(uv_sphere());
    const format::MeshPrimitive& p = cooked.primitive();
    EXPECT_EQ(p.positions.stride() + p.normals.stride() + p.tangents.stride() + p.uv_sets[0].stride(), 20);
    EXPECT_EQ(p.indices.encoding, Encoding::uint16);
    EXPECT_TRUE(p.colors.empty() && p.influences.empty() && p.morphs.starts.empty());
    EXPECT_TRUE(cooked.diagnostics.empty());
}

TEST(CookMesh, NeverWritesTheIndexThatRestartsAStrip) {
    for (const std::size_t count : {65535, 65536}) {
        Primitive cloud;
        for (std::size_t i = 0; i < count; ++i) cloud.positions.emplace_back(i % 256, i / 256, 0);
        const Cooked cooked = cook(as_points(cloud));
        EXPECT_EQ(cooked.primitive().indices.encoding, count == 65535 ? Encoding::uint16 : Encoding::uint32);
        EXPECT_EQ(cooked.decoded().positions, cloud.positions);
    }
}

TEST(CookMesh, StaysInsideItsStatedErrorAtAnyScale) {
    Random random(1);
    for (const auto& [size, offset] :
         {std::pair{1e-20f, 0.0f}, {1e-3f, 0}, {1, 0}, {1, 3000}, {60, 0}, {1e4f, 0}, {1e30f, 0}}) {
        Primitive source{.uv_sets = {{}}};
        for (int i = 0; i < 500; ++i) {
            source.positions.push_back(random_vector(random, size) + offset);
            source.normals.push_back(glm::normalize(i < 27 && i != 13 ? glm::vec3(i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1)
                                                                      : random_vector(random, 1)));
            source.tangents.emplace_back(source.normals.back(), i % 2 == 0 ? 1 : -1);
            source.uv_sets[0].emplace_back(random_vector(random, size) + offset);
            source.colors.emplace_back(random.real(), random.real(), 0, 1);
        }
        const Cooked cooked = cook(as_points(source));
        const format::MeshPrimitive& p = cooked.primitive();
        EXPECT_LE(p.positions.error, std::min(1e-4f, size / 2048));
        EXPECT_LE(p.uv_sets[0].error, 0x1p-14f * 1.415f);
        EXPECT_LE(std::max({p.normals.error, p.tangents.error, p.colors.error}), 1.5e-4f);
        EXPECT_EQ(p.positions.encoding, size > 64 ? Encoding::float32 : Encoding::grid21);
        EXPECT_EQ(p.uv_sets[0].encoding, size > 4 ? Encoding::float32 : Encoding::grid16);
        EXPECT_EQ(cooked.reports(codes::mesh_kept_float), size > 4);

        const Primitive result = cooked.decoded();
        for (std::size_t i = 0; i < source.positions.size(); ++i) {
            const std::uint32_t v = result.indices[i];
            ASSERT_LE(glm::distance(result.positions[v], source.positions[i]), p.positions.error * 1.001f);
            ASSERT_LE(glm::distance(result.normals[v], source.normals[i]), p.normals.error + 1e-6f);
            ASSERT_LE(glm::distance(result.tangents[v], source.tangents[i]), p.tangents.error + 1e-6f);
            ASSERT_LE(glm::distance(result.uv_sets[0][v], source.uv_sets[0][i]), p.uv_sets[0].error * 1.001f);
            ASSERT_LE(glm::distance(result.colors[v], source.colors[i]), p.colors.error * 1.001f);
            ASSERT_EQ(result.colors[v].a, 1);
        }
    }
}

TEST(CookMesh, AnErrorOfZeroKeepsTheSourcesFloats) {
    const Primitive source = as_points(terrain(3, 7));
    const Primitive result = cook(source, {.position_error_m = 0, .uv_error = 0}).decoded();
    EXPECT_EQ(result.positions, source.positions);
    EXPECT_EQ(result.uv_sets, source.uv_sets);
}

TEST(CookMesh, WholeNumbersStayCompactAndExactOverAWideRange) {
    Primitive source = as_points(plane(16384, 8));
    for (glm::vec2& uv : source.uv_sets[0]) uv *= 4096;
    const Cooked cooked = cook(source);
    EXPECT_EQ(cooked.primitive().positions.encoding, Encoding::grid21);
    EXPECT_EQ(cooked.primitive().uv_sets[0].encoding, Encoding::grid16);
    EXPECT_EQ(cooked.decoded().positions, source.positions);
    EXPECT_EQ(cooked.decoded().uv_sets, source.uv_sets);
}

TEST(CookMesh, GivesTheSameBytesAndMessagesOnAnyNumberOfThreads) {
    std::vector<Primitive> primitives(12);
    for (std::uint32_t i = 0; i < primitives.size(); ++i) primitives[i] = terrain(4, 40 - 3 * i);
    std::vector<MeshPart> parts;
    parts.reserve(primitives.size());
    for (const Primitive& primitive : primitives) parts.push_back({.primitive = &primitive, .tangent_uv_set = 0});
    const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 8);
    const auto on = [&](int threads) {
        Diagnostics diagnostics;
        Bytes bytes = tbb::task_arena(threads).execute([&] { return must(cook_mesh(parts, {}, diagnostics)); });
        return std::pair(std::move(bytes), std::move(diagnostics));
    };
    EXPECT_TRUE(on(1) == on(8));
}

TEST(CookMesh, KeepsLinesInOrder) {
    const Primitive lines{
        .topology = Topology::lines, .indices = {2, 0, 0, 1, 1, 2}, .positions = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};
    const Primitive result = cook(lines).decoded();
    EXPECT_EQ(result.topology, Topology::lines);
    EXPECT_TRUE(result.normals.empty());
    ASSERT_EQ(result.indices.size(), 6);
    for (std::size_t i = 0; i < 6; ++i) {
        EXPECT_EQ(result.positions[result.indices[i]], lines.positions[lines.indices[i]]);
    }
}

TEST(CookMesh, WeldsEqualVerticesAndDropsUnusedOnes) {
    Primitive soup = unindexed(terrain(2, 8));
    soup.positions.emplace_back(not_a_number);
    soup.normals.emplace_back(0.0f);
    soup.uv_sets[0].emplace_back(1e9f);
    soup.indices.insert(soup.indices.end(), {0, 0, 1});
    const Cooked cooked = cook(soup);
    EXPECT_EQ(cooked.primitive().vertex_count, 81);
    EXPECT_EQ(cooked.primitive().levels[0].index_count, 128 * 3);
    ASSERT_EQ(cooked.diagnostics.size(), 1);
    EXPECT_TRUE(cooked.reports(codes::mesh_degenerate));
}

TEST(CookMesh, KeepsApartVerticesThatOnlyAMorphTargetSeparates) {
    const Primitive lips{.positions = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}},
                         .morph_targets = {{.positions = {{0, 1, 0}, {0, -1, 0}, {0, 1, 0}}}}};
    EXPECT_EQ(cook(as_points(lips)).primitive().vertex_count, 2);
}

TEST(CookMesh, ShadesFlatWithNoNormalsEvenWhenMorphed) {
    Primitive source = uv_sphere(1, 6, 8);
    source.normals.clear();
    source.morph_targets.emplace_back();
    for (const glm::vec3& p : source.positions) source.morph_targets[0].positions.emplace_back(0, 2 * p.y, 0);
    const Cooked cooked = cook(source);
    EXPECT_TRUE(cooked.reports(codes::mesh_flat_normals));
    EXPECT_TRUE(cooked.primitive().tangents.empty());

    Primitive result = cooked.decoded();
    for (int pose = 0; pose < 2; ++pose) {
        for (std::size_t corner = 0; corner < result.indices.size(); ++corner) {
            const glm::vec3 face = glm::normalize(area_of(result, corner - corner % 3));
            EXPECT_LT(glm::distance(result.normals[result.indices[corner]], face), 2e-3f);
        }
        for (std::size_t v = 0; v < result.positions.size(); ++v) {
            result.positions[v] += result.morph_targets[0].positions[v];
            result.normals[v] += result.morph_targets[0].normals[v];
        }
    }
}

TEST(CookMesh, RepairsValuesThatCannotBeDrawnAndSaysSo) {
    Primitive source = plane(1, 2);
    source.normals[4] = glm::vec3(0.0f);
    source.normals[0] *= 7;
    source.tangents[1].x = not_a_number;
    const Cooked cooked = cook(source, {}, 0);
    EXPECT_EQ(std::ranges::count(cooked.diagnostics, codes::mesh_values_repaired, &Diagnostic::code), 2);
    EXPECT_TRUE(cooked.diagnostics[0].message.starts_with("primitive 0: "));
    EXPECT_EQ(cooked.decoded(), cook(plane(1, 2)).decoded());

    source.tangents.clear();
    source.uv_sets[0][3].x = not_a_number;
    source.morph_targets = {{.positions = std::vector(9, glm::vec3(not_a_number))}};
    const Primitive result = cook(source, {}, 0).decoded();
    for (const glm::vec4& tangent : result.tangents) EXPECT_NEAR(glm::length(glm::vec3(tangent)), 1, 1e-5);
    for (const glm::vec2& uv : result.uv_sets[0]) EXPECT_EQ(glm::clamp(uv, 0.0f, 1.0f), uv);
    EXPECT_TRUE(result.morph_targets.at(0).positions.empty());
}

TEST(CookMesh, RefusesWhatBreaksAPrimitivesPromises) {
    const auto with = [](auto change, const MeshSettings& settings = {}) {
        Primitive primitive = cube();
        change(primitive);
        Diagnostics diagnostics;
        return cook_mesh(primitive, settings, diagnostics);
    };
    EXPECT_TRUE(
        failed_with(with([](Primitive& p) { p.indices[5] = 24; }), codes::mesh_invalid, "primitive 0: index 24"));
    EXPECT_TRUE(failed_with(with([](Primitive& p) { p.indices.pop_back(); }), codes::mesh_invalid, "whole"));
    EXPECT_TRUE(failed_with(with([](Primitive& p) { p.normals.pop_back(); }), codes::mesh_invalid, "23 normals"));
    EXPECT_TRUE(failed_with(with([](Primitive& p) { p.influences = 4; }), codes::mesh_invalid, "joints"));
    EXPECT_TRUE(
        failed_with(with([](Primitive& p) { p.positions[3].y = not_a_number; }), codes::mesh_invalid, "vertex 3"));
    EXPECT_TRUE(failed_with(with([](Primitive&) {}, {.levels = 0}), codes::mesh_settings));
    EXPECT_TRUE(failed_with(with([](Primitive&) {}, {.position_error_m = -1}), codes::mesh_settings));
}

TEST(CookMesh, AnEmptyPrimitiveKeepsItsPlace) {
    Primitive empty = cube();
    add_skin(empty, 4, 3);
    add_morphs(empty, 2, 1);
    empty.indices.clear();
    const Primitive nothing;
    const Primitive full = cube();
    const std::vector<MeshPart> parts = {{.primitive = &empty}, {.primitive = &nothing}, {.primitive = &full}};
    Diagnostics diagnostics;
    const auto mesh = must(format::Mesh::open(SharedBytes(must(cook_mesh(parts, {}, diagnostics)))));
    ASSERT_EQ(mesh.primitives().size(), 3);
    EXPECT_EQ(mesh.primitives()[0].vertex_count, 0);
    EXPECT_EQ(mesh.bounds(), (Aabb{.min = glm::vec3(-0.5f), .max = glm::vec3(0.5f)}));
    EXPECT_EQ(std::ranges::count(diagnostics, codes::mesh_empty, &Diagnostic::code), 2);
}

TEST(CookMesh, TheKeyCoversEveryInput) {
    Primitive base = cube();
    add_skin(base, 4, 3);
    add_morphs(base, 1, 1);
    base.colors.assign(24, glm::vec4(1.0f));
    std::set<Hash> keys;
    const auto add = [&](auto change, const MeshSettings& settings = {}, std::optional<std::uint32_t> set = {}) {
        Primitive primitive = base;
        change(primitive);
        const MeshPart part{.primitive = &primitive, .tangent_uv_set = set};
        Hasher hasher;
        hash_into(hasher, std::span(&part, 1));
        hash_into(hasher, settings);
        return keys.insert(hasher.finish()).second;
    };
    const auto same = [](Primitive&) {};
    EXPECT_TRUE(add(same));
    EXPECT_FALSE(add(same));
    EXPECT_TRUE(add(same, {.levels = 2}) && add(same, {.position_error_m = 1}) && add(same, {.uv_error = 1}));
    EXPECT_TRUE(add(same, {}, 0) && add(same, {}, 1));
    EXPECT_TRUE(add([](Primitive& p) { p.topology = Topology::lines; }) && add([](Primitive& p) { ++p.indices[0]; }));
    EXPECT_TRUE(add([](Primitive& p) { ++p.positions[0]; }) && add([](Primitive& p) { ++p.normals[0]; }));
    EXPECT_TRUE(add([](Primitive& p) { ++p.tangents[0]; }) && add([](Primitive& p) { ++p.uv_sets[0][0]; }));
    EXPECT_TRUE(add([](Primitive& p) { ++p.colors[0]; }) && add([](Primitive& p) { ++p.joints[0]; }));
    EXPECT_TRUE(add([](Primitive& p) { ++p.weights[0]; }) &&
                add([](Primitive& p) { ++p.morph_targets[0].normals[0]; }));
}

TEST(Tangents, FollowTheNormalMapsUvSetAndSplitWhereItIsMirrored) {
    Primitive source = plane(2, 2);
    source.tangents.clear();
    source.uv_sets.emplace_back();
    for (const glm::vec3& p : source.positions) source.uv_sets[1].emplace_back(std::abs(p.z), -p.x);

    const Cooked cooked = cook(source, {}, 1);
    EXPECT_TRUE(cooked.reports(codes::mesh_tangents_made));
    const Primitive result = cooked.decoded();
    EXPECT_EQ(result.positions.size(), 9 + 3);
    for (std::size_t corner = 0; corner < result.indices.size(); ++corner) {
        const auto z = [&](std::size_t i) { return result.positions[result.indices[corner - corner % 3 + i]].z; };
        const float side = z(0) + z(1) + z(2) > 0 ? 1 : -1;
        const glm::vec4 tangent = result.tangents[result.indices[corner]];
        EXPECT_LT(glm::distance(glm::vec3(tangent), glm::vec3(0, 0, side)), 1e-3f);
        // V falls along +X, so that is up in the image on both sides.
        EXPECT_LT(glm::distance(glm::cross({0, 1, 0}, glm::vec3(tangent)) * tangent.w, glm::vec3(1, 0, 0)), 1e-3f);
    }
    EXPECT_TRUE(cook(source, {}, 2).reports(codes::mesh_no_tangents));
    EXPECT_TRUE(cook(source).primitive().tangents.empty());
}

TEST(Tangents, AreWeightedByAngleAndNotByAreaOrCount) {
    // Around the origin: a small right-angled corner with U along X, and a large one of 45 degrees with U along X + Y.
    const Primitive source{.indices = {0, 1, 2, 0, 2, 3},
                           .positions = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {-9, 9, 0}},
                           .normals = std::vector(4, glm::vec3(0, 0, 1)),
                           .uv_sets = {{{0, 0}, {1, 0}, {0, -1}, {-9, -18}}}};
    const Primitive result = cook(source, {}, 0).decoded();
    const auto origin = std::ranges::find(result.positions, glm::vec3(0.0f)) - result.positions.begin();
    const glm::vec3 expected = glm::normalize(2.0f * glm::vec3(1, 0, 0) + glm::normalize(glm::vec3(1, 1, 0)));
    EXPECT_LT(glm::distance(result.tangents[origin], glm::vec4(expected, 1)), 1e-3f);
}

TEST(Tangents, DoNotDependOnIndexingAndSuppliedOnesAreKept) {
    const Primitive hills = terrain(3, 9);
    EXPECT_EQ(cook(hills, {.levels = 1}, 0).decoded(), cook(unindexed(hills), {.levels = 1}, 0).decoded());

    Primitive given = plane();
    given.tangents.assign(4, {0, 0, 1, -1});
    for (const glm::vec4& tangent : cook(given, {}, 0).decoded().tangents) {
        EXPECT_LT(glm::distance(tangent, glm::vec4(0, 0, 1, -1)), 1e-4f);
    }
}

TEST(Skin, WeightsAddUpToExactlyOneFarFromTheOrigin) {
    for (const std::uint32_t influences : {4, 8, 12}) {
        Primitive source = as_points(terrain(2, 8, 3000));
        add_skin(source, influences, 5000, 0.98f);
        std::fill_n(source.weights.begin(), influences, 0.0f);
        source.weights[influences] = not_a_number;
        const Cooked cooked = cook(source);
        EXPECT_EQ(std::ranges::count(cooked.diagnostics, codes::mesh_weights_repaired, &Diagnostic::code), 2);
        EXPECT_GT(cooked.mesh.joint_count(), 4000);

        const Primitive result = cooked.decoded();
        ASSERT_EQ(result.influences, influences);
        for (std::size_t v = 0; v < result.positions.size(); ++v) {
            const auto weights = std::span(result.weights).subspan(v * influences, influences);
            EXPECT_EQ(std::accumulate(weights.begin(), weights.end(), 0.0f), 1.0f);
            EXPECT_TRUE(std::ranges::is_sorted(weights, std::greater()));
        }
        EXPECT_EQ(result.joints[0], source.joints[0]);
    }
}

TEST(Skin, StoresNoMoreInfluencesThanAreUsed) {
    Primitive source = as_points(plane());
    add_skin(source, 8, 20);
    for (std::size_t i = 0; i < source.weights.size(); ++i) {
        source.weights[i] = i % 2 == 0 ? 0 : 0.25f;
        source.joints[i] = static_cast<std::uint16_t>(i % 2 == 0 ? 60000 : i);
    }
    const Cooked cooked = cook(source);
    EXPECT_EQ(cooked.primitive().influences.components, 4);
    EXPECT_EQ(cooked.mesh.joint_count(), 32);
    EXPECT_EQ(cooked.decoded().joints.back(), 25);
    EXPECT_TRUE(cooked.diagnostics.empty());
}

TEST(Deformation, EightInfluencesAndSeventyTargetsAreAllAppliedInsideThePosedBounds) {
    Primitive source = as_points(uv_sphere(1, 6, 8));
    add_skin(source, 8, 30);
    add_morphs(source, 70, 0.2f);
    source.morph_targets[69].positions[5] = {0, 10, 0};
    const Cooked cooked = cook(source);
    const Primitive result = cooked.decoded();
    EXPECT_LT(cooked.primitive().morphs.targets.bytes.size() / 4, 70 * source.positions.size() / 3);

    Random random(2);
    for (int trial = 0; trial < 20; ++trial) {
        const auto matrices = random_matrices(random, trial % 4 == 0 ? 0 : 30, 10);
        std::vector<float> weights(trial % 5 == 1 ? 0 : 70);
        for (float& weight : weights) weight = random.real(-1, 2);
        const Aabb box = format::posed_bounds(cooked.mesh, matrices, weights);
        for (std::size_t i = 0; i < source.positions.size(); ++i) {
            const glm::vec3 position = posed(result, result.indices[i], matrices, weights);
            ASSERT_LT(glm::distance(position, posed(source, i, matrices, weights)), 5e-3f);
            ASSERT_LT(glm::distance(glm::clamp(position, box.min, box.max), position), 1e-5f);
        }
    }
    for (std::size_t i = 0; i < source.positions.size(); ++i) {
        const MorphTarget& target = result.morph_targets[7];
        EXPECT_LT(glm::distance(target.normals[result.indices[i]], source.morph_targets[7].normals[i]), 2e-4f);
        EXPECT_LT(glm::distance(target.tangents[result.indices[i]], source.morph_targets[7].tangents[i]), 2e-4f);
    }
    EXPECT_EQ(format::posed_bounds(cooked.mesh, std::vector(30, glm::mat4(1.0f)), {}), cooked.mesh.bounds());
}

TEST(Levels, HalveAndEachNeedsOnlyAPrefixOfTheVertices) {
    const Cooked cooked = cook(uv_sphere(2, 48, 96));
    const auto& levels = cooked.primitive().levels;
    ASSERT_EQ(levels.size(), 8);
    for (std::size_t i = 1; i < levels.size(); ++i) {
        EXPECT_LE(levels[i].index_count, levels[i - 1].index_count * 6 / 10);
        EXPECT_LT(levels[i].vertex_count, levels[i - 1].vertex_count);
        const Primitive level = cooked.decoded(i);
        EXPECT_TRUE(open_edges(level).empty()) << "level " << i;
        for (std::size_t corner = 0; corner < level.indices.size(); corner += 3) {
            glm::vec3 center(0.0f);
            for (std::size_t k = 0; k < 3; ++k) center += level.positions[level.indices[corner + k]] / 3.0f;
            ASSERT_LT(2 - glm::length(center), 2 * levels[i].error + 0.004f) << "level " << i;
        }
    }
    EXPECT_EQ(cook(uv_sphere(), {.levels = 2}).primitive().levels.size(), 2);
    EXPECT_EQ(cook(cube()).primitive().levels.size(), 1);
}

TEST(Levels, ThoseOfAMeshCutIntoPiecesHaveNoCracksOnAnyNumberOfThreads) {
    const Primitive ball = uv_sphere(2, 260, 520);
    ASSERT_GT(ball.indices.size(), 3 * piece_triangles);
    const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 4);
    const auto on = [&](int threads) {
        return tbb::task_arena(threads).execute([&] { return cook(ball, {.levels = 4}); });
    };
    const Cooked cooked = on(4);
    const auto& levels = cooked.primitive().levels;
    ASSERT_EQ(levels.size(), 4);
    EXPECT_EQ(levels[0].index_count, ball.indices.size());
    EXPECT_LE(levels[1].index_count, levels[0].index_count * 51 / 100);
    EXPECT_TRUE(open_edges(cooked.decoded(3)).empty());
    EXPECT_EQ(hash_bytes(on(1).mesh.bytes()), hash_bytes(cooked.mesh.bytes()));
}

TEST(Levels, ThePatchesOfAPieceAreSimplifiedCloseTogetherButNeverTouch) {
    const Primitive ground = plane(100, 4);
    const format::Stream positions{
        .encoding = format::Encoding::float32, .components = 3, .bytes = std::as_bytes(std::span(ground.positions))};
    // Two opposite corners of the grid, and one triangle twice.
    const Piece piece{.vertices = {0, 1, 5, 24, 23, 19, 0, 1, 5}, .patch_ends = {3, 6, 9}};
    const std::vector<glm::vec3> packed = packed_positions(piece, positions);
    Aabb box;
    for (std::size_t i = 0; i < packed.size(); ++i) {
        const std::size_t first = i / 3 * 3;
        EXPECT_EQ(packed[i] - packed[first],
                  ground.positions[piece.vertices[i]] - ground.positions[piece.vertices[first]]);
        EXPECT_EQ(std::ranges::count(packed, packed[i]), 1);
        box.include(packed[i]);
    }
    EXPECT_LT(glm::length(box.max - box.min), 50);
}

TEST(Levels, TilesOfAnySizeMeetAtAnyLevel) {
    Primitive tall = terrain(4, 32, 4);
    for (glm::vec3& p : tall.positions) p.y += std::max(p.x - 4, 0.0f) * 200;
    Primitive faceted = terrain(4, 32, 4);
    faceted.normals.clear();
    const auto seam = [](const Primitive& tile, bool reversed) {
        std::set<std::pair<Point, Point>> edges;
        for (const auto& [from, to] : open_edges(tile)) {
            if (std::get<0>(from) == 2 && std::get<0>(to) == 2) {
                edges.emplace(reversed ? to : from, reversed ? from : to);
            }
        }
        return edges;
    };
    const auto expected = seam(cook(terrain(4, 32)).decoded(2), true);
    ASSERT_EQ(expected.size(), 32);
    for (const Primitive& neighbour : {terrain(4, 32, 4), tall, faceted}) {
        const Cooked cooked = cook(neighbour);
        ASSERT_GE(cooked.primitive().levels.size(), 4);
        for (std::size_t level = 0; level < cooked.primitive().levels.size(); ++level) {
            EXPECT_EQ(seam(cooked.decoded(level), false), expected) << "level " << level;
        }
    }
}

TEST(Levels, NoTriangleCrossesAUvSeam) {
    for (const bool flat : {false, true}) {
        Primitive source = unindexed(terrain(4, 32));
        if (flat) source.normals.clear();
        for (std::size_t corner = 0; corner < source.positions.size(); ++corner) {
            const auto x = [&](std::size_t i) { return source.positions[corner - corner % 3 + i].x; };
            if (x(0) + x(1) + x(2) > 0) source.uv_sets[0][corner].y += 1.01f;
        }
        const Cooked cooked = cook(source);
        ASSERT_GE(cooked.primitive().levels.size(), 4);
        const Primitive level = cooked.decoded(cooked.primitive().levels.size() - 1);
        for (std::size_t corner = 0; corner < level.indices.size(); ++corner) {
            const auto on_right = [&](std::size_t i) { return level.uv_sets[0][level.indices[i]].y > 1; };
            EXPECT_EQ(on_right(corner), on_right(corner - corner % 3));
        }
    }
}

TEST(Levels, KeepTheVerticesThatBendingAndMorphingNeed) {
    // Both are flat at rest, so position alone would let every inner vertex go. Posed, a disc in the middle rises.
    Primitive skinned = plane(2, 48);
    Primitive morphed = skinned;
    skinned.influences = 4;
    morphed.morph_targets.emplace_back();
    for (const glm::vec3& p : skinned.positions) {
        const float rise = std::clamp(3 - 8 * glm::distance(p, {0.2f, 0, 0.1f}), 0.0f, 1.0f);
        skinned.joints.insert(skinned.joints.end(), {0, 1, 0, 0});
        skinned.weights.insert(skinned.weights.end(), {1 - rise, rise, 0, 0});
        morphed.morph_targets[0].positions.emplace_back(0, rise, 0);
    }
    const std::vector matrices = {glm::mat4(1.0f), Transform{.translation = {0, 1, 0}}.matrix()};
    const std::vector weights = {1.0f};
    const auto volume = [&](const Primitive& p) {
        float sum = 0;
        for (std::size_t corner = 0; corner < p.indices.size(); ++corner) {
            const std::uint32_t v = p.indices[corner];
            const glm::vec3 at = p.influences != 0 ? posed(p, v, matrices, {}) : posed(p, v, {}, weights);
            sum += at.y * area_of(p, corner - corner % 3).y / 3;
        }
        return sum;
    };
    for (const Primitive& source : {skinned, morphed}) {
        const Cooked cooked = cook(source);
        ASSERT_GE(cooked.primitive().levels.size(), 4);
        EXPECT_NEAR(volume(cooked.decoded(3)), volume(source), 0.02f * volume(source));
    }
}

TEST(Levels, AFanOfAnySizeCooks) {
    Primitive fan{.positions = {{0, 1, 0}}, .uv_sets = {{{0, 0}}}};
    constexpr std::uint32_t blades = 60'000;
    for (std::uint32_t i = 0; i <= blades; ++i) {
        const float angle = static_cast<float>(i) * 1e-4f;
        fan.positions.emplace_back(20 * std::sin(angle), 0, 20 * std::cos(angle));
        fan.uv_sets[0].emplace_back(std::sin(angle), std::cos(angle));
        if (i > 0) fan.indices.insert(fan.indices.end(), {0, i, i + 1});
    }
    fan.normals.assign(fan.positions.size(), {0, 1, 0});
    const Cooked cooked = cook(fan, {}, 0);
    EXPECT_TRUE(cooked.reports(codes::mesh_not_simplified));
    EXPECT_EQ(cooked.primitive().vertex_count, blades + 2);
    EXPECT_EQ(cooked.primitive().levels[0].index_count, 3 * blades);
}

}  // namespace
}  // namespace galley::geometry
