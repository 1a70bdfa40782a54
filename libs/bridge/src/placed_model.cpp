#include "galley/bridge/placed_model.hpp"

#include <algorithm>

#include "galley/animation/pose.hpp"
#include "galley/bridge/codes.hpp"
#include "mirror.hpp"

namespace galley::bridge {
namespace {

std::size_t copy_count(const format::NodeView& node) {
    return std::max<std::size_t>(node.instances.size(), 1);
}

}  // namespace

PlacedModel::PlacedModel(render::World& world, const runtime::Model& model, animation::Rig rig)
    : world_(world), model_(model.data), rig_(std::move(rig)), node_matrices_(model.data.node_count()) {
    for (const runtime::ModelMesh& mesh : model.meshes) meshes_.push_back(mesh.mesh->data);
}

PlacedModel::~PlacedModel() {
    for (const Part& part : parts_) {
        for (const render::InstanceHandle instance : part.instances) world_.remove(instance);
        world_.remove(part.pose);
    }
    for (const Lamp& lamp : lamps_) world_.remove(lamp.handle);
}

Result<std::unique_ptr<PlacedModel>> PlacedModel::create(render::World& world, const runtime::Model& model,
                                                         const Placement& placement) {
    const format::Model& data = model.data;
    if (placement.variant != no_index && placement.variant >= data.variant_count()) {
        return fail(codes::no_such_part, "there is no material variant {}: the model has {}", placement.variant,
                    data.variant_count());
    }
    GALLEY_TRY_ASSIGN(animation::Rig rig, animation::Rig::create(data.description().nodes));
    std::unique_ptr<PlacedModel> placed(new PlacedModel(world, model, std::move(rig)));
    for (const std::uint32_t index : data.nodes_in(data.default_scene())) {
        const format::NodeView node = data.node(index);
        if (node.mesh != no_index) GALLEY_TRY(placed->add_part(index, model.meshes[node.mesh], placement));
        if (node.light == no_index) continue;
        const render::PlacedLight light{.light = data.light(node.light).light, .casts_shadow = placement.shadows};
        placed->lamps_.push_back({.node = index, .light = light, .handle = world.add(light)});
    }
    placed->transform_ = placement.transform;
    GALLEY_TRY(placed->set_pose(placed->rig_.rest_pose()));
    return placed;
}

Result<> PlacedModel::add_part(std::uint32_t node, const runtime::ModelMesh& mesh, const Placement& placement) {
    const std::span materials = mesh.materials(placement.variant);
    Part& part = parts_.emplace_back(Part{
        .node = node, .source = model_.node(node), .primitive_count = static_cast<std::uint32_t>(materials.size())});
    if (part.source.skin != no_index) part.skinning_matrices.resize(model_.skin(part.source.skin).joints.size());
    if (part.source.skin != no_index || !part.source.morph_weights.empty()) part.pose = world_.add(render::Pose{});

    for (std::size_t index = 0; index < copy_count(part.source) * part.primitive_count; ++index) {
        const auto primitive = static_cast<std::uint32_t>(index % part.primitive_count);
        const runtime::Material* const material = materials[primitive];
        GALLEY_TRY_ASSIGN(const render::InstanceHandle instance,
                          world_.add(render::Instance{.mesh = {mesh.mesh->resource},
                                                      .primitive = primitive,
                                                      .material = {material ? material->resource : 0},
                                                      .pose = part.pose,
                                                      .casts_shadow = placement.shadows}));
        part.instances.push_back(instance);
    }
    return {};
}

Result<> PlacedModel::pose_part(Part& part, animation::PoseView pose) {
    part.to_model = node_matrices_[part.node];
    if (!part.pose) return {};
    if (part.source.skin != no_index) {
        const format::SkinView skin = model_.skin(part.source.skin);
        GALLEY_TRY(animation::skinning_matrices(skin.joints, skin.inverse_bind_matrices, node_matrices_,
                                                part.skinning_matrices));
        part.to_model = take_out_mirror(part.skinning_matrices);
    }
    const std::span weights = rig_.morph_weights_of(part.node, pose.morph_weights);
    part.morph_weights.assign(weights.begin(), weights.end());
    return world_.replace(part.pose, {.skinning_matrices = part.skinning_matrices, .morph_weights = weights});
}

Result<> PlacedModel::set_pose(animation::PoseView pose) {
    GALLEY_TRY(animation::world_pose(rig_, pose.locals, node_matrices_));
    for (Part& part : parts_) GALLEY_TRY(pose_part(part, pose));
    return set_transform(transform_);
}

glm::mat4 PlacedModel::transform_of(const Part& part, std::size_t copy) const {
    const glm::mat4 at_node = transform_ * part.to_model;
    return part.source.instances.empty() ? at_node : at_node * part.source.instances[copy].matrix();
}

Result<> PlacedModel::set_transform(const glm::mat4& transform) {
    transform_ = transform;
    for (const Part& part : parts_) {
        for (std::size_t index = 0; index < part.instances.size(); ++index) {
            GALLEY_TRY(world_.set_transform(part.instances[index], transform_of(part, index / part.primitive_count)));
        }
    }
    for (Lamp& lamp : lamps_) {
        const glm::mat4 at_node = transform_ * node_matrices_[lamp.node];
        lamp.light.position = at_node[3];
        lamp.light.direction = -at_node[2];
        GALLEY_TRY(world_.replace(lamp.handle, lamp.light));
    }
    return {};
}

Aabb PlacedModel::bounds() const {
    Aabb all;
    for (const Part& part : parts_) {
        const Aabb posed = format::posed_bounds(meshes_[part.source.mesh], part.skinning_matrices, part.morph_weights);
        for (std::size_t copy = 0; copy < copy_count(part.source); ++copy) {
            all.include(posed.transformed(transform_of(part, copy)));
        }
    }
    return all;
}

}  // namespace galley::bridge
