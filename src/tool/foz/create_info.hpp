// From a record's JSON to the create info that was captured. A handle in the result is the id of another record, and
// every pointer leads into the arena. Each count agrees with its array.
#pragma once

#include "registry/schema.hpp"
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
    [[nodiscard]] VkRayTracingPipelineCreateInfoKHR ray_tracing(Value in);

    /// For `FindConversion`: the handle of a conversion is the address of its create info.
    [[nodiscard]] static const VkSamplerYcbcrConversionCreateInfo* conversion(VkSamplerYcbcrConversion handle) {
        return reinterpret_cast<const VkSamplerYcbcrConversionCreateInfo*>(
            static_cast<std::uintptr_t>(std::bit_cast<std::uint64_t>(handle)));
    }

private:
    /// The `pNext` of `in`. A struct that cannot be imported is `unsupported`, by name.
    [[nodiscard]] const void* chain(Value in);
    // These read the structs that the writer spells in its own way. Each gives null for other types.
    [[nodiscard]] void* pipeline_extension(VkStructureType type, Value in);
    [[nodiscard]] void* layout_extension(VkStructureType type, Value in);
    [[nodiscard]] void* pass_extension(VkStructureType type, Value in);
    // These read the rest by the registry, in any_struct.cpp.
    [[nodiscard]] void* any_extension(std::uint32_t type, Value in);
    void read_members(const registry::Struct& owner, Value in, std::byte* object);
    void read_elements(const registry::Struct& owner, const registry::Member& member, Value in, std::byte* object);
    void read_element(const registry::Member& member, Value in, std::byte* element);
    [[nodiscard]] std::byte* allocate(std::size_t size);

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

} // namespace pso::tool::foz
