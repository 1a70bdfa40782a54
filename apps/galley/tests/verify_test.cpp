#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "galley/testing/cooked_assets.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/process.hpp"

namespace galley {
namespace {

using testing::run_galley;

TEST(Verify, PassesASoundFolderAndNamesWhatIsDamaged) {
    const testing::TempFolder folder;
    const std::string out = folder.path().string();
    const testing::Finished uncooked = run_galley({"verify", out});
    EXPECT_EQ(uncooked.status, 1);
    EXPECT_TRUE(uncooked.err.contains("not a cooked folder"));

    const testing::CookedAssets assets;
    assets.put_prop("door");
    assets.publish(folder.path());
    const testing::Finished sound = run_galley({"verify", out});
    EXPECT_EQ(sound.status, 0);
    EXPECT_TRUE(sound.out.starts_with("4 sound, 0 failed"));

    folder.write(assets.file_of("door#mesh/cube"), "");
    const testing::Finished damaged = run_galley({"verify", out, "--json", "-j", "2"});
    EXPECT_EQ(damaged.status, 1);
    EXPECT_TRUE(damaged.err.contains(assets.file_of("door#mesh/cube")));
    const auto json = nlohmann::json::parse(damaged.out);
    EXPECT_EQ(json["failed"], 2);
    EXPECT_EQ(json["diagnostics"][1]["source"], "door#mesh/cube");
    EXPECT_EQ(json["diagnostics"][1]["code"], "asset.damaged");
}

TEST(Pack, PacksPatchesListsAndVerifies) {
    const testing::TempFolder folder;
    const std::string out = folder / "cooked";
    const std::string old_pack = folder / "old.gpak";
    const std::string update = folder / "update.gpak";
    const auto json_of = [](std::vector<std::string> arguments) {
        arguments.emplace_back("--json");
        return nlohmann::json::parse(run_galley(std::move(arguments)).out);
    };
    const testing::CookedAssets assets;
    assets.put_prop("door");
    assets.put_prop("wall");
    assets.publish(out);
    EXPECT_EQ(json_of({"pack", out, "door", "-o", old_pack})["assets"], 4);
    EXPECT_EQ(json_of({"list", old_pack})[0]["name"], "door");
    EXPECT_EQ(json_of({"patch", old_pack, out, "-o", update})["assets"], 4);
    EXPECT_EQ(json_of({"verify", old_pack, update})["assets"], 8);
    EXPECT_EQ(json_of({"verify", out, update})["diagnostics"][0]["code"], "format.wrong-base");
    EXPECT_EQ(run_galley({"patch", old_pack, out, "-o", old_pack}).status, 2);

    std::string bytes = folder.read("old.gpak");
    bytes[200] ^= 1;
    folder.write("old.gpak", bytes);
    const testing::Finished damaged = run_galley({"verify", old_pack});
    EXPECT_EQ(damaged.status, 1);
    EXPECT_TRUE(damaged.err.contains("section DATA"));
}

}  // namespace
}  // namespace galley
