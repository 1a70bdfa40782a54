#pragma once

#include <optional>
#include <string>

#include "galley/core/camera.hpp"

namespace galley {

/// A field with which a camera can show nothing.
struct LensFault {
    float Camera::* field = nullptr;
    /// Names the field, its value and the rule that it breaks.
    std::string message{};
};

/// Giving that field its default, again and again, ends with a camera that has no fault.
[[nodiscard]] std::optional<LensFault> first_fault(const Camera& camera);

}  // namespace galley
