// SPIR-V as a stream of instructions. Nothing here reads outside the bytes, whatever they hold.
#pragma once

#include "base/bytes.hpp"

#include <psocache/desc.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

namespace pso::vulkan::spirv {

inline constexpr std::uint32_t magic = 0x07230203;
inline constexpr std::size_t header_size = 20;

enum class Op : std::uint16_t {
    none = 0,
    extension = 10,
    instruction_set = 11,
    extended = 12,
    memory_model = 14,
    entry_point = 15,
    execution_mode = 16,
    capability = 17,
    type_void = 19,
    type_bool = 20,
    type_int = 21,
    type_float = 22,
    type_vector = 23,
    type_matrix = 24,
    type_image = 25,
    type_sampler = 26,
    type_sampled_image = 27,
    type_array = 28,
    type_runtime_array = 29,
    type_struct = 30,
    type_pointer = 32,
    constant_true = 41,
    constant_false = 42,
    constant = 43,
    constant_null = 46,
    spec_constant_true = 48,
    spec_constant_false = 49,
    spec_constant = 50,
    spec_constant_composite = 51,
    spec_constant_op = 52,
    function = 54,
    function_parameter = 55,
    function_end = 56,
    function_call = 57,
    variable = 59,
    image_texel_pointer = 60,
    load = 61,
    store = 62,
    copy_memory = 63,
    access_chain = 65,
    in_bounds_access_chain = 66,
    array_length = 68,
    decorate = 71,
    member_decorate = 72,
    decoration_group = 73,
    vector_extract_dynamic = 77,
    vector_shuffle = 79,
    composite_construct = 80,
    composite_extract = 81,
    composite_insert = 82,
    copy_object = 83,
    convert_f_to_u = 109,
    i_add = 128,
    i_sub = 130,
    i_mul = 132,
    logical_equal = 164,
    logical_not_equal = 165,
    logical_or = 166,
    logical_and = 167,
    logical_not = 168,
    select = 169,
    i_equal = 170,
    i_not_equal = 171,
    u_greater = 172,
    s_greater = 173,
    u_greater_equal = 174,
    s_greater_equal = 175,
    u_less = 176,
    s_less = 177,
    u_less_equal = 178,
    s_less_equal = 179,
    f_equal = 180,
    f_not_equal = 182,
    f_unordered_not_equal = 183,
    f_less = 184,
    f_greater = 186,
    f_less_equal = 188,
    f_greater_equal = 190,
    shift_right = 194,
    shift_right_arithmetic = 195,
    shift_left = 196,
    bit_or = 197,
    bit_xor = 198,
    bit_and = 199,
    bit_not = 200,
    bit_count = 205,
    phi = 245,
    label = 248,
    branch = 249,
    branch_conditional = 250,
    branch_switch = 251,
    return_void = 253,
    return_value = 254,
    execution_mode_id = 331,
    type_acceleration_structure = 5341,
};

/// The execution model of a stage.
[[nodiscard]] constexpr std::uint32_t model_of(Stage stage) {
    return std::array<std::uint32_t, 14>{
        0, 1, 2, 3, 4, 5, 5364, 5365, 5313, 5315, 5316, 5317, 5314, 5318}[static_cast<std::size_t>(stage)];
}

/// Zero past the end. The bytes need not be aligned.
[[nodiscard]] inline std::uint32_t word_at(ByteView bytes, std::size_t position) {
    std::uint32_t word = 0;
    if (position < bytes.size() / 4) {
        std::memcpy(&word, bytes.data() + position * 4, 4);
    }
    return word;
}

/// Whether the bytes are whole words that start with SPIR-V's header.
[[nodiscard]] inline bool has_header(ByteView code) {
    return code.size() >= header_size && code.size() % 4 == 0 && word_at(code, 0) == magic;
}

/// One without bytes is `Op::none`, and all of its words are zero.
struct Instruction {
    ByteView bytes{};

    [[nodiscard]] Op op() const { return static_cast<Op>(word(0) & 0xffff); }
    /// In words, with the opcode's.
    [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(bytes.size() / 4); }
    [[nodiscard]] std::uint32_t word(std::size_t position) const { return word_at(bytes, position); }
    [[nodiscard]] std::string_view text(std::size_t position) const {
        const std::string_view rest = as_text(bytes.subspan(std::min(position * 4, bytes.size())));
        return rest.substr(0, rest.find('\0'));
    }
};

class Instructions {
public:
    /// `start` is the offset of the first instruction in a module's `code`.
    explicit Instructions(ByteView code, std::size_t start = header_size)
        : rest_(code.subspan(std::min(start, code.size()))) {}

    /// Nothing at the end, or at an instruction whose length is impossible.
    [[nodiscard]] std::optional<Instruction> next() {
        const std::size_t size = std::size_t{word_at(rest_, 0) >> 16} * 4;
        if (size == 0 || size > rest_.size()) {
            return std::nullopt;
        }
        const Instruction instruction{rest_.first(size)};
        rest_ = rest_.subspan(size);
        return instruction;
    }
    [[nodiscard]] bool finished() const { return rest_.empty(); }

private:
    ByteView rest_;
};

} // namespace pso::vulkan::spirv
