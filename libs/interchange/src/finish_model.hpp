// The checks and repairs that readers of every format need.
#pragma once

#include <span>

#include "galley/interchange/source_model.hpp"
#include "import_context.hpp"

namespace galley::interchange {

/// Makes each NaN and infinity 0, and says whether there were any.
bool replace_non_finite(std::span<float> values);

/// `Transform::from_matrix`, with a warning if the matrix shears.
[[nodiscard]] Transform decompose(const glm::mat4& matrix, Place place, ImportContext& context);

/// Makes good the promises of source_model.hpp that span several objects or are the same for every format: joints
/// against skins, unit rotations, increasing key times, no unused image, and a scene.
/// The reader has already checked every other index, and that numbers are finite.
void finish_model(SourceModel& model, ImportContext& context);

}  // namespace galley::interchange
