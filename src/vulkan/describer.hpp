#pragma once

#include "registry/state.hpp"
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
    [[nodiscard]] Result<PsoDesc> describe(const VkRayTracingPipelineCreateInfoKHR& info) &&;

    [[nodiscard]] Result<PsoDesc> add_structs(PsoDesc desc, const void* chain) &&;
    [[nodiscard]] Result<VulkanState> add_structs(const ShaderStage& stage, const void* chain) &&;

private:
    /// A create info whose chain is being read.
    struct Place {
        std::string_view name;
        VkStructureType type;
    };
    /// A struct in the chain of a graphics pipeline or library. It is stored once all dynamic states are known.
    struct Unclaimed {
        const VkBaseInStructure* next;
        const VkGraphicsPipelineCreateInfo* source;
        Parts parts;
    };
    enum class Zeros : std::uint8_t { mean_absent, count };

    static constexpr Place stage_place{"pStages", VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO};
    static constexpr VkGraphicsPipelineCreateInfo any_source{};
    /// These change a library, or how libraries are linked, but not the pipeline that comes of it.
    static constexpr std::uint64_t link_time_flags = VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT |
                                                     VK_PIPELINE_CREATE_RETAIN_LINK_TIME_OPTIMIZATION_INFO_BIT_EXT;

    // The pipeline as a whole, in describe.cpp.
    void gather(const VkGraphicsPipelineCreateInfo& info, std::uint32_t depth);
    void read_part(const VkGraphicsPipelineCreateInfo& info, Parts parts);
    void read_blocks(const VkGraphicsPipelineCreateInfo& info);
    void read_stage(const VkPipelineShaderStageCreateInfo& info, const void* pipeline_chain);
    void read_constants(const VkSpecializationInfo& info, ShaderStage& stage);
    void read_layout(VkPipelineLayout layout);
    void read_targets(const VkGraphicsPipelineCreateInfo* output, bool rasterizes);
    void read_shading_rate(const VkPipelineFragmentShadingRateStateCreateInfoKHR& info);
    [[nodiscard]] Result<PsoDesc> finish_without_state(const void* chain);
    [[nodiscard]] Result<PsoDesc> finish();

    // In describe_tracing.cpp.
    [[nodiscard]] Result<PsoDesc> describe_link(const VkGraphicsPipelineCreateInfo& info,
                                                std::span<const VkPipeline> libraries);
    void read_links(std::span<const VkPipeline> libraries);

    // The fixed-function state, in describe_state.cpp.
    void read_vertex_input(const VkPipelineVertexInputStateCreateInfo& info);
    void read_assembly(const VkPipelineInputAssemblyStateCreateInfo& info);
    void read_tessellation(const VkPipelineTessellationStateCreateInfo& info);
    void read_raster(const VkPipelineRasterizationStateCreateInfo& info,
                     registry::PipelineRasterizationStateCreateInfoRest& rest);
    [[nodiscard]] bool read_raster_extension(const VkBaseInStructure& next);
    void read_viewports(const VkPipelineViewportStateCreateInfo& info);
    void read_multisample(const VkPipelineMultisampleStateCreateInfo& info);
    void read_depth_stencil(const VkPipelineDepthStencilStateCreateInfo& info);
    void read_blend(const VkPipelineColorBlendStateCreateInfo& info,
                    registry::PipelineColorBlendStateCreateInfoRest& rest);
    [[nodiscard]] bool read_color_writes(const VkPipelineColorWriteCreateInfoEXT& info);

    /// Reads a block of state, which may be null only if all of `unless` are dynamic.
    template <class Rest, class Block, class Reader>
    void read(const Block* block, std::string_view name, DynamicSet unless, Reader reader) {
        if (block == nullptr) {
            if (unless.empty() || !(unless - desc_.state.dynamic).empty()) {
                fail(make_error(Errc::invalid, "{}: it is null, but the pipeline needs it", name));
            }
            return;
        }
        block_ = {name, static_cast<VkStructureType>(Rest::type)};
        Rest rest{.flags = block->flags};
        if constexpr (std::is_invocable_v<Reader, Describer&, const Block&, Rest&>) {
            (this->*reader)(*block, rest);
        } else {
            (this->*reader)(*block);
        }
        if (!registry::is_zero(*registry::find_struct(Rest::type), &rest)) {
            store(&rest);
        }
    }

    // What has no field, in describe_extras.cpp.
    void read_flags(std::uint64_t flags, const void* chain, std::uint64_t left_out);
    void read_dynamic_states(const VkPipelineDynamicStateCreateInfo& info, Parts parts);
    /// Each struct is the engine's to carry, or is stored, or is an error.
    void offer(const VkBaseInStructure& next);
    void offer_all(const void* chain);
    void offer_of_stage(const VkBaseInStructure& next, const VkPipelineShaderStageCreateInfo& stage,
                        const void* pipeline_chain, registry::StateWriter& extras);
    [[nodiscard]] bool engine_takes(const VkBaseInStructure& next, const VkPipelineShaderStageCreateInfo* stage);
    [[nodiscard]] bool is_left_to_us(const VkBaseInStructure& next);
    void store(const void* object);
    void store_in(registry::StateWriter& writer, const void* object, Place place, Zeros zeros = Zeros::mean_absent);
    void store_pipeline_structs();
    void store_robustness();
    [[nodiscard]] Bytes bytes_of(const registry::StateWriter& writer);
    void finish_extras();

    void fail(Error error);
    [[nodiscard]] bool is_dynamic(Dynamic state) const { return desc_.state.dynamic.has(state); }

    const Resolver& resolver_;
    PsoDesc desc_;
    std::optional<Error> error_;
    /// Indexed by `Part`: the create info that holds it, which is a library's for a linked pipeline.
    std::array<const VkGraphicsPipelineCreateInfo*, 4> sources_{};
    Place block_{};

    registry::StateWriter program_extras_;
    registry::StateWriter state_extras_;
    std::uint64_t more_flags_ = 0;
    std::vector<std::uint32_t> more_dynamic_;
    std::vector<Unclaimed> unclaimed_;
    std::array<std::uint32_t, max_color_targets> advanced_ops_{};
};

/// An enumerator as the description's narrower type. One too large for it stays out of range, for `canonical` to
/// refuse if it matters.
template <class Enum, class Native>
[[nodiscard]] Enum narrow(const Native& value) {
    // Copied as bits, because a value that Vulkan ignores may be anything.
    return static_cast<Enum>(std::min<std::uint32_t>(std::bit_cast<std::uint32_t>(value), 0xff));
}

} // namespace pso::vulkan
