// Buffers, which shaders reach by address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>

#include "galley/gpu/device.hpp"

namespace galley::gpu {

enum class Memory : std::uint8_t {
    device,
    /// Mapped, for the CPU to write in order.
    upload,
    /// Mapped, for the CPU to read.
    readback,
};

/// Usable as storage, indices, indirect commands and either end of a copy. It may be destroyed while the GPU uses it.
class Buffer {
public:
    Buffer() = default;
    Buffer(Buffer&& other) noexcept { *this = std::move(other); }
    Buffer& operator=(Buffer&& other) noexcept;
    ~Buffer();

    [[nodiscard]] static Result<Buffer> create(Device& device, VkDeviceSize size, Memory memory = Memory::device);
    /// At the start of memory that the caller owns, and may share with other resources.
    [[nodiscard]] static Result<Buffer> create_in(Device& device, VkDeviceSize size, VmaAllocation_T* memory);
    [[nodiscard]] static Result<VkMemoryRequirements> requirements(Device& device, VkDeviceSize size);

    /// Copies bytes in, after all commands recorded so far. They must fit. Not for use inside a pass.
    [[nodiscard]] Result<> upload(std::span<const std::byte> bytes, VkDeviceSize offset = 0);
    /// The same for bytes that the caller writes into the span, before the next `submit`.
    [[nodiscard]] Result<std::span<std::byte>> write(std::size_t size, VkDeviceSize offset = 0);
    /// `upload` for parts of any size, one after the other. It may submit, so it is not for use while a frame is made.
    [[nodiscard]] Result<> load(std::initializer_list<std::span<const std::byte>> parts, VkDeviceSize offset);
    /// Grows to at least `size` bytes of device memory, keeping the contents and zeroing the rest. The handle and the
    /// address then change. Not for use inside a pass.
    [[nodiscard]] Result<> reserve(Device& device, VkDeviceSize size);
    /// `reserve` and `upload`.
    [[nodiscard]] Result<> assign(Device& device, std::span<const std::byte> bytes);

    [[nodiscard]] VkBuffer handle() const { return handle_; }
    [[nodiscard]] VkDeviceAddress address() const { return address_; }
    [[nodiscard]] VkDeviceSize size() const { return size_; }
    /// Empty for device memory.
    [[nodiscard]] std::span<std::byte> mapped() const { return {mapped_, mapped_ ? size_ : 0}; }

private:
    Buffer(Device& device, VkBuffer handle, VkDeviceSize size);

    Device* device_ = nullptr;
    VkBuffer handle_ = VK_NULL_HANDLE;
    VmaAllocation_T* memory_ = nullptr;
    VkDeviceAddress address_ = 0;
    VkDeviceSize size_ = 0;
    std::byte* mapped_ = nullptr;
};

/// One growing buffer of up to 4 GiB that hands out ranges, so that one draw call can reach them all.
class Arena {
public:
    struct Range {
        /// In bytes; a multiple of 16.
        std::uint32_t offset = 0;
        VmaVirtualAllocation_T* allocation = nullptr;
    };

    explicit Arena(Device& device) : device_(device) {}
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    ~Arena();

    /// May move the buffer: ranges keep their offsets and contents.
    [[nodiscard]] Result<Range> allocate(std::size_t size);
    /// Commands already recorded still see the range's contents. An empty Range is ignored.
    void free(const Range& range);

    [[nodiscard]] Buffer& buffer() { return buffer_; }
    [[nodiscard]] const Buffer& buffer() const { return buffer_; }

private:
    Device& device_;
    VmaVirtualBlock_T* ranges_ = nullptr;
    Buffer buffer_;
};

}  // namespace galley::gpu
