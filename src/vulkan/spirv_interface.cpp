#include "vulkan/spirv_interface.hpp"

#include "base/text.hpp"
#include "key/names.hpp"
#include "vulkan/spirv_uses.hpp"

namespace pso::vulkan::spirv {
namespace {

template <class T>
void sort_unique(std::vector<T>& items) {
    std::sort(items.begin(), items.end());
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

std::uint32_t saturated(std::uint64_t number) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(number, UINT32_MAX));
}

bool is_array(Instruction type) {
    return type.op() == Op::type_array || type.op() == Op::type_runtime_array;
}

std::uint32_t member_count(Instruction type) {
    return type.op() == Op::type_struct && type.size() > 2 ? type.size() - 2 : 0;
}

std::optional<VkDescriptorType> image_descriptor(Instruction image, bool with_sampler) {
    constexpr std::uint32_t buffer_dimension = 5;
    constexpr std::uint32_t subpass_dimension = 6;
    const std::uint32_t dimension = image.word(3);
    const bool buffer = dimension == buffer_dimension;
    if (image.op() != Op::type_image || dimension > subpass_dimension) {
        return std::nullopt;
    }
    if (dimension == subpass_dimension) {
        return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    }
    switch (image.word(7)) {
    case 1:
        return buffer         ? VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER
               : with_sampler ? VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER
                              : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    case 2: return buffer ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    default: return std::nullopt;
    }
}

/// Turns the variables that are used into an Interface, by reading their types.
class InterfaceReader {
public:
    enum class Parts : std::uint8_t { all, used };

    InterfaceReader(const Module& code, const EntryPoint& entry, Parts parts)
        : code_(code), entry_(entry), parts_(parts) {}

    [[nodiscard]] Result<Interface> run(const Result<std::vector<Use>>& uses) && {
        if (!uses) {
            return uses.error();
        }
        for (auto first = uses->begin(); first != uses->end();) {
            const auto last =
                std::find_if(first, uses->end(), [first](const Use& use) { return use.variable != first->variable; });
            add_used({first, last});
            first = last;
        }
        for (std::size_t i = 0; i < entry_.variables.size() / 4; ++i) {
            add_declared(word_at(entry_.variables, i));
        }
        if (past_limit_) {
            return make_error(Errc::too_large, "the SPIR-V's interface has more than {} types, or nests them past {}",
                              max_type_visits, max_nesting);
        }
        sort_unique(result_.descriptors);
        sort_unique(result_.push_constants);
        sort_unique(result_.inputs);
        sort_unique(result_.outputs);
        return std::move(result_);
    }

private:
    /// The next free location of a variable, and what has been placed so far.
    struct Placement {
        std::optional<std::uint32_t> location{};
        std::uint32_t part = no_index; ///< The outermost member, element or column that is being placed.
        std::vector<std::pair<std::uint32_t, Varying>> placed{};
    };

    /// Past a limit every type is `Op::none`, which ends whatever is reading it.
    [[nodiscard]] Instruction type_of(std::uint32_t id, std::uint32_t depth) {
        past_limit_ = past_limit_ || depth > max_nesting || ++visits_ > max_type_visits;
        return past_limit_ ? Instruction{} : code_.definition(id);
    }

    [[nodiscard]] Instruction pointee(std::uint32_t variable) {
        const Instruction pointer = type_of(code_.definition(variable).word(1), 0);
        return type_of(pointer.op() == Op::type_pointer ? pointer.word(3) : 0, 0);
    }

    /// What an array of arrays is made of, and how many of it there are, as `Descriptor::count` has it.
    [[nodiscard]] std::pair<Instruction, std::uint32_t> elements(Instruction type) {
        std::uint32_t count = 1;
        for (std::uint32_t depth = 1; is_array(type); ++depth) {
            count = saturated(std::uint64_t{count} * code_.literal(type.word(3)).value_or(0));
            type = type_of(type.word(2), depth);
        }
        return {type, count};
    }

    /// `uses` are those of one variable.
    void add_used(std::span<const Use> uses) {
        const std::uint32_t variable = uses.front().variable;
        switch (const StorageClass storage = code_.storage(variable).value_or(StorageClass::function)) {
        case StorageClass::uniform_constant:
        case StorageClass::uniform:
        case StorageClass::storage_buffer: add_descriptor(variable, storage); break;
        case StorageClass::push_constant: add_push_constants(uses); break;
        case StorageClass::input: add_input(uses); break;
        default: break;
        }
    }

    void add_descriptor(std::uint32_t variable, StorageClass storage) {
        const std::optional<std::uint32_t> set = code_.decoration(variable, Decoration::descriptor_set);
        const std::optional<std::uint32_t> binding = code_.decoration(variable, Decoration::binding);
        if (set && binding) {
            const auto [type, count] = elements(pointee(variable));
            result_.descriptors.push_back({*set, *binding, descriptor_type(type, storage), count});
        }
    }

    [[nodiscard]] std::optional<VkDescriptorType> descriptor_type(Instruction type, StorageClass storage) const {
        switch (type.op()) {
        case Op::type_sampler: return VK_DESCRIPTOR_TYPE_SAMPLER;
        case Op::type_image: return image_descriptor(type, false);
        case Op::type_sampled_image: return image_descriptor(code_.definition(type.word(2)), true);
        case Op::type_acceleration_structure: return VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
        case Op::type_struct:
            return storage == StorageClass::storage_buffer || code_.decoration(type.word(1), Decoration::buffer_block)
                       ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                       : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
        default: return std::nullopt;
        }
    }

    void add_push_constants(std::span<const Use> uses) {
        result_.has_push_constants = true;
        const Instruction block = pointee(uses.front().variable);
        const auto add = [&](std::uint32_t member) {
            const std::optional<std::uint32_t> offset = code_.decoration(block.word(1), Decoration::offset, member);
            const std::uint32_t size = size_of(block.word(2 + member), block.word(1), member, 1);
            if (offset && size != 0) {
                result_.push_constants.push_back({*offset, size});
            }
        };
        for (std::uint32_t member = 0; parts_ == Parts::all && member < member_count(block) && !past_limit_; ++member) {
            add(member);
        }
        for (const Use& use : uses) {
            if (parts_ == Parts::used && use.indices[0] < member_count(block)) {
                add(use.indices[0]);
            }
        }
    }

    /// Up to its last byte, without padding after that. A matrix is laid out as the struct that holds it says.
    [[nodiscard]] std::uint32_t size_of(std::uint32_t id, std::uint32_t holder, std::uint32_t member,
                                        std::uint32_t depth) {
        const Instruction type = type_of(id, depth);
        const auto inner = [&](Instruction outer) { return size_of(outer.word(2), holder, member, depth + 1); };
        const auto series = [](std::uint64_t count, std::optional<std::uint32_t> stride, std::uint64_t last) {
            return saturated((std::max<std::uint64_t>(count, 1) - 1) * stride.value_or(0) + saturated(last));
        };
        switch (type.op()) {
        case Op::type_int:
        case Op::type_float: return type.word(2) / 8;
        case Op::type_pointer: return 8;
        case Op::type_vector: return saturated(std::uint64_t{type.word(3)} * inner(type));
        case Op::type_matrix: {
            const Instruction column = type_of(type.word(2), depth);
            const bool by_rows = code_.decoration(holder, Decoration::row_major, member).has_value();
            return series((by_rows ? column : type).word(3),
                          code_.decoration(holder, Decoration::matrix_stride, member),
                          std::uint64_t{(by_rows ? type : column).word(3)} * inner(column));
        }
        case Op::type_array:
            return series(code_.literal(type.word(3)).value_or(1), code_.decoration(id, Decoration::array_stride),
                          inner(type));
        case Op::type_struct: {
            std::uint32_t size = 0;
            for (std::uint32_t i = 0; i < member_count(type) && !past_limit_; ++i) {
                const std::uint64_t offset = code_.decoration(id, Decoration::offset, i).value_or(0);
                size = std::max(size, saturated(offset + size_of(type.word(2 + i), id, i, depth + 1)));
            }
            return size;
        }
        default: return 0;
        }
    }

    void add_input(std::span<const Use> uses) {
        const std::uint32_t variable = uses.front().variable;
        const std::optional<Placement> placement = place_variable(variable);
        if (!placement) {
            return;
        }
        const std::size_t level = has_vertex_index(variable) ? 1 : 0;
        std::vector<std::uint32_t> used;
        for (const Use& use : uses) {
            used.push_back(parts_ == Parts::all ? no_index : use.indices[level]);
        }
        sort_unique(used);
        for (const auto& [part, varying] : placement->placed) {
            if (part == no_index || used.back() == no_index || std::binary_search(used.begin(), used.end(), part)) {
                result_.inputs.push_back(varying);
            }
        }
    }

    void add_declared(std::uint32_t variable) {
        if (code_.decoration(variable, Decoration::passthrough)) {
            result_.outputs_complete = false; // This input is an output too.
        }
        if (code_.storage(variable) != StorageClass::output) {
            return;
        }
        const std::optional<Placement> placement = place_variable(variable);
        if (!placement) {
            result_.outputs_complete = false;
            return;
        }
        for (const auto& [part, varying] : placement->placed) {
            result_.outputs.push_back(varying);
        }
    }

    /// Whether an input or output is an array with an element for each vertex or primitive, all in the same locations.
    [[nodiscard]] bool has_vertex_index(std::uint32_t variable) {
        const Instruction type = pointee(variable);
        const auto in = [this](Stage stage) { return entry_.model == model_of(stage); };
        if (!is_array(type) || code_.decoration(variable, Decoration::patch) ||
            code_.decoration(elements(type).first.word(1), Decoration::patch, 0)) {
            return false;
        }
        if (code_.storage(variable) == StorageClass::output) {
            return in(Stage::tess_control) || in(Stage::mesh);
        }
        return in(Stage::tess_control) || in(Stage::tess_evaluation) || in(Stage::geometry) ||
               code_.decoration(variable, Decoration::per_vertex);
    }

    /// Nothing if its locations are not known.
    [[nodiscard]] std::optional<Placement> place_variable(std::uint32_t variable) {
        const Instruction outer = pointee(variable);
        if (code_.decoration(variable, Decoration::built_in) ||
            code_.decoration(elements(outer).first.word(1), Decoration::built_in, 0)) {
            return Placement{};
        }
        Placement placement{.location = code_.decoration(variable, Decoration::location)};
        const std::uint32_t component = code_.decoration(variable, Decoration::component).value_or(0);
        if (code_.decoration(variable, Decoration::per_view) ||
            !place(outer.word(has_vertex_index(variable) ? 2 : 1), component, 0, placement)) {
            return std::nullopt;
        }
        return placement;
    }

    [[nodiscard]] bool place(std::uint32_t id, std::uint32_t component, std::uint32_t depth, Placement& placement) {
        const Instruction type = type_of(id, depth);
        const bool is_struct = type.op() == Op::type_struct;
        std::optional<std::uint32_t> count;
        switch (type.op()) {
        case Op::type_vector: return place_numbers(type_of(type.word(2), depth), type.word(3), component, placement);
        case Op::type_matrix: count = type.word(3); break;
        case Op::type_array: count = code_.literal(type.word(3)); break;
        case Op::type_struct: count = member_count(type); break;
        default: return place_numbers(type, 1, component, placement);
        }
        for (std::uint32_t i = 0; count && i < *count; ++i) {
            placement.part = depth == 0 ? i : placement.part;
            if (is_struct) {
                const std::optional<std::uint32_t> own = code_.decoration(id, Decoration::location, i);
                placement.location = own ? own : placement.location;
                component = code_.decoration(id, Decoration::component, i).value_or(0);
            }
            if (!place(type.word(is_struct ? 2 + i : 2), component, depth + 1, placement)) {
                return false;
            }
        }
        return count.has_value();
    }

    [[nodiscard]] static bool place_numbers(Instruction scalar, std::uint32_t count, std::uint32_t component,
                                            Placement& placement) {
        const std::uint32_t bits = scalar.word(2);
        if ((scalar.op() != Op::type_float && scalar.op() != Op::type_int) || bits > 64 || count > 4 || component > 3 ||
            !placement.location) {
            return false;
        }
        const Number number = scalar.op() == Op::type_float ? Number::floating
                              : scalar.word(3) != 0         ? Number::signed_integer
                                                            : Number::unsigned_integer;
        for (std::uint32_t mask = ((1U << (bits == 64 ? 2 * count : count)) - 1) << component; mask != 0; mask >>= 4) {
            placement.placed.emplace_back(placement.part, Varying{.location = (*placement.location)++,
                                                                  .components = static_cast<std::uint8_t>(mask & 0xf),
                                                                  .number = number,
                                                                  .bits = static_cast<std::uint8_t>(bits)});
        }
        return true;
    }

    const Module& code_;
    const EntryPoint& entry_;
    Parts parts_;
    Interface result_;
    std::uint32_t visits_ = 0;
    bool past_limit_ = false;
};

} // namespace

Result<Interface> read_interface(ByteView code, const ShaderStage& stage) {
    const Result<Module> parsed = Module::parse(code);
    if (!parsed) {
        return parsed.error();
    }
    for (const EntryPoint& entry : parsed->entry_points()) {
        if (entry.model == model_of(stage.stage) && entry.name == stage.entry) {
            return InterfaceReader(*parsed, entry, InterfaceReader::Parts::used)
                .run(certain_uses(*parsed, entry.function, stage.constants));
        }
    }
    return make_error(Errc::not_found, "the SPIR-V has no {} entry point \"{}\"", key::name_of(stage.stage),
                      stage.entry);
}

Result<Interface> read_whole_interface(const Module& code, const EntryPoint& entry) {
    return InterfaceReader(code, entry, InterfaceReader::Parts::all).run(all_uses(code, entry.function));
}

} // namespace pso::vulkan::spirv
