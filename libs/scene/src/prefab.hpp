// A model, prefab or scene as entities, made once. Its instances are copies of it, and their overrides are how they
// differ from it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "asset_store.hpp"
#include "galley/scene/scene.hpp"

namespace galley::scene::detail {

struct Prefab {
    /// One entity, nested instances' members included. Parents come first.
    struct Part {
        Entity entity = entt::null;
        std::uint32_t parent = no_index;
        /// What overrides call it: in a model the names from the root down, in a prefab its address.
        std::string path{};
        std::uint64_t path_hash = 0;
    };
    /// An asset that it was made from, and the bytes that it had then; none if it had failed.
    struct Source {
        AnyHandle handle;
        SharedBytes bytes;
    };

    explicit Prefab(Library& library) : scene(library) {}

    /// Whether a source has been reloaded, or has recovered.
    [[nodiscard]] bool is_stale() const;

    /// The index of the part with this path, or `no_index`. A deep node's may be spelled out in full.
    [[nodiscard]] std::uint32_t find(std::string_view path) const;

    /// What stands for one of this prefab's entities in an instance; null for any other.
    [[nodiscard]] Entity counterpart(Entity entity, const Instance& instance) const;

    Scene scene;
    std::vector<Part> parts;
    /// By Part::path_hash.
    format::HashIndex<std::uint32_t, no_index> by_path;
    /// By the number of the part's entity.
    std::vector<std::uint32_t> part_indices;
    /// For a model: its nodes are the first parts, in their order.
    std::shared_ptr<const animation::Rig> rig;

    /// What an instance counts towards max_instance_bytes.
    std::uint64_t bytes = 0;

    std::vector<Source> sources;
    Diagnostics diagnostics;
    /// If there is one, there are no parts.
    std::optional<Error> error;
};

/// Waits for the source. The result is shared with every instance that there is, unless it has gone stale.
[[nodiscard]] std::shared_ptr<const Prefab> prefab_of(Library& library, const AnyHandle& source,
                                                      std::string_view variant, Refresh refresh);

}  // namespace galley::scene::detail
