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

}  // namespace
}  // namespace galley
