// The one descriptor set, and the one pipeline layout, that all shaders share. A shader gets a buffer as an address and
// an image or sampler as an index, both in its push constants:
//
//     layout(binding = 0) uniform texture2D textures[];   // or any other kind of texture
//     layout(binding = 1) uniform writeonly image2D images[];
//     layout(binding = 2) uniform sampler samplers[];
#pragma once

#include <cstdint>
#include <vector>

#include "galley/core/material.hpp"
#include "galley/gpu/vulkan.hpp"

namespace galley::gpu {

class Device;

inline constexpr std::uint32_t push_constant_bytes = 128;

/// The lengths of the three arrays. There are more samplers than there are SamplerDescs.
inline constexpr std::uint32_t sampled_image_slots = 65536;
inline constexpr std::uint32_t storage_image_slots = 2048;
inline constexpr std::uint32_t sampler_slots = 512;

struct SamplerDesc {
    Sampler sampler{};
    bool anisotropic = false;
    /// Gives 1 where the reference is at least the texel: lit, under reverse Z.
    bool compare = false;

    friend bool operator==(const SamplerDesc&, const SamplerDesc&) = default;
};

/// Index 0 is never given to an image, so a shader can take it for "none".
class Bindless {
public:
    explicit Bindless(Device& device) : device_(device) {}
    Bindless(const Bindless&) = delete;
    Bindless& operator=(const Bindless&) = delete;
    ~Bindless();

    [[nodiscard]] Result<> create();

    [[nodiscard]] Result<std::uint32_t> add_sampled(VkImageView view, VkImageLayout layout);
    [[nodiscard]] Result<std::uint32_t> add_storage(VkImageView view);
    /// Either may be 0. The GPU must have finished with them.
    void release(std::uint32_t sampled_index, std::uint32_t storage_index);

    /// The index of a sampler, which is made on first use and kept.
    [[nodiscard]] Result<std::uint32_t> sampler(const SamplerDesc& desc);

    [[nodiscard]] VkPipelineLayout pipeline_layout() const { return pipeline_layout_; }
    void bind(VkCommandBuffer commands) const;

private:
    struct Slots {
        std::uint32_t next = 1;
        std::vector<std::uint32_t> free{};
    };
    struct KeptSampler {
        SamplerDesc desc;
        VkSampler handle;
    };

    [[nodiscard]] Result<std::uint32_t> add(Slots& slots, std::uint32_t binding, const VkDescriptorImageInfo& image);
    void write(std::uint32_t binding, std::uint32_t index, const VkDescriptorImageInfo& image);

    Device& device_;
    VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
    VkDescriptorPool pool_ = VK_NULL_HANDLE;
    VkDescriptorSet set_ = VK_NULL_HANDLE;
    VkPipelineLayout pipeline_layout_ = VK_NULL_HANDLE;
    Slots sampled_;
    Slots storage_;
    std::vector<KeptSampler> samplers_;
};

}  // namespace galley::gpu
