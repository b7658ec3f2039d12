// What Vulkan's registry says of the structs that may extend a create info. It needs no Vulkan header, so the core can
// name their members, and old headers can handle new structs. Any thread may call anything here.
#pragma once

#include "registry/structs.gen.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace pso::registry {

enum class Kind : std::uint8_t {
    u16,
    u32,
    i32,
    f32,
    u64,
    enumerator,
    flags,
    flags64,
    structure,
    choice,     ///< A union.
    conversion, ///< A Y'CbCr conversion. It is stored as the create info that it was made from.
};

enum class Form : std::uint8_t { value, pointer, array };

inline constexpr std::uint8_t no_member = 0xff;
// Two values that stand in for a `VkDynamicState`.
inline constexpr std::uint32_t no_state = ~std::uint32_t{0};
inline constexpr std::uint32_t without_output = no_state - 1; ///< It is set in a library that lacks that part.

/// When Vulkan ignores a member, which may then hold anything.
struct Ignored {
    std::uint32_t when_dynamic = no_state;
    /// It is also ignored if this member has another value than `guard_value`, unless `guard_state` is dynamic.
    std::uint8_t guard = no_member;
    std::uint32_t guard_value = 0;
    std::uint32_t guard_state = no_state;
};

// Each `needs` and `features` below is a list of names with spaces between them, of which one must be enabled.

struct Member {
    std::string_view name;
    Kind kind;
    std::uint16_t offset;
    Form form = Form::value;
    std::uint8_t length = 1;           ///< Of a fixed array.
    std::uint8_t governor = no_member; ///< The earlier member that counts an array, or picks the member of a union.
    std::uint32_t selection = 0;       ///< In a union, the governor's value that picks this member.
    std::uint16_t holds = 0;           ///< Indexes `struct_table`, for the last three kinds.
    Enumeration enumeration = Enumeration::none;
    bool nullable = false;
    Ignored ignored{};
    std::string_view needs{}; ///< Unless it is zero.
};

enum class Role : std::uint8_t {
    stored,
    remainder, ///< Those members of a create info itself for which a description has no room. It is not chained.
    nested,    ///< It appears only inside another.
    fields,    ///< Descriptions or recipes have fields for it.
    hint,      ///< It says how to create an object, and not what it is.
    refused,
};

struct Struct {
    std::string_view name;
    Role role;
    std::uint32_t type = 0; ///< 0 if it has no `sType` and `pNext`.
    std::uint16_t size = 0;
    std::span<const Member> members{};    ///< None for those that are never stored, unless they are all numbers.
    std::array<std::uint32_t, 4> bases{}; ///< The types of the create infos that it extends.
    std::uint8_t parts = 0xf;             ///< A bit for each part of a graphics pipeline that it belongs to.
    bool absent_if_zero = false;
    bool ignored_with_pass = false;
    std::string_view needs{};
    std::string_view features{}; ///< Unless every member is zero.
    std::string_view refusal{};

    [[nodiscard]] bool extends(std::uint32_t base) const { return std::ranges::find(bases, base) != bases.end(); }
};

struct Enumerator {
    std::uint64_t value;
    std::string_view name;
    std::string_view needs;
};

extern const std::span<const Struct> struct_table;
/// Each is sorted by value.
extern const std::span<const std::span<const Enumerator>> enumeration_table;

// Each gives null for what this version of the registry lacks.
[[nodiscard]] const Struct* find_struct(std::uint32_t type);
[[nodiscard]] const Enumerator* find_enumerator(Enumeration enumeration, std::uint64_t value);
/// The member of a union that its governor picks.
[[nodiscard]] const Member* find_choice(const Member& choice, std::uint64_t selection);

[[nodiscard]] std::string struct_name(std::uint32_t type);

// Memory that has the layout of one of these structs.

/// The start of every struct that has a type.
struct Header {
    std::uint32_t type;
    const void* next;
};

[[nodiscard]] Header header_of(const void* object);
void set_header(void* object, Header header);

[[nodiscard]] constexpr bool is_number(Kind kind) {
    return kind < Kind::structure;
}
/// The size of one element of the member.
[[nodiscard]] std::size_t stride_of(const Member& member);
/// The bits of one element that is a number or a conversion.
[[nodiscard]] std::uint64_t load(const Member& member, const std::byte* element);
void store(const Member& member, std::byte* element, std::uint64_t bits);
/// The bits of an earlier member.
[[nodiscard]] std::uint64_t load(const Struct& owner, std::uint8_t member, const std::byte* object);

/// Where the elements of a member are; null for a null pointer.
[[nodiscard]] const std::byte* elements_of(const Member& member, const std::byte* object);
[[nodiscard]] std::uint64_t count_of(const Struct& owner, const Member& member, const std::byte* object);

/// Whether every member is zero or null.
[[nodiscard]] bool is_zero(const Struct& owner, const void* object);

} // namespace pso::registry
