// Hot reload, in memory and on disk; and everything at once, from several threads.
#include <atomic>
#include <thread>

#include "fixture.hpp"
#include "galley/core/codes.hpp"
#include "galley/format/codes.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/random.hpp"

namespace galley::runtime {
namespace {

using namespace std::chrono_literals;
using testing::failed_with;
using testing::id_of;
using testing::must;
using testing::text_bytes;
using testing::texture_bytes;

class Reload : public ServerFixture {};

TEST_F(Reload, SwapsRebindsTellsAndOnlyThenFrees) {
    const Handle<Model> door = ready<Model>("door");
    const WeakHandle<Model> weak = door.weak();
    const Resource old_material = door->meshes[0].materials()[0]->resource;
    const Subscription second = server.subscribe([&](const Event& event) {
        if (event.asset != weak) return;
        EXPECT_EQ(texel_of(*door.get()), 2);
        EXPECT_TRUE(uploader.is_live(old_material));
        uploader.log.emplace_back("told");
    });
    EXPECT_FALSE(must(server.poll()));
    assets.put(AssetKind::texture, "door#texture/wood", texture_bytes(2));
    EXPECT_TRUE(must(server.poll()));
    server.update();
    executor.run_all();
    EXPECT_EQ(texel_of(*door.get()), 1);

    server.update(0s);
    EXPECT_EQ(server.get(weak), door.get());
    EXPECT_EQ(take_events(),
              (Lines{"manifest_changed", "reloaded door#texture/wood", "rebound door#material/paint", "rebound door"}));
    EXPECT_EQ(uploader.take_log(), (Lines{"texture 4", "material 5", "told", "free 3", "free 2"}));
    EXPECT_EQ(gate->reads().size(), 5);
}

TEST_F(Reload, AModelAndItsMeshChangeInOneStep) {
    const Handle<Model> door = ready<Model>("door");
    assets.put_prop("door", 1, 3);
    must(server.poll());
    while (!server.progress().idle()) {
        executor.run_one();
        server.update(0s);
        EXPECT_EQ(door->meshes[0].mesh->data.primitives().size(), door->data.mesh(0).materials.size());
    }
    EXPECT_EQ(door->meshes[0].materials().size(), 3);
    EXPECT_EQ(take_events(), (Lines{"manifest_changed", "reloaded door#mesh/cube", "reloaded door"}));
}

TEST_F(Reload, ABadModelKeepsTheMeshThatFitsIt) {
    const Handle<Model> door = ready<Model>("door");
    assets.put_prop("door", 2, 3);
    assets.put(AssetKind::model, "door", text_bytes("half a file"));
    settle();
    EXPECT_TRUE(failed_with(outcome(door), codes::format_damaged, "door"));
    EXPECT_EQ(door->meshes[0].materials().size(), 1);
    EXPECT_TRUE(uploader.is_live(door->meshes[0].mesh->resource));

    assets.put_prop("door", 2, 3);
    settle();
    EXPECT_FALSE(door.error());
    EXPECT_EQ(door->meshes[0].materials().size(), 3);
    EXPECT_EQ(texel_of(*door.get()), 2);
    EXPECT_EQ(uploader.live(), 3);
}

TEST_F(Reload, AVersionThatTheUploaderRefusesLeavesTheLastGoodOne) {
    assets.put(AssetKind::shader, "a.frag", text_bytes("good"));
    const Handle<Shader> shader = ready<Shader>("a.frag");
    assets.put(AssetKind::shader, "a.frag", text_bytes("oops"));
    settle();
    EXPECT_EQ(shader.state(), State::ready);
    EXPECT_EQ(as_text(shader->data), "good");
    EXPECT_TRUE(failed_with(outcome(shader), "shader.syntax", "a.frag: line 1"));
    assets.put(AssetKind::raw, "unrelated", {});
    settle();
    assets.put(AssetKind::shader, "a.frag", text_bytes("better"));
    settle();
    EXPECT_EQ(as_text(shader->data), "better");
    std::erase(events, "manifest_changed");
    EXPECT_EQ(events, (Lines{"reload_failed a.frag", "reloaded a.frag"}));
}

TEST_F(Reload, AMaterialThatCannotBeReboundKeepsItsOldTexture) {
    const Handle<Material> paint = ready<Material>("door#material/paint");
    uploader.before_upload = [](std::string_view name) {
        return name.contains("paint") ? fail("gpu.full", "full") : Result<>();
    };
    assets.put_prop("door", 2);
    settle();
    EXPECT_TRUE(failed_with(outcome(paint), "gpu.full"));
    EXPECT_EQ(texel_of(*paint->textures[0]), 1);
    uploader.before_upload = nullptr;
    server.reload(paint);
    settle();
    EXPECT_EQ(texel_of(*paint->textures[0]), 2);
    EXPECT_EQ(uploader.live(), 2);
}

TEST_F(Reload, FailedHandlesRecover) {
    assets.put(AssetKind::texture, "door#texture/wood", text_bytes("broken"));
    settle();
    const Handle<Model> door = server.load<Model>("door");
    const Handle<Raw> late = server.load<Raw>("late");
    settle();
    EXPECT_EQ(door.state(), State::failed);
    EXPECT_EQ(late.id(), AssetId{});

    assets.put_prop("door", 2);
    assets.source->put(AssetKind::raw, "late", text_bytes("here"), {}, AssetId{77});
    settle();
    EXPECT_EQ(texel_of(*door.get()), 2);
    EXPECT_EQ(late.state(), State::ready);
    EXPECT_EQ(server.load<Raw>(AssetId{77}), late);
}

TEST_F(Reload, AHandleFollowsAMoveAndOutlivesADeletion) {
    assets.put(AssetKind::raw, "old", text_bytes("same"));
    const Handle<Raw> raw = ready<Raw>("old");
    assets.source->remove("old");
    assets.source->put(AssetKind::raw, "new", text_bytes("same"), {}, id_of("old"));
    settle();
    EXPECT_EQ(raw.name(), "new");
    EXPECT_EQ(server.load<Raw>("new"), raw);
    EXPECT_TRUE(failed_with(server.wait(server.load<Raw>("old")), codes::asset_not_found));
    EXPECT_EQ(gate->reads().size(), 1);

    assets.source->remove("new");
    settle();
    EXPECT_EQ(as_text(raw->data), "same");
    EXPECT_TRUE(failed_with(outcome(raw), codes::asset_not_found, "new"));
}

TEST_F(Reload, APartThatItsModelDroppedGoesQuietly) {
    const Handle<Model> door = ready<Model>("door");
    assets.source->remove("door#texture/wood");
    assets.put("door#material/paint", testing::material_with({}));
    settle();
    EXPECT_EQ(take_events(), (Lines{"manifest_changed", "reloaded door#material/paint", "rebound door"}));
    EXPECT_EQ(uploader.live(), 2);
}

TEST_F(Reload, OneOfTwoEqualTexturesChangesAlone) {
    assets.put_prop("wall", 1);
    const Handle<Model> door = ready<Model>("door");
    const Handle<Model> wall = ready<Model>("wall");
    assets.put_prop("wall", 2);
    settle();
    EXPECT_EQ(texel_of(*door.get()), 1);
    EXPECT_EQ(texel_of(*wall.get()), 2);
}

TEST_F(Reload, TheNewestOfTwoVersionsInFlightWins) {
    reopen({.executor = pool.get()});
    const Handle<Texture> wood = ready<Texture>("door#texture/wood");
    assets.source->remove("door#texture/wood");
    assets.source->put(AssetKind::texture, "slow", texture_bytes(2), {}, wood.id());
    gate->close("slow");
    must(server.poll());
    gate->wait_for_read("slow");
    assets.source->remove("slow");
    assets.source->put(AssetKind::texture, "fast", texture_bytes(3), {}, wood.id());
    settle();
    EXPECT_EQ(texel_of(*wood.get()), 3);
    gate->open("slow");
    while (server.memory_use().bytes > texture_bytes(3).size()) server.update();
    EXPECT_EQ(texel_of(*wood.get()), 3);
}

TEST_F(Reload, ByHandleUploadsAgainAndSubscribersMayComeAndGo) {
    const Handle<Texture> wood = ready<Texture>("door#texture/wood");
    int heard = 0;
    Subscription once;
    once = server.subscribe([&](const Event&) {
        ++heard;
        EXPECT_TRUE(failed_with(server.wait(server.load<Raw>("absent")), codes::asset_still_loading));
        once = {};
    });
    for (int round = 0; round < 2; ++round) {
        server.reload(wood);
        settle();
    }
    EXPECT_EQ(heard, 1);
    EXPECT_EQ(uploader.take_log(), (Lines{"texture 2", "free 1", "texture 3", "free 2"}));
}

class OnDisk : public ServerFixture {
protected:
    OnDisk() {
        assets.publish(folder.path());
        reopen({.source = folder_source(folder.path())});
    }

    testing::TempFolder folder;
};

TEST_F(OnDisk, AWatchedFolderReloadsByItself) {
    reopen({.source = folder_source(folder.path()), .executor = pool.get(), .watch_interval = 1ms});
    const Handle<Model> door = ready<Model>("door");
    std::filesystem::remove_all(folder.path());
    // Large enough to be mapped.
    assets.put(AssetKind::texture, "door#texture/wood", texture_bytes(2, 512));
    assets.publish(folder.path());
    while (texel_of(*door.get()) != 2) {
        server.update();
        std::this_thread::yield();
    }
    EXPECT_FALSE(door.error());
}

TEST_F(OnDisk, HalfAManifestLeavesTheLastGoodOne) {
    const std::string whole = folder.read(format::manifest_file_name);
    folder.write(format::manifest_file_name, whole.substr(0, whole.size() / 2));
    EXPECT_TRUE(failed_with(server.poll(), codes::format_damaged, "manifest.gman"));
    EXPECT_FALSE(must(server.poll()));
    server.update();
    EXPECT_EQ(take_events(), Lines{"manifest_failed"});
    EXPECT_EQ(texel_of(*ready<Model>("door").get()), 1);
    folder.write(format::manifest_file_name, whole);
    EXPECT_TRUE(must(server.poll()));
}

TEST_F(OnDisk, HalfAFileLeavesTheLastGoodVersionUntilTheRestComes) {
    const Handle<Model> door = ready<Model>("door");
    assets.put_prop("door", 2);
    const std::string file = assets.file_of("door#texture/wood");
    folder.write(file, texture_bytes(2).span().first(50));
    assets.publish(folder.path());
    for (int round = 0; round < 3; ++round) settle();
    EXPECT_EQ(texel_of(*door.get()), 1);
    EXPECT_EQ(take_events(), (Lines{"manifest_changed", "reload_failed door#texture/wood"}));
    EXPECT_FALSE(must(server.poll()));

    folder.write(file, texture_bytes(2));
    settle();
    EXPECT_EQ(texel_of(*door.get()), 2);
}

TEST_F(OnDisk, AChangedOrMissingFileFailsAndThenRecovers) {
    folder.write(assets.file_of("door#texture/wood"), texture_bytes(66));
    const Handle<Model> door = server.load<Model>("door");
    EXPECT_TRUE(failed_with(server.wait(door), codes::asset_part_failed, ".ktx2 has changed"));
    std::filesystem::remove(folder / assets.file_of("door#texture/wood"));
    EXPECT_TRUE(failed_with(server.wait(server.load<Texture>("door#texture/wood")), codes::file_not_found, ".ktx2"));
    folder.write(assets.file_of("door#texture/wood"), texture_bytes(1));
    settle();
    EXPECT_EQ(door.state(), State::ready);
}

class Stress : public ServerFixture, public ::testing::WithParamInterface<std::uint64_t> {
protected:
    static constexpr std::uint32_t props = 6;

    static std::string any_prop(testing::Random& random) { return formatted("prop{}", random.below(props)); }

    /// Loads, copies, releases, cancels, reloads and registers.
    void play(std::uint64_t seed) {
        testing::Random random(seed);
        std::array<AnyHandle, 3> held;
        AnyWeakHandle remembered;
        for (int step = 0; step < 3000; ++step) {
            AnyHandle& handle = held[random.below(held.size())];
            const std::string prop = any_prop(random);
            const auto priority = static_cast<Priority>(random.below(3));
            switch (random.below(9)) {
                case 0:
                    handle = server.load<Model>(prop, priority);
                    break;
                case 1:
                    handle = server.load<Texture>(prop + "#texture/wood", priority);
                    break;
                case 2:
                    handle = server.load<Mesh>(id_of(prop + "#mesh/cube"), priority);
                    break;
                case 3:
                    handle = must(server.add(Material{.data = testing::material_with(id_of(prop + "#texture/wood"))}));
                    break;
                case 4:
                    handle = held[0];
                    break;
                case 5:
                    server.reload(handle);
                    break;
                case 6:
                    handle = server.lock(std::exchange(remembered, handle.weak()));
                    break;
                case 7:
                    EXPECT_EQ(handle.count() > 0, handle.state() != State::none) << handle.name();
                    break;
                default:
                    handle = {};
            }
            if (step % 8 == 0) std::this_thread::yield();
        }
    }

    /// What a cook might publish, sound or not.
    void edit(testing::Random& random) {
        const std::string prop = any_prop(random);
        switch (random.below(6)) {
            case 0:
                assets.put(AssetKind::texture, prop + "#texture/wood", text_bytes("broken"));
                break;
            case 1:
                assets.source->remove(prop + "#mesh/cube");
                break;
            case 2:
                assets.put(AssetKind::model, prop, text_bytes("broken"));
                break;
            default:
                assets.put_prop(prop, static_cast<std::uint8_t>(random.below(3)), 1 + random.below(2));
        }
    }

    void expect_whole(const Model& model) {
        const ModelMesh& mesh = model.meshes[0];
        ASSERT_EQ(mesh.mesh->data.primitives().size(), mesh.all_materials.size());
        EXPECT_TRUE(uploader.is_live(mesh.mesh->resource));
        EXPECT_TRUE(uploader.is_live(mesh.materials()[0]->resource));
        EXPECT_TRUE(uploader.is_live(mesh.materials()[0]->textures[0]->resource));
    }
};

TEST_P(Stress, EveryModelIsWholeAtAllTimesAndEndsUpToDate) {
    const std::uint64_t seed = GetParam();
    reopen({.source = assets.source,
            .executor = pool.get(),
            .memory_budget_bytes = seed % 2 * 4000,
            .watch_interval = 1ms});
    testing::Random random(seed);
    std::array<Handle<Model>, props / 2> watched;
    for (std::size_t index = 0; index < watched.size(); ++index) {
        watched[index] = server.load<Model>(formatted("prop{}", index));
    }

    std::atomic<int> playing = 3;
    std::vector<std::jthread> players(playing);
    for (std::jthread& player : players) {
        player = std::jthread([&, own_seed = random.bits()] {
            play(own_seed);
            --playing;
        });
    }
    while (playing > 0) {
        if (random.below(4) == 0) edit(random);
        server.update(random.below(2) == 0 ? 0ns : no_time_limit);
        for (const Handle<Model>& model : watched) {
            if (model.get()) expect_whole(*model.get());
        }
        std::this_thread::yield();
    }
    players.clear();

    for (std::uint32_t index = 0; index < props; ++index) assets.put_prop(formatted("prop{}", index), 100, 3);
    settle();
    for (const Handle<Model>& model : watched) {
        must(outcome(model));
        EXPECT_EQ(texel_of(*model.get()), 100);
        EXPECT_EQ(model->meshes[0].materials().size(), 3);
        EXPECT_EQ(model.count(), 1);
    }
    watched = {};
    settle();
    EXPECT_TRUE(seed % 2 == 1 || (server.memory_use().assets == 0 && uploader.live() == 0));
}

INSTANTIATE_TEST_SUITE_P(Seeds, Stress, ::testing::Range<std::uint64_t>(0, 6));

}  // namespace
}  // namespace galley::runtime
