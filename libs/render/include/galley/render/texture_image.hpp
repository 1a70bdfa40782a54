// A texture on the GPU, outside any world: for a tool or a pass of your own.
#pragma once

#include "galley/render/world.hpp"

namespace galley::gpu {
class Image;
}

namespace galley::render {

/// Ready to sample with any filter. A format that the device cannot filter, as ASTC on most desktops, is decoded first.
[[nodiscard]] Result<gpu::Image> upload_texture(gpu::Device& device, const TextureData& texture);

}  // namespace galley::render
