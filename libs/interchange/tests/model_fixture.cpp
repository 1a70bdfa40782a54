#include "model_fixture.hpp"

#include "galley/interchange/image_file.hpp"

namespace galley::interchange {
namespace {

template <class T>
bool all_finite(const std::vector<T>& values) {
    return std::ranges::all_of(
        std::span(reinterpret_cast<const float*>(values.data()), std::span(values).size_bytes() / 4),
        [](float value) { return std::isfinite(value); });
}

template <class List>
bool refers_into(std::uint32_t index, const List& list) {
    return index == no_index || index < list.size();
}

void expect_valid(const Primitive& primitive) {
    const std::size_t count = primitive.positions.size();
    const auto is_stream = [&](const auto& stream) {
        return (stream.empty() || stream.size() == count) && all_finite(stream);
    };
    ASSERT_FALSE(primitive.indices.empty());
    EXPECT_EQ(primitive.indices.size() % (3 - std::to_underlying(primitive.topology)), 0);
    EXPECT_LT(std::ranges::max(primitive.indices), count);
    EXPECT_TRUE(is_stream(primitive.positions) && is_stream(primitive.normals) && is_stream(primitive.tangents) &&
                is_stream(primitive.colors) && std::ranges::all_of(primitive.uv_sets, is_stream));
    EXPECT_EQ(primitive.influences % 4, 0);
    EXPECT_EQ(primitive.joints.size(), count * primitive.influences);
    EXPECT_EQ(primitive.weights.size(), count * primitive.influences);
    EXPECT_TRUE(std::ranges::all_of(primitive.weights, [](float weight) { return weight >= 0; }));
    for (const MorphTarget& target : primitive.morph_targets) {
        EXPECT_TRUE(is_stream(target.positions) && is_stream(target.normals) && is_stream(target.tangents));
    }
}

void expect_valid(const SourceMesh& mesh, const SourceModel& model) {
    EXPECT_FALSE(mesh.primitives.empty());
    EXPECT_TRUE(is_utf8(mesh.name));
    for (const SourcePrimitive& part : mesh.primitives) {
        expect_valid(part.geometry);
        EXPECT_TRUE(refers_into(part.material, model.materials));
        EXPECT_EQ(part.geometry.morph_targets.size(), mesh.morph_target_names.size());
        EXPECT_TRUE(part.variant_materials.empty() || part.variant_materials.size() == model.variants.size());
    }
}

void expect_valid(const Node& node, const SourceModel& model) {
    ASSERT_TRUE(refers_into(node.mesh, model.meshes) && refers_into(node.skin, model.skins) &&
                refers_into(node.light, model.lights) && refers_into(node.camera, model.cameras));
    EXPECT_TRUE(is_utf8(node.name));
    EXPECT_NEAR(glm::dot(node.transform.rotation, node.transform.rotation), 1, 1e-5);
    EXPECT_EQ(node.morph_weights.size(), node.mesh == no_index ? 0 : model.meshes[node.mesh].morph_target_names.size());
    if (node.skin == no_index) return;
    ASSERT_NE(node.mesh, no_index);
    for (const SourcePrimitive& part : model.meshes[node.mesh].primitives) {
        ASSERT_FALSE(part.geometry.joints.empty());
        EXPECT_LT(std::ranges::max(part.geometry.joints), model.skins[node.skin].joints.size());
    }
}

void expect_valid(const KeyframeChannel& channel, const SourceModel& model) {
    ASSERT_LT(channel.node, model.nodes.size());
    ASSERT_FALSE(channel.times_s.empty());
    EXPECT_GE(channel.times_s.front(), 0);
    EXPECT_EQ(std::ranges::adjacent_find(channel.times_s, std::greater_equal()), channel.times_s.end());
    const std::array<std::size_t, 4> widths = {3, 4, 3, model.nodes[channel.node].morph_weights.size()};
    EXPECT_EQ(channel.values.size(), channel.times_s.size() * widths[std::to_underlying(channel.property)] *
                                         (channel.interpolation == Interpolation::cubic ? 3 : 1));
    EXPECT_TRUE(all_finite(channel.times_s) && all_finite(channel.values));
}

}  // namespace

void expect_valid(const SourceModel& model) {
    for (const SourceMesh& mesh : model.meshes) expect_valid(mesh, model);
    for (std::size_t node = 0; node < model.nodes.size(); ++node) {
        ASSERT_TRUE(model.nodes[node].parent == no_index || model.nodes[node].parent < node);
        expect_valid(model.nodes[node], model);
    }
    for (const Skin& skin : model.skins) {
        EXPECT_LT(std::ranges::max(skin.joints), model.nodes.size());
        EXPECT_EQ(skin.joints.size(), skin.inverse_bind_matrices.size());
        EXPECT_TRUE(all_finite(skin.inverse_bind_matrices));
    }
    for (const KeyframeClip& clip : model.clips) {
        EXPECT_FALSE(clip.channels.empty());
        for (const KeyframeChannel& channel : clip.channels) expect_valid(channel, model);
    }
    for (const SourceMaterial& material : model.materials) {
        for (const auto& map : material.maps) EXPECT_TRUE(!map || map->texture < model.images.size());
    }
    ASSERT_LT(model.default_scene, model.scenes.size());
    for (const SourceScene& scene : model.scenes) {
        for (const std::uint32_t root : scene.roots) EXPECT_EQ(model.nodes.at(root).parent, no_index);
    }
}

std::vector<std::uint8_t> texels_of(const SourceModel& model, MapSlot slot) {
    Diagnostics ignored;
    return must(decode_image(model.images.at(must(model.materials.at(0).map(slot)).texture).bytes, {}, ignored)).rgba;
}

Result<SourceModel> ModelTest::load(std::string_view name) {
    diagnostics.clear();
    files_read.clear();
    Result<SourceModel> model = import_model(name, *this, limits, diagnostics);
    if (model) expect_valid(*model);
    return model;
}

Result<SourceModel> ModelTest::load_glb(std::span<const std::byte> file) {
    glb_ = SharedBytes(Bytes(file.begin(), file.end()));
    return load("model.glb");
}

::testing::AssertionResult ModelTest::reported(std::string_view code, std::string_view part) const {
    auto failure = ::testing::AssertionFailure();
    for (const Diagnostic& diagnostic : diagnostics) {
        if (diagnostic.code == code && diagnostic.message.contains(part)) return ::testing::AssertionSuccess();
        failure << "\n" << diagnostic.code << ": " << diagnostic.message;
    }
    return failure;
}

Result<std::string> ModelTest::locate(std::string_view name) {
    return FolderFiles(folder.path()).locate(name);
}

Result<SharedBytes> ModelTest::read(std::string_view located) {
    files_read.emplace_back(located);
    if (located == "model.glb") return glb_;
    return FolderFiles(folder.path()).read(located);
}

}  // namespace galley::interchange
