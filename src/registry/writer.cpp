#include "registry/writer.hpp"

#include "base/text.hpp"

namespace pso::registry {
namespace {

/// Stands in for a member that Vulkan ignores.
alignas(std::max_align_t) constexpr std::array<std::byte, 256> zeros{};

/// A chain cannot have more without a repeat, so this also ends one that leads back into itself.
constexpr std::size_t longest_chain = 64;

template <class Entries>
Bytes joined(const Entries& entries) {
    Writer out;
    for (const auto& [type, members] : entries) {
        out.varint(type);
        out.sized(members);
    }
    return std::move(out).take();
}

class StructEncoder {
public:
    explicit StructEncoder(const Surroundings& surroundings) : surroundings_(surroundings) {}

    [[nodiscard]] Result<Bytes> run(const Struct& owner, const void* object) && {
        put_members(owner, static_cast<const std::byte*>(object));
        return error_ ? with_context(owner.name, *error_) : Result<Bytes>(std::move(out_).take());
    }

private:
    void put_members(const Struct& owner, const std::byte* object) {
        for (const Member& member : owner.members) {
            const std::byte* const from = surroundings_.ignores(owner, member, object) ? zeros.data() : object;
            const std::uint64_t count = count_of(owner, member, object);
            const std::byte* const first = count > 0 ? elements_of(member, from) : nullptr;
            if (member.form != Form::value) {
                out_.varint(first != nullptr ? 1 : 0);
            }
            if (first != nullptr && count > max_elements) {
                error_ = make_error(Errc::too_large, "{} has {} elements, and the limit is {}", member.name, count,
                                    max_elements);
            }
            for (std::size_t i = 0; first != nullptr && i < count && !error_; ++i) {
                member.kind == Kind::choice ? put_choice(member, load(owner, member.governor, object), first)
                                            : put_element(member, first + i * stride_of(member));
            }
        }
    }

    void put_choice(const Member& choice, std::uint64_t selection, const std::byte* element) {
        if (const Member* const chosen = find_choice(choice, selection)) {
            put_element(*chosen, element);
        } else {
            error_ = make_error(Errc::unsupported, "{} is of the unknown kind {}", choice.name, selection);
        }
    }

    void put_element(const Member& member, const std::byte* element) {
        if (is_number(member.kind)) {
            return out_.varint(load(member, element));
        }
        if (member.kind == Kind::conversion) {
            const auto& find = surroundings_.conversion;
            element = static_cast<const std::byte*>(find ? (*find)(load(member, element)) : nullptr);
            if (element == nullptr) {
                error_ = Error{Errc::unsupported, "the create info of its conversion is not known"};
                return;
            }
        }
        const Struct& held = struct_table[member.holds];
        if (held.type != 0) {
            put_chain(header_of(element).next, held.type);
        }
        put_members(held, element);
    }

    void put_chain(const void* next, std::uint32_t base) {
        StateWriter chain;
        Result<> added;
        for (std::size_t length = 0; added && next != nullptr; next = header_of(next).next) {
            added = ++length > longest_chain ? Error{Errc::invalid, "a pNext chain does not end"}
                                             : chain.add(next, base, surroundings_);
        }
        if (const Result<Bytes> bytes = added ? chain.bytes() : added.error()) {
            out_.sized(*bytes);
        } else {
            error_ = bytes.error();
        }
    }

    const Surroundings& surroundings_;
    Writer out_;
    std::optional<Error> error_;
};

} // namespace

bool Surroundings::ignores(const Struct& owner, const Member& member, const std::byte* object) const {
    const auto dynamic = [this](std::uint32_t state) {
        return state != no_state && is_dynamic && (*is_dynamic)(state);
    };
    const Ignored& rule = member.ignored;
    return dynamic(rule.when_dynamic) ||
           (rule.guard != no_member && load(owner, rule.guard, object) != rule.guard_value &&
            !dynamic(rule.guard_state));
}

Result<> StateWriter::add(const void* object, std::uint32_t base, const Surroundings& surroundings) {
    const Struct* const known = find_struct(header_of(object).type);
    if (known != nullptr && (known->role == Role::hint || (known->absent_if_zero && is_zero(*known, object)))) {
        return {};
    }
    return add_even_if_zero(object, base, surroundings);
}

Result<> StateWriter::add_even_if_zero(const void* object, std::uint32_t base, const Surroundings& surroundings) {
    const std::uint32_t type = header_of(object).type;
    const Struct* const known = find_struct(type);
    if (known == nullptr) {
        return make_error(Errc::unsupported, "{} is not known to this version of psocache", struct_name(type));
    }
    if (known->role == Role::refused) {
        return make_error(Errc::unsupported, "{} is not supported: {}", known->name, known->refusal);
    }
    if (!known->extends(base) || (known->role != Role::stored && known->role != Role::remainder)) {
        return make_error(Errc::unsupported, "{} is not supported in this chain", known->name);
    }
    Result<Bytes> members = StructEncoder(surroundings).run(*known, object);
    if (!members) {
        return members.error();
    }
    entries_[type] = *std::move(members);
    return {};
}

Result<Bytes> StateWriter::bytes() const {
    Bytes all = joined(entries_);
    if (all.size() > max_state_size) {
        return make_error(Errc::too_large, "its structs take {} bytes, and the limit is {}", all.size(),
                          max_state_size);
    }
    return all;
}

bool each_entry(ByteView state, FunctionRef<void(std::uint32_t, ByteView)> visit) {
    Reader in(state);
    for (std::uint64_t previous = 0; !in.rest().empty();) {
        const std::uint64_t type = in.varint();
        const ByteView members = in.sized();
        if (!in.ok() || type <= std::exchange(previous, type) || type > UINT32_MAX) {
            return false;
        }
        visit(static_cast<std::uint32_t>(type), members);
    }
    return true;
}

Bytes filtered(ByteView state, FunctionRef<bool(const Struct*)> keep) {
    std::vector<std::pair<std::uint32_t, ByteView>> kept;
    const bool well_formed = each_entry(state, [&](std::uint32_t type, ByteView members) {
        if (keep(find_struct(type))) {
            kept.emplace_back(type, members);
        }
    });
    // Whoever decodes it has to find the damage.
    return well_formed ? joined(kept) : Bytes(state.begin(), state.end());
}

Bytes merged(ByteView earlier, ByteView later) {
    std::map<std::uint32_t, ByteView> entries;
    for (const ByteView state : {earlier, later}) {
        each_entry(state, [&](std::uint32_t type, ByteView members) { entries[type] = members; });
    }
    return joined(entries);
}

} // namespace pso::registry
