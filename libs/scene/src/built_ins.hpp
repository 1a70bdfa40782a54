#pragma once

#include "galley/scene/library.hpp"

namespace galley::scene::detail {

/// Registers the components of components.hpp and the factories of recipes.hpp.
[[nodiscard]] Result<> add_built_ins(Library& library);

/// What a built-in factory would say of the recipe at `recipe`, whose type is `id`, without making anything.
[[nodiscard]] Result<> check_built_in_recipe(std::type_index id, const void* recipe);

}  // namespace galley::scene::detail
