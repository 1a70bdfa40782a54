// Times the whole `galley cook` process. Each figure is the best of several runs.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <map>
#include <thread>

#include "galley/testing/folders.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/process.hpp"
#include "project.hpp"

namespace galley::bench {
namespace {

namespace fs = std::filesystem;
using testing::Finished;

Finished best_of(int runs, const std::function<Finished()>& run) {
    Finished best = run();
    for (int i = 1; i < runs; ++i) best = std::ranges::min(best, run(), {}, &Finished::wall_s);
    return best;
}

void report(benchmark::State& state, const Finished& ours, const std::map<std::string, double>& counters) {
    while (state.KeepRunning()) state.SetIterationTime(ours.wall_s);
    state.counters["peak_MB"] = ours.peak_memory_mb;
    for (const auto& [name, value] : counters) state.counters[name] = value;
}

void nothing_to_do(benchmark::State& state) {
    const Project project(10'000);
    const Finished ours = best_of(20, [&] { return project.cook(); });
    if (!testing::find_on_path("ninja")) {
        report(state, ours, {});
        return;
    }
    const std::vector<std::string> command = project.ninja_command();
    const Finished ninja = best_of(20, [&] { return succeed(command); });
    report(state, ours, {{"ninja_ms", ninja.wall_s * 1000}, {"times_faster", ninja.wall_s / ours.wall_s}});
}

void nothing_to_do_in_ten_times_more(benchmark::State& state) {
    const Project small(10'000);
    const Project large(100'000);
    const Finished usual = best_of(10, [&] { return small.cook(); });
    const Finished ours = best_of(10, [&] { return large.cook(); });
    report(state, ours, {{"times_10000", ours.wall_s / usual.wall_s}});
}

void one_texture_changed(benchmark::State& state) {
    const Project project(10'000);
    const Finished idle = best_of(10, [&] { return project.cook(); });
    std::uint64_t seed = 0;
    const Finished ours = best_of(10, [&] {
        project.write("edited.png", testing::png_file(testing::photo_image(1024, 1024, ++seed)));
        return project.cook();
    });
    report(state, ours, {{"ms_over_no_op", (ours.wall_s - idle.wall_s) * 1000}});
}

void many_textures(benchmark::State& state) {
    const testing::TempFolder art;
    const unsigned cores = std::thread::hardware_concurrency();
    const ktx::Image photo = testing::photo_image(1024, 1024);
    std::vector<std::jthread> painters;
    painters.reserve(cores);
    for (unsigned core = 0; core < cores; ++core) {
        painters.emplace_back([&, core, image = photo]() mutable {
            for (unsigned i = 0; i < 24; ++i) {
                std::ranges::rotate(image.rgba, image.rgba.begin() + std::ptrdiff_t{4} * (1 + core * 1000));
                art.write(formatted("{}-{}.png", core, i), testing::png_file(image));
            }
        });
    }
    painters.clear();
    const auto cook_on = [&](unsigned threads) {
        const testing::TempFolder out;
        return succeed(
            {testing::galley_program(), "cook", art.path(), "-o", out.path(), "-j", std::to_string(threads)});
    };
    const Finished one = best_of(2, [&] { return cook_on(1); });
    const Finished all = best_of(5, [&] { return cook_on(cores); });
    report(state, all,
           {{"cores", cores}, {"busy_cores", all.cpu_s / all.wall_s}, {"times_one_core", one.wall_s / all.wall_s}});
}

/// One codec for every texture on both sides, on one core. Since gltfpack ends with a GLB file, so does Galley.
void for_web(benchmark::State& state, const fs::path& model, const std::string& codec) {
    const testing::TempFolder work;
    fs::copy(model.parent_path(), work / "art", fs::copy_options::recursive);
    work.write("art/galley.toml", formatted("[[rule]]\nmatch = \"**\"\nformat = \"{}\"\n", codec));
    const Finished ours = best_of(3, [&] {
        fs::remove_all(work / "out");
        const std::string galley = testing::galley_program();
        Finished cook = succeed({galley, "cook", work / "art", "-o", work / "out", "--target", "web", "-j", "1"});
        const Finished write = succeed({galley, "export", work / "out", "-o", work / "ours.glb", "--profile", "web"});
        cook.wall_s = cook.cpu_s += write.cpu_s;
        return cook;
    });
    const auto megabytes = [&](const char* file) { return static_cast<double>(fs::file_size(work / file)) / 1e6; };
    state.counters["MB"] = megabytes("ours.glb");
    if (!testing::find_on_path("gltfpack")) {
        report(state, ours, {});
        return;
    }
    const Finished peer = succeed(
        {"gltfpack", "-i", model, "-o", work / "peer.glb", "-cc", codec == "etc1s" ? "-tc" : "-tu", "-tj", "1"});
    report(state, ours,
           {{"gltfpack_ms", peer.cpu_s * 1000},
            {"gltfpack_MB", megabytes("peer.glb")},
            {"times_faster", peer.cpu_s / ours.cpu_s}});
}

void start_up(benchmark::State& state) {
    report(state, best_of(50, [] { return succeed({testing::galley_program(), "--version"}); }), {});
}

/// The corpus's chair, and the .gltf file in each folder of $GALLEY_BENCH_MODELS.
bool register_models() {
    std::vector<fs::path> folders;
    if (testing::has_corpus()) folders = {testing::corpus() / "models/MonoblocChair"};
    // NOLINTNEXTLINE(concurrency-mt-unsafe): before any thread starts
    if (const char* const more = std::getenv("GALLEY_BENCH_MODELS")) folders.append_range(fs::directory_iterator(more));
    for (const fs::path& folder : folders) {
        for (const fs::path& file : fs::directory_iterator(folder)) {
            if (file.extension() != ".gltf") continue;
            for (const std::string codec : {"etc1s", "uastc"}) {
                const std::string name = formatted("cook/web/{}/{}", folder.filename().string(), codec);
                once(benchmark::RegisterBenchmark(name, for_web, file, codec));
            }
        }
    }
    return true;
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): benchmarks are registered before main
[[maybe_unused]] const bool models_registered = register_models();

BENCHMARK(start_up)->Name("cook/start_up")->Apply(once);
BENCHMARK(nothing_to_do)->Name("cook/no_op/10000")->Apply(once);
BENCHMARK(nothing_to_do_in_ten_times_more)->Name("cook/no_op/100000")->Apply(once);
BENCHMARK(one_texture_changed)->Name("cook/one_texture_changed")->Apply(once);
BENCHMARK(many_textures)->Name("cook/many_textures")->Apply(once);

}  // namespace
}  // namespace galley::bench
