#include <algorithm>
#include <cmath>

#include <glm/matrix.hpp>

#include "galley/core/lens_fault.hpp"
#include "galley/render/codes.hpp"
#include "lens.hpp"

namespace galley::render {
namespace {

glm::vec3 right_of(const glm::vec3& forward, const glm::vec3& up) {
    for (const glm::vec3& candidate : {up, glm::vec3(0, 0, -1)}) {
        const glm::vec3 right = glm::cross(forward, candidate);
        if (glm::length(right) > 1e-5f * glm::length(candidate)) return glm::normalize(right);
    }
    return glm::normalize(glm::cross(forward, glm::vec3(0, 1, 0)));
}

}  // namespace

Lens::Lens(const View& view, float aspect)
    : perspective(view.camera.projection == Projection::perspective),
      near_m(view.camera.near_m),
      eye(view.eye),
      forward(glm::normalize(view.forward)) {
    const Camera& camera = view.camera;
    right = right_of(forward, view.up);
    up = glm::cross(right, forward);
    half_size = glm::vec2(camera.aspect > 0 ? camera.aspect : aspect, 1) *
                (perspective ? std::tan(camera.vertical_fov_rad / 2) : camera.half_height_m);
    if (perspective) {
        const float beyond = near_m / (camera.far_m - near_m);
        depth_terms = {-beyond, near_m * (1 + beyond)};
    } else {
        const float depth_m = std::isinf(camera.far_m) ? 2000 * camera.half_height_m : camera.far_m - near_m;
        depth_terms = {1 + near_m / depth_m, -1 / depth_m};
    }
}

glm::mat4 Lens::to_clip(const glm::vec3& origin) const {
    const auto along = [&](const glm::vec3& axis) { return glm::vec4(axis, glm::dot(axis, origin - eye)); };
    const glm::vec4 depth = along(forward);
    const glm::vec4 one(0, 0, 0, 1);
    const glm::vec4& w = perspective ? depth : one;
    const glm::vec4 z = depth_terms.x * w + depth_terms.y * (perspective ? one : depth);
    return glm::transpose(glm::mat4(along(right) / half_size.x, along(-up) / half_size.y, z, w));
}

std::array<glm::vec4, 6> Lens::planes(const glm::vec3& origin) const {
    const glm::mat4 row = glm::transpose(to_clip(origin));
    std::array planes{row[3] + row[0], row[3] - row[0], row[3] + row[1], row[3] - row[1], row[2], row[3] - row[2]};
    for (glm::vec4& plane : planes) {
        if (const float length = glm::length(glm::vec3(plane)); length > 0) plane /= length;
    }
    return planes;
}

glsl::View Lens::encode(const glm::vec3& origin, glm::uvec2 corner, glm::uvec2 size) const {
    glsl::View view{.to_clip = to_clip(origin),
                    .planes = {},
                    .plane_count = 6,
                    .first_cell = 0,
                    .serves_m = {},
                    .corner = corner,
                    .size = size,
                    .scissor_corner = corner,
                    .scissor_size = size,
                    .position = eye - origin,
                    .texel_m = 2 * half_size.y / static_cast<float>(size.y),
                    .perspective = perspective ? 1u : 0u,
                    .padding = {}};
    std::ranges::copy(planes(origin), view.planes);
    return view;
}

View View::from_matrix(const Camera& camera, const glm::mat4& world) {
    return {.camera = camera, .eye = world[3], .forward = -world[2], .up = world[1]};
}

Result<> View::check() const {
    if (const std::optional<LensFault> fault = first_fault(camera)) return fail(codes::bad_frame, "{}", fault->message);
    if (glm::length(forward) > 0 && std::isfinite(glm::dot(eye, forward))) return {};
    return fail(codes::bad_frame, "the view needs a finite eye and a direction");
}

void View::frame(const Aabb& box, const glm::vec3& target, float aspect) {
    constexpr float margin = 1.08f;
    const Lens lens(*this, aspect);
    const float size_m = glm::length(box.half_extent());
    // A box of one point is given a metre of room.
    const float clearance_m = size_m > 0 ? 0.1f * size_m : 1.0f;
    float distance_m = clearance_m;
    float widest = 0;
    for (int corner = 0; corner < 8; ++corner) {
        const glm::bvec3 high((corner & 1) != 0, (corner & 2) != 0, (corner & 4) != 0);
        const glm::vec3 offset = glm::mix(box.min, box.max, high) - target;
        const glm::vec2 across =
            glm::abs(glm::vec2(glm::dot(offset, lens.right), glm::dot(offset, lens.up))) / lens.half_size;
        const float reach = margin * std::max(across.x, across.y);
        widest = std::max(widest, reach);
        distance_m = std::max(distance_m, std::max(lens.perspective ? reach : camera.near_m, clearance_m) -
                                              glm::dot(offset, lens.forward));
    }
    if (!lens.perspective && widest > 0) camera.half_height_m *= widest;
    eye = target - distance_m * lens.forward;
}

Frustum::Frustum(const View& view, float aspect) : eye_(view.eye), planes_(Lens(view, aspect).planes(view.eye)) {}

bool Frustum::intersects(const Aabb& box) const {
    const glm::vec4 center(box.center() - eye_, 1);
    return !box.empty() && std::ranges::all_of(planes_, [&](const glm::vec4& plane) {
        return glm::dot(plane, center) + glm::dot(glm::abs(glm::vec3(plane)), box.half_extent()) >= 0;
    });
}

bool Frustum::intersects(const glm::vec3& center, float radius_m) const {
    return std::ranges::all_of(
        planes_, [&](const glm::vec4& plane) { return glm::dot(plane, glm::vec4(center - eye_, 1)) + radius_m >= 0; });
}

}  // namespace galley::render
