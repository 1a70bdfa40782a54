#include "galley/core/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#include "galley/core/codes.hpp"
#include "galley/core/staged_file.hpp"

namespace galley {
namespace fs = std::filesystem;
namespace {

struct OpenFile {
    FileDescriptor descriptor;
    std::size_t size = 0;
};

Result<OpenFile> open_regular_file(const fs::path& path) {
    // O_NONBLOCK: opening a named pipe would otherwise wait for its writer.
    FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    if (!file || ::fstat(file.get(), &status) != 0) return read_failure(path, errno);
    if (!S_ISREG(status.st_mode)) {
        return fail(codes::file_unreadable, "cannot read {}: it is {}", path.string(),
                    S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    }
    return OpenFile{.descriptor = std::move(file), .size = static_cast<std::size_t>(status.st_size)};
}

/// Taking small pages from the system costs ten times as much. Where huge ones are turned off, this does nothing.
void prefer_huge_pages(void* buffer, std::size_t size) {
    constexpr std::size_t huge_page = std::size_t{2} << 20U;
    if (std::align(huge_page, huge_page, buffer, size)) ::madvise(buffer, size - size % huge_page, MADV_HUGEPAGE);
}

fs::path folder_of(const fs::path& path) {
    return path.has_parent_path() ? path.parent_path() : ".";
}

/// A user's file stays as private as it was, and a device such as /dev/null stays a device.
Result<> take_over_from(const fs::path& path, const FileDescriptor& file) {
    struct stat old{};
    if (::stat(path.c_str(), &old) != 0) return {};
    if (S_ISDIR(old.st_mode)) return write_failure(path, EISDIR);
    if (!S_ISREG(old.st_mode)) {
        return fail(codes::file_unwritable, "cannot write {}: it is not a regular file", path.string());
    }
    // Some file systems have no permissions to set.
    ::fchmod(file.get(), old.st_mode & ACCESSPERMS);
    return {};
}

Result<> fill_and_rename(const FileDescriptor& file, const fs::path& staged, const fs::path& path,
                         const std::function<Result<>(const FileDescriptor&)>& fill, Durability durability) {
    const bool flush = durability == Durability::flushed;
    if (flush) GALLEY_TRY(take_over_from(path, file));
    GALLEY_TRY(fill(file));
    if (flush && ::fsync(file.get()) != 0) return write_failure(path, errno);
    if (::rename(staged.c_str(), path.c_str()) != 0) return write_failure(path, errno);
    if (flush) {
        // The new name is on the disk only once its folder is. The file is in place whatever this call says.
        const FileDescriptor folder(::open(folder_of(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        ::fsync(folder.get());
    }
    return {};
}

}  // namespace

SharedBytes::SharedBytes(Bytes bytes) {
    auto owner = std::make_shared<const Bytes>(std::move(bytes));
    view_ = *owner;
    owner_ = std::move(owner);
}

FileDescriptor::~FileDescriptor() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

std::unexpected<Error> read_failure(const fs::path& path, int error_number) {
    const bool missing = error_number == ENOENT || error_number == ENOTDIR;
    return fail(missing ? codes::file_not_found : codes::file_unreadable, "cannot read {}: {}", path.string(),
                std::generic_category().message(error_number));
}

std::unexpected<Error> write_failure(const fs::path& path, int error_number) {
    return fail(codes::file_unwritable, "cannot write {}: {}", path.string(),
                std::generic_category().message(error_number));
}

Result<SharedBytes> read_file(const fs::path& path) {
    GALLEY_TRY_ASSIGN(const OpenFile file, open_regular_file(path));
    const std::shared_ptr<std::byte> buffer(static_cast<std::byte*>(::operator new(file.size, std::nothrow)),
                                            [](std::byte* bytes) { ::operator delete(bytes); });
    if (!buffer) return read_failure(path, ENOMEM);
    prefer_huge_pages(buffer.get(), file.size);
    std::size_t filled = 0;
    while (filled < file.size) {
        const ssize_t count = ::read(file.descriptor.get(), buffer.get() + filled, file.size - filled);
        if (count == 0) break;
        if (count < 0 && errno != EINTR) return read_failure(path, errno);
        if (count > 0) filled += static_cast<std::size_t>(count);
    }
    return SharedBytes(buffer, {buffer.get(), filled});
}

Result<SharedBytes> map_file(const fs::path& path) {
    GALLEY_TRY_ASSIGN(const OpenFile file, open_regular_file(path));
    if (file.size == 0) return SharedBytes();
    void* const address = ::mmap(nullptr, file.size, PROT_READ, MAP_PRIVATE, file.descriptor.get(), 0);
    if (address == MAP_FAILED) return read_failure(path, errno);
    std::shared_ptr<void> mapping(address, [size = file.size](void* mapped) { ::munmap(mapped, size); });
    return SharedBytes(std::move(mapping), {static_cast<const std::byte*>(address), file.size});
}

Result<> write_all(const FileDescriptor& file, std::span<const std::byte> bytes, const fs::path& path) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(file.get(), bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) return write_failure(path, errno);
        if (count > 0) bytes = bytes.subspan(static_cast<std::size_t>(count));
    }
    return {};
}

Result<> write_file(const fs::path& path, std::span<const std::byte> bytes, const WriteOptions& options) {
    return write_staged_file(path, [&](const FileDescriptor& file) { return write_all(file, bytes, path); }, options);
}

Result<> write_staged_file(const fs::path& path, const std::function<Result<>(const FileDescriptor&)>& fill,
                           const WriteOptions& options) {
    std::uint64_t unique = 0;
    if (::getrandom(&unique, sizeof unique, 0) < 0) return write_failure(path, errno);
    const fs::path staged = (options.staging_folder.empty() ? folder_of(path) : options.staging_folder) /
                            formatted(".galley-{:016x}.tmp", unique);
    const FileDescriptor file(::open(staged.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file) return write_failure(path, errno);
    Result<> written = fill_and_rename(file, staged, path, fill, options.durability);
    if (!written) ::unlink(staged.c_str());
    return written;
}

bool is_staging_name(std::string_view name) {
    return name.starts_with(".galley-") && name.ends_with(".tmp");
}

bool is_inside(const fs::path& path, const fs::path& folder) {
    return !folder.empty() && std::ranges::mismatch(folder, path).in1 == folder.end();
}

fs::path beside_program(const fs::path& name) {
    std::error_code error;
    return fs::read_symlink("/proc/self/exe", error).replace_filename(name);
}

Result<> create_folders(const fs::path& path) {
    std::error_code error;
    fs::create_directories(path, error);
    if (error) return write_failure(path, error.value());
    return {};
}

}  // namespace galley
