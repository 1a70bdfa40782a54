// Memory for what is read from files. Taking small pages from the system, a fault for each, takes several times as long
// as reading what goes into them. So large buffers are cut from huge pages, and the last few to be freed are used
// again.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "galley/core/bytes.hpp"

namespace galley::format {

/// From this size, bytes get pages of their own, or may be mapped. Below it malloc and a copy are faster, and a process
/// may have only some 65,000 mappings.
inline constexpr std::size_t smallest_paged = 256 << 10;

/// Memory to fill and then share. It is aligned to 16, and starts uninitialised.
struct Buffer {
    std::shared_ptr<const void> owner;
    std::span<std::byte> bytes;

    [[nodiscard]] SharedBytes share() const { return {owner, bytes}; }
};

/// Make one with std::make_shared. Any thread may use it, and its buffers may outlive it.
class PagePool : public std::enable_shared_from_this<PagePool> {
public:
    PagePool();
    PagePool(const PagePool&) = delete;
    PagePool& operator=(const PagePool&) = delete;
    ~PagePool();

    /// Throws std::bad_alloc.
    [[nodiscard]] Buffer allocate(std::size_t size);

private:
    using Pages = std::span<std::byte>;

    [[nodiscard]] Pages take_spare(std::size_t size);
    [[nodiscard]] Pages take_fresh(std::size_t size);
    void keep(Pages freed) noexcept;

    std::mutex mutex_;
    /// What is left of the last mapping.
    Pages fresh_;
    /// The longest freed first. It has room for all that it may hold, so that freeing cannot fail.
    std::vector<Pages> spare_;
    std::size_t spare_bytes_ = 0;
};

}  // namespace galley::format
