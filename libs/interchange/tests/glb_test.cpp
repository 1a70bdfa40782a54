// Writing GLB files, checked by importing them again.
#include "galley/interchange/glb.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <cstring>

#include "galley/interchange/image_file.hpp"
#include "galley/interchange/luscn.hpp"
#include "galley/ktx/etc1s.hpp"
#include "galley/ktx/texture.hpp"
#include "galley/testing/random.hpp"
#include "model_fixture.hpp"

namespace galley::interchange {
namespace {

constexpr GlbOptions web{.profile = GlbProfile::web};

class Glb : public ModelTest {
protected:
    Glb() {
        model.meshes.push_back({.name = "Quad", .primitives = {{.geometry = unit_quad()}}});
        model.nodes.push_back({.name = "Door", .mesh = 0});
        model.scenes.push_back({.roots = {0}});
    }

    Primitive& geometry() { return model.meshes[0].primitives[0].geometry; }

    /// Keeps the file's JSON.
    SourceModel written_and_read(const GlbOptions& options = {}) {
        const Bytes file = must(write_glb(model, options, diagnostics));
        std::uint32_t length = 0;
        std::memcpy(&length, &file.at(12), sizeof length);
        json = Json::parse(as_text(file).substr(20, length));
        return must(load_glb(file));
    }

    SourceModel model;
    Json json;
};

TEST_F(Glb, PlainKeepsEveryValueAndRequiresNoExtension) {
    geometry().tangents.assign(4, {1, 0, 0, -1});
    geometry().colors.assign(4, {0.1, 0.2, 0.3, 0.4});
    geometry().morph_targets = {{.positions = geometry().normals}, {}};
    model.meshes[0].morph_target_names = {"open", "shut"};
    model.nodes[0].morph_weights = {0.1f, 0};
    model.nodes.push_back(
        {.parent = 0, .transform = {.translation = {0.1, 2, 3}}, .light = 0, .camera = 0, .extras = R"({"hp":3})"});
    model.lights = {{.name = "Lamp", .light = {.kind = LightKind::spot, .range_m = 4}}};
    model.cameras = {{.camera = {.projection = Projection::orthographic, .aspect = 2, .far_m = 9}}};
    model.clips = {
        {.name = "Open",
         .channels = {{.property = AnimatedProperty::morph_weights, .times_s = {0, 0.3f}, .values = {0, 1, 1, 0}}}}};
    model.images = {{.bytes = SharedBytes(must(write_png(ktx::Image::sized(2, 2))))}};
    SourceMaterial& velvet = model.materials.emplace_back(SourceMaterial{.name = "Velvet",
                                                                         .parameters = {.roughness = 0.3f,
                                                                                        .alpha_mode = AlphaMode::mask,
                                                                                        .alpha_cutoff = 0.2f,
                                                                                        .clearcoat_normal_scale = 2,
                                                                                        .sheen_color = {1, 0, 0}}});
    velvet.map(MapSlot::clearcoat_normal) = {
        .sampling = {.sampler = {.wrap_t = Wrap::mirror, .minify = Filter::nearest, .mips = MipFilter::none},
                     .transform = {.rotation_rad = 1}}};
    model.variants = {"Bare", "Dressed"};
    model.meshes[0].primitives[0].variant_materials = {no_index, 0};

    const SourceModel result = written_and_read();
    EXPECT_FALSE(json.contains("extensionsRequired"));
    EXPECT_EQ(result.nodes, model.nodes);
    EXPECT_EQ(result.meshes.at(0).primitives.at(0).geometry, geometry());
    EXPECT_EQ(result.meshes[0].morph_target_names, model.meshes[0].morph_target_names);
    EXPECT_EQ(result.meshes[0].primitives[0].variant_materials, model.meshes[0].primitives[0].variant_materials);
    EXPECT_EQ(result.materials, model.materials);
    EXPECT_EQ(result.clips, model.clips);
    EXPECT_EQ(result.lights.at(0).light, model.lights[0].light);
    EXPECT_EQ(result.cameras.at(0).camera, model.cameras[0].camera);
    EXPECT_EQ(as_text(result.images.at(0).bytes), as_text(model.images[0].bytes));
}

TEST_F(Glb, WebQuantisesWithinItsBoundsEvenFarFromTheOrigin) {
    testing::Random random(5);
    Primitive& cloud = geometry() = {.topology = Topology::points, .uv_sets = {{}}};
    for (std::uint32_t i = 0; i < 5000; ++i) {
        const glm::vec3 point{random.real(-1, 1), random.real(-1, 1), random.real(-1, 1)};
        cloud.indices.push_back(i);
        cloud.positions.push_back(point + glm::vec3(0, 0, 3000));
        cloud.normals.push_back(glm::normalize(point));
        cloud.uv_sets[0].emplace_back(point * 40.0f);
    }
    const Primitive result = written_and_read(web).meshes.at(0).primitives.at(0).geometry;
    EXPECT_EQ(json["extensionsRequired"], (Json{"EXT_meshopt_compression", "KHR_mesh_quantization"}));
    ASSERT_EQ(result.indices, cloud.indices);
    Aabb bounds;
    for (std::size_t i = 0; i < cloud.positions.size(); ++i) {
        ASSERT_TRUE(
            near(result.positions[i] * glm::vec3(1, 1, 0), cloud.positions[i] * glm::vec3(1, 1, 0), 2 * 0x1p-15f));
        ASSERT_NEAR(result.positions[i].z, cloud.positions[i].z, 3000 * 0x1p-22f);
        ASSERT_TRUE(near(result.normals[i], cloud.normals[i], 3e-3f));
        ASSERT_LE(glm::distance(result.uv_sets[0][i], cloud.uv_sets[0][i]), 0x1p-14f);
        bounds.include(result.positions[i]);
    }
    EXPECT_EQ(json["accessors"][0]["min"][0].get<float>(), bounds.min.x);
    EXPECT_LT(must(write_glb(model, web, diagnostics)).size(), must(write_glb(model, {}, diagnostics)).size() * 2 / 3);
}

TEST_F(Glb, WebKeepsTheLargestFloatsFinite) {
    constexpr float largest = std::numeric_limits<float>::max();
    geometry().positions[0] = {largest, -largest, 0};
    geometry().uv_sets[0][0] = {largest, -largest};
    const Primitive result = written_and_read(web).meshes.at(0).primitives.at(0).geometry;
    EXPECT_TRUE(near(result.positions.at(0) / largest, {1, -1, 0}));
    EXPECT_TRUE(near(glm::vec3(result.uv_sets.at(0).at(0) / largest, 0), {1, -1, 0}));
}

TEST_F(Glb, SkinsAreMadeValid) {
    geometry().influences = 4;
    geometry().joints = {1, 1, 0, 1, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 0};
    geometry().weights = {2, 1, 0, 0, 0.49f, 0.49f, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0};
    model.nodes[0].skin = 0;
    model.nodes.append_range(std::vector<Node>{{}, {.transform = {.translation = {0, 4, 0}}}});
    model.scenes[0].roots = {0, 1, 2};
    model.skins = {{.joints = {1, 2}, .inverse_bind_matrices = {2, glm::mat4(1.0f)}}};

    const SourceModel result = written_and_read();
    EXPECT_TRUE(near(world_bounds(result), world_bounds(model)));
    const Primitive& skinned = result.meshes.at(0).primitives.at(0).geometry;
    EXPECT_EQ(skinned.joints, (std::vector<std::uint16_t>{1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0}));
    EXPECT_FLOAT_EQ(skinned.weights[4] + skinned.weights[5], 1);
    EXPECT_EQ(json["nodes"][3]["children"], (Json{1, 2})) << "the joints have a common root";
}

TEST_F(Glb, InstancesAreNodesInPlainAndAnExtensionInWeb) {
    model.nodes[0].instances = {{.translation = {5, 0, 0}}, {.scale = glm::vec3(3.0f)}};
    for (const GlbOptions& options : {GlbOptions(), web}) {
        const SourceModel result = written_and_read(options);
        EXPECT_TRUE(near(world_bounds(result), world_bounds(model)));
        EXPECT_EQ(result.nodes.size(), options.profile == GlbProfile::web ? 1 : 3);
    }
}

TEST_F(Glb, CookedTexturesAreLaidOutAsGltfReadsThem) {
    ktx::Writer writer({.format = ktx::Format::rgba8_unorm});
    std::ranges::copy(as_bytes(std::string_view("\x80\xe6\0\xff", 4)), writer.image(0).begin());
    model.images = {{.bytes = std::move(writer).finish()}};
    SourceMaterial& material = model.materials.emplace_back();
    material.map(MapSlot::normal).emplace();
    material.map(MapSlot::sheen_roughness) = {.sampling = {.in_red = true}};
    const SourceModel result = written_and_read();
    EXPECT_EQ(json["images"][0]["mimeType"], "image/png");
    EXPECT_EQ(texels_of(result, MapSlot::normal), (std::vector<std::uint8_t>{0x80, 0xe6, 203, 255}));
    EXPECT_EQ(texels_of(result, MapSlot::sheen_roughness).at(3), 0x80);

    model.images = {{.file = "wood.png"}};
    EXPECT_TRUE(failed_with(write_glb(model, {}, diagnostics), codes::model_unsupported, "wood.png"));
}

TEST_F(Glb, BasisIsCopiedOnlyWhereItsExtensionAllows) {
    const auto type_of = [&](MapSlot slot, std::string_view metadata) {
        std::string file(as_text(ktx::write_etc1s(
            {.format = ktx::Format::etc1s_srgb, .width = 4, .height = 4, .channels = ktx::BasisChannels::rgb},
            {.endpoints = {{}}, .selectors = {0}}, std::array{ktx::Etc1sBlock{}})));
        file.replace(file.find("KTXwriter"), metadata.size(), metadata);
        model.images = {{.bytes = SharedBytes(Bytes(std::from_range, as_bytes(file)))}};
        model.materials = {{}};
        model.materials[0].map(slot).emplace();
        written_and_read(web);
        return json["images"][0]["mimeType"];
    };
    using namespace std::string_view_literals;
    EXPECT_EQ(type_of(MapSlot::base_color, ""), "image/ktx2");
    EXPECT_EQ(type_of(MapSlot::metallic_roughness, ""), "image/png");
    EXPECT_EQ(type_of(MapSlot::base_color, "KTXorientation\0ru"sv), "image/png");
    EXPECT_EQ(type_of(MapSlot::base_color, "KTXswizzle\0bgra\0"sv), "image/png");
}

TEST_F(Glb, NothingThatGltfForbidsIsWritten) {
    model.materials = {{.parameters = {.unlit = true, .clearcoat = 1}}};
    model.lights = {{.light = {.color = glm::vec3(1e30f), .intensity = 1e30f}}};
    EXPECT_EQ(written_and_read().lights.at(0).light.intensity, std::numeric_limits<float>::max());
    EXPECT_EQ(json["materials"][0]["extensions"], Json::parse(R"({"KHR_materials_unlit": {}})"));
}

TEST_F(Glb, AnImpossibleLensIsMendedAndItsFieldsAreNamed) {
    model.nodes[0].camera = 0;
    model.cameras = {{.camera = {.vertical_fov_rad = 60, .near_m = 0, .far_m = -1}}};
    EXPECT_EQ(written_and_read().cameras.at(0).camera, Camera());
    diagnostics.clear();
    must(write_glb(model, {}, diagnostics));
    for (const char* const field : {"vertical_fov_rad is 60", "near_m is 0", "far_m is -1"}) {
        EXPECT_TRUE(reported(codes::model_repaired, field));
    }
}

TEST_F(Glb, WhatAnotherEngineWillShowDifferentlyIsReported) {
    geometry().colors.assign(4, glm::vec4(2));
    geometry().morph_targets.resize(1);
    model.meshes[0].morph_target_names.resize(1);
    model.nodes[0] = {.mesh = 0, .morph_weights = {0}, .instances = {{}, {}}};
    must(write_glb(model, {}, diagnostics));
    EXPECT_TRUE(reported(codes::model_approximated, "vertex colours were clamped"));
    EXPECT_TRUE(reported(codes::model_approximated, "draws one instance"));
}

TEST_F(Glb, BakeChartsTileAWholeMesh) {
    model.meshes[0].primitives.push_back(
        {.geometry = {.indices = {0, 1, 2}, .positions = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}}});
    const std::vector<SourcePrimitive> parts = written_and_read({.bake_charts = true}).meshes.at(0).primitives;
    const BakeAtlas atlas = must(BakeAtlas::for_triangles(3));
    EXPECT_EQ(parts.at(0).geometry.uv_sets.at(0).at(5), unit_quad().uv_sets[0][3]);
    EXPECT_EQ(parts[0].geometry.uv_sets.at(1).at(5), atlas.coordinate(1, 2));
    EXPECT_EQ(parts.at(1).geometry.uv_sets.at(1).at(1), atlas.coordinate(2, 1));
}

TEST_F(Glb, ALargePrimitiveIsWrittenAWindowAtATimeWithTheSameBytesOnAnyNumberOfThreads) {
    testing::Random random(3);
    Primitive& strip = geometry() = {.uv_sets = {{}}, .influences = 4};
    constexpr std::uint32_t count = 70'001;
    for (std::uint32_t i = 0; i < count; ++i) {
        strip.indices.insert(strip.indices.end(), {i, (i + 1) % count, (i + 7) % count});
        strip.positions.emplace_back(random.real(-1, 1), random.real(-1, 1), i);
        strip.uv_sets[0].emplace_back(random.real(0, 1), i);
        strip.colors.emplace_back(1);
        strip.joints.insert(strip.joints.end(), {static_cast<std::uint16_t>(i % 5), 0, 0, 0});
        strip.weights.insert(strip.weights.end(), {1, 0, 0, 0});
    }
    for (int small = 0; small < 40; ++small) model.meshes[0].primitives.push_back({.geometry = unit_quad()});
    EXPECT_TRUE(written_and_read().meshes.at(0).primitives.at(0).geometry == geometry());
    EXPECT_EQ(json["accessors"][0]["max"][2], count - 1);

    geometry().colors.back().x = 2;
    for (const GlbOptions& options : {GlbOptions(), web}) {
        const Bytes alone = tbb::task_arena(1).execute([&] { return must(write_glb(model, options, diagnostics)); });
        const tbb::global_control many(tbb::global_control::max_allowed_parallelism, 8);
        diagnostics.clear();
        tbb::task_arena(8).execute(
            [&] { must(save_glb(folder / "saved.glb", model, DeferredBulk::of(model), options, diagnostics)); });
        EXPECT_TRUE(folder.read("saved.glb") == as_text(alone));
        EXPECT_TRUE(reported(codes::model_approximated, "vertex colours were clamped"));
    }
}

TEST_F(Glb, AnImageThatIsCopiedIsReadOnceAndIfThatFailsTheOldFileStays) {
    model.images = {{.name = "Oak", .bytes = SharedBytes(must(write_png(ktx::Image::sized(2, 2))))}};
    model.materials.emplace_back().map(MapSlot::base_color).emplace();
    DeferredBulk bulk = DeferredBulk::of(model);
    int reads = 0;
    bulk.images[0].read = [&]() -> Result<SharedBytes> {
        return ++reads == 1 ? Result<SharedBytes>(model.images[0].bytes) : fail(codes::model_malformed, "gone");
    };
    must(save_glb(folder / "saved.glb", model, bulk, {}, diagnostics));
    const std::string file = folder.read("saved.glb");
    EXPECT_TRUE(
        failed_with(save_glb(folder / "saved.glb", model, bulk, {}, diagnostics), codes::model_malformed, "Oak"));
    EXPECT_EQ(folder.read("saved.glb"), file);

    const auto read = [&](FileRange range) {
        return SharedBytes(nullptr, as_bytes(std::string_view(file).substr(range.offset, range.size)));
    };
    EXPECT_EQ(as_text(read(find_glb_images(read).at(0))), as_text(model.images[0].bytes));
}

}  // namespace
}  // namespace galley::interchange
