// The difference between two manifests.
#pragma once

#include <vector>

#include "galley/format/manifest.hpp"

namespace galley::format {

/// An entry whose bytes the base has already, under this id or another: a renamed or copied asset.
struct ReusedAsset {
    AssetId id{};
    AssetId base_id{};

    friend bool operator==(const ReusedAsset&, const ReusedAsset&) = default;
};

/// What a patch holds besides its entries. Both lists are sorted by id.
struct Patch {
    /// The checksums of the manifest that it applies to, and of the one that it makes.
    Hash base{};
    Hash result{};
    std::vector<AssetId> removed{};
    std::vector<ReusedAsset> reused{};

    /// The base's asset that has the bytes of this entry; zero if the patch has them itself.
    [[nodiscard]] AssetId reused_from(AssetId id) const;

    friend bool operator==(const Patch&, const Patch&) = default;
};

struct Difference {
    /// Those of the newer manifest that are new or differ in any way. They point into it.
    std::vector<ManifestEntry> entries{};
    Patch patch{};
};

[[nodiscard]] Difference difference(const Manifest& older, const Manifest& newer);

/// The newer manifest again, exactly. Fails with format_wrong_base unless `base` is the one that the patch was made
/// from.
[[nodiscard]] Result<Manifest> apply_patch(const Manifest& base, const Manifest& entries, const Patch& patch);

}  // namespace galley::format
