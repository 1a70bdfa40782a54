// The cascades are stable as in Valient, "Stable Rendering of Cascaded Shadow Maps" (ShaderX6, 2008): each is fitted
// to a sphere, whose size does not change as the camera turns, and moves by whole texels.
#include "passes/shadow_plan.hpp"

#include <bit>
#include <cmath>
#include <numbers>

namespace galley::render {
namespace {

/// Around what a view must hold, for the filter and the offset along the normal.
constexpr float border_texels = 4;
constexpr std::uint32_t most_suns = 64;
constexpr float widest_spot_rad = std::numbers::pi_v<float> / 3;

glm::vec4 split_depths(float near_m, float far_m) {
    constexpr float logarithmic_share = 0.75f;
    const float start_m = std::max(near_m, 1e-4f * far_m);
    glm::vec4 ends{};
    for (int cascade = 0; cascade < 4; ++cascade) {
        const float t = static_cast<float>(cascade + 1) / 4;
        ends[cascade] =
            std::lerp(std::lerp(start_m, far_m, t), start_m * std::pow(far_m / start_m, t), logarithmic_share);
    }
    return ends;
}

/// Where each cascade starts to fade into the next: over the last tenth of its own stretch.
glm::vec4 fade_depths(float near_m, const glm::vec4& ends_m) {
    return glm::mix(glm::vec4(near_m, ends_m.x, ends_m.y, ends_m.z), ends_m, 0.9f);
}

float with_border(float half_size, std::uint32_t texels) {
    return half_size / (1 - 2 * border_texels / static_cast<float>(texels));
}

/// Keeps only the casters whose shadows can fall in a convex volume, which is far less than the cascade's square. A
/// point must reach the volume by moving along the light: eliminating that distance from the planes' inequalities
/// (Fourier-Motzkin) leaves those that the light does not enter by, and one for each pair that it enters and leaves by.
void cull_to_shadows_in(std::span<const glm::vec4> volume, const glm::vec3& direction, float margin_m,
                        glsl::View& view) {
    view.plane_count = 0;
    const auto keep = [&](const glm::vec4& plane) {
        view.planes[view.plane_count++] = plane + glm::vec4(0, 0, 0, margin_m * glm::length(glm::vec3(plane)));
    };
    for (const glm::vec4& exit : volume) {
        const float leaving = -glm::dot(glm::vec3(exit), direction);
        if (leaving < 0) continue;
        keep(exit);
        for (const glm::vec4& entrance : volume) {
            const float entering = glm::dot(glm::vec3(entrance), direction);
            // Opposite planes would cancel into rounding error.
            const glm::vec4 side = entering * exit + leaving * entrance;
            if (entering > 0 && glm::length(glm::vec3(side)) > 1e-3f) keep(side);
        }
    }
}

/// Draws only the part of a cascade's square that its slice of the camera's view falls in. That moves in sixteenths of
/// the side, so that most frames have the commands of the last.
void fit_scissor(const Lens& camera, glsl::View& view) {
    glm::vec2 low(1);
    glm::vec2 high(-1);
    for (int corner = 0; corner < 8; ++corner) {
        const float depth_m = view.serves_m[corner / 4];
        const glm::vec2 side(corner % 2 == 0 ? -1 : 1, corner % 4 < 2 ? -1 : 1);
        const glm::vec2 across = side * camera.half_size * (camera.perspective ? depth_m : 1);
        const glm::vec2 clip(view.to_clip *
                             glm::vec4(across.x * camera.right + across.y * camera.up + depth_m * camera.forward, 1));
        low = glm::min(low, clip);
        high = glm::max(high, clip);
    }
    const glm::vec2 size(view.size);
    const glm::vec2 step = glm::ceil(size / 16.0f);
    const glm::vec2 first = glm::floor(((low + 1.0f) * size / 2.0f - 2 * border_texels) / step) * step;
    const glm::vec2 end = glm::ceil(((high + 1.0f) * size / 2.0f + 2 * border_texels) / step) * step;
    // Also false for a camera so extreme that these are not numbers.
    if (!glm::all(glm::lessThan(glm::max(first, 0.0f), glm::min(end, size)))) return;
    view.scissor_corner = view.corner + glm::uvec2(glm::max(first, 0.0f));
    view.scissor_size = glm::uvec2(glm::min(end, size) - glm::max(first, 0.0f));
}

glsl::View cascade_view(const Frame& frame, const glm::vec3& direction, float from_m, float to_m,
                        const gpu::Rectangle& tile) {
    const Lens& camera = frame.lens;
    const std::uint32_t size = tile.size.x;
    const float spread = glm::length(camera.half_size);
    const float middle_m = (from_m + to_m) / 2;
    const float center_m = camera.perspective ? std::min(middle_m * (1 + spread * spread), to_m) : middle_m;
    const float radius_m = with_border(std::hypot(to_m - center_m, camera.perspective ? to_m * spread : spread), size);

    Lens lens({.camera = {.projection = Projection::orthographic,
                          .half_height_m = radius_m,
                          .near_m = -radius_m,
                          .far_m = radius_m},
               .eye = center_m * camera.forward,
               .forward = direction},
              1);
    // In doubles: far from the origin, a float is coarser than a texel.
    const glm::dvec3 center = glm::dvec3(camera.eye) + glm::dvec3(lens.eye);
    for (const glm::vec3& axis : {lens.right, lens.up, lens.forward}) {
        lens.eye -=
            axis * static_cast<float>(std::remainder(glm::dot(center, glm::dvec3(axis)), 2.0 * radius_m / size));
    }
    glsl::View view = lens.encode(glm::vec3(0), tile.corner, tile.size);
    // Casters nearer the sun than the near plane are kept, and flattened onto it by the depth clamp.
    std::array slice = camera.planes(camera.eye);
    slice[4] = {-camera.forward, to_m};
    slice[5] = {camera.forward, -from_m};
    cull_to_shadows_in(slice, direction, 2 * border_texels * view.texel_m, view);
    view.serves_m = {from_m, to_m};
    if (frame.settings.frustum_culling) fit_scissor(camera, view);
    return view;
}

/// The side of the smallest square that holds so many.
std::uint32_t across_for(std::uint32_t count) {
    return std::max(static_cast<std::uint32_t>(std::ceil(std::sqrt(count))), 1u);
}

/// Up to four suns have cascades of the full size, if the device allows. More of them share the same room.
std::uint32_t cascade_size_for(const Frame& frame, std::uint32_t sun_count) {
    const VkPhysicalDeviceLimits& limits = frame.world.device.info().limits;
    const std::uint32_t full = frame.settings.shadows.cascade_size;
    const std::uint32_t widest =
        std::min({limits.maxImageDimension2D, limits.maxFramebufferWidth, limits.maxFramebufferHeight});
    return std::clamp(std::clamp(widest, 2 * full, 4 * full) / (2 * across_for(sun_count)), smallest_shadow_view, full);
}

std::uint32_t view_count(const Light& light) {
    if (light.kind == LightKind::directional) return glsl::cascade_count;
    return light.kind == LightKind::spot && light.outer_cone_rad <= widest_spot_rad ? 1 : 6;
}

glsl::View local_view(const Frame& frame, const PlacedLight& placed, std::uint32_t face, std::uint32_t tile) {
    const ShadowSettings& settings = frame.settings.shadows;
    glm::vec3 forward = placed.direction;
    float half_size = std::tan(std::max(placed.light.outer_cone_rad, 0.01f));
    if (view_count(placed.light) == 6) {
        forward = glm::vec3(0);
        forward[static_cast<int>(face / 2)] = face % 2 == 0 ? 1 : -1;
        half_size = 1;
    }
    const float range_m = std::max(placed.light.range_m, 1e-3f);
    const Camera camera{.vertical_fov_rad = 2 * std::atan(with_border(half_size, settings.tile_size)),
                        .near_m = std::min(0.01f, range_m / 100),
                        .far_m = range_m};
    const std::uint32_t across = across_for(settings.tile_count);
    const glm::uvec2 place(tile % across, tile / across);
    return Lens({.camera = camera, .eye = placed.position, .forward = forward}, 1)
        .encode(frame.lens.eye, place * settings.tile_size, glm::uvec2(settings.tile_size));
}

void assign_views(World::State& world, std::uint32_t light, std::uint32_t first, std::uint32_t count) {
    const glsl::Light& old = world.light_table[light];
    if (old.first_shadow_view == first && old.shadow_view_count == count) return;
    glsl::Light& row = world.light_table.edit(light);
    row.first_shadow_view = first;
    row.shadow_view_count = count;
}

}  // namespace

void ShadowPlan::rank_lights(const Frame& frame, const View& camera) {
    const bool wanted = frame.settings.shadows.enabled && frame.settings.debug == DebugView::none;
    const Frustum frustum(camera, frame.lens.half_size.x / frame.lens.half_size.y);
    candidates_.clear();
    for (const std::uint32_t row : frame.world.shadow_lights) {
        const PlacedLight& placed = frame.world.lights[row];
        const bool local = placed.light.kind != LightKind::directional;
        float importance = placed.light.intensity * glm::length(placed.light.color);
        if (local) importance /= 1 + glm::dot(placed.position - camera.eye, placed.position - camera.eye);
        if (wanted && importance > 0 && (!local || frustum.intersects(placed.position, placed.light.range_m))) {
            candidates_.push_back({.is_local = local, .importance = importance, .light = row});
        } else {
            assign_views(frame.world, row, 0, 0);
        }
    }
    // Directional lights first, so that the cascades come before the tiles.
    std::ranges::sort(candidates_, {}, [](const Candidate& candidate) {
        return std::tuple(candidate.is_local, -candidate.importance, candidate.light);
    });
}

void ShadowPlan::add_cascades(const Frame& frame, const glm::vec3& direction, std::vector<glsl::View>& views) {
    const std::uint32_t sun = sun_views_ / glsl::cascade_count;
    const glm::uvec2 block(sun % across_for(sun_count_), sun / across_for(sun_count_));
    for (int cascade = 0; cascade < 4; ++cascade) {
        const float from_m = cascade == 0 ? frame.lens.near_m : cascade_fades_m_[cascade - 1];
        const gpu::Rectangle tile{.corner = cascade_size_ * (2u * block + glm::uvec2(cascade % 2, cascade / 2)),
                                  .size = glm::uvec2(cascade_size_)};
        views.push_back(cascade_view(frame, direction, from_m, cascade_ends_m_[cascade], tile));
    }
    sun_views_ += glsl::cascade_count;
}

void ShadowPlan::make(const Frame& frame, const View& camera, std::vector<glsl::View>& views) {
    const ShadowSettings& settings = frame.settings.shadows;
    const float near_m = frame.lens.near_m;
    cascade_ends_m_ = split_depths(near_m, std::max(settings.distance_m, near_m + 0.01f * std::abs(near_m)));
    cascade_fades_m_ = fade_depths(near_m, cascade_ends_m_);
    sun_views_ = local_views_ = left_out_ = 0;
    rank_lights(frame, camera);
    const auto suns = std::ranges::count(candidates_, false, &Candidate::is_local);
    sun_count_ = std::min(static_cast<std::uint32_t>(suns), most_suns);
    cascade_size_ = cascade_size_for(frame, sun_count_);

    for (const Candidate& candidate : candidates_) {
        const PlacedLight& placed = frame.world.lights[candidate.light];
        const bool sun = !candidate.is_local;
        const std::uint32_t count = view_count(placed.light);
        if (sun ? sun_views_ == count * sun_count_ : local_views_ + count > settings.tile_count) {
            ++left_out_;
            assign_views(frame.world, candidate.light, 0, 0);
            continue;
        }
        assign_views(frame.world, candidate.light, count_of(views), count);
        if (sun) add_cascades(frame, placed.direction, views);
        for (std::uint32_t face = 0; !sun && face < count; ++face) {
            views.push_back(local_view(frame, placed, face, local_views_++));
        }
    }
    cell_count_ = 0;
    for (glsl::View& view : std::span(views).subspan(1)) {
        const glm::uvec2 cells = (view.size + glsl::receiver_cell - 1u) / glsl::receiver_cell;
        view.first_cell = std::exchange(cell_count_, cell_count_ + cells.x * cells.y);
    }
}

glm::uvec2 ShadowPlan::sun_atlas_size() const {
    const std::uint32_t across = across_for(sun_count_);
    return 2 * cascade_size_ * glm::uvec2(across, (sun_count_ + across - 1) / across);
}

glm::uvec2 ShadowPlan::local_atlas_size(const ShadowSettings& settings) const {
    const std::uint32_t across = across_for(settings.tile_count);
    // Only the rows in use, rounded up so that the atlas seldom changes size.
    const std::uint32_t rows = std::min(std::bit_ceil((local_views_ + across - 1) / across), across);
    return glm::uvec2(across, rows) * settings.tile_size;
}

}  // namespace galley::render
