#include "galley/gpu/buffer.hpp"

#include <vk_mem_alloc.h>

#include <algorithm>
#include <utility>

#include "galley/gpu/codes.hpp"

namespace galley::gpu {
namespace {

constexpr VkDeviceSize alignment = 16;
constexpr VkDeviceSize arena_bytes = VkDeviceSize{1} << 32;

VkBufferCreateInfo buffer_info(VkDeviceSize size) {
    return {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
            .size = size,
            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                     VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                     VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
}

VmaAllocationCreateInfo allocation_info(Memory memory) {
    if (memory == Memory::device) return {.usage = VMA_MEMORY_USAGE_AUTO_PREFER_DEVICE};
    const VmaAllocationCreateFlags access = memory == Memory::upload
                                                ? VMA_ALLOCATION_CREATE_HOST_ACCESS_SEQUENTIAL_WRITE_BIT
                                                : VMA_ALLOCATION_CREATE_HOST_ACCESS_RANDOM_BIT;
    return {.flags = access | VMA_ALLOCATION_CREATE_MAPPED_BIT,
            .usage = VMA_MEMORY_USAGE_AUTO_PREFER_HOST,
            .requiredFlags = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT};
}

Result<> check_size(const Device& device, VkDeviceSize size) {
    if (size == 0) return fail(codes::unsupported, "a buffer cannot be empty");
    if (size <= device.info().largest_buffer_bytes) return {};
    return fail(codes::out_of_memory, "{} cannot make a buffer of {}; the largest is {}", device.info().name,
                byte_count(size), byte_count(device.info().largest_buffer_bytes));
}

}  // namespace

Buffer::Buffer(Device& device, VkBuffer handle, VkDeviceSize size) : device_(&device), handle_(handle), size_(size) {
    const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = handle};
    address_ = device.vk().vkGetBufferDeviceAddress(device.handle(), &info);
}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(handle_, other.handle_);
    std::swap(memory_, other.memory_);
    std::swap(address_, other.address_);
    std::swap(size_, other.size_);
    std::swap(mapped_, other.mapped_);
    return *this;
}

Buffer::~Buffer() {
    if (handle_) device_->retire({.buffer = handle_, .memory = memory_});
}

Result<Buffer> Buffer::create(Device& device, VkDeviceSize size, Memory memory) {
    GALLEY_TRY(device.status());
    GALLEY_TRY(check_size(device, size));
    const VkBufferCreateInfo info = buffer_info(size);
    const VmaAllocationCreateInfo wanted = allocation_info(memory);
    VkBuffer handle = VK_NULL_HANDLE;
    VmaAllocation allocation = nullptr;
    VmaAllocationInfo given{};
    GALLEY_TRY(
        check(vmaCreateBufferWithAlignment(device.allocator(), &info, &wanted, alignment, &handle, &allocation, &given),
              "create a buffer of " + byte_count(size)));
    Buffer buffer(device, handle, size);
    buffer.memory_ = allocation;
    if (memory != Memory::device) buffer.mapped_ = static_cast<std::byte*>(given.pMappedData);
    return buffer;
}

Result<Buffer> Buffer::create_in(Device& device, VkDeviceSize size, VmaAllocation memory) {
    const VkBufferCreateInfo info = buffer_info(size);
    VkBuffer handle = VK_NULL_HANDLE;
    GALLEY_TRY(check(vmaCreateAliasingBuffer(device.allocator(), memory, &info, &handle), "create a buffer"));
    return Buffer(device, handle, size);
}

Result<VkMemoryRequirements> Buffer::requirements(Device& device, VkDeviceSize size) {
    GALLEY_TRY(check_size(device, size));
    const VkBufferCreateInfo info = buffer_info(size);
    const VkDeviceBufferMemoryRequirements query{.sType = VK_STRUCTURE_TYPE_DEVICE_BUFFER_MEMORY_REQUIREMENTS,
                                                 .pCreateInfo = &info};
    VkMemoryRequirements2 answer{.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    device.vk().vkGetDeviceBufferMemoryRequirements(device.handle(), &query, &answer);
    answer.memoryRequirements.alignment = std::max(answer.memoryRequirements.alignment, alignment);
    return answer.memoryRequirements;
}

Result<std::span<std::byte>> Buffer::write(std::size_t size, VkDeviceSize offset) {
    if (size == 0) return {};
    if (size > size_ || offset > size_ - size) {
        return fail(codes::unsupported, "{} bytes at {} do not fit in a buffer of {}", size, offset, size_);
    }
    GALLEY_TRY_ASSIGN(const Staged staged, device_->stage(size));
    const VkBufferCopy region{.srcOffset = staged.offset, .dstOffset = offset, .size = size};
    device_->barrier();
    device_->vk().vkCmdCopyBuffer(device_->commands(), staged.buffer, handle_, 1, &region);
    return staged.bytes;
}

Result<> Buffer::upload(std::span<const std::byte> bytes, VkDeviceSize offset) {
    return write(bytes.size(), offset).transform([&](std::span<std::byte> to) { std::ranges::copy(bytes, to.data()); });
}

Result<> Buffer::load(std::initializer_list<std::span<const std::byte>> parts, VkDeviceSize offset) {
    VkDeviceSize end = offset;
    for (const std::span<const std::byte> part : parts) end += part.size();
    std::span<std::byte> room;
    for (std::span<const std::byte> part : parts) {
        while (!part.empty()) {
            if (room.empty()) {
                GALLEY_TRY(device_->limit_staging());
                GALLEY_TRY_ASSIGN(room, write(std::min(end - offset, staged_piece_bytes), offset));
                offset += room.size();
            }
            const std::size_t count = std::min(part.size(), room.size());
            std::ranges::copy(part.first(count), room.data());
            part = part.subspan(count);
            room = room.subspan(count);
        }
    }
    return {};
}

Result<> Buffer::reserve(Device& device, VkDeviceSize size) {
    if (handle_ && size <= size_) return {};
    const VkDeviceSize grown = std::min(size_ + size_ / 2, device.info().largest_buffer_bytes - alignment);
    const VkDeviceSize roomy = (std::max({size, grown, alignment}) + alignment - 1) & ~(alignment - 1);
    GALLEY_TRY_ASSIGN(Buffer larger, create(device, roomy));
    device.vk().vkCmdFillBuffer(device.commands(), larger.handle_, size_ - size_ % 4, VK_WHOLE_SIZE, 0);
    if (handle_) {
        const VkBufferCopy region{.size = size_};
        device.barrier();
        device.vk().vkCmdCopyBuffer(device.commands(), handle_, larger.handle_, 1, &region);
    }
    *this = std::move(larger);
    return {};
}

Result<> Buffer::assign(Device& device, std::span<const std::byte> bytes) {
    GALLEY_TRY(reserve(device, bytes.size()));
    return upload(bytes);
}

Arena::~Arena() {
    if (!ranges_) return;
    vmaClearVirtualBlock(ranges_);
    vmaDestroyVirtualBlock(ranges_);
}

Result<Arena::Range> Arena::allocate(std::size_t size) {
    if (!ranges_) {
        const VmaVirtualBlockCreateInfo info{.size = arena_bytes};
        GALLEY_TRY(check(vmaCreateVirtualBlock(&info, &ranges_), "create an arena"));
    }
    const VmaVirtualAllocationCreateInfo wanted{.size = (size | (alignment - 1)) + 1, .alignment = alignment};
    Range range;
    VkDeviceSize offset = 0;
    if (vmaVirtualAllocate(ranges_, &wanted, &range.allocation, &offset) != VK_SUCCESS) {
        return fail(codes::out_of_memory, "no room for {} more in an arena of {}", byte_count(size),
                    byte_count(arena_bytes));
    }
    if (Result<> grown = buffer_.reserve(device_, offset + wanted.size); !grown) {
        free(range);
        return std::unexpected(std::move(grown).error());
    }
    range.offset = static_cast<std::uint32_t>(offset);
    return range;
}

void Arena::free(const Range& range) {
    if (range.allocation) vmaVirtualFree(ranges_, range.allocation);
}

}  // namespace galley::gpu
