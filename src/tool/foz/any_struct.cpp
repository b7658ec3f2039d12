// Structs that an archive spells as Vulkan does: a member has its own name, and a pointer's lacks the "p".
#include "registry/writer.hpp"
#include "tool/failure.hpp"
#include "tool/foz/create_info.hpp"

#include <cstring>

namespace pso::tool::foz {
namespace {

using registry::Form;
using registry::Member;

std::string spelling_of(const Member& member) {
    std::string name(member.name.substr(member.form == Form::value ? 0 : 1));
    name.front() = static_cast<char>(name.front() | 0x20);
    return name;
}

/// The writer leaves out null pointers, most counts, and what dynamic state replaces.
bool may_be_missing(const registry::Struct& owner, const Member& member) {
    const auto position = static_cast<std::size_t>(&member - owner.members.data());
    return member.form != Form::value || member.ignored.when_dynamic != registry::no_state ||
           std::ranges::any_of(owner.members, [position](const Member& other) {
               return other.form == Form::array && other.governor == position;
           });
}

} // namespace

std::byte* InfoReader::allocate(std::size_t size) {
    return reinterpret_cast<std::byte*>(arena_.keep(std::vector<std::uint64_t>((size + 7) / 8))->data());
}

void* InfoReader::any_extension(std::uint32_t type, Value in) {
    const registry::Struct* const owner = registry::find_struct(type);
    if (owner == nullptr) {
        fail(Errc::unsupported, "pNext has a struct of the unknown type {}", type);
    }
    const bool plain = owner->role == registry::Role::stored || owner->role == registry::Role::fields ||
                       owner->role == registry::Role::refused;
    // A conversion's handle would be taken for an address.
    if (!plain || owner->members.empty() || type == registry::SamplerYcbcrConversionInfo::type) {
        fail(Errc::unsupported, "pNext has a {}, which cannot be imported", owner->name);
    }
    std::byte* const object = allocate(owner->size);
    registry::set_header(object, {type, nullptr});
    read_members(*owner, in, object);
    return object;
}

void InfoReader::read_members(const registry::Struct& owner, Value in, std::byte* object) {
    for (const Member& member : owner.members) {
        const std::string& name = *arena_.keep(spelling_of(member));
        if (in.has(name)) {
            read_elements(owner, member, in[name.c_str()], object);
        } else if (owner.name == "VkRect2D") {
            // Its offset and extent are written as one object.
            read_element(member, in, object + member.offset);
        } else if (!may_be_missing(owner, member)) {
            (void)in[name.c_str()];
        }
    }
}

void InfoReader::read_elements(const registry::Struct& owner, const Member& member, Value in, std::byte* object) {
    std::byte* first = object + member.offset;
    if (member.kind == registry::Kind::choice) {
        const Member* const chosen = registry::find_choice(member, registry::load(owner, member.governor, object));
        if (chosen == nullptr) {
            fail(Errc::unsupported, "{} is of an unknown kind", member.name);
        }
        return read_element(*chosen, in[arena_.keep(std::string(chosen->name))->c_str()], first);
    }
    const std::vector<Value> items = member.form == Form::array || member.length > 1 ? in.elements() : std::vector{in};
    in.require(member.form == Form::array ? items.size() <= registry::max_elements : items.size() == member.length,
               "has the wrong number of elements");
    if (member.form == Form::array && !items.empty()) {
        const Member& count = owner.members[member.governor];
        registry::store(count, object + count.offset, items.size());
    }
    if (member.form != Form::value && !items.empty()) {
        first = allocate(items.size() * registry::stride_of(member));
        std::memcpy(object + member.offset, static_cast<const void*>(&first), sizeof(first));
    }
    for (std::size_t i = 0; i < items.size(); ++i) {
        read_element(member, items[i], first + i * registry::stride_of(member));
    }
}

void InfoReader::read_element(const Member& member, Value in, std::byte* element) {
    using enum registry::Kind;
    switch (member.kind) {
    case f32: return registry::store(member, element, std::bit_cast<std::uint32_t>(static_cast<float>(in)));
    case i32: return registry::store(member, element, static_cast<std::uint32_t>(static_cast<std::int32_t>(in)));
    case u16: return registry::store(member, element, static_cast<std::uint16_t>(in));
    case u64:
    case flags64: return registry::store(member, element, static_cast<std::uint64_t>(in));
    case structure: break;
    default: return registry::store(member, element, static_cast<std::uint32_t>(in));
    }
    const registry::Struct& held = registry::struct_table[member.holds];
    if (held.type != 0) {
        registry::set_header(element, {held.type, chain(in)});
    }
    read_members(held, in, element);
}

} // namespace pso::tool::foz
