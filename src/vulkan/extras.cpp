#include "vulkan/extras.hpp"

#include "vulkan/chain.hpp"

namespace pso::vulkan {
namespace {

constexpr auto state_bases = [] {
    std::array<VkStructureType, block_types.size() + 2> bases{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                                              VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO};
    std::ranges::copy(block_types, bases.begin() + 2);
    return bases;
}();

std::span<const std::uint32_t> dynamic_states_in(const registry::State& state) {
    const auto* const rest = state.find<registry::PipelineDynamicStateCreateInfoRest>();
    return rest != nullptr ? array(rest->pDynamicStates, rest->dynamicStateCount) : std::span<const std::uint32_t>();
}

/// Calls `use` with the surroundings of a description's render state.
template <class Use>
auto with_surroundings(const PsoDesc& desc, const Use& use) {
    const Result<registry::State> state = registry::State::decode(desc.state.vulkan);
    const auto is_dynamic = [&](std::uint32_t native) {
        return native == registry::without_output
                   ? !parts_of(desc.program).has(Part::output)
                   : state && lists_dynamic(desc.state.dynamic, dynamic_states_in(*state), native);
    };
    return use(registry::Surroundings{.is_dynamic = is_dynamic});
}

} // namespace

Result<registry::State> open_state(std::string_view field, ByteView bytes, const Enabled& enabled,
                                   std::span<const VkStructureType> bases, const registry::Surroundings& surroundings) {
    Result<registry::State> state = registry::State::decode(bytes);
    const Result<std::vector<registry::Need>> needs = state ? registry::needs_of(*state, surroundings) : state.error();
    if (!needs) {
        return make_error(Errc::unsupported, "{}: {}", field, needs.error().message);
    }
    for (const auto& [owner, object] : state->entries()) {
        if (std::ranges::none_of(bases,
                                 [extension = owner](VkStructureType base) { return extension->extends(base); })) {
            return make_error(Errc::unsupported, "{}: {} does not belong here", field, owner->name);
        }
    }
    for (const registry::Need& need : *needs) {
        if (!enabled.any(need.any_of)) {
            return not_enabled(fmt::format("{}.{}", field, need.what), need.any_of);
        }
    }
    return state;
}

Result<Extras> Extras::open(const PsoDesc& desc, const Enabled& enabled) {
    Extras extras;
    Result<> result;
    const auto take = [&result](registry::State& into, Result<registry::State> opened) {
        opened ? void(into = *std::move(opened)) : void(result = opened.error());
    };
    const std::vector<ShaderStage>& stages = desc.program.stages;
    for (std::size_t i = 0; i < stages.size() && result; ++i) {
        if (!stages[i].vulkan.empty()) {
            extras.stages_.resize(stages.size());
            take(extras.stages_[i], open_state(fmt::format("program.stages[{}].vulkan", i), stages[i].vulkan, enabled,
                                               std::array{VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO}));
        }
    }
    if (result && !desc.program.vulkan.empty()) {
        take(extras.program_,
             open_state("program.vulkan", desc.program.vulkan, enabled, std::array{info_type(desc.program.kind)}));
    }
    if (result && !desc.state.vulkan.empty()) {
        take(extras.state_, with_surroundings(desc, [&](const registry::Surroundings& surroundings) {
                 return open_state("state.vulkan", desc.state.vulkan, enabled, state_bases, surroundings);
             }));
    }
    // Otherwise one chain could get the same struct from both.
    for (const auto& [state, of_program] : {std::pair(&extras.program_, true), std::pair(&extras.state_, false)}) {
        for (const registry::State::Entry& entry : state->entries()) {
            if (belongs_to_program(*entry.owner) != of_program) {
                result = make_error(Errc::unsupported, "{}.vulkan: {} does not belong here",
                                    of_program ? "program" : "state", entry.owner->name);
            }
        }
    }
    if (!result) {
        return result.error();
    }
    return extras;
}

Result<> Extras::make_conversions(registry::State::MakeConversion make) {
    for (registry::State& stage : stages_) {
        if (Result<> made = stage.make_conversions(make); !made) {
            return made;
        }
    }
    return {};
}

std::span<const std::uint32_t> Extras::dynamic_states() const {
    return dynamic_states_in(state_);
}

bool uses_heaps(const Program& program) {
    const Result<registry::State> state = program.vulkan.empty() ? Error{} : registry::State::decode(program.vulkan);
    const auto* const flags = state ? state->find<registry::PipelineCreateFlags2CreateInfo>() : nullptr;
    return flags != nullptr && (flags->flags & descriptor_heap_flag) != 0;
}

VulkanState state_of_part(const VulkanState& state, Part part) {
    return registry::filtered(state, [part](const registry::Struct* known) {
        return known == nullptr || Parts::from_bits(known->parts).has(part);
    });
}

DynamicSet pinned_by(const VulkanState& state) {
    using enum Dynamic;
    constexpr std::pair<VkStructureType, DynamicSet> blocks[] = {
        {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, {vertex_input}},
        {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, {depth_bias, polygon_mode}},
        {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, {blend_enable, blend_equation, write_mask}},
    };
    DynamicSet pinned;
    registry::each_entry(state, [&](std::uint32_t type, ByteView /*members*/) {
        const registry::Struct* const known = registry::find_struct(type);
        for (const auto& [block, states] : blocks) {
            pinned = known == nullptr || known->extends(block) ? pinned | states : pinned;
        }
    });
    return pinned;
}

std::vector<std::string> features_needed_by(const PsoDesc& desc) {
    std::vector<std::string> names;
    const auto add = [&names](ByteView bytes, const registry::Surroundings& surroundings) {
        const Result<registry::State> state = registry::State::decode(bytes);
        const auto needs = state ? registry::needs_of(*state, surroundings) : state.error();
        for (const registry::Need& need : needs ? std::span(*needs) : std::span<const registry::Need>()) {
            const std::vector<std::string_view> choices = words(need.any_of);
            const auto name = std::ranges::find_if(choices, [](std::string_view one) {
                return !one.starts_with("VK_VERSION") && !one.starts_with(offered_prefix);
            });
            if (name != choices.end()) {
                names.emplace_back(*name);
            }
        }
    };
    for (const ShaderStage& stage : desc.program.stages) {
        add(stage.vulkan, {});
    }
    add(desc.program.vulkan, {});
    with_surroundings(desc, [&](const registry::Surroundings& surroundings) { add(desc.state.vulkan, surroundings); });
    return names;
}

} // namespace pso::vulkan
