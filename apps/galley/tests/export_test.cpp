#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "galley/testing/cooked_assets.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/process.hpp"

namespace galley {
namespace {

using testing::Finished;
using testing::run_galley;

class ExportCommand : public ::testing::Test {
protected:
    ExportCommand() {
        const testing::CookedAssets assets;
        assets.put_prop("door");
        assets.put_character("hero");
        assets.publish(cooked.path());
    }

    testing::TempFolder cooked;
    testing::TempFolder out;
};

TEST_F(ExportCommand, WritesEachFormatAndProfile) {
    const Finished plain = run_galley({"export", cooked.path(), "hero", "-o", out / "a.GLB", "--json"});
    EXPECT_EQ(plain.status, 0);
    const auto json = nlohmann::json::parse(plain.out);
    EXPECT_EQ(json["asset"], "hero");
    EXPECT_EQ(json["bytes"], out.read("a.GLB").size());
    EXPECT_EQ(json["diagnostics"][0]["code"], "export.from-cooked");
    EXPECT_FALSE(out.read("a.GLB").contains("extensionsRequired"));
    EXPECT_FALSE(out.read("a.GLB").contains("TEXCOORD_1"));

    EXPECT_EQ(
        run_galley({"export", cooked.path(), "door", "-o", out / "b.glb", "--profile=web", "--bake-charts"}).status, 0);
    for (const char* const word : {"KHR_texture_basisu", "EXT_meshopt_compression", "TEXCOORD_1"}) {
        EXPECT_TRUE(out.read("b.glb").contains(word)) << word;
    }

    const Finished bundle = run_galley({"export", cooked.path(), "hero", "-o", out / "c.luscn"});
    EXPECT_TRUE(bundle.err.contains("LUSCN has no clips"));
    EXPECT_TRUE(out.read("c.luscn").starts_with("LUSCN01"));
}

TEST_F(ExportCommand, RefusesWhatItCannotDoAndWritesNothing) {
    EXPECT_EQ(run_galley({"export", cooked.path(), "door", "-o", out / "a.gltf"}).status, 2);
    EXPECT_EQ(run_galley({"export", cooked.path(), "door", "-o", out / "a.glb", "--profile", "tiny"}).status, 2);
    EXPECT_EQ(run_galley({"export", cooked.path(), "door", "-o", out / "a.luscn", "--profile", "web"}).status, 2);
    const Finished unnamed = run_galley({"export", cooked.path(), "-o", out / "a.glb", "--json"});
    EXPECT_EQ(unnamed.status, 1);
    EXPECT_EQ(nlohmann::json::parse(unnamed.out)["diagnostics"][0]["code"], "asset.not-named");
    EXPECT_TRUE(std::filesystem::is_empty(out.path()));
}

}  // namespace
}  // namespace galley
