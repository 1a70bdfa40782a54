// Brings a model's assets up to date.
#pragma once

#include "kitchen.hpp"
#include "sources.hpp"

namespace galley::cook {

/// The jobs that a model needs: none, or those of the image files that changed, or one that imports it again and then
/// submits a job for each part that came out different. A cache is asked first, and those jobs are then delivered to
/// the scheduler later; if it has the model's outline and all its parts, there is no import.
///
/// `on_planned` is called once the model's record lists its parts, or it has failed: from this call, a job, or a
/// cache's thread.
[[nodiscard]] Jobs plan_model(Kitchen& kitchen, Source& model, std::function<void()> on_planned);

}  // namespace galley::cook
