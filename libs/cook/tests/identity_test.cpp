// A reference keeps meaning the same thing, or fails.
#include "galley/cook/codes.hpp"
#include "galley/cook/project.hpp"
#include "stamp.hpp"
#include "workspace.hpp"

namespace galley::cook {
namespace {

namespace fs = std::filesystem;

AssetId door_id() {
    return AssetId::from_name("door.glb");
}

class Identity : public Workspace {
protected:
    void SetUp() override {
        must(init_project(art.path()));
        art.write("door.glb", glb({.embedded_image = png(1)}));
        cook_now();
    }
};

TEST_F(Identity, PartsAreKnownByNameNotPosition) {
    art.write("house.glb", glb({.meshes = {"Door", "Wall"}}));
    cook_now();
    const AssetId door = asset("house.glb#mesh/Door").id;
    const fs::path file = file_of("house.glb#mesh/Door");

    art.write("house.glb", glb({.meshes = {"New", "Wall", "Door"}}));
    EXPECT_EQ(cook_now().encoded, 1);
    EXPECT_EQ(asset("house.glb#mesh/Door").id, door);
    EXPECT_EQ(file_of("house.glb#mesh/Door"), file);

    art.write("house.glb", glb({.meshes = {"New", "Wall"}}));
    cook_now();
    EXPECT_FALSE(must(format::open_manifest(out)).find(door));
}

TEST_F(Identity, APlainMoveKeepsEveryIdAndCooksNothing) {
    const std::string empty_ids = art.read("galley.ids");
    fs::rename(art / "door.glb", art / " gate.glb");
    const CookReport report = cook_now();
    EXPECT_EQ(report.cooked, 0);
    EXPECT_TRUE(reports(report.diagnostics, codes::moved, {"gate.glb", "door.glb"}));
    EXPECT_EQ(asset(" gate.glb").id, door_id());
    EXPECT_EQ(asset(" gate.glb#texture/Paint").id, AssetId::from_name("door.glb#texture/Paint"));
    EXPECT_TRUE(equals_clean_cook());

    fs::rename(art / " gate.glb", art / "door.glb");
    EXPECT_EQ(cook_now().cooked, 0);
    EXPECT_EQ(asset("door.glb").id, door_id());
    EXPECT_EQ(art.read("galley.ids"), empty_ids);
}

TEST_F(Identity, ACopyGetsANewIdEvenWhereTheOriginalWas) {
    fs::copy(art / "door.glb", art / "copy.glb");
    must(move_sources(art / "door.glb", art / "props/"));
    art.write("door.glb", glb());
    EXPECT_EQ(cook_now().failed, 0);
    EXPECT_EQ(asset("props/door.glb").id, door_id());
    EXPECT_EQ(asset("copy.glb").id, AssetId::from_name("copy.glb"));
    EXPECT_NE(asset("door.glb").id, door_id());
    EXPECT_TRUE(equals_clean_cook());
}

TEST_F(Identity, MvKeepsIdsThroughEditsAndWholeFolders) {
    must(move_sources(art / "door.glb", art / "a/b/door.glb"));
    art.write("a/wood.png", png(2));
    art.write("a/notes.txt", "not a source");
    EXPECT_EQ(must(move_sources(art / "a", art / "z")), 2);
    art.write("z/b/door.glb", glb({.meshes = {"Door", "Handle"}}));
    cook_now();
    EXPECT_EQ(asset("z/b/door.glb").id, door_id());
    EXPECT_EQ(asset("z/wood.png").id, AssetId::from_name("a/wood.png"));
    EXPECT_TRUE(art.read("galley.ids")
                    .ends_with(formatted("\n{} z/b/door.glb\n{} z/wood.png\n", to_string(door_id()),
                                         to_string(AssetId::from_name("a/wood.png")))));
}

TEST_F(Identity, MvLosesNothing) {
    art.write("other.glb", "mine");
    EXPECT_TRUE(failed_with(move_sources(art / "door.glb", art / "other.glb"), codes::bad_move, "exists"));
    EXPECT_TRUE(failed_with(move_sources(art / "door.glb", scratch / "door.glb"), codes::bad_move, "not inside"));
    EXPECT_TRUE(failed_with(move_sources(art / "dor.glb", art / "other.glb"), codes::bad_move, "--moved"));
    EXPECT_EQ(art.read("other.glb"), "mine");
    fs::remove(art / "galley.ids");
    EXPECT_TRUE(failed_with(move_sources(art / "door.glb", art / "new.glb"), codes::not_a_project, "galley init"));
    EXPECT_TRUE(fs::exists(art / "door.glb"));
}

TEST_F(Identity, AnAmbiguousMoveIsReportedAndMvSettlesIt) {
    fs::copy(art / "door.glb", art / "left.glb");
    fs::rename(art / "door.glb", art / "right.glb");
    EXPECT_TRUE(reports(cook_now().diagnostics, codes::ambiguous_move, {"door.glb", "left.glb", "right.glb"}));
    EXPECT_NE(asset("left.glb").id, door_id());
    EXPECT_NE(asset("right.glb").id, door_id());
    for (int repeated = 0; repeated < 2; ++repeated) {
        must(record_move(art / "door.glb", art / "right.glb"));
        cook_now();
        EXPECT_EQ(asset("right.glb").id, door_id());
    }
}

TEST_F(Identity, AMoveWhoseOldNameIsFilledAgainIsReported) {
    fs::rename(art / "door.glb", art / "gate.glb");
    art.write("door.glb", glb());
    EXPECT_TRUE(reports(cook_now().diagnostics, codes::ambiguous_move, {"door.glb", "gate.glb"}));
    must(record_move(art / "door.glb", art / "gate.glb"));
    cook_now();
    EXPECT_EQ(asset("gate.glb").id, door_id());
    EXPECT_NE(asset("door.glb").id, door_id());
}

TEST_F(Identity, AMoveOntoALeftOverPinIsReported) {
    must(move_sources(art / "door.glb", art / "gate.glb"));
    fs::remove(art / "gate.glb");
    art.write("wall.glb", glb());
    cook_now();
    fs::rename(art / "wall.glb", art / "gate.glb");
    EXPECT_TRUE(reports(cook_now().diagnostics, codes::ambiguous_move, {"wall.glb", "gate.glb"}));
    must(record_move(art / "wall.glb", art / "gate.glb"));
    cook_now();
    EXPECT_EQ(asset("gate.glb").id, AssetId::from_name("wall.glb"));
}

TEST_F(Identity, AModelMovesOnlyWithTheFilesBesideIt) {
    art.write("red/cube.glb", glb({.image_uri = "paint.png"}));
    art.write("red/paint.png", png(2));
    cook_now();
    fs::rename(art / "red", art / "scarlet");
    EXPECT_EQ(cook_now().cooked, 0);
    EXPECT_EQ(asset("scarlet/cube.glb").id, AssetId::from_name("red/cube.glb"));

    fs::rename(art / "scarlet", art / "blue");
    art.write("blue/paint.png", png(3));
    EXPECT_TRUE(reports(cook_now().diagnostics, codes::ambiguous_move, {"scarlet/cube.glb", "blue/cube.glb"}));
    EXPECT_EQ(asset("blue/cube.glb").id, AssetId::from_name("blue/cube.glb"));
}

// Every release starts its state like this, and goes on in a way of its own.
TEST_F(Identity, AMoveIsRecognisedAcrossAnUpgrade) {
    std::string state(24, '?');
    const auto add = [&](const auto&... values) { (state.append(as_text(std::as_bytes(std::span(&values, 1)))), ...); };
    const auto add_text = [&](const std::string& text) {
        add(static_cast<std::uint32_t>(text.size()));
        state += text;
    };
    const auto add_moved_file = [&](const std::string& name, const Bytes& content, AssetId id, bool is_renamed) {
        art.write("new/" + name, content);
        const std::uint64_t inode = must(must(Folder::open(art / "new")).stamp(name)).inode;
        add_text(name);
        add(is_renamed ? inode : 0, std::array<std::uint64_t, 3>{}, hash_bytes(content), id);
    };
    add_text(fs::canonical(art.path()));
    add_text("# the settings");
    add(std::uint8_t{0}, std::uint32_t{1}, std::uint64_t{7}, std::uint32_t{4});
    add_moved_file("checked-out.glb", glb({.meshes = {"A"}}), AssetId::from_name("checked-out.glb"), false);
    add_moved_file("damaged.png", png(2), AssetId{0xbad}, true);
    add_moved_file("renamed.glb", glb({.meshes = {"B"}}), AssetId::from_name("renamed.glb"), true);
    add_moved_file("sky.png", png(3), AssetId::from_name("sky.png"), false);
    scratch.write(out / ".galley/state", state + "and so on");

    const Diagnostics said = cook_now().diagnostics;
    for (const std::string name : {"renamed.glb", "sky.png"}) {
        EXPECT_EQ(asset("new/" + name).id, AssetId::from_name(name));
    }
    for (const std::string name : {"new/checked-out.glb", "new/damaged.png"}) {
        EXPECT_TRUE(reports(said, codes::ambiguous_move, {name}));
        EXPECT_EQ(asset(name).id, AssetId::from_name(name));
    }
    EXPECT_TRUE(equals_clean_cook());
}

TEST_F(Identity, ALockedCookReportsAMoveAndLeavesItToALaterOne) {
    CookOptions locked = options();
    locked.locked = true;
    std::string name = "door.glb";
    for (const char* next : {"gate.glb", "gate.glb", "hatch.glb"}) {
        fs::rename(art / std::exchange(name, next), art / next);
        const auto before = testing::contents_of(art.path());
        EXPECT_TRUE(reports(must(cook(locked)).diagnostics, codes::unpinned_move, {next, "door.glb"}));
        EXPECT_EQ(testing::contents_of(art.path()), before);
        EXPECT_TRUE(equals_clean_cook());
    }
    cook_now();
    EXPECT_EQ(asset("hatch.glb").id, door_id());
}

TEST_F(Identity, AMoveThatIsOvertakenBeforeItIsPinnedIsReported) {
    fs::rename(art / "door.glb", art / "gate.glb");
    CookOptions locked = options();
    locked.locked = true;
    must(cook(locked));
    must(move_sources(art / "gate.glb", art / "hatch.glb"));
    EXPECT_TRUE(reports(cook_now().diagnostics, codes::ambiguous_move, {"hatch.glb", "gate.glb", "door.glb"}));
    must(record_move(art / "door.glb", art / "hatch.glb"));
    cook_now();
    EXPECT_EQ(asset("hatch.glb").id, door_id());
}

TEST_F(Identity, OutsideAProjectNothingIsWrittenOrEncoded) {
    fs::remove(art / "galley.ids");
    fs::rename(art / "door.glb", art / "gate.glb");
    EXPECT_EQ(cook_now().encoded, 0);
    EXPECT_FALSE(fs::exists(art / "galley.ids"));
    EXPECT_EQ(asset("gate.glb").id, AssetId::from_name("gate.glb"));
}

TEST_F(Identity, TheIdsFileIsReadAsEditorsSaveIt) {
    art.write("props/a b.png", png(2));
    art.write("galley.ids",
              "\xef\xbb\xbf# mine\r\n\r\n  00000000000000AB\t props\\a b.png \r\n00000000000000ab props/a b.png");
    cook_now();
    EXPECT_EQ(asset("props/a b.png").id, AssetId{0xab});
    art.write("galley.ids", "# mine\r00000000000000ab props/a b.png\r");
    must(move_sources(art / "props/a b.png", art / "c.png"));
    EXPECT_EQ(art.read("galley.ids"), "# mine\n00000000000000ab c.png\n");

    const std::vector<std::pair<std::string, std::string>> wrong = {
        {"\n<<<<<<< HEAD", "galley.ids:2: a merge conflict"},
        {"ab door.glb", "16 hexadecimal digits"},
        {"00000000000000ab door.glb\n00000000000000ac door.glb", "two ids"},
    };
    for (const auto& [text, message] : wrong) {
        art.write("galley.ids", text);
        EXPECT_TRUE(failed_with(cook(options()), codes::bad_ids_file, message));
        EXPECT_EQ(art.read("galley.ids"), text);
    }
}

TEST_F(Identity, ACollisionFailsBothSources) {
    art.write("gate.glb", glb());
    art.write("sky.png", png(2));
    art.write("galley.ids", "00000000000000ab door.glb\n00000000000000ab gate.glb\n");
    const CookReport report = cook_now();
    EXPECT_EQ(report.failed, 2);
    EXPECT_TRUE(reports(report.diagnostics, codes::id_collision, {"door.glb and gate.glb", "galley.ids"}));
    EXPECT_TRUE(has("sky.png"));
}

}  // namespace
}  // namespace galley::cook
