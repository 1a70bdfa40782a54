// Whole-file reads and writes, whose errors name the file and the system's reason.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <utility>

#include "galley/core/bytes.hpp"
#include "galley/core/error.hpp"

namespace galley {

/// Owns a POSIX file descriptor.
class FileDescriptor {
public:
    FileDescriptor() = default;
    /// Takes what `open` returned: a negative value holds nothing.
    explicit FileDescriptor(int descriptor) : descriptor_(descriptor) {}
    FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
    FileDescriptor& operator=(FileDescriptor&& other) noexcept {
        std::swap(descriptor_, other.descriptor_);
        return *this;
    }
    ~FileDescriptor();

    [[nodiscard]] int get() const { return descriptor_; }
    explicit operator bool() const { return descriptor_ >= 0; }

private:
    int descriptor_ = -1;
};

/// The error for a failed read or write of `path`, from the `errno` that the system call left.
[[nodiscard]] std::unexpected<Error> read_failure(const std::filesystem::path& path, int error_number);
[[nodiscard]] std::unexpected<Error> write_failure(const std::filesystem::path& path, int error_number);

/// A copy of a regular file in memory, aligned to 16 bytes. Safe while another program changes the file.
[[nodiscard]] Result<SharedBytes> read_file(const std::filesystem::path& path);

/// A regular file mapped into memory. Only for files that are replaced and never rewritten, such as cooked ones:
/// reading a part that has since been cut off raises SIGBUS.
[[nodiscard]] Result<SharedBytes> map_file(const std::filesystem::path& path);

/// Writes all of `bytes` at the descriptor's position. `path` is for the error.
[[nodiscard]] Result<> write_all(const FileDescriptor& file, std::span<const std::byte> bytes,
                                 const std::filesystem::path& path);

enum class Durability : std::uint8_t {
    /// On the disk when the call returns. For what a user cannot make again.
    flushed,
    /// Survives the death of the process, but perhaps not of the machine.
    cached,
};

struct WriteOptions {
    Durability durability = Durability::flushed;
    /// Where the file grows until it is whole; on the target's file system. Empty means beside the target.
    std::filesystem::path staging_folder{};
};

/// Replaces a file in one step: a reader sees the old bytes or the new, and a failure leaves the old.
[[nodiscard]] Result<> write_file(const std::filesystem::path& path, std::span<const std::byte> bytes,
                                  const WriteOptions& options = {});

/// Whether a file name is one that write_file gives a file until it is whole. A killed process may leave one behind.
[[nodiscard]] bool is_staging_name(std::string_view name);

/// Whether `path` is `folder` or lies under it, by their spelling alone. Nothing is inside an empty path.
[[nodiscard]] bool is_inside(const std::filesystem::path& path, const std::filesystem::path& folder);

/// The path of a file of that name in the running program's folder.
[[nodiscard]] std::filesystem::path beside_program(const std::filesystem::path& name);

/// Creates a folder and its parents, if they do not exist.
[[nodiscard]] Result<> create_folders(const std::filesystem::path& path);

}  // namespace galley
