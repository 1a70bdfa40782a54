// Small cooked assets, made with no source files. A target that includes this links runtime, geometry and animation.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "galley/animation/cook_clip.hpp"
#include "galley/core/file.hpp"
#include "galley/format/cooked_folder.hpp"
#include "galley/geometry/cook_mesh.hpp"
#include "galley/geometry/shapes.hpp"
#include "galley/ktx/etc1s.hpp"
#include "galley/runtime/assets.hpp"
#include "galley/runtime/source.hpp"
#include "galley/testing/must.hpp"

namespace galley::testing {

inline AssetId id_of(std::string_view name) {
    return AssetId::from_name(name);
}

inline SharedBytes text_bytes(std::string_view text) {
    return SharedBytes(Bytes(std::from_range, as_bytes(text)));
}

/// RGBA8, with `value` in every byte.
inline SharedBytes texture_bytes(std::uint8_t value, std::uint32_t side = 4) {
    ktx::Writer writer({.width = side, .height = side});
    std::ranges::fill(writer.image(0), std::byte{value});
    return std::move(writer).finish();
}

/// One opaque block.
inline SharedBytes etc1s_bytes() {
    return ktx::write_etc1s(
        {.format = ktx::Format::etc1s_srgb, .width = 4, .height = 4, .channels = ktx::BasisChannels::rgb},
        {.endpoints = {{.color = {20, 10, 5}}}, .selectors = {0xE4E4E4E4}}, std::array{ktx::Etc1sBlock{}});
}

inline SharedBytes mesh_bytes(const Primitive& primitive, std::size_t primitives = 1) {
    Diagnostics diagnostics;
    const std::vector<geometry::MeshPart> parts(primitives, {.primitive = &primitive});
    return SharedBytes(must(geometry::cook_mesh(parts, {}, diagnostics)));
}

/// A cube whose upper vertices follow joint 1 and the others joint 0, with a morph target that lifts it by 1 m.
inline Primitive skinned_cube() {
    Primitive cube = geometry::cube();
    cube.influences = 4;
    for (const glm::vec3& position : cube.positions) {
        cube.joints.insert(cube.joints.end(), {static_cast<std::uint16_t>(position.y > 0 ? 1 : 0), 0, 0, 0});
        cube.weights.insert(cube.weights.end(), {1, 0, 0, 0});
    }
    cube.morph_targets = {{.positions = std::vector(cube.positions.size(), glm::vec3(0, 1, 0))}};
    return cube;
}

inline format::Material material_with(AssetId base_color, float roughness = 1) {
    format::Material material{.name = "paint", .parameters = {.roughness = roughness}};
    if (base_color) material.map(MapSlot::base_color) = {.texture = base_color};
    return material;
}

/// Assets in memory, which can also be written out as a cooked folder.
struct CookedAssets {
    std::shared_ptr<runtime::MemorySource> source = std::make_shared<runtime::MemorySource>();

    void put(AssetKind kind, std::string_view name, SharedBytes bytes) const {
        source->put(kind, name, std::move(bytes));
    }

    void put(std::string_view name, const format::Material& material) const {
        source->put(AssetKind::material, name, SharedBytes(format::write_material(material)),
                    format::dependencies_of(material));
    }

    void put(std::string_view name, const format::ModelDescription& model) const {
        source->put(AssetKind::model, name, SharedBytes(must(format::write_model(model))),
                    format::dependencies_of(model));
    }

    /// NAME, with NAME#mesh/cube, NAME#material/paint and NAME#texture/wood.
    void put_prop(const std::string& name, std::uint8_t texel = 1, std::size_t primitives = 1) const {
        put(AssetKind::texture, name + "#texture/wood", texture_bytes(texel));
        put(name + "#material/paint", material_with(id_of(name + "#texture/wood")));
        put(AssetKind::mesh, name + "#mesh/cube", mesh_bytes(geometry::cube(), primitives));
        put(name, prop(name, primitives));
    }

    static format::ModelDescription prop(const std::string& name, std::size_t primitives = 1) {
        return {.nodes = {{.name = "body", .mesh = 0}},
                .meshes = {{.name = "cube",
                            .id = id_of(name + "#mesh/cube"),
                            .materials = std::vector(primitives, id_of(name + "#material/paint"))}}};
    }

    /// A prop with a skinned_cube, and the clip "lean", which moves joint 1 by 2 m along X in one second.
    void put_character(const std::string& name) const {
        put_prop(name, 200);
        put(AssetKind::mesh, name + "#mesh/cube", mesh_bytes(skinned_cube()));
        format::ModelDescription model = prop(name);
        model.nodes = {{.name = "body", .mesh = 0, .skin = 0, .morph_weights = {0.25f}},
                       {.name = "hip"},
                       {.name = "head", .parent = 1}};
        model.skins = {{.name = "bones", .joints = {1, 2}, .inverse_bind_matrices = {glm::mat4(1), glm::mat4(1)}}};
        model.clips = {{.name = "lean", .id = id_of(name + "#clip/lean")}};
        model.bounds = {.min = glm::vec3(-0.5f), .max = glm::vec3(0.5f)};
        const KeyframeClip lean{.channels = {{.node = 2, .times_s = {0, 1}, .values = {0, 0, 0, 2, 0, 0}}}};
        Diagnostics diagnostics;
        put(AssetKind::clip, name + "#clip/lean",
            SharedBytes(must(animation::cook_clip(lean, model.nodes, {}, {}, diagnostics))));
        put(name, model);
    }

    /// Writes the files that are missing and then replaces the manifest, as a cook does.
    void publish(const std::filesystem::path& folder) const {
        const WriteOptions quickly{.durability = Durability::cached};
        const runtime::SnapshotPtr snapshot = must(source->snapshot());
        for (const format::ManifestEntry& entry : snapshot->manifest().entries()) {
            const std::filesystem::path file = folder / format::cooked_file(entry.kind, entry.hash);
            must(create_folders(file.parent_path()));
            if (!std::filesystem::exists(file)) {
                must(write_file(file, must(snapshot->read(entry, format::one_by_one)), quickly));
            }
        }
        must(write_file(folder / format::manifest_file_name, snapshot->manifest().bytes(), quickly));
    }

    /// Relative to the folder.
    [[nodiscard]] std::string file_of(std::string_view name) const {
        const format::Manifest manifest = must(source->snapshot())->manifest();
        const format::ManifestEntry entry = must(manifest.find(name));
        return format::cooked_file(entry.kind, entry.hash);
    }
};

}  // namespace galley::testing
