// Paths, folder listings and verify.
#include <oneapi/tbb/global_control.h>

#include "fixture.hpp"
#include "galley/core/codes.hpp"
#include "galley/format/codes.hpp"
#include "galley/runtime/subject.hpp"
#include "galley/runtime/verify.hpp"
#include "galley/testing/folders.hpp"

namespace galley::runtime {
namespace {

namespace fs = std::filesystem;
using testing::failed_with;
using testing::must;

// For all of this program's tests. The server uses no oneTBB, but cooking their inputs does, and ThreadSanitizer cannot
// see that library's locks.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const tbb::global_control cook_on_one_thread(tbb::global_control::max_allowed_parallelism, 1);

TEST(Subject, IsTheNamedOneOrElseTheOnlySceneOrElseTheOnlyModel) {
    const testing::CookedAssets assets;
    const auto choose = [&](std::string_view name) {
        return choose_subject(must(assets.source->snapshot())->manifest(), name);
    };
    EXPECT_TRUE(failed_with(choose(""), codes::asset_not_named));
    assets.put_prop("door");
    EXPECT_EQ(must(choose("")).name, "door");
    assets.put_prop("wall");
    EXPECT_TRUE(failed_with(choose(""), codes::asset_not_named, R"("door", "wall")"));
    assets.put(AssetKind::scene, "hall", testing::text_bytes("unread"));
    EXPECT_EQ(must(choose("")).kind, AssetKind::scene);
    EXPECT_EQ(must(choose("wall")).name, "wall");
    EXPECT_TRUE(failed_with(choose("roof"), codes::asset_not_found, "hall"));
    EXPECT_TRUE(failed_with(choose("wall#mesh/cube"), codes::asset_wrong_kind));
}

TEST(Paths, AllSpellingsOfAFileGiveOneName) {
    const testing::TempFolder folder;
    folder.write("art/props/a.glb", "");
    fs::create_directory_symlink("art", folder / "link");
    fs::create_directory_symlink("art/props", folder / "deep");
    for (const char* root : {"art", "link/"}) {
        const AssetPaths paths = must(AssetPaths::create(folder / root));
        for (const fs::path& spelling :
             {fs::path("props/a.glb"), fs::path("./x/../props//a.glb"), fs::path("../art/props/a.glb"),
              folder / "art/props/a.glb", folder / "link/props/a.glb", folder / "deep/a.glb"}) {
            EXPECT_EQ(must(paths.name_of(spelling.string())), "props/a.glb") << spelling;
        }
        EXPECT_TRUE(fs::equivalent(paths.path_of("props/a.glb#mesh/x"), folder / "art/props/a.glb"));
        EXPECT_TRUE(failed_with(paths.name_of("../a.glb"), codes::asset_outside_project, "../a.glb"));
        EXPECT_TRUE(failed_with(paths.name_of((folder / "artful/a.glb").string()), codes::asset_outside_project));
    }
}

TEST(Paths, APartIsKeptAndAHashSignInAFileNameIsNoPart) {
    const AssetPaths paths;
    EXPECT_EQ(must(paths.name_of("./a.glb#mesh/x//../y")), "a.glb#mesh/x//../y");
    EXPECT_EQ(must(paths.name_of("./cafe\u0301.png")), "caf\u00e9.png");
    EXPECT_EQ(paths.path_of("take #2/v1.0#b/c#3.GLB#mesh/x"), "take #2/v1.0#b/c#3.GLB");
    EXPECT_EQ(paths.path_of("wall.old#2.png"), "wall.old#2.png");
    EXPECT_TRUE(failed_with(paths.name_of("/a.png"), codes::asset_outside_project, "none is set"));
}

TEST(Paths, ShadersStartAtTheShaderRoot) {
    const AssetPaths paths = must(AssetPaths::create("/game/art", "/game/art/shaders/"));
    for (const char* spelling : {"pbr.frag", "shaders/pbr.frag", "/game/art/shaders/pbr.frag"}) {
        EXPECT_EQ(must(paths.name_of(spelling, AssetKind::shader)), "shaders/pbr.frag");
    }
    EXPECT_EQ(must(paths.name_of("../fx/a.frag", AssetKind::shader)), "fx/a.frag");
    EXPECT_EQ(must(paths.name_of("pbr.frag")), "pbr.frag");
    EXPECT_EQ(paths.shader_root(), "/game/art/shaders");
    EXPECT_TRUE(failed_with(AssetPaths::create("/game/art", "/game/shaders"), codes::asset_outside_project));
}

class LoadingByPath : public ServerFixture {};

TEST_F(LoadingByPath, GivesTheSameAsset) {
    assets.put(AssetKind::shader, "shaders/a.frag", testing::text_bytes("good"));
    reopen({.paths = must(AssetPaths::create("/game/art", "shaders"))});
    const Handle<Shader> shader = ready<Shader>("a.frag");
    EXPECT_EQ(shader.name(), "shaders/a.frag");
    EXPECT_EQ(server.load<Shader>("/game/art/x/../shaders/a.frag"), shader);
    EXPECT_TRUE(failed_with(server.wait(server.load<Shader>("/game/a.frag")), codes::asset_outside_project));
}

TEST(ListFolder, SortsAndFiltersButKeepsFolders) {
    const testing::TempFolder folder;
    for (const char* name : {"b.PNG", "A.png", "c.txt", "apng", "zoo/x", "Maps.old/x"}) folder.write(name, "12345");
    fs::create_symlink("nowhere", folder / "dangling.png");
    const auto names = [&](std::vector<std::string_view> extensions) {
        Lines found;
        for (const FolderEntry& entry : must(list_folder(folder.path(), extensions))) found.push_back(entry.name);
        return found;
    };
    EXPECT_EQ(names({}), (Lines{"Maps.old", "zoo", "A.png", "apng", "b.PNG", "c.txt", "dangling.png"}));
    EXPECT_EQ(names({"Png"}), (Lines{"Maps.old", "zoo", "A.png", "b.PNG", "dangling.png"}));
    EXPECT_EQ(names({".TXT", ".jpg"}), (Lines{"Maps.old", "zoo", "c.txt"}));

    fs::last_write_time(folder / "A.png",
                        std::chrono::file_clock::from_sys(std::chrono::sys_seconds(std::chrono::seconds(7))));
    const std::vector<FolderEntry> entries = must(list_folder(folder.path()));
    EXPECT_TRUE(entries[0].is_folder);
    EXPECT_EQ(std::tie(entries[2].size, entries[2].modified_ns, entries[2].is_folder),
              std::tuple(5u, 7'000'000'000, false));
    EXPECT_TRUE(failed_with(list_folder(folder / "absent"), codes::file_not_found, "absent"));
}

Lines failures_of(Source& source, unsigned threads = 0) {
    Lines lines;
    for (const Diagnostic& failure : must(verify(source, threads)).failures) {
        lines.push_back(failure.source + " " + failure.code);
    }
    return lines;
}

TEST(Verify, ReadsSharedFilesOnceAndNamesAllThatDamageReaches) {
    const testing::TempFolder folder;
    const auto source = folder_source(folder.path());
    EXPECT_TRUE(failed_with(verify(*source), codes::file_not_found, "not a cooked folder"));
    const testing::CookedAssets assets;
    assets.put_character("hero");
    assets.put_prop("a");
    assets.put_prop("b");
    assets.publish(folder.path());
    const VerifyReport report = must(verify(*source));
    EXPECT_EQ(report.assets, 13);
    EXPECT_EQ(report.files, 11);
    EXPECT_EQ(report.failures, Diagnostics{});

    folder.write(assets.file_of("a#texture/wood"), testing::texture_bytes(2));
    folder.write(assets.file_of("hero"), folder.read(assets.file_of("hero")) + "x");
    for (const unsigned threads : {1u, 4u}) {
        EXPECT_EQ(failures_of(*source, threads),
                  (Lines{"a asset.part-failed", "a#material/paint asset.part-failed", "a#texture/wood asset.damaged",
                         "b asset.part-failed", "b#material/paint asset.part-failed", "b#texture/wood asset.damaged",
                         "hero asset.damaged"}));
    }
}

TEST(Verify, ChecksEveryReference) {
    const testing::CookedAssets assets;
    assets.put_prop("a");
    assets.put("a", testing::CookedAssets::prop("a", 2));
    assets.put("dangling", testing::material_with(AssetId{5}));
    assets.put("itself", testing::material_with(testing::id_of("itself")));
    assets.put(AssetKind::material, "unlisted",
               SharedBytes(format::write_material(testing::material_with(testing::id_of("a#texture/wood")))));
    assets.put(AssetKind::clip, "junk", testing::text_bytes("junk"));
    EXPECT_EQ(failures_of(*assets.source),
              (Lines{"a asset.mismatch", "dangling asset.not-found", "itself asset.part-failed", "junk format.damaged",
                     "unlisted asset.mismatch"}));
}

}  // namespace
}  // namespace galley::runtime
