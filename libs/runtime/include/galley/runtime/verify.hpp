// Checks everything that a source holds, with the code that loads it in a game and with no GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "galley/core/diagnostics.hpp"
#include "galley/core/error.hpp"
#include "galley/runtime/source.hpp"

namespace galley::runtime {

struct VerifyReport {
    std::size_t assets = 0;
    /// Assets with equal bytes share a file, which is read once.
    std::size_t files = 0;
    std::uint64_t bytes = 0;
    /// One for each asset that would not load, sorted by name. `source` is the asset's name.
    Diagnostics failures{};
    /// Each asset that a scene names and the source lacks. The scene loads without it, and a game may make it in code.
    Diagnostics warnings{};
    /// A pack does not match its own checksums, whether or not an asset suffers.
    std::optional<Error> container_error{};

    [[nodiscard]] bool sound() const { return failures.empty() && !container_error; }
};

/// Reads every byte and follows every reference, on `threads` threads (zero: every core). Only models and materials
/// stay in memory meanwhile. Fails only if there is no readable manifest. Of a patch by itself, only the bytes
/// that it stores are checked: mount it over its base to follow references.
[[nodiscard]] Result<VerifyReport> verify(Source& source, unsigned threads = 0);

/// An entry's bytes, if they have its size and hash. An error does not name the asset: several may share the bytes.
[[nodiscard]] Result<SharedBytes> read_checked(const Snapshot& snapshot, const format::ManifestEntry& entry,
                                               const format::ForEach& for_each = format::one_by_one);

}  // namespace galley::runtime
