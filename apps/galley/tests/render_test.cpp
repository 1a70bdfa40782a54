#include <gtest/gtest.h>

#include "galley/interchange/image_file.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/gltf_builder.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/process.hpp"

namespace galley {
namespace {

using testing::Json;
using testing::must;
using Words = std::vector<std::string>;
using Color = std::array<int, 4>;

class RenderCommand : public ::testing::Test {
protected:
    testing::Finished render(const std::string& input, Words options = {}) {
        options.insert(options.begin(), {"render", folder / input, "-o", folder / "out.png"});
        return testing::run_galley(std::move(options));
    }

    ktx::Image picture(const std::string& input, Words options) {
        options.emplace_back("--size=48x32");
        const testing::Finished finished = render(input, std::move(options));
        EXPECT_EQ(finished.status, 0) << finished.err;
        Diagnostics diagnostics;
        return must(interchange::decode_image(must(read_file(folder / "out.png")), {}, diagnostics));
    }

    /// The base colour at a point of the plane Z = 0, for X from -3 to 3 and Y from -2 to 2.
    Color albedo(const std::string& input, glm::vec2 point, Words options = {}) {
        options.append_range(
            Words{"--debug=albedo", "--transparent", "--eye", "0,0,2", "--look-at=0,0,-1", "--fov=90"});
        return color(picture(input, std::move(options)), glm::uvec2(24 + 8 * point.x, 16 - 8 * point.y));
    }

    static Color color(const ktx::Image& image, glm::uvec2 place) {
        const auto texel = image.texel(place.x, place.y);
        return {texel[0], texel[1], texel[2], texel[3]};
    }

    std::uint32_t add_paint(std::string_view name, const Json& base_color) {
        const std::uint32_t material = gltf.add_material(name);
        gltf.json["materials"][material]["pbrMetallicRoughness"]["baseColorFactor"] = base_color;
        return material;
    }

    testing::TempFolder folder;
    testing::GltfBuilder gltf;
};

TEST_F(RenderCommand, DrawsASourceItsFolderAndItsCookedFolderAlike) {
    const ktx::Image texel{.width = 1, .height = 1, .rgba = {201, 101, 51, 255}};
    const auto paint = gltf.add_material("Paint", gltf.add_texture(gltf.add_image(testing::png_file(texel))));
    gltf.add_node({{"mesh", gltf.add_mesh("Sign", testing::unit_quad(), paint)}, {"translation", {900, 0, 0}}});
    folder.write("art/Sign.glb", gltf.glb());
    ASSERT_EQ(testing::run_galley({"cook", folder / "art", "-o", folder / "cooked"}).status, 0);

    const ktx::Image lit = picture("art/Sign.glb", {});
    EXPECT_EQ(picture("art", {}), lit);
    EXPECT_EQ(picture("cooked", {"Sign.glb"}), lit);
    EXPECT_GT(color(lit, {24, 16})[0], color(lit, {24, 16})[2] + 40);
    EXPECT_EQ(color(lit, {0, 0})[3], 255);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / "art"), {}), 1);

    const ktx::Image flat = picture("cooked", {"--debug", "albedo", "--transparent"});
    EXPECT_EQ(color(flat, {24, 16}), (Color{201, 101, 51, 255}));
    for (std::uint32_t x = 0; x < 48; ++x) {
        EXPECT_EQ(color(flat, {x, 0})[3] + color(flat, {x, 31})[3], 0) << "it is framed";
    }
}

TEST_F(RenderCommand, AnEnvironmentReplacesTheSunAndSky) {
    gltf.add_node({{"mesh", gltf.add_mesh("Card", testing::unit_quad(), gltf.add_material("White"))}});
    folder.write("Card.glb", gltf.glb());
    folder.write("sky.png", testing::png_file({.width = 1, .height = 1, .rgba = {0, 255, 0, 255}}));
    const ktx::Image lit = picture("Card.glb", {"--env", folder / "sky.png", "--tonemap", "none", "--exposure", "-2"});
    EXPECT_EQ(color(lit, {24, 16}), (Color{0, 137, 0, 255}));
    EXPECT_EQ(color(lit, {0, 0}), (Color{0, 137, 0, 255}));
}

TEST_F(RenderCommand, PosesAMirroredSkinWithItsClipAndDefaultMorphWeights) {
    Primitive mesh = testing::unit_quad();
    mesh.influences = 4;
    mesh.joints.assign(16, 0);
    mesh.weights.assign(16, 0.25f);
    mesh.morph_targets = {{.positions = std::vector(4, glm::vec3(0, 2, 0))}};
    const auto joint = gltf.add_node({{"scale", {-1, 1, 1}}});
    gltf.add_node({{"mesh", gltf.add_mesh("Body", mesh, add_paint("Red", {1, 0, 0, 1}))},
                   {"skin", gltf.add_skin({.joints = {joint}, .inverse_bind_matrices = {glm::mat4(1)}})},
                   {"weights", Json::array({0.5})}});
    gltf.add_clip({.name = "Slide", .channels = {{.node = joint, .times_s = {0, 2}, .values = {0, 0, 0, 2, 0, 0}}}});
    folder.write("Body.glb", gltf.glb());

    const Color red{255, 0, 0, 255};
    EXPECT_EQ(albedo("Body.glb", {0, 1}), red);
    EXPECT_EQ(albedo("Body.glb", {1, 1}, {"--clip", "Slide", "--time", "3"}), red);
    EXPECT_EQ(albedo("Body.glb", {2, 1}, {"--clip", "Slide", "--time", "2"}), red);
    const testing::Finished unknown = render("Body.glb", {"--clip", "slide"});
    EXPECT_EQ(unknown.status, 1);
    EXPECT_TRUE(unknown.err.contains(R"(no clip "slide"; the model has "Slide")")) << unknown.err;
}

TEST_F(RenderCommand, DrawsAVariantAtEachGpuInstance) {
    const auto mesh = gltf.add_mesh("Tile", testing::unit_quad(), add_paint("Red", {1, 0, 0, 1}));
    const Json mapping{{"material", add_paint("Blue", {0, 0, 1, 1})}, {"variants", Json::array({0})}};
    gltf.json["meshes"][mesh]["primitives"][0]["extensions"]["KHR_materials_variants"]["mappings"] =
        Json::array({mapping});
    gltf.json["extensions"]["KHR_materials_variants"]["variants"][0]["name"] = "Cold";
    const auto places = gltf.add_accessor(std::vector{glm::vec3(-2, 0, 0), glm::vec3(2, 1, 0)});
    const auto node = gltf.add_node({{"mesh", mesh}});
    gltf.json["nodes"][node]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["TRANSLATION"] = places;
    gltf.use_extension("KHR_materials_variants");
    gltf.use_extension("EXT_mesh_gpu_instancing");
    folder.write("Tile.glb", gltf.glb());
    EXPECT_EQ(albedo("Tile.glb", {-2, 0}), (Color{255, 0, 0, 255}));
    EXPECT_EQ(albedo("Tile.glb", {2, 1}, {"--variant", "Cold"}), (Color{0, 0, 255, 255}));
}

TEST_F(RenderCommand, NamesWhatIsWrongInASceneAndFails) {
    folder.write("art/Yard.gscene", R"({"version": 1, "entities": {"eye": {"Camera": {"vertical_fov_rad": 60}},
        "box": {"Transform": {"position": [1, 2, 3]}, "Wobble": {}}}})");
    const testing::Finished finished = render("art", {"--size=8x8", "--debug=albedo"});
    EXPECT_EQ(finished.status, 1);
    EXPECT_TRUE(finished.err.contains("Yard.gscene: entity 'eye': Camera: vertical_fov_rad is 60")) << finished.err;
    EXPECT_TRUE(finished.err.contains("Transform.position") && !finished.err.contains("Wobble")) << finished.err;
    EXPECT_TRUE(std::filesystem::exists(folder / "out.png"));

    folder.write("art/Yard.gscene", R"({"version": 1, "entities": {"box": {"Transform": {"translation": [1, 2]}}}})");
    EXPECT_EQ(render("art", {"--size=8x8", "--debug=albedo"}).status, 1);
}

TEST_F(RenderCommand, SaysWhatIsWrongAndWritesNothing) {
    gltf.add_node({{"mesh", gltf.add_mesh("Card", testing::unit_quad())}});
    folder.write("art/A.glb", gltf.glb());
    folder.write("art/B.glb", gltf.glb());
    for (const Words& misuse :
         {Words{"--size", "64"}, Words{"--size=0x8"}, Words{"--eye=1,2"}, Words{"--eye=1,2,nan"}, Words{"--fov=180"},
          Words{"--tonemap=filmic"}, Words{"--time=1"}, Words{"--eye=1,1,1", "--look-at=1,1,1"}}) {
        EXPECT_EQ(render("art/A.glb", misuse).status, 2) << misuse.front();
    }
    const auto fails_with = [](const testing::Finished& finished, std::string_view text) {
        return ::testing::AssertionResult(finished.status == 1 && finished.err.contains(text)) << finished.err;
    };
    EXPECT_TRUE(fails_with(render("art"), R"("A.glb", "B.glb")"));
    EXPECT_TRUE(fails_with(render("art", {"C.glb"}), "C.glb"));
    EXPECT_TRUE(fails_with(render("art/A.glb", {"--env", "absent.hdr"}), "absent.hdr"));

    const auto under = [&](const std::string& variable) {
        return testing::run({"env", "GALLEY_VULKAN_VALIDATION=1", variable, testing::galley_program(), "render",
                             folder / "art/A.glb", "-o", folder / "out.png"});
    };
    EXPECT_TRUE(fails_with(under("VK_LOADER_DRIVERS_DISABLE=*"), "gpu.no-device"));
    EXPECT_TRUE(fails_with(under("VK_LAYER_PATH=" + folder.path().string()), "VK_LAYER_KHRONOS_validation is missing"));
    EXPECT_FALSE(std::filesystem::exists(folder / "out.png"));
}

}  // namespace
}  // namespace galley
