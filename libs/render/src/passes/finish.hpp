// From light to the finished picture.
#pragma once

#include "passes/frame.hpp"

namespace galley::render {

/// Whether a shader can write the image as it is. Vulkan promises that of RGBA8, but not of BGRA8.
[[nodiscard]] bool is_writable(const gpu::Device& device, const gpu::ImageDesc& target);

/// Adds bloom, tone mapping and FXAA, as the settings ask, from `color` into `target`.
void add_finishing(const Frame& frame, ImageId color, gpu::Image& target);

}  // namespace galley::render
