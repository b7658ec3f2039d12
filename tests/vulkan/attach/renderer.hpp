// A renderer that knows nothing of descriptions, and calls Vulkan through a table.
#pragma once

#include "support/log_collector.hpp"
#include "support/temp_dir.hpp"
#include "vulkan/support/rig.hpp"

#include <psocache/vulkan_attach.hpp>

#include <gmock/gmock.h>

namespace pso::test {

/// One launch on a device. It destroys what it has made.
class Renderer {
public:
    Renderer(const headless::Device& device, const Options& options) : Renderer(device, device.config(), options) {}
    Renderer(const headless::Device& device, const vulkan::Config& config, const Options& options);
    ~Renderer();
    Renderer(const Renderer&) = delete;
    Renderer& operator=(const Renderer&) = delete;

    [[nodiscard]] VkShaderModule module(std::string_view shader);
    [[nodiscard]] VkPipelineLayout layout();
    [[nodiscard]] VkRenderPass pass(VkAttachmentLoadOp load);
    [[nodiscard]] VkPipelineCache cache(ByteView data = {});
    [[nodiscard]] Bytes data_of(VkPipelineCache cache) const;
    /// Destroys every module, layout and pass now.
    void destroy_inputs();

    /// A pipeline that writes `value`. The info is valid until `destroy_inputs`.
    [[nodiscard]] VkComputePipelineCreateInfo compute(std::uint32_t value, VkPipelineCreateFlags flags = 0);
    /// The info of `plain_graphics`, which is valid for as long.
    [[nodiscard]] VkGraphicsPipelineCreateInfo graphics(VkRenderPass in_pass = VK_NULL_HANDLE);

    struct Made {
        VkResult result = VK_SUCCESS;
        std::vector<VkPipeline> pipelines;
    };
    /// Any thread may call these.
    Made create(std::span<const VkComputePipelineCreateInfo> infos, VkPipelineCache with = VK_NULL_HANDLE);
    Made create(const VkComputePipelineCreateInfo& info, VkPipelineCache with = VK_NULL_HANDLE) {
        return create({&info, 1}, with);
    }
    VkPipeline create(const VkGraphicsPipelineCreateInfo& info);
    /// Creates it, and answers whether the driver says that it found it in a cache.
    [[nodiscard]] bool is_hit(VkComputePipelineCreateInfo info, VkPipelineCache with = VK_NULL_HANDLE);

    const headless::Device& gpu;
    std::unique_ptr<vulkan::Attachment> attachment;
    VolkDeviceTable vk;

private:
    template <class T, class... Arguments>
    T& keep(Arguments&&... arguments) {
        const auto kept = std::make_shared<T>(std::forward<Arguments>(arguments)...);
        structs_.push_back(kept);
        return *kept;
    }

    std::vector<std::shared_ptr<void>> structs_;
    std::vector<std::function<void()>> inputs_;
    std::vector<VkPipelineCache> caches_;
    std::mutex mutex_;
    std::vector<VkPipeline> pipelines_;
};

/// The log must stay free of warnings.
class AttachTest : public testing::Test {
protected:
    ~AttachTest() override { EXPECT_THAT(log.warnings(), testing::IsEmpty()); }

    /// As a driver update does.
    void delete_blobs() const;

    TempDir dir;
    LogCollector log;
    Options options{.directory = dir / "cache", .workers = {.cap = 2}, .log = log.sink()};
};

} // namespace pso::test
