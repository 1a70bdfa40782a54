// Basis files on one core, beside `basisu` if it is on PATH: encoding each codec, and transcoding its ETC1S to BC7.
// The images are the corpus's textures and each PNG in $GALLEY_BENCH_TEXTURES.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "galley/core/file.hpp"
#include "galley/interchange/image_file.hpp"
#include "galley/ktx/decode.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/must.hpp"
#include "galley/testing/process.hpp"
#include "galley/texture/settings.hpp"

namespace galley::texture {
namespace {

namespace fs = std::filesystem;
using testing::must;

constexpr int runs = 3;

struct Picture {
    explicit Picture(const fs::path& png) : path(png) {
        Diagnostics diagnostics;
        image = must(ktx::read_image(*must(interchange::open_image(must(read_file(png)), {}, diagnostics))));
        for (std::size_t at = 3; at < image.rgba.size(); at += 4) channels = image.rgba[at] == 255 ? channels : 4;
    }

    /// Both sides take whatever is not colour as plain data, since PSNR weighs the channels alike.
    [[nodiscard]] bool is_color() const { return guess_usage(path.string()).usage == Usage::color; }
    [[nodiscard]] double megatexels() const { return static_cast<double>(image.width) * image.height / 1e6; }

    [[nodiscard]] double psnr_db(const SharedBytes& ktx2, const ktx::GpuFormats& gpu = {}) const {
        return testing::psnr_db(must(decode_level(must(ktx::Texture::read_for(gpu, ktx2)))), image, channels);
    }

    fs::path path;
    ktx::Image image;
    int channels = 3;
};

testing::Finished succeeded(testing::Finished finished) {
    if (finished.status != 0) throw std::runtime_error(finished.out + finished.err);
    return finished;
}

/// Its name, and the `basisu` option that matches Galley's default quality.
struct Codec {
    const char* name;
    const char* peer_option;
    const char* peer_value;
};

constexpr Codec etc1s{.name = "etc1s", .peer_option = "-q", .peer_value = "128"};
constexpr Codec uastc{.name = "uastc", .peer_option = "-uastc_level", .peer_value = "1"};

double encode_with_galley(const Codec& codec, const Picture& picture, const fs::path& out) {
    return succeeded(testing::run_galley({"texture", picture.path, "-o", out, "--format", codec.name, "--no-mips", "-j",
                                          "1", "--usage", picture.is_color() ? "color" : "data"}))
        .cpu_s;
}

double encode_with_basisu(const Codec& codec, const Picture& picture, const fs::path& out) {
    return succeeded(testing::run({"basisu", "-no_multithreading", formatted("-{}", codec.name), codec.peer_option,
                                   codec.peer_value, picture.is_color() ? "-srgb" : "-linear", picture.path,
                                   "-output_file", out}))
        .cpu_s;
}

/// CPU time of whole processes, which both decode the PNG.
template <const Codec& Tested>
void encode(benchmark::State& state, const fs::path& png) {
    const Picture picture(png);
    const testing::TempFolder folder;
    const bool has_peer = testing::find_on_path("basisu").has_value();
    double ours_s = 1e9;
    double peer_s = 1e9;
    for ([[maybe_unused]] auto iteration : state) {
        for (int run = 0; run < runs; ++run) {
            ours_s = std::min(ours_s, encode_with_galley(Tested, picture, folder / "ours.ktx2"));
            if (has_peer) peer_s = std::min(peer_s, encode_with_basisu(Tested, picture, folder / "peer.ktx2"));
        }
        state.SetIterationTime(ours_s);
    }
    const SharedBytes ours = must(read_file(folder / "ours.ktx2"));
    state.counters["Mpix/s"] = picture.megatexels() / ours_s;
    state.counters["dB"] = picture.psnr_db(ours);
    if (!has_peer) return;
    const SharedBytes theirs = must(read_file(folder / "peer.ktx2"));
    state.counters["times_basisu"] = peer_s / ours_s;
    state.counters["dB_over_basisu"] = picture.psnr_db(ours) - picture.psnr_db(theirs);
    state.counters["size_of_basisu"] = static_cast<double>(ours.size()) / static_cast<double>(theirs.size());
}

/// Wall time by its own clock, which leaves out decoding the codebooks. Ours counts that too.
double basisu_transcode_s(const fs::path& ktx2) {
    constexpr std::string_view before_time = "BC7_RGBA succeeded in ";
    const std::string out = succeeded(testing::run({"basisu", "-validate", "-format_only", "6", ktx2})).out;
    return std::stod(out.substr(out.find(before_time) + before_time.size())) / 1e3;
}

double basisu_bc7_psnr_db(const Picture& picture, const testing::TempFolder& folder) {
    succeeded(testing::run({"basisu", "-export_dds", "BC7", folder / "in.ktx2", "-output_file", folder / "out.dds"}));
    const SharedBytes dds = must(read_file(folder / "out.dds"));
    ktx::Writer writer(
        {.format = ktx::Format::bc7_unorm, .width = picture.image.width, .height = picture.image.height});
    std::ranges::copy(dds.span().last(writer.image(0).size()), writer.image(0).begin());
    return picture.psnr_db(std::move(writer).finish());
}

void transcode(benchmark::State& state, const fs::path& png) {
    const Picture picture(png);
    const testing::TempFolder folder;
    const bool has_peer = testing::find_on_path("basisu").has_value();
    (has_peer ? encode_with_basisu : encode_with_galley)(etc1s, picture, folder / "in.ktx2");
    const SharedBytes file = must(read_file(folder / "in.ktx2"));
    double ours_s = 1e9;
    double peer_s = 1e9;
    for ([[maybe_unused]] auto iteration : state) {
        for (int run = 0; run < runs; ++run) {
            const auto start = std::chrono::steady_clock::now();
            must(ktx::Texture::read_for({.bc7 = true}, file));
            ours_s = std::min(ours_s, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
            if (has_peer) peer_s = std::min(peer_s, basisu_transcode_s(folder / "in.ktx2"));
        }
        state.SetIterationTime(ours_s);
    }
    state.counters["Mpix/s"] = picture.megatexels() / ours_s;
    if (!has_peer) return;
    state.counters["times_basisu"] = peer_s / ours_s;
    state.counters["dB_over_basisu"] = picture.psnr_db(file, {.bc7 = true}) - basisu_bc7_psnr_db(picture, folder);
}

bool register_pictures() {
    std::vector<fs::path> folders;
    if (testing::has_corpus()) folders.push_back(testing::corpus() / "textures");
    // NOLINTNEXTLINE(concurrency-mt-unsafe): before any thread starts
    if (const char* const more = std::getenv("GALLEY_BENCH_TEXTURES")) folders.emplace_back(more);
    std::vector<fs::path> pngs;
    for (const fs::path& folder : folders) {
        for (const auto& entry : fs::directory_iterator(folder)) {
            if (entry.path().extension() == ".png") pngs.push_back(entry.path());
        }
    }
    std::ranges::sort(pngs);
    for (const auto& [name, measure] :
         {std::pair{"etc1s/encode", &encode<etc1s>}, {"etc1s/to_bc7", &transcode}, {"uastc/encode", &encode<uastc>}}) {
        for (const fs::path& png : pngs) {
            benchmark::RegisterBenchmark(formatted("texture/{}/{}", name, png.stem().string()), measure, png)
                ->Iterations(1)
                ->UseManualTime()
                ->Unit(benchmark::kMillisecond);
        }
    }
    return true;
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): benchmarks are registered before main
[[maybe_unused]] const bool pictures_registered = register_pictures();

}  // namespace
}  // namespace galley::texture
