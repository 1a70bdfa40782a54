// What a sound glTF file becomes.
#include <draco/compression/encode.h>
#include <draco/mesh/triangle_soup_mesh_builder.h>
#include <meshoptimizer.h>

#include <numbers>

#include <glm/ext/vector_int3_sized.hpp>
#include <glm/ext/vector_uint2_sized.hpp>
#include <glm/ext/vector_uint3_sized.hpp>
#include <glm/ext/vector_uint4_sized.hpp>

#include "galley/interchange/image_file.hpp"
#include "galley/testing/random.hpp"
#include "model_fixture.hpp"

namespace galley::interchange {
namespace {

using Indices = std::vector<std::uint32_t>;

class Gltf : public ModelTest {
protected:
    Json& primitive() { return gltf.json["meshes"][0]["primitives"][0]; }
    Primitive load_primitive() { return must(load()).meshes.at(0).primitives.at(0).geometry; }
};

/// Every stream that a primitive can have, filled at random.
Primitive busy_primitive(std::uint32_t influences, std::uint32_t joints, std::size_t targets) {
    testing::Random random(7);
    const auto points = [&] {
        std::vector<glm::vec3> values(4);
        for (glm::vec3& value : values) value = {random.real(), random.real(), random.real()};
        return values;
    };
    Primitive primitive = unit_quad();
    primitive.tangents.assign(4, {1, 0, 0, -1});
    primitive.colors.assign(4, {0.1, 0.2, 0.3, 0.4});
    primitive.uv_sets.emplace_back(4, glm::vec2(7, -3));
    primitive.influences = influences;
    for (std::size_t i = 0; i < std::size_t{4} * influences; ++i) {
        primitive.joints.push_back(static_cast<std::uint16_t>(random.below(joints)));
        primitive.weights.push_back(random.real());
    }
    for (std::size_t i = 0; i < targets; ++i) {
        primitive.morph_targets.push_back({.positions = points(), .normals = points(), .tangents = points()});
    }
    return primitive;
}

TEST_F(Gltf, EightInfluencesThousandsOfJointsAndSeventyTargetsComeThroughFromEveryContainer) {
    const Primitive original = busy_primitive(8, 3000, 70);
    Skin skin{.name = "Rig"};
    for (int joint = 0; joint < 3000; ++joint) skin.joints.push_back(gltf.add_node({}));
    gltf.add_node({{"mesh", gltf.add_mesh("Body", original)}, {"skin", gltf.add_skin(skin)}});
    gltf.json["meshes"][0]["extras"]["targetNames"] = {"smile", "blink"};
    folder.write("binary.glb", gltf.glb());
    folder.write("embedded.gltf", gltf.gltf());
    folder.write("separate.gltf", gltf.gltf("data.bin"));
    folder.write("data.bin", gltf.buffer);
    for (const char* name : {"binary.glb", "embedded.gltf", "separate.gltf"}) {
        const SourceModel model = must(load(name));
        EXPECT_EQ(model.meshes.at(0).primitives.at(0).geometry, original) << name;
        EXPECT_EQ(model.meshes[0].morph_target_names.at(1), "blink");
        EXPECT_EQ(model.skins.at(0).inverse_bind_matrices, std::vector(3000, glm::mat4(1.0f)));
        EXPECT_TRUE(diagnostics.empty());
    }
}

TEST_F(Gltf, EveryModeBecomesAListWithTheRightWinding) {
    gltf.add_mesh("", {.positions = std::vector(5, glm::vec3())});
    const std::vector<std::pair<Topology, Indices>> expected = {{Topology::points, {0, 1, 2, 3, 4}},
                                                                {Topology::lines, {0, 1, 2, 3}},
                                                                {Topology::lines, {0, 1, 1, 2, 2, 3, 3, 4, 4, 0}},
                                                                {Topology::lines, {0, 1, 1, 2, 2, 3, 3, 4}},
                                                                {Topology::triangles, {0, 1, 2}},
                                                                {Topology::triangles, {0, 1, 2, 1, 3, 2, 2, 3, 4}},
                                                                {Topology::triangles, {1, 2, 0, 2, 3, 0, 3, 4, 0}}};
    for (std::size_t mode = 0; mode < expected.size(); ++mode) {
        primitive()["mode"] = mode;
        const Primitive result = load_primitive();
        EXPECT_EQ(std::pair(result.topology, result.indices), expected[mode]) << mode;
        EXPECT_EQ(static_cast<bool>(reported(codes::model_dropped, "incomplete")), mode == 1 || mode == 4);
    }
}

TEST_F(Gltf, IntegerAccessorsAreScaledOnlyIfNormalised) {
    gltf.add_mesh("", {.positions = std::vector(3, glm::vec3())});
    Json& attributes = gltf.json["meshes"][0]["primitives"][0]["attributes"];
    const Json normalized = {{"normalized", true}};
    attributes["POSITION"] = gltf.add_accessor(std::vector(3, glm::i16vec3(-300, 2, 32767)));
    attributes["NORMAL"] = gltf.add_accessor(std::vector(3, glm::i8vec3(-128, -127, 127)), normalized);
    attributes["TEXCOORD_0"] = gltf.add_accessor(std::vector(3, glm::u16vec2(65535, 13107)), normalized);
    attributes["COLOR_0"] = gltf.add_accessor(std::vector(3, glm::u8vec3(255, 51, 0)), normalized);
    const Primitive result = load_primitive();
    EXPECT_EQ(result.positions[2], glm::vec3(-300, 2, 32767));
    EXPECT_EQ(result.normals[2], glm::vec3(-1, -1, 1));
    EXPECT_EQ(result.uv_sets[0][2], glm::vec2(1, 0.2f));
    EXPECT_EQ(result.colors[2], glm::vec4(1, 0.2f, 0, 1));
}

TEST_F(Gltf, PrimitivesTakeOnlyTheirOwnVerticesFromSharedInterleavedSparseAccessors) {
    constexpr int count = 9000;
    std::vector<glm::vec4> padded(count);
    for (int i = 0; i < count; ++i) padded[i] = {i, 0, 0, -1};
    const Json sparse = {
        {"count", 2},
        {"indices",
         {{"componentType", 5125},
          {"bufferView", gltf.add_view(std::as_bytes(std::span<const std::uint32_t>(Indices{2048, 8999})))}}},
        {"values",
         {{"bufferView", gltf.add_view(std::as_bytes(std::span<const float>(std::vector<float>{1, 2, 3, 4, 5, 6})))}}}};
    const std::uint32_t positions = gltf.add_accessor(padded, {{"type", "VEC3"}, {"sparse", sparse}});
    gltf.json["bufferViews"].back()["byteStride"] = 16;
    const std::uint32_t deltas =
        gltf.add("accessors", {{"type", "VEC3"}, {"componentType", 5126}, {"count", count}, {"sparse", sparse}});
    Json all = {{"attributes", {{"POSITION", positions}}}};
    all["targets"][0]["POSITION"] = deltas;
    Json few = all;
    few["indices"] = gltf.add_accessor(Indices{8999, 7, 2048});
    gltf.add("meshes", {{"primitives", {all, few, few}}});

    const std::vector<SourcePrimitive> parts = must(load()).meshes.at(0).primitives;
    const Primitive& whole = parts.at(0).geometry;
    EXPECT_EQ(whole.positions.at(2047), glm::vec3(2047, 0, 0));
    EXPECT_EQ(whole.positions.at(2048), glm::vec3(1, 2, 3));
    EXPECT_EQ(whole.morph_targets[0].positions.at(8999), glm::vec3(4, 5, 6));
    const Primitive picked{.indices = {2, 0, 1},
                           .positions = {{7, 0, 0}, {1, 2, 3}, {4, 5, 6}},
                           .morph_targets = {{.positions = {{0, 0, 0}, {1, 2, 3}, {4, 5, 6}}}}};
    EXPECT_EQ(parts.at(1).geometry, picked);
    EXPECT_EQ(parts.at(2).geometry, picked);
}

TEST_F(Gltf, MeshoptViewsAreDecodedAndTheirFallbackIsNeverRead) {
    const Primitive quad = unit_quad();
    std::vector<unsigned char> encoded(meshopt_encodeVertexBufferBound(4, 12));
    encoded.resize(meshopt_encodeVertexBuffer(encoded.data(), encoded.size(), quad.positions.data(), 4, 12));
    for (const std::string name : {"EXT_meshopt_compression", "KHR_meshopt_compression"}) {
        gltf = {};
        gltf.use_extension(name, true);
        gltf.add_mesh("", quad);
        const std::uint32_t view = gltf.add_view(std::as_bytes(std::span(encoded)));
        Json extension = gltf.json["bufferViews"][view];
        extension.update({{"count", 4}, {"byteStride", 12}, {"mode", "ATTRIBUTES"}});
        gltf.add("buffers", {{"byteLength", 48}, {"uri", "missing.bin"}});
        gltf.json["bufferViews"][0] = {{"buffer", 1}, {"byteLength", 48}, {"extensions", {{name, extension}}}};
        EXPECT_EQ(load_primitive(), quad);

        gltf.json["bufferViews"][0]["extensions"][name]["filter"] = "QUATERNION";
        EXPECT_TRUE(failed_with(load(), codes::model_malformed, "do not allow"));
    }
}

TEST_F(Gltf, DracoMeshesAreDecodedAndEveryTruncationIsRefused) {
    const std::array<glm::vec3, 3> corners = {{{0, 0, 0}, {2, 0, 0}, {0, 3, 0}}};
    draco::TriangleSoupMeshBuilder builder;
    builder.Start(1);
    const int attribute = builder.AddAttribute(draco::GeometryAttribute::POSITION, 3, draco::DT_FLOAT32);
    builder.SetAttributeValuesForFace(attribute, draco::FaceIndex(0), corners.data(), &corners[1], &corners[2]);
    const auto mesh = builder.Finalize();
    for (const int method : {draco::MESH_SEQUENTIAL_ENCODING, draco::MESH_EDGEBREAKER_ENCODING}) {
        draco::Encoder encoder;
        encoder.SetEncodingMethod(method);
        draco::EncoderBuffer encoded;
        ASSERT_TRUE(encoder.EncodeMeshToBuffer(*mesh, &encoded).ok());
        gltf = {};
        primitive()["attributes"]["POSITION"] =
            gltf.add("accessors", {{"type", "VEC3"}, {"componentType", 5126}, {"count", 3}});
        primitive()["extensions"]["KHR_draco_mesh_compression"] = {
            {"bufferView", gltf.add_view(as_bytes({encoded.data(), encoded.size()}))},
            {"attributes", {{"POSITION", 0}}}};
        const Primitive result = load_primitive();
        const auto corner = [&](int i) { return result.positions.at(result.indices.at(i)); };
        EXPECT_EQ(glm::cross(corner(1) - corner(0), corner(2) - corner(0)), glm::vec3(0, 0, 6));

        for (std::size_t size = 0; size < encoded.size(); ++size) {
            gltf.json["bufferViews"][0]["byteLength"] = size;
            EXPECT_TRUE(failed_with(load(), codes::model_malformed, "Draco")) << size;
        }
        // Bytes 11 and on hold the counts.
        std::ranges::copy(as_bytes("\xff\xff\xff\xff\x07\xff\xff\xff\xff\x07"), gltf.buffer.begin() + 11 + method);
        EXPECT_TRUE(failed_with(load(), codes::model_too_large));
    }
}

TEST_F(Gltf, NodesComeParentsFirstAndEverythingFollowsThem) {
    gltf.json["nodes"] = Json::parse(R"([{"name": "hand", "translation": [0, 1, 0], "extras": {"hp": [1, 2.5]}},
        {"name": "arm", "children": [0], "matrix": [-2,0,0,0, 0,2,0,0, 0,0,2,0, 5,0,0,1]},
        {"name": "body", "children": [1]}, {"name": "elsewhere"}])");
    gltf.json["scenes"] = Json::parse(R"([{"nodes": [3]}, {"name": "Main", "nodes": [2]}])");
    gltf.json["scene"] = 1;
    gltf.add_skin({.joints = {0, 2}});
    KeyframeClip clip{
        .name = "Wave",
        .channels = {{.node = 0, .interpolation = Interpolation::step, .times_s = {0, 1}, .values = {1, 2, 3, 4, 5, 6}},
                     {.node = 0,
                      .property = AnimatedProperty::rotation,
                      .interpolation = Interpolation::cubic,
                      .times_s = {0.5},
                      .values = {9, 9, 9, 9, 0, 1, 0, 0, 0, 0, 0, 0}}}};
    gltf.add_clip(clip);

    const SourceModel model = must(load());
    EXPECT_EQ(model.nodes.at(2).name, "hand");
    EXPECT_EQ(model.nodes[2].extras, R"({"hp":[1,2.5]})");
    EXPECT_EQ(model.skins.at(0).joints, (Indices{2, 0}));
    for (KeyframeChannel& channel : clip.channels) channel.node = 2;
    EXPECT_EQ(model.clips, std::vector{clip});
    EXPECT_EQ(scene_nodes(model, model.default_scene), (Indices{0, 1, 2}));
    EXPECT_TRUE(near(world_matrices(model)[2] * glm::vec4(1, 0, 0, 1), {3, 2, 0}));
    EXPECT_TRUE(diagnostics.empty());
}

TEST_F(Gltf, AChainOfAHundredThousandNodesNeedsNoStack) {
    std::string text = R"({"asset": {"version": "2.0"}, "nodes": [{})";
    for (int child = 0; child < 100'000; ++child) text += formatted(R"(, {{"children": [{}]}})", child);
    folder.write("chain.gltf", text + "]}");
    EXPECT_EQ(must(load("chain.gltf")).nodes.back().parent, 99'999);
}

TEST_F(Gltf, BoundsAreExactUnderRotationInstancesMorphsAndSkins) {
    Primitive diamond{.indices = {0, 1, 2, 0, 2, 3},
                      .positions = {{1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}, {9, 9, 9}}};
    diamond.morph_targets = {{.positions = std::vector(5, glm::vec3(0, 0, 4))}};
    diamond.influences = 4;
    diamond.joints.assign(20, 0);
    diamond.weights.assign(20, 0.1f);
    constexpr float eighth = std::numbers::pi_v<float> / 8;
    gltf.add_node({{"mesh", gltf.add_mesh("", diamond)}, {"rotation", {0, 0, std::sin(eighth), std::cos(eighth)}}});
    constexpr float side = std::numbers::sqrt2_v<float> / 2;
    EXPECT_TRUE(near(world_bounds(must(load())), {.min = {-side, -side, 0}, .max = {side, side, 0}}));

    gltf.json["meshes"][0]["weights"] = {0.5};
    gltf.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"] = {
        {"TRANSLATION", gltf.add_accessor(std::vector<glm::vec3>{{0, 0, 1}, {0, 0, 10}})},
        {"SCALE", gltf.add_accessor(std::vector<glm::vec3>{{1, 1, 1}, {2, 2, 2}})}};
    EXPECT_TRUE(near(world_bounds(must(load())), {.min = {-2 * side, -2 * side, 3}, .max = {2 * side, 2 * side, 14}}));

    gltf.json["nodes"][0].erase("extensions");
    gltf.json["nodes"][0]["weights"] = {1};
    const std::uint32_t joint = gltf.add_node({{"translation", {3000, 0, 0}}});
    gltf.json["nodes"][0]["skin"] = gltf.add_skin({.joints = {joint}});
    EXPECT_TRUE(near(world_bounds(must(load())), {.min = {2999, -1, 4}, .max = {3001, 1, 4}}, 1e-3f));
}

TEST_F(Gltf, BoundsOfManyPlacementsMatchEveryVertexPlaced) {
    testing::Random random(3);
    const auto point = [&] { return glm::vec3{random.real(-1, 1), random.real(-1, 1), random.real(-1, 1)}; };
    Primitive cloud{.topology = Topology::points, .positions = std::vector<glm::vec3>(700)};
    std::ranges::generate(cloud.positions, point);
    const std::uint32_t mesh = gltf.add_mesh("", cloud);
    for (int i = 0; i < 60; ++i) {
        gltf.add_node({{"mesh", mesh},
                       {"translation", {i % 8, 0, i / 8}},
                       {"rotation", {random.real(), random.real(), random.real(), 1}}});
    }
    const SourceModel model = must(load());
    Aabb expected;
    for (const glm::mat4& matrix : world_matrices(model)) {
        for (const glm::vec3& position : cloud.positions) expected.include(glm::vec3(matrix * glm::vec4(position, 1)));
    }
    EXPECT_TRUE(near(world_bounds(model), expected));
}

TEST_F(Gltf, LightsAndCamerasKeepTheirValues) {
    gltf.add_light(Json::parse(R"({"name": "Lamp", "type": "spot", "color": [1, 0.5, 0], "intensity": 30, "range": 6,
        "spot": {"innerConeAngle": 0.25, "outerConeAngle": 0.5}})"),
                   gltf.add_node({{"camera", 1}}));
    gltf.json["cameras"] = Json::parse(R"([{"type": "perspective", "perspective": {"yfov": 0.5, "znear": 2}},
        {"name": "Top", "type": "orthographic", "orthographic": {"xmag": 6, "ymag": 3, "znear": 0, "zfar": 9}}])");
    const SourceModel model = must(load());
    EXPECT_EQ(model.lights.at(model.nodes[0].light).light, (Light{.kind = LightKind::spot,
                                                                  .color = {1, 0.5, 0},
                                                                  .intensity = 30,
                                                                  .range_m = 6,
                                                                  .inner_cone_rad = 0.25,
                                                                  .outer_cone_rad = 0.5}));
    EXPECT_EQ(model.cameras.at(0).camera, (Camera{.vertical_fov_rad = 0.5, .near_m = 2}));
    EXPECT_EQ(
        model.cameras.at(model.nodes[0].camera).camera,
        (Camera{.projection = Projection::orthographic, .half_height_m = 3, .aspect = 2, .near_m = 0, .far_m = 9}));
    EXPECT_EQ(model.cameras[1].name, "Top");
}

TEST_F(Gltf, EveryMaterialParameterAndMapIsKept) {
    Json material = Json::parse(R"({"name": "All", "alphaMode": "MASK", "alphaCutoff": 0.25, "doubleSided": true,
        "emissiveFactor": [1, 0, 1], "normalTexture": {"index": 2, "scale": 2}, "emissiveTexture": {"index": 4},
        "occlusionTexture": {"index": 3, "strength": 0.5},
        "pbrMetallicRoughness": {"baseColorFactor": [0, 1, 0, 1], "metallicFactor": 0.1, "roughnessFactor": 0.2,
            "baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 1}},
        "extensions": {"KHR_materials_unlit": {}, "KHR_materials_emissive_strength": {"emissiveStrength": 8},
            "KHR_materials_ior": {"ior": 2}, "KHR_materials_dispersion": {"dispersion": 3},
            "KHR_materials_specular": {"specularFactor": 0.3, "specularColorFactor": [2, 0, 0],
                "specularTexture": {"index": 5}, "specularColorTexture": {"index": 6}},
            "KHR_materials_transmission": {"transmissionFactor": 0.4, "transmissionTexture": {"index": 7}},
            "KHR_materials_volume": {"thicknessFactor": 4, "attenuationDistance": 5, "attenuationColor": [0, 0, 1],
                "thicknessTexture": {"index": 8}},
            "KHR_materials_clearcoat": {"clearcoatFactor": 0.6, "clearcoatRoughnessFactor": 0.7,
                "clearcoatTexture": {"index": 9}, "clearcoatRoughnessTexture": {"index": 10},
                "clearcoatNormalTexture": {"index": 11, "scale": 6}},
            "KHR_materials_sheen": {"sheenColorFactor": [1, 1, 0], "sheenRoughnessFactor": 0.8,
                "sheenColorTexture": {"index": 12}, "sheenRoughnessTexture": {"index": 13}},
            "KHR_materials_iridescence": {"iridescenceFactor": 0.9, "iridescenceIor": 7, "iridescenceThicknessMinimum": 10,
                "iridescenceThicknessMaximum": 20, "iridescenceTexture": {"index": 14}, "iridescenceThicknessTexture": {"index": 15}},
            "KHR_materials_anisotropy": {"anisotropyStrength": 0.75, "anisotropyRotation": -1, "anisotropyTexture": {"index": 16}}}})");
    for (const auto& [name, value] : material["extensions"].items()) gltf.use_extension(name, true);
    gltf.add("materials", material);
    for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
        gltf.add_texture(gltf.add_image(as_bytes(formatted("image {}", slot))));
    }

    const SourceModel model = must(load());
    EXPECT_EQ(model.materials.at(0).parameters, (MaterialParameters{.base_color = {0, 1, 0, 1},
                                                                    .metallic = 0.1f,
                                                                    .roughness = 0.2f,
                                                                    .normal_scale = 2,
                                                                    .occlusion_strength = 0.5,
                                                                    .emissive = {1, 0, 1},
                                                                    .emissive_strength = 8,
                                                                    .alpha_mode = AlphaMode::mask,
                                                                    .alpha_cutoff = 0.25,
                                                                    .double_sided = true,
                                                                    .unlit = true,
                                                                    .ior = 2,
                                                                    .specular = 0.3f,
                                                                    .specular_color = {2, 0, 0},
                                                                    .transmission = 0.4f,
                                                                    .thickness = 4,
                                                                    .attenuation_distance_m = 5,
                                                                    .attenuation_color = {0, 0, 1},
                                                                    .dispersion = 3,
                                                                    .clearcoat = 0.6f,
                                                                    .clearcoat_roughness = 0.7f,
                                                                    .clearcoat_normal_scale = 6,
                                                                    .sheen_color = {1, 1, 0},
                                                                    .sheen_roughness = 0.8f,
                                                                    .iridescence = 0.9f,
                                                                    .iridescence_ior = 7,
                                                                    .iridescence_thickness_min_nm = 10,
                                                                    .iridescence_thickness_max_nm = 20,
                                                                    .anisotropy = 0.75,
                                                                    .anisotropy_rotation_rad = -1}));
    for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
        EXPECT_EQ(as_text(model.images.at(must(model.materials[0].maps[slot]).texture).bytes),
                  formatted("image {}", slot));
    }
    EXPECT_TRUE(diagnostics.empty());
}

TEST_F(Gltf, SamplerTransformAndUvSetBelongToEachMapAndImageFilesAreNotRead) {
    folder.write("wood.png", "never decoded");
    gltf.add_image("left over.png");
    gltf.add_material("", gltf.add_texture(gltf.add_image("wood.png")));
    gltf.add("textures",
             {{"source", 1},
              {"sampler", gltf.add("samplers", {{"wrapT", 33071}, {"magFilter", 9728}, {"minFilter", 9985}})}});
    gltf.json["materials"][0]["normalTexture"] = Json::parse(R"({"index": 1, "texCoord": 1, "extensions":
        {"KHR_texture_transform": {"offset": [1, 2], "rotation": 3, "scale": [4, 5], "texCoord": 2}}})");
    const SourceModel model = must(load());
    EXPECT_EQ(must(model.materials[0].map(MapSlot::base_color)).sampling, MapSampling());
    EXPECT_EQ(must(model.materials[0].map(MapSlot::normal)).sampling,
              (MapSampling{.sampler = {.wrap_t = Wrap::clamp, .magnify = Filter::nearest, .mips = MipFilter::nearest},
                           .transform = {.offset = {1, 2}, .rotation_rad = 3, .scale = {4, 5}},
                           .uv_set = 2}));
    ASSERT_EQ(model.images.size(), 1);
    EXPECT_EQ(model.images[0].file, "wood.png");
    EXPECT_EQ(files_read, std::vector<std::string>{"model.glb"});
    EXPECT_TRUE(reported(codes::model_dropped, "/images/0: left out"));
}

TEST_F(Gltf, WebpIsPreferredAndBasisIsTheLastChoice) {
    gltf.add_material("", gltf.add_texture(gltf.add_image(as_bytes("plain"))));
    const Json other = {{"source", gltf.add_image(as_bytes("other"))}};
    Json& texture = gltf.json["textures"][0];
    texture["extensions"] = {{"EXT_texture_webp", other}};
    EXPECT_EQ(as_text(must(load()).images.at(0).bytes), "other");
    texture["extensions"] = {{"KHR_texture_basisu", other}};
    EXPECT_EQ(as_text(must(load()).images.at(0).bytes), "plain");
    texture.erase("source");
    EXPECT_EQ(as_text(must(load()).images.at(0).bytes), "other");
}

TEST_F(Gltf, VariantsFallBackToThePrimitivesOwnMaterial) {
    gltf.add_mesh("", unit_quad(), gltf.add_material("Plain"));
    gltf.json["extensions"]["KHR_materials_variants"] =
        Json::parse(R"({"variants": [{"name": "Day"}, {"name": "Night"}]})");
    primitive()["extensions"]["KHR_materials_variants"]["mappings"][0] = {{"material", gltf.add_material("Dark")},
                                                                          {"variants", {1}}};
    const SourceModel model = must(load());
    EXPECT_EQ(model.variants, (std::vector<std::string>{"Day", "Night"}));
    EXPECT_EQ(model.meshes.at(0).primitives.at(0).variant_materials, (Indices{0, 1}));
}

TEST_F(Gltf, SpecularGlossinessBecomesMetallicRoughness) {
    Json& extension = gltf.json["materials"][0]["extensions"]["KHR_materials_pbrSpecularGlossiness"];
    extension = {{"diffuseFactor", {0, 0, 0, 1}}, {"specularFactor", {1, 0.75, 0.25}}, {"glossinessFactor", 0.75}};
    const MaterialParameters gold = must(load()).materials.at(0).parameters;
    EXPECT_TRUE(near(gold.base_color, {1, 0.75, 0.25}));
    EXPECT_NEAR(gold.metallic, 1, 1e-4);
    EXPECT_EQ(gold.roughness, 0.25);
    EXPECT_TRUE(reported(codes::model_approximated, "metallic-roughness"));

    // Rough red plastic, whose 56 is a reflectance of 0.04, beside polished gold.
    const auto texture = [&](std::vector<std::uint8_t> rgba) {
        return Json{{"index", gltf.add_texture(gltf.add_image(
                                  must(write_png({.width = 2, .height = 1, .rgba = std::move(rgba)}))))}};
    };
    extension = {{"diffuseTexture", texture({200, 0, 0, 77, 0, 0, 0, 255})},
                 {"specularGlossinessTexture", texture({56, 56, 56, 55, 255, 200, 100, 255})}};
    gltf.add("materials", gltf.json["materials"][0]);
    const SourceModel model = must(load());
    EXPECT_EQ(texels_of(model, MapSlot::base_color), (std::vector<std::uint8_t>{200, 0, 0, 77, 255, 200, 100, 255}));
    EXPECT_EQ(texels_of(model, MapSlot::metallic_roughness),
              (std::vector<std::uint8_t>{255, 200, 0, 255, 255, 0, 255, 255}));
    EXPECT_EQ(model.images.size(), 2) << "the two materials share their converted images";
}

}  // namespace
}  // namespace galley::interchange
