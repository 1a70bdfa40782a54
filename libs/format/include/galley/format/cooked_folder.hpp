// A cooked folder is a manifest, and immutable files named by their hashes. A cook publishes by replacing the manifest
// in one step, and keeps the files of every older manifest that a reader still has locked.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "galley/core/error.hpp"
#include "galley/core/hash.hpp"
#include "galley/format/asset_kind.hpp"
#include "galley/format/manifest.hpp"
#include "galley/format/reading.hpp"

namespace galley::format {

class PagePool;

inline constexpr std::string_view manifest_file_name = "manifest.gman";

/// Where an asset's bytes are, relative to the folder: `data/3f/3f09...c2.ktx2`.
[[nodiscard]] std::string cooked_file(AssetKind kind, const Hash& hash);

/// The manifest that the folder has now. It and its copies hold a shared `flock` on that file, so no cook deletes what
/// it lists. On a file system without locks it opens all the same. Fails with file_not_found if there is none.
[[nodiscard]] Result<Manifest> open_manifest(const std::filesystem::path& folder);

/// Reads the files that a folder's manifests list. Any number of threads may use one.
class CookedFiles {
public:
    explicit CookedFiles(const std::filesystem::path& folder, FileAccess access = FileAccess::copy);

    [[nodiscard]] std::string path_of(const ManifestEntry& entry) const;

    /// The caller checks size and hash. Of a file that is longer than its entry says, one byte too many is read. A
    /// large one is read through `for_each`.
    [[nodiscard]] Result<SharedBytes> read(const ManifestEntry& entry, const ForEach& for_each = one_by_one) const;

private:
    /// Ends in a slash, unless it is empty.
    std::string folder_;
    FileAccess access_;
    std::shared_ptr<PagePool> pool_;
};

}  // namespace galley::format
