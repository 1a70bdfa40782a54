#include <galley.h>
#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <set>

#include "galley/runtime/packing.hpp"
#include "galley/testing/cooked_assets.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/mapped.hpp"
#include "galley/testing/process.hpp"

namespace galley {
namespace {

using Lines = std::vector<std::string>;

/// "code: message", or nothing. Frees the error.
std::string text_of(galley_error* error) {
    const std::string text = error ? formatted("{}: {}", error->code, error->message) : "";
    galley_error_free(error);
    return text;
}

void collect_name(void* lines, const galley_asset_info* asset) {
    static_cast<Lines*>(lines)->emplace_back(asset->name);
}

/// A server on a folder with the character "hero", and an uploader for textures and materials.
class CApi : public ::testing::Test {
protected:
    CApi() {
        assets.put_character("hero");
        assets.publish(folder.path());
        options.path = folder.path().c_str();
        options.uploader.user = this;
        options.uploader.upload_texture = [](void* self, const galley_texture*, const char*, galley_resource* out) {
            return static_cast<CApi*>(self)->allocate(out);
        };
        options.uploader.upload_material = [](void* self, const galley_material_info* material, const char*,
                                              galley_resource* out) {
            EXPECT_TRUE(static_cast<CApi*>(self)->live.contains(material->maps[GALLEY_MAP_BASE_COLOR].resource));
            return static_cast<CApi*>(self)->allocate(out);
        };
        options.uploader.free = [](void* self, galley_kind, galley_resource resource) {
            EXPECT_EQ(static_cast<CApi*>(self)->live.erase(resource), 1);
        };
    }

    void TearDown() override {
        galley_server_destroy(server, nullptr, nullptr);
        EXPECT_TRUE(live.empty());
    }

    const char* allocate(galley_resource* out) {
        if (!refusal) live.insert(*out = ++last_resource);
        return refusal;
    }

    galley_handle ready(galley_kind kind, const char* name) {
        if (!server) {
            EXPECT_EQ(text_of(galley_server_create(&options, &server)), "");
        }
        const galley_handle handle = galley_load(server, kind, name, GALLEY_NORMAL);
        EXPECT_EQ(text_of(galley_wait(server, handle, GALLEY_NO_TIME_LIMIT)), "");
        return handle;
    }

    const galley_model* ready_model(const char* name) {
        const galley_handle handle = ready(GALLEY_MODEL, name);
        return galley_get_model(server, handle);
    }

    testing::TempFolder folder;
    testing::CookedAssets assets;
    galley_server_options options{};
    galley_server* server = nullptr;
    std::set<galley_resource> live;
    galley_resource last_resource = 0;
    const char* refusal = nullptr;
};

TEST_F(CApi, HandlesAreCountedTypedAndGoStale) {
    const galley_handle hero = ready(GALLEY_MODEL, "hero");
    EXPECT_EQ(galley_get_state(server, hero), GALLEY_READY);
    EXPECT_EQ(galley_load_id(server, GALLEY_MODEL, galley_get_id(server, hero), GALLEY_HIGH), hero);
    EXPECT_TRUE(galley_retain(server, hero));
    EXPECT_EQ(galley_get_count(server, hero), 3);
    std::array<char, 3> name{};
    EXPECT_EQ(galley_get_name(server, hero, name.data(), name.size()), 4);
    EXPECT_STREQ(name.data(), "he");
    EXPECT_EQ(galley_get_mesh(server, hero), nullptr);
    EXPECT_EQ(galley_get_progress(server).done, 5);
    EXPECT_EQ(galley_load(server, 99, "hero", GALLEY_NORMAL), 0);

    for (int count = 0; count < 3; ++count) EXPECT_TRUE(galley_release(server, hero));
    EXPECT_FALSE(galley_release(server, hero));
    EXPECT_EQ(galley_get_model(server, hero), nullptr);
    EXPECT_EQ(galley_get_state(server, hero), GALLEY_NONE);
    EXPECT_TRUE(text_of(galley_reload(server, hero)).starts_with("asset.no-handle"));
    EXPECT_EQ(text_of(galley_update(server, GALLEY_NO_TIME_LIMIT)), "");
    EXPECT_TRUE(live.empty());
}

TEST_F(CApi, ErrorsHaveCodesAndLeaksHaveNames) {
    galley_server_options nowhere = options;
    nowhere.path = "no such folder";
    EXPECT_TRUE(text_of(galley_server_create(&nowhere, &server)).starts_with("file.not-found"));
    ready(GALLEY_CLIP, "hero#clip/lean");
    refusal = "the GPU is full";
    const galley_handle wood = galley_load(server, GALLEY_TEXTURE, "hero#texture/wood", GALLEY_LOW);
    EXPECT_EQ(text_of(galley_wait_all(server, GALLEY_NO_TIME_LIMIT)), "");
    EXPECT_EQ(text_of(galley_get_error(server, wood)), "asset.upload-failed: hero#texture/wood: the GPU is full");

    Lines names;
    EXPECT_EQ(text_of(galley_list(server, collect_name, &names)), "");
    EXPECT_EQ(std::exchange(names, {}).size(), 5);
    EXPECT_EQ(galley_server_destroy(std::exchange(server, nullptr), collect_name, &names), 2);
    EXPECT_EQ(names, (Lines{"hero#clip/lean", "hero#texture/wood"}));
}

TEST_F(CApi, ShowsAMeshAndAMaterial) {
    const galley_model* const model = ready_model("hero");
    galley_model_mesh_info mesh;
    galley_primitive primitive;
    galley_stream uvs;
    ASSERT_TRUE(galley_model_mesh(model, 0, &mesh) && galley_mesh_primitive(mesh.mesh, 0, &primitive));
    EXPECT_EQ(std::tuple(primitive.vertex_count, primitive.joint_count, primitive.morph_target_count),
              std::tuple(24u, 2u, 1u));
    std::array<float, 4> position{};
    ASSERT_TRUE(galley_stream_decode(&primitive.positions, 23, position.data()));
    EXPECT_EQ(std::abs(position[1]), primitive.bounds.max[1]);
    EXPECT_FALSE(galley_stream_decode(&primitive.positions, 24, position.data()));
    EXPECT_FALSE(galley_stream_decode(&primitive.indices, 0, position.data()));
    EXPECT_TRUE(galley_mesh_uv_set(mesh.mesh, 0, 0, &uvs));
    EXPECT_FALSE(galley_mesh_uv_set(mesh.mesh, 0, 1, &uvs));

    const galley_material* material = nullptr;
    galley_material_info info;
    EXPECT_FALSE(galley_model_material(model, 0, 1, GALLEY_NO_INDEX, &material));
    EXPECT_FALSE(galley_model_material(model, 0, 0, 0, &material));
    ASSERT_TRUE(galley_model_material(model, 0, 0, GALLEY_NO_INDEX, &material));
    galley_material_describe(material, &info);
    EXPECT_STREQ(info.name, "paint");
    EXPECT_EQ(info.parameters.iridescence_ior, 1.3f);
    EXPECT_EQ(info.maps[GALLEY_MAP_BASE_COLOR].id, testing::id_of("hero#texture/wood").value);
    EXPECT_FALSE(info.maps[GALLEY_MAP_NORMAL].present);
}

TEST_F(CApi, ShowsEachListOfAModel) {
    format::ModelDescription stage = testing::CookedAssets::prop("hero");
    stage.nodes[0].instances = {{.translation = {1, 2, 3}}};
    stage.meshes[0].morph_target_names = {"lift"};
    stage.lights = {{.name = "lamp", .light = {.kind = LightKind::spot, .intensity = 5}}};
    stage.cameras = {{.name = "eye", .camera = {.near_m = 2}}};
    stage.scenes = {{.name = "main", .roots = {0}}};
    stage.variants = {"red"};
    assets.put("stage", stage);
    assets.publish(folder.path());
    const galley_model* const model = ready_model("stage");
    galley_model_info info;
    galley_node node;
    galley_light light;
    galley_camera camera;
    galley_model_scene_info scene;
    ASSERT_TRUE(galley_model_describe(model, &info) && galley_model_node(model, 0, &node) &&
                galley_model_light(model, 0, &light) && galley_model_camera(model, 0, &camera) &&
                galley_model_scene(model, 0, &scene));
    EXPECT_EQ((Lines{node.name, node.extras, light.name, camera.name, scene.name, galley_model_variant_name(model, 0),
                     galley_model_morph_target_name(model, 0, 0)}),
              (Lines{"body", "", "lamp", "eye", "main", "red", "lift"}));
    EXPECT_EQ(std::tuple(node.instances[0].translation[2], node.transform.rotation[3], light.intensity, camera.near_m),
              std::tuple(3.0f, 1.0f, 5.0f, 2.0f));
    EXPECT_EQ(info.default_scene, GALLEY_NO_INDEX);
    EXPECT_FALSE(galley_model_node(model, info.node_count, &node));
    EXPECT_FALSE(galley_model_describe(nullptr, &info));
    EXPECT_EQ(galley_model_variant_name(model, 1), nullptr);
}

TEST_F(CApi, SamplesBlendsAndSkins) {
    const galley_model* const model = ready_model("hero");
    galley_rig* rig = nullptr;
    galley_model_clip_info lean;
    galley_skin skin;
    ASSERT_EQ(text_of(galley_rig_create(model, &rig)), "");
    ASSERT_TRUE(galley_model_clip(model, 0, &lean) && galley_model_skin(model, 0, &skin));
    std::array<galley_transform, 6> locals{};
    std::array<float, 2> weights{};
    const galley_pose rest{
        .locals = locals.data(), .morph_weights = weights.data(), .node_count = 3, .morph_weight_count = 1};
    galley_pose moved{.locals = &locals[3], .morph_weights = &weights[1], .node_count = 3, .morph_weight_count = 1};
    const std::array<galley_blend_layer, 2> layers{{{.pose = &rest, .weight = 3, .node_weights = nullptr},
                                                    {.pose = &moved, .weight = 1, .node_weights = nullptr}}};
    std::array<galley_matrix, 3> world{};
    std::array<galley_matrix, 2> joints{};
    EXPECT_EQ(text_of(galley_sample(rig, nullptr, 0, false, &rest)), "");
    EXPECT_EQ(text_of(galley_sample(rig, lean.clip, 1.5f, true, &moved)), "");
    EXPECT_EQ(text_of(galley_blend(rig, layers.data(), 2, &moved)), "");
    EXPECT_EQ(text_of(galley_world_pose(rig, &moved, nullptr, world.data())), "");
    EXPECT_EQ(text_of(galley_skinning_matrices(&skin, world.data(), 3, joints.data())), "");
    EXPECT_NEAR(joints[1].m[12], 0.25, 1e-3);
    EXPECT_EQ(moved.morph_weights[galley_rig_first_morph_weight(rig, 0)], 0.25f);
    moved.node_count = 2;
    EXPECT_NE(text_of(galley_sample(rig, lean.clip, 0, false, &moved)), "");
    galley_rig_destroy(rig);
}

TEST_F(CApi, AddsAssetsMadeInCode) {
    ready(GALLEY_MODEL, "hero");
    const std::array<std::uint8_t, 8> rgba{1, 2, 3, 4, 5, 6, 7, 8};
    galley_handle texture = 0;
    galley_handle material = 0;
    galley_handle raw = 0;
    EXPECT_TRUE(text_of(galley_add_texture(server, rgba.data(), 0, 1, true, nullptr, &texture)).starts_with("usage"));
    ASSERT_EQ(text_of(galley_add_texture(server, rgba.data(), 2, 1, true, nullptr, &texture)), "");
    galley_material_info info;
    galley_material_describe(nullptr, &info);
    info.maps[GALLEY_MAP_BASE_COLOR].present = true;
    EXPECT_TRUE(text_of(galley_add_material(server, &info, "mine", &material)).contains("base_color map has no id"));
    info.maps[GALLEY_MAP_BASE_COLOR].id = galley_get_id(server, texture);
    ASSERT_EQ(text_of(galley_add_material(server, &info, "mine", &material)), "");
    EXPECT_TRUE(text_of(galley_add(server, GALLEY_MESH, {.data = "text", .size = 4}, nullptr, &raw))
                    .starts_with("format.damaged"));
    ASSERT_EQ(text_of(galley_add(server, GALLEY_RAW, {.data = "text", .size = 4}, nullptr, &raw)), "");

    EXPECT_EQ(ready(GALLEY_MATERIAL, "mine"), material);
    EXPECT_EQ(text_of(galley_wait_all(server, GALLEY_NO_TIME_LIMIT)), "");
    EXPECT_TRUE(live.contains(galley_get_resource(server, material)));
    galley_bytes bytes{};
    ASSERT_TRUE(galley_texture_level(galley_get_texture(server, texture), 0, &bytes));
    EXPECT_EQ(std::memcmp(bytes.data, rgba.data(), rgba.size()), 0);
    EXPECT_TRUE(galley_get_bytes(server, raw, &bytes) && bytes.size == 4);
}

TEST_F(CApi, ReplacesAssetsMadeInCode) {
    const galley_handle cooked = ready(GALLEY_TEXTURE, "hero#texture/wood");
    const std::array<std::uint8_t, 8> rgba{};
    galley_handle texture = 0;
    galley_handle material = 0;
    galley_handle raw = 0;
    ASSERT_EQ(text_of(galley_add_texture(server, rgba.data(), 1, 1, true, nullptr, &texture)), "");
    galley_material_info info;
    galley_material_describe(nullptr, &info);
    info.maps[GALLEY_MAP_BASE_COLOR].present = true;
    info.maps[GALLEY_MAP_BASE_COLOR].id = galley_get_id(server, texture);
    ASSERT_EQ(text_of(galley_add_material(server, &info, nullptr, &material)), "");
    ASSERT_EQ(text_of(galley_add(server, GALLEY_RAW, {.data = "old", .size = 3}, nullptr, &raw)), "");
    ASSERT_EQ(text_of(galley_wait_all(server, GALLEY_NO_TIME_LIMIT)), "");
    const galley_resource old_texture = galley_get_resource(server, texture);

    info.parameters.roughness = 0.125f;
    EXPECT_EQ(text_of(galley_replace_material(server, material, &info)), "");
    EXPECT_EQ(text_of(galley_replace_texture(server, texture, rgba.data(), 2, 1, false)), "");
    EXPECT_EQ(text_of(galley_replace(server, raw, GALLEY_RAW, {.data = "newer", .size = 5})), "");
    EXPECT_TRUE(text_of(galley_replace_material(server, texture, &info)).starts_with("asset.wrong-kind"));
    EXPECT_TRUE(text_of(galley_replace_material(server, 0, &info)).starts_with("asset.no-handle"));
    EXPECT_TRUE(text_of(galley_replace(server, raw, 99, {})).starts_with("usage"));
    EXPECT_TRUE(
        text_of(galley_replace(server, texture, GALLEY_TEXTURE, {.data = "text", .size = 4})).starts_with("ktx."));
    EXPECT_TRUE(
        text_of(galley_replace_texture(server, cooked, rgba.data(), 1, 1, true)).starts_with("asset.not-replaceable"));
    ASSERT_EQ(text_of(galley_wait_all(server, GALLEY_NO_TIME_LIMIT)), "");

    galley_texture_info described{};
    EXPECT_TRUE(galley_texture_describe(galley_get_texture(server, texture), &described) && described.width == 2);
    EXPECT_FALSE(live.contains(old_texture));
    galley_material_describe(galley_get_material(server, material), &info);
    EXPECT_EQ(info.parameters.roughness, 0.125f);
    EXPECT_EQ(info.maps[GALLEY_MAP_BASE_COLOR].resource, galley_get_resource(server, texture));
    galley_bytes bytes{};
    EXPECT_TRUE(galley_get_bytes(server, raw, &bytes) && bytes.size == 5);
}

TEST_F(CApi, ConvertsBetweenPathsAndNames) {
    options.project_root = "/game/art";
    options.shader_root = "shaders";
    ASSERT_EQ(text_of(galley_server_create(&options, &server)), "");
    std::array<char, 32> text{};
    std::size_t length = 0;
    const auto name_of = [&](galley_kind kind, const char* path, std::size_t capacity) {
        const std::string error = text_of(galley_name_of(server, kind, path, text.data(), capacity, &length));
        return text.data() + error.substr(0, error.find(':'));
    };
    EXPECT_EQ(name_of(GALLEY_MESH, "/game/art/x/../a.glb#mesh/Lid", 32), "a.glb#mesh/Lid");
    EXPECT_EQ(name_of(GALLEY_SHADER, "pbr.frag", 32), "shaders/pbr.frag");
    EXPECT_EQ(name_of(GALLEY_SHADER, "pbr.frag", 4), "sha");
    EXPECT_EQ(length, 16);
    EXPECT_EQ(name_of(GALLEY_MODEL, "/game/a.glb", 32), "asset.outside-project");
    EXPECT_EQ(length, 0);
    EXPECT_EQ(name_of(99, "a.glb", 32), "usage");

    EXPECT_EQ(galley_path_of(server, "a.glb#mesh/Lid", nullptr, 0), 15);
    galley_path_of(server, "a.glb#mesh/Lid", text.data(), text.size());
    EXPECT_STREQ(text.data(), "/game/art/a.glb");
}

TEST_F(CApi, ListsAFolder) {
    for (const char* name : {"art/b.PNG", "art/A.glb", "art/notes.txt", "art/zoo/c.png"}) folder.write(name, "four");
    const auto listed = [&](const char* name, const std::vector<const char*>& extensions) {
        const auto note = [](void* lines, const galley_folder_entry* entry) {
            EXPECT_GT(entry->modified_ns, 0);
            static_cast<Lines*>(lines)->push_back(
                formatted("{}{} {}", entry->name, entry->is_folder ? "/" : "", entry->size));
        };
        Lines lines;
        const std::string error =
            text_of(galley_list_folder((folder / name).c_str(), extensions.data(), extensions.size(), note, &lines));
        if (!error.empty()) lines.push_back(error.substr(0, error.find(':')));
        return lines;
    };
    EXPECT_EQ(listed("art", {}), (Lines{"zoo/ 0", "A.glb 4", "b.PNG 4", "notes.txt 4"}));
    EXPECT_EQ(listed("art", {".png", "GLB"}), (Lines{"zoo/ 0", "A.glb 4", "b.PNG 4"}));
    EXPECT_EQ(listed("absent", {}), Lines{"file.not-found"});
}

TEST_F(CApi, MapsFilesOnlyWhenAskedTo) {
    assets.put(AssetKind::raw, "music", SharedBytes(Bytes(300'000)));
    assets.publish(folder.path());
    const auto is_mapped = [&] { return testing::is_mapped(folder / assets.file_of("music")); };
    const galley_handle music = ready(GALLEY_RAW, "music");
    EXPECT_FALSE(is_mapped());
    EXPECT_EQ(text_of(galley_unmount(server, options.path)), "");
    EXPECT_EQ(text_of(galley_mount_mapped(server, options.path)), "");
    EXPECT_EQ(text_of(galley_reload(server, music)), "");
    EXPECT_EQ(text_of(galley_wait_all(server, GALLEY_NO_TIME_LIMIT)), "");
    EXPECT_TRUE(is_mapped());
}

TEST_F(CApi, TranscodesBasisTexturesForTheEnginesGpu) {
    const SharedBytes file = testing::etc1s_bytes();
    assets.put(AssetKind::texture, "web", file);
    assets.publish(folder.path());
    options.uploader.texture_formats = GALLEY_GPU_ETC2;
    ASSERT_EQ(text_of(galley_server_create(&options, &server)), "");
    galley_handle added = 0;
    ASSERT_EQ(text_of(galley_add(server, GALLEY_TEXTURE, {.data = file.data(), .size = file.size()}, nullptr, &added)),
              "");
    for (const galley_handle handle : {ready(GALLEY_TEXTURE, "web"), added}) {
        ASSERT_EQ(text_of(galley_wait_all(server, GALLEY_NO_TIME_LIMIT)), "");
        galley_texture_info info{};
        ASSERT_TRUE(galley_texture_describe(galley_get_texture(server, handle), &info));
        EXPECT_EQ(info.format, std::to_underlying(ktx::Format::etc2_rgb_srgb));
    }
}

TEST_F(CApi, ReloadsThroughTheEnginesOwnFilesAndJobs) {
    std::vector<galley_job*> jobs;
    options.path = nullptr;
    options.files = {.user = &folder,
                     .read = [](void* files, const char* path, galley_buffer* buffer) -> const char* {
                         const std::string text = static_cast<testing::TempFolder*>(files)->read(path);
                         text.copy(static_cast<char*>(galley_buffer_allocate(buffer, text.size())), text.size());
                         return nullptr;
                     },
                     .changed = [](void*) { return true; }};
    options.executor = {.user = &jobs, .submit = [](void* queue, galley_job* job) {
                            static_cast<std::vector<galley_job*>*>(queue)->push_back(job);
                        }};
    ready(GALLEY_MATERIAL, "hero#material/paint");
    Lines heard;
    const auto hear = [](void* lines, const galley_event* event) {
        static_cast<Lines*>(lines)->push_back(formatted("{} {}", event->change, event->asset.name));
    };
    galley_subscription* const subscription = galley_subscribe(server, hear, &heard);

    assets.put(AssetKind::texture, "hero#texture/wood", testing::texture_bytes(3));
    assets.publish(folder.path());
    bool changed = false;
    EXPECT_EQ(text_of(galley_poll(server, &changed)), "");
    EXPECT_TRUE(changed);
    EXPECT_TRUE(text_of(galley_wait_all(server, 0)).starts_with("asset.still-loading"));
    std::ranges::for_each(std::exchange(jobs, {}), galley_job_run);
    EXPECT_EQ(text_of(galley_update(server, 0)), "");
    EXPECT_EQ(heard, (Lines{"5 ", "2 hero#texture/wood", "3 hero#material/paint"}));
    galley_unsubscribe(subscription);
}

TEST_F(CApi, MountsPacksAndPatches) {
    const std::string base = folder / "base.gpak";
    const std::string patch = folder / "patch.gpak";
    testing::must(runtime::pack(*assets.source, {}, base));
    assets.put(AssetKind::texture, "hero#texture/wood", testing::texture_bytes(3, 8));
    testing::must(runtime::patch(*runtime::pack_source(base), *assets.source, patch));
    options.path = nullptr;
    ASSERT_EQ(text_of(galley_server_create(&options, &server)), "");
    EXPECT_TRUE(text_of(galley_mount(server, patch.c_str())).starts_with("format.wrong-base"));
    EXPECT_EQ(text_of(galley_mount(server, base.c_str())), "");

    const galley_handle wood = ready(GALLEY_TEXTURE, "hero#texture/wood");
    const auto width = [&] {
        galley_texture_info info{};
        EXPECT_EQ(text_of(galley_wait_all(server, GALLEY_NO_TIME_LIMIT)), "");
        galley_texture_describe(galley_get_texture(server, wood), &info);
        return info.width;
    };
    EXPECT_EQ(text_of(galley_mount(server, patch.c_str())), "");
    EXPECT_EQ(width(), 8);
    EXPECT_TRUE(text_of(galley_unmount(server, base.c_str())).starts_with("format.wrong-base"));
    EXPECT_EQ(text_of(galley_unmount(server, patch.c_str())), "");
    EXPECT_EQ(width(), 4);
}

TEST_F(CApi, TheExampleProgramPlaysAClip) {
    const std::string example = std::filesystem::path(testing::galley_program()).replace_filename("example_c");
    const testing::Finished played = testing::run({example, folder.path(), "hero"});
    EXPECT_EQ(played.status, 0) << played.err;
    EXPECT_TRUE(played.out.contains("mesh 'cube': 36 indices, material 'paint'")) << played.out;
    EXPECT_TRUE(played.out.contains("'lean' at 0.50 s: 'head' is at 1.00 0.00 0.00")) << played.out;
    EXPECT_TRUE(played.out.contains("0 assets leaked, 0 resources left")) << played.out;

    const testing::Finished missing = testing::run({example, folder.path(), "villain"});
    EXPECT_EQ(missing.status, 1);
    EXPECT_TRUE(missing.err.starts_with("asset.not-found: villain"));
}

}  // namespace
}  // namespace galley
