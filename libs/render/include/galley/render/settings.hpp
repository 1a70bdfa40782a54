// How a frame is drawn. Any of it may change from one frame to the next.
#pragma once

#include <cstdint>

namespace galley::render {

enum class ToneMap : std::uint8_t { agx, aces, neutral, none };

/// A debug view skips exposure, bloom, tone mapping and FXAA, and its background is black.
enum class DebugView : std::uint8_t {
    none,
    /// The base colour.
    albedo,
    /// In the world, with -1 as 0 and 1 as 255.
    normals,
    /// The screen's ambient occlusion and the material's, whichever is darker.
    ao,
    /// From red, the nearest, to blue.
    cascades,
    /// The lights in each cluster, from blue for 1 to red for 64.
    clusters,
    /// The surfaces drawn at each pixel, from blue for 1 to red for 9.
    overdraw,
    /// From red, the full mesh, to blue.
    lod,
};

struct ShadowSettings {
    bool enabled = true;
    /// The depth in front of the camera at which the shadows of directional lights end.
    float distance_m = 100.0f;
    /// The side of each of a directional light's four cascades, in texels. Beyond four such lights, their cascades
    /// shrink to fit in the same room.
    std::uint32_t cascade_size = 2048;
    /// The atlas for spot and point lights has up to this many tiles. A spot takes one; a point, or a spot wider than
    /// 120 degrees, takes six.
    std::uint32_t tile_count = 64;
    std::uint32_t tile_size = 512;
};

struct Settings {
    /// 1, or 4 for MSAA.
    std::uint32_t samples = 1;
    bool fxaa = true;
    /// Leaves the sky out: the background has alpha 0, and alpha is straight.
    bool transparent = false;

    /// At 0, a luminance of 1 cd/m2 reaches the tone curve as 1, as in glTF viewers.
    float exposure_stops = 0.0f;
    ToneMap tone_map = ToneMap::agx;
    /// The share of the exposed light above the threshold that is added as a glow. Zero turns bloom off.
    float bloom_strength = 0.1f;
    float bloom_threshold = 1.5f;

    ShadowSettings shadows{};
    /// How far ambient occlusion looks. Zero turns it off.
    float occlusion_radius_m = 0.5f;

    /// The largest error of a level of detail, in pixels, or in texels of a shadow. Zero draws every mesh in full.
    float lod_error_px = 1.0f;
    /// None of these changes the picture. Small objects are rasterised in compute only with one sample.
    bool frustum_culling = true;
    bool occlusion_culling = true;
    bool compute_rasterizer = true;

    DebugView debug = DebugView::none;
    /// Draws the edges of triangles over the picture.
    bool wireframe = false;
};

}  // namespace galley::render
