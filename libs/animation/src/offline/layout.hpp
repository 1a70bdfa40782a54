// Puts fitted curves on timelines, and writes the file.
#pragma once

#include <span>

#include "offline/fit.hpp"

namespace galley::animation {

[[nodiscard]] Bytes lay_out(const format::ClipInfo& info, std::span<const Fit* const> fits);

}  // namespace galley::animation
