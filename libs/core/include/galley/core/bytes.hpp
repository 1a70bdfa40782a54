#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace galley {

using Bytes = std::vector<std::byte>;

/// Immutable bytes that keep their owner alive: a buffer, a mapped file, or a part of either. Cheap to copy.
class SharedBytes {
public:
    SharedBytes() = default;
    SharedBytes(std::shared_ptr<const void> owner, std::span<const std::byte> view)
        : owner_(std::move(owner)), view_(view) {}
    explicit SharedBytes(Bytes bytes);

    /// The range must lie inside these bytes.
    [[nodiscard]] SharedBytes slice(std::size_t offset, std::size_t count) const {
        return {owner_, view_.subspan(offset, count)};
    }

    [[nodiscard]] std::span<const std::byte> span() const { return view_; }
    [[nodiscard]] const std::byte* data() const { return view_.data(); }
    [[nodiscard]] std::size_t size() const { return view_.size(); }
    [[nodiscard]] bool empty() const { return view_.empty(); }

    // A contiguous range converts to std::span by itself.
    [[nodiscard]] const std::byte* begin() const { return view_.data(); }
    [[nodiscard]] const std::byte* end() const { return view_.data() + view_.size(); }

private:
    std::shared_ptr<const void> owner_;
    std::span<const std::byte> view_;
};

}  // namespace galley
