#pragma once

#include "registry/state.hpp"
#include "vulkan/context.hpp"
#include "vulkan/recipe.hpp"

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace pso::vulkan {

struct PreparedPass {
    VkRenderPass handle = VK_NULL_HANDLE;
    std::vector<Targets> subpasses{};
};

/// The layouts and passes made from recipes, one for each distinct recipe. All live as long as this object: they are
/// few and small, and before Vulkan 1.3 a pipeline may still need its layout. Any thread may call any function.
class Objects {
public:
    explicit Objects(const Context& context) : context_(context) {}
    ~Objects();
    Objects(const Objects&) = delete;
    Objects& operator=(const Objects&) = delete;

    [[nodiscard]] Result<VkPipelineLayout> layout(ByteView recipe);
    [[nodiscard]] Result<const PreparedPass*> pass(ByteView recipe);
    /// Null for a pass that was not made here.
    [[nodiscard]] const PreparedPass* find(VkRenderPass pass) const;
    /// A `registry::State::MakeConversion`.
    [[nodiscard]] Result<registry::Handle> conversion(ByteView name, const void* info);

private:
    // Called with the mutex held.
    [[nodiscard]] Result<registry::Handle> create_conversion(ByteView name, const void* info);
    [[nodiscard]] Result<VkPipelineLayout> create_layout(const LayoutRecipe& recipe);
    [[nodiscard]] Result<VkDescriptorSetLayout> create_set(const SetRecipe& recipe);
    [[nodiscard]] Result<VkSampler> sampler(const SamplerRecipe& recipe);

    template <class Value>
    using ByRecipe = std::map<std::string, Value, std::less<>>;

    const Context& context_;
    mutable std::mutex mutex_;
    ByRecipe<VkSamplerYcbcrConversion> conversions_;
    ByRecipe<VkSampler> samplers_; ///< Shared, because a device allows only a few thousand.
    std::vector<VkDescriptorSetLayout> sets_;
    ByRecipe<VkPipelineLayout> layouts_;
    ByRecipe<PreparedPass> passes_;
    std::map<VkRenderPass, const PreparedPass*> passes_by_handle_;
};

/// `unsupported` unless the device can make the object.
[[nodiscard]] Result<> check_layout(const Context& context, const LayoutRecipe& layout);
[[nodiscard]] Result<> check_conversion(const Context& context, const VkSamplerYcbcrConversionCreateInfo& conversion);
[[nodiscard]] Result<> check_pass(const Context& context, const PassRecipe& pass);

/// For a recipe that has passed the check.
[[nodiscard]] Result<VkRenderPass> create_pass(const Context& context, const PassRecipe& recipe);

} // namespace pso::vulkan
