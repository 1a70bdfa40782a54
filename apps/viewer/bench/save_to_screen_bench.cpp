// From the moment that a 1K texture's file is saved until its new colour is on the X server's screen.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "desktop.hpp"
#include "galley/testing/gltf_builder.hpp"

namespace galley {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// A photograph that no cook has seen, mostly red or mostly green.
Bytes painting(std::uint64_t seed, std::size_t strong_channel) {
    ktx::Image image = testing::photo_image(1024, 1024, seed);
    for (std::size_t index = 0; index < image.rgba.size(); ++index) {
        if (index % 4 < 3) {
            image.rgba[index] =
                static_cast<std::uint8_t>(image.rgba[index] / 2 + (index % 4 == strong_channel ? 128 : 0));
        }
    }
    return testing::png_file(image);
}

void save_to_screen(benchmark::State& state) {
    if (const std::string missing = testing::Desktop::missing_tools(); !missing.empty()) {
        state.SkipWithMessage(missing);
        return;
    }
    const testing::TempFolder art;
    testing::GltfBuilder gltf;
    gltf.add_node({{"mesh", gltf.add_mesh("Sign", testing::unit_quad(),
                                          gltf.add_material("Paint", gltf.add_texture(gltf.add_image("paint.png"))))}});
    art.write("Sign.gltf", gltf.gltf());
    art.write("paint.png", painting(0, 0));
    const std::int64_t others = state.range(2);
    for (std::int64_t i = 0; i < others; ++i) {
        art.write(formatted("folder{}/{}.png", i / 100, i), testing::png_file(testing::noise_image(4, 4, i)));
    }

    const glm::uvec2 size(state.range(0), state.range(1));
    testing::Desktop desktop;
    desktop.view(art.path(), {".", "Sign.gltf", formatted("--size={}x{}", size.x, size.y)});
    const auto shows = [&](std::size_t channel) {
        return testing::eventually([&] {
            const testing::Rgba pixel = desktop.pixel(size / 2u - glm::uvec2(size.x / 25, 0));
            return pixel[channel] > pixel[1 - channel] + 10 && pixel[channel] > pixel[2];
        });
    };
    if (!shows(0)) state.SkipWithError("the model did not appear: " + desktop.standard_error());

    std::vector<double> times_ms;
    while (state.KeepRunning()) {
        const std::size_t channel = 1 - times_ms.size() % 2;
        const Bytes file = painting(times_ms.size() + 1, channel);
        // The viewer is idle when an artist saves.
        std::this_thread::sleep_for(300ms);
        const Clock::time_point saved = Clock::now();
        art.write("paint.png", file);
        if (!shows(channel)) state.SkipWithError("the texture did not change: " + desktop.standard_error());
        const std::chrono::duration<double> taken = Clock::now() - saved;
        state.SetIterationTime(taken.count());
        times_ms.push_back(1000 * taken.count());
    }
    if (times_ms.empty()) return;
    std::ranges::sort(times_ms);
    state.counters["median_ms"] = times_ms[times_ms.size() / 2];
    state.counters["worst_ms"] = times_ms.back();
}

BENCHMARK(save_to_screen)
    ->Name("viewer/save_to_screen")
    ->ArgNames({"width", "height", "sources"})
    ->Args({800, 450, 0})
    ->Args({1280, 720, 0})
    ->Args({1280, 720, 100'000})
    ->Iterations(7)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace galley
