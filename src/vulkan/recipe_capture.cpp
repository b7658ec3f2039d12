// From create infos to recipes. What Vulkan ignores is not read, so equal objects get equal bytes.
#include "registry/writer.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/recipe.hpp"

#include <psocache/vulkan.hpp>

#include <algorithm>

namespace pso::vulkan {
namespace {

/// Adds a struct that a recipe has no field for to the recipe's Vulkan state.
Result<> store_struct(VulkanState& state, std::string_view where, VkStructureType base, const VkBaseInStructure& next,
                      const registry::Surroundings& surroundings = {}) {
    registry::StateWriter writer;
    const Result<> added = writer.add(&next, base, surroundings);
    const Result<Bytes> bytes = added ? writer.bytes() : added.error();
    if (!bytes) {
        return make_error(Errc::unsupported, "{}.pNext: {}", where, bytes.error().message);
    }
    state = registry::merged(state, *bytes);
    return {};
}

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
            extend_pass(next, pass_.version == 1 ? VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO
                                                 : VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2);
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
        if (const auto* layouts = pick<VkAttachmentDescriptionStencilLayout>(
                from.pNext, VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT, attachment.vulkan, "an attachment",
                VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2)) {
            attachment.stencil_layouts = {layouts->stencilInitialLayout, layouts->stencilFinalLayout};
        }
    }

    void extend(Reference& result, const VkAttachmentReference2& from) {
        result.aspects = from.aspectMask;
        for (const VkBaseInStructure& next : Chain(from.pNext)) {
            if (next.sType == VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_STENCIL_LAYOUT) {
                result.stencil_layout = as<VkAttachmentReferenceStencilLayout>(next).stencilLayout;
            } else {
                error_ = unknown_struct("an attachment reference", next);
            }
        }
    }

    void extend(DependencyRecipe& dependency, const VkSubpassDependency2& from) {
        dependency.view_offset = from.viewOffset;
        if (const auto* barrier =
                pick<VkMemoryBarrier2>(from.pNext, VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, dependency.vulkan,
                                       "a dependency", VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2)) {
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
            } else {
                keep(store_struct(result.vulkan, "a subpass", VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2, next));
            }
        }
        // There the modes count even without an attachment: they resolve the samples that are never stored.
        const auto* const modes = find_in<VkSubpassDescriptionDepthStencilResolve>(
            from.pNext, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
        if (modes != nullptr && !result.depth_resolve && implicit_samples(result) != 0) {
            result.depth_resolve = {{}, modes->depthResolveMode, modes->stencilResolveMode};
        }
    }

    static void extend(PassRecipe& pass, const VkRenderPassCreateInfo2& from) {
        pass.version = 2;
        const auto masks = array(from.pCorrelatedViewMasks, from.correlatedViewMaskCount);
        pass.correlated_views.assign(masks.begin(), masks.end());
    }

    void extend_pass(const VkBaseInStructure& next, VkStructureType base) {
        if (next.sType == VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO && pass_.version == 1) {
            add_views(as<VkRenderPassMultiviewCreateInfo>(next));
        } else if (next.sType == VK_STRUCTURE_TYPE_RENDER_PASS_INPUT_ATTACHMENT_ASPECT_CREATE_INFO &&
                   pass_.version == 1) {
            add_aspects(as<VkRenderPassInputAttachmentAspectCreateInfo>(next));
        } else if (next.sType == VK_STRUCTURE_TYPE_RENDER_PASS_FRAGMENT_DENSITY_MAP_CREATE_INFO_EXT) {
            pass_.density_map =
                reference(as<VkRenderPassFragmentDensityMapCreateInfoEXT>(next).fragmentDensityMapAttachment);
        } else {
            keep(store_struct(pass_.vulkan, "the render pass", base, next));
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

    void keep(const Result<>& result) {
        if (!result) {
            error_ = result.error();
        }
    }

    /// The struct of this type in a chain. The others are stored in `rest`.
    template <class Struct>
    const Struct* pick(const void* chain, VkStructureType type, VulkanState& rest, std::string_view where,
                       VkStructureType base) {
        for (const VkBaseInStructure& next : Chain(chain)) {
            if (next.sType != type) {
                keep(store_struct(rest, where, base, next));
            }
        }
        return find_in<Struct>(chain, type);
    }

    PassRecipe pass_;
    std::optional<Error> error_;
};

} // namespace

Result<SamplerRecipe> capture_sampler(const VkSamplerCreateInfo& info, const FindConversion& find_conversion) {
    const auto conversion = [&](registry::Handle handle) {
        return find_conversion ? find_conversion(std::bit_cast<VkSamplerYcbcrConversion>(handle)) : nullptr;
    };
    SamplerRecipe sampler{info};
    sampler.info.pNext = nullptr;
    sampler.info.maxAnisotropy = info.anisotropyEnable != VK_FALSE ? info.maxAnisotropy : 0;
    sampler.info.compareOp = info.compareEnable != VK_FALSE ? info.compareOp : VK_COMPARE_OP_NEVER;
    for (const VkBaseInStructure& next : Chain(info.pNext)) {
        if (next.sType == VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO) {
            sampler.reduction = as<VkSamplerReductionModeCreateInfo>(next).reductionMode;
        } else if (const Result<> stored =
                       store_struct(sampler.vulkan, "an immutable sampler", VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, next,
                                    {.conversion = conversion});
                   !stored) {
            return stored.error();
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
        } else if (const Result<> stored = store_struct(set.vulkan, "a set layout",
                                                        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, next);
                   !stored) {
            return stored.error();
        }
    }
    std::sort(set.bindings.begin(), set.bindings.end(),
              [](const auto& a, const auto& b) { return a.binding < b.binding; });
    return set;
}

Result<std::vector<std::byte>> layout_recipe(const LayoutInfo& info) {
    const auto find_sampler = [&](VkSampler handle) {
        const VkSamplerCreateInfo* const sampler = info.sampler ? info.sampler(handle) : nullptr;
        return sampler != nullptr ? capture_sampler(*sampler, info.conversion)
                                  : Error{Errc::invalid, "LayoutInfo::sampler does not know an immutable sampler"};
    };
    LayoutRecipe layout{.flags = info.flags,
                        .push_constants = {info.push_constants.begin(), info.push_constants.end()}};
    for (const VkDescriptorSetLayoutCreateInfo& from : info.sets) {
        const bool is_null = layout.sets.size() < 64 && (info.null_sets >> layout.sets.size() & 1) != 0;
        Result<SetRecipe> set = is_null ? SetRecipe{.is_null = true} : capture_set(from, find_sampler);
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
