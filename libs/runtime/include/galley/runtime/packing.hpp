// `galley pack` and `galley patch` as library calls.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "galley/format/pack.hpp"
#include "galley/runtime/source.hpp"

namespace galley::runtime {

struct PackingOptions {
    /// As in format::PackOptions.
    int level = 9;
    /// Zero means every core. The bytes do not depend on it.
    unsigned threads = 0;
};

/// Writes the assets with these names or ids, and exactly what they reach; with none, everything. Fails if one of them
/// is missing or damaged.
[[nodiscard]] Result<format::PackSummary> pack(Source& source, std::span<const std::string> assets,
                                               const std::filesystem::path& file, const PackingOptions& options = {});

struct PatchSummary {
    /// Its assets are those that are new or differ.
    format::PackSummary pack{};
    std::size_t removed = 0;
};

/// Writes the patch that, mounted over `older`, gives exactly `newer`. It stores no bytes that `older` has.
[[nodiscard]] Result<PatchSummary> patch(Source& older, Source& newer, const std::filesystem::path& file,
                                         const PackingOptions& options = {});

}  // namespace galley::runtime
