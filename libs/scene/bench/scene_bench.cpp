#include <benchmark/benchmark.h>
#include <malloc.h>

#include "galley/scene/file.hpp"
#include "galley/scene/scene.hpp"
#include "galley/testing/cooked_assets.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/random.hpp"

namespace galley::scene {
namespace {

using testing::must;

/// Groups of ten. Every entity has a name and a transform, nine in ten a mesh and a material of a hundred, and one
/// group in ten a light.
struct Level {
    explicit Level(std::int64_t count) : server(open()) {
        testing::Random random(1);
        Entity group = entt::null;
        for (std::int64_t index = 0; index < count; ++index) {
            const float turn = random.real(0, 3);
            const Entity entity = must(scene.create(
                {.name = formatted("Prop {}", index),
                 .parent = index % 10 == 0 ? entt::null : group,
                 .transform = {.translation = {random.real(-500, 500), random.real(0, 9), random.real(-500, 500)},
                               .rotation = glm::quat::wxyz(std::cos(turn), 0, std::sin(turn), 0)},
                 .id = EntityId::from_bits(random.bits())}));
            if (index % 100 == 0) scene.registry().emplace<LightSource>(entity, Light{.range_m = 10});
            if (index % 10 == 0) {
                group = entity;
                continue;
            }
            const std::string prop = prop_name(random.below(100));
            scene.registry().emplace<MeshRenderer>(
                entity, server.load<runtime::Mesh>(prop + "#mesh/cube"),
                std::vector{server.load<runtime::Material>(prop + "#material/paint")});
        }
        server.wait_all();
    }

    static std::string prop_name(std::uint32_t index) { return formatted("props/Prop{}.glb", index); }

    static runtime::Server open() {
        const testing::CookedAssets assets;
        for (std::uint32_t index = 0; index < 100; ++index) assets.put_prop(prop_name(index));
        return must(runtime::Server::open({.source = assets.source}));
    }

    runtime::Server server;
    Library library{server};
    Scene scene{library};
};

/// Gives the memory back to the system, so that every load pays for fresh pages as a game's first does. Left alone, the
/// allocator would keep a small scene's and return a large one's.
void discard(std::unique_ptr<Scene> scene, benchmark::State& state) {
    state.PauseTiming();
    scene.reset();
    ::malloc_trim(0);
    state.ResumeTiming();
}

/// Into a new scene, whose assets are loaded. With `update`, every world transform is computed too.
void instantiate(benchmark::State& state, bool update) {
    Level level(state.range());
    const format::Scene cooked = must(parse(must(to_json(must(level.scene.save())))));
    Diagnostics diagnostics;
    for ([[maybe_unused]] auto iteration : state) {
        auto scene = std::make_unique<Scene>(level.library);
        must(scene->load(cooked, diagnostics));
        if (update) scene->update(0, diagnostics);
        discard(std::move(scene), state);
    }
    state.counters["cooked_bytes"] = static_cast<double>(cooked.bytes().size());
}
BENCHMARK_CAPTURE(instantiate, only, false)
    ->Name("scene/instantiate")
    ->Arg(100'000)
    ->Arg(1'000'000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(instantiate, update, true)
    ->Name("scene/instantiate_and_update")
    ->Arg(100'000)
    ->Unit(benchmark::kMillisecond);

/// What a server's worker does before that.
void check_cooked(benchmark::State& state) {
    const Level level(state.range());
    const SharedBytes bytes = must(level.scene.save()).bytes();
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(must(format::Scene::open(bytes)));
}
BENCHMARK(check_cooked)->Name("scene/check_cooked")->Arg(100'000)->Unit(benchmark::kMillisecond);

void save_json(benchmark::State& state) {
    const Level level(state.range());
    const testing::TempFolder folder;
    for ([[maybe_unused]] auto iteration : state) {
        must(write_scene_file(folder / "level.gscene", must(level.scene.save())));
    }
    state.counters["json_bytes"] = static_cast<double>(std::filesystem::file_size(folder / "level.gscene"));
}
BENCHMARK(save_json)->Name("scene/save_json")->Arg(100'000)->Unit(benchmark::kMillisecond);

void load_json(benchmark::State& state) {
    Level level(state.range());
    const testing::TempFolder folder;
    must(write_scene_file(folder / "level.gscene", must(level.scene.save())));
    Diagnostics diagnostics;
    for ([[maybe_unused]] auto iteration : state) {
        Scene scene(level.library);
        must(scene.load(must(read_scene_file(folder / "level.gscene")), diagnostics));
    }
}
BENCHMARK(load_json)->Name("scene/load_json")->Arg(100'000)->Unit(benchmark::kMillisecond);

/// Instances of a character of three nodes, each with an override.
void instantiate_prefabs(benchmark::State& state) {
    const testing::CookedAssets assets;
    assets.put_character("hero.glb");
    runtime::Server server = must(runtime::Server::open({.source = assets.source}));
    Library library(server);
    Scene crowd(library);
    Diagnostics diagnostics;
    const auto hero = server.load<runtime::Model>("hero.glb");
    while (std::cmp_less(crowd.size(), state.range())) {
        const Entity root = must(crowd.instantiate(hero, diagnostics));
        crowd.registry().get<Transform>(crowd.registry().get<Instance>(root).members[2]).translation.y = 1;
    }
    const format::Scene cooked = must(crowd.save());
    for ([[maybe_unused]] auto iteration : state) {
        auto scene = std::make_unique<Scene>(library);
        must(scene->load(cooked, diagnostics));
        discard(std::move(scene), state);
    }
}
BENCHMARK(instantiate_prefabs)->Name("scene/instantiate_prefabs")->Arg(100'000)->Unit(benchmark::kMillisecond);

/// A frame in which one entity in a hundred moves.
void update_moved(benchmark::State& state) {
    Level level(state.range());
    const std::vector<Entity> all = level.scene.subtree();
    Diagnostics diagnostics;
    level.scene.update(0, diagnostics);
    testing::Random random(2);
    for ([[maybe_unused]] auto iteration : state) {
        for (std::size_t moved = 0; moved < all.size() / 100; ++moved) {
            level.scene.registry().patch<Transform>(all[random.below(all.size())],
                                                    [](Transform& t) { t.translation.x += 1; });
        }
        level.scene.update(0, diagnostics);
    }
}
BENCHMARK(update_moved)->Name("scene/update_1_percent")->Arg(100'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace galley::scene
