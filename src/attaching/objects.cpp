#include "attaching/objects.hpp"

#include "vulkan/chain.hpp"

namespace pso::attaching {
namespace {

using list::AssetKind;

Error unseen(std::string_view what) {
    return make_error(Errc::unsupported, "its {} is null, or was not created through psocache", what);
}

template <class Value>
Result<Value> or_unseen(const std::shared_ptr<Result<Value>>& found, std::string_view what) {
    return found != nullptr ? *found : unseen(what);
}

template <class IdType>
Result<IdType> keep(store::Captured& captured, AssetKind kind, ByteView bytes) {
    const Result<list::AssetId> id = captured.add_for_later(kind, bytes);
    return id ? Result<IdType>({id->high, id->low}) : id.error();
}

} // namespace

Objects::Objects(store::Captured& captured)
    : captured_(captured),
      resolver_{.shader = [this](const VkPipelineShaderStageCreateInfo& stage) { return shader_of(stage); },
                .layout = [this](VkPipelineLayout handle) { return or_unseen(layouts_.find(handle), "layout"); },
                .subpass = [this](VkRenderPass handle, std::uint32_t subpass) { return subpass_of(handle, subpass); }} {
}

void Objects::add(VkShaderModule handle, const VkShaderModuleCreateInfo& info) {
    for (const VkBaseInStructure& next : vulkan::Chain(info.pNext)) {
        if (next.sType != VK_STRUCTURE_TYPE_SHADER_MODULE_VALIDATION_CACHE_CREATE_INFO_EXT) {
            return modules_.add(handle, vulkan::unknown_struct("a shader module", next));
        }
    }
    modules_.add(handle, capture(info));
}

void Objects::add(VkSampler handle, const VkSamplerCreateInfo& info) {
    samplers_.add(handle, vulkan::capture_sampler(info));
}

void Objects::add(VkDescriptorSetLayout handle, const VkDescriptorSetLayoutCreateInfo& info) {
    sets_.add(handle, vulkan::capture_set(info, [this](VkSampler sampler) {
                  return or_unseen(samplers_.find(sampler), "immutable sampler");
              }));
}

void Objects::add(VkPipelineLayout handle, const VkPipelineLayoutCreateInfo& info) {
    layouts_.add(handle, capture(info));
}

void Objects::add_pass(VkRenderPass handle, const Result<Bytes>& recipe) {
    const Result<Bytes> shared = recipe ? vulkan::compatible_pass_recipe(*recipe) : recipe;
    const Result<PassId> id = shared ? keep<PassId>(captured_, AssetKind::pass, *shared) : shared.error();
    if (!id) {
        return passes_.add(handle, id.error());
    }
    std::vector<Targets> subpasses;
    while (Result<Targets> next = vulkan::subpass_targets(*id, *shared, vulkan::count_of(subpasses))) {
        subpasses.push_back(*std::move(next));
    }
    passes_.add(handle, std::move(subpasses));
}

Result<ShaderId> Objects::capture(const VkShaderModuleCreateInfo& info) {
    return keep<ShaderId>(captured_, AssetKind::shader,
                          {reinterpret_cast<const std::byte*>(info.pCode), info.codeSize});
}

Result<LayoutId> Objects::capture(const VkPipelineLayoutCreateInfo& info) {
    if (info.pNext != nullptr) {
        return vulkan::unknown_struct("the layout", *vulkan::Chain(info.pNext));
    }
    const auto ranges = vulkan::array(info.pPushConstantRanges, info.pushConstantRangeCount);
    vulkan::LayoutRecipe layout{.flags = info.flags, .push_constants = {ranges.begin(), ranges.end()}};
    for (const VkDescriptorSetLayout& handle : vulkan::array(info.pSetLayouts, info.setLayoutCount)) {
        Result<vulkan::SetRecipe> set = or_unseen(sets_.find(handle), "set layout");
        if (!set) {
            return set.error();
        }
        layout.sets.push_back(*std::move(set));
    }
    const Result<Bytes> recipe = vulkan::encode(layout);
    return recipe ? keep<LayoutId>(captured_, AssetKind::layout, *recipe) : recipe.error();
}

Result<ShaderId> Objects::shader_of(const VkPipelineShaderStageCreateInfo& stage) {
    if (stage.module != VK_NULL_HANDLE) {
        return or_unseen(modules_.find(stage.module), "shader module");
    }
    const auto* code =
        vulkan::find_in<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    return code != nullptr ? capture(*code) : Error{Errc::unsupported, "a stage has only a module identifier"};
}

Result<Targets> Objects::subpass_of(VkRenderPass handle, std::uint32_t subpass) const {
    const auto found = passes_.find(handle);
    if (found == nullptr || !*found) {
        return found != nullptr ? found->error() : unseen("render pass");
    }
    if (subpass >= (*found)->size()) {
        return make_error(Errc::invalid, "its render pass has no subpass {}", subpass);
    }
    return (**found)[subpass];
}

} // namespace pso::attaching
