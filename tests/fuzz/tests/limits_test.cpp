// Files that are past a limit, or lie about their size, are refused before much is spent on them.
#include <sys/resource.h>

#include <cstring>
#include <functional>

#include "../game.hpp"
#include "file_header.hpp"
#include "galley/interchange/image_file.hpp"
#include "galley/interchange/import.hpp"
#include "galley/scene/scene.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/gltf_builder.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/luscn_bundle.hpp"
#include "model_generated.h"

namespace galley::fuzz {
namespace {

using testing::GltfBuilder;
using testing::Json;
using testing::must;

/// Runs `work` in a process that has 1 GB, and so few seconds of the processor that only a runaway would use them up.
/// It must give an error whose message matches `cause`, or "accepted".
template <class Work>
void expect_outcome(const std::string& cause, const Work& work) {
    const auto run = [&] {
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // they map terabytes
        const rlimit memory{.rlim_cur = 1'000'000'000, .rlim_max = 1'000'000'000};
        const rlimit seconds{.rlim_cur = 10, .rlim_max = 10};
        ::setrlimit(RLIMIT_AS, &memory);
        ::setrlimit(RLIMIT_CPU, &seconds);
#endif
        const auto result = work();
        std::fputs(result ? "accepted" : result.error().message.c_str(), stderr);
        std::_Exit(0);
    };
    EXPECT_EXIT(run(), ::testing::ExitedWithCode(0), cause);
}

std::string repeated(std::size_t count, const std::function<std::string(std::size_t)>& item) {
    std::string list;
    for (std::size_t index = 0; index < count; ++index) list += (index == 0 ? "" : ",") + item(index);
    return list;
}

std::string repeated(std::size_t count, const std::string& item) {
    return repeated(count, [&](std::size_t /*index*/) { return item; });
}

/// Accessor 0 is 300,000 points in 3.6 MB; 1 is as many times, and 2 is 50,000 matrices.
class ModelLimits : public ::testing::Test {
protected:
    ModelLimits() {
        gltf.add_view(Bytes(3'600'000));
        for (const auto& [type, count] : {std::pair("VEC3", 300'000), {"SCALAR", 300'000}, {"MAT4", 50'000}}) {
            gltf.add("accessors", {{"bufferView", 0}, {"componentType", 5126}, {"type", type}, {"count", count}});
        }
        gltf.json.erase("scenes");
        gltf.json.erase("scene");
    }

    /// `members` are added to the document, as text.
    void expect_model(const std::string& cause, const std::string& members) {
        std::string text = gltf.gltf("model.bin");
        folder.write("model.bin", gltf.buffer);
        folder.write("model.gltf", text.insert(text.rfind('}'), "," + members));
        expect_file(cause, "model.gltf");
    }

    void expect_file(const std::string& cause, const std::string& name) {
        Diagnostics diagnostics;
        expect_outcome(cause, [&] { return interchange::import_model(folder / name, diagnostics); });
    }

    static std::string materials(std::size_t count, const std::function<std::string(std::size_t)>& texture) {
        return formatted(R"("materials":[{}])", repeated(count, [&](std::size_t index) {
                             return formatted(R"({{"emissiveTexture":{{"index":{}}}}})", texture(index));
                         }));
    }

    testing::TempFolder folder;
    GltfBuilder gltf;
    const std::string raise = "raise model_(bytes|expansion)";
    const std::string mesh = R"("meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}])";
};

TEST_F(ModelLimits, ManyUsesOfOneAccessor) {
    const std::string primitive = R"({"attributes":{"POSITION":0})";
    expect_model(raise, R"("meshes":[{"primitives":[)" + repeated(2000, primitive + "}") + "]}]");
    expect_model(raise, R"("meshes":[{"primitives":[)" + primitive + R"(,"targets":[)" +
                            repeated(2000, R"({"POSITION":0})") + "]}]}]");
    expect_model(
        raise, mesh + R"(,"nodes":[)" +
                   repeated(2000, R"({"mesh":0,"extensions":{"EXT_mesh_gpu_instancing":{"attributes":{"SCALE":0}}}})") +
                   "]");
    expect_model(raise,
                 R"("nodes":[{}],"skins":[)" + repeated(2000, R"({"joints":[0],"inverseBindMatrices":2})") + "]");
    const std::string clip =
        R"({"samplers":[{"input":1,"output":0}],"channels":[{"sampler":0,"target":{"node":0,"path":"scale"}}]})";
    expect_model(raise, R"("nodes":[{}],"animations":[)" + repeated(2000, clip) + "]");
}

TEST_F(ModelLimits, ManyBuffersThatNameOneFileShareIt) {
    const auto each = [](std::string_view pattern) {
        return repeated(1000,
                        [&](std::size_t index) { return detail::vformatted(pattern, std::make_format_args(index)); });
    };
    expect_model(
        "accepted",
        formatted(R"("buffers":[{}],"bufferViews":[{}],"accessors":[{}],"meshes":[{{"primitives":[{}]}}])",
                  repeated(1000, R"({"uri":"model.bin","byteLength":36})"), each(R"({{"buffer":{},"byteLength":36}})"),
                  each(R"({{"bufferView":{},"componentType":5126,"type":"VEC3","count":3}})"),
                  each(R"({{"attributes":{{"POSITION":{}}}}})")));
}

TEST_F(ModelLimits, ManyUsesOfOneImage) {
    const auto number = [](std::size_t index) { return std::to_string(index); };
    expect_model("model_expansion",
                 formatted(R"("images":[{}],"textures":[{}],{})", repeated(5000, R"({"bufferView":0})"),
                           repeated(5000, [](std::size_t index) { return formatted(R"({{"source":{}}})", index); }),
                           materials(5000, number)));
}

TEST_F(ModelLimits, ManyConversionsOfOneImage) {
    folder.write("flat.png", must(interchange::write_png(ktx::Image::sized(1024, 1024))));
    const std::string glossy = repeated(5000, [](std::size_t index) {
        return formatted(
            R"({{"extensions":{{"KHR_materials_pbrSpecularGlossiness":{{"glossinessFactor":{}e-4,"specularGlossinessTexture":{{"index":0}}}}}}}})",
            index);
    });
    expect_model("model_expansion",
                 R"("images":[{"uri":"flat.png"}],"textures":[{"source":0}],"materials":[)" + glossy + "]");
}

TEST_F(ModelLimits, ManyUsesOfOneHugeObject) {
    const std::string members = repeated(100'000, [](std::size_t index) { return formatted(R"("{}":0)", index); });
    expect_model("over 1024 members",
                 R"("textures":[{)" + members + "}]," + materials(100'000, [](std::size_t /*index*/) { return "0"; }));
}

TEST_F(ModelLimits, ManySkinnedNodesOfOneMeshTakeLinearTime) {
    expect_model(
        "accepted",
        formatted(
            R"("accessors":[{{"componentType":5126,"type":"VEC3","count":3}},{{"componentType":5121,"type":"VEC4","count":3}}],
           "skins":[{{"joints":[0]}}],"nodes":[{}],"meshes":[{{"primitives":[{}]}}])",
            repeated(200'000, R"({"mesh":0,"skin":0})"),
            repeated(30'000, R"({"attributes":{"POSITION":0,"JOINTS_0":1,"WEIGHTS_0":1}})")));
}

TEST_F(ModelLimits, DeepAndLongJson) {
    expect_model("json_nesting", R"("extras":)" + std::string(5'000'000, '[') + std::string(5'000'000, ']'));
    expect_model("model_objects", R"("nodes":[)" + repeated(4'000'001, "{}") + "]");
}

TEST_F(ModelLimits, SizesThatOnlyAHeaderHas) {
    expect_model(raise, R"("accessors":[{"componentType":5126,"type":"VEC3","count":4e9}],)" + mesh);
    expect_model(raise, R"("bufferViews":[{"extensions":{"EXT_meshopt_compression":
        {"buffer":0,"byteLength":9,"byteStride":256,"count":1e9,"mode":"ATTRIBUTES"}}}],)" +
                            mesh);
    for (const auto& [label, offset] :
         {std::pair("counts", 0), {"counts", 4}, {"counts", 8}, {"counts", 12}, {"mesh", 0}}) {
        folder.write("a.luscn", testing::LuscnBundle(7, true).with(label, offset, 0xffffffffU));
        expect_file("luscn_factor", "a.luscn");
    }
}

/// A file of one level, whose header is changed to claim this size.
SharedBytes enlarged_ktx2(const SharedBytes& sound, std::uint32_t side, std::uint32_t layers = 0) {
    Bytes file(std::from_range, sound);
    auto header = ktx::load<ktx::FileHeader>(file, 0);
    auto level = ktx::load<ktx::LevelEntry>(file, sizeof header);
    header.width = header.height = side;
    header.layers = layers;
    level.inflated_bytes *= std::uint64_t{side} * side;
    std::memcpy(file.data(), &header, sizeof header);
    std::memcpy(&file[sizeof header], &level, sizeof level);
    return SharedBytes(std::move(file));
}

TEST(ImageLimits, Ktx2FilesThatClaimTooMuch) {
    const auto expect_image = [](const std::string& cause, const SharedBytes& file) {
        Diagnostics diagnostics;
        expect_outcome(cause, [&] { return interchange::decode_image(file, {}, diagnostics); });
    };
    const SharedBytes etc1s = testing::etc1s_bytes();
    expect_image("image_side", enlarged_ktx2(etc1s, 40'000));
    expect_image("image_bytes", enlarged_ktx2(etc1s, 30'000, 2));
    expect_image("more than any GPU", enlarged_ktx2(etc1s, 4, 1'000'000));
    expect_image("not enough memory|damaged", enlarged_ktx2(etc1s, 30'000));
    expect_outcome("over the limit", [&] { return ktx::Texture::read(enlarged_ktx2(etc1s, 40'000)); });
    expect_outcome("not enough memory|damaged", [&] { return ktx::Texture::read(enlarged_ktx2(etc1s, 30'000)); });
    expect_image("cannot inflate", enlarged_ktx2(ktx::write_supercompressed({}, std::array{Bytes(100)}), 30'000));
}

TEST(CookedLimits, AModelWhoseNodesAllShareOneList) {
    format::ModelDescription model{.nodes = std::vector<Node>(50'000)};
    model.nodes[0].morph_weights.resize(500'000);
    Bytes file = must(format::write_model(model));
    const auto& nodes = *format::fb::GetSizePrefixedModel(file.data())->nodes();
    auto* const first = const_cast<format::fb::ModelNode*>(nodes.Get(0));
    std::fill_n(first + 1, nodes.size() - 1, *first);
    expect_outcome("its lists overlap", [&] { return format::Model::open(SharedBytes(file)); });
}

class SceneLimits : public ::testing::Test {
protected:
    static format::Scene scene_of(const std::string& entities) {
        return must(scene::parse(R"({"version":1,"entities":{)" + entities + "}}"));
    }

    static std::string instances(std::size_t count, std::string_view prefab) {
        return repeated(count, [&](std::size_t index) {
            return formatted(R"("{}":{{"instance":{{"$scene":"{}"}}}})", index, prefab);
        });
    }

    void expect_scene(const std::string& cause, const format::Scene& file) const {
        expect_outcome(cause, [&] {
            runtime::ManualExecutor executor;
            runtime::Server server = must(runtime::Server::open({.source = assets.source, .executor = &executor}));
            scene::Library library(server);
            Diagnostics diagnostics;
            return scene::Scene(library).load(file, diagnostics);
        });
    }

    testing::CookedAssets assets;
};

TEST_F(SceneLimits, PrefabsThatMultiply) {
    assets.put(AssetKind::scene, "0", scene_of(R"("a":{})").bytes());
    for (int level = 1; level < 30; ++level) {
        assets.put(AssetKind::scene, std::to_string(level), scene_of(instances(2, std::to_string(level - 1))).bytes());
    }
    expect_scene("a scene holds 1048575", scene_of(instances(1, "29")));
}

TEST_F(SceneLimits, ManyVariantsOfOneLargeModel) {
    assets.put("forest", format::ModelDescription{.nodes = std::vector<Node>(50'000)});
    expect_scene("a scene holds 1048575", scene_of(repeated(1000, [](std::size_t index) {
                     return formatted(R"("{0}":{{"instance":{{"$model":"forest"}},"variant":"{0}"}})", index);
                 })));
}

TEST_F(SceneLimits, ManyInstancesOfOneLargeComponent) {
    const std::string transforms = repeated(100'000, "{}");
    assets.put(AssetKind::scene, "grass", scene_of(R"("a":{"Copies":{"transforms":[)" + transforms + "]}}").bytes());
    expect_scene("accepted", scene_of(instances(10, "grass")));
    expect_scene("the most is 2.0 GiB", scene_of(instances(1000, "grass")));

    // None of these is too large by itself, and each is larger than the memory.
    for (const char* name : {"lawn", "park"}) {
        assets.put(AssetKind::scene, name, scene_of(instances(330, "grass")).bytes());
    }
    expect_scene("the most is 2.0 GiB", scene_of(instances(2, "lawn") + R"(,"b":{"instance":{"$scene":"park"}})"));
    assets.put(AssetKind::scene, "loop",
               scene_of(instances(1000, "grass") + R"(,"b":{"instance":{"$scene":"loop"}})").bytes());
    expect_scene("loop: instances would copy", scene_of(instances(1, "loop")));
}

TEST_F(SceneLimits, ManyNodesThatShareOneLargeSkin) {
    assets.put(AssetKind::mesh, "empty", SharedBytes(format::write_mesh({})));
    format::ModelDescription crowd{.meshes = {{.id = testing::id_of("empty")}}};
    crowd.nodes.assign(50'000, {.mesh = 0, .skin = 0});
    crowd.skins = {{.joints = std::vector<std::uint32_t>(1000), .inverse_bind_matrices = std::vector<glm::mat4>(1000)}};
    assets.put("crowd", crowd);
    expect_scene("the most is 2.0 GiB", scene_of(R"("a":{"instance":{"$model":"crowd"}})"));
}

TEST_F(SceneLimits, Shapes) {
    for (const char* recipe : {R"("sphere":{"rings":4e9,"segments":4e9})", R"("plane":{"cells":4e9})"}) {
        expect_scene("the most is 1000000",
                     must(scene::parse(formatted(R"({{"version":1,"assets":{{"mesh":{{"a":{{{}}}}}}}}})", recipe))));
    }
}

TEST_F(SceneLimits, DeepAndLargeFiles) {
    expect_outcome("nested more than 64", [] { return scene::parse(std::string(10'000'000, '[')); });
    const testing::TempFolder folder;
    folder.write("huge.gscene", "{");
    std::filesystem::resize_file(folder / "huge.gscene", 3ULL << 30);
    expect_outcome("larger than 1.0 GiB", [&] { return scene::read_scene_file(folder / "huge.gscene"); });
}

}  // namespace
}  // namespace galley::fuzz
