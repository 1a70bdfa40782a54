// A model in memory, the same whatever file it came from: right-handed, +Y up, in metres.
//
// An imported model is valid, so later stages need not check it again: every number is finite, every index is in
// range, and each comment here and on core's types holds. Names are the source's own, in UTF-8: they may be empty and
// may repeat.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "galley/core/bytes.hpp"
#include "galley/core/camera.hpp"
#include "galley/core/environment.hpp"
#include "galley/core/keyframes.hpp"
#include "galley/core/light.hpp"
#include "galley/core/material.hpp"
#include "galley/core/node.hpp"
#include "galley/core/primitive.hpp"

namespace galley::interchange {

/// An image file, still encoded. Its bytes have not been checked.
struct SourceImage {
    std::string name{};
    /// The name that `SourceFiles::locate` gave, or empty if the image is embedded.
    std::string file{};
    /// An embedded image. It keeps the buffer that holds it alive.
    SharedBytes bytes{};

    [[nodiscard]] bool embedded() const { return file.empty(); }
};

/// Its textures are indices into the model's images.
using SourceMaterial = BasicMaterial<std::uint32_t>;

struct SourcePrimitive {
    /// As the file has it, with at least one element. Normals and tangents may be missing or not of unit length,
    /// weights need not sum to 1, and a material may name a UV set that is not here, which then reads as zero.
    /// Weights are not negative. Joints are below the joint count of every skin that a node draws this with.
    Primitive geometry{};
    /// `no_index` is glTF's default material.
    std::uint32_t material = no_index;
    /// Empty if no variant changes this primitive; otherwise the material under each of the model's variants.
    std::vector<std::uint32_t> variant_materials{};
};

struct SourceMesh {
    std::string name{};
    /// At least one. Each has as many morph targets as `morph_target_names` has entries.
    std::vector<SourcePrimitive> primitives{};
    /// An empty name for each target that the source does not name.
    std::vector<std::string> morph_target_names{};
    /// The source's `extras` as JSON, or empty.
    std::string extras{};
};

struct SourceLight {
    std::string name{};
    Light light{};
};

struct SourceCamera {
    std::string name{};
    Camera camera{};
};

struct SourceScene {
    std::string name{};
    /// Nodes that have no parent.
    std::vector<std::uint32_t> roots{};
    /// The source's `extras` as JSON, or empty.
    std::string extras{};
};

struct SourceModel {
    /// Parents first. A node has a skin only if its mesh has joints, and a morph weight for each target of its mesh.
    std::vector<Node> nodes{};
    std::vector<SourceMesh> meshes{};
    std::vector<SourceMaterial> materials{};
    /// Only those that a material or the environment uses.
    std::vector<SourceImage> images{};
    std::vector<Skin> skins{};
    /// Each has at least one channel.
    std::vector<KeyframeClip> clips{};
    std::vector<SourceLight> lights{};
    std::vector<SourceCamera> cameras{};
    /// At least one: a source with none gets one that holds every root node.
    std::vector<SourceScene> scenes{};
    std::uint32_t default_scene = 0;
    /// The names of the material variants.
    std::vector<std::string> variants{};
    /// The source's top-level `extras` as JSON, or empty.
    std::string extras{};
    BasicEnvironment<std::uint32_t> environment{};
};

/// Each node's transform to the model's space, in the rest pose.
[[nodiscard]] std::vector<glm::mat4> world_matrices(const SourceModel& model);

/// The nodes that a scene shows, parents first.
[[nodiscard]] std::vector<std::uint32_t> scene_nodes(const SourceModel& model, std::uint32_t scene);

/// The smallest box around the vertices of a scene in the rest pose: morphed by the nodes' weights, skinned, and at
/// every instance. Empty if the scene draws nothing.
[[nodiscard]] Aabb world_bounds(const SourceModel& model, std::uint32_t scene);

/// Of the default scene.
[[nodiscard]] Aabb world_bounds(const SourceModel& model);

}  // namespace galley::interchange
