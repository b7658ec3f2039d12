#include "tool/foz/create_info.hpp"

namespace pso::tool::foz {
namespace {

VkAttachmentReference reference1(Value in) {
    return {in["attachment"], in["layout"]};
}

} // namespace

VkSamplerCreateInfo InfoReader::sampler(Value in) {
    return {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
            chain(in),
            in["flags"],
            in["magFilter"],
            in["minFilter"],
            in["mipmapMode"],
            in["addressModeU"],
            in["addressModeV"],
            in["addressModeW"],
            in["mipLodBias"],
            in["anisotropyEnable"],
            in["maxAnisotropy"],
            in["compareEnable"],
            in["compareOp"],
            in["minLod"],
            in["maxLod"],
            in["borderColor"],
            in["unnormalizedCoordinates"]};
}

VkDescriptorSetLayoutCreateInfo InfoReader::set_layout(Value in) {
    const auto bindings = arena_.map(in.elements("bindings"), [&](Value item) {
        return VkDescriptorSetLayoutBinding{
            item["binding"], item["descriptorType"], item["descriptorCount"], item["stageFlags"],
            exactly(handles<VkSampler>(item, "immutableSamplers"), item["descriptorCount"], item)};
    });
    return {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, chain(in), in["flags"], count_of(bindings),
            bindings.data()};
}

VkSubpassDescription InfoReader::subpass(Value in) {
    const auto inputs = arena_.map(in.elements("inputAttachments"), reference1);
    const auto colors = arena_.map(in.elements("colorAttachments"), reference1);
    const auto resolves = arena_.map(in.elements("resolveAttachments"), reference1);
    const auto preserved = numbers(in, "preserveAttachments");
    return {in["flags"],
            in["pipelineBindPoint"],
            count_of(inputs),
            inputs.data(),
            count_of(colors),
            colors.data(),
            exactly(resolves, colors.size(), in),
            in.has("depthStencilAttachment") ? arena_.keep(reference1(in["depthStencilAttachment"])) : nullptr,
            count_of(preserved),
            preserved.data()};
}

VkRenderPassCreateInfo InfoReader::pass(Value in) {
    const auto attachments = arena_.map(in.elements("attachments"), [](Value item) {
        return VkAttachmentDescription{item["flags"],          item["format"],        item["samples"],
                                       item["loadOp"],         item["storeOp"],       item["stencilLoadOp"],
                                       item["stencilStoreOp"], item["initialLayout"], item["finalLayout"]};
    });
    const auto subpasses = array(in, "subpasses", &InfoReader::subpass);
    const auto dependencies = arena_.map(in.elements("dependencies"), [](Value item) {
        return VkSubpassDependency{item["srcSubpass"],     item["dstSubpass"],    item["srcStageMask"],
                                   item["dstStageMask"],   item["srcAccessMask"], item["dstAccessMask"],
                                   item["dependencyFlags"]};
    });
    return {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
            chain(in),
            in["flags"],
            count_of(attachments),
            attachments.data(),
            count_of(subpasses),
            subpasses.data(),
            count_of(dependencies),
            dependencies.data()};
}

VkAttachmentReference2 InfoReader::reference2(Value in) {
    return {VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_2, chain(in), in["attachment"], in["layout"], in["aspectMask"]};
}

VkSubpassDescription2 InfoReader::subpass2(Value in) {
    const auto inputs = array(in, "inputAttachments", &InfoReader::reference2);
    const auto colors = array(in, "colorAttachments", &InfoReader::reference2);
    const auto resolves = array(in, "resolveAttachments", &InfoReader::reference2);
    const auto preserved = numbers(in, "preserveAttachments");
    return {VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2,
            chain(in),
            in["flags"],
            in["pipelineBindPoint"],
            in["viewMask"],
            count_of(inputs),
            inputs.data(),
            count_of(colors),
            colors.data(),
            exactly(resolves, colors.size(), in),
            optional(in, "depthStencilAttachment", &InfoReader::reference2),
            count_of(preserved),
            preserved.data()};
}

VkRenderPassCreateInfo2 InfoReader::pass2(Value in) {
    const auto attachments = arena_.map(in.elements("attachments"), [&](Value item) {
        return VkAttachmentDescription2{VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2,
                                        chain(item),
                                        item["flags"],
                                        item["format"],
                                        item["samples"],
                                        item["loadOp"],
                                        item["storeOp"],
                                        item["stencilLoadOp"],
                                        item["stencilStoreOp"],
                                        item["initialLayout"],
                                        item["finalLayout"]};
    });
    const auto subpasses = array(in, "subpasses", &InfoReader::subpass2);
    const auto dependencies = arena_.map(in.elements("dependencies"), [&](Value item) {
        return VkSubpassDependency2{VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2,
                                    chain(item),
                                    item["srcSubpass"],
                                    item["dstSubpass"],
                                    item["srcStageMask"],
                                    item["dstStageMask"],
                                    item["srcAccessMask"],
                                    item["dstAccessMask"],
                                    item["dependencyFlags"],
                                    item["viewOffset"]};
    });
    const auto correlated = numbers(in, "correlatedViewMasks");
    return {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2,
            chain(in),
            in["flags"],
            count_of(attachments),
            attachments.data(),
            count_of(subpasses),
            subpasses.data(),
            count_of(dependencies),
            dependencies.data(),
            count_of(correlated),
            correlated.data()};
}

} // namespace pso::tool::foz
