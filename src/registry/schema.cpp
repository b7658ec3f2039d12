#include "registry/schema.hpp"

#include <bit>
#include <cstring>

namespace pso::registry {

static_assert(std::endian::native == std::endian::little, "a number is copied as the low bytes of 64 bits");

const Struct* find_struct(std::uint32_t type) {
    const auto found = std::ranges::find(struct_table, type, &Struct::type);
    return type != 0 && found != struct_table.end() ? &*found : nullptr;
}

const Enumerator* find_enumerator(Enumeration enumeration, std::uint64_t value) {
    const std::span<const Enumerator> all = enumeration_table[static_cast<std::size_t>(enumeration)];
    const auto found = std::ranges::lower_bound(all, value, {}, &Enumerator::value);
    return found != all.end() && found->value == value ? &*found : nullptr;
}

const Member* find_choice(const Member& choice, std::uint64_t selection) {
    const std::span<const Member> members = struct_table[choice.holds].members;
    const auto found = std::ranges::find(members, selection, &Member::selection);
    return found != members.end() ? &*found : nullptr;
}

std::string struct_name(std::uint32_t type) {
    const Struct* const known = find_struct(type);
    return known != nullptr ? std::string(known->name) : "the struct with sType " + std::to_string(type);
}

Header header_of(const void* object) {
    Header header{};
    std::memcpy(&header, object, sizeof(header));
    return header;
}

void set_header(void* object, Header header) {
    std::memcpy(object, &header, sizeof(header));
}

std::size_t stride_of(const Member& member) {
    switch (member.kind) {
    case Kind::u16: return 2;
    case Kind::u64:
    case Kind::flags64:
    case Kind::conversion: return 8;
    case Kind::structure:
    case Kind::choice: return struct_table[member.holds].size;
    default: return 4;
    }
}

std::uint64_t load(const Member& member, const std::byte* element) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, element, std::min(stride_of(member), sizeof(bits)));
    return bits;
}

void store(const Member& member, std::byte* element, std::uint64_t bits) {
    std::memcpy(element, &bits, std::min(stride_of(member), sizeof(bits)));
}

std::uint64_t load(const Struct& owner, std::uint8_t member, const std::byte* object) {
    return load(owner.members[member], object + owner.members[member].offset);
}

const std::byte* elements_of(const Member& member, const std::byte* object) {
    const std::byte* elements = object + member.offset;
    if (member.form != Form::value) {
        std::memcpy(static_cast<void*>(&elements), object + member.offset, sizeof(elements));
    }
    return elements;
}

std::uint64_t count_of(const Struct& owner, const Member& member, const std::byte* object) {
    return member.form == Form::array ? load(owner, member.governor, object) : member.length;
}

bool is_zero(const Struct& owner, const void* object) {
    return std::ranges::all_of(owner.members, [object](const Member& member) {
        const std::byte* const first = elements_of(member, static_cast<const std::byte*>(object));
        if (member.form != Form::value) {
            return first == nullptr;
        }
        return member.kind == Kind::structure ? is_zero(struct_table[member.holds], first)
                                              : std::all_of(first, first + member.length * stride_of(member),
                                                            [](std::byte one) { return one == std::byte{0}; });
    });
}

} // namespace pso::registry
