// Facts from the Vulkan registry: the names of what a description or a recipe may have to refuse.
#include "vulkan/registry.hpp"

#include <string>

namespace pso::vulkan {
namespace {

struct Named {
    std::uint32_t value;
    const char* name;
};

constexpr Named structure_names[] = {
    {1000018000, "VkPipelineRasterizationStateRasterizationOrderAMD"},
    {1000028002, "VkPipelineRasterizationStateStreamCreateInfoEXT"},
    {1000044008, "VkAttachmentSampleCountInfoAMD"},
    {1000044009, "VkMultiviewPerViewAttributesInfoNVX"},
    {1000053000, "VkRenderPassMultiviewCreateInfo"},
    {1000068000, "VkPipelineRobustnessCreateInfo"},
    {1000087000, "VkPipelineViewportWScalingStateCreateInfoNV"},
    {1000098000, "VkPipelineViewportSwizzleStateCreateInfoNV"},
    {1000099001, "VkPipelineDiscardRectangleStateCreateInfoEXT"},
    {1000101001, "VkPipelineRasterizationConservativeStateCreateInfoEXT"},
    {1000102001, "VkPipelineRasterizationDepthClipStateCreateInfoEXT"},
    {1000117001, "VkRenderPassInputAttachmentAspectCreateInfo"},
    {1000117003, "VkPipelineTessellationDomainOriginStateCreateInfo"},
    {1000129005, "VkExternalFormatANDROID"},
    {1000130001, "VkSamplerReductionModeCreateInfo"},
    {1000134004, "VkPipelineShaderStageNodeCreateInfoAMDX"},
    {1000135006, "VkShaderDescriptorSetAndBindingMappingInfoEXT"},
    {1000135011, "VkSamplerCustomBorderColorIndexCreateInfoEXT"},
    {1000143002, "VkPipelineSampleLocationsStateCreateInfoEXT"},
    {1000148002, "VkPipelineColorBlendAdvancedStateCreateInfoEXT"},
    {1000149000, "VkPipelineCoverageToColorStateCreateInfoNV"},
    {1000152000, "VkPipelineCoverageModulationStateCreateInfoNV"},
    {1000156001, "VkSamplerYcbcrConversionInfo"},
    {1000160001, "VkShaderModuleValidationCacheCreateInfoEXT"},
    {1000161000, "VkDescriptorSetLayoutBindingFlagsCreateInfo"},
    {1000164000, "VkPipelineViewportShadingRateImageStateCreateInfoNV"},
    {1000164005, "VkPipelineViewportCoarseSampleOrderStateCreateInfoNV"},
    {1000166001, "VkPipelineRepresentativeFragmentTestStateCreateInfoNV"},
    {1000183000, "VkPipelineCompilerControlCreateInfoAMD"},
    {1000190001, "VkPipelineVertexInputDivisorStateCreateInfo"},
    {1000199001, "VkSubpassDescriptionDepthStencilResolve"},
    {1000205000, "VkPipelineViewportExclusiveScissorStateCreateInfoNV"},
    {1000218002, "VkRenderPassFragmentDensityMapCreateInfoEXT"},
    {1000225001, "VkPipelineShaderStageRequiredSubgroupSizeCreateInfo"},
    {1000226000, "VkFragmentShadingRateAttachmentInfoKHR"},
    {1000226001, "VkPipelineFragmentShadingRateStateCreateInfoKHR"},
    {1000232001, "VkRenderingAttachmentLocationInfo"},
    {1000232002, "VkRenderingInputAttachmentIndexInfo"},
    {1000241001, "VkAttachmentReferenceStencilLayout"},
    {1000241002, "VkAttachmentDescriptionStencilLayout"},
    {1000250001, "VkPipelineCoverageReductionStateCreateInfoNV"},
    {1000254001, "VkPipelineRasterizationProvokingVertexStateCreateInfoEXT"},
    {1000259001, "VkPipelineRasterizationLineStateCreateInfo"},
    {1000277002, "VkGraphicsPipelineShaderGroupsCreateInfoNV"},
    {1000283002, "VkDepthBiasRepresentationInfoEXT"},
    {1000287000, "VkSamplerCustomBorderColorCreateInfoEXT"},
    {1000309002, "VkRenderPassTileShadingCreateInfoQCOM"},
    {1000316010, "VkOpaqueCaptureDescriptorDataCreateInfoEXT"},
    {1000326002, "VkPipelineFragmentShadingRateEnumStateCreateInfoNV"},
    {1000351002, "VkMutableDescriptorTypeCreateInfoEXT"},
    {1000355001, "VkPipelineViewportDepthClipControlCreateInfoEXT"},
    {1000369000, "VkSubpassShadingPipelineCreateInfoHUAWEI"},
    {1000376002, "VkMultisampledRenderToSingleSampledInfoEXT"},
    {1000381001, "VkPipelineColorWriteCreateInfoEXT"},
    {1000411001, "VkSamplerBorderColorComponentMappingCreateInfoEXT"},
    {1000428001, "VkComputePipelineIndirectBufferInfoNV"},
    {1000452005, "VkExternalFormatOHOS"},
    {1000458001, "VkRenderPassCreationControlEXT"},
    {1000458002, "VkRenderPassCreationFeedbackCreateInfoEXT"},
    {1000458003, "VkRenderPassSubpassFeedbackCreateInfoEXT"},
    {1000462002, "VkPipelineShaderStageModuleIdentifierCreateInfoEXT"},
    {1000483002, "VkPipelineBinaryInfoKHR"},
    {1000518002, "VkSamplerBlockMatchWindowCreateInfoQCOM"},
    {1000519000, "VkSamplerCubicWeightsCreateInfoQCOM"},
    {1000547004, "VkTileMemorySizeInfoQCOM"},
    {1000574002, "VkMemoryBarrierAccessFlags3KHR"},
    {1000582001, "VkPipelineViewportDepthClampControlCreateInfoEXT"},
    {1000611002, "VkPipelineFragmentDensityMapLayeredCreateInfoVALVE"},
    {1000628002, "VkCustomResolveCreateInfoEXT"},
};

constexpr Named dynamic_state_names[] = {
    {1000087000, "VK_DYNAMIC_STATE_VIEWPORT_W_SCALING_NV"},
    {1000099001, "VK_DYNAMIC_STATE_DISCARD_RECTANGLE_ENABLE_EXT"},
    {1000099002, "VK_DYNAMIC_STATE_DISCARD_RECTANGLE_MODE_EXT"},
    {1000164004, "VK_DYNAMIC_STATE_VIEWPORT_SHADING_RATE_PALETTE_NV"},
    {1000164006, "VK_DYNAMIC_STATE_VIEWPORT_COARSE_SAMPLE_ORDER_NV"},
    {1000205000, "VK_DYNAMIC_STATE_EXCLUSIVE_SCISSOR_ENABLE_NV"},
    {1000205001, "VK_DYNAMIC_STATE_EXCLUSIVE_SCISSOR_NV"},
    {1000524000, "VK_DYNAMIC_STATE_ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT"},
    {1000582000, "VK_DYNAMIC_STATE_DEPTH_CLAMP_RANGE_EXT"},
};

constexpr Named flag_bit_names[] = {
    {5, "VK_PIPELINE_CREATE_2_DEFER_COMPILE_BIT_NV"},
    {11, "VK_PIPELINE_CREATE_LIBRARY_BIT_KHR"},
    {31, "VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR"},
    {32, "VK_PIPELINE_CREATE_2_EXECUTION_GRAPH_BIT_AMDX"},
    {34, "VK_PIPELINE_CREATE_2_ENABLE_LEGACY_DITHERING_BIT_EXT"},
    {36, "VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT"},
    {37, "VK_PIPELINE_CREATE_2_DISALLOW_OPACITY_MICROMAP_BIT_ARM"},
    {38, "VK_PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_EXT"},
    {40, "VK_PIPELINE_CREATE_2_PER_LAYER_FRAGMENT_DENSITY_BIT_VALVE"},
    {43, "VK_PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT"},
};

std::string look_up(std::span<const Named> names, std::uint32_t value, const char* otherwise) {
    for (const Named& named : names) {
        if (named.value == value) {
            return named.name;
        }
    }
    return otherwise + std::to_string(value);
}

} // namespace

std::string structure_name(VkStructureType type) {
    return look_up(structure_names, type, "the struct with sType ");
}

std::string dynamic_state_name(VkDynamicState state) {
    return look_up(dynamic_state_names, state, "dynamic state ");
}

std::string pipeline_flag_name(std::uint32_t bit) {
    return look_up(flag_bit_names, bit, "create flag bit ");
}

} // namespace pso::vulkan
