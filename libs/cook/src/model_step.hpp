// Brings a model's assets up to date.
#pragma once

#include <vector>

#include "kitchen.hpp"
#include "sources.hpp"

namespace galley::cook {

/// The jobs that a model needs: none, or those of the image files that changed, or one that imports it again and then
/// submits a job for each part that came out different.
[[nodiscard]] std::vector<Scheduler::Job> plan_model(Kitchen& kitchen, Source& model);

}  // namespace galley::cook
