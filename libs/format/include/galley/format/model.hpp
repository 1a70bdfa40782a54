// The cooked model: a node tree, and the ids of the meshes, materials and clips that it uses. It holds no file path, so
// a moved model keeps its bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "galley/core/asset_id.hpp"
#include "galley/core/bytes.hpp"
#include "galley/core/camera.hpp"
#include "galley/core/environment.hpp"
#include "galley/core/error.hpp"
#include "galley/core/light.hpp"
#include "galley/core/node.hpp"
#include "galley/format/asset_kind.hpp"

namespace galley::format {

namespace fb {
struct Model;
}

struct ModelMesh {
    std::string name{};
    /// The cooked mesh. Never zero.
    AssetId id{};
    /// One for each primitive. Zero means glTF's default material.
    std::vector<AssetId> materials{};
    /// Empty if no variant changes this mesh. Otherwise a whole list like `materials` for each of the model's variants.
    std::vector<std::vector<AssetId>> variant_materials{};
    std::vector<std::string> morph_target_names{};
    std::string extras{};

    friend bool operator==(const ModelMesh&, const ModelMesh&) = default;
};

struct ModelLight {
    std::string name{};
    Light light{};

    friend bool operator==(const ModelLight&, const ModelLight&) = default;
};

struct ModelCamera {
    std::string name{};
    Camera camera{};

    friend bool operator==(const ModelCamera&, const ModelCamera&) = default;
};

struct ModelClip {
    std::string name{};
    /// The cooked clip. Never zero.
    AssetId id{};
    std::string extras{};

    friend bool operator==(const ModelClip&, const ModelClip&) = default;
};

struct ModelScene {
    std::string name{};
    /// Node indices.
    std::vector<std::uint32_t> roots{};
    std::string extras{};

    friend bool operator==(const ModelScene&, const ModelScene&) = default;
};

struct ModelDescription {
    std::vector<Node> nodes{};
    std::vector<ModelMesh> meshes{};
    std::vector<Skin> skins{};
    std::vector<ModelLight> lights{};
    std::vector<ModelCamera> cameras{};
    std::vector<ModelClip> clips{};
    std::vector<ModelScene> scenes{};
    /// An index into `scenes`. With no_index, every node is shown.
    std::uint32_t default_scene = no_index;
    /// The names of the material variants.
    std::vector<std::string> variants{};
    /// Of the default scene in the rest pose.
    Aabb bounds{};
    std::string extras{};
    BasicEnvironment<AssetId> environment{};

    friend bool operator==(const ModelDescription&, const ModelDescription&) = default;
};

/// Fails with format_invalid, naming the object, if an index is out of range or two lists disagree in length.
[[nodiscard]] Result<Bytes> write_model(const ModelDescription& model);

/// A Node, in place.
struct NodeView {
    std::string_view name;
    std::uint32_t parent = no_index;
    Transform transform;
    std::uint32_t mesh = no_index;
    std::uint32_t skin = no_index;
    std::uint32_t light = no_index;
    std::uint32_t camera = no_index;
    std::span<const float> morph_weights;
    std::span<const Transform> instances;
    std::string_view extras;
};

/// A Skin, in place.
struct SkinView {
    std::string_view name;
    std::span<const std::uint32_t> joints;
    std::span<const glm::mat4> inverse_bind_matrices;
};

/// A ModelMesh, in place.
struct ModelMeshView {
    std::string_view name;
    AssetId id;
    std::span<const AssetId> materials;
    /// Empty, or `materials.size()` ids for each variant in turn.
    std::span<const AssetId> variant_materials;
    std::size_t morph_target_name_count = 0;
    std::string_view extras;

    /// The material of each primitive under one of the model's variants, or under none (no_index).
    [[nodiscard]] std::span<const AssetId> materials_in(std::uint32_t variant) const {
        if (variant == no_index || variant_materials.empty()) return materials;
        return variant_materials.subspan(variant * materials.size(), materials.size());
    }
};

struct ModelLightView {
    std::string_view name;
    Light light;
};

struct ModelCameraView {
    std::string_view name;
    Camera camera;
};

struct ModelClipView {
    std::string_view name;
    AssetId id;
    std::string_view extras;
};

struct ModelSceneView {
    std::string_view name;
    std::span<const std::uint32_t> roots;
    std::string_view extras;
};

/// An asset that another one refers to, and what it must be.
struct AssetReference {
    AssetId id;
    AssetKind kind = AssetKind::raw;

    friend auto operator<=>(const AssetReference&, const AssetReference&) = default;
};

/// A checked model, read in place. Cheap to copy. An index that is passed in must be below its count; every index that
/// comes out is, or is no_index. Strings end in a zero byte that their size does not count.
class Model {
public:
    [[nodiscard]] static Result<Model> open(SharedBytes bytes);

    [[nodiscard]] std::size_t node_count() const { return parents().size(); }
    [[nodiscard]] NodeView node(std::size_t index) const;
    /// Of every node. A parent comes before its children.
    [[nodiscard]] std::span<const std::uint32_t> parents() const;
    /// Of every node, relative to its parent.
    [[nodiscard]] std::span<const Transform> rest_pose() const;

    [[nodiscard]] std::size_t mesh_count() const;
    [[nodiscard]] ModelMeshView mesh(std::size_t index) const;
    [[nodiscard]] std::string_view morph_target_name(std::size_t mesh, std::size_t target) const;

    [[nodiscard]] std::size_t skin_count() const;
    [[nodiscard]] SkinView skin(std::size_t index) const;

    [[nodiscard]] std::size_t light_count() const;
    [[nodiscard]] ModelLightView light(std::size_t index) const;

    [[nodiscard]] std::size_t camera_count() const;
    [[nodiscard]] ModelCameraView camera(std::size_t index) const;

    [[nodiscard]] std::size_t clip_count() const;
    [[nodiscard]] ModelClipView clip(std::size_t index) const;
    /// The index of the first clip with this name.
    [[nodiscard]] std::optional<std::uint32_t> find_clip(std::string_view name) const;

    [[nodiscard]] std::size_t scene_count() const;
    [[nodiscard]] ModelSceneView scene(std::size_t index) const;
    [[nodiscard]] std::uint32_t default_scene() const;
    /// A scene's roots and all below them, in rising order. With no_index, every node.
    [[nodiscard]] std::vector<std::uint32_t> nodes_in(std::uint32_t scene_index) const;

    [[nodiscard]] std::size_t variant_count() const;
    [[nodiscard]] std::string_view variant(std::size_t index) const;

    [[nodiscard]] Aabb bounds() const;
    [[nodiscard]] std::string_view extras() const;
    [[nodiscard]] BasicEnvironment<AssetId> environment() const;

    /// The meshes, materials (of every variant), clips and environment image, sorted by id, each once.
    [[nodiscard]] std::vector<AssetReference> references() const;

    /// The whole file.
    [[nodiscard]] const SharedBytes& bytes() const { return bytes_; }

    /// A copy of what was written.
    [[nodiscard]] ModelDescription description() const;

private:
    Model(SharedBytes bytes, const fb::Model& root) : bytes_(std::move(bytes)), root_(&root) {}

    SharedBytes bytes_;
    const fb::Model* root_;
};

/// The model's meshes, materials, clips and environment image, sorted, each once.
[[nodiscard]] std::vector<AssetId> dependencies_of(const ModelDescription& model);

}  // namespace galley::format
