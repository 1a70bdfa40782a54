// What a handle resolves to. An asset never changes: a reload makes a new one. The parts that it points to live at
// least as long as it does, and always fit it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "galley/core/bytes.hpp"
#include "galley/format/asset_kind.hpp"
#include "galley/format/clip.hpp"
#include "galley/format/material.hpp"
#include "galley/format/mesh.hpp"
#include "galley/format/model.hpp"
#include "galley/format/scene.hpp"
#include "galley/ktx/texture.hpp"

namespace galley::runtime {

/// What the uploader made of an asset: an index, a pointer or an OpenGL name. Zero if there is no uploader.
using Resource = std::uint64_t;

struct Texture {
    static constexpr AssetKind kind = AssetKind::texture;
    ktx::Texture data;
    Resource resource = 0;
};

struct Mesh {
    static constexpr AssetKind kind = AssetKind::mesh;
    format::Mesh data;
    Resource resource = 0;
};

struct Material {
    static constexpr AssetKind kind = AssetKind::material;
    format::Material data;
    Resource resource = 0;
    /// For each MapSlot; null where the material has no map.
    std::array<const Texture*, map_slot_count> textures{};
};

struct Clip {
    static constexpr AssetKind kind = AssetKind::clip;
    format::Clip data;
};

/// One of a model's meshes, with the materials that the model gives it.
struct ModelMesh {
    /// Never null.
    const Mesh* mesh = nullptr;
    /// One for each primitive; then as many again for each variant, if any variant changes this mesh.
    std::vector<const Material*> all_materials{};

    /// The material of each primitive under one of the model's variants, or under none. Null is glTF's default.
    [[nodiscard]] std::span<const Material* const> materials(std::uint32_t variant = no_index) const {
        const std::size_t count = mesh->data.primitives().size();
        const std::size_t first = variant == no_index ? 0 : (variant + std::size_t{1}) * count;
        return std::span(all_materials).subspan(first < all_materials.size() ? first : 0, count);
    }
};

struct Model {
    static constexpr AssetKind kind = AssetKind::model;
    format::Model data;
    /// In the order of `data`'s lists, so a node's `mesh` is an index here too.
    std::vector<ModelMesh> meshes{};
    std::vector<const Clip*> clips{};
    /// The image of `data.environment()`, or null.
    const Texture* environment = nullptr;
};

/// A shader's source or SPIR-V, byte for byte.
struct Shader {
    static constexpr AssetKind kind = AssetKind::shader;
    SharedBytes data;
    Resource resource = 0;
};

/// What it refers to is not loaded with it: galley::scene does that, and carries on where something is missing.
struct Scene {
    static constexpr AssetKind kind = AssetKind::scene;
    format::Scene data;
};

/// Any other file, byte for byte.
struct Raw {
    static constexpr AssetKind kind = AssetKind::raw;
    SharedBytes data;
};

/// Its index is the AssetKind.
using AnyAsset = std::variant<Model, Mesh, Material, Texture, Clip, Shader, Scene, Raw>;

/// Checks cooked bytes of a kind and makes the asset that they hold, with no parts bound and nothing uploaded. A
/// Basis texture is transcoded to the best of `gpu`.
[[nodiscard]] Result<AnyAsset> decode_asset(AssetKind kind, SharedBytes bytes, const ktx::GpuFormats& gpu = {});

}  // namespace galley::runtime
