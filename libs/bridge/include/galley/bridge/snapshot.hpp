// One picture of one cooked model or scene, framed and lit: what `galley render` makes.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "galley/core/diagnostics.hpp"
#include "galley/render/renderer.hpp"
#include "galley/runtime/source.hpp"

namespace galley::bridge {

/// The enumerators of render::ToneMap and render::DebugView in their order, as users spell them.
inline constexpr std::array tone_map_names{"agx", "aces", "neutral", "none"};
inline constexpr std::array debug_view_names{"none",     "albedo",   "normals",  "ao",
                                             "cascades", "clusters", "overdraw", "lod"};

struct SnapshotOptions {
    /// A model or a scene. Empty chooses as runtime::choose_subject does.
    std::string model{};
    /// Empty is the rest pose. A clip loops.
    std::string clip{};
    float time_s = 0;
    /// The name of a material variant, or empty.
    std::string variant{};

    glm::uvec2 size{1280, 720};
    /// With no eye, the camera looks from the front, above and to the right, and all of the model is in view.
    std::optional<glm::vec3> eye{};
    /// The middle of the model by default.
    std::optional<glm::vec3> look_at{};
    /// By default that of a scene's camera, or else 40 degrees.
    std::optional<float> vertical_fov_rad{};

    /// An equirectangular image that replaces the model's own environment, or else the default sun and sky.
    const ktx::FloatImage* environment = nullptr;
    /// The shadows' distance and the occlusion's radius are fitted to the model.
    render::Settings settings{.samples = 4, .fxaa = false, .lod_error_px = 0};
};

/// Says what a frame lacks.
void warn_of(const render::LeftOut& left_out, Diagnostics& diagnostics);

/// `renderer` must be on `device`; afterwards its statistics are this picture's. What the picture lacks is warned of,
/// and what is wrong in a scene is an error among `diagnostics`.
[[nodiscard]] Result<ktx::Image> draw_snapshot(gpu::Device& device, render::Renderer& renderer,
                                               std::shared_ptr<runtime::Source> source, const SnapshotOptions& options,
                                               Diagnostics& diagnostics);

}  // namespace galley::bridge
