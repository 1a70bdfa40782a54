// The check that every job makes of the caller's spans.
#pragma once

#include <cstddef>
#include <string_view>

#include "galley/animation/rig.hpp"

namespace galley::animation {

[[nodiscard]] std::unexpected<Error> wrong_size(std::string_view what, std::size_t size, std::size_t wanted);

[[nodiscard]] inline Result<> check_size(std::string_view what, std::size_t size, std::size_t wanted) {
    if (size != wanted) return wrong_size(what, size, wanted);
    return {};
}

[[nodiscard]] inline Result<> check_size(const Rig& rig, PoseView pose) {
    GALLEY_TRY(check_size("local transforms", pose.locals.size(), rig.node_count()));
    return check_size("morph weights", pose.morph_weights.size(), rig.morph_weight_count());
}

}  // namespace galley::animation
