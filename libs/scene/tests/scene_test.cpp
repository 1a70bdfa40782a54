// Scenes in memory: entities, instances, assets and snapshots.
#include <set>

#include "fixtures.hpp"
#include "galley/runtime/codes.hpp"

namespace galley::scene::tests {
namespace {

TEST_F(Scenes, OnlyWhatMovedIsReportedAsChanged) {
    Game game(assets);
    const Entity cart = must(game.scene.create({.transform = {.translation = {1, 0, 0}}}));
    const Entity wheel = must(game.scene.create({.parent = cart, .transform = {.translation = {0, 2, 0}}}));
    const Entity tree = must(game.scene.create({.name = "Tree"}));
    game.follow();
    Changes<WorldTransform> moved(game.registry);
    EXPECT_EQ(moved.entities().size(), 3);
    moved.clear();

    game.registry.patch<Transform>(cart, [](Transform& transform) { transform.translation.x = 5; });
    game.follow();
    EXPECT_TRUE(std::ranges::equal(moved.entities(), std::array{cart, wheel}));
    EXPECT_EQ(game.position(game.scene.address(wheel)), glm::vec3(5, 2, 0));

    EXPECT_TRUE(failed_with(game.scene.set_parent(cart, wheel), codes::cycle));
    must(game.scene.set_parent(wheel, tree));
    game.follow();
    EXPECT_EQ(game.position(game.scene.address(wheel)), glm::vec3(0, 2, 0));
    game.registry.destroy(tree);
    game.follow();
    EXPECT_EQ(game.scene.subtree(), std::vector{cart});
    EXPECT_EQ(game.scene.size(), 1);
}

TEST_F(Scenes, AComponentHoldsItsAssetsAndNothingElseDoes) {
    Game game(assets);
    must(game.load(file_of(R"("a": {"Door": {"sign": {"$texture": "crate#texture/wood"}, "odd": 1,
                                             "knocks": [{"sound": {"$raw": "knock.wav"}}]}})")));
    std::vector<std::string> names;
    game.scene.for_each_reference(game.scene.find("a"), [&](const auto& handle) { names.push_back(handle.name()); });
    EXPECT_EQ(names, (std::vector<std::string>{"crate#texture/wood", "knock.wav"}));
    game.registry.erase<Door>(game.scene.find("a"));
    game.server.update();
    EXPECT_EQ(game.server.memory_use().assets, 0);
    EXPECT_TRUE(failed_with(game.library.add_component<Knock>("Door"), codes::bad_registration));
    EXPECT_TRUE(failed_with(game.library.add_component<Knock>("knock"), codes::bad_registration));
}

TEST_F(Scenes, AnAnimatorPosesItsModelAndLeavesNoOverride) {
    Game game(assets);
    must(game.load(file_of(R"("h": {"instance": {"$model": "hero"}, "Transform": {"translation": [0, 3, 0]},
                                    "Animator": {"clip": {"$clip": "hero#clip/lean"}}},
                              "hat": {"parent": "h/hip/head"},
                              "lost": {"Animator": {"clip": {"$clip": "hero#clip/lean"}}})")));
    EXPECT_EQ(game.get<Skeleton>("h/body").joints,
              (std::vector{game.scene.find("h/hip"), game.scene.find("h/hip/head")}));
    game.scene.update(1.25f, game.said);
    game.scene.update(0.25f, game.said);
    EXPECT_NEAR(glm::distance(game.position("hat"), glm::vec3(1, 3, 0)), 0, 1e-3);
    EXPECT_FALSE(game.text().contains("overrides"));
    EXPECT_EQ(game.said.size(), 1);
    EXPECT_TRUE(game.has_said(codes::cannot_animate, "'lost'"));
    game.registry.erase<Animator>(game.scene.find("h"));
    game.follow();
    EXPECT_EQ(game.position("hat"), glm::vec3(0, 3, 0));
}

TEST_F(Scenes, OverridesSurviveTheModelBeingExportedAgain) {
    export_house({{.name = "Door"}, {.name = "Wall"}, {.name = "Bell", .parent = 0}});
    put_prefab("home.gprefab", R"("house": {"instance": {"$model": "house"},
                                            "overrides": {"Wall": {"MeshRenderer": {"casts_shadow": false}}}})");
    Game game(assets);
    must(game.load(
        file_of(R"("a": {"instance": {"$scene": "home.gprefab"}}, "b": {"instance": {"$scene": "home.gprefab"}})")));
    const Entity door = game.scene.find("a/house/Door");
    game.get<Transform>("a/house/Door").translation.x = 7;
    game.get<MeshRenderer>("b/house/Wall").visible = false;
    game.scene.destroy(game.scene.find("b/house/Door/Bell"));
    const std::string saved = game.text();

    // The first export happens to agree with an override, which must not end it.
    for (const float door_x : {7.0f, 1.0f}) {
        export_house({{.name = "New"},
                      {.name = "Wall"},
                      {.name = "Door", .transform = {.translation = {door_x, 0, 0}, .scale = glm::vec3(door_x)}},
                      {.name = "Bell", .parent = 2}});
        game.follow();
        EXPECT_EQ(game.scene.find("a/house/Door"), door);
        EXPECT_EQ(game.get<Transform>("a/house/Door"),
                  (Transform{.translation = {7, 0, 0}, .scale = glm::vec3(door_x)}));
        EXPECT_EQ(game.position("b/house/Door").x, door_x);
        EXPECT_TRUE(game.get<MeshRenderer>("a/house/Wall").visible && game.get<MeshRenderer>("b/house/New").visible);
        EXPECT_FALSE(game.get<MeshRenderer>("b/house/Wall").visible ||
                     game.get<MeshRenderer>("b/house/Wall").casts_shadow);
        EXPECT_EQ(game.scene.size(), 11);
        EXPECT_EQ(game.text(), saved);
    }
    EXPECT_TRUE(game.said.empty());
    game.scene.revert(door);
    EXPECT_EQ(game.get<Transform>("a/house/Door").translation.x, 1);
    EXPECT_FALSE(game.text().contains("translation"));
}

TEST_F(Scenes, WhatRefersToANodeThatHasGoneIsKeptAndReported) {
    export_house({{.name = "Door", .transform = {.translation = {4, 0, 0}}}, {.name = "Wall"}});
    Game game(assets);
    must(game.load(file_of(R"("h": {"instance": {"$model": "house"}, "overrides": {"Door": {"Locked": {}}}},
                              "mat": {"parent": "h/Door", "Door": {"key": {"$entity": "h/Door"}}})")));
    const std::string saved = game.text();
    export_house({{.name = "Wall"}});
    game.follow();
    EXPECT_TRUE(game.has_said(codes::target_gone, "no 'Door' to override"));
    EXPECT_TRUE(game.has_said(codes::target_gone, "its parent 'h/Door'"));
    EXPECT_TRUE(game.has_said(codes::target_gone, "Door.key"));
    EXPECT_TRUE(game.registry.view<Locked>().empty());
    EXPECT_EQ(game.text(), saved);

    export_house({{.name = "Wall"}, {.name = "Door", .transform = {.translation = {4, 0, 0}}}});
    game.follow();
    EXPECT_TRUE(game.registry.all_of<Locked>(game.get<Door>("mat").key));
    EXPECT_EQ(game.position("mat").x, 4);
}

TEST_F(Scenes, NodesWithAwkwardNamesHavePathsOfTheirOwn) {
    export_house({{.name = "a/b"}, {.name = "a"}, {.name = "b", .parent = 1}, {.name = "T"}, {.name = "T"}, {}});
    Game game(assets);
    const Entity root = must(game.scene.instantiate(game.server.load<runtime::Model>("house"), game.said,
                                                    {.id = must(EntityId::parse("h"))}));
    std::vector<std::string> addresses;
    for (const Entity member : game.get<Instance>("h").members) addresses.push_back(game.scene.address(member));
    EXPECT_EQ(addresses, (std::vector<std::string>{"h/a%2Fb", "h/a", "h/a/b", "h/T~1", "h/T~2", "h/cube"}));
    EXPECT_TRUE(failed_with(game.scene.set_parent(game.scene.find("h/a/b"), root), codes::bad_entity));
    EXPECT_TRUE(failed_with(game.scene.instantiate(game.server.load<runtime::Model>("absent"), game.said),
                            galley::codes::asset_not_found));
}

TEST_F(Scenes, DeepNodesHaveShortPathsAndAnswerToTheirFullOnes) {
    std::vector<Node> chain;
    std::string full = "h";
    for (std::uint32_t depth = 0; depth < 1000; ++depth) {
        chain.push_back({.name = "Link", .parent = depth == 0 ? no_index : depth - 1});
        full += "/Link";
    }
    export_house(chain);
    Game game(assets);
    const std::string instance = R"("h": {"instance": {"$model": "house"}, "overrides": {")";
    ASSERT_TRUE(game.scene.load(file_of(instance + full.substr(2) + R"(": {"name": "Tip"}}})"), game.said));
    EXPECT_TRUE(game.said.empty());
    const Entity tip = game.get<Instance>("h").members.back();
    EXPECT_EQ(game.scene.name(tip), "Tip");
    EXPECT_EQ(game.scene.find(full), tip);
    EXPECT_LT(game.scene.address(tip).size(), 1100);
    EXPECT_EQ(game.scene.find(game.scene.address(tip)), tip);
}

TEST_F(Scenes, MissingAssetsAreEachReportedSurviveASaveAndRecover) {
    const format::Scene file = file_of(
        R"("a": {"MeshRenderer": {"mesh": {"$mesh": "old.glb#mesh/Lid"}, "materials": [{"$material": "red"}]}},
           "b": {"instance": {"$model": "later"}, "overrides": {"body": {"name": "Body"}}})",
        R"("mesh": {"old.glb#mesh/Lid": {"id": "00000000000000aa"}},
           "material": {"red": {"inline": {"normal_map": {"texture": {"$texture": "bumps.png"}}}}})");
    Game game(assets);
    EXPECT_TRUE(failed_with(game.load(file), codes::incomplete, "3 more"));
    EXPECT_TRUE(game.has_said(galley::codes::asset_not_found, "mesh 'old.glb#mesh/Lid'"));
    EXPECT_TRUE(game.registry.all_of<Missing>(game.scene.find("b")));
    EXPECT_EQ(game.text(), must(to_json(file)));

    assets.put_prop("later");
    assets.put(AssetKind::texture, "bumps.png", testing::texture_bytes(1));
    assets.source->put(AssetKind::mesh, "new.glb#mesh/Lid", testing::mesh_bytes(geometry::cube()), {}, {0xaa});
    game.follow();
    EXPECT_EQ(game.get<Name>("b/body").text, "Body");
    EXPECT_TRUE(game.get<MeshRenderer>("a").mesh.get() && game.get<MeshRenderer>("a").materials[0].get());
    EXPECT_TRUE(game.text().contains(R"("mesh": {"$mesh": "new.glb#mesh/Lid"})"));
}

TEST_F(Scenes, AFieldOfTheWrongTypeIsAnErrorAndIsKept) {
    for (const std::string_view field :
         {R"("floor": 128)", R"("floor": 0.5)", R"("serial": -1)", R"("swing": "up")",
          R"("sign": {"$raw": "knock.wav"})", R"("codes": [1, "2"])", R"("motto": null)"}) {
        Game game(assets);
        EXPECT_TRUE(failed_with(game.load(file_of(formatted(R"("a": {{"Door": {{"weight": 1, {}}}}})", field))),
                                codes::incomplete, "entity 'a': Door."));
        EXPECT_TRUE(game.get<Door>("a").weight == 1 && game.get<Door>("a").codes.empty());
        EXPECT_TRUE(game.text().contains(field)) << game.text();
        EXPECT_EQ(game.scene.unread(game.scene.find("a")).size(), 1);
    }
}

TEST_F(Scenes, CreateLeavesHeldAssetsAloneAndReloadKeepsTheirHandles) {
    const auto block = [](std::string_view fields) {
        return file_of("", formatted(R"("material": {{"red": {{"inline": {{{}}}}}}})", fields));
    };
    Game game(assets);
    must(game.library.load(block(R"("roughness": 0.25, "metallic": 0)"), game.said));
    const auto red = game.server.load<runtime::Material>("red");
    must(game.library.load(block(R"("metallic": 0.0, "roughness": 25e-2)"), game.said));
    EXPECT_TRUE(game.said.empty());
    must(game.library.load(block(R"("roughness": 0.5)"), game.said));
    EXPECT_TRUE(game.has_said(codes::recipe_ignored, "'red'"));
    EXPECT_EQ(red->data.parameters, (MaterialParameters{.metallic = 0, .roughness = 0.25f}));

    must(game.library.load(block(R"("roughness": 0.5)"), game.said, LoadMode::reload));
    EXPECT_EQ(red->data.parameters, MaterialParameters{.roughness = 0.5f});
    EXPECT_FALSE(game.library.load(block(R"("metallic": 0, "roughness": "high")"), game.said, LoadMode::reload));
    EXPECT_TRUE(game.has_said(codes::wrong_type, "material 'red': roughness"));
    EXPECT_EQ(red->data.parameters, MaterialParameters{.roughness = 0.5f});
}

TEST_F(Scenes, RecipesAreMadeAfterWhatTheyNeedAndACookedFileComesFirst) {
    Game game(assets);
    must(game.load(file_of("", R"("texture": {"a": {"grey": {"value": 1, "plus": {"$texture": "b"}}},
                                              "b": {"grey": {"value": 10, "plus": {"$texture": "hero#texture/wood"}}},
                                              "hero#texture/wood": {"grey": {"value": 3}}})")));
    EXPECT_EQ(texel_of(game.server.load<runtime::Texture>("a")), 211);
    EXPECT_TRUE(game.text().contains(R"("value": 3)"));

    EXPECT_FALSE(game.load(file_of("", R"("texture": {"c": {"grey": {"plus": {"$texture": "c"}}}, "d": {"noise": {}}},
                                          "mesh": {"e": {"plane": {"cells": 4000000000}}})")));
    EXPECT_TRUE(game.has_said(codes::cycle, "'c'") && game.has_said(codes::bad_recipe, "'noise'"));
    EXPECT_TRUE(game.has_said(codes::bad_recipe, "faces"));
    EXPECT_TRUE(game.text().contains(R"("noise": {})"));
}

TEST_F(Scenes, TheAssetsBlockHasThreeScopesAndSparesHiddenAssets) {
    Game game(assets);
    must(game.load(file_of(R"("a": {"Door": {"sign": {"$texture": "crate#texture/wood"}}},
        "b": {"instance": {"$model": "crate"},
              "overrides": {"body": {"MeshRenderer": {"materials": [{"$material": "hero#material/paint"}]}}}})")));
    game.library.hold(game.server.load<runtime::Raw>("knock.wav"));
    game.library.hold(must(game.library.make(Cube{}, "box")));
    game.library.hold(must(game.library.make(Sphere{}, "gizmo")), Visibility::hidden);
    const auto names = [](const Result<format::Scene>& file) {
        std::set<std::string> all;
        for (const format::SceneAsset& asset : file->assets()) all.emplace(asset.name);
        return all;
    };
    using Names = std::set<std::string>;
    EXPECT_EQ(names(game.scene.save(std::array{game.scene.find("a")})), Names{"crate#texture/wood"});
    EXPECT_EQ(names(game.scene.save()), (Names{"crate#texture/wood", "crate", "hero#material/paint"}));
    EXPECT_EQ(names(game.scene.save(Scope::held)),
              (Names{"crate#texture/wood", "crate", "hero#material/paint", "knock.wav", "box"}));
    EXPECT_TRUE(failed_with(game.scene.save(std::array{game.scene.find("b/body")}), codes::unsavable));

    game.library.drop_unnamed(file_of("", R"("mesh": {"box": {}})"));
    ASSERT_EQ(game.library.held().size(), 1);
    EXPECT_EQ(game.library.held()[0].name(), "box");
    EXPECT_EQ(game.library.held(Visibility::hidden).size(), 1);
}

TEST_F(Scenes, AnUnnamedAssetIsEmbeddedOrTheSaveSaysWhyNot) {
    Game game(assets);
    const Handle<runtime::Texture> grey = must(game.library.make(Grey{.value = 9}));
    format::Material paint = testing::material_with(grey.id(), 0.125f);
    paint.parameters.optics.model = OpticalModel::conductor;
    paint.map(MapSlot::sheen_color) = {.texture = testing::id_of("crate#texture/wood"), .sampling = {.uv_set = 1}};
    const Entity box = must(game.scene.create({.name = "Box", .id = must(EntityId::parse("box"))}));
    game.registry.emplace<MeshRenderer>(box, must(game.library.make(Cube{.side_m = 4})),
                                        std::vector{must(game.server.add(runtime::Material{.data = paint}))});
    Game next(assets);
    must(next.load(must(parse(game.text()))));
    const runtime::Material& loaded = *next.get<MeshRenderer>("box").materials[0].get();
    EXPECT_EQ(loaded.textures[0]->data.image(0)[0], std::byte{9});
    paint.maps[0] = loaded.data.maps[0];
    EXPECT_EQ(loaded.data, paint);

    const runtime::Mesh sculpted{.data = must(format::Mesh::open(testing::mesh_bytes(geometry::plane())))};
    must(game.server.replace(game.get<MeshRenderer>("box").mesh, sculpted));
    EXPECT_TRUE(failed_with(game.scene.save(), codes::unsavable, "a mesh that entity 'Box' uses"));
}

TEST_F(Scenes, ASnapshotUndoesAnyEdits) {
    Game game(assets);
    must(game.load(file_of(R"("a": {"MeshRenderer": {"mesh": {"$mesh": "box"}, "materials": [{"$material": "red"}]}},
                              "b": {"instance": {"$model": "hero"}}, "c": {"parent": "a", "Mystery": {"x": 1}})",
                           R"("mesh": {"box": {"cube": {}}}, "material": {"red": {"inline": {"metallic": 0}}})")));
    const auto grey = must(game.library.make(Grey{.value = 5}, "grey"));
    const auto notes = must(game.server.add(runtime::Raw{.data = testing::text_bytes("before")}, "notes"));
    game.library.hold(grey);
    game.library.hold(notes);
    const MeshRenderer held = game.get<MeshRenderer>("a");
    const Entity body = game.scene.find("b/body");
    const std::string before = game.text(Scope::held);
    const Snapshot snapshot = must(game.scene.snapshot());

    for (int round = 0; round < 2; ++round) {
        must(game.library.remake(held.mesh, Sphere{}));
        must(game.library.remake(grey, Grey{.value = 6}));
        must(game.server.replace(held.materials[0], runtime::Material{}));
        must(game.server.replace(notes, runtime::Raw{.data = testing::text_bytes("after")}));
        game.library.release(grey);
        game.library.hold(must(game.library.make(Plane{}, "new")));
        game.library.hold(must(game.library.make(Plane{})), Visibility::hidden);
        const runtime::AnyWeakHandle made = game.server.load<runtime::Mesh>("new").weak();
        game.scene.destroy(game.scene.find("a"));
        game.registry.emplace<Locked>(body);
        must(game.scene.instantiate(game.server.load<runtime::Model>("crate"), game.said));

        must(game.scene.restore(snapshot, game.said));
        EXPECT_EQ(game.text(Scope::held), before);
        EXPECT_EQ(game.scene.find("b/body"), body);
        EXPECT_EQ(game.get<MeshRenderer>("a").mesh, held.mesh);
        EXPECT_EQ(held.mesh->data.primitives()[0].vertex_count, 24);
        EXPECT_EQ(held.materials[0]->data.parameters.metallic, 0);
        EXPECT_EQ(texel_of(grey), 5);
        EXPECT_EQ(as_text(notes->data), "before");
        EXPECT_FALSE(game.server.lock(made));
        EXPECT_EQ(game.library.held(Visibility::hidden).size(), round + 1);
    }
}

TEST_F(Scenes, AnEditedPrefabRemakesItsRecipes) {
    constexpr std::string_view entities = R"("a": {"MeshRenderer": {"materials": [{"$material": "red"}]}})";
    put_prefab("p", entities, R"("material": {"red": {"inline": {"ior": 2}}})");
    put_prefab("level", R"("i": {"instance": {"$scene": "p"}})");
    Game game(assets);
    must(game.scene.load("level", game.said));
    put_prefab("p", entities, R"("material": {"red": {"inline": {"ior": 3}}})");
    game.follow();
    EXPECT_EQ(game.get<MeshRenderer>("i/a").materials[0]->data.parameters.ior, 3);
}

TEST_F(Scenes, SubscribersHearOfNoFailureWhenRecipesLoad) {
    Game game(assets);
    std::vector<std::string> failed;
    const runtime::Subscription subscription = game.server.subscribe([&](const runtime::Event& event) {
        if (event.error) failed.push_back(event.name);
    });
    must(game.load(file_of("", R"(
        "material": {"paint": {"inline": {"base_color_map": {"texture": {"$texture": "dark"}}}}},
        "mesh": {"box": {"cube": {}}},
        "texture": {"dark": {"grey": {"plus": {"$texture": "crate#texture/wood"}}}, "light": {"grey": {}}})")));
    EXPECT_EQ(failed, std::vector<std::string>());
}

TEST_F(Scenes, InstancesCountTowardsTheirLimitUntilTheyAreDestroyed) {
    // A component that is not registered is measured like any other, and takes no memory in an instance.
    put_prefab("novel", formatted(R"("a": {{"Book": {{"text": "{}"}}}})", std::string(1'000'000, 'a')));
    Game game(assets);
    const runtime::AnyHandle novel = game.server.load(AssetKind::scene, "novel");
    Entity last = entt::null;
    for (std::uint64_t count = 0; count < max_instance_bytes / 1'000'100; ++count) {
        last = must(game.scene.instantiate(novel, game.said));
    }
    EXPECT_TRUE(failed_with(game.scene.instantiate(novel, game.said), codes::too_large, "2.0 GiB"));
    game.scene.destroy(last);
    must(game.scene.instantiate(novel, game.said));

    // What can be made can be loaded again.
    const std::size_t size = game.scene.size();
    must(game.load(must(game.scene.save())));
    EXPECT_EQ(game.scene.size(), size);
    EXPECT_FALSE(game.scene.instantiate(novel, game.said));
}

TEST_F(Scenes, CyclesAndRunawayNestingAreRefused) {
    const auto instances_of = [](std::string_view name, int count) {
        std::string entities;
        for (int id = 0; id < count; ++id) {
            entities += formatted(R"({}"{}": {{"instance": {{"$scene": "{}"}}}})", id == 0 ? "" : ",", id, name);
        }
        return entities;
    };
    put_prefab("a", instances_of("b", 2));
    put_prefab("b", instances_of("a", 2));
    for (int level = 0; level < 40; ++level) {
        put_prefab(formatted("deep{}", level), instances_of(formatted("deep{}", level + 1), 2));
    }
    put_prefab("empty", "");
    put_prefab("wide", instances_of("empty", 1100));
    Game game(assets);
    EXPECT_TRUE(failed_with(game.load(file_of(instances_of("a", 2))), codes::incomplete, "a holds b holds a"));
    EXPECT_TRUE(
        failed_with(game.load(file_of(instances_of("deep0", 1))), codes::incomplete, "inside 32 other prefabs"));
    EXPECT_TRUE(failed_with(game.load(file_of(instances_of("wide", 1000))), codes::incomplete, "1101000 entities"));

    must(game.load(file_of("")));
    EXPECT_FALSE(game.load(file_of(instances_of("a", 1))));
    put_prefab("b", R"("x": {})");
    game.follow();
    EXPECT_NE(game.scene.find("0/1/x"), Entity(entt::null));

    put_prefab("wider", instances_of("wide", 1000));
    must(game.server.poll());
    EXPECT_TRUE(failed_with(game.load(file_of(instances_of("wider", 1))), codes::incomplete, "wider would have"));
    put_prefab("wide", R"("x": {})");
    game.follow();
    EXPECT_NE(game.scene.find("0/999/x"), Entity(entt::null));
}

}  // namespace
}  // namespace galley::scene::tests
