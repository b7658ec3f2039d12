#include "vulkan/spirv_constants.hpp"

#include <bit>

namespace pso::vulkan::spirv {
namespace {

/// A boolean is 0 or 1. Nothing for an operation that is left to the driver.
std::optional<std::uint32_t> apply_binary(Op op, std::uint32_t a, std::uint32_t b) {
    const auto signed_a = std::bit_cast<std::int32_t>(a);
    const auto signed_b = std::bit_cast<std::int32_t>(b);
    const auto float_a = std::bit_cast<float>(a);
    const auto float_b = std::bit_cast<float>(b);
    switch (op) {
    case Op::i_add: return a + b;
    case Op::i_sub: return a - b;
    case Op::i_mul: return a * b;
    case Op::logical_or:
    case Op::bit_or: return a | b;
    case Op::logical_and:
    case Op::bit_and: return a & b;
    case Op::bit_xor: return a ^ b;
    case Op::shift_left: return b < 32 ? std::optional(a << b) : std::nullopt;
    case Op::shift_right: return b < 32 ? std::optional(a >> b) : std::nullopt;
    case Op::shift_right_arithmetic: return b < 32 ? std::optional<std::uint32_t>(signed_a >> b) : std::nullopt;
    case Op::logical_equal:
    case Op::i_equal: return a == b;
    case Op::logical_not_equal:
    case Op::i_not_equal: return a != b;
    case Op::u_greater: return a > b;
    case Op::u_greater_equal: return a >= b;
    case Op::u_less: return a < b;
    case Op::u_less_equal: return a <= b;
    case Op::s_greater: return signed_a > signed_b;
    case Op::s_greater_equal: return signed_a >= signed_b;
    case Op::s_less: return signed_a < signed_b;
    case Op::s_less_equal: return signed_a <= signed_b;
    case Op::f_equal: return float_a == float_b;
    case Op::f_not_equal: return float_a < float_b || float_a > float_b;
    case Op::f_unordered_not_equal: return float_a != float_b;
    case Op::f_greater: return float_a > float_b;
    case Op::f_greater_equal: return float_a >= float_b;
    case Op::f_less: return float_a < float_b;
    case Op::f_less_equal: return float_a <= float_b;
    default: return std::nullopt;
    }
}

} // namespace

Specialisation::Specialisation(const Module& code, std::span<const Constant> given)
    : code_(code), affected_(code.id_bound()) {
    for (const std::uint32_t id : code.spec_constants()) {
        affect(id);
        const Instruction constant = code.definition(id);
        if (constant.op() == Op::spec_constant_op) {
            compute(static_cast<Op>(constant.word(3)), constant, 4);
        } else if (code.is_word(constant.word(1))) {
            specialise(constant, given);
        }
    }
}

void Specialisation::specialise(Instruction constant, std::span<const Constant> given) {
    const std::uint32_t id = constant.word(2);
    const std::optional<std::uint32_t> number = code_.decoration(id, Decoration::spec_id);
    const auto found = std::find_if(given.begin(), given.end(), [&](const Constant& one) { return one.id == number; });
    const bool is_boolean = constant.op() != Op::spec_constant;
    if (found == given.end()) {
        values_[id] = is_boolean ? constant.op() == Op::spec_constant_true : constant.word(3);
    } else if (found->size == 4) {
        const auto bits = static_cast<std::uint32_t>(found->bits);
        values_[id] = is_boolean ? bits != 0 : bits;
    }
}

bool Specialisation::affects_any(Instruction instruction, std::uint32_t first, std::uint32_t last) const {
    for (std::uint32_t position = first; position <= last && position < instruction.size(); ++position) {
        if (affects(instruction.word(position))) {
            return true;
        }
    }
    return false;
}

std::optional<std::uint32_t> Specialisation::value(std::uint32_t id) const {
    const auto found = values_.find(id);
    return found != values_.end() ? found->second : code_.literal(id);
}

void Specialisation::affect(std::uint32_t id) {
    if (id < affected_.size()) {
        affected_[id] = true;
    }
}

void Specialisation::follow(Instruction instruction) {
    const Op op = instruction.op();
    bool affected = false;
    switch (op) {
    case Op::load:
    case Op::composite_extract: affected = affects_any(instruction, 3, 3); break;
    case Op::vector_shuffle:
    case Op::composite_insert: affected = affects_any(instruction, 3, 4); break;
    case Op::extended: affected = affects_any(instruction, 5); break;
    case Op::access_chain:
    case Op::in_bounds_access_chain:
    case Op::vector_extract_dynamic:
    case Op::composite_construct:
    case Op::copy_object:
    case Op::phi: affected = affects_any(instruction, 3); break;
    // Conversions, arithmetic, comparisons and bit operations are numbered together, and all of their operands are ids.
    default: affected = op >= Op::convert_f_to_u && op <= Op::bit_count && affects_any(instruction, 3);
    }
    if (affected && !tests_a_counter(instruction)) {
        affect(instruction.word(2));
        compute(op, instruction, 3);
    }
}

/// A loop up to a specialised count starts at 0 or 1. So a count of 2 or more removes no code, and the test is like one
/// between values of run time.
bool Specialisation::tests_a_counter(Instruction instruction) const {
    const auto counts = [&](std::uint32_t counter, std::uint32_t count) {
        return !affects(counter) && !value(counter) && std::bit_cast<std::int32_t>(value(count).value_or(0)) >= 2;
    };
    const std::uint32_t a = instruction.word(3);
    const std::uint32_t b = instruction.word(4);
    return instruction.op() >= Op::u_greater && instruction.op() <= Op::s_less_equal && (counts(a, b) || counts(b, a));
}

void Specialisation::compute(Op op, Instruction instruction, std::uint32_t first) {
    const auto operand = [&](std::uint32_t index) { return value(instruction.word(first + index)); };
    const std::optional<std::uint32_t> a = operand(0);
    if (!a) {
        return;
    }
    std::optional<std::uint32_t> result;
    if (op == Op::logical_not || op == Op::bit_not) {
        result = op == Op::logical_not ? *a ^ 1 : ~*a;
    } else if (op == Op::select) {
        result = operand(*a != 0 ? 1 : 2);
    } else if (const std::optional<std::uint32_t> b = operand(1)) {
        result = apply_binary(op, *a, *b);
    }
    if (result) {
        values_[instruction.word(2)] = *result;
    }
}

} // namespace pso::vulkan::spirv
