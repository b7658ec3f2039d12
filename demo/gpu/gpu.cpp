#include "gpu/gpu.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace demo {

void check(VkResult result, const char* doing) {
    if (result != VK_SUCCESS) {
        std::fprintf(stderr, "error: Vulkan answered %d while %s\n", result, doing);
        std::_Exit(EXIT_FAILURE);
    }
}

Gpu::Gpu(const pso::headless::Device& device) : device_(device) {
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                       .queueFamilyIndex = device.queue_family()};
    const VkCommandBufferAllocateInfo buffer{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool =
                                                 make(vk().vkCreateCommandPool, vk().vkDestroyCommandPool, pool),
                                             .commandBufferCount = 1};
    check(vk().vkAllocateCommandBuffers(device.device(), &buffer, &commands_), "allocating a command buffer");
    fence_ = make(vk().vkCreateFence, vk().vkDestroyFence, VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
}

Gpu::~Gpu() {
    std::for_each(cleanups_.rbegin(), cleanups_.rend(), [](const auto& cleanup) { cleanup(); });
}

VkDeviceMemory Gpu::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted,
                             VkMemoryAllocateFlags flags) {
    const pso::Result<std::uint32_t> type = device_.memory_type(needs.memoryTypeBits, wanted);
    check(type ? VK_SUCCESS : VK_ERROR_FEATURE_NOT_PRESENT, "choosing a memory type");
    const VkMemoryAllocateFlagsInfo flags_info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, .flags = flags};
    const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                    .pNext = &flags_info,
                                    .allocationSize = needs.size,
                                    .memoryTypeIndex = *type};
    return make(vk().vkAllocateMemory, vk().vkFreeMemory, info);
}

Image Gpu::image(VkExtent2D size, pso::Format format, VkImageUsageFlags usage, std::uint32_t samples) {
    const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .imageType = VK_IMAGE_TYPE_2D,
                                 .format = static_cast<VkFormat>(format),
                                 .extent = {size.width, size.height, 1},
                                 .mipLevels = 1,
                                 .arrayLayers = 1,
                                 .samples = static_cast<VkSampleCountFlagBits>(samples),
                                 .usage = usage};
    VkImage image = make(vk().vkCreateImage, vk().vkDestroyImage, info);
    VkMemoryRequirements needs{};
    vk().vkGetImageMemoryRequirements(device(), image, &needs);
    check(vk().vkBindImageMemory(device(), image, allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0),
          "binding memory");

    const bool depth = (usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT) != 0;
    const VkImageSubresourceRange whole{depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    const VkImageMemoryBarrier to_general{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                          .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                          .image = image,
                                          .subresourceRange = whole};
    vk().vkCmdPipelineBarrier(commands(), VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                              nullptr, 0, nullptr, 1, &to_general);
    const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                     .image = image,
                                     .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                     .format = info.format,
                                     .subresourceRange = whole};
    return {image, make(vk().vkCreateImageView, vk().vkDestroyImageView, view)};
}

Buffer Gpu::buffer(std::span<const std::byte> contents, VkBufferUsageFlags usage) {
    const VkBufferCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = contents.size(), .usage = usage};
    VkBuffer buffer = make(vk().vkCreateBuffer, vk().vkDestroyBuffer, info);
    VkMemoryRequirements needs{};
    vk().vkGetBufferMemoryRequirements(device(), buffer, &needs);
    VkDeviceMemory memory =
        allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                 (usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0 ? VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT : 0);
    check(vk().vkBindBufferMemory(device(), buffer, memory, 0), "binding memory");

    void* address = nullptr;
    check(vk().vkMapMemory(device(), memory, 0, VK_WHOLE_SIZE, 0, &address), "mapping memory");
    const std::span mapped(static_cast<std::byte*>(address), contents.size());
    std::copy(contents.begin(), contents.end(), mapped.begin());
    return {buffer, mapped};
}

std::pair<VkPipelineLayout, VkDescriptorSet> Gpu::one_set(const VkDescriptorSetLayoutCreateInfo& info,
                                                          std::span<const VkPushConstantRange> push_constants) {
    VkDescriptorSetLayout set_layout = make(vk().vkCreateDescriptorSetLayout, vk().vkDestroyDescriptorSetLayout, info);
    VkPipelineLayout layout =
        make(vk().vkCreatePipelineLayout, vk().vkDestroyPipelineLayout,
             VkPipelineLayoutCreateInfo{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = 1,
                                        .pSetLayouts = &set_layout,
                                        .pushConstantRangeCount = static_cast<std::uint32_t>(push_constants.size()),
                                        .pPushConstantRanges = push_constants.data()});
    std::vector<VkDescriptorPoolSize> sizes;
    for (const VkDescriptorSetLayoutBinding& binding : std::span(info.pBindings, info.bindingCount)) {
        sizes.push_back({binding.descriptorType, binding.descriptorCount});
    }
    const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                          .maxSets = 1,
                                          .poolSizeCount = info.bindingCount,
                                          .pPoolSizes = sizes.data()};
    const VkDescriptorSetAllocateInfo allocation{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = make(vk().vkCreateDescriptorPool, vk().vkDestroyDescriptorPool, pool),
        .descriptorSetCount = 1,
        .pSetLayouts = &set_layout};
    VkDescriptorSet set = VK_NULL_HANDLE;
    check(vk().vkAllocateDescriptorSets(device(), &allocation, &set), "allocating descriptors");
    return {layout, set};
}

VkCommandBuffer Gpu::commands() {
    if (!recording_) {
        const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                            .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
        check(vk().vkBeginCommandBuffer(commands_, &info), "beginning a command buffer");
        recording_ = true;
    }
    return commands_;
}

void Gpu::barrier() {
    const VkMemoryBarrier all{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                              .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                              .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vk().vkCmdPipelineBarrier(commands(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                              VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, nullptr,
                              0, nullptr);
}

void Gpu::discard() {
    if (std::exchange(recording_, false)) {
        check(vk().vkResetCommandBuffer(commands_, 0), "resetting a command buffer");
    }
}

void Gpu::finish() {
    if (!recording_) {
        return;
    }
    recording_ = false;
    check(vk().vkEndCommandBuffer(commands_), "ending a command buffer");
    const VkSubmitInfo submit{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_};
    check(vk().vkQueueSubmit(device_.queue(), 1, &submit, fence_), "submitting");
    check(vk().vkWaitForFences(device(), 1, &fence_, VK_TRUE, UINT64_MAX), "waiting for the GPU");
    check(vk().vkResetFences(device(), 1, &fence_), "resetting a fence");
}

} // namespace demo
