#include "galley/gpu/bindless.hpp"

#include <algorithm>
#include <array>

#include "galley/gpu/codes.hpp"
#include "galley/gpu/device.hpp"

namespace galley::gpu {
namespace {

enum Binding : std::uint8_t { sampled_binding, storage_binding, sampler_binding };

/// By Binding.
constexpr std::array<VkDescriptorPoolSize, 3> arrays{{
    {.type = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, .descriptorCount = sampled_image_slots},
    {.type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .descriptorCount = storage_image_slots},
    {.type = VK_DESCRIPTOR_TYPE_SAMPLER, .descriptorCount = sampler_slots},
}};

VkFilter to_vulkan(Filter filter) {
    return filter == Filter::linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
}

VkSamplerAddressMode to_vulkan(Wrap wrap) {
    if (wrap == Wrap::repeat) return VK_SAMPLER_ADDRESS_MODE_REPEAT;
    return wrap == Wrap::clamp ? VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE : VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT;
}

}  // namespace

Bindless::~Bindless() {
    const Functions& vk = device_.vk();
    for (const KeptSampler& kept : samplers_) vk.vkDestroySampler(device_.handle(), kept.handle, nullptr);
    vk.vkDestroyPipelineLayout(device_.handle(), pipeline_layout_, nullptr);
    vk.vkDestroyDescriptorPool(device_.handle(), pool_, nullptr);
    vk.vkDestroyDescriptorSetLayout(device_.handle(), set_layout_, nullptr);
}

Result<> Bindless::create() {
    const Functions& vk = device_.vk();
    constexpr std::string_view action = "create the bindless descriptors";
    constexpr std::uint32_t count = arrays.size();
    std::array<VkDescriptorSetLayoutBinding, count> bindings{};
    std::array<VkDescriptorBindingFlags, count> flags{};
    for (std::uint32_t binding = 0; binding < count; ++binding) {
        bindings[binding] = {.binding = binding,
                             .descriptorType = arrays[binding].type,
                             .descriptorCount = arrays[binding].descriptorCount,
                             .stageFlags = VK_SHADER_STAGE_ALL};
        flags[binding] = VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT | VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT |
                         VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT;
    }
    const VkDescriptorSetLayoutBindingFlagsCreateInfo binding_flags{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO,
        .bindingCount = count,
        .pBindingFlags = flags.data()};
    const VkDescriptorSetLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .pNext = &binding_flags,
                                                 .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT,
                                                 .bindingCount = count,
                                                 .pBindings = bindings.data()};
    VkDescriptorSetLayoutSupport support{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_SUPPORT};
    vk.vkGetDescriptorSetLayoutSupport(device_.handle(), &layout, &support);
    if (support.supported == VK_FALSE) {
        return fail(codes::no_device, "{} lacks descriptor sets of {} images", device_.info().name,
                    sampled_image_slots);
    }
    GALLEY_TRY(check(vk.vkCreateDescriptorSetLayout(device_.handle(), &layout, nullptr, &set_layout_), action));

    const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                          .flags = VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT,
                                          .maxSets = 1,
                                          .poolSizeCount = count,
                                          .pPoolSizes = arrays.data()};
    GALLEY_TRY(check(vk.vkCreateDescriptorPool(device_.handle(), &pool, nullptr, &pool_), action));
    const VkDescriptorSetAllocateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                          .descriptorPool = pool_,
                                          .descriptorSetCount = 1,
                                          .pSetLayouts = &set_layout_};
    GALLEY_TRY(check(vk.vkAllocateDescriptorSets(device_.handle(), &set, &set_), action));

    const VkPushConstantRange constants{.stageFlags = VK_SHADER_STAGE_ALL, .size = push_constant_bytes};
    const VkPipelineLayoutCreateInfo pipeline{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                              .setLayoutCount = 1,
                                              .pSetLayouts = &set_layout_,
                                              .pushConstantRangeCount = 1,
                                              .pPushConstantRanges = &constants};
    return check(vk.vkCreatePipelineLayout(device_.handle(), &pipeline, nullptr, &pipeline_layout_), action);
}

void Bindless::bind(VkCommandBuffer commands) const {
    for (const VkPipelineBindPoint point : {VK_PIPELINE_BIND_POINT_GRAPHICS, VK_PIPELINE_BIND_POINT_COMPUTE}) {
        device_.vk().vkCmdBindDescriptorSets(commands, point, pipeline_layout_, 0, 1, &set_, 0, nullptr);
    }
}

void Bindless::write(std::uint32_t binding, std::uint32_t index, const VkDescriptorImageInfo& image) {
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set_,
                                     .dstBinding = binding,
                                     .dstArrayElement = index,
                                     .descriptorCount = 1,
                                     .descriptorType = arrays[binding].type,
                                     .pImageInfo = &image};
    device_.vk().vkUpdateDescriptorSets(device_.handle(), 1, &write, 0, nullptr);
}

Result<std::uint32_t> Bindless::add(Slots& slots, std::uint32_t binding, const VkDescriptorImageInfo& image) {
    if (slots.free.empty()) {
        if (slots.next == arrays[binding].descriptorCount) {
            return fail(codes::out_of_memory, "all {} image slots are in use; remove some textures", slots.next - 1);
        }
        slots.free.push_back(slots.next++);
    }
    const std::uint32_t index = slots.free.back();
    slots.free.pop_back();
    write(binding, index, image);
    return index;
}

Result<std::uint32_t> Bindless::add_sampled(VkImageView view, VkImageLayout layout) {
    return add(sampled_, sampled_binding, {.imageView = view, .imageLayout = layout});
}

Result<std::uint32_t> Bindless::add_storage(VkImageView view) {
    return add(storage_, storage_binding, {.imageView = view, .imageLayout = VK_IMAGE_LAYOUT_GENERAL});
}

void Bindless::release(std::uint32_t sampled_index, std::uint32_t storage_index) {
    if (sampled_index != 0) sampled_.free.push_back(sampled_index);
    if (storage_index != 0) storage_.free.push_back(storage_index);
}

Result<std::uint32_t> Bindless::sampler(const SamplerDesc& desc) {
    const auto index =
        static_cast<std::uint32_t>(std::ranges::find(samplers_, desc, &KeptSampler::desc) - samplers_.begin());
    if (index < samplers_.size()) return index;

    const Sampler& wanted = desc.sampler;
    const VkSamplerCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
        .magFilter = to_vulkan(wanted.magnify),
        .minFilter = to_vulkan(wanted.minify),
        .mipmapMode = wanted.mips == MipFilter::linear ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST,
        .addressModeU = to_vulkan(wanted.wrap_s),
        .addressModeV = to_vulkan(wanted.wrap_t),
        .anisotropyEnable = desc.anisotropic ? VK_TRUE : VK_FALSE,
        .maxAnisotropy = 8.0f,
        .compareEnable = desc.compare ? VK_TRUE : VK_FALSE,
        .compareOp = VK_COMPARE_OP_GREATER_OR_EQUAL,
        // A quarter keeps to the top level, and still tells minification from magnification.
        .maxLod = wanted.mips == MipFilter::none ? 0.25f : VK_LOD_CLAMP_NONE};
    VkSampler handle = VK_NULL_HANDLE;
    GALLEY_TRY(check(device_.vk().vkCreateSampler(device_.handle(), &info, nullptr, &handle), "create a sampler"));
    samplers_.push_back({.desc = desc, .handle = handle});
    write(sampler_binding, index, {.sampler = handle});
    return index;
}

}  // namespace galley::gpu
