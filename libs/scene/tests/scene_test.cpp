#include "galley/scene/scene.hpp"

#include <bit>
#include <set>

#include "galley/runtime/codes.hpp"
#include "galley/scene/codes.hpp"
#include "galley/scene/file.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/cooked_assets.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/random.hpp"

namespace galley::scene {
namespace {

using runtime::Handle;
using testing::failed_with;
using testing::must;

enum class Swing : std::uint8_t { inwards, outwards };

struct Knock {
    float delay_s = 0;
    Handle<runtime::Raw> sound{};
};
void list_fields(Fields& fields, Knock& knock) {
    fields.add("delay_s", knock.delay_s).add("sound", knock.sound);
}

/// A game's component, with a field of every kind.
struct Door {
    Handle<runtime::Texture> sign{};
    Entity key = entt::null;
    Swing swing = Swing::inwards;
    std::int8_t floor = 0;
    std::uint64_t serial = 0;
    double weight = 40;
    std::string motto{};
    std::vector<Knock> knocks{};
    std::vector<std::int32_t> codes{};
};
void list_fields(Fields& fields, Door& door) {
    fields.add("sign", door.sign).add("key", door.key).add("swing", door.swing, {"inwards", "outwards"});
    fields.add("floor", door.floor).add("serial", door.serial).add("weight", door.weight).add("motto", door.motto);
    fields.add("knocks", door.knocks).add("codes", door.codes);
}

struct Locked {};

/// A game's recipe, which may need another asset.
struct Grey {
    using Asset = runtime::Texture;
    std::uint8_t value = 0;
    Handle<runtime::Texture> plus{};
};
void list_fields(Fields& fields, Grey& grey) {
    fields.add("value", grey.value).add("plus", grey.plus);
}

int texel_of(const Handle<runtime::Texture>& texture) {
    return std::to_integer<int>(texture->data.image(0)[0]);
}

Result<runtime::Texture> make_grey(const Grey& grey) {
    const auto value = static_cast<std::uint8_t>(grey.value + (grey.plus.get() ? texel_of(grey.plus) : 0));
    return runtime::Texture{.data = must(ktx::Texture::read(testing::texture_bytes(value)))};
}

format::Scene file_of(std::string_view entities, std::string_view assets = "") {
    return must(parse(formatted(R"({{"version": 1, "assets": {{{}}}, "entities": {{{}}}}})", assets, entities)));
}

/// One run of a game.
struct Game {
    explicit Game(const testing::CookedAssets& assets, bool with_own_types = true)
        : server(must(runtime::Server::open({.source = assets.source, .on_leak = [](const runtime::Leak& leak) {
                                                 ADD_FAILURE() << "leaked " << leak.name;
                                             }}))) {
        if (!with_own_types) return;
        must(library.add_component<Door>("Door"));
        must(library.add_component<Locked>("Locked"));
        must(library.add_factory<Grey>("grey", make_grey));
    }

    void follow() {
        must(server.poll());
        server.wait_all();
        scene.update(0, said);
    }
    Result<> load(const format::Scene& file, LoadMode mode = LoadMode::create) { return scene.load(file, said, mode); }
    [[nodiscard]] std::string text(Scope scope = Scope::scene) const { return must(to_json(must(scene.save(scope)))); }
    template <class Component>
    Component& get(std::string_view address) {
        if (scene.find(address) == entt::null) throw std::runtime_error(formatted("there is no {}", address));
        return registry.get<Component>(scene.find(address));
    }
    glm::vec3 position(std::string_view address) { return get<WorldTransform>(address).matrix[3]; }
    [[nodiscard]] bool has_said(std::string_view code, std::string_view part) const {
        return std::ranges::any_of(said,
                                   [&](const Diagnostic& d) { return d.code == code && d.message.contains(part); });
    }

    runtime::Server server;
    Library library{server};
    Scene scene{library};
    entt::registry& registry = scene.registry();
    Diagnostics said;
};

class Scenes : public ::testing::Test {
protected:
    Scenes() {
        assets.put_character("hero");
        assets.put_prop("crate");
        assets.put(AssetKind::raw, "knock.wav", testing::text_bytes("tap"));
    }

    void put_prefab(std::string_view name, std::string_view entities, std::string_view block = "") const {
        assets.put(AssetKind::scene, name, file_of(entities, block).bytes());
    }

    /// The model "house", with the crate's mesh on each of its nodes.
    void export_house(std::vector<Node> nodes) const {
        format::ModelDescription model = testing::CookedAssets::prop("crate");
        for (Node& node : nodes) node.mesh = 0;
        model.nodes = std::move(nodes);
        assets.put("house", model);
    }

    testing::CookedAssets assets;
};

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
}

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
}  // namespace galley::scene
