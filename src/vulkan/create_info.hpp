// Vulkan's create infos for a description that has passed `check`. Each object points into itself and into its inputs.
#pragma once

#include "base/text.hpp"
#include "vulkan/context.hpp"
#include "vulkan/extras.hpp"

#include <array>
#include <vector>

namespace pso::vulkan {

/// One for each stage. Only ray tracing pipelines have so many that it allocates.
template <class T>
using PerStage = fmt::basic_memory_buffer<T, 5>;

class StageInfos {
public:
    /// `modules` has one for each stage.
    StageInfos(const PsoDesc& desc, Parts parts, std::span<const VkShaderModule> modules, Extras& extras);
    StageInfos(const StageInfos&) = delete;
    StageInfos& operator=(const StageInfos&) = delete;

    [[nodiscard]] std::span<const VkPipelineShaderStageCreateInfo> infos() const {
        return {infos_.data(), infos_.size()};
    }

private:
    void specialize(const ShaderStage& stage, VkSpecializationInfo& info);

    PerStage<VkPipelineShaderStageCreateInfo> infos_;
    PerStage<VkSpecializationInfo> specializations_;
    PerStage<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo> subgroup_sizes_;
    std::vector<VkSpecializationMapEntry> entries_;
    std::vector<std::byte> data_;
};

/// The fixed-function state of some parts of a graphics pipeline.
class GraphicsInfo {
public:
    /// `targets` stands for `desc.targets`, as in `check`.
    GraphicsInfo(const Context& context, const PsoDesc& desc, const Targets& targets, Parts parts, Extras& extras);
    GraphicsInfo(const GraphicsInfo&) = delete;
    GraphicsInfo& operator=(const GraphicsInfo&) = delete;

    /// The caller adds the flags, stages, layout and pass.
    VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                      .basePipelineIndex = -1};

private:
    void add_vertex_input(const VertexInput& input);
    void add_tessellation(const PsoDesc& desc);
    void add_viewports(const RenderState& state);
    void add_raster(const Context& context, const RenderState& state);
    void add_multisample(const Multisample& multisample, std::uint32_t samples);
    void add_depth_stencil(const DepthStencil& tests);
    void add_blend(const Context& context, const Blend& blend, const Targets& targets);
    void add_shading_rate(const ShadingRate& rate);
    void add_rendering(const Targets& targets);
    void add_dynamic_states(const PsoDesc& desc, Parts parts, std::span<const std::uint32_t> further);
    void add_extras(Extras& extras);

    // Each is written whole before it is pointed to, so none is cleared first.
    std::vector<VkVertexInputBindingDescription> bindings_;
    std::vector<VkVertexInputAttributeDescription> attributes_;
    std::vector<VkVertexInputBindingDivisorDescriptionEXT> divisors_;
    VkPipelineVertexInputStateCreateInfo vertex_input_;
    VkPipelineVertexInputDivisorStateCreateInfoEXT divisor_;
    VkPipelineInputAssemblyStateCreateInfo assembly_;
    VkPipelineTessellationStateCreateInfo tessellation_;
    VkPipelineTessellationDomainOriginStateCreateInfo domain_origin_;
    std::vector<VkViewport> viewports_;
    std::vector<VkRect2D> scissors_;
    VkPipelineViewportStateCreateInfo viewport_;
    VkPipelineViewportDepthClipControlCreateInfoEXT clip_control_;
    VkPipelineRasterizationStateCreateInfo raster_;
    VkPipelineRasterizationDepthClipStateCreateInfoEXT depth_clip_;
    VkPipelineRasterizationLineStateCreateInfoEXT line_;
    VkPipelineRasterizationProvokingVertexStateCreateInfoEXT provoking_;
    VkPipelineRasterizationConservativeStateCreateInfoEXT conservative_;
    VkPipelineRasterizationStateStreamCreateInfoEXT stream_;
    std::array<VkSampleMask, 2> sample_mask_;
    VkPipelineMultisampleStateCreateInfo multisample_;
    VkPipelineDepthStencilStateCreateInfo depth_stencil_;
    std::array<VkPipelineColorBlendAttachmentState, max_color_targets> blends_;
    VkPipelineColorBlendStateCreateInfo blend_;
    VkPipelineFragmentShadingRateStateCreateInfoKHR shading_rate_;
    std::array<VkFormat, max_color_targets> colors_;
    VkPipelineRenderingCreateInfo rendering_;
    fmt::basic_memory_buffer<VkDynamicState, 64> dynamic_states_;
    VkPipelineDynamicStateCreateInfo dynamic_;
};

} // namespace pso::vulkan
