// Speed and PSNR of the block encoders and the UASTC transcoder on one core, beside the peers if `galley-peer` is on
// PATH. docs/performance.md has the method and that program's command line.
#include <benchmark/benchmark.h>
#include <hwy/targets.h>
#include <zstd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <optional>
#include <tuple>

#include "galley/core/file.hpp"
#include "galley/core/text.hpp"
#include "galley/interchange/image_file.hpp"
#include "galley/ktx/bc_decoder.hpp"
#include "galley/ktx/uastc.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/must.hpp"
#include "galley/testing/process.hpp"
#include "galley/testing/texel_patterns.hpp"
#include "galley/texture/block_encoder.hpp"
#include "galley/texture/uastc_encoder.hpp"

namespace galley::texture {
namespace {

using testing::must;

struct Codec {
    std::size_t block_bytes;
    std::size_t channels;
    decltype(&encode_bc7) encode;
    decltype(&ktx::decode_bc7) decode;
};

constexpr Codec bc7{.block_bytes = 16, .channels = 4, .encode = encode_bc7, .decode = ktx::decode_bc7};
constexpr Codec bc5{.block_bytes = 16, .channels = 2, .encode = encode_bc5, .decode = ktx::decode_bc5};
constexpr Codec bc4{.block_bytes = 8, .channels = 1, .encode = encode_bc4, .decode = ktx::decode_bc4};
constexpr Codec uastc{
    .block_bytes = 16,
    .channels = 4,
    .encode = [](const PixelView& pixels, const BlockOptions& options,
                 std::span<std::byte> blocks) { return encode_uastc(pixels, {.quality = options.quality}, blocks); },
    .decode = [](std::span<const std::byte> blocks,
                 const ktx::PixelRows& rows) { std::ignore = ktx::decode_uastc(blocks, rows); }};

struct Contest {
    const char* name;
    Codec codec;
    Quality quality;
    /// Null where there is no peer to compare with.
    const char* peer;
    /// If set, it makes the blocks from the sample's UASTC in place of the codec's encoder.
    decltype(&ktx::transcode_uastc_to_bc7) transcode = nullptr;
    /// Whether files hold these blocks under zstd, so that their size then matters.
    bool supercompressed = false;
};

constexpr std::array contests{
    Contest{.name = "bc7_fast", .codec = bc7, .quality = Quality::fast, .peer = "bc7f-fastest"},
    Contest{.name = "bc7_default", .codec = bc7, .quality = Quality::normal, .peer = "bc7f-default"},
    Contest{.name = "bc7_best", .codec = bc7, .quality = Quality::best, .peer = "bc7e-slow"},
    Contest{.name = "bc5_default", .codec = bc5, .quality = Quality::normal, .peer = "ispc-bc5"},
    Contest{.name = "bc4_fast", .codec = bc4, .quality = Quality::fast, .peer = nullptr},
    Contest{.name = "bc4_default", .codec = bc4, .quality = Quality::normal, .peer = "ispc-bc4"},
    Contest{.name = "bc4_best", .codec = bc4, .quality = Quality::best, .peer = nullptr},
    Contest{.name = "uastc_fast", .codec = uastc, .quality = Quality::fast, .peer = nullptr},
    Contest{.name = "uastc_default",
            .codec = uastc,
            .quality = Quality::normal,
            .peer = "uastc-level1",
            .supercompressed = true},
    Contest{.name = "uastc_best", .codec = uastc, .quality = Quality::best, .peer = nullptr},
    Contest{.name = "uastc_to_bc7",
            .codec = bc7,
            .quality = Quality::normal,
            .peer = "uastc-to-bc7",
            .transcode = ktx::transcode_uastc_to_bc7},
};

/// Its sides are multiples of four, which the peers need.
struct Sample {
    std::string name;
    std::uint32_t width;
    std::uint32_t height;
    std::vector<std::uint8_t> bytes;

    [[nodiscard]] double megapixels() const { return 1e-6 * width * height; }
    [[nodiscard]] PixelView view() const {
        return {.bytes = bytes, .width = width, .height = height, .stride_bytes = std::size_t{4} * width};
    }
};

std::vector<Sample> read_samples(const std::filesystem::path& folder) {
    std::vector<Sample> samples;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        if (!interchange::has_image_extension(entry.path().string())) continue;
        Diagnostics diagnostics;
        const ktx::Image image = must(interchange::decode_image(must(read_file(entry.path())), {}, diagnostics));
        Sample sample{.name = entry.path().stem().string(),
                      .width = image.width / 4 * 4,
                      .height = image.height / 4 * 4,
                      .bytes = {}};
        for (std::size_t y = 0; y < sample.height; ++y) {
            sample.bytes.append_range(
                std::span(image.rgba).subspan(4 * y * image.width, std::size_t{4} * sample.width));
        }
        if (!sample.bytes.empty()) samples.push_back(std::move(sample));
    }
    std::ranges::sort(samples, {}, &Sample::name);
    return samples;
}

const std::vector<Sample>& generated_samples() {
    static const std::vector<Sample> samples = [] {
        std::vector<Sample> all;
        all.reserve(testing::texel_patterns.size());
        for (const auto& [name, texel_at] : testing::texel_patterns) {
            all.push_back({.name = std::string(name),
                           .width = 512,
                           .height = 512,
                           .bytes = testing::paint_texels(512, 512, texel_at)});
        }
        return all;
    }();
    return samples;
}

const std::vector<Sample>& corpus_samples() {
    static const std::vector<Sample> samples = read_samples(testing::corpus() / "textures");
    return samples;
}

const char* user_folder() {
    return std::getenv("GALLEY_BENCH_TEXTURES");  // NOLINT(concurrency-mt-unsafe): nothing sets variables
}

const std::vector<Sample>& user_samples() {
    static const std::vector<Sample> samples = read_samples(user_folder());
    return samples;
}

/// Over the channels that `codec` stores, except the alpha of an opaque texture. At most 99 dB.
double psnr_db(const Sample& sample, const Codec& codec, std::span<const std::byte> blocks) {
    std::vector<std::uint8_t> decoded(sample.bytes.size());
    codec.decode(blocks, {.bytes = decoded,
                          .width = sample.width,
                          .height = sample.height,
                          .stride_bytes = std::size_t{4} * sample.width});
    bool opaque = true;
    for (std::size_t i = 3; i < decoded.size(); i += 4) opaque = opaque && sample.bytes[i] == 255;
    const std::size_t channels = opaque ? std::min<std::size_t>(codec.channels, 3) : codec.channels;
    std::int64_t error = 0;
    for (std::size_t i = 0; i < decoded.size(); ++i) {
        const std::int64_t difference = i % 4 < channels ? decoded[i] - sample.bytes[i] : 0;
        error += difference * difference;
    }
    const double values = 1e6 * sample.megapixels() * static_cast<double>(channels);
    return std::min(99.0, 10 * std::log10(255.0 * 255 * values / static_cast<double>(error)));
}

struct Score {
    double seconds = 0;
    double db = 0;
    double zstd_bytes = 0;

    Score& operator+=(const Score& other) {
        return *this = {.seconds = seconds + other.seconds,
                        .db = db + other.db,
                        .zstd_bytes = zstd_bytes + other.zstd_bytes};
    }
};

Score score(const Contest& contest, const Sample& sample, double seconds, std::span<const std::byte> blocks) {
    Score result{.seconds = seconds, .db = psnr_db(sample, contest.codec, blocks)};
    if (contest.supercompressed) {
        std::vector<std::byte> packed(ZSTD_compressBound(blocks.size()));
        result.zstd_bytes =
            static_cast<double>(ZSTD_compress(packed.data(), packed.size(), blocks.data(), blocks.size(), 6));
    }
    return result;
}

/// What both sides start from: the sample's texels, or its UASTC.
std::vector<std::byte> input_of(const Contest& contest, const Sample& sample) {
    if (contest.transcode == nullptr) return {std::from_range, std::as_bytes(std::span(sample.bytes))};
    std::vector<std::byte> blocks(sample.bytes.size() / 4);
    encode_uastc(sample.view(), {}, blocks);
    return blocks;
}

double thread_seconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// The best of up to 30 runs, as many as start within a tenth of a second.
Score run_galley(const Contest& contest, const Sample& sample, std::span<const std::byte> input) {
    std::vector<std::byte> blocks(sample.bytes.size() / 64 * contest.codec.block_bytes);
    const double first_s = thread_seconds();
    double best_s = INFINITY;
    for (int run = 0; run < 30 && thread_seconds() - first_s < 0.1; ++run) {
        const double start_s = thread_seconds();
        if (contest.transcode) {
            std::ignore = contest.transcode(input, blocks);
        } else {
            contest.codec.encode(sample.view(), {.quality = contest.quality}, blocks);
        }
        best_s = std::min(best_s, thread_seconds() - start_s);
    }
    return score(contest, sample, best_s, blocks);
}

std::optional<Score> run_peer(const Contest& contest, const Sample& sample, std::span<const std::byte> input,
                              std::int64_t target) {
    const auto program = testing::find_on_path("galley-peer");
    if (!program || contest.peer == nullptr) return std::nullopt;
    const testing::TempFolder folder;
    folder.write("input", input);
    const testing::Finished finished =
        testing::run({*program, hwy::TargetName(target), contest.peer, std::to_string(sample.width),
                      std::to_string(sample.height), folder / "input", folder / "blocks"});
    if (finished.status != 0) throw std::runtime_error("galley-peer failed: " + finished.err);
    return score(contest, sample, std::stod(finished.out), as_bytes(folder.read("blocks")));
}

/// Prints a line for each sample. The counters sum up: speeds over all texels, PSNR as a mean.
void compare(benchmark::State& state, const Contest& contest, std::int64_t target, std::span<const Sample> samples) {
    const auto count = static_cast<double>(samples.size());
    double megapixels = 0;
    Score ours_total;
    Score peer_total;
    double least_ratio = INFINITY;
    double least_gain_db = INFINITY;
    hwy::SetSupportedTargetsForTest(target);
    for (const Sample& sample : samples) {
        const std::vector<std::byte> input = input_of(contest, sample);
        const Score ours = run_galley(contest, sample, input);
        megapixels += sample.megapixels();
        ours_total += ours;
        std::string line =
            formatted("  {:<20} {:8.1f} Mpix/s {:6.2f} dB", sample.name, sample.megapixels() / ours.seconds, ours.db);
        if (const auto peer = run_peer(contest, sample, input, target)) {
            peer_total += *peer;
            least_ratio = std::min(least_ratio, peer->seconds / ours.seconds);
            least_gain_db = std::min(least_gain_db, ours.db - peer->db);
            line += formatted("   {} {:7.1f} Mpix/s {:6.2f} dB   {:5.2f}x {:+5.2f} dB", contest.peer,
                              sample.megapixels() / peer->seconds, peer->db, peer->seconds / ours.seconds,
                              ours.db - peer->db);
            if (contest.supercompressed) line += formatted("   size {:.3f}x", ours.zstd_bytes / peer->zstd_bytes);
        }
        std::puts(line.c_str());
    }
    hwy::SetSupportedTargetsForTest(0);

    state.SetIterationTime(ours_total.seconds);
    state.counters["Mpix/s"] = megapixels / ours_total.seconds;
    state.counters["dB"] = ours_total.db / count;
    if (peer_total.seconds == 0) return;
    state.counters["ratio"] = peer_total.seconds / ours_total.seconds;
    state.counters["ratio_least"] = least_ratio;
    state.counters["gain_dB"] = (ours_total.db - peer_total.db) / count;
    state.counters["gain_dB_least"] = least_gain_db;
    if (contest.supercompressed) state.counters["size_ratio"] = ours_total.zstd_bytes / peer_total.zstd_bytes;
}

void register_samples(const char* set, const std::vector<Sample>& (*samples)()) {
    for (const Contest& contest : contests) {
        for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
            if (target == HWY_SSE2 || target == HWY_NEON_WITHOUT_AES) continue;  // Only for processors without better.
            const auto run = [&contest, target, samples](benchmark::State& state) {
                while (state.KeepRunning()) compare(state, contest, target, samples());
            };
            benchmark::RegisterBenchmark(
                formatted("texture/blocks/{}/{}/{}", set, contest.name, hwy::TargetName(target)), run)
                ->Iterations(1)
                ->UseManualTime()
                ->Unit(benchmark::kMillisecond);
        }
    }
}

bool register_all() noexcept {
    if (testing::has_corpus()) register_samples("corpus", corpus_samples);
    register_samples("generated", generated_samples);
    if (user_folder()) register_samples("folder", user_samples);
    return true;
}

[[maybe_unused]] const bool registered = register_all();

}  // namespace
}  // namespace galley::texture
