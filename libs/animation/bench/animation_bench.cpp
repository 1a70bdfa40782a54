#include <benchmark/benchmark.h>

#include <numeric>

#include "../tests/characters.hpp"

namespace galley::animation {
namespace {

using namespace fixtures;
using enum AnimatedProperty;
using testing::must;

constexpr std::uint32_t joint_count = 60;

// From a time to skinning matrices. The time jumps about, so that no cache or predictor is flattered.
void sample_and_pose(benchmark::State& state, bool every_property) {
    const std::vector<Node> nodes = skeleton(joint_count);
    const Cooked cooked =
        cook(every_property ? sway(nodes, 300, {translation, rotation, scale}) : sway(nodes, 300), nodes);
    Skin skin{.joints = std::vector<std::uint32_t>(joint_count), .inverse_bind_matrices = world_matrices(nodes)};
    std::ranges::iota(skin.joints, 0u);
    Pose pose = cooked.rig.rest_pose();
    std::vector<glm::mat4> world(joint_count);
    std::vector<glm::mat4> matrices(joint_count);
    testing::Random random(1);
    for (auto _ : state) {
        must(sample(cooked.rig, cooked.clip, random.real(0, cooked.clip.duration_s()), Wrap::loop, pose));
        must(world_pose(cooked.rig, pose.locals, world));
        must(skinning_matrices(skin.joints, skin.inverse_bind_matrices, world, matrices));
        benchmark::DoNotOptimize(matrices.data());
        benchmark::ClobberMemory();
    }
    state.counters["tracks"] = static_cast<double>(cooked.clip.track_count());
}
BENCHMARK_CAPTURE(sample_and_pose, rotations, false)->Name("animation/sample_and_pose_60/rotations");
BENCHMARK_CAPTURE(sample_and_pose, all, true)->Name("animation/sample_and_pose_60/every_property");

void blend_two(benchmark::State& state) {
    const std::vector<Node> nodes = skeleton(joint_count);
    const Cooked cooked = cook(sway(nodes, 30), nodes);
    const Pose from = cooked.at(0.2f);
    const Pose to = cooked.at(0.9f);
    const std::array<BlendLayer, 2> layers = {{{.pose = from, .weight = 0.3f}, {.pose = to, .weight = 0.7f}}};
    Pose pose = cooked.rig.rest_pose();
    for (auto _ : state) {
        must(blend(cooked.rig, layers, pose));
        benchmark::ClobberMemory();
    }
}
BENCHMARK(blend_two)->Name("animation/blend_two_60");

// All the clips of some of the characters. `smaller` is the source's floats over the whole files.
void cook_characters(benchmark::State& state, std::size_t first, std::size_t count, float error_m) {
    if (!testing::has_corpus()) {
        state.SkipWithMessage("no corpus");
        return;
    }
    const auto files = std::span(character_files).subspan(first, count);
    const std::vector<Character> characters(files.begin(), files.end());
    for (auto _ : state) {
        double source_bytes = 0;
        double cooked_bytes = 0;
        float worst_m = 0;
        for (const auto& [model, reach] : characters) {
            for (const KeyframeClip& clip : model.clips) {
                const Cooked cooked = cook(clip, model.nodes, reach, {.error_m = error_m});
                source_bytes += static_cast<double>(cooked.clip.info().source_bytes);
                cooked_bytes += static_cast<double>(cooked.clip.bytes().size());
                worst_m = std::max(worst_m, cooked.clip.info().error_m);
            }
        }
        state.counters = {
            {"bytes", cooked_bytes}, {"smaller", source_bytes / cooked_bytes}, {"error/bound", worst_m / error_m}};
    }
}
BENCHMARK_CAPTURE(cook_characters, fox, 0, 1, 1e-4f)->Name("animation/cook/Fox")->Unit(benchmark::kMillisecond);
// The fox is 155 units long. This is the bound that 0.1 mm would be, were they centimetres.
BENCHMARK_CAPTURE(cook_characters, fox_cm, 0, 1, 1e-2f)
    ->Name("animation/cook/Fox_in_cm")
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(cook_characters, man, 1, 1, 1e-4f)->Name("animation/cook/CesiumMan")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(cook_characters, doll, 2, 1, 1e-4f)->Name("animation/cook/Mannequiny")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(cook_characters, all, 0, 3, 1e-4f)->Name("animation/cook/all_three")->Unit(benchmark::kMillisecond);

void cook_minutes(benchmark::State& state) {
    const std::vector<Node> nodes = skeleton(20);
    const KeyframeClip clip = sway(nodes, static_cast<std::uint32_t>(state.range(0)) * 60 * 30);
    for (auto _ : state) state.counters["smaller"] = cook(clip, nodes).ratio();
}
BENCHMARK(cook_minutes)
    ->Name("animation/cook_20_joints/minutes")
    ->Arg(6)
    ->Arg(60)
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace galley::animation
