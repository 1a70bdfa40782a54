// A pack is a manifest and all its files in one, to ship. A patch is a pack with only what differs from another.
// docs/formats.md describes the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "galley/core/bytes.hpp"
#include "galley/core/error.hpp"
#include "galley/format/manifest.hpp"
#include "galley/format/patch.hpp"
#include "galley/format/reading.hpp"

namespace galley::format {

/// Each is checked before the memory is taken. Past one, the error is format_too_large.
struct PackLimits {
    /// The manifest, and a patch's lists: about 100 bytes an asset.
    std::uint64_t index_bytes = std::uint64_t{1} << 30;
    /// One asset, once decoded.
    std::uint64_t asset_bytes = std::uint64_t{2} << 30;
};

/// An open pack. Cheap to copy, and safe to use from any number of threads. It keeps reading the file that it opened,
/// even after another is renamed over it.
class Pack {
public:
    /// Reads and checks the header and the manifest, and nothing of the assets.
    [[nodiscard]] static Result<Pack> open(const std::filesystem::path& path, const PackLimits& limits = {},
                                           FileAccess access = FileAccess::copy);
    /// The same for bytes in memory, aligned to 16.
    [[nodiscard]] static Result<Pack> open(SharedBytes bytes, const PackLimits& limits = {});

    /// In a patch, only the entries that are new or differ.
    [[nodiscard]] const Manifest& manifest() const;
    [[nodiscard]] const std::optional<Patch>& patch() const;

    /// The cooked bytes of one of the manifest's assets; the caller checks their hash. A large one is read and
    /// decoded through `for_each`.
    [[nodiscard]] Result<SharedBytes> read(AssetId id, const ForEach& for_each = one_by_one) const;

    /// Reads the whole file, and checks each section against its checksum.
    [[nodiscard]] Result<> check() const;

private:
    struct State;
    explicit Pack(std::shared_ptr<const State> state) : state_(std::move(state)) {}

    std::shared_ptr<const State> state_;
};

struct PackContents {
    std::span<const ManifestEntry> entries{};
    /// Gives an entry's cooked bytes. It is called through `for_each`, once for each different hash.
    std::function<Result<SharedBytes>(const ManifestEntry&)> read{};
    /// Makes it a patch. The entries that it reuses from its base are not read.
    std::optional<Patch> patch{};
};

struct PackOptions {
    /// zstd's, from 1 to 19. Zero stores every asset raw, so that it can be mapped.
    int level = 9;
    ForEach for_each = one_by_one;
};

struct PackSummary {
    std::size_t assets = 0;
    /// Of what is stored, before compression.
    std::uint64_t cooked_bytes = 0;
    std::uint64_t file_bytes = 0;
};

/// Replaces the file in one step. Its bytes depend on the contents, the level and the releases of zstd and
/// meshoptimizer, and on neither the order of the entries nor the threads. Fails rather than replace a file that is no
/// pack. Holds about 128 MiB at a time, or twice the largest asset.
[[nodiscard]] Result<PackSummary> write_pack(const std::filesystem::path& path, const PackContents& contents,
                                             const PackOptions& options = {});

}  // namespace galley::format
