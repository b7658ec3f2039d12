// Stands in for an engine: plain Vulkan set-up, which knows nothing of psocache.
#pragma once

#ifdef ENGINE_USES_VOLK
#include <volk.h>
#else
#include <vulkan/vulkan_core.h>
#endif

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

struct Engine {
    /// The command line is CACHE_DIRECTORY [--no-draw].
    /// Ends the program if there is no Vulkan 1.3 device.
    Engine(int argc, char** argv);
    ~Engine();
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    void draw(VkPipeline pipeline) const;

    std::string cache_directory;
    std::span<const std::byte> vertex_spirv;
    std::span<const std::byte> fragment_spirv;
    std::span<const std::byte> compute_spirv;

    VkInstance instance = VK_NULL_HANDLE;
    VkPhysicalDevice gpu = VK_NULL_HANDLE;
    VkDeviceCreateInfo device_info{};
    VkDevice device = VK_NULL_HANDLE;
    VkPipelineLayout layout = VK_NULL_HANDLE;
    VkShaderModule vertex_module = VK_NULL_HANDLE;
    VkShaderModule fragment_module = VK_NULL_HANDLE;
    VkCommandBuffer commands = VK_NULL_HANDLE; ///< Already recording. Null with --no-draw, for drivers that cannot.

private:
    void create_device();
    void create_objects();
    void begin_commands();

    float priority_ = 1;
    VkDeviceQueueCreateInfo queue_info_{};
    VkPhysicalDeviceVulkan13Features features_{};
    VkCommandPool pool_ = VK_NULL_HANDLE;
};

/// The create info of one material, as an existing RHI would fill it in.
struct MaterialInfo {
    MaterialInfo(const Engine& engine, float material_tint);
    MaterialInfo(const MaterialInfo&) = delete;
    MaterialInfo& operator=(const MaterialInfo&) = delete;

    VkGraphicsPipelineCreateInfo info{};

private:
    float tint_;
    VkSpecializationMapEntry tint_entry_{0, 0, sizeof(float)};
    VkSpecializationInfo constants_{1, &tint_entry_, sizeof(float), &tint_};
    VkPipelineShaderStageCreateInfo stages_[2]{};
};
