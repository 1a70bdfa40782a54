// Thirty prefabs that each hold the next twice would have a billion entities, and a thousand instances of one long list
// would take gigabytes. Measuring them from the files refuses that at once, where building them would first fill
// memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "galley/runtime/server.hpp"

namespace galley::scene::detail {

inline constexpr std::size_t max_prefab_depth = 32;

/// Of one instance of a model or prefab.
struct PrefabSize {
    /// At most as many as it has.
    std::uint64_t entities = 0;
    /// About the memory of its names and components.
    std::uint64_t bytes = 0;
    /// False if prefabs in it form a cycle or nest too deeply, which building them reports.
    bool is_whole = true;
};

/// Fails with codes::too_large past max_instance_bytes.
[[nodiscard]] Result<> check_instance_bytes(std::uint64_t bytes);

/// It holds what it has measured, so that a build that follows reads nothing twice.
class PrefabSizes {
public:
    explicit PrefabSizes(runtime::Server& server) : server_(server) {}

    /// Waits for all that is inside. `depth` is the number of prefabs around the source.
    [[nodiscard]] PrefabSize of(const runtime::AnyHandle& source, std::size_t depth = 0);

    /// Of building all that has been measured: each source, however deep inside another, is built once.
    [[nodiscard]] std::uint64_t bytes_to_build() const { return bytes_to_build_; }

    /// All that has been measured.
    [[nodiscard]] std::vector<runtime::AnyHandle> sources() const;

private:
    [[nodiscard]] PrefabSize measure(const runtime::AnyHandle& source, std::size_t depth);
    [[nodiscard]] PrefabSize measure(const format::Scene& file, std::size_t depth);

    struct Measured {
        runtime::AnyHandle handle;
        PrefabSize size{.is_whole = false};
    };

    runtime::Server& server_;
    std::map<runtime::AnyWeakHandle, Measured> measured_;
    std::uint64_t bytes_to_build_ = 0;
};

}  // namespace galley::scene::detail
