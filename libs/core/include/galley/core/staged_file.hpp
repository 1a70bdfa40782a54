// write_file, for a file that is too large to hold in memory.
#pragma once

#include <functional>

#include "galley/core/file.hpp"

namespace galley {

/// Replaces a file in one step with what `fill` writes to an empty one. If that fails, the old file stays.
[[nodiscard]] Result<> write_staged_file(const std::filesystem::path& path,
                                         const std::function<Result<>(const FileDescriptor&)>& fill,
                                         const WriteOptions& options = {});

}  // namespace galley
