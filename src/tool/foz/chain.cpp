// The structs that an archive stores in `pNext`.
#include "tool/foz/create_info.hpp"

#include "registry/schema.hpp"
#include "tool/failure.hpp"

#include <algorithm>

namespace pso::tool::foz {
namespace {

constexpr std::size_t max_chain_length = 64;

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
        for (const auto read :
             {&InfoReader::pipeline_extension, &InfoReader::layout_extension, &InfoReader::pass_extension}) {
            made = made != nullptr ? made : (this->*read)(type, next);
        }
        made = made != nullptr ? made : any_extension(type, next);
        registry::set_header(made, {registry::header_of(made).type, std::exchange(head, made)});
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
    case VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT: {
        const auto divisors = arena_.map(in.elements("vertexBindingDivisors"), [](Value item) {
            return VkVertexInputBindingDivisorDescriptionEXT{item["binding"], item["divisor"]};
        });
        return arena_.keep(
            VkPipelineVertexInputDivisorStateCreateInfoEXT{type, nullptr, count_of(divisors), divisors.data()});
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
    case VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO: {
        // The writer puts a conversion's create info where the sampler had its handle.
        const std::vector<Value> rgba = in["components"].elements();
        in["components"].require(rgba.size() == 4, "does not have four elements");
        const auto* const conversion =
            arena_.keep(VkSamplerYcbcrConversionCreateInfo{type,
                                                           nullptr,
                                                           in["format"],
                                                           in["ycbcrModel"],
                                                           in["ycbcrRange"],
                                                           {rgba[0], rgba[1], rgba[2], rgba[3]},
                                                           in["xChromaOffset"],
                                                           in["yChromaOffset"],
                                                           in["chromaFilter"],
                                                           in["forceExplicitReconstruction"]});
        return arena_.keep(
            registry::SamplerYcbcrConversionInfo{.conversion = reinterpret_cast<std::uintptr_t>(conversion)});
    }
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
    case VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE:
        return arena_.keep(VkSubpassDescriptionDepthStencilResolve{
            type, nullptr, in["depthResolveMode"], in["stencilResolveMode"],
            optional(in, "depthStencilResolveAttachment", &InfoReader::reference2)});
    case VK_STRUCTURE_TYPE_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR:
        return arena_.keep(VkFragmentShadingRateAttachmentInfoKHR{
            type, nullptr, optional(in, "fragmentShadingRateAttachment", &InfoReader::reference2),
            extent(in["shadingRateAttachmentTexelSize"])});
    default: return nullptr;
    }
}

} // namespace pso::tool::foz
