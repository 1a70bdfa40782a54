#include "galley/interchange/image_file.hpp"
#include "model_fixture.hpp"

namespace galley::interchange {
namespace {

using Texels = std::vector<std::uint8_t>;

class Obj : public ModelTest {
protected:
    static constexpr std::string_view quad =
        "v 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\nvt 0 0.25\nusemtl Old oak\nf 1/1 2/1 3/1 4/1\n";

    Result<SourceModel> load_with_library(std::string_view library) {
        folder.write("props/Door.obj", formatted("mtllib Door.mtl\no Door\n{}", quad));
        folder.write("props/Door.mtl", library);
        return load("props/Door.obj");
    }

    void write_image(std::string_view name, const Texels& rgba) const {
        folder.write(
            name, must(write_png({.width = static_cast<std::uint32_t>(rgba.size() / 4), .height = 1, .rgba = rgba})));
    }
};

TEST_F(Obj, GeometryAndMaterialsComeThrough) {
    folder.write("props/maps/oak wood.png", "never decoded");
    const SourceModel model = must(load_with_library(
        "\xef\xbb\xbfnewmtl Old oak\r\nKd 0 0 0\r\nKe 2 1 0\r\nd 0.5\r\nTr 1\r\nPr 0.25\r\nNs 10\r\nPm 1\r\n"
        "map_Kd -s 2 4 1 -o 0.5 0.25 -clamp on maps/oak wood.png\r\n"));
    EXPECT_EQ(model.nodes.at(0).name, "Door");
    const Primitive& primitive = model.meshes.at(0).primitives.at(0).geometry;
    EXPECT_EQ(primitive.indices.size(), 6);
    EXPECT_EQ(face_direction(primitive), glm::vec3(0, 0, 1));
    EXPECT_EQ(primitive.uv_sets.at(0).at(0), glm::vec2(0, 0.75));

    const SourceMaterial& material = model.materials.at(model.meshes[0].primitives[0].material);
    EXPECT_EQ(material.name, "Old oak");
    EXPECT_EQ(
        material.parameters,
        (MaterialParameters{
            .base_color = {1, 1, 1, 0.5}, .roughness = 0.25, .emissive = {2, 1, 0}, .alpha_mode = AlphaMode::blend}));
    EXPECT_EQ(must(material.map(MapSlot::base_color)).sampling,
              (MapSampling{.sampler = {.wrap_s = Wrap::clamp, .wrap_t = Wrap::clamp},
                           .transform = {.offset = {0.5, -3.25}, .scale = {2, 4}}}));
    EXPECT_EQ(model.images.at(0).file, "props/maps/oak wood.png");
    EXPECT_EQ(files_read, (std::vector<std::string>{"props/Door.obj", "props/Door.mtl"}));
    EXPECT_TRUE(diagnostics.empty());
}

TEST_F(Obj, LinesPointsAndVertexColoursAreKept) {
    folder.write("mixed.obj", "v 0 0 0 1 0.5 0\nv 1 0 0 1 0.5 0\nv 0 1 0 1 0.5 0\nf 1 2 3\nl 1 2 3\np 1\n");
    const SourceModel model = must(load("mixed.obj"));
    std::vector<std::size_t> counts;
    for (const SourcePrimitive& part : model.meshes.at(0).primitives) counts.push_back(part.geometry.indices.size());
    EXPECT_EQ(counts, (std::vector<std::size_t>{3, 4, 1}));
    EXPECT_TRUE(near(model.meshes[0].primitives[0].geometry.colors.at(0), {1, 0.214, 0}, 1e-3f));

    folder.write("cloud.obj", "v 0 0 0\nv 1 0 0\nv 0 1 5\n");
    EXPECT_EQ(world_bounds(must(load("cloud.obj"))).max, glm::vec3(1, 1, 5));
}

TEST_F(Obj, SmoothingGroupsGiveNormals) {
    const std::string_view roof = "v 0 1 0\nv 0 1 1\nv 4 0 0\nv -4 0 0\nf 1 2 3\nf 2 1 4\n";
    folder.write("roof.obj", formatted("o Roof\ns off\n{}", roof));
    EXPECT_TRUE(must(load("roof.obj")).meshes.at(0).primitives.at(0).geometry.normals.empty());
    folder.write("roof.obj", formatted("o Roof\ns 1\n{}", roof));
    EXPECT_TRUE(near(must(load("roof.obj")).meshes.at(0).primitives.at(0).geometry.normals.at(0), {0, 1, 0}));
    EXPECT_TRUE(reported(codes::model_approximated, "smoothing groups"));
}

TEST_F(Obj, SeparateMapsArePacked) {
    write_image("props/color.png", {10, 20, 30, 255});
    write_image("props/mask.png", {0, 0, 0, 255, 99, 99, 99, 255});
    write_image("props/normal.png", {128, 128, 255, 255});
    const SourceModel model =
        must(load_with_library("newmtl Old oak\nmap_Kd color.png\nmap_d mask.png\nmap_Ns mask.png\nmap_Pm "
                               "color.png\nmap_Bump -bm 2 normal.png\n"));
    EXPECT_EQ(texels_of(model, MapSlot::base_color), (Texels{10, 20, 30, 0, 10, 20, 30, 99}));
    EXPECT_EQ(texels_of(model, MapSlot::metallic_roughness), (Texels{255, 255, 30, 255, 255, 156, 30, 255}));
    EXPECT_EQ(model.images.at(must(model.materials[0].map(MapSlot::normal)).texture).file, "props/normal.png");
    EXPECT_EQ(model.materials[0].parameters.normal_scale, 2);
    EXPECT_EQ(model.images.size(), 3);

    EXPECT_TRUE(must(load_with_library("newmtl Old oak\nbump mask.png\ndisp color.png\n")).images.empty());
    EXPECT_TRUE(reported(codes::model_dropped, "holds heights"));
    EXPECT_TRUE(reported(codes::model_dropped, "color.png was dropped"));
}

TEST_F(Obj, PathsOnTheArtistsMachineAreLookedForBesideTheModel) {
    folder.write("props/oak.png", "image");
    EXPECT_EQ(must(load_with_library("newmtl Old oak\nmap_Kd C:\\art\\oak.png\n")).images.at(0).file, "props/oak.png");
    EXPECT_TRUE(reported(codes::source_respelled, "beside the model"));
    EXPECT_TRUE(must(load_with_library("newmtl Old oak\nmap_Kd /art/elm.png\n")).images.empty());
    EXPECT_TRUE(reported(codes::model_dropped, "/art/elm.png was not found"));
    EXPECT_TRUE(failed_with(load_with_library("newmtl Old oak\nmap_Kd ../../elm.png\n"), codes::source_outside_roots));
}

TEST_F(Obj, LibrariesMayBeSeveralMissingOrEmpty) {
    folder.write("Door.obj", formatted("mtllib gone.mtl empty.mtl sub/real.mtl\n{}", quad));
    folder.write("empty.mtl", "");
    folder.write("sub/real.mtl", "newmtl Old oak\nKd 0.5\nNs 30\nmap_Ke glow.png\n");
    folder.write("sub/glow.png", "image");
    const SourceModel model = must(load("Door.obj"));
    EXPECT_EQ(model.materials.at(0).parameters.base_color, glm::vec4(0.5, 0.5, 0.5, 1));
    EXPECT_EQ(model.materials[0].parameters.roughness, 0.5);
    EXPECT_EQ(model.images.at(0).file, "sub/glow.png");
    EXPECT_TRUE(reported(codes::model_dropped, "gone.mtl does not exist"));
    EXPECT_TRUE(reported(codes::model_approximated, "Phong"));
}

TEST_F(Obj, BrokenFilesAreRefused) {
    for (const char* text : {"v 0 0 0\nv 1 0 0\nf 1 2 9\n", "v 0 0 nan\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
                             "this is no model at all, only words\n"}) {
        folder.write("bad.obj", text);
        EXPECT_TRUE(failed_with(load("bad.obj"), codes::model_malformed)) << text;
    }
}

TEST_F(Obj, HoweverItIsSpelledItGivesTheSameModel) {
    folder.write("Door.mtl", " newmtl Oak\r\tKd 0.5 \\\r 0.25 1\r");
    folder.write("Door.obj",
                 "mtllib Door.mtl\nv 0 0 0\nv 0.5 0 0\nv 0 1 0\nv 0 0 9\nvt 0.5 0\nusemtl Oak\nf 1/1 2/1 3/1\n");
    const SourceModel clean = must(load("Door.obj"));
    EXPECT_EQ(clean.materials.at(0).parameters.base_color, glm::vec4(0.5, 0.25, 1, 1));
    for (const char* const text :
         {"  mtllib Door.mtl\nv 0 0 0\n v 0.5 0 0\n\tv\t0\t1\t0\nv 0 0 9\n vt 0.5 0\n  usemtl Oak \n\tf 1/1 2/1 3/1",
          "\xef\xbb\xbfmtllib Door.mtl\rv 0 0 0\rv .5 0 0\rv 0 1 0 2\rv 0 0 9\rvt .5\rusemtl Oak\rf 01/1/ +2/1/ "
          "-2/-1/\r\x1a",
          "MTLLIB Door.mtl\r\n# C:\\art\\\r\nv 0 0 1e-60 # origin\r\nv 0,5 \\\r\n0 0\r\nlod 2\r\nusemtl Oak\r\n"
          "f 1/1 \\ \r\n 2/1\\\r\n3/1 # ahead\r\nv 0 1 0\r\nv 0 0 9\r\nvt 5E-1 0 0\r\n"}) {
        folder.write("Door.obj", text);
        const SourceModel model = must(load("Door.obj"));
        EXPECT_EQ(model.meshes.at(0).primitives.at(0).geometry, clean.meshes[0].primitives[0].geometry) << text;
        EXPECT_EQ(model.materials, clean.materials) << text;
        EXPECT_TRUE(diagnostics.empty()) << text;
    }
}

TEST_F(Obj, TheUsualStatementsOfExportersGiveNoWarning) {
    folder.write("Door.mtl", "newmtl Oak\n\tKd 0.5 0.5 0.5\n");
    folder.write("Door.obj",
                 "mtllib Door.mtl\ng default\nv  0 0 0\nv  1 0 0\nv  0 1 0\nvt 0 0 0\nvn 0 0 1\no Door\ns off\n"
                 "usemtl Oak\nf 1/1/1 2/1/1 3/1/1 \ns 2\nf -1/-1/-1 -2/-1/-1 -3/-1/-1\n");
    EXPECT_EQ(must(load("Door.obj")).materials.at(0).parameters.base_color.r, 0.5);
    EXPECT_TRUE(diagnostics.empty()) << diagnostics.front().message;
}

TEST_F(Obj, ABackslashThatEndsAPathJoinsNoLines) {
    const SourceModel model = must(load_with_library("newmtl Elm\nmap_Kd C:\\maps\\\nnewmtl Old oak\nKd 0.5\n"));
    EXPECT_EQ(model.materials.at(0).parameters.base_color.r, 0.5);
}

TEST_F(Obj, WhatIsWrongWithOneLineIsToldByItsNumberAndCostsNoMore) {
    const auto with = [&](std::string_view line) {
        folder.write("bad.obj", formatted("v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0.5 0.5\nf 1/1 2/1 3/1\n\n{}\n", line));
        return load("bad.obj");
    };
    EXPECT_EQ(must(with("f 1/1 2/1 3/99")).meshes.at(0).primitives.at(0).geometry.uv_sets.at(0).at(0), glm::vec2(0.5));
    EXPECT_TRUE(reported(codes::model_repaired, "line 7: it names UV 99, and the file has 1"));
    must(with("surf 0 1 0 1 1 2 3"));
    EXPECT_TRUE(reported(codes::model_dropped, "line 7: \"surf\""));
    for (const char* const line : {"vn 0 1", "vt", "v 0 0 0 nan 1 1"}) {
        must(with(line));
        EXPECT_TRUE(reported(codes::model_repaired, "line 7")) << line;
    }
    for (const char* const line : {"f 1 2 -4", "f 1 2 x", "v 1 2"}) {
        EXPECT_TRUE(failed_with(with(line), codes::model_malformed, "line 7")) << line;
    }
    for (const char* const lines : {"v 1 2 1.#QNAN\nf 1 2 4", "f 1 2 4\nv 1 2 1.#QNAN"}) {
        EXPECT_TRUE(failed_with(with(lines), codes::model_malformed, "line 8")) << lines;
    }
}

TEST_F(Obj, AVertexThatNothingUsesNeedNotBeFinite) {
    folder.write("depth.obj", "v 0 0 0#near\nv nan nan nan\nv 1 0 0\nv 0 1 0\nf 1 3 4#all\n");
    EXPECT_EQ(world_bounds(must(load("depth.obj"))).max, glm::vec3(1, 1, 0));
    EXPECT_TRUE(diagnostics.empty());
    folder.write("cloud.obj", "v 0 0 0\nv nan nan nan\n");
    EXPECT_TRUE(failed_with(load("cloud.obj"), codes::model_malformed, "line 2"));
}

TEST_F(Obj, PolypaintIsNotLostInSilence) {
    folder.write("head.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\n#MRGB ff102030ff102030ff102030\nf 1 2 3\n");
    must(load("head.obj"));
    EXPECT_TRUE(reported(codes::model_dropped, "polypaint"));
}

TEST_F(Obj, VertexColoursMayBeBytesAndAreWhiteWhereMissing) {
    for (const auto& [color, green] :
         {std::pair("1 0.5 0", 0.214f), std::pair("255 128 0", 0.216f), std::pair("1 1 0", 1.0f)}) {
        folder.write("scan.obj", formatted("v 0 0 0\nv 1 0 0 {}\nv 0 1 0\nf 1 2 3\n", color));
        const std::vector<glm::vec4> colors = must(load("scan.obj")).meshes.at(0).primitives.at(0).geometry.colors;
        EXPECT_TRUE(near(colors.at(0), glm::vec3(1)) && near(colors.at(2), glm::vec3(1))) << color;
        EXPECT_TRUE(near(colors.at(1), {1, green, 0}, 1e-3f)) << color;
    }
}

}  // namespace
}  // namespace galley::interchange
