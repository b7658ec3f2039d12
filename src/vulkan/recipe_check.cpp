// Whether a device can make the object of a recipe.
#include "base/text.hpp"
#include "key/names.hpp"
#include "vulkan/extras.hpp"
#include "vulkan/objects.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace pso::vulkan {
namespace {

/// A type of descriptor, and any one of the names that allow it to be updated after binding.
struct Allowed {
    std::uint32_t value;
    std::string_view needs;
};

using registry::Enumeration;

constexpr Allowed updatable_types[] = {
    {VK_DESCRIPTOR_TYPE_SAMPLER, "descriptorBindingSampledImageUpdateAfterBind"},
    {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, "descriptorBindingSampledImageUpdateAfterBind"},
    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, "descriptorBindingSampledImageUpdateAfterBind"},
    {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, "descriptorBindingStorageImageUpdateAfterBind"},
    {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, "descriptorBindingUniformTexelBufferUpdateAfterBind"},
    {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, "descriptorBindingStorageTexelBufferUpdateAfterBind"},
    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, "descriptorBindingUniformBufferUpdateAfterBind"},
    {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, "descriptorBindingStorageBufferUpdateAfterBind"},
    {VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, "descriptorBindingInlineUniformBlockUpdateAfterBind"},
    {VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, "descriptorBindingAccelerationStructureUpdateAfterBind"},
    {VK_DESCRIPTOR_TYPE_MUTABLE_EXT, ""},
};

/// A limit on the descriptors of some types that one stage sees, without and with update-after-bind sets.
struct StageLimit {
    const char* what;
    Flags<VkDescriptorType> types;
    std::uint32_t VkPhysicalDeviceLimits::* plain;
    std::uint32_t VkPhysicalDeviceDescriptorIndexingProperties::* updatable;
};

using Limits = VkPhysicalDeviceLimits;
using IndexingLimits = VkPhysicalDeviceDescriptorIndexingProperties;
constexpr StageLimit stage_limits[] = {
    {"samplers",
     {VK_DESCRIPTOR_TYPE_SAMPLER, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER},
     &Limits::maxPerStageDescriptorSamplers,
     &IndexingLimits::maxPerStageDescriptorUpdateAfterBindSamplers},
    {"sampled images",
     {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
      VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER},
     &Limits::maxPerStageDescriptorSampledImages,
     &IndexingLimits::maxPerStageDescriptorUpdateAfterBindSampledImages},
    {"storage images",
     {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER},
     &Limits::maxPerStageDescriptorStorageImages,
     &IndexingLimits::maxPerStageDescriptorUpdateAfterBindStorageImages},
    {"uniform buffers",
     {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC},
     &Limits::maxPerStageDescriptorUniformBuffers,
     &IndexingLimits::maxPerStageDescriptorUpdateAfterBindUniformBuffers},
    {"storage buffers",
     {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC},
     &Limits::maxPerStageDescriptorStorageBuffers,
     &IndexingLimits::maxPerStageDescriptorUpdateAfterBindStorageBuffers},
    {"input attachments",
     {VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT},
     &Limits::maxPerStageDescriptorInputAttachments,
     &IndexingLimits::maxPerStageDescriptorUpdateAfterBindInputAttachments},
};

/// The descriptors of these core types in the bindings that `counts` picks.
std::uint64_t count_descriptors(const LayoutRecipe& layout, Flags<VkDescriptorType> types, const auto& counts) {
    std::uint64_t total = 0;
    for (const SetRecipe& set : layout.sets) {
        for (const BindingRecipe& binding : set.bindings) {
            const bool counted =
                binding.type <= VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT && types.has(binding.type) && counts(set, binding);
            total += counted ? binding.count : 0;
        }
    }
    return total;
}

bool is_updatable(const SetRecipe& set) {
    return (set.flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT) != 0;
}

/// Keeps the first refusal.
class RecipeChecker {
public:
    explicit RecipeChecker(const Context& context) : context_(context), limits_(context.limits()) {}

    [[nodiscard]] Result<> run(const LayoutRecipe& layout) {
        bits("the layout's flags", layout.flags, Enumeration::PipelineLayoutCreateFlagBits);
        at_most("descriptor sets", layout.sets.size(), limits_.maxBoundDescriptorSets);
        for (const VkPushConstantRange& range : layout.push_constants) {
            at_most("bytes of push constants", std::uint64_t{range.offset} + range.size, limits_.maxPushConstantsSize);
        }
        for (std::size_t i = 0; i < layout.sets.size(); ++i) {
            check_set(fmt::format("set {}", i), layout.sets[i]);
        }
        check_counts(layout);
        return result_;
    }

    [[nodiscard]] Result<> run(const PassRecipe& pass) {
        need("a version 2 render pass", pass.version == 2, "VK_VERSION_1_2 VK_KHR_create_renderpass2");
        need("a fragment density map", pass.density_map.has_value(), "VK_EXT_fragment_density_map");
        bits("the pass's flags", pass.flags, Enumeration::RenderPassCreateFlagBits);
        extras("the pass", pass.vulkan,
               pass.version == 2 ? VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2
                                 : VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO);
        for (const AttachmentRecipe& attachment : pass.attachments) {
            extras("an attachment", attachment.vulkan, VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2);
            need("an attachment's stencil layout", attachment.stencil_layouts.has_value(),
                 "separateDepthStencilLayouts");
        }
        for (const DependencyRecipe& one : pass.dependencies) {
            const VkPipelineStageFlags stages = one.dependency.srcStageMask | one.dependency.dstStageMask;
            constexpr VkPipelineStageFlags tessellation = VK_PIPELINE_STAGE_TESSELLATION_CONTROL_SHADER_BIT |
                                                          VK_PIPELINE_STAGE_TESSELLATION_EVALUATION_SHADER_BIT;
            extras("a dependency", one.vulkan, VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2);
            need("a dependency's barrier", one.barrier.has_value(), "synchronization2");
            need("a dependency's stages", (stages & VK_PIPELINE_STAGE_GEOMETRY_SHADER_BIT) != 0, "geometryShader");
            need("a dependency's stages", (stages & tessellation) != 0, "tessellationShader");
        }
        for (std::size_t i = 0; i < pass.subpasses.size(); ++i) {
            check_subpass(fmt::format("subpass {}", i), pass, pass.subpasses[i]);
        }
        return result_;
    }

private:
    void check_set(const std::string& name, const SetRecipe& set) {
        bits(name + "'s flags", set.flags, Enumeration::DescriptorSetLayoutCreateFlagBits);
        extras(name, set.vulkan, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
        std::uint64_t descriptors = 0;
        for (const BindingRecipe& binding : set.bindings) {
            const std::string field = fmt::format("{}, binding {}", name, binding.binding);
            descriptors += binding.count;
            choice(field + "'s type", binding.type, Enumeration::DescriptorType);
            bits(field + "'s flags", binding.flags, Enumeration::DescriptorBindingFlagBits);
            if ((binding.flags & VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT) != 0) {
                const auto* const type = std::ranges::find(updatable_types, binding.type, &Allowed::value);
                type != std::end(updatable_types)
                    ? need(field + "'s update after bind", true, type->needs)
                    : keep(make_error(Errc::unsupported, "{}: its type cannot be updated after binding", field));
            }
            for (const VkDescriptorType type : binding.mutable_types) {
                choice(field + "'s mutable type", type, Enumeration::DescriptorType);
            }
            for (const SamplerRecipe& sampler : binding.samplers) {
                check_sampler(field + "'s sampler", sampler);
            }
        }
        if ((set.flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR) != 0) {
            at_most("push descriptors", descriptors, context_.properties.push.maxPushDescriptors);
        }
    }

    void check_sampler(const std::string& field, const SamplerRecipe& sampler) {
        const VkSamplerCreateInfo& info = sampler.info;
        bits(field, info.flags, Enumeration::SamplerCreateFlagBits);
        for (const VkFilter filter : {info.magFilter, info.minFilter}) {
            choice(field, filter, Enumeration::Filter);
        }
        for (const VkSamplerAddressMode mode : {info.addressModeU, info.addressModeV, info.addressModeW}) {
            choice(field, mode, Enumeration::SamplerAddressMode);
        }
        choice(field, info.mipmapMode, Enumeration::SamplerMipmapMode);
        choice(field, info.compareOp, Enumeration::CompareOp);
        if (info.borderColor > VK_BORDER_COLOR_INT_OPAQUE_WHITE) {
            keep(make_error(Errc::unsupported, "{}: a custom border colour cannot be immutable", field));
        }
        extras(field, sampler.vulkan, VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO);
        need(field + "'s LOD bias", info.mipLodBias != 0 && !context_.features.lod_bias.on, "samplerMipLodBias");
        // The default is made without the struct that names it, and so without that struct's extension.
        if (sampler.reduction != VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE) {
            choice(field, sampler.reduction, Enumeration::SamplerReductionMode);
        }
        need(field, info.anisotropyEnable != VK_FALSE, "samplerAnisotropy");
        if (info.maxAnisotropy > limits_.maxSamplerAnisotropy ||
            std::abs(info.mipLodBias) > limits_.maxSamplerLodBias) {
            keep(make_error(Errc::unsupported, "{}: its anisotropy or LOD bias is past the device's limit", field));
        }
    }

    void check_counts(const LayoutRecipe& layout) {
        const bool updatable = std::any_of(layout.sets.begin(), layout.sets.end(), is_updatable);
        VkShaderStageFlags stages = VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_COMPUTE_BIT;
        stages |= context_.features.mesh.on ? VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT : 0;
        stages |= context_.features.ray_tracing.on
                      ? 2 * VK_SHADER_STAGE_CALLABLE_BIT_KHR - VK_SHADER_STAGE_RAYGEN_BIT_KHR
                      : 0;
        for (const StageLimit& limit : stage_limits) {
            const std::string what = fmt::format("{} in one stage", limit.what);
            for (const VkShaderStageFlagBits stage : native_stages) {
                const auto visible = [&](const SetRecipe& /*set*/, const BindingRecipe& binding) {
                    return (binding.stages & stage & stages) != 0;
                };
                const auto plain = [&](const SetRecipe& set, const BindingRecipe& binding) {
                    return visible(set, binding) && !is_updatable(set);
                };
                at_most(what, count_descriptors(layout, limit.types, plain), limits_.*limit.plain);
                if (updatable) {
                    at_most(what, count_descriptors(layout, limit.types, visible),
                            context_.properties.indexing.*limit.updatable);
                }
            }
        }
        const auto plain = [](const SetRecipe& set, const BindingRecipe& /*binding*/) { return !is_updatable(set); };
        at_most("dynamic uniform buffers",
                count_descriptors(layout, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC}, plain),
                limits_.maxDescriptorSetUniformBuffersDynamic);
        at_most("dynamic storage buffers",
                count_descriptors(layout, {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC}, plain),
                limits_.maxDescriptorSetStorageBuffersDynamic);
    }

    void check_subpass(const std::string& name, const PassRecipe& pass, const SubpassRecipe& subpass) {
        bits(name + "'s flags", subpass.flags, Enumeration::SubpassDescriptionFlagBits);
        extras(name, subpass.vulkan, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2);
        at_most("colour attachments", subpass.colors.size(),
                std::min<std::uint32_t>(limits_.maxColorAttachments, max_color_targets));
        need(name + "'s view mask", subpass.view_mask != 0, "multiview");
        at_most("views", static_cast<std::uint32_t>(std::bit_width(subpass.view_mask)),
                context_.properties.multiview.maxMultiviewViewCount);
        const auto use = [&](const Reference& reference, VkFormatFeatureFlags features, VkSampleCountFlags samples) {
            need(name + "'s stencil layout", reference.stencil_layout.has_value(), "separateDepthStencilLayouts");
            if (reference.used()) {
                check_attachment(reference.attachment, pass.attachments[reference.attachment].description, features,
                                 samples);
            }
        };
        constexpr VkFormatFeatureFlags color = VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT;
        constexpr VkFormatFeatureFlags depth = VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT;
        for (const Reference& reference : subpass.inputs) {
            use(reference, color | depth, limits_.framebufferColorSampleCounts | limits_.framebufferDepthSampleCounts);
        }
        for (const Reference& reference : subpass.colors) {
            use(reference, color, limits_.framebufferColorSampleCounts);
        }
        for (const Reference& reference : subpass.resolves) {
            use(reference, color, VK_SAMPLE_COUNT_1_BIT);
        }
        use(subpass.depth.value_or(Reference{}), depth, limits_.framebufferDepthSampleCounts);
        if (subpass.depth_resolve) {
            need(name + "'s depth resolve", true, "VK_VERSION_1_2 VK_KHR_depth_stencil_resolve");
            use(subpass.depth_resolve->target, depth, VK_SAMPLE_COUNT_1_BIT);
        }
        if (subpass.shading_rate) {
            need(name + "'s shading rate attachment", true, "attachmentFragmentShadingRate");
            use(subpass.shading_rate->source, VK_FORMAT_FEATURE_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR,
                VK_SAMPLE_COUNT_1_BIT);
        }
    }

    void check_attachment(std::uint32_t position, const VkAttachmentDescription& attachment,
                          VkFormatFeatureFlags features, VkSampleCountFlags samples) {
        const auto format = static_cast<Format>(attachment.format);
        const VkFormatProperties& support = context_.format(format);
        constexpr VkSampleCountFlags any_count = 2 * VK_SAMPLE_COUNT_64_BIT - 1;
        // Resolves must have one sample on any driver.
        samples = samples != VK_SAMPLE_COUNT_1_BIT && context_.passes_take_any_samples() ? any_count : samples;
        if (((support.optimalTilingFeatures | support.linearTilingFeatures) & features) == 0 ||
            (attachment.samples & samples) == 0) {
            keep(make_error(Errc::unsupported, "attachment {}: the device cannot use {} with {} samples there",
                            position, key::name_of(format), static_cast<std::uint32_t>(attachment.samples)));
        }
    }

    void choice(const std::string& field, std::uint32_t value, Enumeration enumeration) {
        if (const registry::Enumerator* const known = registry::find_enumerator(enumeration, value)) {
            need(field, true, known->needs);
        } else {
            keep(make_error(Errc::unsupported, "{}: the value {} is not supported", field, value));
        }
    }

    void bits(const std::string& field, std::uint32_t flags, Enumeration enumeration) {
        for (; flags != 0; flags &= flags - 1) {
            choice(field, 1U << std::countr_zero(flags), enumeration);
        }
    }

    void extras(std::string_view field, const VulkanState& state, VkStructureType base) {
        if (const Result<registry::State> opened = open_state(field, state, context_.enabled, {&base, 1}); !opened) {
            keep(opened.error());
        }
    }

    void need(std::string_view field, bool used, std::string_view names) {
        if (used && !context_.enabled.any(names)) {
            keep(not_enabled(field, names));
        }
    }

    void at_most(std::string_view what, std::uint64_t count, std::uint32_t limit) {
        if (count > limit) {
            keep(make_error(Errc::unsupported, "{} {} are past the device's limit of {}", count, what, limit));
        }
    }

    void keep(Error error) {
        if (result_) {
            result_ = std::move(error);
        }
    }

    const Context& context_;
    const VkPhysicalDeviceLimits& limits_;
    Result<> result_;
};

} // namespace

Result<> check_layout(const Context& context, const LayoutRecipe& layout) {
    return RecipeChecker(context).run(layout);
}

Result<> check_conversion(const Context& context, const VkSamplerYcbcrConversionCreateInfo& conversion) {
    const VkFormatProperties support = context.ask_format(conversion.format);
    constexpr VkFormatFeatureFlags midpoint = VK_FORMAT_FEATURE_MIDPOINT_CHROMA_SAMPLES_BIT;
    constexpr VkFormatFeatureFlags cosited = VK_FORMAT_FEATURE_COSITED_CHROMA_SAMPLES_BIT;
    const VkFormatFeatureFlags features = support.optimalTilingFeatures | support.linearTilingFeatures;
    const bool lacks_filter = conversion.chromaFilter == VK_FILTER_LINEAR &&
                              (features & VK_FORMAT_FEATURE_SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER_BIT) == 0;
    if ((features & (midpoint | cosited)) == 0 || lacks_filter) {
        return make_error(Errc::unsupported, "the device has no such Y'CbCr conversion for format {}",
                          key::name_of(static_cast<Format>(conversion.format)));
    }
    return {};
}

Result<> check_pass(const Context& context, const PassRecipe& pass) {
    return RecipeChecker(context).run(pass);
}

} // namespace pso::vulkan
