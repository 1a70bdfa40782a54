// The manifest says which assets there are, and which bytes each of them is today.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "galley/core/asset_id.hpp"
#include "galley/core/bytes.hpp"
#include "galley/core/error.hpp"
#include "galley/core/hash.hpp"
#include "galley/format/asset_kind.hpp"

namespace galley::format {

namespace fb {
struct Manifest;
}

/// Owns nothing: it points into a Manifest, or into whatever the writer's caller keeps.
struct ManifestEntry {
    AssetId id{};
    AssetKind kind = AssetKind::raw;
    std::string_view name{};
    /// Of the cooked bytes.
    Hash hash{};
    std::uint64_t size = 0;
    /// The assets that the cooked bytes refer to. A Manifest gives them sorted, each once. They need not exist.
    std::span<const AssetId> dependencies{};
};

/// The same bytes for the same entries in any order. Names are stored in normal form C. Fails with format_invalid,
/// naming the assets, if an id is zero, a name is empty, or two entries share either.
[[nodiscard]] Result<Bytes> write_manifest(std::span<const ManifestEntry> entries);

/// A checked manifest, read in place. Cheap to copy, and safe to use from any number of threads.
class Manifest {
public:
    /// Checks the framing, the checksum and every entry. cooked_folder.hpp opens the manifest of a folder.
    [[nodiscard]] static Result<Manifest> open(SharedBytes bytes);

    /// write_manifest, then open.
    [[nodiscard]] static Result<Manifest> create(std::span<const ManifestEntry> entries);

    [[nodiscard]] std::size_t size() const { return size_; }

    /// Entries are sorted by id. `index` must be below size().
    [[nodiscard]] ManifestEntry operator[](std::size_t index) const;
    [[nodiscard]] std::vector<ManifestEntry> entries() const;

    [[nodiscard]] std::optional<std::size_t> index_of(AssetId id) const;
    [[nodiscard]] std::optional<ManifestEntry> find(AssetId id) const;

    /// `name` may be in any Unicode normal form. Letter case matters.
    [[nodiscard]] std::optional<ManifestEntry> find(std::string_view name) const;

    /// Equal for manifests with the same entries.
    [[nodiscard]] const Hash& checksum() const { return checksum_; }

    /// The whole file.
    [[nodiscard]] const SharedBytes& bytes() const { return bytes_; }

private:
    Manifest(SharedBytes bytes, const fb::Manifest& root, const Hash& checksum);
    [[nodiscard]] std::optional<ManifestEntry> find_exactly(std::string_view name) const;

    SharedBytes bytes_;
    const fb::Manifest* root_;
    std::size_t size_;
    Hash checksum_;
};

}  // namespace galley::format
