// The Vulkan chores of the demo: memory, one command buffer, and cleaning up. Nothing here concerns psocache.
#pragma once

#include "headless/device.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace demo {

/// Ends the program if a Vulkan call has failed.
void check(VkResult result, const char* doing);

/// Always in `VK_IMAGE_LAYOUT_GENERAL`.
struct Image {
    VkImage image = VK_NULL_HANDLE;
    VkImageView view = VK_NULL_HANDLE;
};

struct Buffer {
    VkBuffer buffer = VK_NULL_HANDLE;
    std::span<std::byte> mapped{};
};

/// Owns everything that it makes. One thread at a time.
class Gpu {
public:
    explicit Gpu(const pso::headless::Device& device);
    ~Gpu();
    Gpu(const Gpu&) = delete;
    Gpu& operator=(const Gpu&) = delete;

    [[nodiscard]] const VolkDeviceTable& vk() const { return device_.vk(); }
    [[nodiscard]] VkDevice device() const { return device_.device(); }

    /// For the usual pairs, such as `make(vk().vkCreateSampler, vk().vkDestroySampler, info)`.
    template <class Create, class Object, class Info>
    [[nodiscard]] Object make(Create create, void(VKAPI_PTR* destroy)(VkDevice, Object, const VkAllocationCallbacks*),
                              const Info& info) {
        Object object = VK_NULL_HANDLE;
        check(create(device(), &info, nullptr, &object), "creating a resource");
        cleanups_.emplace_back([=, this] { destroy(device(), object, nullptr); });
        return object;
    }

    [[nodiscard]] Image image(VkExtent2D size, pso::Format format, VkImageUsageFlags usage, std::uint32_t samples = 1);
    [[nodiscard]] Buffer buffer(std::span<const std::byte> contents, VkBufferUsageFlags usage);
    /// A pipeline layout with one set, and such a set.
    [[nodiscard]] std::pair<VkPipelineLayout, VkDescriptorSet>
    one_set(const VkDescriptorSetLayoutCreateInfo& info, std::span<const VkPushConstantRange> push_constants);

    /// The command buffer, begun if it was not.
    [[nodiscard]] VkCommandBuffer commands();
    /// Orders everything recorded so far before everything that follows.
    void barrier();
    /// Submits what has been recorded, if anything, and waits for its fence.
    void finish();
    /// Drops it instead.
    void discard();

private:
    [[nodiscard]] VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted,
                                          VkMemoryAllocateFlags flags = 0);

    const pso::headless::Device& device_;
    std::vector<std::function<void()>> cleanups_;
    VkCommandBuffer commands_ = VK_NULL_HANDLE;
    VkFence fence_ = VK_NULL_HANDLE;
    bool recording_ = false;
};

} // namespace demo
