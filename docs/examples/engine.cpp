#include "engine.hpp"

#include <idle_comp.spv.h>
#include <tinted_frag.spv.h>
#include <triangle_vert.spv.h>

#include <cstdio>
#include <cstdlib>

namespace {

void check(VkResult result, const char* what) {
    if (result < VK_SUCCESS) {
        std::fprintf(stderr, "%s failed with VkResult %d\n", what, result);
        std::exit(2);
    }
}

VkShaderModule create_module(VkDevice device, std::span<const std::uint32_t> spirv) {
    const VkShaderModuleCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = spirv.size_bytes(), .pCode = spirv.data()};
    VkShaderModule module = VK_NULL_HANDLE;
    check(vkCreateShaderModule(device, &info, nullptr, &module), "vkCreateShaderModule");
    return module;
}

// The state that all materials share.
constexpr VkVertexInputBindingDescription binding{0, 12, VK_VERTEX_INPUT_RATE_VERTEX};
constexpr VkVertexInputAttributeDescription position{0, 0, VK_FORMAT_R32G32B32_SFLOAT, 0};
constexpr VkPipelineVertexInputStateCreateInfo vertex_input{
    VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, nullptr, 0, 1, &binding, 1, &position};
constexpr VkPipelineInputAssemblyStateCreateInfo assembly{
    .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
    .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
constexpr VkPipelineViewportStateCreateInfo viewport{
    .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1};
constexpr VkPipelineRasterizationStateCreateInfo raster{
    .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
constexpr VkPipelineMultisampleStateCreateInfo multisample{
    .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
constexpr VkPipelineColorBlendAttachmentState no_blending{.colorWriteMask = 0xf};
constexpr VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                    .attachmentCount = 1,
                                                    .pAttachments = &no_blending};
constexpr VkDynamicState dynamic_states[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
constexpr VkPipelineDynamicStateCreateInfo dynamic{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0, 2,
                                                   dynamic_states};
constexpr VkFormat color_format = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkPipelineRenderingCreateInfo rendering{.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                  .colorAttachmentCount = 1,
                                                  .pColorAttachmentFormats = &color_format};

} // namespace

Engine::Engine(int argc, char** argv)
    : vertex_spirv(std::as_bytes(std::span(triangle_vert))),
      fragment_spirv(std::as_bytes(std::span(tinted_frag))),
      compute_spirv(std::as_bytes(std::span(idle_comp))) {
    const bool no_draw = argc == 3 && std::string_view(argv[2]) == "--no-draw";
    if (argc != 2 && !no_draw) {
        std::fprintf(stderr, "usage: %s CACHE_DIRECTORY [--no-draw]\n", argv[0]);
        std::exit(2);
    }
    cache_directory = argv[1];
    create_device();
    create_objects();
    if (!no_draw) {
        begin_commands();
    }
}

void Engine::draw(VkPipeline pipeline) const {
    if (commands != VK_NULL_HANDLE) {
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    }
}

void Engine::create_device() {
#ifdef ENGINE_USES_VOLK
    check(volkInitialize(), "volkInitialize");
#endif
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                             .pApplicationInfo = &application};
    check(vkCreateInstance(&instance_info, nullptr, &instance), "vkCreateInstance");
#ifdef ENGINE_USES_VOLK
    volkLoadInstance(instance);
#endif
    std::uint32_t count = 1;
    check(vkEnumeratePhysicalDevices(instance, &count, &gpu), "vkEnumeratePhysicalDevices");
    check(count == 1 ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED, "finding a GPU");

    queue_info_ = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority_};
    features_ = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .dynamicRendering = VK_TRUE};
    device_info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                   .pNext = &features_,
                   .queueCreateInfoCount = 1,
                   .pQueueCreateInfos = &queue_info_};
    check(vkCreateDevice(gpu, &device_info, nullptr, &device), "vkCreateDevice");
}

void Engine::create_objects() {
    const VkPipelineLayoutCreateInfo layout_info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    check(vkCreatePipelineLayout(device, &layout_info, nullptr, &layout), "vkCreatePipelineLayout");
    vertex_module = create_module(device, triangle_vert);
    fragment_module = create_module(device, tinted_frag);
}

void Engine::begin_commands() {
    const VkCommandPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    check(vkCreateCommandPool(device, &pool_info, nullptr, &pool_), "vkCreateCommandPool");
    const VkCommandBufferAllocateInfo allocate{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
    check(vkAllocateCommandBuffers(device, &allocate, &commands), "vkAllocateCommandBuffers");
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(vkBeginCommandBuffer(commands, &begin), "vkBeginCommandBuffer");
}

Engine::~Engine() {
    vkDestroyCommandPool(device, pool_, nullptr);
    vkDestroyShaderModule(device, fragment_module, nullptr);
    vkDestroyShaderModule(device, vertex_module, nullptr);
    vkDestroyPipelineLayout(device, layout, nullptr);
    vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance, nullptr);
}

MaterialInfo::MaterialInfo(const Engine& engine, float material_tint) : tint_(material_tint) {
    stages_[0] = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_VERTEX_BIT,
                  .module = engine.vertex_module,
                  .pName = "main"};
    stages_[1] = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_FRAGMENT_BIT,
                  .module = engine.fragment_module,
                  .pName = "main",
                  .pSpecializationInfo = &constants_};
    info = {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
            .pNext = &rendering,
            .stageCount = 2,
            .pStages = stages_,
            .pVertexInputState = &vertex_input,
            .pInputAssemblyState = &assembly,
            .pViewportState = &viewport,
            .pRasterizationState = &raster,
            .pMultisampleState = &multisample,
            .pColorBlendState = &blend,
            .pDynamicState = &dynamic,
            .layout = engine.layout};
}
