#pragma once

#include "galley/cook/cook.hpp"
#include "versions.hpp"

namespace galley::cook {

/// cook, as a build with these versions of the steps would do it.
[[nodiscard]] Result<CookReport> cook_with(const CookOptions& options, const Versions& versions);

}  // namespace galley::cook
