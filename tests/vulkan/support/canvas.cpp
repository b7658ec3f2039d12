#include "vulkan/support/canvas.hpp"

#include "vulkan/support/rig.hpp"

#include <cstring>
#include <stdexcept>

namespace pso::test {
namespace {

constexpr VkDeviceSize pixel_bytes = VkDeviceSize{4} * Canvas::size * Canvas::size;
constexpr VkRect2D whole_canvas{{0, 0}, {Canvas::size, Canvas::size}};
constexpr VkImageAspectFlags depth_aspects = VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
constexpr VkClearValue clear_values[] = {{.color = {{16 / 255.F, 32 / 255.F, 64 / 255.F, 1}}},
                                         {.depthStencil = {1, 1}}};

void ok(VkResult result) {
    if (result != VK_SUCCESS) {
        throw std::runtime_error("VkResult " + std::to_string(result));
    }
}

} // namespace

VkRenderPassCreateInfo Canvas::pass_info() {
    constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
    constexpr VkAttachmentLoadOp clear = VK_ATTACHMENT_LOAD_OP_CLEAR;
    constexpr VkAttachmentStoreOp store = VK_ATTACHMENT_STORE_OP_STORE;
    static constexpr VkAttachmentDescription attachments[] = {
        {0, VK_FORMAT_R8G8B8A8_UNORM, VK_SAMPLE_COUNT_1_BIT, clear, store, clear, store, general, general},
        {0, VK_FORMAT_D32_SFLOAT_S8_UINT, VK_SAMPLE_COUNT_1_BIT, clear, store, clear, store, general, general},
    };
    static constexpr VkAttachmentReference references[] = {{0, general}, {1, general}};
    static constexpr VkSubpassDescription subpass{
        .colorAttachmentCount = 1, .pColorAttachments = &references[0], .pDepthStencilAttachment = &references[1]};
    return {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 2, attachments, 1, &subpass};
}

Canvas::Canvas(const headless::Device& device) : device_(device), vk_(device.vk()) {
    const VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                            VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, device.queue_family()};
    ok(vk_.vkCreateCommandPool(device.device(), &pool_info, nullptr, &pool_));
    const VkCommandBufferAllocateInfo commands_info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                                    VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    ok(vk_.vkAllocateCommandBuffers(device.device(), &commands_info, &commands_));
    color_ =
        make_target(VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
                    VK_IMAGE_ASPECT_COLOR_BIT);
    depth_ = make_target(VK_FORMAT_D32_SFLOAT_S8_UINT, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, depth_aspects);
    make_buffer();
    make_descriptors();
    const VkRenderPassCreateInfo pass = pass_info();
    ok(vk_.vkCreateRenderPass(device.device(), &pass, nullptr, &pass_));
    const VkImageView views[] = {color_.view, depth_.view};
    const VkFramebufferCreateInfo framebuffer{
        VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass_, 2, views, size, size, 1};
    ok(vk_.vkCreateFramebuffer(device.device(), &framebuffer, nullptr, &framebuffer_));
}

Canvas::~Canvas() {
    VkDevice device = device_.device();
    vk_.vkDestroyCommandPool(device, pool_, nullptr);
    vk_.vkDestroyDescriptorPool(device, descriptor_pool_, nullptr);
    vk_.vkDestroyPipelineLayout(device, layout_, nullptr);
    vk_.vkDestroyDescriptorSetLayout(device, set_layout_, nullptr);
    vk_.vkDestroyFramebuffer(device, framebuffer_, nullptr);
    vk_.vkDestroyRenderPass(device, pass_, nullptr);
    vk_.vkDestroyBuffer(device, buffer_, nullptr);
    for (const Target& target : {color_, depth_}) {
        vk_.vkDestroyImageView(device, target.view, nullptr);
        vk_.vkDestroyImage(device, target.image, nullptr);
    }
    for (VkDeviceMemory memory : memory_) {
        vk_.vkFreeMemory(device, memory, nullptr);
    }
}

VkDeviceMemory Canvas::allocate(const VkMemoryRequirements& needs) {
    const VkMemoryAllocateInfo info{
        VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
        must(device_.memory_type(needs.memoryTypeBits, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))};
    ok(vk_.vkAllocateMemory(device_.device(), &info, nullptr, &memory_.emplace_back()));
    return memory_.back();
}

Canvas::Target Canvas::make_target(VkFormat format, VkImageUsageFlags usage, VkImageAspectFlags aspects) {
    Target target;
    VkImageCreateFlags flags = 0;
    if (device_.has("multisampledRenderToSingleSampled")) {
        flags = VK_IMAGE_CREATE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_BIT_EXT |
                (aspects == depth_aspects ? VK_IMAGE_CREATE_SAMPLE_LOCATIONS_COMPATIBLE_DEPTH_BIT_EXT : 0);
    }
    const VkImageCreateInfo image{VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                  nullptr,
                                  flags,
                                  VK_IMAGE_TYPE_2D,
                                  format,
                                  {size, size, 1},
                                  1,
                                  1,
                                  VK_SAMPLE_COUNT_1_BIT,
                                  VK_IMAGE_TILING_OPTIMAL,
                                  usage};
    ok(vk_.vkCreateImage(device_.device(), &image, nullptr, &target.image));
    VkMemoryRequirements needs{};
    vk_.vkGetImageMemoryRequirements(device_.device(), target.image, &needs);
    ok(vk_.vkBindImageMemory(device_.device(), target.image, allocate(needs), 0));
    const VkImageSubresourceRange range{aspects, 0, 1, 0, 1};
    const VkImageViewCreateInfo view{
        VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, nullptr, 0, target.image, VK_IMAGE_VIEW_TYPE_2D, format, {}, range};
    ok(vk_.vkCreateImageView(device_.device(), &view, nullptr, &target.view));
    const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                       .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                       .image = target.image,
                                       .subresourceRange = range};
    submit([&](VkCommandBuffer commands) {
        vk_.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                                 nullptr, 0, nullptr, 1, &barrier);
    });
    return target;
}

void Canvas::make_buffer() {
    const VkBufferCreateInfo info{
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, pixel_bytes + sizeof(scene_vertices),
        VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    ok(vk_.vkCreateBuffer(device_.device(), &info, nullptr, &buffer_));
    VkMemoryRequirements needs{};
    vk_.vkGetBufferMemoryRequirements(device_.device(), buffer_, &needs);
    VkDeviceMemory memory = allocate(needs);
    ok(vk_.vkBindBufferMemory(device_.device(), buffer_, memory, 0));
    void* mapped = nullptr;
    ok(vk_.vkMapMemory(device_.device(), memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    mapped_ = static_cast<std::uint32_t*>(mapped);
    std::memcpy(mapped_ + pixel_bytes / 4, scene_vertices, sizeof(scene_vertices));
}

// A layout of the canvas's own, which the one that the backend makes from a recipe must be compatible with.
void Canvas::make_descriptors() {
    VkDevice device = device_.device();
    ok(vk_.vkCreateDescriptorSetLayout(device, &result_set, nullptr, &set_layout_));
    const VkPipelineLayoutCreateInfo layout{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout_};
    ok(vk_.vkCreatePipelineLayout(device, &layout, nullptr, &layout_));
    const VkDescriptorPoolSize one{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
    const VkDescriptorPoolCreateInfo pool{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &one};
    ok(vk_.vkCreateDescriptorPool(device, &pool, nullptr, &descriptor_pool_));
    const VkDescriptorSetAllocateInfo set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, descriptor_pool_, 1,
                                          &set_layout_};
    ok(vk_.vkAllocateDescriptorSets(device, &set, &set_));
    const VkDescriptorBufferInfo buffer{buffer_, 0, 4};
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set_, 0, 0, 1, one.type, nullptr, &buffer};
    vk_.vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
}

void Canvas::wait_for_writes(VkCommandBuffer commands) const {
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                  VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vk_.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                             VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                             nullptr, 0, nullptr);
}

void Canvas::submit(const Recorder& record) {
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    ok(vk_.vkBeginCommandBuffer(commands_, &begin));
    record(commands_);
    wait_for_writes(commands_);
    ok(vk_.vkEndCommandBuffer(commands_));
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_};
    ok(vk_.vkQueueSubmit(device_.queue(), 1, &info, VK_NULL_HANDLE));
    ok(vk_.vkQueueWaitIdle(device_.queue()));
}

Pixels Canvas::render(const Recorder& begin, const Recorder& record, const Recorder& end) {
    submit([&](VkCommandBuffer commands) {
        begin(commands);
        const VkViewport viewport{0, 0, size, size, 0, 1};
        vk_.vkCmdSetViewport(commands, 0, 1, &viewport);
        vk_.vkCmdSetScissor(commands, 0, 1, &whole_canvas);
        vk_.vkCmdBindVertexBuffers(commands, 0, 1, &buffer_, &pixel_bytes);
        record(commands);
        end(commands);
        wait_for_writes(commands);
        const VkBufferImageCopy copy{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                     .imageExtent = {size, size, 1}};
        vk_.vkCmdCopyImageToBuffer(commands, color_.image, VK_IMAGE_LAYOUT_GENERAL, buffer_, 1, &copy);
    });
    return {mapped_, mapped_ + pixel_bytes / 4};
}

Pixels Canvas::paint(const Recorder& record) {
    const auto attachment = [this](const Target& target, const VkClearValue& clear, VkResolveModeFlagBits resolve) {
        return VkRenderingAttachmentInfo{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                         .imageView = target.view,
                                         .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                         .resolveMode = samples > 1 ? resolve : VK_RESOLVE_MODE_NONE,
                                         .resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                         .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                         .clearValue = clear};
    };
    const VkRenderingAttachmentInfo color = attachment(color_, clear_values[0], VK_RESOLVE_MODE_AVERAGE_BIT);
    const VkRenderingAttachmentInfo depth = attachment(depth_, clear_values[1], VK_RESOLVE_MODE_SAMPLE_ZERO_BIT);
    const VkMultisampledRenderToSingleSampledInfoEXT multisampled{
        VK_STRUCTURE_TYPE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_INFO_EXT, nullptr, VK_TRUE,
        static_cast<VkSampleCountFlagBits>(samples)};
    const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO,
                               samples > 1 ? &multisampled : nullptr,
                               0,
                               whole_canvas,
                               1,
                               0,
                               1,
                               &color,
                               &depth,
                               &depth};
    return render([&](VkCommandBuffer commands) { vk_.vkCmdBeginRendering(commands, &info); }, record,
                  vk_.vkCmdEndRendering);
}

Pixels Canvas::paint_in_pass(const Recorder& record) {
    const VkRenderPassBeginInfo info{
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass_, framebuffer_, whole_canvas, 2, clear_values};
    return render(
        [&](VkCommandBuffer commands) { vk_.vkCmdBeginRenderPass(commands, &info, VK_SUBPASS_CONTENTS_INLINE); },
        record, vk_.vkCmdEndRenderPass);
}

Pixels Canvas::paint(Pipeline pipeline) {
    return paint([&](VkCommandBuffer commands) {
        vk_.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, vulkan::pipeline(pipeline));
        draw_scene(commands);
    });
}

void Canvas::draw_scene(VkCommandBuffer commands) const {
    vk_.vkCmdDraw(commands, std::size(scene_vertices), 1, 0, 0);
}

std::uint32_t Canvas::dispatch(const Recorder& bind) {
    submit([&](VkCommandBuffer commands) {
        bind(commands);
        vk_.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0, nullptr);
        vk_.vkCmdDispatch(commands, 1, 1, 1);
    });
    return mapped_[0];
}

} // namespace pso::test
