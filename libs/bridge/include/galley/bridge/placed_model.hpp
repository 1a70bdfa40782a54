// A loaded model, standing in a renderer's world.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "galley/animation/rig.hpp"
#include "galley/render/world.hpp"
#include "galley/runtime/assets.hpp"

namespace galley::bridge {

struct Placement {
    glm::mat4 transform{1.0f};
    /// One of the model's material variants, or none.
    std::uint32_t variant = no_index;
    /// Of its meshes and of its lights.
    bool shadows = true;
};

/// The meshes and lights of a model's default scene, which leave the world when this is destroyed. The model must have
/// come through a WorldUploader for that world: keep its handle, and place it again when it is reloaded or rebound.
class PlacedModel {
public:
    /// It starts in its rest pose.
    [[nodiscard]] static Result<std::unique_ptr<PlacedModel>> create(render::World& world, const runtime::Model& model,
                                                                     const Placement& placement = {});
    PlacedModel(const PlacedModel&) = delete;
    PlacedModel& operator=(const PlacedModel&) = delete;
    ~PlacedModel();

    /// What galley::animation needs to make poses for it.
    [[nodiscard]] const animation::Rig& rig() const { return rig_; }

    /// Neither allocates. Moving a model does not skin it again.
    [[nodiscard]] Result<> set_pose(animation::PoseView pose);
    [[nodiscard]] Result<> set_transform(const glm::mat4& transform);

    /// In the world, around every mesh as it is posed now.
    [[nodiscard]] Aabb bounds() const;

private:
    /// A node that has a mesh.
    struct Part {
        std::uint32_t node = 0;
        format::NodeView source{};
        std::uint32_t primitive_count = 0;
        /// One for each primitive at each of the node's copies.
        std::vector<render::InstanceHandle> instances{};
        render::PoseHandle pose{};
        std::vector<glm::mat4> skinning_matrices{};
        std::vector<float> morph_weights{};
        /// From the mesh's space, after skinning, to the model's.
        glm::mat4 to_model{1.0f};
    };
    struct Lamp {
        std::uint32_t node = 0;
        render::PlacedLight light{};
        render::LightHandle handle{};
    };

    PlacedModel(render::World& world, const runtime::Model& model, animation::Rig rig);
    [[nodiscard]] Result<> add_part(std::uint32_t node, const runtime::ModelMesh& mesh, const Placement& placement);
    [[nodiscard]] Result<> pose_part(Part& part, animation::PoseView pose);
    [[nodiscard]] glm::mat4 transform_of(const Part& part, std::size_t copy) const;

    render::World& world_;
    format::Model model_;
    std::vector<format::Mesh> meshes_;
    animation::Rig rig_;
    glm::mat4 transform_{1.0f};
    std::vector<glm::mat4> node_matrices_;
    std::vector<Part> parts_;
    std::vector<Lamp> lamps_;
};

}  // namespace galley::bridge
