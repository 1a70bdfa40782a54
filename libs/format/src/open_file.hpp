// Reading parts of a file that stays open, for cooked folders and packs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "galley/core/file.hpp"
#include "galley/format/reading.hpp"
#include "page_pool.hpp"

namespace galley::format {

struct OpenFile {
    /// A string, because taking a std::filesystem::path apart costs a tenth of reading a small file.
    std::string path{};
    FileDescriptor descriptor{};
    /// When it was opened.
    std::uint64_t size = 0;

    /// Only a regular file.
    [[nodiscard]] static Result<OpenFile> open(std::string path);

    /// Both fail if the file ends sooner.
    [[nodiscard]] Result<> read(std::uint64_t offset, std::span<std::byte> out) const;
    [[nodiscard]] Result<SharedBytes> load(std::uint64_t offset, std::size_t count, PagePool& pool,
                                           FileAccess access = FileAccess::copy,
                                           const ForEach& for_each = one_by_one) const;

    /// Whether `path` still leads to this file.
    [[nodiscard]] bool is_current() const;
};

/// Runs every step through `for_each`, and gives the error of the first that failed.
[[nodiscard]] Result<> try_each(const ForEach& for_each, std::size_t count,
                                const std::function<Result<>(std::size_t)>& step);

}  // namespace galley::format
