#include "support/random_struct.hpp"

#include <bit>
#include <cstring>

namespace pso::test {

using registry::Kind;
using registry::Member;
using registry::struct_table;

std::byte* RandomStruct::allocate(std::size_t size) {
    return reinterpret_cast<std::byte*>(memory_.emplace_back((size + 7) / 8).data());
}

std::byte* RandomStruct::make(const registry::Struct& owner) {
    std::byte* const object = allocate(owner.size);
    fill(owner, object);
    return object;
}

void RandomStruct::fill(const registry::Struct& owner, std::byte* object) {
    if (owner.type != 0) {
        registry::set_header(object, {owner.type, nullptr});
    }
    for (std::size_t index = 0; index < owner.members.size(); ++index) {
        const Member& member = owner.members[index];
        std::byte* first = object + member.offset;
        const auto governed = std::ranges::find(owner.members, index, &Member::governor);
        const auto guarded =
            std::ranges::find(owner.members, index, [](const Member& one) { return one.ignored.guard; });
        if (governed != owner.members.end()) {
            const bool picks = governed->kind == Kind::choice;
            const std::span choices = picks ? struct_table[governed->holds].members : std::span<const Member>();
            store(member, first,
                  picks ? choices[static_cast<std::size_t>(random_() % choices.size())].selection : 1 + random_() % 4);
        } else if (guarded != owner.members.end()) {
            store(member, first, guarded->ignored.guard_value);
            numbers_.push_back({&member, first});
        } else if (member.kind == Kind::choice) {
            fill(*find_choice(member, load(owner, member.governor, object)), first);
        } else {
            const auto count = static_cast<std::size_t>(count_of(owner, member, object));
            if (member.form != registry::Form::value) {
                first = allocate(count * stride_of(member));
                std::memcpy(object + member.offset, static_cast<const void*>(&first), sizeof(first));
            }
            for (std::size_t i = 0; i < count; ++i) {
                fill(member, first + i * stride_of(member));
            }
        }
    }
}

void RandomStruct::fill(const Member& member, std::byte* element) {
    if (member.kind == Kind::conversion) {
        store(member, element, reinterpret_cast<std::uintptr_t>(make(struct_table[member.holds])));
    } else if (member.kind == Kind::structure) {
        fill(struct_table[member.holds], element);
    } else {
        const std::uint64_t bits = random_() | 2;
        store(member, element,
              member.kind == Kind::f32 ? std::bit_cast<std::uint32_t>(static_cast<float>(bits % 9973) / 7) : bits);
        numbers_.push_back({&member, element});
    }
}

std::vector<std::uint64_t> numbers_in(const registry::Struct& owner, const void* object) {
    const auto* const bytes = static_cast<const std::byte*>(object);
    std::vector<std::uint64_t> numbers;
    for (const Member& member : owner.members) {
        const std::byte* const first = elements_of(member, bytes);
        const Member& held =
            member.kind == Kind::choice ? *find_choice(member, load(owner, member.governor, bytes)) : member;
        for (std::size_t i = 0; first != nullptr && i < count_of(owner, member, bytes); ++i) {
            const std::byte* const element = first + i * stride_of(member);
            const std::vector<std::uint64_t> more =
                is_number(held.kind)
                    ? std::vector{load(held, element)}
                    : numbers_in(struct_table[held.holds], held.kind == Kind::conversion
                                                               ? RandomStruct::conversion(load(held, element))
                                                               : element);
            numbers.insert(numbers.end(), more.begin(), more.end());
        }
    }
    return numbers;
}

} // namespace pso::test
