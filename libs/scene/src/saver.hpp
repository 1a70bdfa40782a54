// From entities to a file.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "asset_store.hpp"
#include "galley/scene/scene.hpp"

namespace galley::scene::detail {

/// A file, and the handle of each of its assets. With those it can be loaded again in this process, whatever they are.
struct Saved {
    format::Scene file;
    std::vector<AnyHandle> assets;
    /// Why another process could not.
    std::optional<Error> unsavable{};
};

/// `entities` has parents first. One whose parent is not among them becomes a root. `listed` goes into the assets
/// block beside what they refer to.
[[nodiscard]] Result<Saved> save_entities(const Scene& scene, std::span<const Entity> entities,
                                          std::span<const AnyHandle> listed);

}  // namespace galley::scene::detail
