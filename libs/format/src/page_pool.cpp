#include "page_pool.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <utility>

namespace galley::format {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
/// Only addresses, until they are written to.
constexpr std::size_t smallest_mapping = 16 * huge_page;
constexpr std::size_t most_spare_bytes = std::size_t{16} << 20;

std::size_t rounded_up(std::size_t size, std::size_t step) {
    return (size + step - 1) / step * step;
}

void unmap(std::span<std::byte> pages) {
    if (!pages.empty()) ::munmap(pages.data(), pages.size());
}

}  // namespace

PagePool::PagePool() {
    spare_.reserve(most_spare_bytes / smallest_paged);
}

PagePool::~PagePool() {
    unmap(fresh_);
    std::ranges::for_each(spare_, unmap);
}

Buffer PagePool::allocate(std::size_t size) {
    if (size < smallest_paged) {
        const std::shared_ptr<void> small(::operator new(size), [](void* bytes) { ::operator delete(bytes); });
        return {.owner = small, .bytes = {static_cast<std::byte*>(small.get()), size}};
    }
    if (size > PTRDIFF_MAX) throw std::bad_alloc();
    const std::size_t whole = rounded_up(size, static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)));
    Pages pages = take_spare(whole);
    if (pages.empty()) pages = take_fresh(whole);
    const auto give_back = [pages, weak = weak_from_this()](const void* /*start*/) {
        const std::shared_ptr<PagePool> pool = weak.lock();
        pool ? pool->keep(pages) : unmap(pages);
    };
    return {.owner = {pages.data(), give_back}, .bytes = pages.first(size)};
}

/// The smallest that is large enough, cut to size; or none.
PagePool::Pages PagePool::take_spare(std::size_t size) {
    const std::scoped_lock lock(mutex_);
    // What is too small wraps round to the greatest excess.
    const auto best = std::ranges::min_element(spare_, {}, [size](Pages pages) { return pages.size() - size; });
    if (best == spare_.end() || best->size() < size) return {};
    const Pages pages = *best;
    spare_.erase(best);
    spare_bytes_ -= pages.size();
    unmap(pages.subspan(size));
    return pages.first(size);
}

/// Buffers lie end to end, so that those smaller than a huge page share one. Each is still unmapped by itself.
PagePool::Pages PagePool::take_fresh(std::size_t size) {
    const std::scoped_lock lock(mutex_);
    if (size > fresh_.size()) {
        const std::size_t mapped = rounded_up(std::max(size, smallest_mapping), huge_page);
        void* const start = ::mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (start == MAP_FAILED) throw std::bad_alloc();
        // Where huge pages are turned off, small ones serve.
        ::madvise(start, mapped, MADV_HUGEPAGE);
        unmap(std::exchange(fresh_, {static_cast<std::byte*>(start), mapped}));
    }
    return std::exchange(fresh_, fresh_.subspan(size)).first(size);
}

void PagePool::keep(Pages freed) noexcept {
    if (freed.size() > most_spare_bytes) {
        unmap(freed);
        return;
    }
    const std::scoped_lock lock(mutex_);
    for (spare_bytes_ += freed.size(); spare_bytes_ > most_spare_bytes; spare_.erase(spare_.begin())) {
        spare_bytes_ -= spare_.front().size();
        unmap(spare_.front());
    }
    spare_.push_back(freed);
}

}  // namespace galley::format
