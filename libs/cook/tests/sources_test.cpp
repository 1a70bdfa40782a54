// What a folder of art becomes.
#include <set>

#include "galley/cook/codes.hpp"
#include "galley/cook/preview.hpp"
#include "galley/core/codes.hpp"
#include "galley/format/model.hpp"
#include "galley/interchange/codes.hpp"
#include "galley/testing/gltf_builder.hpp"
#include "workspace.hpp"

namespace galley::cook {
namespace {

namespace fs = std::filesystem;
using Sources = Workspace;

TEST_F(Sources, AModelBecomesPartsThatReferToEachOther) {
    art.write("props/Door.glb", glb({.image_uri = "wood.png"}));
    art.write("props/wood.png", png(1));
    const CookReport report = cook_now();
    EXPECT_EQ(report.cooked, 5);
    EXPECT_EQ(report.encoded, 2) << "the image is encoded once, for the material and for its own asset";
    EXPECT_EQ(asset("props/Door.glb#mesh/Door").id, AssetId::from_name("props/Door.glb#mesh/Door"));

    const Catalog catalog = must(Catalog::open(out));
    const auto references = [&](std::string_view name) { return must(catalog.references(must(catalog.find(name)))); };
    using Names = std::vector<std::string>;
    EXPECT_EQ(references("props/Door.glb").uses, (Names{"props/Door.glb#material/Wood", "props/Door.glb#mesh/Door"}));
    EXPECT_EQ(references("props/Door.glb").files, (Names{"props/Door.glb", "props/wood.png"}));
    EXPECT_EQ(references("props/Door.glb#material/Wood").uses, Names{"props/Door.glb#texture/wood.png"});
    EXPECT_EQ(references("props/Door.glb#material/Wood").used_by, Names{"props/Door.glb"});
    EXPECT_EQ(references((art / "props/wood.png").string()).used_by, Names{"props/Door.glb#texture/wood.png"});
}

TEST_F(Sources, OddNamesSurvive) {
    art.write("a b/100% #1 Cafe\u0301.GLB",
              glb({.meshes = {"x#y", "", "Twin", "Twin"}, .image_uri = "w%C3%B6%20%231.png"}));
    art.write("a b/w\u00f6 #1.png", png(1));
    const CookReport report = cook_now();
    const std::string model = "a b/100% #1 Caf\u00e9.GLB";
    for (const char* part : {"", "#mesh/x#y", "#mesh/1", "#mesh/Twin~1", "#mesh/Twin~2", "#texture/w\u00f6 #1.png"}) {
        EXPECT_EQ(asset(model + part).id, AssetId::from_name(model + part));
        EXPECT_EQ(cause_of(model + part), "it was new");
    }
    EXPECT_TRUE(reports(report.diagnostics, codes::duplicate_part_name, {"Twin"}));
    EXPECT_EQ(cook_now().cooked, 0);
}

TEST_F(Sources, NamesThatOtherSystemsConfuseAreRefused) {
    for (const char* name : {"Rock.png", "rock.png", "caf\u00e9.png", "cafe\u0301.png", "latin\xe9.png", "fine.png"}) {
        art.write(name, png(1));
    }
    const CookReport report = cook_now();
    EXPECT_EQ(report.failed, 5);
    EXPECT_TRUE(reports(report.diagnostics, codes::name_conflict, {"Rock.png and rock.png", "case"}));
    EXPECT_TRUE(reports(report.diagnostics, codes::name_conflict, {"normal form"}));
    EXPECT_TRUE(reports(report.diagnostics, codes::bad_name, {"UTF-8"}));
    EXPECT_TRUE(has("fine.png"));
}

TEST_F(Sources, ABadSourceIsNamedOnEveryRunAndTheRestCooks) {
    const Bytes whole = glb();
    art.write("cut.glb", std::span(whole).first(whole.size() / 2));
    art.write("empty.png", "");
    art.write("painted.glb", glb({.image_uri = "empty.png"}));
    art.write("good.glb", whole);
    for (int run = 0; run < 2; ++run) {
        const CookReport report = cook_now();
        EXPECT_EQ(report.failed, 3);
        EXPECT_TRUE(reports(report.diagnostics, galley::codes::model_malformed, {"cut.glb"}));
        EXPECT_TRUE(report.diagnostics.back().message.contains("texture/empty.png"));
        EXPECT_TRUE(has("good.glb"));
        EXPECT_FALSE(has("painted.glb#mesh/Door"));
    }
}

TEST_F(Sources, NothingOutsideTheRootsIsRead) {
    scratch.write("shared/wood.png", png(1));
    art.write("by_uri.glb", glb({.image_uri = (scratch / "shared/wood.png").lexically_relative(art.path())}));
    fs::create_symlink(scratch / "shared/wood.png", art / "link.png");
    fs::create_directory_symlink(scratch / "shared", art / "linked");
    fs::create_directory_symlink(art.path(), art / "loop");
    const CookReport refused = cook_now();
    EXPECT_EQ(refused.cooked, 0);
    for (const char* name : {"by_uri.glb", "link.png", "linked"}) {
        EXPECT_TRUE(reports(refused.diagnostics, galley::codes::source_outside_roots, {name, "source_roots"}));
    }

    art.write("galley.toml",
              formatted("source_roots = '{}'\n[[rule]]\nmatch = 'shared/'", (scratch / "shared").string()));
    EXPECT_EQ(cook_now().diagnostics, Diagnostics{});
    EXPECT_TRUE(has("by_uri.glb") && has("link.png") && has("linked/wood.png") && !has("loop/link.png"));

    fs::remove(art / "galley.toml");
    EXPECT_EQ(cook_now().failed, 3);
}

TEST_F(Sources, HiddenFilesAndCookedFoldersAreNotArt) {
    art.write("a.png", png(1));
    art.write("._a.png", "resource fork");
    art.write(".git/b.png", png(2));
    out = art / "cooked";
    cook_now();
    const CookReport again = cook_now();
    EXPECT_EQ(again.up_to_date, 1);
    EXPECT_EQ(again.cooked + again.failed, 0);
}

TEST_F(Sources, EachUseOfAnImageGetsItsOwnColourSpaceAndChannels) {
    testing::GltfBuilder gltf;
    const testing::Json both = {{"index", gltf.add_texture(gltf.add_image(png(1), "Both"))}};
    const testing::Json alone = {{"index", gltf.add_texture(gltf.add_image(png(2), "Alone"))}};
    gltf.add("materials", {{"name", "Packed"},
                           {"pbrMetallicRoughness", {{"baseColorTexture", both}, {"metallicRoughnessTexture", both}}},
                           {"occlusionTexture", both}});
    gltf.add("materials", {{"name", "Coated"},
                           {"normalTexture", both},
                           {"extensions", {{"KHR_materials_clearcoat", {{"clearcoatRoughnessTexture", alone}}}}}});
    gltf.use_extension("KHR_materials_clearcoat");
    gltf.add_node({{"mesh", gltf.add_mesh("Quad", testing::unit_quad(), 1)}});
    art.write("a.glb", gltf.glb());
    cook_now();

    const auto format_of = [&](const std::string& name) {
        return std::get<ktx::Layout>(facts_of("a.glb#texture/" + name)).format;
    };
    EXPECT_EQ(format_of("Both:color"), ktx::Format::bc7_srgb);
    EXPECT_EQ(format_of("Both:data"), ktx::Format::bc7_unorm);
    EXPECT_EQ(format_of("Both:normal"), ktx::Format::bc5_unorm);
    EXPECT_EQ(format_of("Alone"), ktx::Format::bc4_unorm);
    const auto packed = std::get<format::Material>(facts_of("a.glb#material/Packed"));
    EXPECT_EQ(must(packed.map(MapSlot::occlusion)).texture, asset("a.glb#texture/Both:data").id);
    EXPECT_FALSE(must(packed.map(MapSlot::occlusion)).sampling.in_red);
    const auto coated = std::get<format::Material>(facts_of("a.glb#material/Coated"));
    EXPECT_TRUE(must(coated.map(MapSlot::clearcoat_roughness)).sampling.in_red);
    EXPECT_EQ(std::get<MeshFacts>(facts_of("a.glb#mesh/Quad")).vertex_bytes, 20) << "a normal map needs tangents";
}

/// A scene whose one material has one map.
std::string scene_with_map(std::string_view slot, std::string_view image, bool in_red = false) {
    return formatted(R"({{"version": 1, "assets": {{"material": {{"{0}": {{"inline":
                         {{"{0}_map": {{"texture": {{"$texture": "{1}"}}, "in_red": {2}}}}}}}}}}}}})",
                     slot, image, in_red);
}

TEST_F(Sources, AScenesMaterialSaysWhatItsImageIsFor) {
    const auto write_scene = [&](const std::string& name, std::string_view slot) {
        art.write(name, scene_with_map(slot, "rock.png"));
    };
    const auto format_now = [&] { return std::get<ktx::Layout>(facts_of("rock.png")).format; };
    art.write("rock.png", png(1));
    art.write("door.glb", glb({.image_uri = "rock.png"}));
    write_scene("a.gscene", "normal");
    EXPECT_FALSE(reports(cook_now().diagnostics, codes::wrong_usage));
    EXPECT_EQ(format_now(), ktx::Format::bc5_unorm);

    write_scene("b.gscene", "emissive");
    EXPECT_TRUE(reports(cook_now().diagnostics, codes::wrong_usage, {"a.gscene", "rock.png", "as normal"}));
    EXPECT_EQ(format_now(), ktx::Format::bc7_srgb);

    fs::remove(art / "b.gscene");
    write_scene("a.gscene", "metallic_roughness");
    EXPECT_TRUE(cook_now().diagnostics.empty());
    EXPECT_EQ(format_now(), ktx::Format::bc7_unorm);
    EXPECT_TRUE(equals_clean_cook());
}

TEST_F(Sources, AScenesColourMapStaysHdrIfItHoldsFloats) {
    const std::string_view radiance = "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x80\x80\x85";
    const auto format_of = [&](std::string_view name) { return std::get<ktx::Layout>(facts_of(name)).format; };
    art.write("lava.ktx2", radiance);
    art.write("lava_mask.hdr", radiance);
    art.write("plain.hdr", png(1));
    cook_now();
    EXPECT_EQ(format_of("lava_mask.hdr"), ktx::Format::bc4_unorm);

    for (const std::string image : {"lava.ktx2", "lava_mask.hdr", "plain.hdr"}) {
        art.write(image + ".gscene", scene_with_map("emissive", image));
    }
    EXPECT_FALSE(std::ranges::contains(cook_now().diagnostics, Severity::warning, &Diagnostic::severity));
    EXPECT_EQ(format_of("lava.ktx2"), ktx::Format::bc6h_ufloat);
    EXPECT_EQ(format_of("lava_mask.hdr"), ktx::Format::bc6h_ufloat);
    EXPECT_EQ(format_of("plain.hdr"), ktx::Format::bc7_srgb);
    EXPECT_TRUE(equals_clean_cook());
}

TEST_F(Sources, AScenesMapIsAMaskIfOnlyItsRedIsRead) {
    const auto cooked_for = [&](std::string_view slot, bool in_red) {
        art.write("a.gscene", scene_with_map(slot, "rock.png", in_red));
        const bool warned = reports(cook_now().diagnostics, codes::wrong_usage);
        return std::pair(std::get<ktx::Layout>(facts_of("rock.png")).format, warned);
    };
    art.write("rock.png", testing::png_file(testing::checker_image(8, 8)));
    EXPECT_EQ(cooked_for("occlusion", false), std::pair(ktx::Format::bc4_unorm, false));
    EXPECT_EQ(cooked_for("thickness", true), std::pair(ktx::Format::bc4_unorm, false));
    EXPECT_EQ(cooked_for("thickness", false), std::pair(ktx::Format::bc7_unorm, false));

    art.write("galley.toml", "[[rule]]\nmatch = \"*.png\"\nusage = \"mask\"\n");
    EXPECT_EQ(cooked_for("thickness", false), std::pair(ktx::Format::bc4_unorm, true));
    art.write("rock.png", png(1));
    EXPECT_EQ(cooked_for("thickness", false), std::pair(ktx::Format::bc7_unorm, false)) << "it is not grey";
}

TEST_F(Sources, AnImageIsKnownToBeUsedUnderEachOfItsPaths) {
    art.write("library/oak.png", png(1));
    art.write("library/spare.png", png(2));
    fs::create_symlink("library/oak.png", art / "wood.png");
    art.write("door.glb", glb({.image_uri = "wood.png"}));
    cook_now();
    EXPECT_TRUE(is_used_source(out, art / "wood.png"));
    EXPECT_TRUE(is_used_source(out, art / "library/oak.png"));
    EXPECT_FALSE(is_used_source(out, art / "library/spare.png"));
}

TEST_F(Sources, AFolderThatCannotBeTheOneMeantIsQuestioned) {
    EXPECT_TRUE(reports(cook_now().diagnostics, codes::doubtful_folder, {"has no sources"}));
    art.write("galley.toml", "");
    art.write("props/a.png", png(1));
    EXPECT_TRUE(cook_now().diagnostics.empty());
    EXPECT_TRUE(failed_with(cook({.source_folder = out, .output_folder = scratch / "twice"}), codes::not_a_source,
                            "cooked folder"));
    const CookReport part = must(cook({.source_folder = art / "props", .output_folder = scratch / "part"}));
    EXPECT_TRUE(reports(part.diagnostics, codes::doubtful_folder, {"without the settings"}));
}

TEST_F(Sources, AnImageKeepsTheAlphaThatAnOpaqueMaterialIgnores) {
    art.write("a.glb", glb({.image_uri = "sprite.png"}));
    art.write("sprite.png", testing::png_file(testing::noise_image(8, 8)));
    cook_now();
    EXPECT_NE(file_of("sprite.png"), file_of("a.glb#texture/sprite.png"));
}

TEST_F(Sources, AnImageInFiftyModelsIsEncodedAndStoredOnce) {
    const Bytes model = glb({.embedded_image = png(1)});
    for (int i = 0; i < 50; ++i) art.write(formatted("{}.glb", i), model);
    art.write("loose.png", png(1));
    EXPECT_EQ(cook_now().encoded, 2);
    const auto is_texture = [](const auto& file) { return file.first.ends_with(".ktx2"); };
    EXPECT_EQ(std::ranges::count_if(testing::contents_of(out), is_texture), 1);
}

TEST_F(Sources, APreviewCooksOneFileAndLeavesNothing) {
    art.write("galley.toml", "[[rule]]\nmatch = 'props/'\nmax_size = 2");
    art.write("props/a.glb", glb({.image_uri = "../wood.png"}));
    art.write("wood.png", png(1));
    art.write("broken.glb", "");
    const auto before = testing::contents_of(art.path());
    {
        const Preview preview = must(cook_for_preview(art / "props/a.glb"));
        out = preview.folder;
        EXPECT_EQ(preview.asset, "props/a.glb");
        EXPECT_EQ(std::get<ktx::Layout>(facts_of("props/a.glb#texture/wood.png")).width, 2);
    }
    EXPECT_FALSE(fs::exists(out));
    EXPECT_EQ(testing::contents_of(art.path()), before);
    EXPECT_TRUE(failed_with(cook_for_preview(art / "broken.glb"), galley::codes::model_malformed, "broken.glb"));
    EXPECT_TRUE(failed_with(cook_for_preview(art / "absent.glb"), galley::codes::file_not_found, "absent.glb"));
}

TEST_F(Sources, EveryCorpusModelCooks) {
    GALLEY_SKIP_WITHOUT_CORPUS();
    const CookReport report = must(cook({.source_folder = testing::corpus() / "models", .output_folder = out}));
    EXPECT_GT(report.cooked, 500);
    for (const Diagnostic& diagnostic : report.diagnostics) {
        EXPECT_NE(diagnostic.severity, Severity::error) << diagnostic.source << ": " << diagnostic.message;
    }
}

}  // namespace
}  // namespace galley::cook
