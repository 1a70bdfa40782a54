#include <algorithm>

#include "galley/gpu/bindless.hpp"
#include "galley/gpu/frame_graph.hpp"

namespace galley::gpu {
namespace {

constexpr std::uint32_t command_bytes = sizeof(VkDrawIndexedIndirectCommand);

VkRenderingAttachmentInfo attachment(const PassContext& pass, ImageId id, bool clear) {
    return {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
            .imageView = id ? pass.image(id).view() : VK_NULL_HANDLE,
            .imageLayout = VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL,
            .loadOp = clear ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_LOAD,
            .storeOp = VK_ATTACHMENT_STORE_OP_STORE};
}

}  // namespace

void PassContext::push_bytes(std::span<const std::byte> bytes) {
    device_.vk().vkCmdPushConstants(device_.commands(), device_.bindless().pipeline_layout(), VK_SHADER_STAGE_ALL, 0,
                                    static_cast<std::uint32_t>(bytes.size()), bytes.data());
}

void PassContext::bind_pipeline(const PipelineDesc& pipeline, VkPipelineBindPoint point) {
    if (!status_ || pipeline == bound_) return;
    bound_ = pipeline;
    status_ = shaders_.pipeline(pipeline).transform(
        [&](VkPipeline handle) { device_.vk().vkCmdBindPipeline(device_.commands(), point, handle); });
}

void PassContext::dispatch_groups(const PipelineDesc& pipeline, glm::uvec3 groups) {
    if (groups.x == 0 || groups.y == 0 || groups.z == 0) return;
    bind_pipeline(pipeline, VK_PIPELINE_BIND_POINT_COMPUTE);
    if (status_) device_.vk().vkCmdDispatch(device_.commands(), groups.x, groups.y, groups.z);
}

void PassContext::barrier() {
    const VkMemoryBarrier2 memory{
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
        .srcStageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT,
        .srcAccessMask = VK_ACCESS_2_SHADER_WRITE_BIT | VK_ACCESS_2_TRANSFER_WRITE_BIT,
        .dstStageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
        .dstAccessMask = VK_ACCESS_2_SHADER_READ_BIT | VK_ACCESS_2_SHADER_WRITE_BIT};
    const VkDependencyInfo dependency{
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &memory};
    device_.vk().vkCmdPipelineBarrier2(device_.commands(), &dependency);
}

void PassContext::copy(BufferId from, ImageId to) const {
    image(to).copy_from(buffer(from).handle(), 0, 0);
}

void PassContext::zero(BufferId id) {
    device_.vk().vkCmdFillBuffer(device_.commands(), buffer(id).handle(), 0, VK_WHOLE_SIZE, 0);
}

void PassContext::copy(BufferId from, BufferId to) {
    const VkBufferCopy region{.size = std::min(buffer(from).size(), buffer(to).size())};
    device_.vk().vkCmdCopyBuffer(device_.commands(), buffer(from).handle(), buffer(to).handle(), 1, &region);
}

void PassContext::begin_drawing(const Attachments& attachments) {
    attachments_ = attachments;
    VkRenderingAttachmentInfo color = attachment(*this, attachments.color, attachments.clear_color);
    if (attachments.resolved) {
        color.resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
        color.resolveImageView = image(attachments.resolved).view();
        color.resolveImageLayout = VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL;
        color.storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE;
    }
    const VkRenderingAttachmentInfo depth = attachment(*this, attachments.depth, attachments.clear_depth);
    const glm::uvec2 size = image(attachments.color ? attachments.color : attachments.depth).desc().size;
    const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                               .renderArea = {.extent = {.width = size.x, .height = size.y}},
                               .layerCount = 1,
                               .colorAttachmentCount = attachments.color ? 1u : 0u,
                               .pColorAttachments = &color,
                               .pDepthAttachment = &depth};
    device_.vk().vkCmdBeginRendering(device_.commands(), &info);
    set_viewport({0, 0}, size);
    set_depth_write(true);
}

void PassContext::end_drawing() {
    device_.vk().vkCmdEndRendering(device_.commands());
}

void PassContext::bind(PipelineDesc pipeline) {
    if (attachments_.color) pipeline.color_format = image(attachments_.color).desc().format;
    if (attachments_.depth) pipeline.depth_format = image(attachments_.depth).desc().format;
    pipeline.samples = image(attachments_.color ? attachments_.color : attachments_.depth).desc().samples;
    bind_pipeline(pipeline, VK_PIPELINE_BIND_POINT_GRAPHICS);
}

void PassContext::bind_indices(const Buffer& indices, VkIndexType type) {
    device_.vk().vkCmdBindIndexBuffer(device_.commands(), indices.handle(), 0, type);
}

void PassContext::set_viewport(glm::uvec2 corner, glm::uvec2 size) {
    const glm::vec4 box(corner, size);
    const VkViewport viewport{.x = box.x, .y = box.y, .width = box.z, .height = box.w, .maxDepth = 1.0f};
    const VkRect2D scissor{.offset = {.x = static_cast<int>(corner.x), .y = static_cast<int>(corner.y)},
                           .extent = {.width = size.x, .height = size.y}};
    device_.vk().vkCmdSetViewport(device_.commands(), 0, 1, &viewport);
    device_.vk().vkCmdSetScissor(device_.commands(), 0, 1, &scissor);
}

void PassContext::set_faces(VkCullModeFlags cull, VkFrontFace front) {
    device_.vk().vkCmdSetCullMode(device_.commands(), cull);
    device_.vk().vkCmdSetFrontFace(device_.commands(), front);
}

void PassContext::set_depth_write(bool write) {
    device_.vk().vkCmdSetDepthWriteEnable(device_.commands(), write ? VK_TRUE : VK_FALSE);
}

void PassContext::draw(BufferId commands, std::uint32_t first, std::uint32_t count, BufferId counts,
                       std::uint32_t count_index) {
    if (!status_) return;
    device_.vk().vkCmdDrawIndexedIndirectCount(device_.commands(), buffer(commands).handle(),
                                               VkDeviceSize{first} * command_bytes, buffer(counts).handle(),
                                               count_index * sizeof(std::uint32_t), count, command_bytes);
}

}  // namespace galley::gpu
