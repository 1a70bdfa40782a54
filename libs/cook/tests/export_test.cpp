#include "galley/cook/export.hpp"

#include <algorithm>

#include "galley/cook/export_codes.hpp"
#include "galley/core/file.hpp"
#include "galley/format/mesh.hpp"
#include "galley/geometry/shapes.hpp"
#include "galley/interchange/image_file.hpp"
#include "galley/interchange/import.hpp"
#include "galley/runtime/codes.hpp"
#include "galley/runtime/packing.hpp"
#include "galley/testing/gltf_builder.hpp"
#include "workspace.hpp"

namespace galley::cook {
namespace {

namespace fs = std::filesystem;
using interchange::GlbProfile;
using interchange::SourceModel;
using testing::GltfBuilder;
using testing::Json;

constexpr std::array profiles = {GlbProfile::plain, GlbProfile::web};

SourceModel imported(const fs::path& file) {
    Diagnostics diagnostics;
    return must(interchange::import_model(file, diagnostics));
}

SharedBytes image_in(const SourceModel& model, MapSlot slot) {
    return model.images.at(must(model.materials.at(0).map(slot)).texture).bytes;
}

testing::Rgba first_texel(const SharedBytes& file) {
    Diagnostics diagnostics;
    return testing::texel_of(must(interchange::decode_image(file, {}, diagnostics)), 0, 0);
}

const Node& node_named(const SourceModel& model, std::string_view name) {
    const auto found = std::ranges::find(model.nodes, name, &Node::name);
    return model.nodes.at(found - model.nodes.begin());
}

/// A quad with a map of each kind, each of one colour. Its specular is in alpha, and its thickness in green.
Bytes painted_quad() {
    GltfBuilder gltf;
    const auto map = [&](testing::Rgba color) {
        return Json{{"index", gltf.add_texture(gltf.add_image(testing::png_file(testing::solid_image(8, 8, color))))}};
    };
    Json material = {{"pbrMetallicRoughness", {{"baseColorTexture", map({200, 100, 50, 255})}}}};
    material["normalTexture"] = map({204, 128, 230, 255});
    material["occlusionTexture"] = map({90, 0, 0, 255});
    material["extensions"]["KHR_materials_specular"]["specularTexture"] = map({0, 0, 0, 60});
    material["extensions"]["KHR_materials_volume"]["thicknessTexture"] = map({0, 170, 0, 255});
    gltf.add_node({{"mesh", gltf.add_mesh("Quad", testing::unit_quad(), gltf.add("materials", material))}});
    return gltf.glb();
}

/// A skinned quad with a morph target, two material variants, a lamp, a lens and the clip "Wave".
Bytes puppet() {
    GltfBuilder gltf;
    Primitive quad = testing::unit_quad();
    quad.influences = 4;
    quad.joints.resize(16);
    for (int vertex = 0; vertex < 4; ++vertex) quad.weights.insert(quad.weights.end(), {1, 0, 0, 0});
    quad.morph_targets = {{.positions = std::vector(4, glm::vec3(0, 0, 1))}};
    const std::uint32_t mesh = gltf.add_mesh("Body", quad, gltf.add_material("Cloth"));
    gltf.json["meshes"][mesh]["extras"] = {{"targetNames", {"Puff"}}};
    gltf.json["extensions"]["KHR_materials_variants"]["variants"] = {{{"name", "Old"}}, {{"name", "New"}}};
    gltf.json["meshes"][mesh]["primitives"][0]["extensions"]["KHR_materials_variants"]["mappings"] = {
        {{"material", gltf.add_material("Silk")}, {"variants", {1}}}};
    const std::uint32_t hand = gltf.add_node({{"name", "Hand"}, {"extras", {{"grip", 2}}}});
    const std::uint32_t skin = gltf.add_skin({.joints = {hand}, .inverse_bind_matrices = {glm::mat4(1)}});
    gltf.add_node({{"name", "Body"}, {"mesh", mesh}, {"skin", skin}, {"weights", {0.25}}});
    gltf.add_light({{"type", "point"}, {"intensity", 7}}, gltf.add_node({{"name", "Lamp"}}, hand));
    const Json lens = {{"type", "perspective"}, {"perspective", {{"yfov", 0.5}, {"znear", 0.1}}}};
    gltf.add_node({{"name", "Lens"}, {"camera", gltf.add("cameras", lens)}});
    gltf.add_clip({.name = "Wave", .channels = {{.node = hand, .times_s = {0, 2}, .values = {0, 0, 0, 3, 0, 0}}}});
    return gltf.glb();
}

class Export : public Workspace {
protected:
    Result<ExportReport> run(const fs::path& input, std::string asset = {}, GlbProfile profile = GlbProfile::plain) {
        told.clear();
        return export_asset({.input = input, .asset = std::move(asset), .output = file, .glb = {.profile = profile}},
                            told);
    }

    SourceModel exported(const fs::path& input, std::string asset = {}, GlbProfile profile = GlbProfile::plain) {
        must(run(input, std::move(asset), profile));
        return imported(file);
    }

    [[nodiscard]] fs::path packed(Target target = Target::desktop) const {
        must(cook({.source_folder = art.path(), .output_folder = out, .target = target}));
        const fs::path pack = scratch / formatted("{}.gpak", to_string(target));
        must(runtime::pack(*runtime::folder_source(out), {}, pack));
        return pack;
    }

    [[nodiscard]] bool warned() const { return std::ranges::contains(told, Severity::warning, &Diagnostic::severity); }

    fs::path file = scratch / "exported.glb";
    Diagnostics told;
};

TEST_F(Export, KeepsAllThatAModelHas) {
    art.write("Puppet.glb", puppet());
    for (const GlbProfile profile : profiles) {
        const SourceModel model = exported(art / "Puppet.glb", {}, profile);
        EXPECT_FALSE(warned());
        const Node& body = node_named(model, "Body");
        EXPECT_EQ(body.morph_weights, std::vector{0.25f});
        EXPECT_EQ(model.nodes.at(model.skins.at(body.skin).joints.at(0)).extras, R"({"grip":2})");
        EXPECT_EQ(model.meshes.at(body.mesh).morph_target_names.at(0), "Puff");
        EXPECT_EQ(model.materials.at(model.meshes[0].primitives.at(0).variant_materials.at(1)).name, "Silk");
        EXPECT_EQ(model.lights.at(node_named(model, "Lamp").light).light.intensity, 7);
        EXPECT_EQ(model.cameras.at(node_named(model, "Lens").camera).camera.vertical_fov_rad, 0.5f);
        EXPECT_EQ(model.clips.at(0).name, "Wave");
        EXPECT_NEAR(model.clips[0].channels.at(0).values.at(3), 3, 1e-4);
        EXPECT_EQ(interchange::world_bounds(model), interchange::world_bounds(imported(art / "Puppet.glb")));
    }
}

TEST_F(Export, GivesTheSameBytesFromASourceAFolderACookAndAPack) {
    art.write("Puppet.glb", puppet());
    const fs::path pack = packed();
    must(run(art / "Puppet.glb"));
    const std::string first = scratch.read("exported.glb");
    for (const fs::path& input : {art.path(), out, pack}) {
        EXPECT_EQ(must(run(input)).bytes, first.size());
        EXPECT_TRUE(scratch.read("exported.glb") == first) << input;
    }
}

TEST_F(Export, AMeshOfManyWindowsIsWhatWasCooked) {
    GltfBuilder gltf;
    gltf.add_node({{"mesh", gltf.add_mesh("Ball", geometry::uv_sphere(1, 100, 300))}});
    art.write("Ball.glb", gltf.glb());
    cook_now();
    const format::Mesh mesh = must(format::Mesh::open(must(read_file(file_of("Ball.glb#mesh/Ball")))));
    EXPECT_TRUE(exported(out).meshes.at(0).primitives.at(0).geometry == format::decode(mesh.primitives()[0]));
}

TEST_F(Export, TakesASourceImageOnlyWhileItIsWhatWasCooked) {
    const Bytes paint = png(1);
    art.write("wood.png", paint);
    art.write("Door.glb", glb({.image_uri = "wood.png"}));
    art.write("Wall.glb", glb({.embedded_image = paint}));
    cook_now();
    for (const char* const name : {"Door.glb", "Wall.glb"}) {
        EXPECT_TRUE(std::ranges::equal(image_in(exported(out, name), MapSlot::base_color), paint));
        EXPECT_FALSE(warned());
    }
    art.write("wood.png", png(2));
    art.write("Wall.glb", glb({.embedded_image = png(2)}));
    for (const auto& [name, changed] : {std::pair("Door.glb", "wood.png has"), std::pair("Wall.glb", "Wall.glb has")}) {
        Diagnostics none;
        const auto image =
            must(interchange::decode_image(image_in(exported(out, name), MapSlot::base_color), {}, none));
        EXPECT_GT(testing::psnr_db(image, testing::photo_image(8, 8, 1)), 28);
        EXPECT_TRUE(reports(told, codes::export_from_cooked, {name, changed}));
    }
}

TEST_F(Export, PutsEachMapInTheChannelsThatGltfReadsWithOrWithoutSources) {
    art.write("Quad.glb", painted_quad());
    const std::array inputs = {art / "Quad.glb", packed(Target::mobile), packed(Target::web), packed(), out};
    for (const GlbProfile profile : profiles) {
        for (const fs::path& input : inputs) {
            SCOPED_TRACE(formatted("{} in profile {}", input.string(), std::to_underlying(profile)));
            const SourceModel model = exported(input, {}, profile);
            EXPECT_EQ(warned(), input.extension() == ".gpak");
            EXPECT_NEAR(first_texel(image_in(model, MapSlot::base_color))[0], 200, 6);
            EXPECT_NEAR(first_texel(image_in(model, MapSlot::normal))[0], 204, 2);
            EXPECT_NEAR(first_texel(image_in(model, MapSlot::normal))[2], 230, 2);
            EXPECT_NEAR(first_texel(image_in(model, MapSlot::occlusion))[0], 90, 2);
            EXPECT_NEAR(first_texel(image_in(model, MapSlot::thickness))[1], 170, 2);
            EXPECT_NEAR(first_texel(image_in(model, MapSlot::specular))[3], 60, 2);
            for (const auto& image : model.images) EXPECT_EQ(ktx::is_ktx2(image.bytes), profile == GlbProfile::web);
            if (profile != GlbProfile::web) continue;
            EXPECT_EQ(must(ktx::read_layout(image_in(model, MapSlot::base_color))).format, ktx::Format::etc1s_srgb);
            EXPECT_EQ(must(ktx::read_layout(image_in(model, MapSlot::normal))).format, ktx::Format::uastc_unorm);
        }
    }
}

TEST_F(Export, WebCopiesCookedBasisAndKeepsAnImageOfBrokenBlocksAsItIs) {
    art.write("Door.glb", glb({.embedded_image = png(1)}));
    art.write("Odd.glb", glb({.embedded_image = png(1, 5)}));
    must(cook({.source_folder = art.path(), .output_folder = out, .target = Target::web}));
    EXPECT_TRUE(std::ranges::equal(image_in(exported(out, "Door.glb", GlbProfile::web), MapSlot::base_color),
                                   must(read_file(file_of("Door.glb#texture/Paint")))));
    EXPECT_TRUE(
        std::ranges::equal(image_in(exported(out, "Odd.glb", GlbProfile::web), MapSlot::base_color), png(1, 5)));
    EXPECT_TRUE(reports(told, codes::export_not_basis, {"5x5"}));
}

TEST_F(Export, AFailureLeavesTheOutputAsItWas) {
    art.write("Door.glb", glb({.embedded_image = png(1)}));
    art.write("Wall.glb", glb({.meshes = {"Wall"}}));
    cook_now();
    scratch.write("exported.glb", "before");
    EXPECT_TRUE(failed_with(run(out), galley::codes::asset_not_named, "Wall.glb"));
    fs::remove(file_of("Wall.glb#mesh/Wall"));
    EXPECT_TRUE(failed_with(run(out, "Wall.glb"), galley::codes::asset_part_failed, "mesh/Wall"));
    const fs::path texture = file_of("Door.glb#texture/Paint");
    must(write_file(texture, as_bytes("damaged")));
    EXPECT_TRUE(failed_with(run(out, "Door.glb", GlbProfile::web), galley::codes::asset_damaged, "texture/Paint"));
    EXPECT_EQ(scratch.read("exported.glb"), "before");

    file = art / "Door.glb";
    EXPECT_TRUE(failed_with(run(file), codes::export_bad_output, "source"));
    EXPECT_TRUE(failed_with(run(out, "Door.glb"), codes::export_bad_output, "source"));
}

std::string scene_file(std::string_view entities, std::string_view assets = "") {
    return formatted(R"({{"version": 1, "assets": {{{}}}, "entities": {{{}}}}})", assets, entities);
}

TEST_F(Export, PutsASceneTogetherFromPrefabsOverridesAndRecipes) {
    art.write("Puppet.glb", puppet());
    art.write("wood.png", png(1));
    art.write("Pair.gprefab", scene_file(R"("old": {"instance": {"$model": "Puppet.glb"}},
        "new": {"instance": {"$model": "Puppet.glb"}, "variant": "New",
                "Animator": {"clip": {"$clip": "Puppet.glb#clip/Wave"}}})"));
    art.write("Hall.gscene", scene_file(R"(
        "a": {"instance": {"$scene": "Pair.gprefab"}, "overrides": {"old/Hand/Lamp": null}},
        "b": {"instance": {"$scene": "Pair.gprefab"}, "Transform": {"translation": [10, 0, 0]},
              "overrides": {"new/Body": {"MeshRenderer": {"visible": false}}}},
        "c": {"name": "Box", "Health": {"points": 3},
              "MeshRenderer": {"mesh": {"$mesh": "box"}, "materials": [{"$material": "oak"}]}})",
                                        R"("mesh": {"box": {"cube": {}}},
           "material": {"oak": {"inline": {"base_color_map": {"texture": {"$texture": "wood.png"}}}}})"));
    const SourceModel model = exported(art.path(), "Hall.gscene");
    EXPECT_EQ(model.meshes.size(), 3) << "one for each variant, and the box";
    EXPECT_EQ(model.skins.size(), 3);
    EXPECT_EQ(model.lights.size(), 3);
    EXPECT_FLOAT_EQ(interchange::world_bounds(model).max.x, 10.5f);
    EXPECT_EQ(model.meshes.at(node_named(model, "Box").mesh).name, "box");
    EXPECT_TRUE(std::ranges::equal(model.images.at(0).bytes, png(1)));
    ASSERT_EQ(model.clips.size(), 2);
    EXPECT_EQ(model.clips[1].name, "b/new/Wave");
    const std::uint32_t hand = model.clips[1].channels.at(0).node;
    EXPECT_EQ(model.nodes[hand].name, "Hand");
    EXPECT_EQ(interchange::world_matrices(model)[hand][3].x, 10);
    EXPECT_TRUE(reports(told, codes::export_dropped, {"b/new/Body", "hidden"}));
    EXPECT_TRUE(reports(told, codes::export_dropped, {"Health", "left out"}));
}

TEST_F(Export, ASceneKeepsItsLightsCameraAndEnvironmentInLuscnAndReportsTheEnvironmentInGlb) {
    art.write("Door.glb", glb());
    art.write("sky.png", testing::png_file(testing::solid_image(8, 4, {255, 255, 255, 255})));
    art.write("Yard.gscene", scene_file(R"("door": {"instance": {"$model": "Door.glb"}},
        "a": {"Camera": {"vertical_fov_rad": 0.75}, "parent": "z"}, "b": {"Camera": {}},
        "z": {"LightSource": {"intensity": 40}, "Environment": {"image": {"$texture": "sky.png"}, "intensity": 2}})"));
    must(run(art.path()));
    EXPECT_TRUE(std::ranges::any_of(told, [](const Diagnostic& one) { return one.message.contains("environment"); }));
    file = scratch / "yard.luscn";
    const SourceModel model = exported(art / "Yard.gscene");
    EXPECT_EQ(model.cameras.at(0).camera.vertical_fov_rad, 0.75f);
    EXPECT_EQ(model.lights.at(0).light.intensity, 40);
    EXPECT_EQ(model.environment.color, glm::vec3(2));
    EXPECT_TRUE(model.environment.image);
}

TEST_F(Export, ASceneIsNotWrittenOverOneOfItsModels) {
    art.write("Door.glb", glb());
    art.write("Hall.gscene", scene_file(R"("door": {"instance": {"$model": "Door.glb"}})"));
    file = art / "Door.glb";
    EXPECT_TRUE(failed_with(run(art / "Hall.gscene"), codes::export_bad_output, "a scene uses"));
}

TEST_F(Export, ASceneWithABrokenReferenceIsAnError) {
    art.write("Hall.gscene", scene_file(R"("door": {"instance": {"$model": "Gone.glb"}})"));
    EXPECT_FALSE(run(art.path()));
    EXPECT_TRUE(std::ranges::any_of(told, [](const Diagnostic& one) { return one.message.contains("Gone.glb"); }));
    EXPECT_FALSE(fs::exists(file));
}

TEST_F(Export, CorpusModelsKeepTheirShapeAndClips) {
    GALLEY_SKIP_WITHOUT_CORPUS();
    for (const char* const name :
         {"RiggedFigure/glTF-Binary/RiggedFigure.glb", "derived/Fox-meshopt.glb", "Cameras/glTF-Embedded/Cameras.gltf",
          "InterpolationTest/glTF-Binary/InterpolationTest.glb", "SimpleInstancing/glTF-Binary/SimpleInstancing.glb",
          "MeshPrimitiveModes/glTF/MeshPrimitiveModes.gltf", "MultipleScenes/glTF-Embedded/MultipleScenes.gltf"}) {
        const fs::path source = testing::corpus() / "models" / name;
        const SourceModel before = imported(source);
        const Aabb wanted = interchange::world_bounds(before);
        for (const GlbProfile profile : profiles) {
            const SourceModel after = exported(source, {}, profile);
            const Aabb got = interchange::world_bounds(after);
            EXPECT_LT(glm::distance(got.min, wanted.min) + glm::distance(got.max, wanted.max),
                      1e-3f * glm::length(wanted.half_extent()))
                << name;
            EXPECT_EQ(after.clips.size(), before.clips.size()) << name;
            EXPECT_EQ(after.scenes.size(), before.scenes.size()) << name;
        }
    }
}

}  // namespace
}  // namespace galley::cook
