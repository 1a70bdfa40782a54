// What shading reads, and the shading of opaque surfaces.
#pragma once

#include "passes/environment.hpp"
#include "passes/shadows.hpp"
#include "passes/visibility.hpp"

namespace galley::render {

/// Any of it may be missing where the frame has no use for it.
struct Lighting {
    BufferId clusters{};
    ShadowMaps shadows{};
    EnvironmentMaps environment{};
    ImageId occlusion{};

    /// With only what these give filled in.
    [[nodiscard]] glsl::ShadeConstants constants(const Frame& frame, const PassContext& pass) const;
};

/// The variant of a shader that includes shading.glsl.
[[nodiscard]] std::uint32_t shading_variant(const Frame& frame, bool layered);

/// The opaque surfaces and the sky: exposed, with premultiplied alpha. Only the first of `levels` is written.
[[nodiscard]] ImageId add_opaque_shading(const Frame& frame, const Visibility& visibility, const Lighting& lighting,
                                         std::uint32_t levels);

}  // namespace galley::render
