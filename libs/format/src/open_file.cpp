#include "open_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <new>

#include "galley/core/codes.hpp"

namespace galley::format {
namespace {

/// Faulting in small pages would take longer than reading or decompressing what goes into them.
void* allocate(std::size_t size) {
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    if (size < huge_page) return std::malloc(size + 1);
    void* bytes = nullptr;
    if (::posix_memalign(&bytes, huge_page, size) != 0) return nullptr;
    ::madvise(bytes, size - size % huge_page, MADV_HUGEPAGE);
    return bytes;
}

std::unexpected<Error> ended_early(const std::filesystem::path& path) {
    return fail(codes::file_unreadable, "cannot read {}: it has been cut short since it was opened", path.string());
}

}  // namespace

Buffer::Buffer(std::size_t size) : bytes_(static_cast<std::byte*>(allocate(size)), std::free), size_(size) {
    if (!bytes_) throw std::bad_alloc();
}

Result<OpenFile> OpenFile::open(const std::filesystem::path& path) {
    // O_NONBLOCK: opening a named pipe would otherwise wait for its writer.
    FileDescriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    if (!descriptor || ::fstat(descriptor.get(), &status) != 0) return read_failure(path, errno);
    if (!S_ISREG(status.st_mode)) {
        return fail(codes::file_unreadable, "cannot read {}: it is not a regular file", path.string());
    }
    return OpenFile{
        .path = path, .descriptor = std::move(descriptor), .size = static_cast<std::uint64_t>(status.st_size)};
}

Result<> OpenFile::read(std::uint64_t offset, std::span<std::byte> out) const {
    for (std::size_t filled = 0; filled < out.size();) {
        const ssize_t count =
            ::pread(descriptor.get(), &out[filled], out.size() - filled, static_cast<off_t>(offset + filled));
        if (count < 0 && errno != EINTR) return read_failure(path, errno);
        if (count == 0) return ended_early(path);
        if (count > 0) filled += static_cast<std::size_t>(count);
    }
    return {};
}

Result<SharedBytes> OpenFile::map(std::uint64_t offset, std::size_t count) const {
    struct stat status{};
    if (::fstat(descriptor.get(), &status) != 0) return read_failure(path, errno);
    if (std::cmp_less(status.st_size, offset + count)) return ended_early(path);
    const std::size_t lead = offset % static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    void* const address = ::mmap(nullptr, lead + count, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor.get(),
                                 static_cast<off_t>(offset - lead));
    if (address == MAP_FAILED) return read_failure(path, errno);
    std::shared_ptr<void> mapping(address, [length = lead + count](void* mapped) { ::munmap(mapped, length); });
    return SharedBytes(std::move(mapping), {static_cast<const std::byte*>(address) + lead, count});
}

bool OpenFile::is_current() const {
    struct stat opened{};
    struct stat current{};
    return ::fstat(descriptor.get(), &opened) == 0 && ::stat(path.c_str(), &current) == 0 &&
           current.st_dev == opened.st_dev && current.st_ino == opened.st_ino;
}

}  // namespace galley::format
