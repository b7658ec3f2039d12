// From a pass's recipe back to its create info.
#include "registry/state.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/objects.hpp"
#include "vulkan/results.hpp"

#include <algorithm>
#include <memory>
#include <type_traits>

namespace pso::vulkan {
namespace {

/// Image layouts and load and store operations do not count towards compatibility. So where the device lacks one, as
/// a tool with no window lacks the layout for presenting, a plain one stands in.
VkImageLayout usable(const Enabled& enabled, VkImageLayout layout) {
    const auto when = [&](std::string_view needs) { return enabled.any(needs) ? layout : VK_IMAGE_LAYOUT_GENERAL; };
    switch (layout) {
    case VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL:
    case VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL: return layout;
    case VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL:
    case VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL:
    case VK_IMAGE_LAYOUT_STENCIL_ATTACHMENT_OPTIMAL:
    case VK_IMAGE_LAYOUT_STENCIL_READ_ONLY_OPTIMAL: return when("separateDepthStencilLayouts");
    case VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL:
    case VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL: return when("synchronization2");
    case VK_IMAGE_LAYOUT_PRESENT_SRC_KHR: return when("VK_KHR_swapchain");
    case VK_IMAGE_LAYOUT_FRAGMENT_DENSITY_MAP_OPTIMAL_EXT: return when("VK_EXT_fragment_density_map");
    case VK_IMAGE_LAYOUT_FRAGMENT_SHADING_RATE_ATTACHMENT_OPTIMAL_KHR: return when("VK_KHR_fragment_shading_rate");
    case VK_IMAGE_LAYOUT_ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT: return when("attachmentFeedbackLoopLayout");
    default: return layout <= VK_IMAGE_LAYOUT_PREINITIALIZED ? layout : VK_IMAGE_LAYOUT_GENERAL;
    }
}

VkAttachmentLoadOp usable(const Enabled& /*enabled*/, VkAttachmentLoadOp op) {
    return std::min(op, VK_ATTACHMENT_LOAD_OP_DONT_CARE);
}

VkAttachmentStoreOp usable(const Enabled& /*enabled*/, VkAttachmentStoreOp op) {
    return std::min(op, VK_ATTACHMENT_STORE_OP_DONT_CARE);
}

/// Both versions of the create info name their members alike, so one template fills either.
template <bool Second>
class PassBuilder {
public:
    explicit PassBuilder(const Context& context) : context_(context) {}

    [[nodiscard]] Result<VkRenderPass> create(const PassRecipe& pass) {
        Pick<VkRenderPassCreateInfo, VkRenderPassCreateInfo2> info{
            .sType = Second ? VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2 : VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
            .flags = pass.flags,
            .attachmentCount = count_of(pass.attachments),
            .pAttachments = each(pass.attachments),
            .subpassCount = count_of(pass.subpasses),
            .pSubpasses = each(pass.subpasses),
            .dependencyCount = count_of(pass.dependencies),
            .pDependencies = each(pass.dependencies)};
        if (pass.density_map) {
            prepend(info, keep(VkRenderPassFragmentDensityMapCreateInfoEXT{
                              VK_STRUCTURE_TYPE_RENDER_PASS_FRAGMENT_DENSITY_MAP_CREATE_INFO_EXT,
                              nullptr,
                              {pass.density_map->attachment, fit(pass.density_map->layout)}}));
        }
        extend(info, pass.vulkan);
        VkRenderPass created = VK_NULL_HANDLE;
        VkResult result = VK_SUCCESS;
        if constexpr (Second) {
            info.correlatedViewMaskCount = count_of(pass.correlated_views);
            info.pCorrelatedViewMasks = pass.correlated_views.data();
            result = context_.vk.vkCreateRenderPass2(context_.device, &info, context_.allocator(), &created);
        } else {
            add_views(info, pass);
            add_aspects(info, pass);
            result = context_.vk.vkCreateRenderPass(context_.device, &info, context_.allocator(), &created);
        }
        if (result != VK_SUCCESS) {
            return call_failed("vkCreateRenderPass", result);
        }
        return created;
    }

private:
    template <class First, class Later>
    using Pick = std::conditional_t<Second, Later, First>;

    auto native(const AttachmentRecipe& recipe) {
        const VkAttachmentDescription& from = recipe.description;
        Pick<VkAttachmentDescription, VkAttachmentDescription2> result{.flags = from.flags,
                                                                       .format = from.format,
                                                                       .samples = from.samples,
                                                                       .loadOp = fit(from.loadOp),
                                                                       .storeOp = fit(from.storeOp),
                                                                       .stencilLoadOp = fit(from.stencilLoadOp),
                                                                       .stencilStoreOp = fit(from.stencilStoreOp),
                                                                       .initialLayout = fit(from.initialLayout),
                                                                       .finalLayout = fit(from.finalLayout)};
        if constexpr (Second) {
            result.sType = VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2;
            extend(result, recipe.vulkan);
            if (const auto& layouts = recipe.stencil_layouts) {
                prepend(result, keep(VkAttachmentDescriptionStencilLayout{
                                    VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT, nullptr,
                                    fit(layouts->initial), fit(layouts->last)}));
            }
        }
        return result;
    }

    auto native(const Reference& from) {
        Pick<VkAttachmentReference, VkAttachmentReference2> result{.attachment = from.attachment,
                                                                   .layout = fit(from.layout)};
        if constexpr (Second) {
            result.sType = VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_2;
            result.aspectMask = from.aspects;
            if (from.stencil_layout) {
                prepend(result,
                        keep(VkAttachmentReferenceStencilLayout{VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_STENCIL_LAYOUT,
                                                                nullptr, fit(*from.stencil_layout)}));
            }
        }
        return result;
    }

    auto native(const SubpassRecipe& from) {
        Pick<VkSubpassDescription, VkSubpassDescription2> result{.flags = from.flags,
                                                                 .pipelineBindPoint = VK_PIPELINE_BIND_POINT_GRAPHICS,
                                                                 .inputAttachmentCount = count_of(from.inputs),
                                                                 .pInputAttachments = each(from.inputs),
                                                                 .colorAttachmentCount = count_of(from.colors),
                                                                 .pColorAttachments = each(from.colors),
                                                                 .pResolveAttachments = each(from.resolves),
                                                                 .pDepthStencilAttachment =
                                                                     from.depth ? &keep(native(*from.depth)) : nullptr,
                                                                 .preserveAttachmentCount = count_of(from.preserved),
                                                                 .pPreserveAttachments = from.preserved.data()};
        if constexpr (Second) {
            result.sType = VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2;
            result.viewMask = from.view_mask;
            extend(result, from.vulkan);
            if (const auto& resolve = from.depth_resolve) {
                prepend(result, keep(VkSubpassDescriptionDepthStencilResolve{
                                    VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE, nullptr,
                                    resolve->depth_mode, resolve->stencil_mode, &keep(native(resolve->target))}));
            }
            if (const auto& rate = from.shading_rate) {
                prepend(result, keep(VkFragmentShadingRateAttachmentInfoKHR{
                                    VK_STRUCTURE_TYPE_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR, nullptr,
                                    &keep(native(rate->source)), rate->texel_size}));
            }
        }
        return result;
    }

    auto native(const DependencyRecipe& recipe) {
        const VkSubpassDependency& from = recipe.dependency;
        if constexpr (Second) {
            VkSubpassDependency2 result{VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2,
                                        nullptr,
                                        from.srcSubpass,
                                        from.dstSubpass,
                                        from.srcStageMask,
                                        from.dstStageMask,
                                        from.srcAccessMask,
                                        from.dstAccessMask,
                                        from.dependencyFlags,
                                        recipe.view_offset};
            extend(result, recipe.vulkan);
            if (const auto& barrier = recipe.barrier) {
                prepend(result, keep(VkMemoryBarrier2{VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, nullptr, barrier->src_stages,
                                                      barrier->src_access, barrier->dst_stages, barrier->dst_access}));
            }
            return result;
        } else {
            return from;
        }
    }

    void add_views(VkRenderPassCreateInfo& info, const PassRecipe& pass) {
        if (pass.subpasses.front().view_mask == 0) {
            return;
        }
        auto& masks = keep(std::vector<std::uint32_t>());
        for (const SubpassRecipe& subpass : pass.subpasses) {
            masks.push_back(subpass.view_mask);
        }
        auto& offsets = keep(std::vector<std::int32_t>());
        for (const DependencyRecipe& dependency : pass.dependencies) {
            offsets.push_back(dependency.view_offset);
        }
        prepend(info,
                keep(VkRenderPassMultiviewCreateInfo{VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO, nullptr,
                                                     count_of(masks), masks.data(), count_of(offsets), offsets.data(),
                                                     count_of(pass.correlated_views), pass.correlated_views.data()}));
    }

    void add_aspects(VkRenderPassCreateInfo& info, const PassRecipe& pass) {
        auto& aspects = keep(std::vector<VkInputAttachmentAspectReference>());
        for (std::uint32_t subpass = 0; subpass < pass.subpasses.size(); ++subpass) {
            const std::vector<Reference>& inputs = pass.subpasses[subpass].inputs;
            for (std::uint32_t input = 0; input < inputs.size(); ++input) {
                if (inputs[input].aspects != 0) {
                    aspects.push_back({subpass, input, inputs[input].aspects});
                }
            }
        }
        if (!aspects.empty()) {
            prepend(info, keep(VkRenderPassInputAttachmentAspectCreateInfo{
                              VK_STRUCTURE_TYPE_RENDER_PASS_INPUT_ATTACHMENT_ASPECT_CREATE_INFO, nullptr,
                              count_of(aspects), aspects.data()}));
        }
    }

    /// The check has decoded the state already.
    template <class Head>
    void extend(Head& head, const VulkanState& state) {
        if (!state.empty()) {
            keep(*registry::State::decode(state)).chain_to(head);
        }
    }

    /// The native array for a list; null if it is empty.
    template <class Recipe>
    auto each(const std::vector<Recipe>& recipes) {
        auto& natives = keep(std::vector<decltype(native(recipes.front()))>());
        for (const Recipe& recipe : recipes) {
            natives.push_back(native(recipe));
        }
        return natives.empty() ? nullptr : natives.data();
    }

    /// Keeps a value alive, at one address, until the pass is made.
    template <class T>
    T& keep(T value) {
        return *static_cast<T*>(kept_.emplace_back(std::make_shared<T>(std::move(value))).get());
    }

    template <class Enum>
    [[nodiscard]] Enum fit(Enum value) const {
        return usable(context_.enabled, value);
    }

    const Context& context_;
    std::vector<std::shared_ptr<void>> kept_;
};

} // namespace

Result<VkRenderPass> create_pass(const Context& context, const PassRecipe& recipe) {
    return recipe.version == 2 ? PassBuilder<true>(context).create(recipe) : PassBuilder<false>(context).create(recipe);
}

} // namespace pso::vulkan
