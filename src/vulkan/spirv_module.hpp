// An index of a SPIR-V module: where each id is defined, and how it is decorated. It takes any bytes, and does not
// validate them, so whoever follows its ids must expect wrong kinds and cycles.
#pragma once

#include "vulkan/spirv_words.hpp"

#include <psocache/result.hpp>

#include <vector>

namespace pso::vulkan::spirv {

inline constexpr std::size_t max_module_size = std::size_t{64} << 20;
/// The bound on ids that every implementation of SPIR-V must take.
inline constexpr std::uint32_t max_id_bound = 4'194'303;
inline constexpr std::size_t max_entry_points = 256;
/// Of calls within calls, and of types within types.
inline constexpr std::uint32_t max_nesting = 64;

/// Stands for a member or an index where there is none, or where it is not a constant.
inline constexpr std::uint32_t no_index = 0xffffffff;

enum class Decoration : std::uint32_t {
    spec_id = 1,
    buffer_block = 3,
    row_major = 4,
    array_stride = 6,
    matrix_stride = 7,
    built_in = 11,
    patch = 15,
    location = 30,
    component = 31,
    binding = 33,
    descriptor_set = 34,
    offset = 35,
    passthrough = 5250,
    per_view = 5272,
    per_vertex = 5285,
};

enum class StorageClass : std::uint32_t {
    uniform_constant = 0,
    input = 1,
    uniform = 2,
    output = 3,
    invocation = 6, ///< SPIR-V calls it Private.
    function = 7,
    push_constant = 9,
    storage_buffer = 12,
};

struct EntryPoint {
    std::uint32_t model = 0;
    std::uint32_t function = 0;
    std::string_view name{};
    /// The ids of its inputs and outputs, and from SPIR-V 1.4 on those of its other global variables.
    ByteView variables{};
};

/// It borrows the bytes. Any number of threads may read it.
class Module {
public:
    /// `damaged`, `too_large` past the limits above, or `unsupported` for decoration groups.
    [[nodiscard]] static Result<Module> parse(ByteView code);

    [[nodiscard]] std::uint32_t id_bound() const { return static_cast<std::uint32_t>(offsets_.size()); }
    [[nodiscard]] std::span<const EntryPoint> entry_points() const { return entry_points_; }
    /// In the order of their definitions, so each follows those that it is computed from.
    [[nodiscard]] std::span<const std::uint32_t> spec_constants() const { return spec_constants_; }

    /// Where a type, scalar constant, variable, access chain, function, parameter or label is defined; otherwise 0.
    [[nodiscard]] std::uint32_t offset(std::uint32_t id) const { return id < offsets_.size() ? offsets_[id] : 0; }
    /// The instructions from that definition on.
    [[nodiscard]] Instructions from(std::uint32_t id) const {
        return Instructions(code_, offset(id) != 0 ? offset(id) : code_.size());
    }
    [[nodiscard]] Instruction definition(std::uint32_t id) const { return from(id).next().value_or(Instruction{}); }

    /// The decoration's operand, which is 0 if it takes none.
    [[nodiscard]] std::optional<std::uint32_t> decoration(std::uint32_t id, Decoration kind,
                                                          std::uint32_t member = no_index) const;
    /// Whether a type is a boolean or a number of 32 bits.
    [[nodiscard]] bool is_word(std::uint32_t type) const;
    /// The value of a constant of such a type. Nothing for one that can be specialised.
    [[nodiscard]] std::optional<std::uint32_t> literal(std::uint32_t id) const;
    /// Nothing unless the id is a variable.
    [[nodiscard]] std::optional<StorageClass> storage(std::uint32_t id) const;

private:
    struct Decorated {
        std::uint32_t id = 0;
        std::uint32_t member = no_index;
        Decoration kind{};
        std::uint32_t operand = 0;
        friend auto operator<=>(const Decorated&, const Decorated&) = default;
    };

    Module(ByteView code, std::uint32_t id_bound) : code_(code), offsets_(id_bound) {}

    [[nodiscard]] Result<> add(Instruction instruction);
    [[nodiscard]] Result<> define(std::uint32_t id, Instruction instruction);

    ByteView code_;
    std::vector<std::uint32_t> offsets_; ///< By id.
    std::vector<Decorated> decorations_; ///< Sorted.
    std::vector<EntryPoint> entry_points_;
    std::vector<std::uint32_t> spec_constants_;
};

} // namespace pso::vulkan::spirv
