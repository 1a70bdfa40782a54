// Reading parts of a file that stays open, for the manifest and the pack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "galley/core/file.hpp"

namespace galley::format {

/// Memory to fill and then share. It is aligned to 16, and starts uninitialised.
class Buffer {
public:
    /// Throws std::bad_alloc.
    explicit Buffer(std::size_t size);

    [[nodiscard]] std::span<std::byte> span() const { return {bytes_.get(), size_}; }
    [[nodiscard]] SharedBytes share() const { return {bytes_, span()}; }

private:
    std::shared_ptr<std::byte> bytes_;
    std::size_t size_;
};

struct OpenFile {
    std::filesystem::path path{};
    FileDescriptor descriptor{};
    /// When it was opened.
    std::uint64_t size = 0;

    /// Only a regular file.
    [[nodiscard]] static Result<OpenFile> open(const std::filesystem::path& path);

    /// Both fail if the file ends sooner.
    [[nodiscard]] Result<> read(std::uint64_t offset, std::span<std::byte> out) const;
    [[nodiscard]] Result<SharedBytes> map(std::uint64_t offset, std::size_t count) const;

    /// Whether `path` still leads to this file.
    [[nodiscard]] bool is_current() const;
};

}  // namespace galley::format
