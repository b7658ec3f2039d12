#include "attaching/vulkan/objects.hpp"

#include "vulkan/chain.hpp"

namespace pso::attaching {
namespace {

using list::AssetKind;

Error unseen(std::string_view what) {
    return make_error(Errc::unsupported, "its {} is null, or was not created through psocache", what);
}

template <class Held>
auto or_unseen(const std::shared_ptr<Held>& found, std::string_view what) {
    return found != nullptr ? found->value : unseen(what);
}

ByteView code_of(const VkShaderModuleCreateInfo& info) {
    return {reinterpret_cast<const std::byte*>(info.pCode), info.codeSize};
}

const VkShaderModuleCreateInfo* inline_code_of(const VkPipelineShaderStageCreateInfo& stage) {
    return stage.module == VK_NULL_HANDLE
               ? vulkan::find_in<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)
               : nullptr;
}

Digest digest_of_identifier(const std::uint8_t* identifier, std::uint32_t size) {
    return Digest::of(std::as_bytes(vulkan::array(identifier, size)));
}

} // namespace

Objects::Objects(const Next& next, store::Captured& captured, const Options& options)
    : device_(next.device),
      get_identifier_(reinterpret_cast<PFN_vkGetShaderModuleCreateInfoIdentifierEXT>(
          next.vkGetDeviceProcAddr(device_, "vkGetShaderModuleCreateInfoIdentifierEXT"))),
      holdings_(captured, options),
      resolver_{.shader = [this](const VkPipelineShaderStageCreateInfo& stage) { return shader_of(stage); },
                .layout = [this](VkPipelineLayout handle) { return or_unseen(layouts_.find(handle), "layout"); },
                .subpass = [this](VkRenderPass handle, std::uint32_t subpass) { return subpass_of(handle, subpass); },
                .linked = [this](VkPipeline handle) { return or_unseen(libraries_.find(handle), "library"); },
                .conversion = [this](VkSamplerYcbcrConversion handle) { return conversion_of(handle); }} {}

void Objects::add(VkShaderModule handle, const VkShaderModuleCreateInfo& info) {
    for (const VkBaseInStructure& next : vulkan::Chain(info.pNext)) {
        if (const registry::Struct* const known = registry::find_struct(next.sType);
            known == nullptr || known->role != registry::Role::hint) {
            return modules_.add(handle, {vulkan::unknown_struct("a shader module", next)});
        }
    }
    const Holdings::Holding held = holdings_.hold(AssetKind::shader, code_of(info));
    const ShaderId id{held.id.high, held.id.low};
    modules_.add(handle, {id, held.bytes});
    learn_identifier(info, id);
}

void Objects::add(VkSampler handle, const VkSamplerCreateInfo& info) {
    samplers_.add(handle, {vulkan::capture_sampler(info, resolver_.conversion)});
}

void Objects::add(VkSamplerYcbcrConversion handle, const VkSamplerYcbcrConversionCreateInfo& info) {
    const registry::SamplerYcbcrConversionInfo holder{};
    const auto find = [&info](registry::Handle) { return &info; };
    registry::StateWriter writer;
    const Result<> added = writer.add(&holder, VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, {.conversion = find});
    // One that cannot be stored stays unknown, which its samplers then report.
    if (Result<Bytes> bytes = added ? writer.bytes() : added.error()) {
        registry::State state = *registry::State::decode(*bytes);
        conversions_.add(handle, {*std::move(bytes), std::move(state)});
    }
}

/// The engine may not destroy a conversion while it makes a sampler with it, so the result lives long enough.
const VkSamplerYcbcrConversionCreateInfo* Objects::conversion_of(VkSamplerYcbcrConversion handle) const {
    const std::shared_ptr<Conversion> found = conversions_.find(handle);
    const registry::Handle address =
        found != nullptr ? found->state.find<registry::SamplerYcbcrConversionInfo>()->conversion : 0;
    return reinterpret_cast<const VkSamplerYcbcrConversionCreateInfo*>(static_cast<std::uintptr_t>(address));
}

void Objects::add(VkDescriptorSetLayout handle, const VkDescriptorSetLayoutCreateInfo& info) {
    const auto find_sampler = [this](VkSampler sampler) {
        return or_unseen(samplers_.find(sampler), "immutable sampler");
    };
    sets_.add(handle, {vulkan::capture_set(info, find_sampler)});
}

void Objects::add(VkPipelineLayout handle, const VkPipelineLayoutCreateInfo& info) {
    const Result<Bytes> recipe = recipe_of(info);
    if (!recipe) {
        return layouts_.add(handle, {recipe.error()});
    }
    const Holdings::Holding held = holdings_.hold(AssetKind::layout, *recipe);
    layouts_.add(handle, {LayoutId{held.id.high, held.id.low}, held.bytes});
}

void Objects::add_pass(VkRenderPass handle, const Result<Bytes>& recipe) {
    const Result<Bytes> shared = recipe ? vulkan::compatible_pass_recipe(*recipe) : recipe;
    if (!shared) {
        return passes_.add(handle, {shared.error()});
    }
    const Holdings::Holding held = holdings_.hold(AssetKind::pass, *shared);
    std::vector<Targets> subpasses;
    while (Result<Targets> next =
               vulkan::subpass_targets({held.id.high, held.id.low}, *shared, vulkan::count_of(subpasses))) {
        subpasses.push_back(*std::move(next));
    }
    passes_.add(handle, {std::move(subpasses), held.bytes});
}

Result<Bytes> Objects::recipe_of(const VkPipelineLayoutCreateInfo& info) const {
    if (info.pNext != nullptr) {
        return vulkan::unknown_struct("the layout", *vulkan::Chain(info.pNext));
    }
    const auto ranges = vulkan::array(info.pPushConstantRanges, info.pushConstantRangeCount);
    vulkan::LayoutRecipe layout{.flags = info.flags, .push_constants = {ranges.begin(), ranges.end()}};
    for (const VkDescriptorSetLayout& handle : vulkan::array(info.pSetLayouts, info.setLayoutCount)) {
        Result<vulkan::SetRecipe> set =
            handle == VK_NULL_HANDLE ? vulkan::SetRecipe{.is_null = true} : or_unseen(sets_.find(handle), "set layout");
        if (!set) {
            return set.error();
        }
        layout.sets.push_back(*std::move(set));
    }
    return vulkan::encode(layout);
}

void Objects::learn_identifier(const VkShaderModuleCreateInfo& code, ShaderId id) {
    if (get_identifier_ == nullptr) {
        return;
    }
    // Inline code may be chained to the rest of its stage's structs.
    VkShaderModuleCreateInfo alone = code;
    alone.pNext = nullptr;
    VkShaderModuleIdentifierEXT found{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_IDENTIFIER_EXT};
    get_identifier_(device_, &alone, &found);
    const Digest identifier = digest_of_identifier(found.identifier, found.identifierSize);
    auto& piece = identifiers_.piece_of(identifier);
    const std::lock_guard lock(piece.mutex);
    piece.entries[identifier] = id;
}

Result<ShaderId> Objects::shader_of(const VkPipelineShaderStageCreateInfo& stage) {
    if (const VkShaderModuleCreateInfo* const code = inline_code_of(stage)) {
        const auto id = ShaderId::of(code_of(*code));
        learn_identifier(*code, id);
        return id;
    }
    const auto* const given = vulkan::find_in<VkPipelineShaderStageModuleIdentifierCreateInfoEXT>(
        stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    if (stage.module != VK_NULL_HANDLE || given == nullptr) {
        return or_unseen(modules_.find(stage.module), "shader module");
    }
    const Digest identifier = digest_of_identifier(given->pIdentifier, given->identifierSize);
    auto& piece = identifiers_.piece_of(identifier);
    const std::lock_guard lock(piece.mutex);
    const auto known = piece.entries.find(identifier);
    return known != piece.entries.end()
               ? Result<ShaderId>(known->second)
               : Error{Errc::unsupported, "a stage has only a module identifier, whose code this launch has not seen"};
}

Result<Targets> Objects::subpass_of(VkRenderPass handle, std::uint32_t subpass) const {
    const auto found = passes_.find(handle);
    if (found == nullptr || !found->value) {
        return found != nullptr ? found->value.error() : unseen("render pass");
    }
    if (subpass >= found->value->size()) {
        return make_error(Errc::invalid, "its render pass has no subpass {}", subpass);
    }
    return (*found->value)[subpass];
}

Result<> Objects::use(const PsoDesc& desc, std::span<const VkPipelineShaderStageCreateInfo> stages) {
    std::vector<Holdings::Holding> inline_code;
    // A library without shaders may have anything in their place.
    for (const VkPipelineShaderStageCreateInfo& stage : stages.first(desc.program.stages.empty() ? 0 : stages.size())) {
        if (const VkShaderModuleCreateInfo* const code = inline_code_of(stage)) {
            inline_code.push_back(holdings_.hold(AssetKind::shader, code_of(*code)));
        }
    }
    for (const list::AssetKey asset : list::assets_of(desc)) {
        if (Result<> used = holdings_.use(asset); !used) {
            return used;
        }
    }
    return {};
}

} // namespace pso::attaching
