#include "vulkan/objects.hpp"

#include "vulkan/chain.hpp"
#include "vulkan/results.hpp"

#include <algorithm>

namespace pso::vulkan {

Objects::~Objects() {
    const VolkDeviceTable& vk = context_.vk;
    for (const auto& [recipe, pass] : passes_) {
        vk.vkDestroyRenderPass(context_.device, pass.handle, context_.allocator());
    }
    for (const auto& [recipe, layout] : layouts_) {
        vk.vkDestroyPipelineLayout(context_.device, layout, context_.allocator());
    }
    for (const VkDescriptorSetLayout& set : sets_) {
        vk.vkDestroyDescriptorSetLayout(context_.device, set, context_.allocator());
    }
    for (const auto& [recipe, sampler] : samplers_) {
        vk.vkDestroySampler(context_.device, sampler, context_.allocator());
    }
    for (const auto& [name, conversion] : conversions_) {
        vk.vkDestroySamplerYcbcrConversion(context_.device, conversion, context_.allocator());
    }
}

Result<VkPipelineLayout> Objects::layout(ByteView recipe) {
    const std::lock_guard lock(mutex_);
    if (const auto known = layouts_.find(as_text(recipe)); known != layouts_.end()) {
        return known->second;
    }
    const Result<LayoutRecipe> decoded = decode_layout(recipe);
    if (!decoded) {
        return decoded.error();
    }
    if (const Result<> checked = check_layout(context_, *decoded); !checked) {
        return checked.error();
    }
    Result<VkPipelineLayout> created = create_layout(*decoded);
    if (created) {
        layouts_.emplace(as_text(recipe), *created);
    }
    return created;
}

Result<const PreparedPass*> Objects::pass(ByteView recipe) {
    const std::lock_guard lock(mutex_);
    if (const auto known = passes_.find(as_text(recipe)); known != passes_.end()) {
        return &known->second;
    }
    const Result<PassRecipe> decoded = decode_pass(recipe);
    if (!decoded) {
        return decoded.error();
    }
    if (const Result<> checked = check_pass(context_, *decoded); !checked) {
        return checked.error();
    }
    const Result<VkRenderPass> created = create_pass(context_, *decoded);
    if (!created) {
        return created.error();
    }
    PreparedPass& pass = passes_.emplace(as_text(recipe), PreparedPass{*created}).first->second;
    for (std::uint32_t subpass = 0; subpass < decoded->subpasses.size(); ++subpass) {
        pass.subpasses.push_back(targets_of(*decoded, subpass));
    }
    passes_by_handle_.emplace(pass.handle, &pass);
    return &pass;
}

const PreparedPass* Objects::find(VkRenderPass pass) const {
    const std::lock_guard lock(mutex_);
    const auto known = passes_by_handle_.find(pass);
    return known != passes_by_handle_.end() ? known->second : nullptr;
}

Result<registry::Handle> Objects::conversion(ByteView name, const void* info) {
    const std::lock_guard lock(mutex_);
    return create_conversion(name, info);
}

Result<registry::Handle> Objects::create_conversion(ByteView name, const void* info) {
    if (const auto known = conversions_.find(as_text(name)); known != conversions_.end()) {
        return std::bit_cast<registry::Handle>(known->second);
    }
    const auto& wanted = *static_cast<const VkSamplerYcbcrConversionCreateInfo*>(info);
    if (const Result<> checked = check_conversion(context_, wanted); !checked) {
        return checked.error();
    }
    VkSamplerYcbcrConversion created = VK_NULL_HANDLE;
    if (const VkResult result =
            context_.vk.vkCreateSamplerYcbcrConversion(context_.device, &wanted, context_.allocator(), &created)) {
        return call_failed("vkCreateSamplerYcbcrConversion", result);
    }
    conversions_.emplace(as_text(name), created);
    return std::bit_cast<registry::Handle>(created);
}

Result<VkPipelineLayout> Objects::create_layout(const LayoutRecipe& recipe) {
    std::vector<VkDescriptorSetLayout> sets;
    for (const SetRecipe& set : recipe.sets) {
        // A device without libraries takes no null set, and an empty one does as well there.
        const Result<VkDescriptorSetLayout> created =
            set.is_null && context_.features.libraries.on ? VkDescriptorSetLayout{} : create_set(set);
        if (!created) {
            return with_context(fmt::format("set {}", sets.size()), created.error());
        }
        sets.push_back(*created);
    }
    // The one flag matters only to pipeline libraries, so a device without them can do without it.
    const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .flags = context_.features.libraries.on ? recipe.flags : 0,
                                          .setLayoutCount = count_of(sets),
                                          .pSetLayouts = sets.data(),
                                          .pushConstantRangeCount = count_of(recipe.push_constants),
                                          .pPushConstantRanges = recipe.push_constants.data()};
    VkPipelineLayout layout = VK_NULL_HANDLE;
    if (const VkResult result =
            context_.vk.vkCreatePipelineLayout(context_.device, &info, context_.allocator(), &layout)) {
        return call_failed("vkCreatePipelineLayout", result);
    }
    return layout;
}

Result<VkDescriptorSetLayout> Objects::create_set(const SetRecipe& recipe) {
    std::vector<std::vector<VkSampler>> samplers(recipe.bindings.size());
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    std::vector<VkDescriptorBindingFlags> flags;
    std::vector<VkMutableDescriptorTypeListEXT> types;
    for (const BindingRecipe& binding : recipe.bindings) {
        std::vector<VkSampler>& immutable = samplers[bindings.size()];
        for (const SamplerRecipe& wanted : binding.samplers) {
            const Result<VkSampler> created = sampler(wanted);
            if (!created) {
                return created.error();
            }
            immutable.push_back(*created);
        }
        bindings.push_back({binding.binding, binding.type, binding.count, binding.stages, immutable.data()});
        flags.push_back(binding.flags);
        types.push_back({count_of(binding.mutable_types), binding.mutable_types.data()});
    }
    VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, recipe.flags,
                                         count_of(bindings), bindings.data()};
    VkDescriptorSetLayoutBindingFlagsCreateInfo flags_info{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, count_of(flags), flags.data()};
    if (std::any_of(flags.begin(), flags.end(), [](VkDescriptorBindingFlags one) { return one != 0; })) {
        prepend(info, flags_info);
    }
    VkMutableDescriptorTypeCreateInfoEXT types_info{VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT, nullptr,
                                                    count_of(types), types.data()};
    if (std::any_of(types.begin(), types.end(), [](const auto& list) { return list.descriptorTypeCount != 0; })) {
        prepend(info, types_info);
    }
    registry::State extras = *registry::State::decode(recipe.vulkan);
    extras.chain_to(info);
    VkDescriptorSetLayoutSupport support{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_SUPPORT};
    context_.vk.vkGetDescriptorSetLayoutSupport(context_.device, &info, &support);
    if (support.supported == VK_FALSE) {
        return Error{Errc::unsupported, "the device cannot make this set layout"};
    }
    VkDescriptorSetLayout set = VK_NULL_HANDLE;
    if (const VkResult result =
            context_.vk.vkCreateDescriptorSetLayout(context_.device, &info, context_.allocator(), &set)) {
        return call_failed("vkCreateDescriptorSetLayout", result);
    }
    return sets_.emplace_back(set);
}

Result<VkSampler> Objects::sampler(const SamplerRecipe& recipe) {
    const Bytes key = encode(recipe);
    if (const auto known = samplers_.find(as_text(key)); known != samplers_.end()) {
        return known->second;
    }
    VkSamplerCreateInfo info = recipe.info;
    info.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO;
    VkSamplerReductionModeCreateInfo reduction{VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO, nullptr,
                                               recipe.reduction};
    if (recipe.reduction != VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE) {
        prepend(info, reduction);
    }
    registry::State extras = *registry::State::decode(recipe.vulkan);
    if (const Result<> made = extras.make_conversions([this](auto... given) { return create_conversion(given...); });
        !made) {
        return made.error();
    }
    extras.chain_to(info);
    VkSampler created = VK_NULL_HANDLE;
    if (const VkResult result = context_.vk.vkCreateSampler(context_.device, &info, context_.allocator(), &created)) {
        return call_failed("vkCreateSampler", result);
    }
    samplers_.emplace(as_text(key), created);
    return created;
}

} // namespace pso::vulkan
