// The engine's modules, layouts and passes: from their handles to ids, and into the capture.
#pragma once

#include "attaching/holdings.hpp"
#include "attaching/vulkan/handle_map.hpp"
#include "attaching/vulkan/next.hpp"
#include "registry/state.hpp"
#include "vulkan/recipe.hpp"

#include <psocache/vulkan.hpp>

namespace pso::attaching {

/// An object that cannot be captured is kept with the reason, which its pipelines then report. Any thread may call any
/// function.
class Objects {
public:
    Objects(const Next& next, store::Captured& captured, const Options& options);
    Objects(const Objects&) = delete;
    Objects& operator=(const Objects&) = delete;

    // Call these once the driver has made the object.
    void add(VkShaderModule handle, const VkShaderModuleCreateInfo& info);
    void add(VkSampler handle, const VkSamplerCreateInfo& info);
    void add(VkSamplerYcbcrConversion handle, const VkSamplerYcbcrConversionCreateInfo& info);
    void add(VkDescriptorSetLayout handle, const VkDescriptorSetLayoutCreateInfo& info);
    void add(VkPipelineLayout handle, const VkPipelineLayoutCreateInfo& info);
    void add(VkRenderPass handle, const VkRenderPassCreateInfo& info) { add_pass(handle, vulkan::pass_recipe(info)); }
    void add(VkRenderPass handle, const VkRenderPassCreateInfo2& info) { add_pass(handle, vulkan::pass_recipe(info)); }
    /// `digest` is an error if no description holds the library.
    void add_library(VkPipeline handle, Result<Digest> digest) { libraries_.add(handle, {std::move(digest)}); }

    // On a 32-bit target these handles are all of one type, so they cannot be overloads.
    void remove_module(VkShaderModule handle) { modules_.remove(handle); }
    void remove_sampler(VkSampler handle) { samplers_.remove(handle); }
    void remove_conversion(VkSamplerYcbcrConversion handle) { conversions_.remove(handle); }
    void remove_pipeline(VkPipeline handle) { libraries_.remove(handle); }
    void remove_set(VkDescriptorSetLayout handle) { sets_.remove(handle); }
    void remove_layout(VkPipelineLayout handle) { layouts_.remove(handle); }
    void remove_pass(VkRenderPass handle) { passes_.remove(handle); }

    [[nodiscard]] const vulkan::Resolver& resolver() const { return resolver_; }

    /// Has the assets of a description saved. `stages` are those of its create info.
    [[nodiscard]] Result<> use(const PsoDesc& desc, std::span<const VkPipelineShaderStageCreateInfo> stages);

private:
    template <class Value>
    struct Held {
        Result<Value> value;
        std::shared_ptr<const void> bytes{};
    };

    /// A deep copy of a create info, which it has inside a `VkSamplerYcbcrConversionInfo`.
    struct Conversion {
        Bytes bytes;
        registry::State state;
    };

    [[nodiscard]] const VkSamplerYcbcrConversionCreateInfo* conversion_of(VkSamplerYcbcrConversion handle) const;
    void add_pass(VkRenderPass handle, const Result<Bytes>& recipe);
    [[nodiscard]] Result<Bytes> recipe_of(const VkPipelineLayoutCreateInfo& info) const;
    [[nodiscard]] Result<ShaderId> shader_of(const VkPipelineShaderStageCreateInfo& stage);
    [[nodiscard]] Result<Targets> subpass_of(VkRenderPass handle, std::uint32_t subpass) const;
    void learn_identifier(const VkShaderModuleCreateInfo& code, ShaderId id);

    VkDevice device_;
    PFN_vkGetShaderModuleCreateInfoIdentifierEXT get_identifier_; ///< Null unless its extension is enabled.
    Holdings holdings_;
    vulkan::Resolver resolver_;
    HandleMap<VkShaderModule, Held<ShaderId>> modules_;
    HandleMap<VkSampler, Held<vulkan::SamplerRecipe>> samplers_;
    HandleMap<VkSamplerYcbcrConversion, Conversion> conversions_;
    HandleMap<VkPipeline, Held<Digest>> libraries_;
    HandleMap<VkDescriptorSetLayout, Held<vulkan::SetRecipe>> sets_;
    HandleMap<VkPipelineLayout, Held<LayoutId>> layouts_;
    HandleMap<VkRenderPass, Held<std::vector<Targets>>> passes_; ///< Each has the targets of its subpasses.
    /// A stage that gives only an identifier has to reach the cache that its module's pipelines went to.
    runtime::Partitioned<Digest, ShaderId, IdHash> identifiers_;
};

} // namespace pso::attaching
