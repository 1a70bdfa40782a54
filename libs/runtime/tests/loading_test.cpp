// Handles, loading, the memory budget, assets made in code and shutdown.
#include <stdexcept>

#include "fixture.hpp"
#include "galley/format/codes.hpp"

namespace galley::runtime {
namespace {

using namespace std::chrono_literals;
using testing::failed_with;
using testing::id_of;
using testing::must;
using testing::text_bytes;
using testing::texture_bytes;

class Handles : public ServerFixture {};
class Loading : public ServerFixture {};
class Budget : public ServerFixture {};
class MadeInCode : public ServerFixture {};
class Shutdown : public ServerFixture {};

TEST_F(Handles, NullIsZeroAndResolvesToNothing) {
    const Handle<Mesh> null;
    const Handle<Model> other = ready<Model>("door");
    EXPECT_EQ(null.weak().bits, 0);
    EXPECT_EQ(null.state(), State::none);
    EXPECT_EQ(null.get(), nullptr);
    EXPECT_EQ(null.count(), 0);
    EXPECT_EQ(server.get(WeakHandle<Model>{}), nullptr);
    EXPECT_FALSE(server.lock(WeakHandle<Model>{}));
    EXPECT_TRUE(failed_with(server.wait(null), codes::asset_no_handle));
    EXPECT_FALSE(Handle<Mesh>(other));
}

TEST_F(Handles, GiveIdNameAndCount) {
    const Handle<Model> door = ready<Model>("door");
    EXPECT_EQ(door.id(), id_of("door"));
    EXPECT_EQ(door.count(), 1);
    {
        const Handle<Model> again = server.load<Model>(id_of("door"));
        const Handle<Model> locked = server.lock(door.weak());
        EXPECT_EQ(again, door);
        EXPECT_EQ(locked.name(), "door");
        EXPECT_EQ(door.count(), 3);
    }
    EXPECT_EQ(door.count(), 1);
    EXPECT_EQ(server.load<Mesh>("door#mesh/cube").count(), 2);
}

TEST_F(Handles, AStaleOneNeverResolvesAndSlotsAreReused) {
    assets.put_prop("wall", 2);
    const WeakHandle<Model> stale = ready<Model>("door").weak();
    for (int round = 0; round < 50; ++round) {
        server.update(no_time_limit);
        const Handle<Model> model = ready<Model>(round % 2 == 0 ? "wall" : "door");
        EXPECT_EQ(server.get(model.weak()), model.get());
        EXPECT_EQ(server.get(WeakHandle<Mesh>{model.weak()}), nullptr);
        EXPECT_EQ(server.get(stale), nullptr);
        EXPECT_FALSE(server.lock(stale));
    }
    EXPECT_EQ(server.memory_use().slots, 4);
    EXPECT_EQ(server.get(WeakHandle<Model>{{stale.bits | 0xffffff}}), nullptr);
}

TEST_F(Handles, CanBeCountedByHand) {
    AnyWeakHandle weak;
    {
        const Handle<Model> door = ready<Model>("door");
        weak = door.weak();
        EXPECT_FALSE(server.release(weak));
        EXPECT_TRUE(server.retain(weak));
    }
    EXPECT_EQ(server.lock(weak).state(), State::ready);
    EXPECT_TRUE(server.release(weak));
    EXPECT_FALSE(server.retain(weak));
}

TEST_F(Loading, ABasisTextureArrivesInTheUploadersBestFormat) {
    assets.put(AssetKind::texture, "web", testing::etc1s_bytes());
    EXPECT_EQ(ready<Texture>("web")->data.layout().format, ktx::Format::rgba8_srgb);
    uploader.formats = {.astc = true, .etc2 = true};
    reopen({});
    EXPECT_EQ(ready<Texture>("web")->data.layout().format, ktx::Format::astc_4x4_srgb);
}

TEST_F(Loading, BecomesReadyOnlyInAnUpdateAndPartsFirst) {
    const Handle<Model> door = server.load<Model>("door");
    executor.run_all();
    EXPECT_EQ(door.state(), State::loading);
    EXPECT_EQ(door.get(), nullptr);
    EXPECT_EQ(uploader.live(), 0);
    server.update(no_time_limit);
    ASSERT_EQ(door.state(), State::ready);
    EXPECT_EQ(take_events(), (Lines{"loaded door#mesh/cube", "loaded door#texture/wood", "loaded door#material/paint",
                                    "loaded door"}));
    EXPECT_EQ(door->meshes[0].mesh->resource, 1);
    EXPECT_EQ(door->meshes[0].materials()[0]->resource, 3);
    EXPECT_EQ(texel_of(*door.get()), 1);
}

TEST_F(Loading, AModelWaitsForItsLastTexture) {
    reopen({.executor = pool.get()});
    gate->close("door#texture/wood");
    const Handle<Model> door = server.load<Model>("door");
    const Handle<Mesh> mesh = server.load<Mesh>("door#mesh/cube");
    gate->wait_for_read("door#texture/wood");
    must(server.wait(mesh, 1h));
    EXPECT_TRUE(failed_with(server.wait(door, 0s), codes::asset_still_loading, "door"));
    EXPECT_FALSE(server.wait_all(0s));
    EXPECT_FALSE(server.progress().idle());
    gate->open("door#texture/wood");
    must(server.wait(door));
    EXPECT_EQ(gate->reads().size(), 4);
}

TEST_F(Loading, EveryKindLoads) {
    assets.put_character("hero");
    assets.put(AssetKind::shader, "a.frag", text_bytes("void main() {}"));
    assets.put(AssetKind::scene, "a.scene", SharedBytes(must(format::write_scene({}, {}, {}))));
    assets.put(AssetKind::raw, "empty", {});
    EXPECT_EQ(ready<Model>("hero")->clips[0]->data.duration_s(), 1);
    EXPECT_TRUE(uploader.is_live(ready<Shader>("a.frag")->resource));
    EXPECT_TRUE(ready<Scene>("a.scene")->data.entities().empty());
    EXPECT_TRUE(ready<Raw>("empty")->data.empty());
}

TEST_F(Loading, BindsVariantsAndLeavesTheDefaultMaterialNull) {
    assets.put("red", testing::material_with({}, 0.5f));
    format::ModelDescription model = testing::CookedAssets::prop("door");
    model.variants = {"none", "red"};
    model.meshes.push_back(model.meshes[0]);
    model.meshes[0].variant_materials = {{AssetId{}}, {id_of("red")}};
    assets.put("door", model);
    const Handle<Model> door = ready<Model>("door");
    EXPECT_EQ(door->meshes[0].materials(0)[0], nullptr);
    EXPECT_EQ(door->meshes[0].materials(1)[0]->data.parameters.roughness, 0.5f);
    EXPECT_EQ(door->meshes[1].materials(1)[0], door->meshes[0].materials()[0]);
}

TEST_F(Loading, FiftyModelsShareEqualTexturesAndMeshes) {
    std::vector<Handle<Model>> models;
    for (int index = 0; index < 50; ++index) assets.put_prop(formatted("crate{}", index), 9);
    settle();
    for (int index = 0; index < 50; ++index) {
        models.push_back(server.load<Model>(formatted("crate{}", index)));
        // Some find the bytes on their way, and some find them uploaded.
        if (index == 25) settle();
    }
    settle();
    EXPECT_EQ(gate->reads().size(), 2 * 50 + 2);
    EXPECT_EQ(uploader.live(), 50 + 2);
    models.erase(models.begin(), models.end() - 1);
    settle();
    EXPECT_EQ(uploader.live(), 3);
    EXPECT_EQ(texel_of(*models[0].get()), 9);
}

TEST_F(Loading, MissingWrongKindAndDamagedAreFailuresWithReasons) {
    assets.put(AssetKind::mesh, "junk", text_bytes("this is no mesh at all"));
    settle();
    const Handle<Mesh> wrong = server.load<Mesh>("door");
    EXPECT_TRUE(failed_with(server.wait(wrong), codes::asset_wrong_kind, "door: its kind is model, not mesh"));
    EXPECT_EQ(wrong.state(), State::failed);
    EXPECT_EQ(ready<Model>("door").state(), State::ready);
    EXPECT_TRUE(failed_with(server.wait(server.load<Mesh>("absent")), codes::asset_not_found, "absent"));
    EXPECT_TRUE(failed_with(server.wait(server.load<Mesh>(AssetId{0xabc})), codes::asset_not_found, "abc"));
    EXPECT_TRUE(failed_with(server.wait(server.load<Mesh>("")), codes::asset_not_found));
    EXPECT_TRUE(failed_with(server.wait(server.load<Mesh>("junk")), codes::format_wrong_type, "junk"));
}

TEST_F(Loading, AModelFailsWithItsPartOrIfTheyDoNotFit) {
    assets.source->remove("door#texture/wood");
    assets.put_prop("wall", 2);
    assets.put("wall", testing::CookedAssets::prop("wall", 2));
    assets.put_character("hero");
    format::ModelDescription short_skin = ready<Model>("hero")->data.description();
    short_skin.skins[0] = {.joints = {1}, .inverse_bind_matrices = {glm::mat4(1)}};
    assets.put("short", short_skin);
    format::ModelDescription foreign_clip = testing::CookedAssets::prop("wall");
    foreign_clip.clips = short_skin.clips;
    assets.put("foreign", foreign_clip);
    settle();
    EXPECT_TRUE(failed_with(server.wait(server.load<Model>("door")), codes::asset_part_failed, "no such asset"));
    EXPECT_TRUE(failed_with(server.wait(server.load<Model>("wall")), codes::asset_mismatch, "primitives"));
    EXPECT_TRUE(failed_with(server.wait(server.load<Model>("short")), codes::asset_mismatch, "2 joints"));
    EXPECT_TRUE(failed_with(server.wait(server.load<Model>("foreign")), codes::asset_mismatch, "3 nodes"));
}

TEST_F(Loading, AFailedLoadCanBeRetried) {
    uploader.before_upload = [](std::string_view name) -> Result<> {
        if (name.contains("texture")) throw std::runtime_error("the GPU is full");
        return {};
    };
    const Handle<Model> door = server.load<Model>("door");
    EXPECT_TRUE(failed_with(server.wait(door), codes::asset_part_failed, "the GPU is full"));
    EXPECT_EQ(server.progress().failed, 3);
    uploader.before_upload = nullptr;
    EXPECT_EQ(server.load<Model>("door"), door);
    EXPECT_EQ(door.state(), State::loading);
    must(server.wait(door));
    EXPECT_FALSE(door.error());
}

TEST_F(Loading, UrgentAssetsAndTheirPartsGoFirst) {
    for (const char* name : {"a", "b", "c"}) assets.put(AssetKind::raw, name, text_bytes(name));
    settle();
    take_events();
    const std::array<AnyHandle, 5> handles = {server.load<Raw>("a", Priority::low),
                                              server.load<Model>("door", Priority::low), server.load<Raw>("b"),
                                              server.load<Raw>("c"), server.load<Model>("door", Priority::high)};
    executor.run_all();
    const Lines reads = gate->reads();
    EXPECT_EQ(Lines(reads.begin() + 4, reads.end()), (Lines{"b", "c", "a"}));
    server.update(no_time_limit);
    EXPECT_EQ(Lines(events.begin() + 3, events.end()), (Lines{"loaded door", "loaded b", "loaded c", "loaded a"}));
}

TEST_F(Loading, ReleasingTheLastHandleCancelsAtAnyStep) {
    for (std::size_t steps = 0; steps <= 4; ++steps) {
        const std::size_t before = gate->reads().size();
        {
            const Handle<Model> door = server.load<Model>("door");
            for (std::size_t step = 0; step < steps; ++step) executor.run_one();
        }
        executor.run_all();
        server.update(no_time_limit);
        EXPECT_EQ(gate->reads().size() - before, steps);
        EXPECT_TRUE(server.progress().idle());
        EXPECT_EQ(server.memory_use().assets + server.memory_use().bytes, 0);
    }
    EXPECT_EQ(uploader.take_log(), Lines{});
}

TEST_F(Loading, AnUploaderMayReleaseWhatItIsUploading) {
    Handle<Texture> texture = server.load<Texture>("door#texture/wood");
    uploader.before_upload = [&](std::string_view) {
        texture = {};
        return Result<>();
    };
    settle();
    EXPECT_EQ(uploader.take_log(), (Lines{"texture 1", "free 1"}));
}

TEST_F(Loading, AnUpdateWithNoTimeFinishesOneLoadAndProgressFollows) {
    const Handle<Model> door = server.load<Model>("door");
    executor.run_all();
    for (std::size_t done = 0; done < 4; ++done) {
        EXPECT_EQ(server.progress().done, done);
        EXPECT_EQ(server.progress().total, 4);
        server.update(0s);
    }
    EXPECT_EQ(door.state(), State::ready);
    EXPECT_EQ(server.progress().done_bytes, server.progress().total_bytes);
    EXPECT_EQ(server.progress().done_bytes, server.memory_use().bytes);
}

TEST_F(Loading, AnExecutorMayRunJobsAtOnce) {
    struct Inline : Executor {
        void submit(Job job) override { job(); }
    } at_once;
    reopen({.executor = &at_once});
    EXPECT_EQ(texel_of(*ready<Model>("door").get()), 1);
    server.shutdown();
}

TEST_F(Budget, KeepsReleasedAssetsUntilRoomIsNeeded) {
    for (const char* name : {"a", "b", "c", "d"}) {
        assets.put(AssetKind::raw, name, text_bytes(std::string(100, name[0])));
    }
    reopen({.memory_budget_bytes = 300});
    for (const char* name : {"a", "b", "c", "a", "d"}) ready<Raw>(name);
    server.update();
    EXPECT_EQ(gate->reads(), (Lines{"a", "b", "c", "d"}));
    EXPECT_EQ(server.memory_use().cached, 3);
    EXPECT_EQ(server.load<Raw>("a").state(), State::ready);
    EXPECT_EQ(server.load<Raw>("b").state(), State::loading);
}

TEST_F(Budget, NeverFreesWhatIsHeld) {
    reopen({.memory_budget_bytes = 1});
    Handle<Model> door = ready<Model>("door");
    settle();
    EXPECT_EQ(uploader.live(), 3);
    door = {};
    settle();
    EXPECT_EQ(uploader.live(), 0);
}

TEST_F(Budget, AKeptAssetIsNeverStale) {
    reopen({.memory_budget_bytes = 1 << 20});
    assets.put(AssetKind::raw, "a", text_bytes("old"));
    ready<Model>("door");
    ready<Raw>("a");
    assets.put_prop("door", 2);
    assets.put(AssetKind::raw, "a", text_bytes("new"));
    settle();
    EXPECT_EQ(texel_of(*ready<Model>("door").get()), 2);
    EXPECT_EQ(as_text(ready<Raw>("a")->data), "new");
}

Texture made_texture(std::uint8_t value) {
    return {.data = must(ktx::Texture::read(texture_bytes(value)))};
}

TEST_F(MadeInCode, GetsTheSameHandlesAndCanBeAPart) {
    const Handle<Mesh> ball =
        must(server.add(Mesh{.data = must(format::Mesh::open(testing::mesh_bytes(geometry::uv_sphere())))}, "ball"));
    Handle<Texture> texture = must(server.add(made_texture(7)));
    const Handle<Material> paint = must(server.add(Material{.data = testing::material_with(texture.id())}));
    EXPECT_NE(texture.id(), paint.id());
    texture = {};
    settle();
    EXPECT_EQ(server.load<Mesh>("ball"), ball);
    EXPECT_EQ(server.load<Material>(paint.id()), paint);
    EXPECT_TRUE(uploader.is_live(ball->resource));
    EXPECT_EQ(texel_of(*paint->textures[0]), 7);
    EXPECT_TRUE(failed_with(server.wait(server.load<Texture>("ball")), codes::asset_wrong_kind));
}

TEST_F(MadeInCode, ANameIsItsOwnWhileItIsHeld) {
    EXPECT_TRUE(failed_with(server.add(Raw{}, "door"), codes::asset_name_taken, "door"));
    const Handle<Raw> early = server.load<Raw>("notes");
    settle();
    {
        const Handle<Raw> notes = must(server.add(Raw{.data = text_bytes("hi")}, "notes"));
        const Handle<Raw> other = must(server.add(Raw{}, "other"));
        EXPECT_EQ(notes, early);
        EXPECT_TRUE(failed_with(server.add(made_texture(1), "other"), codes::asset_name_taken));
    }
    EXPECT_TRUE(server.add(made_texture(1), "other"));
    settle();
    EXPECT_EQ(as_text(early->data), "hi");
}

TEST_F(MadeInCode, ReplacingRebindsDependants) {
    const Handle<Texture> texture = must(server.add(made_texture(7)));
    const Handle<Material> paint = must(server.add(Material{.data = testing::material_with(texture.id())}));
    settle();
    must(server.replace(texture, made_texture(8)));
    EXPECT_EQ(texel_of(*paint->textures[0]), 7);
    settle();
    EXPECT_EQ(texel_of(*paint->textures[0]), 8);
    EXPECT_EQ(uploader.live(), 2);
    EXPECT_TRUE(failed_with(server.replace(texture, Raw{}), codes::asset_wrong_kind));
    EXPECT_TRUE(failed_with(server.replace(ready<Texture>("door#texture/wood"), made_texture(1)),
                            codes::asset_not_replaceable));
}

TEST_F(Shutdown, FreesEverythingAndNamesLeaks) {
    const Handle<Model> leaked = ready<Model>("door");
    const std::vector<Handle<Model>> copies(2, leaked);
    const Handle<Raw> unread = server.load<Raw>("absent");
    const std::vector<Leak> leaks = server.shutdown();
    ASSERT_EQ(leaks.size(), 2);
    EXPECT_EQ(std::tie(leaks[0].name, leaks[0].handles, leaks[1].name), std::tuple("door", 3u, "absent"));
    EXPECT_EQ(uploader.live(), 0);
    EXPECT_FALSE(server.load<Model>("door"));
    executor.run_all();
    server.update();

    server = must(Server::open({}));
    EXPECT_EQ(leaked.state(), State::none);
    EXPECT_EQ(leaked.get(), nullptr);
    EXPECT_TRUE(failed_with(server.wait(leaked), codes::asset_no_handle));
}

TEST_F(Shutdown, WaitsForAReadThatHasBegun) {
    reopen({.executor = pool.get()});
    gate->close("door");
    Handle<Model> door = server.load<Model>("door");
    gate->wait_for_read("door");
    door = {};
    std::atomic<bool> opened = false;
    const std::jthread opener([&] {
        // `load` gives null from the moment that the shutdown begins.
        while (server.load<Raw>("absent")) std::this_thread::yield();
        opened = true;
        gate->open("door");
    });
    server.shutdown();
    EXPECT_TRUE(opened);
    EXPECT_EQ(gate->reads(), Lines{"door"});
}

}  // namespace
}  // namespace galley::runtime
