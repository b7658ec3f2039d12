// From a record's JSON to the create info that was captured. A handle in the result is the id of another record, and
// every pointer leads into the arena. Each count agrees with its array.
#pragma once

#include "tool/arena.hpp"
#include "tool/foz/body.hpp"

#include <psocache/vulkan.hpp>

namespace pso::tool::foz {

class InfoReader {
public:
    explicit InfoReader(Arena& arena) : arena_(arena) {}

    [[nodiscard]] VkSamplerCreateInfo sampler(Value in);
    [[nodiscard]] VkDescriptorSetLayoutCreateInfo set_layout(Value in);
    [[nodiscard]] VkRenderPassCreateInfo pass(Value in);
    [[nodiscard]] VkRenderPassCreateInfo2 pass2(Value in);
    [[nodiscard]] VkGraphicsPipelineCreateInfo graphics(Value in);
    [[nodiscard]] VkComputePipelineCreateInfo compute(Value in);

private:
    /// The `pNext` of `in`. A struct that cannot be imported is `unsupported`, by name.
    [[nodiscard]] const void* chain(Value in);
    // Each gives null for a type that is not among its own.
    [[nodiscard]] void* pipeline_extension(VkStructureType type, Value in);
    [[nodiscard]] void* state_extension(VkStructureType type, Value in);
    [[nodiscard]] void* layout_extension(VkStructureType type, Value in);
    [[nodiscard]] void* pass_extension(VkStructureType type, Value in);

    [[nodiscard]] VkAttachmentReference2 reference2(Value in);
    [[nodiscard]] VkSubpassDescription subpass(Value in);
    [[nodiscard]] VkSubpassDescription2 subpass2(Value in);

    [[nodiscard]] VkSpecializationInfo specialization(Value in);
    [[nodiscard]] VkPipelineShaderStageCreateInfo stage(Value in);
    [[nodiscard]] VkPipelineVertexInputStateCreateInfo vertex_input(Value in);
    [[nodiscard]] VkPipelineInputAssemblyStateCreateInfo input_assembly(Value in);
    [[nodiscard]] VkPipelineTessellationStateCreateInfo tessellation(Value in);
    [[nodiscard]] VkPipelineViewportStateCreateInfo viewports(Value in);
    [[nodiscard]] VkPipelineRasterizationStateCreateInfo rasterization(Value in);
    [[nodiscard]] VkPipelineMultisampleStateCreateInfo multisample(Value in);
    [[nodiscard]] VkPipelineDepthStencilStateCreateInfo depth_stencil(Value in);
    [[nodiscard]] VkPipelineColorBlendStateCreateInfo blend(Value in);
    [[nodiscard]] VkPipelineDynamicStateCreateInfo dynamic(Value in);

    /// The member as a struct, or null if it is missing.
    template <class T>
    [[nodiscard]] const T* optional(Value in, const char* name, T (InfoReader::*read)(Value)) {
        return in.has(name) ? arena_.keep((this->*read)(in[name])) : nullptr;
    }

    template <class T>
    [[nodiscard]] std::span<const T> array(Value in, const char* name, T (InfoReader::*read)(Value)) {
        return arena_.map(in.elements(name), [&](Value element) { return (this->*read)(element); });
    }

    template <class T = std::uint32_t>
    [[nodiscard]] std::span<const T> numbers(Value in, const char* name) {
        return arena_.map(in.elements(name), [](Value element) -> T { return element; });
    }

    template <class Handle>
    [[nodiscard]] std::span<const Handle> handles(Value in, const char* name) {
        return arena_.map(in.elements(name), [](Value element) { return element.handle<Handle>(); });
    }

    /// The data of an array whose length is given elsewhere, and which may be missing.
    template <class T>
    [[nodiscard]] static const T* exactly(std::span<const T> items, std::size_t count, Value in) {
        in.require(items.empty() || items.size() == count, "has an array that disagrees with its count");
        return items.data();
    }

    Arena& arena_;
};

/// VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO, which older headers lack. Its flags replace the pipeline's.
inline constexpr std::uint32_t create_flags_2_type = 1000470005;

} // namespace pso::tool::foz
