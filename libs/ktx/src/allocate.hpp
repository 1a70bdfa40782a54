#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <new>

namespace galley::ktx {

/// Left uninitialised, so a file that lies about its size touches no more memory than it can fill. A large buffer asks
/// for huge pages: faulting in small ones is a tenth of the time to cook a texture, and more of that to transcode one.
inline std::shared_ptr<std::byte> allocate_bytes(std::size_t size) {
    constexpr std::size_t huge_page = 2 << 20;
    const std::align_val_t alignment{size >= huge_page ? huge_page : 16};
    std::shared_ptr<std::byte> buffer(static_cast<std::byte*>(::operator new(size, alignment)),
                                      [alignment](std::byte* bytes) { ::operator delete(bytes, alignment); });
    if (size >= huge_page) ::madvise(buffer.get(), size, MADV_HUGEPAGE);
    return buffer;
}

}  // namespace galley::ktx
