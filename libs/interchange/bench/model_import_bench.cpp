// Importing generated models from memory, beside what bounds each: copying the file's bytes, or only parsing its JSON.
#include <benchmark/benchmark.h>
#include <simdjson.h>

#include <algorithm>
#include <ctime>
#include <functional>

#include "galley/interchange/import.hpp"
#include "galley/testing/gltf_builder.hpp"
#include "galley/testing/must.hpp"

namespace galley::interchange {
namespace {

using testing::GltfBuilder;
using testing::must;

class OneFile final : public SourceFiles {
public:
    explicit OneFile(SharedBytes bytes) : bytes_(std::move(bytes)) {}
    Result<std::string> locate(std::string_view name) override { return std::string(name); }
    Result<SharedBytes> read(std::string_view /*located*/) override { return bytes_; }

private:
    SharedBytes bytes_;
};

Primitive terrain(std::int64_t triangles) {
    const auto side = static_cast<std::uint32_t>(std::sqrt(static_cast<double>(triangles) / 2)) + 1;
    Primitive grid{.uv_sets = {{}}};
    for (std::uint32_t z = 0; z < side; ++z) {
        for (std::uint32_t x = 0; x < side; ++x) {
            grid.positions.emplace_back(x, (x ^ z) % 7, z);
            grid.normals.emplace_back(0, 1, 0);
            grid.uv_sets[0].emplace_back(x, z);
            const std::uint32_t at = z * side + x;
            if (x > 0 && z > 0) {
                grid.indices.append_range(std::array{at, at - side, at - 1, at - 1, at - side, at - side - 1});
            }
        }
    }
    return grid;
}

double cpu_seconds() {
    timespec now{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

double best_cpu_seconds(const std::function<void()>& work) {
    double best = 1e9;
    for (int run = 0; run < 3; ++run) {
        const double start = cpu_seconds();
        work();
        best = std::min(best, cpu_seconds() - start);
    }
    return best;
}

/// Reports the import's time over that of `floor`, as the counter `ratio_name`.
void time_import(benchmark::State& state, const SharedBytes& file, const char* ratio_name,
                 const std::function<void()>& floor) {
    OneFile files(file);
    const auto import_once = [&] {
        Diagnostics diagnostics;
        benchmark::DoNotOptimize(must(import_model("model.glb", files, {}, diagnostics)));
    };
    while (state.KeepRunning()) import_once();
    state.SetBytesProcessed(state.iterations() * std::ssize(file));
    state.counters[ratio_name] = best_cpu_seconds(import_once) / best_cpu_seconds(floor);
}

void time_against_copy(benchmark::State& state, const GltfBuilder& gltf) {
    const SharedBytes file(gltf.glb());
    time_import(state, file, "times_copy", [&] { benchmark::DoNotOptimize(Bytes(file.begin(), file.end())); });
}

void triangles(benchmark::State& state) {
    GltfBuilder gltf;
    gltf.add_node({{"mesh", gltf.add_mesh("Terrain", terrain(state.range(0)))}});
    time_against_copy(state, gltf);
}

/// Primitives of 1,000 triangles that all index the same accessors.
void shared_vertices(benchmark::State& state) {
    GltfBuilder gltf;
    Primitive grid = terrain(state.range(0));
    const std::vector<std::uint32_t> indices = std::exchange(grid.indices, {});
    testing::Json primitive = gltf.primitive(grid);
    for (auto first = indices.begin(); indices.end() - first >= 3000; first += 3000) {
        primitive["indices"] = gltf.add_accessor(std::vector(first, first + 3000));
        gltf.add("meshes", {{"primitives", testing::Json::array({primitive})}});
    }
    time_against_copy(state, gltf);
}

void nodes(benchmark::State& state) {
    GltfBuilder gltf;
    const std::uint32_t mesh = gltf.add_mesh("Quad", testing::unit_quad());
    for (std::uint32_t node = 0; node < state.range(0); ++node) {
        gltf.add_node({{"name", formatted("Node {}", node)},
                       {"mesh", mesh},
                       {"translation", {node * 0.37, 0, 1.5}},
                       {"rotation", {0, 0.6, 0, 0.8}}},
                      node == 0 ? no_index : (node - 1) / 8);
    }
    const std::string text = gltf.json.dump();
    time_import(state, SharedBytes(gltf.glb()), "times_json_parse", [&] {
        simdjson::dom::parser parser;
        benchmark::DoNotOptimize(parser.parse(text.data(), text.size()).error());
    });
}

BENCHMARK(triangles)
    ->Name("interchange/import/triangles")
    ->Arg(2)
    ->Arg(1'000'000)
    ->Arg(10'000'000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(shared_vertices)
    ->Name("interchange/import/shared_vertices")
    ->Arg(100'000)
    ->Arg(1'000'000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(nodes)->Name("interchange/import/nodes")->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace galley::interchange
