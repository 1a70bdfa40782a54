// The manifest, the cooked folder, the material and the model.
#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cstring>

#include "galley/core/codes.hpp"
#include "galley/core/file.hpp"
#include "galley/format/codes.hpp"
#include "galley/format/cooked_folder.hpp"
#include "galley/format/material.hpp"
#include "galley/format/model.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/random.hpp"

namespace galley::format {
namespace {

using testing::failed_with;
using testing::must;

ManifestEntry entry_named(std::string_view name) {
    return {.id = AssetId::from_name(name), .name = name, .hash = hash_bytes(as_bytes(name)), .size = name.size()};
}

Manifest manifest_of(const std::vector<ManifestEntry>& entries) {
    return must(Manifest::open(SharedBytes(must(write_manifest(entries)))));
}

/// Calls `use` on the bytes with each one changed in turn, in a few ways.
void with_each_byte_changed(const Bytes& bytes, const auto& use) {
    for (std::size_t index = 0; index < bytes.size(); ++index) {
        for (const std::byte flip : {std::byte{1}, std::byte{4}, std::byte{0xff}}) {
            Bytes changed = bytes;
            changed[index] ^= flip;
            use(SharedBytes(std::move(changed)));
        }
    }
}

TEST(Manifest, FindsEveryEntryByIdAndByName) {
    std::vector<std::string> names(1000);
    std::vector<ManifestEntry> entries;
    for (std::size_t index = 0; index < names.size(); ++index) {
        names[index] = formatted("props/50% #{}.glb#mesh/é", index);
        entries.push_back(entry_named(names[index]));
        // Pinned, and all in one bucket of the sort.
        if (index % 3 == 0) entries.back().id = {5000 - index};
    }
    const Manifest manifest = manifest_of(entries);
    ASSERT_EQ(manifest.size(), entries.size());
    for (const ManifestEntry& entry : entries) {
        EXPECT_EQ(must(manifest.find(entry.id)).name, entry.name);
        const ManifestEntry found = must(manifest.find(entry.name));
        EXPECT_EQ(std::tie(found.id, found.hash, found.size), std::tie(entry.id, entry.hash, entry.size));
    }
    EXPECT_FALSE(manifest.find("absent"));
    EXPECT_FALSE(manifest.find(AssetId{}));
    EXPECT_FALSE(manifest_of({}).find("absent"));
}

TEST(Manifest, AMovedAssetIsNotFoundUnderItsOldName) {
    ManifestEntry moved = entry_named("old.png");
    moved.name = "new.png";
    const Manifest manifest = manifest_of({moved});
    EXPECT_FALSE(manifest.find("old.png"));
    EXPECT_EQ(must(manifest.find("new.png")).id, AssetId::from_name("old.png"));
}

TEST(Manifest, NamesMatchInEitherNormalForm) {
    const Manifest manifest = manifest_of({entry_named("cafe\u0301.png")});
    EXPECT_EQ(must(manifest.find("caf\u00e9.png")).name, "caf\u00e9.png");
    EXPECT_TRUE(manifest.find("cafe\u0301.png"));
    EXPECT_FALSE(manifest.find("CAF\u00c9.png"));
}

TEST(Manifest, BytesDoNotDependOnOrder) {
    const std::vector<AssetId> uses{{9}, {3}, {9}};
    const std::vector<AssetId> sorted{{3}, {9}};
    std::vector entries{entry_named("a"), entry_named("b"), entry_named("c")};
    entries[1].dependencies = uses;
    const Bytes first = must(write_manifest(entries));
    std::ranges::reverse(entries);
    entries[1].dependencies = sorted;
    EXPECT_EQ(must(write_manifest(entries)), first);
    const Manifest manifest = must(Manifest::open(SharedBytes(first)));
    EXPECT_TRUE(std::ranges::equal(must(manifest.find("b")).dependencies, sorted));
    EXPECT_TRUE(must(manifest.find("c")).dependencies.empty());
}

TEST(Manifest, RefusesSharedIdsAndNames) {
    const auto write = [](const ManifestEntry& a, const ManifestEntry& b) { return write_manifest(std::vector{a, b}); };
    EXPECT_TRUE(
        failed_with(write({.id = {1}, .name = "b"}, {.id = {1}, .name = "a"}), codes::format_invalid, "'a' and 'b'"));
    EXPECT_TRUE(
        failed_with(write({.id = {1}, .name = "a"}, {.id = {2}, .name = "a"}), codes::format_invalid, "named 'a'"));
    EXPECT_TRUE(failed_with(write({.id = {1}, .name = "a"}, entry_named("a")), codes::format_invalid, "named 'a'"));
    EXPECT_TRUE(failed_with(write({.name = "a"}, entry_named("b")), codes::format_invalid, "no id"));
}

TEST(Manifest, NoticesAnyChangedByte) {
    with_each_byte_changed(must(write_manifest(std::vector{entry_named("a"), entry_named("b")})),
                           [](const SharedBytes& bytes) { EXPECT_FALSE(Manifest::open(bytes)); });
}

TEST(CookedFolder, NamesAFileByItsHashAndKind) {
    const Hash hash{.high = 0xab00000000000001, .low = 2};
    EXPECT_EQ(cooked_file(AssetKind::texture, hash), "data/ab/ab000000000000010000000000000002.ktx2");
    for (std::size_t index = 0; index < asset_kind_count; ++index) {
        EXPECT_EQ(parse_asset_kind(to_string(static_cast<AssetKind>(index))), static_cast<AssetKind>(index));
    }
    EXPECT_FALSE(parse_asset_kind("sound"));
}

TEST(CookedFolder, AnOpenManifestIsLockedAndSurvivesBeingOverwritten) {
    const testing::TempFolder folder;
    EXPECT_TRUE(failed_with(open_manifest(folder.path()), codes::file_not_found, "not a cooked folder"));
    folder.write(manifest_file_name, must(write_manifest(std::vector{entry_named("a")})));
    const FileDescriptor cook(::open((folder / manifest_file_name).c_str(), O_RDONLY));
    {
        const Manifest manifest = must(open_manifest(folder.path()));
        EXPECT_NE(::flock(cook.get(), LOCK_EX | LOCK_NB), 0);
        folder.write(manifest_file_name, "half");
        EXPECT_TRUE(manifest.find("a"));
        EXPECT_TRUE(failed_with(open_manifest(folder.path()), codes::format_damaged, "manifest.gman"));
    }
    EXPECT_EQ(::flock(cook.get(), LOCK_EX | LOCK_NB), 0);
}

Material unusual_material() {
    Material material{.name = "Velvet", .extras = R"({"wet":true})"};
    // Every float gets a value of its own, so that one that the schema lacks, or two that are swapped, show.
    std::array<float, sizeof(MaterialParameters) / sizeof(float)> values{};
    testing::Random random(1);
    std::ranges::generate(values, [&] { return random.real(2, 3); });
    std::memcpy(static_cast<void*>(&material.parameters), values.data(), sizeof values);
    material.parameters.alpha_mode = AlphaMode::blend;
    material.parameters.double_sided = true;
    material.parameters.unlit = true;
    material.parameters.optics.model = OpticalModel::conductor;
    material.map(MapSlot::normal) = {.texture = {7}};
    material.map(MapSlot::anisotropy) = {.texture = {7}};
    material.map(MapSlot::thickness) = {
        .texture = {3},
        .sampling = {.sampler = {.wrap_s = Wrap::mirror,
                                 .wrap_t = Wrap::clamp,
                                 .minify = Filter::nearest,
                                 .mips = MipFilter::none},
                     .transform = {.offset = {1, 2}, .rotation_rad = 3, .scale = {4, 5}},
                     .uv_set = 2,
                     .in_red = true}};
    return material;
}

TEST(Material, RoundTripsEveryParameter) {
    EXPECT_EQ(must(read_material(write_material({}))), Material{});
    EXPECT_EQ(must(read_material(write_material(unusual_material()))), unusual_material());
    EXPECT_EQ(dependencies_of(unusual_material()), (std::vector<AssetId>{{3}, {7}}));
}

TEST(Material, DamageGivesAnErrorOrKnownEnums) {
    with_each_byte_changed(write_material(unusual_material()), [](const SharedBytes& bytes) {
        const Result<Material> material = read_material(bytes);
        if (!material) return;
        EXPECT_LE(material->parameters.alpha_mode, AlphaMode::blend);
        for (const auto& map : material->maps) {
            EXPECT_TRUE(!map || (map->texture && map->sampling.sampler.wrap_s <= Wrap::mirror));
        }
    });
}

ModelDescription full_model() {
    const Transform moved{.translation = {1, 2, 3}, .rotation = glm::quat::wxyz(0.8f, 0, 0.6f, 0), .scale = {4, 5, -6}};
    return {
        .nodes = {{.name = "root", .transform = moved, .extras = "{}"},
                  {.parent = 0, .mesh = 0, .skin = 0, .morph_weights = {0.5f, 1}},
                  {.name = "apart", .mesh = 1, .light = 0, .camera = 0, .instances = {moved, {}}}},
        .meshes = {{.name = "body",
                    .id = {10},
                    .materials = {{20}, {}},
                    .variant_materials = {{{21}, {20}}, {{20}, {22}}},
                    .morph_target_names = {"smile", ""},
                    .extras = "[1]"},
                   {.id = {10}, .materials = {{}, {}}}},
        .skins = {{.name = "bones", .joints = {2, 0}, .inverse_bind_matrices = {moved.matrix(), glm::mat4(1)}}},
        .lights = {{.name = "lamp",
                    .light = {.kind = LightKind::spot, .color = {1, 2, 3}, .intensity = 4, .inner_cone_rad = 0.1f}}},
        .cameras = {{.name = "eye",
                     .camera = {.projection = Projection::orthographic, .half_height_m = 7, .aspect = 2}}},
        .clips = {{.name = "walk", .id = {30}, .extras = "2"}},
        .scenes = {{.name = "other", .roots = {2}}, {.name = "main", .roots = {0}, .extras = "3"}},
        .default_scene = 1,
        .variants = {"red", "blue"},
        .bounds = {.min = {-1, -2, -3}, .max = {1, 2, 3}},
        .extras = "4"};
}

Model model_of(const ModelDescription& description) {
    return must(Model::open(SharedBytes(must(write_model(description)))));
}

TEST(Model, RoundTrips) {
    EXPECT_EQ(model_of({}).description(), ModelDescription{});
    EXPECT_EQ(model_of(full_model()).description(), full_model());
}

TEST(Model, AnswersQuestionsInPlace) {
    const Model model = model_of(full_model());
    EXPECT_EQ(model.nodes_in(model.default_scene()), (std::vector<std::uint32_t>{0, 1}));
    EXPECT_EQ(model.nodes_in(no_index).size(), 3);
    EXPECT_EQ(model.mesh(0).materials_in(1)[1], AssetId{22});
    EXPECT_EQ(model.mesh(1).materials_in(1).size(), 2);
    EXPECT_EQ(model.find_clip("walk"), 0);
    EXPECT_FALSE(model.find_clip("run"));
    EXPECT_EQ(dependencies_of(full_model()), (std::vector<AssetId>{{10}, {20}, {21}, {22}, {30}}));
    EXPECT_TRUE(std::ranges::equal(model.references(), dependencies_of(full_model()), {}, &AssetReference::id));
}

TEST(Model, TheWriterNamesWhatIsWrong) {
    const auto refused = [](void (*spoil)(ModelDescription&), std::string_view part) {
        ModelDescription model = full_model();
        spoil(model);
        return failed_with(write_model(model), codes::format_invalid, part);
    };
    EXPECT_TRUE(refused([](auto& model) { model.nodes[1].parent = 1; }, "node 1"));
    EXPECT_TRUE(refused([](auto& model) { model.nodes[2].mesh = 2; }, "node 2"));
    EXPECT_TRUE(refused([](auto& model) { model.skins[0].joints[0] = 3; }, "'bones'"));
    EXPECT_TRUE(refused([](auto& model) { model.skins[0].joints.pop_back(); }, "'bones'"));
    EXPECT_TRUE(refused([](auto& model) { model.variants.pop_back(); }, "'body'"));
    EXPECT_TRUE(refused([](auto& model) { model.meshes[0].variant_materials[0].pop_back(); }, "'body'"));
    EXPECT_TRUE(refused([](auto& model) { model.default_scene = 2; }, "default scene"));
}

TEST(Model, WhateverOpensAfterDamageIsAValidModel) {
    with_each_byte_changed(must(write_model(full_model())), [](const SharedBytes& bytes) {
        const Result<Model> model = Model::open(bytes);
        EXPECT_TRUE(!model || write_model(model->description()));
    });
}

}  // namespace
}  // namespace galley::format
