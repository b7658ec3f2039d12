// The flags, dynamic states and structs of a create info that a description has no field for.
#include "vulkan/describer.hpp"

namespace pso::vulkan {
namespace {

/// These say how to create a pipeline, not what it is.
constexpr std::uint64_t creation_flags =
    capture_data_flag | VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT | VK_PIPELINE_CREATE_DERIVATIVE_BIT |
    VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT | VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT |
    VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR | VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;

constexpr std::uint32_t robustness_type = registry::PipelineRobustnessCreateInfo::type;

bool changes_nothing(const VkBaseInStructure& next) {
    const registry::Struct* const known = registry::find_struct(next.sType);
    return known != nullptr &&
           (known->role == registry::Role::hint || known->type == registry::PipelineCreateFlags2CreateInfo::type ||
            (known->type == robustness_type && registry::is_zero(*known, &next)));
}

const VkBaseInStructure* robustness_in(const void* chain) {
    const auto* const found = find_in<VkBaseInStructure>(chain, static_cast<VkStructureType>(robustness_type));
    return found != nullptr && !changes_nothing(*found) ? found : nullptr;
}

} // namespace

void Describer::read_flags(std::uint64_t flags, const void* chain, std::uint64_t left_out) {
    flags = flags_of(flags, chain) & ~creation_flags & ~left_out;
    for (const FlagRow& row : flag_rows()) {
        if ((flags & row.native) != 0) {
            desc_.program.flags.add(row.flag);
            flags &= ~std::uint64_t{row.native};
        }
    }
    for_each(Flags<unsigned>::from_bits(flags), [this](unsigned bit) {
        if (registry::find_enumerator(registry::Enumeration::PipelineCreateFlagBits2, std::uint64_t{1} << bit) ==
            nullptr) {
            fail(make_error(Errc::unsupported, "flags: bit {} is not known to this version of psocache", bit));
        }
    });
    more_flags_ |= flags;
}

void Describer::read_dynamic_states(const VkPipelineDynamicStateCreateInfo& info, Parts parts) {
    block_ = {"pDynamicState", info.sType};
    offer_all(info.pNext);
    for (const VkDynamicState state : array(info.pDynamicStates, info.dynamicStateCount)) {
        const auto rows = dynamic_rows();
        if (const auto row = std::ranges::find(rows, state, &DynamicRow::native); row != rows.end()) {
            if (!(row->parts & parts).empty()) {
                desc_.state.dynamic.add(row->state);
            }
        } else if (registry::find_enumerator(registry::Enumeration::DynamicState, state) == nullptr) {
            fail(make_error(Errc::unsupported,
                            "pDynamicState: dynamic state {} is not known to this version of psocache",
                            static_cast<std::uint32_t>(state)));
        } else if (state != VK_DYNAMIC_STATE_VIEWPORT && state != VK_DYNAMIC_STATE_SCISSOR &&
                   !(parts_of_further_state(state) & parts).empty()) {
            more_dynamic_.push_back(state);
        }
    }
}

bool Describer::engine_takes(const VkBaseInStructure& next, const VkPipelineShaderStageCreateInfo* stage) {
    return resolver_.extension && resolver_.extension(next, stage, desc_);
}

bool Describer::is_left_to_us(const VkBaseInStructure& next) {
    return !changes_nothing(next) && !engine_takes(next, nullptr);
}

void Describer::offer(const VkBaseInStructure& next) {
    if (is_left_to_us(next)) {
        store(&next);
    }
}

void Describer::offer_all(const void* chain) {
    for (const VkBaseInStructure& next : Chain(chain)) {
        offer(next);
    }
}

void Describer::store(const void* object) {
    const registry::Struct* const known = registry::find_struct(registry::header_of(object).type);
    store_in(known != nullptr && belongs_to_program(*known) ? program_extras_ : state_extras_, object, block_);
}

void Describer::store_in(registry::StateWriter& writer, const void* object, Place place, Zeros zeros) {
    const auto dynamic = [this](std::uint32_t native) {
        return native == registry::without_output ? sources_[index(Part::output)] == nullptr
                                                  : lists_dynamic(desc_.state.dynamic, more_dynamic_, native);
    };
    const auto conversion = [this](registry::Handle handle) {
        return resolver_.conversion ? resolver_.conversion(std::bit_cast<VkSamplerYcbcrConversion>(handle)) : nullptr;
    };
    const registry::Surroundings surroundings{dynamic, conversion};
    const Result<> added = zeros == Zeros::count ? writer.add_even_if_zero(object, place.type, surroundings)
                                                 : writer.add(object, place.type, surroundings);
    if (!added) {
        fail(make_error(Errc::unsupported, "{}.pNext: {}", place.name, added.error().message));
    }
}

void Describer::offer_of_stage(const VkBaseInStructure& next, const VkPipelineShaderStageCreateInfo& stage,
                               const void* pipeline_chain, registry::StateWriter& extras) {
    // A stage's robustness replaces its pipeline's, so even the device's default can change something.
    const bool overrides = next.sType == robustness_type && robustness_in(pipeline_chain) != nullptr;
    if ((overrides || !changes_nothing(next)) && !engine_takes(next, &stage)) {
        store_in(extras, &next, stage_place, overrides ? Zeros::count : Zeros::mean_absent);
    }
}

void Describer::store_pipeline_structs() {
    block_ = {"the pipeline", VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO};
    // Libraries must agree on a struct that several parts share, and the last part reads the most of it.
    std::ranges::stable_sort(unclaimed_, {}, [](const Unclaimed& one) { return one.parts.bits(); });
    for (const auto& [next, source, parts] : unclaimed_) {
        const registry::Struct* const known = registry::find_struct(next->sType);
        const bool ignored = known != nullptr && ((Parts::from_bits(known->parts) & parts).empty() ||
                                                  (known->ignored_with_pass && source->renderPass != VK_NULL_HANDLE));
        if (!ignored && next->sType != robustness_type) {
            store(next);
        }
    }
    store_robustness();
}

/// A library's robustness is that of its own stages only.
void Describer::store_robustness() {
    std::array<Bytes, 4> by_part;
    for (const auto& [next, source, parts] : unclaimed_) {
        if (next->sType == robustness_type) {
            registry::StateWriter one;
            store_in(one, next, block_);
            for_each(parts, [&](Part part) { by_part[index(part)] = bytes_of(one); });
        }
    }
    const Bytes& of_raster = by_part[index(Part::pre_raster)];
    const Bytes& of_fragment = by_part[index(Part::fragment)];
    const bool has_both = sources_[index(Part::pre_raster)] != nullptr && sources_[index(Part::fragment)] != nullptr;
    if (!has_both || of_raster == of_fragment) {
        const auto any = std::ranges::find_if(by_part, [](const Bytes& one) { return !one.empty(); });
        desc_.program.vulkan = has_both || any == by_part.end() ? of_raster : *any;
        return;
    }
    for (ShaderStage& stage : desc_.program.stages) {
        stage.vulkan = registry::merged(stage.stage == Stage::fragment ? of_fragment : of_raster, stage.vulkan);
    }
}

Bytes Describer::bytes_of(const registry::StateWriter& writer) {
    Result<Bytes> bytes = writer.bytes();
    if (!bytes) {
        fail({Errc::unsupported, bytes.error().message});
        return {};
    }
    return *std::move(bytes);
}

void Describer::finish_extras() {
    if (more_flags_ != 0) {
        const registry::PipelineCreateFlags2CreateInfo flags{.flags = more_flags_};
        store_in(program_extras_, &flags, {"the pipeline", info_type(desc_.program.kind)});
    }
    if (!more_dynamic_.empty()) {
        std::ranges::sort(more_dynamic_);
        more_dynamic_.erase(std::unique(more_dynamic_.begin(), more_dynamic_.end()), more_dynamic_.end());
        const registry::PipelineDynamicStateCreateInfoRest states{.dynamicStateCount = count_of(more_dynamic_),
                                                                  .pDynamicStates = more_dynamic_.data()};
        store_in(state_extras_, &states, {"pDynamicState", VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO});
    }
    desc_.program.vulkan = registry::merged(desc_.program.vulkan, bytes_of(program_extras_));
    desc_.state.vulkan = registry::merged(desc_.state.vulkan, bytes_of(state_extras_));
}

Result<PsoDesc> Describer::add_structs(PsoDesc desc, const void* chain) && {
    desc_ = std::move(desc);
    sources_[index(Part::output)] = parts_of(desc_.program).has(Part::output) ? &any_source : nullptr;
    // What is dynamic decides which members of the others are read, so it comes first.
    if (const Result<registry::State> had = registry::State::decode(desc_.state.vulkan)) {
        if (const auto* const rest = had->find<registry::PipelineDynamicStateCreateInfoRest>()) {
            more_dynamic_.assign(rest->pDynamicStates, rest->pDynamicStates + rest->dynamicStateCount);
        }
    }
    if (const Result<registry::State> had = registry::State::decode(desc_.program.vulkan)) {
        const auto* const flags = had->find<registry::PipelineCreateFlags2CreateInfo>();
        more_flags_ = flags != nullptr ? flags->flags : 0;
    }
    constexpr VkStructureType dynamic_type = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO;
    if (const auto* const dynamic = find_in<VkPipelineDynamicStateCreateInfo>(chain, dynamic_type)) {
        read_dynamic_states({dynamic_type, nullptr, 0, dynamic->dynamicStateCount, dynamic->pDynamicStates}, whole);
    }
    read_flags(0, chain, 0);
    const VkStructureType own_type = info_type(desc_.program.kind);
    for (const VkBaseInStructure& next : Chain(chain)) {
        const registry::Struct* const known = registry::find_struct(next.sType);
        const auto block = std::ranges::find_if(
            block_types, [&](VkStructureType type) { return known != nullptr && known->extends(type); });
        const bool of_block = own_type == VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO && block != block_types.end();
        block_ = {"the pipeline", of_block ? *block : own_type};
        if (known != nullptr && known->role == registry::Role::remainder && next.sType != dynamic_type) {
            fail(make_error(Errc::unsupported, "{} is a block of state, which only `describe` reads", known->name));
        } else if (next.sType != dynamic_type) {
            offer(next);
        }
    }
    finish_extras();
    return error_ ? Result<PsoDesc>(*error_) : std::move(desc_);
}

Result<VulkanState> Describer::add_structs(const ShaderStage& stage, const void* chain) && {
    registry::StateWriter extras;
    for (const VkBaseInStructure& next : Chain(chain)) {
        store_in(extras, &next, stage_place, next.sType == robustness_type ? Zeros::count : Zeros::mean_absent);
    }
    const Bytes added = bytes_of(extras);
    return error_ ? Result<VulkanState>(*error_) : registry::merged(stage.vulkan, added);
}

Result<> add_structs(PsoDesc& desc, const void* chain, const Resolver& resolver) {
    Result<PsoDesc> extended = Describer(resolver).add_structs(desc, chain);
    if (!extended) {
        return extended.error();
    }
    desc = *std::move(extended);
    return {};
}

Result<> add_structs(ShaderStage& stage, const void* chain, const Resolver& resolver) {
    Result<VulkanState> extended = Describer(resolver).add_structs(stage, chain);
    if (!extended) {
        return extended.error();
    }
    stage.vulkan = *std::move(extended);
    return {};
}

} // namespace pso::vulkan
