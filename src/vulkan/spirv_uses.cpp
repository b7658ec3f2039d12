#include "vulkan/spirv_uses.hpp"

#include "base/text.hpp"
#include "vulkan/spirv_constants.hpp"

#include <unordered_map>
#include <unordered_set>

namespace pso::vulkan::spirv {
namespace {

/// Where a walk through one function stands. Compilers write blocks in an order in which only loops branch backwards,
/// so a branch has a say in whether a block runs exactly while some edge that follows from it jumps over the block.
/// Discarding a fragment is no such edge. In any other order some blocks seem unreached, and their uses are left out.
struct Walk {
    std::uint32_t function = 0;
    std::uint32_t depth = 0;
    /// Specialisation constants decide whether the blocks before this offset run.
    std::uint32_t governed_until = 0;
    /// The same, where it is not known what they decide.
    std::uint32_t unsure_until = 0;

    // These describe the present block.
    std::uint32_t label = 0;
    bool reached = true;
    bool governed = false;
    bool certain = true;
};

/// Visits each instruction at most once.
class UseFinder {
public:
    enum class Blocks : std::uint8_t { all, certain };

    UseFinder(const Module& code, std::span<const Constant> constants, Blocks blocks)
        : code_(code), constants_(code, constants), blocks_(blocks) {}

    [[nodiscard]] Result<std::vector<Use>> run(std::uint32_t function) && {
        walk_function(function, {}, 0);
        if (too_deep_) {
            return make_error(Errc::too_large, "the SPIR-V nests calls more than {} deep", max_nesting);
        }
        std::sort(uses_.begin(), uses_.end());
        uses_.erase(std::unique(uses_.begin(), uses_.end()), uses_.end());
        return std::move(uses_);
    }

private:
    void walk_function(std::uint32_t function, Instruction call, std::uint32_t depth) {
        Instructions body = code_.from(function);
        if (body.next().value_or(Instruction{}).op() != Op::function || !walked_.insert(function).second) {
            return;
        }
        if (depth > max_nesting) {
            too_deep_ = true;
            return;
        }
        Walk walk{.function = function, .depth = depth};
        std::uint32_t argument = 4;
        for (auto next = body.next(); next && next->op() != Op::function_end && next->op() != Op::function;
             next = body.next()) {
            if (next->op() != Op::function_parameter) {
                visit(*next, walk);
            } else if (constants_.affects(call.word(argument++))) {
                constants_.affect(next->word(2));
            }
        }
    }

    void visit(Instruction instruction, Walk& walk) {
        constants_.follow(instruction);
        const auto word = [&instruction](std::size_t position) { return instruction.word(position); };
        switch (instruction.op()) {
        case Op::label: enter(word(1), walk); break;
        case Op::branch: leave(walk, word(1), false, true); break;
        case Op::branch_conditional:
        case Op::branch_switch: choose(instruction, walk); break;
        case Op::phi: merge(instruction, walk); break;
        case Op::return_value:
            if (decided(word(1), walk)) {
                constants_.affect(walk.function);
            }
            [[fallthrough]];
        case Op::return_void: jump(walk, no_index, false, walk.reached && !walk.certain); break;
        case Op::function_call: call(instruction, walk); break;
        case Op::store:
        case Op::copy_memory:
            use(walk, word(1));
            use(walk, word(2));
            if (decided(word(2), walk)) {
                affect_memory(word(1), walk);
            }
            break;
        case Op::access_chain:
        case Op::in_bounds_access_chain: use(walk, word(3), word(4), word(5)); break;
        case Op::load:
        case Op::image_texel_pointer:
        case Op::array_length:
        case Op::copy_object: use(walk, word(3)); break;
        case Op::extended:
            // The interpolation functions take an input itself. Debug information only names one, and has no value.
            if (code_.storage(word(5)) == StorageClass::input && code_.definition(word(1)).op() != Op::type_void) {
                use(walk, word(5));
            }
            break;
        default: break;
        }
    }

    /// `first` and `second` are the ids of indices.
    void use(const Walk& walk, std::uint32_t pointer, std::uint32_t first = 0, std::uint32_t second = 0) {
        if (walk.certain && code_.storage(pointer).value_or(StorageClass::function) != StorageClass::function) {
            uses_.push_back(
                {pointer, {code_.literal(first).value_or(no_index), code_.literal(second).value_or(no_index)}});
        }
    }

    void enter(std::uint32_t label, Walk& walk) {
        walk.reached = walk.label == 0 || entered_from_.contains(label);
        walk.label = label;
        walk.governed = code_.offset(label) < walk.governed_until;
        walk.certain = blocks_ == Blocks::all || (walk.reached && code_.offset(label) >= walk.unsure_until);
        if (walk.governed || !walk.certain) {
            constants_.affect(label); // A phi names the blocks that its values come from.
        }
    }

    void choose(Instruction branch, Walk& walk) {
        const bool specialised = constants_.affects(branch.word(1));
        const std::optional<std::uint32_t> value = constants_.value(branch.word(1));
        // Both kinds have a first target, which for a switch is the default. Its cases are each a value and a target.
        const bool is_switch = branch.op() == Op::branch_switch;
        const std::uint32_t step = is_switch ? 2 : 1;
        const std::uint32_t end = is_switch ? branch.size() : 4;
        std::uint32_t taken = 2;
        for (std::uint32_t at = 2 + step; value && at < end; at += step) {
            taken = *value == (is_switch ? branch.word(at - 1) : 0) ? at : taken;
        }
        for (std::uint32_t at = 2; at < end; at += step) {
            leave(walk, branch.word(at), specialised, !value || at == taken, specialised && !value);
        }
        if (specialised) {
            constants_.affect(walk.label);
        }
    }

    /// A phi has a known value if the constants leave one way into its block, as they do after `a && b`.
    void merge(Instruction phi, const Walk& walk) {
        const auto from = entered_from_.find(walk.label);
        std::optional<std::uint32_t> value;
        for (std::uint32_t at = 3; from != entered_from_.end() && at + 1 < phi.size(); at += 2) {
            const std::uint32_t parent = phi.word(at + 1);
            if (code_.offset(parent) >= code_.offset(walk.label)) {
                return; // A loop comes back here with another value.
            }
            value = parent == from->second ? constants_.value(phi.word(at)) : value;
        }
        if (value) {
            constants_.assign(phi.word(2), *value);
        }
    }

    void leave(Walk& walk, std::uint32_t target, bool specialised, bool possible, bool unsure = false) {
        if (code_.definition(target).op() != Op::label) {
            return;
        }
        const bool reaches = walk.reached && possible;
        if (reaches) {
            std::uint32_t& from = entered_from_.try_emplace(target, walk.label).first->second;
            from = from == walk.label ? from : no_index;
        }
        jump(walk, code_.offset(target), specialised, reaches && (unsure || !walk.certain));
    }

    static void jump(Walk& walk, std::uint32_t offset, bool specialised, bool unsure) {
        if (specialised || walk.governed) {
            walk.governed_until = std::max(walk.governed_until, offset);
        }
        if (unsure) {
            walk.unsure_until = std::max(walk.unsure_until, offset);
        }
    }

    void call(Instruction instruction, const Walk& walk) {
        const std::uint32_t callee = instruction.word(3);
        if (walk.certain) {
            walk_function(callee, instruction, walk.depth + 1);
        }
        const bool affected = !walk.certain || constants_.affects_any(instruction, 3);
        for (std::uint32_t argument = 4; argument < instruction.size(); ++argument) {
            use(walk, instruction.word(argument));
            if (affected) {
                affect_memory(instruction.word(argument), walk);
            }
        }
        if (affected) {
            constants_.affect(instruction.word(2));
        }
    }

    /// Whether storing or returning this value here lets a specialisation constant decide a later branch.
    [[nodiscard]] bool decided(std::uint32_t value, const Walk& walk) const {
        return !walk.certain || constants_.affects(value) || (walk.governed && code_.literal(value));
    }

    /// A compiler sees through the memory that only one invocation has. What a parameter points to is the caller's.
    void affect_memory(std::uint32_t pointer, const Walk& walk) {
        for (std::uint32_t depth = 0; depth < max_nesting; ++depth) {
            const Instruction chain = code_.definition(pointer);
            if (chain.op() != Op::access_chain && chain.op() != Op::in_bounds_access_chain) {
                break;
            }
            pointer = chain.word(3);
        }
        const std::optional<StorageClass> storage = code_.storage(pointer);
        if (code_.definition(pointer).op() == Op::function_parameter) {
            constants_.affect(pointer);
            constants_.affect(walk.function);
        } else if (storage == StorageClass::function || storage == StorageClass::invocation) {
            constants_.affect(pointer);
        }
    }

    const Module& code_;
    /// A function counts as affected if what it gives its caller may be.
    Specialisation constants_;
    Blocks blocks_;
    std::unordered_set<std::uint32_t> walked_; ///< Functions.
    /// For each block that a branch so far may lead to: the block of that branch, or `no_index` if there are several.
    std::unordered_map<std::uint32_t, std::uint32_t> entered_from_;
    std::vector<Use> uses_;
    bool too_deep_ = false;
};

} // namespace

Result<std::vector<Use>> all_uses(const Module& code, std::uint32_t function) {
    return UseFinder(code, {}, UseFinder::Blocks::all).run(function);
}

Result<std::vector<Use>> certain_uses(const Module& code, std::uint32_t function, std::span<const Constant> constants) {
    return UseFinder(code, constants, UseFinder::Blocks::certain).run(function);
}

} // namespace pso::vulkan::spirv
