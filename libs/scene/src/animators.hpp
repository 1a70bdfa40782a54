#pragma once

#include <entt/entity/fwd.hpp>

#include "galley/core/diagnostics.hpp"
#include "galley/scene/components.hpp"

namespace galley::scene {
class Scene;
}

namespace galley::scene::detail {

/// Beside an Animator: what the members were last posed for, so that a paused one costs nothing.
struct Playing {
    SharedBytes clip{};
    float time_s = 0;
    bool loop = false;
    bool has_warned = false;
    animation::Pose pose{};
};

/// Moves each animator on, and poses its model's members. Those of one that has gone return to rest.
void advance_animators(Scene& scene, float elapsed_s, Diagnostics& diagnostics);

}  // namespace galley::scene::detail
