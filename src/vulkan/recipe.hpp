// Pipeline layouts and render passes as values, and their bytes.
//
// A recipe is a letter ('L' or 'P'), a version byte, then the members below in order: each number a varint (a float by
// its bits, a signed number as 32 bits), each list its length and then its elements, each optional a list of 0 or 1.
// Version 2 adds the members called `vulkan`, as a length and bytes, and `is_null`. It is written only where one of
// them is used, so that other recipes keep their bytes and their ids.
#pragma once

#include "base/bytes.hpp"
#include "base/function_ref.hpp"

#include <psocache/vulkan.hpp>

#include <optional>
#include <vector>

namespace pso::vulkan {

struct SamplerRecipe {
    VkSamplerCreateInfo info{}; ///< Without `sType` and `pNext`.
    VkSamplerReductionMode reduction{};
    VulkanState vulkan{};
};

struct BindingRecipe {
    std::uint32_t binding = 0;
    VkDescriptorType type{};
    std::uint32_t count = 0;
    VkShaderStageFlags stages = 0;
    VkDescriptorBindingFlags flags = 0;
    std::vector<SamplerRecipe> samplers{}; ///< None, or `count` immutable ones.
    std::vector<VkDescriptorType> mutable_types{};
};

struct SetRecipe {
    VkDescriptorSetLayoutCreateFlags flags = 0;
    std::vector<BindingRecipe> bindings{}; ///< By rising binding number.
    VulkanState vulkan{};
    bool is_null = false;
};

struct LayoutRecipe {
    VkPipelineLayoutCreateFlags flags = 0;
    std::vector<SetRecipe> sets{};
    std::vector<VkPushConstantRange> push_constants{};
};

struct StencilLayouts {
    VkImageLayout initial{};
    VkImageLayout last{};
};

struct AttachmentRecipe {
    VkAttachmentDescription description{};
    std::optional<StencilLayouts> stencil_layouts{};
    VulkanState vulkan{};
};

struct Reference {
    std::uint32_t attachment = VK_ATTACHMENT_UNUSED;
    VkImageLayout layout{};
    VkImageAspectFlags aspects = 0; ///< Input attachments only.
    std::optional<VkImageLayout> stencil_layout{};

    [[nodiscard]] bool used() const { return attachment != VK_ATTACHMENT_UNUSED; }
};

struct DepthResolve {
    Reference target{};
    VkResolveModeFlagBits depth_mode{};
    VkResolveModeFlagBits stencil_mode{};
};

struct RateAttachment {
    Reference source{};
    VkExtent2D texel_size{};
};

struct SubpassRecipe {
    VkSubpassDescriptionFlags flags = 0;
    std::uint32_t view_mask = 0;
    std::vector<Reference> inputs{};
    std::vector<Reference> colors{};
    std::vector<Reference> resolves{}; ///< None, or one for each colour.
    std::optional<Reference> depth{};
    std::vector<std::uint32_t> preserved{};
    std::optional<DepthResolve> depth_resolve{};
    std::optional<RateAttachment> shading_rate{};
    VulkanState vulkan{};
};

struct Barrier {
    std::uint64_t src_stages = 0;
    std::uint64_t src_access = 0;
    std::uint64_t dst_stages = 0;
    std::uint64_t dst_access = 0;
};

struct DependencyRecipe {
    VkSubpassDependency dependency{};
    std::int32_t view_offset = 0;
    std::optional<Barrier> barrier{};
    VulkanState vulkan{};
};

struct PassRecipe {
    std::uint32_t version = 1; ///< Of the create info: the pass is made again by the same function.
    VkRenderPassCreateFlags flags = 0;
    std::vector<AttachmentRecipe> attachments{};
    std::vector<SubpassRecipe> subpasses{};
    std::vector<DependencyRecipe> dependencies{};
    std::vector<std::uint32_t> correlated_views{};
    std::optional<Reference> density_map{};
    VulkanState vulkan{};
};

using FindSampler = FunctionRef<Result<SamplerRecipe>(VkSampler)>;

[[nodiscard]] Result<SamplerRecipe> capture_sampler(const VkSamplerCreateInfo& info,
                                                    const FindConversion& find_conversion);
[[nodiscard]] Result<SetRecipe> capture_set(const VkDescriptorSetLayoutCreateInfo& info, FindSampler find_sampler);

inline constexpr std::size_t max_recipe_size = std::size_t{256} << 10;

/// `invalid` if the value contradicts itself, `too_large` past `max_recipe_size`.
[[nodiscard]] Result<Bytes> encode(const LayoutRecipe& layout);
[[nodiscard]] Result<Bytes> encode(const PassRecipe& pass);
/// Only to tell samplers apart.
[[nodiscard]] Bytes encode(const SamplerRecipe& sampler);

/// `damaged`, `newer_format` or `too_large`. Every index in the result is in range.
[[nodiscard]] Result<LayoutRecipe> decode_layout(ByteView bytes);
[[nodiscard]] Result<PassRecipe> decode_pass(ByteView bytes);

/// The samples that a subpass draws with although its attachments may have one; 0 if it is not of that kind.
[[nodiscard]] std::uint32_t implicit_samples(const SubpassRecipe& subpass);

/// Without the pass's id.
[[nodiscard]] Targets targets_of(const PassRecipe& pass, std::uint32_t subpass);

[[nodiscard]] bool has_attachments(const Targets& targets);

} // namespace pso::vulkan
