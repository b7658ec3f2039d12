#include "tool/vulkan/workload.hpp"

#include "base/bytes.hpp"
#include "tool/failure.hpp"

#include <workload_frag.spv.h>
#include <workload_vert.spv.h>

#include <cstdlib>
#include <random>

namespace pso::tool {
namespace {

constexpr VkExtent2D canvas_size{8, 8};

constexpr VkAttachmentDescription canvas_attachment{.format = VK_FORMAT_R8G8B8A8_UNORM,
                                                    .samples = VK_SAMPLE_COUNT_1_BIT,
                                                    .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                                    .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                                    .finalLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
constexpr VkAttachmentReference canvas_reference{0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
constexpr VkSubpassDescription canvas_subpass{.colorAttachmentCount = 1, .pColorAttachments = &canvas_reference};
constexpr VkRenderPassCreateInfo canvas_pass{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                             .attachmentCount = 1,
                                             .pAttachments = &canvas_attachment,
                                             .subpassCount = 1,
                                             .pSubpasses = &canvas_subpass};

void require_success(VkResult result) {
    if (result != VK_SUCCESS) {
        fail(Errc::failed, "cannot draw on this device (VkResult {})", static_cast<int>(result));
    }
}

/// A few pixels to draw to.
class Canvas {
public:
    explicit Canvas(const headless::Device& gpu) : gpu_(gpu), vk_(gpu.vk()), device_(gpu.device()) {}
    Canvas(const Canvas&) = delete;
    Canvas& operator=(const Canvas&) = delete;

    ~Canvas() {
        vk_.vkDestroyCommandPool(device_, pool_, nullptr);
        vk_.vkDestroyFramebuffer(device_, framebuffer_, nullptr);
        vk_.vkDestroyRenderPass(device_, pass_, nullptr);
        vk_.vkDestroyImageView(device_, view_, nullptr);
        vk_.vkDestroyImage(device_, image_, nullptr);
        vk_.vkFreeMemory(device_, memory_, nullptr);
    }

    /// Apart from the constructor, so that the destructor cleans up after a failure.
    void create() {
        create_image();
        require_success(vk_.vkCreateRenderPass(device_, &canvas_pass, nullptr, &pass_));
        const VkFramebufferCreateInfo framebuffer{VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                                  nullptr,
                                                  0,
                                                  pass_,
                                                  1,
                                                  &view_,
                                                  canvas_size.width,
                                                  canvas_size.height,
                                                  1};
        require_success(vk_.vkCreateFramebuffer(device_, &framebuffer, nullptr, &framebuffer_));
        const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, gpu_.queue_family()};
        require_success(vk_.vkCreateCommandPool(device_, &pool, nullptr, &pool_));
        const VkCommandBufferAllocateInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                                   VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
        require_success(vk_.vkAllocateCommandBuffers(device_, &commands, &commands_));
        // A queue's first submission is slow whatever it holds, and must not be taken for a compile.
        draw(VK_NULL_HANDLE);
    }

    void draw(VkPipeline pipeline) {
        require_success(vk_.vkResetCommandPool(device_, pool_, 0));
        const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
        require_success(vk_.vkBeginCommandBuffer(commands_, &begin));
        const VkRenderPassBeginInfo pass{
            VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass_, framebuffer_, {{}, canvas_size}};
        vk_.vkCmdBeginRenderPass(commands_, &pass, VK_SUBPASS_CONTENTS_INLINE);
        if (pipeline != VK_NULL_HANDLE) {
            const VkViewport viewport{0, 0, canvas_size.width, canvas_size.height, 0, 1};
            vk_.vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
            vk_.vkCmdSetViewport(commands_, 0, 1, &viewport);
            vk_.vkCmdSetScissor(commands_, 0, 1, &pass.renderArea);
            vk_.vkCmdDraw(commands_, 3, 1, 0, 0);
        }
        vk_.vkCmdEndRenderPass(commands_);
        require_success(vk_.vkEndCommandBuffer(commands_));
        const VkSubmitInfo submit{
            .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_};
        require_success(vk_.vkQueueSubmit(gpu_.queue(), 1, &submit, VK_NULL_HANDLE));
        require_success(vk_.vkQueueWaitIdle(gpu_.queue()));
    }

private:
    void create_image() {
        const VkImageCreateInfo image{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                      .imageType = VK_IMAGE_TYPE_2D,
                                      .format = canvas_attachment.format,
                                      .extent = {canvas_size.width, canvas_size.height, 1},
                                      .mipLevels = 1,
                                      .arrayLayers = 1,
                                      .samples = VK_SAMPLE_COUNT_1_BIT,
                                      .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
        require_success(vk_.vkCreateImage(device_, &image, nullptr, &image_));
        VkMemoryRequirements needs{};
        vk_.vkGetImageMemoryRequirements(device_, image_, &needs);
        const VkMemoryAllocateInfo memory{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                          unwrap(gpu_.memory_type(needs.memoryTypeBits, 0))};
        require_success(vk_.vkAllocateMemory(device_, &memory, nullptr, &memory_));
        require_success(vk_.vkBindImageMemory(device_, image_, memory_, 0));
        const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                         .image = image_,
                                         .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                         .format = image.format,
                                         .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
        require_success(vk_.vkCreateImageView(device_, &view, nullptr, &view_));
    }

    const headless::Device& gpu_;
    const VolkDeviceTable& vk_;
    VkDevice device_;
    VkImage image_ = VK_NULL_HANDLE;
    VkDeviceMemory memory_ = VK_NULL_HANDLE;
    VkImageView view_ = VK_NULL_HANDLE;
    VkRenderPass pass_ = VK_NULL_HANDLE;
    VkFramebuffer framebuffer_ = VK_NULL_HANDLE;
    VkCommandPool pool_ = VK_NULL_HANDLE;
    VkCommandBuffer commands_ = VK_NULL_HANDLE;
};

} // namespace

Workload vulkan_workload(const headless::Device& device, std::uint32_t pipelines) {
    const ShaderId vertex = ShaderId::of("workload.vert");
    const ShaderId fragment = ShaderId::of("workload.frag");
    const LayoutId layout = LayoutId::of("workload");
    const PassId pass = PassId::of("workload");
    const Bytes layout_recipe = unwrap(vulkan::layout_recipe({}));
    const Bytes pass_recipe = unwrap(vulkan::pass_recipe(canvas_pass));

    Workload workload{.pack = Pack("vulkan")};
    workload.pack.add(vertex, {.bytes = std::as_bytes(std::span(workload_vert))});
    workload.pack.add(fragment, {.bytes = std::as_bytes(std::span(workload_frag))});
    workload.pack.add(layout, {.bytes = layout_recipe});
    workload.pack.add(pass, {.bytes = pass_recipe});
    const std::uint32_t first_seed = std::random_device()();
    for (std::uint32_t i = 0; i < pipelines; ++i) {
        workload.descs.push_back({.program = {.stages = {{.stage = Stage::vertex, .shader = vertex},
                                                         {.stage = Stage::fragment,
                                                          .shader = fragment,
                                                          .constants = {{0, first_seed + i}}}}},
                                  .layout = layout,
                                  .targets = unwrap(vulkan::subpass_targets(pass, pass_recipe, 0))});
    }
    if (device.can_draw()) {
        const auto canvas = std::make_shared<Canvas>(device);
        canvas->create();
        workload.draw = [canvas](Pipeline pipeline) {
            return attempt([&] { canvas->draw(vulkan::pipeline(pipeline)); });
        };
    }
    return workload;
}

} // namespace pso::tool
