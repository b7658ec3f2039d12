// From create infos to recipes. What Vulkan ignores is not read, so equal objects get equal bytes.
#include "vulkan/chain.hpp"
#include "vulkan/recipe.hpp"

#include <psocache/vulkan.hpp>

#include <algorithm>

namespace pso::vulkan {
namespace {

Result<BindingRecipe> capture_binding(const VkDescriptorSetLayoutBinding& from, FindSampler find_sampler) {
    BindingRecipe binding{from.binding, from.descriptorType, from.descriptorCount, from.stageFlags};
    if (binding.type == VK_DESCRIPTOR_TYPE_SAMPLER || binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) {
        for (const VkSampler& handle : array(from.pImmutableSamplers, from.descriptorCount)) {
            const Result<SamplerRecipe> sampler = find_sampler(handle);
            if (!sampler) {
                return sampler.error();
            }
            binding.samplers.push_back(*sampler);
        }
    }
    return binding;
}

/// Both versions of the create info name their members alike, so one template reads either.
class PassCapture {
public:
    template <class Info>
    [[nodiscard]] Result<Bytes> run(const Info& info) {
        pass_.flags = info.flags;
        for (const auto& from : array(info.pAttachments, info.attachmentCount)) {
            extend(pass_.attachments.emplace_back(AttachmentRecipe{
                       {from.flags, from.format, from.samples, from.loadOp, from.storeOp, from.stencilLoadOp,
                        from.stencilStoreOp, from.initialLayout, from.finalLayout}}),
                   from);
        }
        for (const auto& from : array(info.pSubpasses, info.subpassCount)) {
            extend(pass_.subpasses.emplace_back(subpass(from)), from);
        }
        for (const auto& from : array(info.pDependencies, info.dependencyCount)) {
            extend(pass_.dependencies.emplace_back(
                       DependencyRecipe{{from.srcSubpass, from.dstSubpass, from.srcStageMask, from.dstStageMask,
                                         from.srcAccessMask, from.dstAccessMask, from.dependencyFlags}}),
                   from);
        }
        extend(pass_, info);
        for (const VkBaseInStructure& next : Chain(info.pNext)) {
            extend_pass(next);
        }
        return error_ ? *error_ : encode(pass_);
    }

private:
    template <class Native>
    Reference reference(const Native& from, bool is_input = false) {
        Reference result;
        if (from.attachment != VK_ATTACHMENT_UNUSED) {
            result = {from.attachment, from.layout};
            extend(result, from);
            result.aspects = is_input ? result.aspects : 0;
        }
        return result;
    }

    template <class Native>
    std::vector<Reference> references(const Native* first, std::uint32_t count, bool are_inputs = false) {
        std::vector<Reference> result;
        for (const Native& from : array(first, count)) {
            result.push_back(reference(from, are_inputs));
        }
        return result;
    }

    template <class Native>
    SubpassRecipe subpass(const Native& from) {
        if (from.pipelineBindPoint != VK_PIPELINE_BIND_POINT_GRAPHICS) {
            error_ = {Errc::unsupported, "a subpass's pipelineBindPoint is not VK_PIPELINE_BIND_POINT_GRAPHICS"};
        }
        const auto preserved = array(from.pPreserveAttachments, from.preserveAttachmentCount);
        SubpassRecipe result{.flags = from.flags,
                             .inputs = references(from.pInputAttachments, from.inputAttachmentCount, true),
                             .colors = references(from.pColorAttachments, from.colorAttachmentCount),
                             .resolves = references(from.pResolveAttachments, from.colorAttachmentCount),
                             .preserved = {preserved.begin(), preserved.end()}};
        if (from.pDepthStencilAttachment != nullptr) {
            result.depth = reference(*from.pDepthStencilAttachment);
        }
        return result;
    }

    // What version 2 adds to each struct.

    static void extend(const auto& /*recipe*/, const auto& /*version 1*/) {}

    void extend(AttachmentRecipe& attachment, const VkAttachmentDescription2& from) {
        if (const auto* layouts = only<VkAttachmentDescriptionStencilLayout>(
                "an attachment", from.pNext, VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT)) {
            attachment.stencil_layouts = {layouts->stencilInitialLayout, layouts->stencilFinalLayout};
        }
    }

    void extend(Reference& result, const VkAttachmentReference2& from) {
        result.aspects = from.aspectMask;
        if (const auto* layout = only<VkAttachmentReferenceStencilLayout>(
                "an attachment reference", from.pNext, VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_STENCIL_LAYOUT)) {
            result.stencil_layout = layout->stencilLayout;
        }
    }

    void extend(DependencyRecipe& dependency, const VkSubpassDependency2& from) {
        dependency.view_offset = from.viewOffset;
        if (const auto* barrier =
                only<VkMemoryBarrier2>("a dependency", from.pNext, VK_STRUCTURE_TYPE_MEMORY_BARRIER_2)) {
            dependency.barrier = {barrier->srcStageMask, barrier->srcAccessMask, barrier->dstStageMask,
                                  barrier->dstAccessMask};
            dependency.dependency = {
                .srcSubpass = from.srcSubpass, .dstSubpass = from.dstSubpass, .dependencyFlags = from.dependencyFlags};
        }
    }

    void extend(SubpassRecipe& result, const VkSubpassDescription2& from) {
        result.view_mask = from.viewMask;
        for (const VkBaseInStructure& next : Chain(from.pNext)) {
            if (next.sType == VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE) {
                const auto& resolve = as<VkSubpassDescriptionDepthStencilResolve>(next);
                if (resolve.pDepthStencilResolveAttachment != nullptr) {
                    result.depth_resolve = {reference(*resolve.pDepthStencilResolveAttachment),
                                            resolve.depthResolveMode, resolve.stencilResolveMode};
                }
            } else if (next.sType == VK_STRUCTURE_TYPE_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR) {
                const auto& rate = as<VkFragmentShadingRateAttachmentInfoKHR>(next);
                if (rate.pFragmentShadingRateAttachment != nullptr) {
                    result.shading_rate = {reference(*rate.pFragmentShadingRateAttachment),
                                           rate.shadingRateAttachmentTexelSize};
                }
            } else if (next.sType != VK_STRUCTURE_TYPE_RENDER_PASS_SUBPASS_FEEDBACK_CREATE_INFO_EXT) {
                error_ = unknown_struct("a subpass", next);
            }
        }
    }

    static void extend(PassRecipe& pass, const VkRenderPassCreateInfo2& from) {
        pass.version = 2;
        const auto masks = array(from.pCorrelatedViewMasks, from.correlatedViewMaskCount);
        pass.correlated_views.assign(masks.begin(), masks.end());
    }

    void extend_pass(const VkBaseInStructure& next) {
        if (next.sType == VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO && pass_.version == 1) {
            add_views(as<VkRenderPassMultiviewCreateInfo>(next));
        } else if (next.sType == VK_STRUCTURE_TYPE_RENDER_PASS_INPUT_ATTACHMENT_ASPECT_CREATE_INFO &&
                   pass_.version == 1) {
            add_aspects(as<VkRenderPassInputAttachmentAspectCreateInfo>(next));
        } else if (next.sType == VK_STRUCTURE_TYPE_RENDER_PASS_FRAGMENT_DENSITY_MAP_CREATE_INFO_EXT) {
            pass_.density_map =
                reference(as<VkRenderPassFragmentDensityMapCreateInfoEXT>(next).fragmentDensityMapAttachment);
        } else if (next.sType != VK_STRUCTURE_TYPE_RENDER_PASS_CREATION_FEEDBACK_CREATE_INFO_EXT) {
            error_ = unknown_struct("the render pass", next);
        }
    }

    void add_views(const VkRenderPassMultiviewCreateInfo& views) {
        const auto masks = array(views.pViewMasks, views.subpassCount);
        for (std::size_t i = 0; i < std::min(masks.size(), pass_.subpasses.size()); ++i) {
            pass_.subpasses[i].view_mask = masks[i];
        }
        const auto offsets = array(views.pViewOffsets, views.dependencyCount);
        for (std::size_t i = 0; i < std::min(offsets.size(), pass_.dependencies.size()); ++i) {
            pass_.dependencies[i].view_offset = offsets[i];
        }
        const auto correlated = array(views.pCorrelationMasks, views.correlationMaskCount);
        pass_.correlated_views.assign(correlated.begin(), correlated.end());
    }

    void add_aspects(const VkRenderPassInputAttachmentAspectCreateInfo& info) {
        for (const VkInputAttachmentAspectReference& one : array(info.pAspectReferences, info.aspectReferenceCount)) {
            if (one.subpass >= pass_.subpasses.size() ||
                one.inputAttachmentIndex >= pass_.subpasses[one.subpass].inputs.size()) {
                error_ = {Errc::invalid, "an aspect reference names an input attachment that the pass does not have"};
                return;
            }
            pass_.subpasses[one.subpass].inputs[one.inputAttachmentIndex].aspects = one.aspectMask;
        }
    }

    /// The struct of this type in a chain that may hold no other.
    template <class Struct>
    const Struct* only(std::string_view where, const void* chain, VkStructureType type) {
        for (const VkBaseInStructure& next : Chain(chain)) {
            if (next.sType != type) {
                error_ = unknown_struct(where, next);
            }
        }
        return find_in<Struct>(chain, type);
    }

    PassRecipe pass_;
    std::optional<Error> error_;
};

} // namespace

Result<SamplerRecipe> capture_sampler(const VkSamplerCreateInfo& info) {
    SamplerRecipe sampler{info};
    sampler.info.maxAnisotropy = info.anisotropyEnable != VK_FALSE ? info.maxAnisotropy : 0;
    sampler.info.compareOp = info.compareEnable != VK_FALSE ? info.compareOp : VK_COMPARE_OP_NEVER;
    for (const VkBaseInStructure& next : Chain(info.pNext)) {
        if (next.sType == VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO) {
            sampler.reduction = as<VkSamplerReductionModeCreateInfo>(next).reductionMode;
        } else {
            return unknown_struct("an immutable sampler", next);
        }
    }
    return sampler;
}

Result<SetRecipe> capture_set(const VkDescriptorSetLayoutCreateInfo& info, FindSampler find_sampler) {
    SetRecipe set{info.flags};
    for (const VkDescriptorSetLayoutBinding& from : array(info.pBindings, info.bindingCount)) {
        Result<BindingRecipe> binding = capture_binding(from, find_sampler);
        if (!binding) {
            return binding.error();
        }
        set.bindings.push_back(*std::move(binding));
    }
    for (const VkBaseInStructure& next : Chain(info.pNext)) {
        if (next.sType == VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO) {
            const auto& extra = as<VkDescriptorSetLayoutBindingFlagsCreateInfo>(next);
            const auto flags = array(extra.pBindingFlags, extra.bindingCount);
            for (std::size_t i = 0; i < std::min(flags.size(), set.bindings.size()); ++i) {
                set.bindings[i].flags = flags[i];
            }
        } else if (next.sType == VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT) {
            const auto& extra = as<VkMutableDescriptorTypeCreateInfoEXT>(next);
            const auto lists = array(extra.pMutableDescriptorTypeLists, extra.mutableDescriptorTypeListCount);
            for (std::size_t i = 0; i < std::min(lists.size(), set.bindings.size()); ++i) {
                const auto types = array(lists[i].pDescriptorTypes, lists[i].descriptorTypeCount);
                set.bindings[i].mutable_types.assign(types.begin(), types.end());
            }
        } else {
            return unknown_struct("a set layout", next);
        }
    }
    std::sort(set.bindings.begin(), set.bindings.end(),
              [](const auto& a, const auto& b) { return a.binding < b.binding; });
    return set;
}

Result<std::vector<std::byte>> layout_recipe(const LayoutInfo& info) {
    const auto find_sampler = [&](VkSampler handle) {
        const VkSamplerCreateInfo* const sampler = info.sampler ? info.sampler(handle) : nullptr;
        return sampler != nullptr ? capture_sampler(*sampler)
                                  : Error{Errc::invalid, "LayoutInfo::sampler does not know an immutable sampler"};
    };
    LayoutRecipe layout{.flags = info.flags,
                        .push_constants = {info.push_constants.begin(), info.push_constants.end()}};
    for (const VkDescriptorSetLayoutCreateInfo& from : info.sets) {
        Result<SetRecipe> set = capture_set(from, find_sampler);
        if (!set) {
            return with_context(fmt::format("set {}", layout.sets.size()), set.error());
        }
        layout.sets.push_back(*std::move(set));
    }
    return encode(layout);
}

Result<std::vector<std::byte>> pass_recipe(const VkRenderPassCreateInfo& info) {
    return PassCapture().run(info);
}

Result<std::vector<std::byte>> pass_recipe(const VkRenderPassCreateInfo2& info) {
    return PassCapture().run(info);
}

} // namespace pso::vulkan
