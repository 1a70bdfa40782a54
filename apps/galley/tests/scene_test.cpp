// Scenes through the commands: cooked, followed, packed and drawn.
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/inotify.h>

#include "galley/testing/folders.hpp"
#include "galley/testing/gltf_builder.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/process.hpp"

namespace galley {
namespace {

namespace fs = std::filesystem;
using testing::Finished;
using testing::run_galley;

class SceneCommands : public ::testing::Test {
protected:
    void SetUp() override {
        testing::GltfBuilder door;
        door.add_node(
            {{"name", "Door"}, {"mesh", door.add_mesh("Door", testing::unit_quad(), door.add_material("Paint"))}});
        folder.write("art/props/door.glb", door.glb());
        folder.write("art/wood.png", testing::png_file(testing::photo_image(16, 16)));
        folder.write("art/unused.png", testing::png_file(testing::photo_image(8, 8)));
        folder.write("art/gate.gprefab",
                     R"({"version": 1, "entities": {"d": {"instance": {"$model": "props/door.glb"}}}})");
        folder.write("art/levels/hall.gscene", R"({"version": 1,
            "assets": {"mesh": {"ball": {"sphere": {}}},
                       "material": {"oak": {"inline": {"base_color_map": {"texture": {"$texture": "wood.png"}}}}}},
            "entities": {
                "eye": {"Camera": {}, "Transform": {"translation": [0, 0, 3]}},
                "ball": {"MeshRenderer": {"mesh": {"$mesh": "ball"}, "materials": [{"$material": "oak"}]},
                         "Transform": {"translation": [-1, 0, 0]}},
                "gate": {"instance": {"$scene": "gate.gprefab"}, "Portal": {"to": {"$scene": "levels/hall.gscene"}}}}})");
    }

    [[nodiscard]] Finished cook() const { return run_galley({"cook", art, "-o", out, "--strict"}); }

    [[nodiscard]] std::string picture_of(const fs::path& input, std::vector<std::string> more) const {
        more.insert(more.begin(), {"render", input, "-o", folder / "picture.png", "--size", "64x48"});
        const Finished drawn = run_galley(more);
        EXPECT_EQ(drawn.status, 0);
        EXPECT_EQ(drawn.err, "");
        return folder.read("picture.png");
    }

    testing::TempFolder folder;
    fs::path art = folder / "art";
    fs::path out = folder / "out";
};

TEST_F(SceneCommands, SourceCookedFolderAndPackGiveOnePicture) {
    ASSERT_EQ(cook().status, 0);
    ASSERT_EQ(run_galley({"pack", out, "levels/hall.gscene", "-o", folder / "hall.gpak"}).status, 0);
    EXPECT_FALSE(run_galley({"list", folder / "hall.gpak"}).out.contains("unused.png"));
    EXPECT_EQ(run_galley({"verify", folder / "hall.gpak"}).status, 0);

    const std::string from_source = picture_of(art / "levels/hall.gscene", {});
    EXPECT_TRUE(picture_of(out, {"levels/hall.gscene"}) == from_source);
    EXPECT_TRUE(picture_of(folder / "hall.gpak", {"levels/hall.gscene"}) == from_source);
    EXPECT_FALSE(picture_of(out, {"levels/hall.gscene", "--eye", "0,2,3"}) == from_source);
}

TEST_F(SceneCommands, AReferenceFollowsAMoveAndOutlastsARemoval) {
    ASSERT_EQ(run_galley({"init", art}).status, 0);
    ASSERT_EQ(cook().status, 0);
    fs::rename(art / "props/door.glb", art / "portal.glb");
    EXPECT_EQ(cook().status, 0);
    EXPECT_TRUE(run_galley({"refs", out, "gate.gprefab"}).out.contains("portal.glb"));
    EXPECT_TRUE(run_galley({"inspect", art / "gate.gprefab"}).out.contains("portal.glb"));

    fs::rename(art / "wood.png", folder / "wood.png");
    EXPECT_TRUE(cook().err.contains("the texture 'wood.png' is missing"));
    const Finished verified = run_galley({"verify", out});
    EXPECT_EQ(verified.status, 0);
    EXPECT_TRUE(verified.err.contains("levels/hall.gscene: the texture 'wood.png' is missing")) << verified.err;
    fs::rename(folder / "wood.png", art / "wood.png");
    EXPECT_EQ(cook().status, 0);
    EXPECT_TRUE(run_galley({"refs", out, "wood.png"}).out.contains("levels/hall.gscene"));
}

TEST_F(SceneCommands, RenderNamesEachMissingAssetOnce) {
    fs::remove(art / "wood.png");
    fs::remove(art / "props/door.glb");
    for (const fs::path& input : {art, art / "levels/hall.gscene"}) {
        const Finished drawn =
            run_galley({"render", input, "levels/hall.gscene", "-o", folder / "picture.png", "--size=8x8"});
        EXPECT_EQ(drawn.status, 0);
        for (const char* name : {"wood.png", "props/door.glb"}) {
            EXPECT_TRUE(drawn.err.contains(name) && drawn.err.find(name) == drawn.err.rfind(name)) << drawn.err;
        }
    }
}

TEST_F(SceneCommands, AMistakeInABuiltInComponentIsFoundByTheCook) {
    folder.write("art/typo.gscene", R"({"version": 1, "entities": {"a": {"Transform": {"position": [1, 2, 3]}}}})");
    EXPECT_TRUE(cook().err.contains("entity 'a': Transform.position: there is no such field"));
    EXPECT_EQ(run_galley({"cook", art, "-o", out}).status, 0);
    folder.write("art/typo.gscene", R"({"version": 1, "entities": {"a": {"Transform": {"translation": [1, 2]}}}})");
    const Finished failed = run_galley({"cook", art, "-o", out});
    EXPECT_EQ(failed.status, 1);
    EXPECT_TRUE(failed.err.contains("Transform.translation: it must be a list of 3 numbers")) << failed.err;
}

TEST_F(SceneCommands, PackTakesASourcesPath) {
    ASSERT_EQ(cook().status, 0);
    EXPECT_TRUE(run_galley({"pack", out, art / "wood.png", "-o", folder / "wood.gpak"}).out.starts_with("1 packed"));
}

TEST_F(SceneCommands, PackingByNameNeedsNoRecordsOfTheCook) {
    ASSERT_EQ(cook().status, 0);
    const FileDescriptor openings(::inotify_init1(IN_CLOEXEC));
    ASSERT_GE(::inotify_add_watch(openings.get(), (out / ".galley/state").c_str(), IN_OPEN), 0);
    EXPECT_EQ(run_galley({"pack", out, "wood.png", "-o", folder / "wood.gpak"}).status, 0);
    pollfd queue{.fd = openings.get(), .events = POLLIN, .revents = 0};
    EXPECT_EQ(::poll(&queue, 1, 0), 0);
}

TEST_F(SceneCommands, NoCommandWritesOverItsOwnArt) {
    const auto before = testing::contents_of(art);
    const std::string hall = art / "levels/hall.gscene";
    EXPECT_EQ(run_galley({"render", art, "levels/hall.gscene", "-o", art / "wood.png"}).status, 2);
    EXPECT_EQ(run_galley({"render", art / "props/door.glb", "-o", folder / "a.png", "--graph", hall}).status, 2);
    EXPECT_EQ(run_galley({"texture", art / "unused.png", "-o", art / "unused.png"}).status, 2);
    EXPECT_EQ(testing::contents_of(art), before);
}

TEST_F(SceneCommands, ArtIsGuardedWhileTheCooksRecordsLag) {
    ASSERT_EQ(cook().status, 0);
    fs::copy_file(out / ".galley/state", folder / "state");
    folder.write("art/tiles.png", testing::png_file(testing::photo_image(4, 4)));
    folder.write("art/bath.gscene", R"({"version": 1, "entities": {}, "assets": {"material":
        {"tiles": {"inline": {"base_color_map": {"texture": {"$texture": "tiles.png"}}}}}}})");
    ASSERT_EQ(cook().status, 0);
    fs::rename(folder / "state", out / ".galley/state");
    for (const char* const image : {"wood.png", "tiles.png"}) {
        EXPECT_EQ(run_galley({"render", out, "levels/hall.gscene", "-o", art / image}).status, 2) << image;
    }
}

TEST_F(SceneCommands, ACycleOfPrefabsFailsTheCook) {
    folder.write("art/gate.gprefab",
                 R"({"version": 1, "entities": {"h": {"instance": {"$scene": "levels/hall.gscene"}}}})");
    const Finished failed = cook();
    EXPECT_EQ(failed.status, 1);
    EXPECT_TRUE(failed.err.contains("gate.gprefab holds levels/hall.gscene holds gate.gprefab")) << failed.err;
}

}  // namespace
}  // namespace galley
