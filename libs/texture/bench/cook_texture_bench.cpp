// From image files to KTX2: whole models beside `basisu` if it is on PATH, peak memory, how near a large texture comes
// to the time of its decoding, and the stages on their own.
#include <benchmark/benchmark.h>
#include <oneapi/tbb/task_arena.h>
#include <png.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>

#include "galley/core/file.hpp"
#include "galley/interchange/image_file.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/must.hpp"
#include "galley/testing/process.hpp"
#include "galley/texture/cook_texture.hpp"

namespace galley::texture {
namespace {

namespace fs = std::filesystem;
using testing::must;

enum class Source : std::uint8_t { png, jpeg };

/// A 2K photograph repeated: too far apart for either format to notice.
SharedBytes photo_file(Source source, std::uint32_t side) {
    const ktx::Image tile = testing::photo_image(2048, 2048);
    const ktx::Image image = testing::painted_image(
        side, side, [&](std::uint32_t x, std::uint32_t y) { return testing::texel_of(tile, x % 2048, y % 2048); });
    return SharedBytes(source == Source::png ? testing::png_file(image) : testing::jpeg_file(image));
}

std::unique_ptr<ktx::RowReader> open(const SharedBytes& file) {
    Diagnostics diagnostics;
    return must(interchange::open_image(file, {}, diagnostics));
}

CookedTexture cook(ktx::RowReader& rows, const TextureSettings& settings = {}) {
    Diagnostics diagnostics;
    return must(cook_texture(rows, settings, diagnostics));
}

/// Into one small buffer, so that only decoding is timed.
void decode(const SharedBytes& file) {
    const auto rows = open(file);
    Bytes row(rows->info().row_bytes());
    for (std::uint32_t y = 0; y < rows->info().height; ++y) must(rows->read(row));
}

template <class Work>
double best_wall_s(int runs, Work work) {
    double best = 1e9;
    for (int run = 0; run < runs; ++run) {
        const auto start = std::chrono::steady_clock::now();
        work();
        best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return best;
}

testing::Finished succeeded(testing::Finished finished) {
    if (finished.status != 0) throw std::runtime_error(finished.out + finished.err);
    return finished;
}

double basisu_cpu_s(const fs::path& model) {
    const testing::TempFolder out;
    double total = 0;
    for (const auto& entry : fs::recursive_directory_iterator(model)) {
        if (!interchange::has_image_extension(entry.path().string())) continue;
        total += succeeded(testing::run({"basisu", "-no_multithreading", "-dds", "-dds_format", "BC7", "-mipmap",
                                         "-output_path", out.path(), entry.path()}))
                     .cpu_s;
    }
    return total;
}

/// CPU time of whole processes, best of three.
void cook_model(benchmark::State& state, const fs::path& model) {
    const bool has_peer = testing::find_on_path("basisu").has_value();
    double ours_s = 1e9;
    double peer_s = 1e9;
    for ([[maybe_unused]] auto iteration : state) {
        for (int run = 0; run < 3; ++run) {
            const testing::TempFolder out;
            ours_s = std::min(ours_s,
                              succeeded(testing::run_galley({"cook", model, "-o", out / "cooked", "-j", "1"})).cpu_s);
            if (has_peer) peer_s = std::min(peer_s, basisu_cpu_s(model));
        }
        state.SetIterationTime(ours_s);
    }
    if (!has_peer) return;
    state.counters["basisu_ms"] = peer_s * 1e3;
    state.counters["times_basisu"] = peer_s / ours_s;
}

/// The corpus's textured models, and each folder in $GALLEY_BENCH_MODELS.
bool register_models() {
    std::vector<fs::path> models;
    if (testing::has_corpus()) {
        models = {testing::corpus() / "models/MonoblocChair", testing::corpus() / "models/GlamVelvetSofa"};
    }
    // NOLINTNEXTLINE(concurrency-mt-unsafe): before any thread starts
    if (const char* const more = std::getenv("GALLEY_BENCH_MODELS")) {
        for (const auto& entry : fs::directory_iterator(more)) models.push_back(entry.path());
    }
    for (const fs::path& model : models) {
        benchmark::RegisterBenchmark("texture/model/" + model.filename().string(), cook_model, model)
            ->Iterations(1)
            ->UseManualTime()
            ->Unit(benchmark::kMillisecond);
    }
    return true;
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): benchmarks are registered before main
[[maybe_unused]] const bool models_registered = register_models();

void peak_memory(benchmark::State& state, Source source) {
    const testing::TempFolder folder;
    folder.write("8k", photo_file(source, 8192));
    // A child's peak starts from its parent's, so forget that of making the image.
    std::ofstream("/proc/self/clear_refs") << "5";
    for ([[maybe_unused]] auto iteration : state) {
        state.counters["peak_MB"] =
            succeeded(testing::run_galley({"texture", folder / "8k", "-o", folder / "8k.ktx2"})).peak_memory_mb;
    }
    state.counters["source_MB"] = static_cast<double>(fs::file_size(folder / "8k")) / 1e6;
}

/// `threads_to_keep_up` is the work of one thread over the time of decoding: with that many, decoding is the limit.
void against_decoding(benchmark::State& state, Source source) {
    const SharedBytes file = photo_file(source, 16384);
    const double decode_s = best_wall_s(3, [&] { decode(file); });
    const double alone_s = best_wall_s(1, [&] { tbb::task_arena(1).execute([&] { cook(*open(file)); }); });
    for ([[maybe_unused]] auto iteration : state) {
        const double cook_s = best_wall_s(3, [&] { cook(*open(file)); });
        state.SetIterationTime(cook_s);
        state.counters["times_decoding"] = cook_s / decode_s;
    }
    state.counters["decode_ms"] = decode_s * 1e3;
    state.counters["threads"] = tbb::this_task_arena::max_concurrency();
    state.counters["threads_to_keep_up"] = alone_s / decode_s;
}

void count_texels(benchmark::State& state, double texels) {
    state.counters["texels"] = benchmark::Counter(texels, benchmark::Counter::kIsIterationInvariantRate);
}

void decode_png(benchmark::State& state) {
    const SharedBytes file = photo_file(Source::png, 2048);
    for ([[maybe_unused]] auto iteration : state) decode(file);
    count_texels(state, 2048 * 2048);
    auto image = ktx::Image::sized(2048, 2048);
    const double libpng_s = best_wall_s(5, [&] {
        png_image png{};
        png.version = PNG_IMAGE_VERSION;
        png_image_begin_read_from_memory(&png, file.data(), file.size());
        png.format = PNG_FORMAT_RGBA;
        png_image_finish_read(&png, nullptr, image.rgba.data(), 0, nullptr);
    });
    state.counters["times_libpng"] = libpng_s / best_wall_s(5, [&] { decode(file); });
}

/// With no block compression, on one thread.
void make_mips(benchmark::State& state, Usage usage, std::uint32_t side) {
    const ktx::Image image = testing::photo_image(side, side);
    tbb::task_arena one(1);
    for ([[maybe_unused]] auto iteration : state) {
        one.execute([&] { cook(*rows_of(image), {.usage = usage, .format = Encoding::rgba8}); });
    }
    count_texels(state, side * side);
}

void cook_hdr(benchmark::State& state, Quality quality) {
    if (!testing::has_corpus()) {
        state.SkipWithMessage("no corpus");
        return;
    }
    const auto image = must(read_float_image(*open(must(read_file(testing::corpus() / "env/lightroom_14b.hdr")))));
    tbb::task_arena one(1);
    for ([[maybe_unused]] auto iteration : state) {
        state.counters["psnr_db"] = one.execute(
            [&] { return cook(*rows_of(image), {.usage = Usage::hdr, .quality = quality, .mips = false}).psnr_db; });
    }
    count_texels(state, image.width * image.height);
}

BENCHMARK_CAPTURE(peak_memory, , Source::png)
    ->Name("texture/8k_memory/png")
    ->Iterations(1)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(peak_memory, , Source::jpeg)
    ->Name("texture/8k_memory/jpeg")
    ->Iterations(1)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(against_decoding, , Source::png)
    ->Name("texture/16k/png")
    ->Iterations(1)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(against_decoding, , Source::jpeg)
    ->Name("texture/16k/jpeg")
    ->Iterations(1)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK(decode_png)->Name("texture/decode_png");
BENCHMARK_CAPTURE(make_mips, , Usage::color, 2048)->Name("texture/mips/color");
BENCHMARK_CAPTURE(make_mips, , Usage::color, 2047)->Name("texture/mips/color_odd");
BENCHMARK_CAPTURE(make_mips, , Usage::normal, 2048)->Name("texture/mips/normal");
BENCHMARK_CAPTURE(cook_hdr, , Quality::fast)->Name("texture/bc6h/fast");
BENCHMARK_CAPTURE(cook_hdr, , Quality::normal)->Name("texture/bc6h/default");
BENCHMARK_CAPTURE(cook_hdr, , Quality::best)->Name("texture/bc6h/best");

}  // namespace
}  // namespace galley::texture
