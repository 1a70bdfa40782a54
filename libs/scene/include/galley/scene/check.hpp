// Finding a file's mistakes with no game and no assets, as `galley cook` does.
#pragma once

#include "galley/core/diagnostics.hpp"
#include "galley/core/error.hpp"
#include "galley/format/scene.hpp"

namespace galley::scene {

/// Reads the built-in components and recipes, overrides included. Fails if no game could load one of them; the error
/// names the first and counts the others. A component's field that does not exist is a warning. Any other component or
/// factory may be the game's own, and passes.
[[nodiscard]] Result<> check(const format::Scene& file, Diagnostics& diagnostics);

}  // namespace galley::scene
