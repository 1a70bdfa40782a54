// From light to the finished picture.
#pragma once

#include "passes/frame.hpp"

namespace galley::render {

/// Adds bloom, tone mapping and FXAA, as the settings ask, from `color` into `target`.
void add_finishing(const Frame& frame, ImageId color, gpu::Image& target);

}  // namespace galley::render
