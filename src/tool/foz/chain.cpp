// The structs that an archive stores in `pNext`.
#include "tool/foz/create_info.hpp"

#include "tool/failure.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace pso::tool::foz {
namespace {

constexpr std::size_t max_chain_length = 64;

/// A struct that Fossilize records, and that no description or recipe has room for.
struct Foreign {
    std::uint32_t type = 0; ///< A number, because older headers lack some of them.
    std::string_view name{};
    bool zero_is_absent = false; ///< With every member zero it asks for what Vulkan does without it.
};

constexpr std::array<Foreign, 16> foreign_structs{{
    {1000068000, "VkPipelineRobustnessCreateInfo", true},
    {1000099001, "VkPipelineDiscardRectangleStateCreateInfoEXT"},
    {1000143000, "VkSampleLocationsInfoEXT"},
    {1000143002, "VkPipelineSampleLocationsStateCreateInfoEXT", true},
    {1000148002, "VkPipelineColorBlendAdvancedStateCreateInfoEXT"},
    {1000156000, "VkSamplerYcbcrConversionCreateInfo"},
    {1000232001, "VkRenderingAttachmentLocationInfo"},
    {1000232002, "VkRenderingInputAttachmentIndexInfo"},
    {1000283002, "VkDepthBiasRepresentationInfoEXT", true},
    {1000376002, "VkMultisampledRenderToSingleSampledInfoEXT"},
    {1000411001, "VkSamplerBorderColorComponentMappingCreateInfoEXT"},
    {1000458001, "VkRenderPassCreationControlEXT", true},
    {1000582001, "VkPipelineViewportDepthClampControlCreateInfoEXT", true},
    {1000611002, "VkPipelineFragmentDensityMapLayeredCreateInfoVALVE"},
    {1000628002, "VkCustomResolveCreateInfoEXT"},
    {1000135006, "VkShaderDescriptorSetAndBindingMappingInfoEXT"},
}};

void refuse_unless_neutral(std::uint32_t type, Value in) {
    const auto* const known = std::find_if(foreign_structs.data(), foreign_structs.data() + foreign_structs.size(),
                                           [&](const Foreign& foreign) { return foreign.type == type; });
    if (known == foreign_structs.data() + foreign_structs.size()) {
        fail(Errc::unsupported, "pNext has a struct of the unknown type {}", type);
    }
    for (const auto& [name, member] : in.json().items()) {
        if (!known->zero_is_absent || (name != "sType" && member != 0)) {
            fail(Errc::unsupported, "pNext has a {}, which cannot be imported", known->name);
        }
    }
}

VkExtent2D extent(Value in) {
    return {in["width"], in["height"]};
}

} // namespace

const void* InfoReader::chain(Value in) {
    std::vector<Value> structs = in.elements("pNext");
    in.require(structs.size() <= max_chain_length, "has too long a pNext chain");
    void* head = nullptr;
    std::reverse(structs.begin(), structs.end());
    for (const Value next : structs) {
        const VkStructureType type = next["sType"];
        void* made = nullptr;
        for (const auto read : {&InfoReader::pipeline_extension, &InfoReader::state_extension,
                                &InfoReader::layout_extension, &InfoReader::pass_extension}) {
            made = made != nullptr ? made : (this->*read)(type, next);
        }
        if (made != nullptr) {
            std::memcpy(static_cast<std::byte*>(made) + offsetof(VkBaseInStructure, pNext), &head, sizeof(head));
            head = made;
        } else if (static_cast<std::uint32_t>(type) != create_flags_2_type) {
            refuse_unless_neutral(type, next);
        }
    }
    return head;
}

void* InfoReader::pipeline_extension(VkStructureType type, Value in) {
    switch (type) {
    case VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO: {
        const auto colors = numbers<VkFormat>(in, "colorAttachmentFormats");
        return arena_.keep(VkPipelineRenderingCreateInfo{type, nullptr, in["viewMask"], count_of(colors), colors.data(),
                                                         in["depthAttachmentFormat"], in["stencilAttachmentFormat"]});
    }
    case VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT:
        return arena_.keep(VkGraphicsPipelineLibraryCreateInfoEXT{type, nullptr, in["flags"]});
    case VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR: {
        const auto libraries = handles<VkPipeline>(in, "libraries");
        return arena_.keep(VkPipelineLibraryCreateInfoKHR{type, nullptr, count_of(libraries), libraries.data()});
    }
    case VK_STRUCTURE_TYPE_PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR: {
        // The writer leaves the members out when the state is dynamic.
        if (!in.has("fragmentSize")) {
            return arena_.keep(VkPipelineFragmentShadingRateStateCreateInfoKHR{type, nullptr, {1, 1}});
        }
        const std::vector<Value> ops = in["combinerOps"].elements();
        in["combinerOps"].require(ops.size() == 2, "does not have two elements");
        return arena_.keep(VkPipelineFragmentShadingRateStateCreateInfoKHR{
            type, nullptr, extent(in["fragmentSize"]), {ops[0], ops[1]}});
    }
    case VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO:
        return arena_.keep(
            VkPipelineShaderStageRequiredSubgroupSizeCreateInfo{type, nullptr, in["requiredSubgroupSize"]});
    default: return nullptr;
    }
}

void* InfoReader::state_extension(VkStructureType type, Value in) {
    switch (type) {
    case VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT: {
        const auto divisors = arena_.map(in.elements("vertexBindingDivisors"), [](Value item) {
            return VkVertexInputBindingDivisorDescriptionEXT{item["binding"], item["divisor"]};
        });
        return arena_.keep(
            VkPipelineVertexInputDivisorStateCreateInfoEXT{type, nullptr, count_of(divisors), divisors.data()});
    }
    case VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO:
        return arena_.keep(VkPipelineTessellationDomainOriginStateCreateInfo{type, nullptr, in["domainOrigin"]});
    case VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT:
        return arena_.keep(VkPipelineViewportDepthClipControlCreateInfoEXT{type, nullptr, in["negativeOneToOne"]});
    case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT:
        return arena_.keep(
            VkPipelineRasterizationDepthClipStateCreateInfoEXT{type, nullptr, in["flags"], in["depthClipEnable"]});
    case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT:
        return arena_.keep(
            VkPipelineRasterizationStateStreamCreateInfoEXT{type, nullptr, in["flags"], in["rasterizationStream"]});
    case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT:
        return arena_.keep(VkPipelineRasterizationConservativeStateCreateInfoEXT{
            type, nullptr, in["flags"], in["conservativeRasterizationMode"], in["extraPrimitiveOverestimationSize"]});
    case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT:
        return arena_.keep(VkPipelineRasterizationLineStateCreateInfoEXT{
            type, nullptr, in["lineRasterizationMode"], in["stippledLineEnable"], in["lineStippleFactor"],
            in["lineStipplePattern"]});
    case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT:
        return arena_.keep(
            VkPipelineRasterizationProvokingVertexStateCreateInfoEXT{type, nullptr, in["provokingVertexMode"]});
    case VK_STRUCTURE_TYPE_PIPELINE_COLOR_WRITE_CREATE_INFO_EXT: {
        const auto enables = numbers(in, "colorWriteEnables");
        return arena_.keep(VkPipelineColorWriteCreateInfoEXT{type, nullptr, count_of(enables), enables.data()});
    }
    default: return nullptr;
    }
}

void* InfoReader::layout_extension(VkStructureType type, Value in) {
    switch (type) {
    case VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO: {
        const auto flags = numbers(in, "bindingFlags");
        return arena_.keep(VkDescriptorSetLayoutBindingFlagsCreateInfo{type, nullptr, count_of(flags), flags.data()});
    }
    case VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT: {
        const auto lists = arena_.map(in.elements("mutableDescriptorTypeLists"), [&](Value list) {
            const auto types = arena_.map(list.elements(), [](Value item) -> VkDescriptorType { return item; });
            return VkMutableDescriptorTypeListEXT{count_of(types), types.data()};
        });
        return arena_.keep(VkMutableDescriptorTypeCreateInfoEXT{type, nullptr, count_of(lists), lists.data()});
    }
    case VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO:
        return arena_.keep(VkSamplerReductionModeCreateInfo{type, nullptr, in["reductionMode"]});
    case VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT: {
        const std::vector<Value> color = in["customBorderColor"].elements();
        in["customBorderColor"].require(color.size() == 4, "does not have four elements");
        return arena_.keep(VkSamplerCustomBorderColorCreateInfoEXT{
            type, nullptr, {.uint32 = {color[0], color[1], color[2], color[3]}}, in["format"]});
    }
    default: return nullptr;
    }
}

void* InfoReader::pass_extension(VkStructureType type, Value in) {
    switch (type) {
    case VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO: {
        const auto masks = numbers(in, "viewMasks");
        const auto offsets = numbers<std::int32_t>(in, "viewOffsets");
        const auto correlated = numbers(in, "correlationMasks");
        return arena_.keep(VkRenderPassMultiviewCreateInfo{type, nullptr, count_of(masks), masks.data(),
                                                           count_of(offsets), offsets.data(), count_of(correlated),
                                                           correlated.data()});
    }
    case VK_STRUCTURE_TYPE_RENDER_PASS_INPUT_ATTACHMENT_ASPECT_CREATE_INFO: {
        const auto aspects = arena_.map(in.elements("aspectReferences"), [](Value item) {
            return VkInputAttachmentAspectReference{item["subpass"], item["inputAttachmentIndex"], item["aspectMask"]};
        });
        return arena_.keep(
            VkRenderPassInputAttachmentAspectCreateInfo{type, nullptr, count_of(aspects), aspects.data()});
    }
    case VK_STRUCTURE_TYPE_RENDER_PASS_FRAGMENT_DENSITY_MAP_CREATE_INFO_EXT: {
        const Value map = in["fragmentDensityMapAttachment"];
        return arena_.keep(
            VkRenderPassFragmentDensityMapCreateInfoEXT{type, nullptr, {map["attachment"], map["layout"]}});
    }
    case VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT:
        return arena_.keep(
            VkAttachmentDescriptionStencilLayout{type, nullptr, in["stencilInitialLayout"], in["stencilFinalLayout"]});
    case VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_STENCIL_LAYOUT:
        return arena_.keep(VkAttachmentReferenceStencilLayout{type, nullptr, in["stencilLayout"]});
    case VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE:
        return arena_.keep(VkSubpassDescriptionDepthStencilResolve{
            type, nullptr, in["depthResolveMode"], in["stencilResolveMode"],
            optional(in, "depthStencilResolveAttachment", &InfoReader::reference2)});
    case VK_STRUCTURE_TYPE_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR:
        return arena_.keep(VkFragmentShadingRateAttachmentInfoKHR{
            type, nullptr, optional(in, "fragmentShadingRateAttachment", &InfoReader::reference2),
            extent(in["shadingRateAttachmentTexelSize"])});
    case VK_STRUCTURE_TYPE_MEMORY_BARRIER_2:
        return arena_.keep(VkMemoryBarrier2{type, nullptr, in["srcStageMask"], in["srcAccessMask"], in["dstStageMask"],
                                            in["dstAccessMask"]});
    default: return nullptr;
    }
}

} // namespace pso::tool::foz
