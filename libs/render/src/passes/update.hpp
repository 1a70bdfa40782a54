#pragma once

#include "passes/frame.hpp"

namespace galley::render {

/// Uploads what has changed in the world, and skins and morphs what has a new pose. Sets `frame.tables`.
[[nodiscard]] Result<> add_world_update(Frame& frame);

}  // namespace galley::render
