// What the readers of cooked folders and of packs share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace galley::format {

/// Calls `work` with each index below `count`, in any order and on any threads, and returns when all have.
using ForEach = std::function<void(std::size_t count, const std::function<void(std::size_t)>& work)>;

/// The ForEach that uses only its caller's thread.
void one_by_one(std::size_t count, const std::function<void(std::size_t)>& work);

/// How an uncompressed asset of 256 KiB or more comes into memory. All others are copied.
enum class FileAccess : std::uint8_t {
    /// What has been loaded is safe from whatever happens to its file.
    copy,
    /// The system can take the memory back, and read the file again when the bytes are next used. Only for files that
    /// nothing rewrites in place, as `cp` does: the asset's bytes would change, or reading them would raise SIGBUS.
    map,
};

}  // namespace galley::format
