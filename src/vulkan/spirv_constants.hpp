// What follows from a stage's specialisation constants.
#pragma once

#include "vulkan/spirv_module.hpp"

#include <unordered_map>

namespace pso::vulkan::spirv {

/// Tracks which ids depend on a specialisation constant, and works out the values of those that are simple.
class Specialisation {
public:
    /// A constant that is not among `given` has its default value.
    Specialisation(const Module& code, std::span<const Constant> given);

    [[nodiscard]] bool affects(std::uint32_t id) const { return id < affected_.size() && affected_[id]; }
    /// Whether it affects any of the ids in the words from `first` up to `last` or the instruction's end.
    [[nodiscard]] bool affects_any(Instruction instruction, std::uint32_t first, std::uint32_t last = no_index) const;
    /// Known only for booleans and numbers of 32 bits.
    [[nodiscard]] std::optional<std::uint32_t> value(std::uint32_t id) const;

    void affect(std::uint32_t id);
    void assign(std::uint32_t id, std::uint32_t value) { values_[id] = value; }
    /// Carries all this to the result of an instruction that computes a value from others; ignores any other kind.
    void follow(Instruction instruction);

private:
    void specialise(Instruction constant, std::span<const Constant> given);
    [[nodiscard]] bool tests_a_counter(Instruction instruction) const;
    /// The operands of `op` start at the word `first`.
    void compute(Op op, Instruction instruction, std::uint32_t first);

    const Module& code_;
    std::vector<bool> affected_; ///< By id.
    std::unordered_map<std::uint32_t, std::uint32_t> values_;
};

} // namespace pso::vulkan::spirv
