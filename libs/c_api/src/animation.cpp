// Animation, as galley.h shows it.
#include <array>

#include "boundary.hpp"
#include "galley/animation/pose.hpp"

using namespace galley;
using namespace galley::c_api;

namespace {

animation::PoseSpan span_of(const galley_pose& pose) {
    return {.locals = {reinterpret_cast<Transform*>(pose.locals), pose.node_count},
            .morph_weights = {pose.morph_weights, pose.morph_weight_count}};
}

std::span<glm::mat4> span_of(galley_matrix* matrices, std::size_t count) {
    return {reinterpret_cast<glm::mat4*>(matrices), count};
}

}  // namespace

struct galley_rig : animation::Rig {};

galley_error* galley_rig_create(const galley_model* model, galley_rig** out) noexcept {
    *out = nullptr;
    return reporting([&]() -> Result<> {
        if (!model) return fail(usage_code, "a rig needs a model that is ready");
        GALLEY_TRY_ASSIGN(animation::Rig rig, animation::Rig::create(from_c(model)->data));
        *out = std::make_unique<galley_rig>(std::move(rig)).release();
        return {};
    });
}

void galley_rig_destroy(galley_rig* rig) noexcept {
    delete rig;
}

uint32_t galley_rig_node_count(const galley_rig* rig) noexcept {
    return count32(rig->node_count());
}

uint32_t galley_rig_morph_weight_count(const galley_rig* rig) noexcept {
    return count32(rig->morph_weight_count());
}

uint32_t galley_rig_first_morph_weight(const galley_rig* rig, uint32_t node) noexcept {
    return node < rig->node_count() ? rig->first_morph_weight(node) : GALLEY_NO_INDEX;
}

float galley_clip_duration_s(const galley_clip* clip) noexcept {
    return clip ? from_c(clip)->duration_s() : 0;
}

galley_error* galley_sample(const galley_rig* rig, const galley_clip* clip, float time_s, bool loop,
                            const galley_pose* out) noexcept {
    return reporting([&] {
        // A blend of nothing is the rest pose.
        if (!clip) return animation::blend(*rig, {}, span_of(*out));
        return animation::sample(*rig, *from_c(clip), time_s, loop ? animation::Wrap::loop : animation::Wrap::clamp,
                                 span_of(*out));
    });
}

galley_error* galley_blend(const galley_rig* rig, const galley_blend_layer* layers, uint32_t layer_count,
                           const galley_pose* out) noexcept {
    return reporting([&]() -> Result<> {
        std::array<animation::BlendLayer, GALLEY_MAX_BLEND_LAYERS> converted;
        if (layer_count > converted.size()) return fail(usage_code, "a blend has at most {} layers", converted.size());
        std::transform(layers, layers + layer_count, converted.begin(), [](const galley_blend_layer& layer) {
            return animation::BlendLayer{
                .pose = span_of(*layer.pose),
                .weight = layer.weight,
                .node_weights = {layer.node_weights, layer.node_weights ? layer.pose->node_count : 0}};
        });
        return animation::blend(*rig, std::span(converted).first(layer_count), span_of(*out));
    });
}

galley_error* galley_world_pose(const galley_rig* rig, const galley_pose* pose, const galley_matrix* root,
                                galley_matrix* out) noexcept {
    return reporting([&] {
        return animation::world_pose(*rig, span_of(*pose).locals, span_of(out, pose->node_count),
                                     root ? *from_c(root) : glm::mat4(1));
    });
}

galley_error* galley_skinning_matrices(const galley_skin* skin, const galley_matrix* world, uint32_t node_count,
                                       galley_matrix* out) noexcept {
    return reporting([&] {
        return animation::skinning_matrices({skin->joints, skin->joint_count},
                                            {from_c(skin->inverse_bind_matrices), skin->joint_count},
                                            {from_c(world), node_count}, span_of(out, skin->joint_count));
    });
}
