// What stands in the galley. Each prop rests on its origin and faces +Z, unless it hangs from it.
#pragma once

#include "model.hpp"

namespace galley::example {

[[nodiscard]] Prop barrel();
[[nodiscard]] Prop crate();
[[nodiscard]] Prop sack();
[[nodiscard]] Prop table();
[[nodiscard]] Prop pot();
[[nodiscard]] Prop stew();
[[nodiscard]] Prop hanging_pan();
[[nodiscard]] Prop porthole();
[[nodiscard]] Prop bottle();
[[nodiscard]] Prop jar();
[[nodiscard]] Prop orange();
[[nodiscard]] Prop cheese();
[[nodiscard]] Prop loaf();

// These carry lights.
void add_lantern(Model& model, const Pose& pose, float chain_m);
void add_stove(Model& model, const Pose& pose);
void add_brazier(Model& model, const Pose& pose);

/// The ship's cook: skinned, with the clip "Stir". His ladle is over the point (-0.1, 0.62) in X and Z.
void add_cook(Model& model, const Pose& pose);

}  // namespace galley::example
