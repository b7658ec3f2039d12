// The `VulkanState` of descriptions and recipes: what it needs of a device, and how it joins their create infos.
#pragma once

#include "registry/meaning.hpp"
#include "vulkan/enabled.hpp"
#include "vulkan/states.hpp"

namespace pso::vulkan {

/// `unsupported`, naming the member, unless `enabled` allows all of the structs. Each must extend one of `bases`.
[[nodiscard]] Result<registry::State> open_state(std::string_view field, ByteView bytes, const Enabled& enabled,
                                                 std::span<const VkStructureType> bases,
                                                 const registry::Surroundings& surroundings = {});

/// The Vulkan state of one description, as structs. It allocates nothing for a description that has none.
class Extras {
public:
    /// `desc` must outlive the result. Errors are those of `open_state`.
    [[nodiscard]] static Result<Extras> open(const PsoDesc& desc, const Enabled& enabled);

    [[nodiscard]] Result<> make_conversions(registry::State::MakeConversion make);

    /// Gives a pipeline's create info its structs, and `flags` together with the further ones. It points into this.
    template <class Info>
    void complete(Info& info, std::uint64_t flags) {
        const auto* const more = program_.find<registry::PipelineCreateFlags2CreateInfo>();
        flags_.flags = flags | (more != nullptr ? more->flags : 0);
        info.flags = static_cast<VkPipelineCreateFlags>(flags_.flags);
        if (flags_.flags > UINT32_MAX) {
            flags_.pNext = std::exchange(info.pNext, &flags_);
        }
        program_.chain_to(info);
        state_.chain_to(info);
    }

    /// Gives a block of state its structs and flags, and answers the rest of its remainder if it has one.
    template <class Rest, class Block>
    const Rest* complete_block(Block& block) {
        return complete_with<Rest>(state_, block);
    }

    void complete_stage(VkPipelineShaderStageCreateInfo& info, std::size_t position) {
        if (!stages_.empty()) {
            complete_with<registry::PipelineShaderStageCreateInfoRest>(stages_[position], info);
        }
    }

    [[nodiscard]] std::span<const std::uint32_t> dynamic_states() const;
    [[nodiscard]] bool has_multisample_block() const {
        return state_.find<registry::PipelineMultisampleStateCreateInfoRest>() != nullptr;
    }

private:
    template <class Rest, class Block>
    static const Rest* complete_with(registry::State& state, Block& block) {
        state.chain_to(block);
        const Rest* const rest = state.find<Rest>();
        block.flags |= rest != nullptr ? rest->flags : 0;
        return rest;
    }

    registry::State program_;
    registry::State state_;
    std::vector<registry::State> stages_; ///< One for each stage, or none.
    registry::PipelineCreateFlags2CreateInfo flags_{};
};

/// Whether the program takes its descriptors from heaps, and so has no layout.
[[nodiscard]] bool uses_heaps(const Program& program);

/// What one part of a graphics pipeline needs of `RenderState::vulkan`.
[[nodiscard]] VulkanState state_of_part(const VulkanState& state, Part part);

/// The dynamic states whose commands would overwrite, or could not express, some of `RenderState::vulkan`.
[[nodiscard]] DynamicSet pinned_by(const VulkanState& state);

/// The features and extensions that a description's Vulkan state needs. Of alternatives, it names the first.
[[nodiscard]] std::vector<std::string> features_needed_by(const PsoDesc& desc);

} // namespace pso::vulkan
