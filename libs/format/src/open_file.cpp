#include "open_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "galley/core/codes.hpp"

namespace galley::format {
namespace {

/// What one thread reads of a large asset at a time.
constexpr std::size_t piece_size = 4 << 20;

std::unexpected<Error> ended_early(const std::string& path) {
    return fail(codes::file_unreadable, "cannot read {}: it has been cut short since it was opened", path);
}

Result<SharedBytes> map(const OpenFile& file, std::uint64_t offset, std::size_t count) {
    struct stat status{};
    if (::fstat(file.descriptor.get(), &status) != 0) return read_failure(file.path, errno);
    if (std::cmp_less(status.st_size, offset + count)) return ended_early(file.path);
    const std::size_t lead = offset % static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    void* const address = ::mmap(nullptr, lead + count, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file.descriptor.get(),
                                 static_cast<off_t>(offset - lead));
    if (address == MAP_FAILED) return read_failure(file.path, errno);
    std::shared_ptr<void> mapping(address, [length = lead + count](void* mapped) { ::munmap(mapped, length); });
    return SharedBytes(std::move(mapping), {static_cast<const std::byte*>(address) + lead, count});
}

}  // namespace

void one_by_one(std::size_t count, const std::function<void(std::size_t)>& work) {
    for (std::size_t index = 0; index < count; ++index) work(index);
}

Result<> try_each(const ForEach& for_each, std::size_t count, const std::function<Result<>(std::size_t)>& step) {
    if (count == 1) return step(0);
    std::vector<Result<>> results(count);
    for_each(count, [&](std::size_t index) { results[index] = step(index); });
    for (const Result<>& result : results) GALLEY_TRY(result);
    return {};
}

Result<OpenFile> OpenFile::open(std::string path) {
    // O_NONBLOCK: opening a named pipe would otherwise wait for its writer.
    FileDescriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    if (!descriptor || ::fstat(descriptor.get(), &status) != 0) return read_failure(path, errno);
    if (!S_ISREG(status.st_mode)) {
        return fail(codes::file_unreadable, "cannot read {}: it is not a regular file", path);
    }
    return OpenFile{.path = std::move(path),
                    .descriptor = std::move(descriptor),
                    .size = static_cast<std::uint64_t>(status.st_size)};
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

Result<SharedBytes> OpenFile::load(std::uint64_t offset, std::size_t count, PagePool& pool, FileAccess access,
                                   const ForEach& for_each) const {
    if (access == FileAccess::map && count >= smallest_paged) return map(*this, offset, count);
    const Buffer buffer = pool.allocate(count);
    const auto read_piece = [&](std::size_t piece) {
        const std::size_t start = piece * piece_size;
        return read(offset + start, buffer.bytes.subspan(start, std::min(piece_size, count - start)));
    };
    GALLEY_TRY(try_each(for_each, (count + piece_size - 1) / piece_size, std::cref(read_piece)));
    return buffer.share();
}

bool OpenFile::is_current() const {
    struct stat opened{};
    struct stat current{};
    return ::fstat(descriptor.get(), &opened) == 0 && ::stat(path.c_str(), &current) == 0 &&
           current.st_dev == opened.st_dev && current.st_ino == opened.st_ino;
}

}  // namespace galley::format
