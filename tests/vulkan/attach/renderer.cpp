#include "vulkan/attach/renderer.hpp"

#include "store/layout.hpp"
#include "vulkan/create_info.hpp"
#include "vulkan/feedback.hpp"
#include "vulkan/support/canvas.hpp"

namespace pso::test {

Renderer::Renderer(const headless::Device& device, const vulkan::Config& config, const Options& options)
    : gpu(device), attachment(must(vulkan::attach(config, options))), vk(device.vk()) {
    attachment->intercept(vk);
}

Renderer::~Renderer() {
    // The functions have to go on working without the attachment.
    attachment.reset();
    destroy_inputs();
    for (const VkPipeline& pipeline : pipelines_) {
        vk.vkDestroyPipeline(gpu.device(), pipeline, nullptr);
    }
    for (const VkPipelineCache& made : caches_) {
        vk.vkDestroyPipelineCache(gpu.device(), made, nullptr);
    }
}

VkShaderModule Renderer::module(std::string_view shader) {
    const ByteView code = spirv(shader);
    const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size(),
                                        reinterpret_cast<const std::uint32_t*>(code.data())};
    VkShaderModule made = VK_NULL_HANDLE;
    EXPECT_EQ(vk.vkCreateShaderModule(gpu.device(), &info, nullptr, &made), VK_SUCCESS);
    inputs_.emplace_back([=, this] { vk.vkDestroyShaderModule(gpu.device(), made, nullptr); });
    return made;
}

VkPipelineLayout Renderer::layout() {
    VkDescriptorSetLayout set = VK_NULL_HANDLE;
    EXPECT_EQ(vk.vkCreateDescriptorSetLayout(gpu.device(), &result_set, nullptr, &set), VK_SUCCESS);
    const VkPipelineLayoutCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set};
    VkPipelineLayout made = VK_NULL_HANDLE;
    EXPECT_EQ(vk.vkCreatePipelineLayout(gpu.device(), &info, nullptr, &made), VK_SUCCESS);
    vk.vkDestroyDescriptorSetLayout(gpu.device(), set, nullptr);
    inputs_.emplace_back([=, this] { vk.vkDestroyPipelineLayout(gpu.device(), made, nullptr); });
    return made;
}

VkRenderPass Renderer::pass(VkAttachmentLoadOp load) {
    VkRenderPassCreateInfo info = Canvas::pass_info();
    std::vector attachments(info.pAttachments, info.pAttachments + info.attachmentCount);
    attachments[0].loadOp = load;
    attachments[0].initialLayout =
        load == VK_ATTACHMENT_LOAD_OP_LOAD ? VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL : VK_IMAGE_LAYOUT_UNDEFINED;
    info.pAttachments = attachments.data();
    VkRenderPass made = VK_NULL_HANDLE;
    EXPECT_EQ(vk.vkCreateRenderPass(gpu.device(), &info, nullptr, &made), VK_SUCCESS);
    inputs_.emplace_back([=, this] { vk.vkDestroyRenderPass(gpu.device(), made, nullptr); });
    return made;
}

VkPipelineCache Renderer::cache(ByteView data) {
    const VkPipelineCacheCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, nullptr, 0, data.size(),
                                         data.data()};
    EXPECT_EQ(vk.vkCreatePipelineCache(gpu.device(), &info, nullptr, &caches_.emplace_back()), VK_SUCCESS);
    return caches_.back();
}

Bytes Renderer::data_of(VkPipelineCache cache) const {
    std::size_t size = 0;
    EXPECT_EQ(vk.vkGetPipelineCacheData(gpu.device(), cache, &size, nullptr), VK_SUCCESS);
    Bytes data(size);
    EXPECT_EQ(vk.vkGetPipelineCacheData(gpu.device(), cache, &size, data.data()), VK_SUCCESS);
    data.resize(size);
    return data;
}

void Renderer::destroy_inputs() {
    for (const std::function<void()>& destroy : std::exchange(inputs_, {})) {
        destroy();
    }
}

VkComputePipelineCreateInfo Renderer::compute(std::uint32_t value, VkPipelineCreateFlags flags) {
    const PsoDesc& desc = keep<PsoDesc>(must(canonical(plain_compute(value))));
    return {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
            .flags = flags,
            .stage =
                keep<vulkan::StageInfos>(desc, vulkan::whole, std::array{module("plain.comp")}, keep<vulkan::Extras>())
                    .infos()[0],
            .layout = layout(),
            .basePipelineIndex = -1};
}

VkGraphicsPipelineCreateInfo Renderer::graphics(VkRenderPass in_pass) {
    const PsoDesc& desc = keep<PsoDesc>(must(canonical(plain_graphics())));
    const auto& context = keep<std::unique_ptr<const vulkan::Context>>(must(vulkan::Context::open(gpu.config())));
    VkGraphicsPipelineCreateInfo info =
        keep<vulkan::GraphicsInfo>(*context, desc, desc.targets, vulkan::whole, keep<vulkan::Extras>()).info;
    info.stageCount = 2;
    info.pStages = keep<vulkan::StageInfos>(desc, vulkan::whole, std::array{module("plain.vert"), module("plain.frag")},
                                            keep<vulkan::Extras>())
                       .infos()
                       .data();
    info.layout = layout();
    info.renderPass = in_pass;
    info.pNext = in_pass != VK_NULL_HANDLE ? nullptr : info.pNext;
    return info;
}

Renderer::Made Renderer::create(std::span<const VkComputePipelineCreateInfo> infos, VkPipelineCache with) {
    // Vulkan writes every element, so each starts as something that is no pipeline.
    Made made{.pipelines = std::vector(infos.size(), vulkan::pipeline(Pipeline{1}))};
    made.result = vk.vkCreateComputePipelines(gpu.device(), with, vulkan::count_of(infos), infos.data(), nullptr,
                                              made.pipelines.data());
    const std::lock_guard lock(mutex_);
    pipelines_.insert(pipelines_.end(), made.pipelines.begin(), made.pipelines.end());
    return made;
}

VkPipeline Renderer::create(const VkGraphicsPipelineCreateInfo& info) {
    VkPipeline made = VK_NULL_HANDLE;
    EXPECT_EQ(vk.vkCreateGraphicsPipelines(gpu.device(), VK_NULL_HANDLE, 1, &info, nullptr, &made), VK_SUCCESS);
    const std::lock_guard lock(mutex_);
    return pipelines_.emplace_back(made);
}

bool Renderer::is_hit(VkComputePipelineCreateInfo info, VkPipelineCache with) {
    const vulkan::Outcome outcome = vulkan::create_and_ask(
        vulkan::HitReports::feedback, info, [&](const auto& asking) { return create(asking, with).result; });
    EXPECT_EQ(outcome.result, VK_SUCCESS);
    EXPECT_NE(outcome.hit, Hit::unknown);
    return outcome.hit == Hit::yes;
}

void AttachTest::delete_blobs() const {
    for (const FileInfo& entry : must(native_storage().list(options.directory))) {
        if (store::is_folder_name(entry.name)) {
            std::filesystem::remove_all(store::join(options.directory, entry.name));
        }
    }
}

} // namespace pso::test
