#include "animators.hpp"

#include <algorithm>
#include <cmath>

#include "galley/animation/pose.hpp"
#include "galley/scene/codes.hpp"
#include "galley/scene/scene.hpp"

namespace galley::scene::detail {
namespace {

void return_to_rest(entt::registry& registry, Entity root) {
    const auto* const nodes = registry.try_get<ModelNodes>(root);
    if (!nodes) return;
    for (const Entity node : nodes->entities) {
        if (registry.valid(node)) registry.remove<Posed, PosedWeights>(node);
    }
}

/// What the clip leaves at rest keeps its own Transform and MorphWeights, which may be overrides.
void apply_pose(entt::registry& registry, const ModelNodes& nodes, const animation::Pose& pose) {
    const animation::Pose& rest = nodes.rig->rest_pose();
    auto& posed = registry.storage<Posed>();
    for (std::size_t index = 0; index < nodes.entities.size(); ++index) {
        const Entity node = nodes.entities[index];
        if (!registry.valid(node)) continue;
        const Transform& local = pose.locals[index];
        if (!posed.contains(node)) {
            if (local != rest.locals[index]) posed.emplace(node, local);
        } else if (posed.get(node).transform != local) {
            posed.patch(node, [&](Posed& old) { old.transform = local; });
        }
        const std::span<const float> weights = nodes.rig->morph_weights_of(index, pose.morph_weights);
        if (weights.empty()) continue;
        const auto* const old = registry.try_get<PosedWeights>(node);
        if (std::ranges::equal(weights, old ? old->weights : nodes.rig->morph_weights_of(index, rest.morph_weights))) {
            continue;
        }
        if (!old) registry.emplace<PosedWeights>(node);
        registry.patch<PosedWeights>(node, [&](PosedWeights& edited) { edited.weights.assign_range(weights); });
    }
}

/// Kept inside the clip, so that it loses no precision however long the game runs.
float advanced(const Animator& animator, float elapsed_s, float duration_s) {
    const float step_s = elapsed_s * animator.speed;
    if (step_s == 0) return animator.time_s;
    const float time_s = animator.time_s + step_s;
    if (!animator.loop || duration_s <= 0) return std::clamp(time_s, 0.0f, duration_s);
    return time_s - duration_s * std::floor(time_s / duration_s);
}

Result<> play(entt::registry& registry, Entity root, const Animator& animator, Playing& playing) {
    const runtime::Clip* const clip = animator.clip.get();
    const SharedBytes none;
    const SharedBytes& bytes = clip ? clip->data.bytes() : none;
    const bool is_new = playing.clip.data() != bytes.data();
    if (!is_new && playing.time_s == animator.time_s && playing.loop == animator.loop) return {};
    playing.time_s = animator.time_s;
    playing.loop = animator.loop;
    if (is_new) {
        playing.clip = bytes;
        playing.has_warned = false;
        return_to_rest(registry, root);
    }
    if (!clip || registry.all_of<Missing>(root)) return {};

    const auto* const nodes = registry.try_get<ModelNodes>(root);
    if (!nodes) return fail(codes::cannot_animate, "it is not the instance of a model");
    if (is_new) playing.pose = nodes->rig->rest_pose();
    const animation::Wrap wrap = animator.loop ? animation::Wrap::loop : animation::Wrap::clamp;
    GALLEY_TRY(animation::sample(*nodes->rig, clip->data, animator.time_s, wrap, playing.pose));
    apply_pose(registry, *nodes, playing.pose);
    return {};
}

}  // namespace

void advance_animators(Scene& scene, float elapsed_s, Diagnostics& diagnostics) {
    entt::registry& registry = scene.registry();
    auto& animators = registry.storage<Animator>();
    for (const auto [root, playing] : registry.storage<Playing>().each()) {
        if (animators.contains(root)) continue;
        return_to_rest(registry, root);
        registry.erase<Playing>(root);
    }
    for (auto [root, animator] : animators.each()) {
        if (const runtime::Clip* const clip = animator.clip.get()) {
            animator.time_s = advanced(animator, elapsed_s, clip->data.duration_s());
        }
        auto& playing = registry.get_or_emplace<Playing>(root);
        const Result<> played = play(registry, root, animator, playing);
        if (played || std::exchange(playing.has_warned, true)) continue;
        warn(diagnostics, codes::cannot_animate, "entity '{}' cannot play {}: {}", scene.address(root),
             animator.clip.name(), played.error().message);
    }
}

}  // namespace galley::scene::detail
