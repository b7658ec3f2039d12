#pragma once

#include "vulkan/chain.hpp"
#include "vulkan/states.hpp"

#include <psocache/vulkan.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string_view>

namespace pso::vulkan {

/// Reads one pipeline's create infos into a description, which has its stages in order but is not canonical yet. It
/// goes on after an error, and keeps the first.
class Describer {
public:
    explicit Describer(const Resolver& resolver) : resolver_(resolver) {}

    [[nodiscard]] Result<PsoDesc> describe(const VkGraphicsPipelineCreateInfo& info) &&;
    [[nodiscard]] Result<PsoDesc> describe(const VkComputePipelineCreateInfo& info) &&;

private:
    // The pipeline as a whole, in describe.cpp.
    void gather(const VkGraphicsPipelineCreateInfo& info, std::uint32_t depth);
    void read_part(const VkGraphicsPipelineCreateInfo& info, Parts parts);
    void read_flags(std::uint64_t flags, const void* chain, bool is_library);
    void read_stage(const VkPipelineShaderStageCreateInfo& info, const void* pipeline_chain);
    void read_constants(const VkSpecializationInfo& info, ShaderStage& stage);
    void read_layout(VkPipelineLayout layout);
    void read_targets(const VkGraphicsPipelineCreateInfo& output, bool rasterizes);
    void read_shading_rate(const VkPipelineFragmentShadingRateStateCreateInfoKHR& info);
    [[nodiscard]] Result<PsoDesc> finish();

    // The fixed-function state, in describe_state.cpp.
    void read_vertex_input(const VkPipelineVertexInputStateCreateInfo& info);
    void read_assembly(const VkPipelineInputAssemblyStateCreateInfo& info);
    void read_tessellation(const VkPipelineTessellationStateCreateInfo& info);
    void read_raster(const VkPipelineRasterizationStateCreateInfo& info);
    [[nodiscard]] bool read_raster_extension(const VkBaseInStructure& next);
    void read_viewports(const VkPipelineViewportStateCreateInfo& info);
    void read_multisample(const VkPipelineMultisampleStateCreateInfo& info);
    void read_depth_stencil(const VkPipelineDepthStencilStateCreateInfo& info);
    void read_blend(const VkPipelineColorBlendStateCreateInfo& info);
    [[nodiscard]] bool read_color_writes(const VkPipelineColorWriteCreateInfoEXT& info);

    /// Reads a block of state, which may be null only if all of `unless` are dynamic.
    template <class Block>
    void read(const Block* block, std::string_view name, DynamicSet unless, void (Describer::*reader)(const Block&)) {
        if (block == nullptr) {
            if (unless.empty() || !(unless - desc_.state.dynamic).empty()) {
                fail(make_error(Errc::invalid, "{}: it is null, but the pipeline needs it", name));
            }
            return;
        }
        if (block->flags != 0) {
            fail(make_error(Errc::unsupported, "{}.flags: {:#x} is not supported", name, block->flags));
        }
        block_ = name;
        (this->*reader)(*block);
    }

    /// A struct with no field in the description: the engine's to carry, or an error.
    void offer(std::string_view where, const VkBaseInStructure& next);
    void offer_all(const void* chain);
    void hand_over(std::string_view where, const VkBaseInStructure& next, const VkPipelineShaderStageCreateInfo* stage);
    void fail(Error error);
    [[nodiscard]] bool is_dynamic(Dynamic state) const { return desc_.state.dynamic.has(state); }

    const Resolver& resolver_;
    PsoDesc desc_;
    std::optional<Error> error_;
    /// Indexed by `Part`: the create info that holds it, which is a library's for a linked pipeline.
    std::array<const VkGraphicsPipelineCreateInfo*, 4> sources_{};
    std::string_view block_; ///< The name of the block being read.
};

/// An enumerator as the description's narrower type. One too large for it stays out of range, for `canonical` to
/// refuse if it matters.
template <class Enum, class Native>
[[nodiscard]] Enum narrow(const Native& value) {
    // Copied as bits, because a value that Vulkan ignores may be anything.
    return static_cast<Enum>(std::min<std::uint32_t>(std::bit_cast<std::uint32_t>(value), 0xff));
}

} // namespace pso::vulkan
