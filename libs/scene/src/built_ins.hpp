#pragma once

#include "galley/scene/library.hpp"

namespace galley::scene::detail {

/// Registers the components of components.hpp and the factories of recipes.hpp.
[[nodiscard]] Result<> add_built_ins(Library& library);

}  // namespace galley::scene::detail
