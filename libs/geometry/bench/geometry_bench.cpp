#include <benchmark/benchmark.h>
#include <meshoptimizer.h>
#include <oneapi/tbb/global_control.h>

#include <array>
#include <ctime>
#include <limits>

#include "../tests/fixtures.hpp"

namespace galley::geometry {
namespace {

using namespace fixtures;
using testing::must;

struct Vertex {
    glm::vec3 position;
    glm::vec3 normal;
    glm::vec2 uv;
};

template <class Work>
double cpu_ms(Work work) {
    const std::clock_t start = std::clock();
    work();
    return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

// The calls alone that weld, simplify and order a mesh, with the cooker's options and weights.
void run_meshoptimizer(std::vector<Vertex>& vertices, std::vector<std::uint32_t>& indices, std::size_t level_count) {
    std::vector<std::uint32_t> remap(vertices.size());
    const std::size_t count = meshopt_generateVertexRemap(remap.data(), indices.data(), indices.size(), vertices.data(),
                                                          vertices.size(), sizeof(Vertex));
    meshopt_remapIndexBuffer(indices.data(), indices.data(), indices.size(), remap.data());
    meshopt_remapVertexBuffer(vertices.data(), vertices.data(), vertices.size(), sizeof(Vertex), remap.data());

    constexpr std::array weights = {0.5f, 0.5f, 0.5f, 8.0f, 8.0f};
    std::vector<std::vector<std::uint32_t>> levels;
    levels.push_back(std::move(indices));
    while (levels.size() < level_count) {
        const std::vector<std::uint32_t>& finer = levels.back();
        const unsigned options = meshopt_SimplifyLockBorder | (levels.size() > 1 ? meshopt_SimplifySparse : 0);
        std::vector<std::uint32_t> level(finer.size());
        level.resize(meshopt_simplifyWithAttributes(level.data(), finer.data(), finer.size(), &vertices[0].position.x,
                                                    count, sizeof(Vertex), &vertices[0].normal.x, sizeof(Vertex),
                                                    weights.data(), weights.size(), nullptr, finer.size() / 6 * 3,
                                                    0.25f, options, nullptr));
        levels.push_back(std::move(level));
    }
    indices = {};
    for (; !levels.empty(); levels.pop_back()) {
        std::vector<std::uint32_t>& level = levels.back();
        meshopt_optimizeVertexCache(level.data(), level.data(), level.size(), count);
        indices.append_range(level);
    }
    meshopt_optimizeVertexFetch(vertices.data(), indices.data(), indices.size(), vertices.data(), count,
                                sizeof(Vertex));
}

// A rough ball, with a seam and two poles, and with tangents supplied.
Primitive boulder() {
    Primitive ball = uv_sphere(1, 500, 1000);
    for (glm::vec3& p : ball.positions) {
        p *= 1 + 0.05f * std::sin(9 * p.x) * std::sin(14 * p.y) + 0.01f * std::sin(70 * p.z);
    }
    return ball;
}

// On one thread: the least CPU time of each over the iterations, and their ratio.
void cook_million(benchmark::State& state, bool make_tangents) {
    const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
    const Primitive source = make_tangents ? terrain(30, 708) : boulder();
    const MeshPart part{.primitive = &source, .tangent_uv_set = 0};
    double ours_ms = std::numeric_limits<double>::max();
    double theirs_ms = ours_ms;
    for (auto _ : state) {
        Diagnostics diagnostics;
        Bytes bytes;
        ours_ms = std::min(ours_ms, cpu_ms([&] { bytes = must(cook_mesh(std::span(&part, 1), {}, diagnostics)); }));

        const std::size_t levels =
            must(format::Mesh::open(SharedBytes(std::move(bytes)))).primitives()[0].levels.size();
        std::vector<std::uint32_t> indices = source.indices;
        std::vector<Vertex> vertices(source.positions.size());
        for (std::size_t i = 0; i < vertices.size(); ++i) {
            vertices[i] = {.position = source.positions[i], .normal = source.normals[i], .uv = source.uv_sets[0][i]};
        }
        theirs_ms = std::min(theirs_ms, cpu_ms([&] { run_meshoptimizer(vertices, indices, levels); }));
        state.counters["levels"] = static_cast<double>(levels);
    }
    state.counters["cook_ms"] = ours_ms;
    state.counters["meshoptimizer_ms"] = theirs_ms;
    state.counters["ratio"] = ours_ms / theirs_ms;
}
BENCHMARK_CAPTURE(cook_million, given, false)
    ->Name("geometry/cook_million/tangents_given")
    ->Iterations(3)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(cook_million, made, true)
    ->Name("geometry/cook_million/tangents_made")
    ->Iterations(3)
    ->Unit(benchmark::kMillisecond);

// Opening checks every index, so this bounds the speed of loading and of `galley verify`.
void open_mesh(benchmark::State& state) {
    const SharedBytes bytes = cook(terrain(30, static_cast<std::uint32_t>(state.range(0)))).mesh.bytes();
    for (auto _ : state) benchmark::DoNotOptimize(must(format::Mesh::open(bytes)));
    state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(bytes.size()));
}
BENCHMARK(open_mesh)->Name("geometry/open/cells")->Arg(16)->Arg(200)->Arg(300)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace galley::geometry
