// The memory, images and buffers behind a frame graph's transients, kept from frame to frame.
#pragma once

#include <cstdint>
#include <list>

#include "galley/gpu/buffer.hpp"
#include "galley/gpu/image.hpp"

namespace galley::gpu {

/// The accesses to some memory that a later one must wait for.
struct Hazards {
    VkPipelineStageFlags2 write_stages = 0;
    VkAccessFlags2 write_access = 0;
    /// Since that write, and already made to wait for it.
    VkPipelineStageFlags2 read_stages = 0;
};

/// The positions in the frame of the first and last passes that use a resource.
struct Lifetime {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
};

class TransientPool {
public:
    /// Memory that holds one resource at a time.
    struct Block {
        VmaAllocation_T* memory = nullptr;
        VkMemoryRequirements made_for{};
        bool for_images = false;
        std::uint64_t last_frame = 0;
        std::uint32_t last_pass = 0;
        Hazards hazards{};
    };

    /// An image or a buffer.
    struct Entry {
        Image image{};
        Buffer buffer{};
        Block* block = nullptr;
        VkDeviceSize bytes = 0;
        std::uint64_t last_frame = 0;
    };

    explicit TransientPool(Device& device) : device_(device) {}
    TransientPool(const TransientPool&) = delete;
    TransientPool& operator=(const TransientPool&) = delete;
    ~TransientPool();

    /// Drops what the last few frames did not use.
    void begin_frame();
    /// Call in the order that lifetimes begin.
    [[nodiscard]] Result<Entry*> acquire(const ImageDesc& desc, Lifetime lifetime);
    [[nodiscard]] Result<Entry*> acquire(VkDeviceSize size, Lifetime lifetime);
    [[nodiscard]] std::uint64_t bytes() const;

private:
    [[nodiscard]] bool is_free(const Block& block, Lifetime lifetime) const;
    [[nodiscard]] Result<Block*> find_block(const VkMemoryRequirements& needs, bool for_images, Lifetime lifetime);
    Entry* occupy(Entry& entry, Lifetime lifetime) const;
    void drop_unused_since(std::uint64_t frame);

    Device& device_;
    std::list<Block> blocks_;
    std::list<Entry> entries_;
    std::uint64_t frame_ = 0;
};

}  // namespace galley::gpu
