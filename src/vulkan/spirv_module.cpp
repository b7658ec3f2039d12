#include "vulkan/spirv_module.hpp"

#include "base/text.hpp"

namespace pso::vulkan::spirv {

Result<Module> Module::parse(ByteView code) {
    if (!has_header(code)) {
        return make_error(Errc::damaged, "the bytecode ({} bytes) is not SPIR-V", code.size());
    }
    const std::uint32_t id_bound = word_at(code, 3);
    if (code.size() > max_module_size || id_bound > max_id_bound) {
        return make_error(Errc::too_large, "the SPIR-V has {} bytes and {} ids, and the limits are {} and {}",
                          code.size(), id_bound, max_module_size, max_id_bound);
    }
    Module parsed(code, id_bound);
    Instructions instructions(code);
    bool in_function = false;
    while (const std::optional<Instruction> next = instructions.next()) {
        if (const Result<> added = parsed.add(*next); !added) {
            return added.error();
        }
        in_function = next->op() == Op::function || (in_function && next->op() != Op::function_end);
    }
    const auto lacks_code = [&parsed](const EntryPoint& entry) {
        return parsed.definition(entry.function).op() != Op::function;
    };
    const std::vector<EntryPoint>& entries = parsed.entry_points_;
    if (!instructions.finished() || in_function || entries.empty() ||
        std::any_of(entries.begin(), entries.end(), lacks_code)) {
        return Error{Errc::damaged, "the SPIR-V is cut short or damaged"};
    }
    std::sort(parsed.decorations_.begin(), parsed.decorations_.end());
    return parsed;
}

Result<> Module::add(Instruction instruction) {
    const auto word = [&instruction](std::size_t position) { return instruction.word(position); };
    switch (instruction.op()) {
    case Op::entry_point: {
        if (entry_points_.size() == max_entry_points) {
            return make_error(Errc::too_large, "the SPIR-V has more than {} entry points", max_entry_points);
        }
        const std::string_view name = instruction.text(3);
        const std::size_t variables = std::min((4 + name.size() / 4) * 4, instruction.bytes.size());
        entry_points_.push_back({word(1), word(2), name, instruction.bytes.subspan(variables)});
        return {};
    }
    case Op::decorate: decorations_.push_back({word(1), no_index, Decoration{word(2)}, word(3)}); return {};
    case Op::member_decorate: decorations_.push_back({word(1), word(2), Decoration{word(3)}, word(4)}); return {};
    case Op::decoration_group: return Error{Errc::unsupported, "the SPIR-V has decoration groups"};
    case Op::type_void:
    case Op::type_bool:
    case Op::type_int:
    case Op::type_float:
    case Op::type_vector:
    case Op::type_matrix:
    case Op::type_image:
    case Op::type_sampler:
    case Op::type_sampled_image:
    case Op::type_array:
    case Op::type_runtime_array:
    case Op::type_struct:
    case Op::type_pointer:
    case Op::type_acceleration_structure:
    case Op::label: return define(word(1), instruction);
    case Op::spec_constant_true:
    case Op::spec_constant_false:
    case Op::spec_constant:
    case Op::spec_constant_composite:
    case Op::spec_constant_op: spec_constants_.push_back(word(2)); [[fallthrough]];
    case Op::constant_true:
    case Op::constant_false:
    case Op::constant:
    case Op::constant_null:
    case Op::variable:
    case Op::access_chain:
    case Op::in_bounds_access_chain:
    case Op::function:
    case Op::function_parameter: return define(word(2), instruction);
    default: return {};
    }
}

Result<> Module::define(std::uint32_t id, Instruction instruction) {
    if (id == 0 || id >= offsets_.size() || offsets_[id] != 0) {
        return make_error(Errc::damaged, "the SPIR-V defines id {} twice or outside its bound", id);
    }
    offsets_[id] = static_cast<std::uint32_t>(instruction.bytes.data() - code_.data());
    return {};
}

std::optional<std::uint32_t> Module::decoration(std::uint32_t id, Decoration kind, std::uint32_t member) const {
    const auto found = std::lower_bound(decorations_.begin(), decorations_.end(), Decorated{id, member, kind});
    if (found == decorations_.end() || found->id != id || found->member != member || found->kind != kind) {
        return std::nullopt;
    }
    return found->operand;
}

bool Module::is_word(std::uint32_t type) const {
    const Instruction found = definition(type);
    return found.op() == Op::type_bool ||
           ((found.op() == Op::type_int || found.op() == Op::type_float) && found.word(2) == 32);
}

std::optional<std::uint32_t> Module::literal(std::uint32_t id) const {
    const Instruction found = definition(id);
    switch (found.op()) {
    case Op::constant_true: return 1;
    case Op::constant_false: return 0;
    case Op::constant:
    case Op::constant_null: return is_word(found.word(1)) ? std::optional(found.word(3)) : std::nullopt;
    default: return std::nullopt;
    }
}

std::optional<StorageClass> Module::storage(std::uint32_t id) const {
    const Instruction found = definition(id);
    return found.op() == Op::variable ? std::optional(StorageClass{found.word(3)}) : std::nullopt;
}

} // namespace pso::vulkan::spirv
