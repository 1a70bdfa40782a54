#include "galley/core/lens_fault.hpp"

#include <cmath>

#include "galley/core/error.hpp"

namespace galley {

// Each test is written so that a value that is not a number fails it.
std::optional<LensFault> first_fault(const Camera& camera) {
    const auto fault = [&](float Camera::* field, std::string_view name, std::string_view rule) {
        return LensFault{.field = field, .message = formatted("{} is {}, but {}", name, camera.*field, rule)};
    };
    const bool perspective = camera.projection == Projection::perspective;
    const bool has_fov = camera.vertical_fov_rad > 0 && camera.vertical_fov_rad < std::numbers::pi_v<float>;
    if (perspective && !has_fov) {
        return fault(&Camera::vertical_fov_rad, "vertical_fov_rad",
                     "the field of view must be between 0 and 3.14 radians, which is 180 degrees");
    }
    if (!perspective && !(camera.half_height_m > 0)) {
        return fault(&Camera::half_height_m, "half_height_m", "it must be positive");
    }
    if (!std::isfinite(camera.near_m)) return fault(&Camera::near_m, "near_m", "it must be finite");
    if (perspective && camera.near_m <= 0) {
        return fault(&Camera::near_m, "near_m", "the near plane must be in front of the eye");
    }
    if (!(camera.far_m > camera.near_m)) {
        return fault(&Camera::far_m, "far_m", "the far plane must be beyond the near plane");
    }
    return std::nullopt;
}

}  // namespace galley
