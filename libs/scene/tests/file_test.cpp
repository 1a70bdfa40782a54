// Scene files: their text, their cooked form, and that saving loses nothing.
#include <bit>

#include "fixtures.hpp"
#include "galley/scene/check.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/random.hpp"

namespace galley::scene::tests {
namespace {

/// Does what an editor's user might.
void edit_at_random(Game& game, testing::Random& random) {
    const std::vector<Entity> all = game.scene.subtree();
    const auto any = [&] { return all.empty() || random.below(8) == 0 ? entt::null : all[random.below(all.size())]; };
    const auto real = [&] { return std::bit_cast<float>(static_cast<std::uint32_t>(random.bits())); };
    const Entity entity = any();
    const EntityOptions options{.name = std::array{"", "Tür \"1\"\n", "\\\x01"}[random.below(3)],
                                .parent = any(),
                                .id = EntityId::from_bits(random.bits())};
    switch (entity == entt::null ? random.below(2) : random.below(10)) {
        case 0:
            must(game.scene.create(options));
            break;
        case 1:
            must(game.scene.instantiate(random.below(2) == 0 ? game.server.load(AssetKind::model, "hero")
                                                             : game.server.load(AssetKind::scene, "outer"),
                                        game.said, options));
            break;
        case 2:
            game.registry.replace<Transform>(entity, Transform{.translation = {real(), real(), random.real()}});
            break;
        case 3:
            game.registry.emplace_or_replace<Door>(
                entity,
                Door{.sign = game.server.load<runtime::Texture>(random.below(2) == 0 ? "gone" : "hero#texture/wood"),
                     .key = any(),
                     .floor = static_cast<std::int8_t>(random.bits()),
                     .serial = random.bits(),
                     .weight = std::bit_cast<double>(random.bits()),
                     .knocks = std::vector<Knock>(random.below(3), {.delay_s = real()}),
                     .codes = std::vector<std::int32_t>(
                         random.below(20), static_cast<std::int32_t>(random.bits() >> (20 + random.below(44))))});
            break;
        case 4:
            game.registry.emplace_or_replace<MeshRenderer>(
                entity, game.server.load<runtime::Mesh>("crate#mesh/cube"),
                std::vector{must(game.library.make(InlineMaterial{.parameters = {.ior = random.real()}})), {}});
            break;
        case 5:
            game.registry.remove<MeshRenderer, Door, Name>(entity);
            break;
        case 6:
            game.registry.emplace_or_replace<Locked>(entity);
            break;
        case 7:
            std::ignore = game.scene.set_parent(entity, any());
            break;
        case 8:
            game.registry.emplace_or_replace<LightSource>(entity, Light{.range_m = real()});
            break;
        default:
            if (game.scene.subtree(entity).size() < 4) game.scene.destroy(entity);
    }
}

TEST_F(Scenes, SaveLoadSaveGivesIdenticalBytes) {
    put_prefab("inner", R"("m": {"instance": {"$model": "hero"}, "Door": {"key": {"$entity": "m/hip"}}})");
    put_prefab("outer", R"("i": {"instance": {"$scene": "inner"}, "overrides": {"m/body": null}},
                           "l": {"parent": "i/m/hip", "LightSource": {"range_m": 3}})");
    for (std::uint64_t seed = 0; seed < 25; ++seed) {
        Game game(assets);
        testing::Random random(seed);
        for (int edit = 0; edit < 80; ++edit) edit_at_random(game, random);
        const std::string first = game.text();
        EXPECT_EQ(must(to_json(must(parse(first)))), first) << "seed " << seed;

        // A tool that lacks the game's types loses nothing either.
        for (const bool with_own_types : {true, false}) {
            Game next(assets, with_own_types);
            std::ignore = next.load(must(parse(first)));
            ASSERT_EQ(next.text(), first) << "seed " << seed;
            ASSERT_EQ(next.scene.size(), game.scene.size());
            if (!with_own_types) continue;
            for (const auto [entity, door] : game.registry.view<Door>().each()) {
                const Door& loaded = next.get<Door>(game.scene.address(entity));
                EXPECT_TRUE(loaded.serial == door.serial && loaded.floor == door.floor && loaded.codes == door.codes);
                EXPECT_TRUE(loaded.weight == door.weight || std::isnan(door.weight));
                EXPECT_EQ(next.scene.address(loaded.key), game.scene.address(door.key));
            }
        }
    }
}

/// These two files are never written again: every later release must open them.
TEST_F(Scenes, FilesOfVersionOneStillOpen) {
    const std::filesystem::path folder = GALLEY_FIXTURES;
    for (const format::Scene& file : {must(read_scene_file(folder / "version1.gscene")),
                                      must(format::Scene::open(must(read_file(folder / "version1.gscn"))))}) {
        Game game(assets);
        must(game.load(file));
        game.follow();
        EXPECT_EQ(game.get<Camera>("eye"), (Camera{.projection = Projection::orthographic, .far_m = 500}));
        EXPECT_EQ(game.get<LightSource>("hat").light, (Light{.kind = LightKind::spot, .range_m = 8}));
        EXPECT_EQ(game.get<Hierarchy>("hat").parent, game.scene.find("hero/hip/head"));
        EXPECT_EQ(game.get<WorldTransform>("hat").matrix[0], glm::vec4(-1, 0, 0, 0));
        EXPECT_EQ(game.get<MeshRenderer>("hat").materials[0]->data.parameters.roughness, 0.25f);
        EXPECT_FALSE(game.get<MeshRenderer>("hero/body").visible);
        EXPECT_TRUE(game.has_said(codes::unknown, "Hinge"));
        EXPECT_EQ(game.text(), as_text(must(read_file(folder / "version1.gscene"))));
    }
}

/// Nor are these: a scene and a prefab, and the pack that release 0.2.0 made of them with their model.
TEST_F(Scenes, FilesOfRelease020OpenWhole) {
    const std::filesystem::path folder = std::filesystem::path(GALLEY_FIXTURES) / "0.2.0";
    runtime::Server server = must(runtime::Server::open({.source = runtime::pack_source(folder / "game.gpak")}));
    Library library(server);
    Scene scene(library);
    Diagnostics said;
    for (const char* name : {"Lamp.gprefab", "Hall.gscene"}) {
        const SharedBytes text = must(read_file(folder / name));
        must(scene.load(must(parse(as_text(text))), said));
        EXPECT_EQ(must(to_json(must(scene.save()))), as_text(text));
        must(scene.load(name, said));
        EXPECT_EQ(must(to_json(must(scene.save()))), as_text(text));
    }
    EXPECT_TRUE(said.empty());
    scene.update(0, said);
    const entt::registry& registry = scene.registry();
    EXPECT_EQ(scene.size(), 8);
    EXPECT_EQ(scene.find("right/bulb"), Entity(entt::null));
    EXPECT_EQ(registry.get<LightSource>(scene.find("left/bulb")).light, (Light{.intensity = 5, .range_m = 6}));
    EXPECT_EQ(registry.get<WorldTransform>(scene.find("left/bulb")).matrix[3], glm::vec4(-2, 1.5f, 0, 1));
    const auto& shade = registry.get<MeshRenderer>(scene.find("left/body/Shade"));
    EXPECT_FALSE(shade.casts_shadow);
    EXPECT_EQ(shade.mesh->data.primitives()[0].vertex_count, 3);
    EXPECT_EQ(registry.get<MeshRenderer>(scene.find("floor")).materials[0]->data.parameters.roughness, 0.5f);
}

TEST_F(Scenes, ADamagedCookedSceneIsRefusedOrLoadsSafely) {
    const SharedBytes whole = must(read_file(std::filesystem::path(GALLEY_FIXTURES) / "version1.gscn"));
    Game game(assets);
    for (std::size_t at = 0; at < whole.size(); ++at) {
        EXPECT_FALSE(format::Scene::open(whole.slice(0, at)));
        Bytes bytes(whole.begin(), whole.end());
        bytes[at] ^= std::byte{1} << (at % 3);
        const Result<format::Scene> file = format::Scene::open(SharedBytes(std::move(bytes)));
        if (!file) continue;
        std::ignore = to_json(*file);
        std::ignore = game.load(*file);
        EXPECT_TRUE(game.scene.snapshot());
    }
}

TEST(Files, ASaveReplacesTheFileWholeOrNotAtAll) {
    const testing::TempFolder folder;
    const testing::CookedAssets assets;
    Game game(assets);
    const Entity entity = must(game.scene.create({.name = "Good"}));
    must(write_scene_file(folder / "a.gscene", must(game.scene.save())));
    const std::string good = folder.read("a.gscene");
    game.registry.replace<Name>(entity, "Caf\xe9");
    EXPECT_TRUE(failed_with(write_scene_file(folder / "a.gscene", must(game.scene.save())), codes::unsavable, "Caf"));
    EXPECT_EQ(folder.read("a.gscene"), good);
}

TEST(Files, ASaveGoesThroughALink) {
    const testing::TempFolder folder;
    folder.write("shared/a.gscene", "");
    std::filesystem::create_symlink("shared/a.gscene", folder / "a.gscene");
    must(write_scene_file(folder / "a.gscene", file_of(R"("lamp": {})")));
    EXPECT_TRUE(std::filesystem::is_symlink(folder / "a.gscene"));
    EXPECT_TRUE(folder.read("shared/a.gscene").contains("lamp"));
}

TEST(Files, HoweverTheyAreSavedTheyGiveTheCleanResult) {
    const format::Scene clean =
        file_of(R"("a": {"X": {"m": {"$mesh": "é"}, "n": 100, "v": [0, 0.5, 2]}}, "b": {"parent": "a"})");
    const format::Scene other = must(parse(
        "\xef\xbb\xbf{\r\n\t\"entities\": {\"b\": {\"parent\": \"a\"},\r\n\"a\": {\"X\": {\"v\": [-0.0, 5E-1, 2.000],"
        "\"n\": 1e2, \"m\": {\"$mesh\": \"e\\u0301\"}}}},\r\n\"version\": 1.0}\r\n"));
    EXPECT_TRUE(std::ranges::equal(clean.bytes(), other.bytes()));
}

TEST(Files, BadOnesGetAnErrorThatNamesTheCause) {
    const auto with = [](std::string_view entities) {
        return formatted(R"({{"version": 1, "entities": {{{}}}}})", entities);
    };
    const std::vector<std::array<std::string, 3>> cases = {
        {"", "scene.invalid", "empty"},
        {"\xff\xfe{", "scene.invalid", "UTF-16"},
        {"version https://git-lfs.github.com/spec/v1\n", "scene.invalid", "LFS"},
        {"{\n<<<<<<< HEAD\n", "scene.invalid", "merge conflict"},
        {"{\n\"version\": 1,\n}", "scene.invalid", "line 3"},
        {"[1, 2]", "scene.invalid", "version"},
        {R"({"version": 2, "later": 0})", "scene.too-new", "version 2"},
        {R"({"version": 1, "entites": {}})", "scene.invalid", "'entites'"},
        {R"({"version": 1, "assets": {"meshes": {}}})", "scene.invalid", "'meshes'"},
        {R"({"version": 1, "assets": {"mesh": {"a": {"id": 5}}}})", "scene.invalid", "mesh 'a'"},
        {std::string(100'000, '['), "scene.too-large", "nested"},
        {with(R"("Big": {})"), "scene.invalid", "'Big' is no entity id"},
        {with(R"("a": {}, "a": {})"), "scene.invalid", "two entities"},
        {with(R"("a": {"X": {"n": 1, "n": 2}})"), "scene.invalid", "entity 'a': X: 'n' is in it twice"},
        {with(R"("a": {"transform": {}})"), "scene.invalid", "capital"},
        {with(R"("a": {"X": {"m": {"$mseh": "b"}}})"), "scene.invalid", "'$mseh'"},
        {with(R"("a": {"instance": "b.glb"})"), "scene.invalid", "$model"},
        {with(R"("a": {"overrides": {}})"), "scene.invalid", "no 'instance'"},
        {with(R"("a": {"parent": "b"}, "b": {"parent": "a"})"), "scene.cycle", "'a'"},
    };
    for (const auto& [text, code, part] : cases) {
        EXPECT_TRUE(failed_with(parse(text), code, part)) << text.substr(0, 80);
    }
}

TEST(Files, CheckingFindsWhatNoGameCouldLoad) {
    const std::vector<std::array<std::string, 4>> cases = {
        {R"("a": {"Transform": {"translation": [1, 2], "scale": 1}})", "", "scene.wrong-type",
         "entity 'a': Transform.scale: it must be a list of 3 numbers (and 1 more)"},
        {R"("a": {"MeshRenderer": {"mesh": {"$texture": "b"}}})", "", "scene.wrong-type", "MeshRenderer.mesh"},
        {R"("a": {"instance": {"$model": "m"}, "overrides": {"Lid": {"Camera": {"projection": "fish"}}}})", "",
         "scene.wrong-type", "entity 'a/Lid': Camera.projection"},
        {"", R"("mesh": {"m": {"sphere": {"radius_m": 0}}})", "scene.bad-recipe", "mesh 'm': its size"},
        {"", R"("mesh": {"m": {"inline": {}}})", "scene.bad-recipe", "makes a material"},
        {"", R"("material": {"m": {"inline": {"colour": 1}}})", "scene.unknown", "material 'm': colour"},
    };
    Diagnostics said;
    for (const auto& [entities, block, code, part] : cases) {
        EXPECT_TRUE(failed_with(check(file_of(entities, block), said), code, part));
    }
    must(check(must(read_scene_file(std::filesystem::path(GALLEY_FIXTURES) / "version1.gscene")), said));
    must(check(file_of(R"("a": {"Door": {"key": 1}, "Skeleton": {"joints": [{"$entity": "b/Hip"}]}})",
                       R"("texture": {"t": {"grey": {"value": "any"}}})"),
               said));
    EXPECT_TRUE(said.empty());

    must(check(file_of(R"("a": {"Transform": {"position": 1}}, "b": {"Transform": {"position": 2}})"), said));
    ASSERT_EQ(said.size(), 1);
    EXPECT_EQ(said[0].severity, Severity::warning);
    EXPECT_EQ(said[0].message,
              "entity 'a': Transform.position: there is no such field, only translation, rotation, scale");
}

TEST(Files, CheckingWarnsOfACameraThatCanShowNothing) {
    Diagnostics said;
    must(check(file_of(R"("a": {"Camera": {"vertical_fov_rad": 60}}, "b": {"Camera": {"far_m": 9}})"), said));
    ASSERT_EQ(said.size(), 1);
    EXPECT_EQ(said[0].severity, Severity::warning);
    EXPECT_TRUE(said[0].message.starts_with("entity 'a': Camera.vertical_fov_rad is 60, but")) << said[0].message;
}

TEST(Files, AVeryDeepHierarchyNeedsNoStack) {
    std::string entities = R"("0": {})";
    for (int id = 1; id < 100'000; ++id) entities += formatted(R"(, "{}": {{"parent": "{}"}})", id, id - 1);
    const testing::CookedAssets assets;
    Game game(assets);
    must(game.load(file_of(entities)));
    game.follow();
    EXPECT_EQ(must(game.scene.save()).entities().size(), 100'000);
    game.scene.destroy(game.scene.find("1"));
    EXPECT_EQ(game.scene.size(), 1);
}

}  // namespace
}  // namespace galley::scene::tests
