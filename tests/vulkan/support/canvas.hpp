#pragma once

#include "headless/device.hpp"

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

namespace pso::test {

/// Rows of 0xAABBGGRR.
using Pixels = std::vector<std::uint32_t>;

/// Position, then colour.
inline constexpr float scene_vertices[][8] = {
    {-0.9F, -0.8F, 0.3F, 1, 1, 0, 0, 0.8F},   {0.7F, -0.6F, 0.3F, 1, 1, 1, 0, 0.6F},
    {-0.5F, 0.9F, 0.3F, 1, 1, 0, 1, 0.7F},    {-0.7F, -0.9F, 0.6F, 1, 0, 1, 0, 0.3F},
    {0.1F, 0.8F, 0.6F, 1, 0, 1, 1, 0.9F},     {0.9F, -0.3F, 0.6F, 1, 0.5F, 1, 0, 0.2F},
    {-0.8F, 0.1F, 0.5F, 1, 0, 0, 1, 0.5F},    {0.9F, 0.2F, 1.6F, 1, 0, 0.5F, 1, 0.4F},
    {0.6F, 0.9F, -0.4F, 1, 1, 1, 1, 1},       {-0.6F, -0.2F, 0.8F, 1, 1, 0.5F, 0, 0.6F},
    {-0.2F, 0.7F, 0.8F, 1, 0, 0.5F, 0, 0.7F}, {0.5F, -0.9F, 0.8F, 1, 0.2F, 0.2F, 1, 0.9F},
};

/// Small colour and depth-stencil targets, with a scene that most state changes the look of: overlapping triangles of
/// both windings and several depths and alphas, one of them reaching past the far plane.
class Canvas {
public:
    static constexpr std::uint32_t size = 32;
    static constexpr std::uint32_t background = 0xff402010;
    using Recorder = std::function<void(VkCommandBuffer)>;

    explicit Canvas(const headless::Device& device);
    ~Canvas();
    Canvas(const Canvas&) = delete;
    Canvas& operator=(const Canvas&) = delete;

    /// Clears, lets `record` draw by dynamic rendering, waits and reads back.
    [[nodiscard]] Pixels paint(const Recorder& record);
    /// The same in a render pass made from `pass_info`.
    [[nodiscard]] Pixels paint_in_pass(const Recorder& record);
    /// Paints the scene with one pipeline.
    [[nodiscard]] Pixels paint(Pipeline pipeline);
    void draw_scene(VkCommandBuffer commands) const;
    /// Runs a compute pipeline once, and gives what it wrote.
    [[nodiscard]] std::uint32_t dispatch(const Recorder& bind);

    [[nodiscard]] static VkRenderPassCreateInfo pass_info();

    /// With more than one, `paint` renders multisampled to its single-sampled targets.
    std::uint32_t samples = 1;

private:
    struct Target {
        VkImage image = VK_NULL_HANDLE;
        VkImageView view = VK_NULL_HANDLE;
    };

    [[nodiscard]] VkDeviceMemory allocate(const VkMemoryRequirements& needs);
    [[nodiscard]] Target make_target(VkFormat format, VkImageUsageFlags usage, VkImageAspectFlags aspects);
    void make_buffer();
    void make_descriptors();
    void submit(const Recorder& record);
    void wait_for_writes(VkCommandBuffer commands) const;
    [[nodiscard]] Pixels render(const Recorder& begin, const Recorder& record, const Recorder& end);

    const headless::Device& device_;
    const VolkDeviceTable& vk_;
    std::vector<VkDeviceMemory> memory_;
    Target color_;
    Target depth_;
    VkBuffer buffer_ = VK_NULL_HANDLE; ///< The pixels read back, then the vertices.
    std::uint32_t* mapped_ = nullptr;
    VkRenderPass pass_ = VK_NULL_HANDLE;
    VkFramebuffer framebuffer_ = VK_NULL_HANDLE;
    VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
    VkPipelineLayout layout_ = VK_NULL_HANDLE;
    VkDescriptorPool descriptor_pool_ = VK_NULL_HANDLE;
    VkDescriptorSet set_ = VK_NULL_HANDLE;
    VkCommandPool pool_ = VK_NULL_HANDLE;
    VkCommandBuffer commands_ = VK_NULL_HANDLE;
};

} // namespace pso::test
