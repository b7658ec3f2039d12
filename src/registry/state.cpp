#include "registry/state.hpp"

#include "base/text.hpp"

#include <cstring>
#include <ranges>

namespace pso::registry {

class StateDecoder {
public:
    explicit StateDecoder(State& state) : state_(state) {}

    /// `base` is 0 for the structs at the top, whose create info is not known here.
    [[nodiscard]] Result<std::vector<State::Entry>> entries(ByteView bytes, std::uint32_t base) {
        std::vector<State::Entry> found;
        const bool well_formed = each_entry(bytes, [&](std::uint32_t type, ByteView members) {
            const Struct* const owner = find_struct(type);
            if (owner == nullptr || (owner->role != Role::stored && owner->role != Role::remainder)) {
                return fail(make_error(Errc::unsupported, "{} is not known to this version of psocache, or not stored",
                                       struct_name(type)));
            }
            // No struct extends one that holds it, so this also bounds the depth.
            if (base != 0 && (owner->role != Role::stored || !owner->extends(base))) {
                return fail(malformed());
            }
            Reader in(members);
            std::byte* const object = allocate(owner->size);
            set_header(object, {type, nullptr});
            get_members(in, *owner, object);
            in.finished() ? void(found.push_back({owner, object})) : fail(malformed());
        });
        if (!well_formed || error_) {
            return error_.value_or(malformed());
        }
        return found;
    }

private:
    static Error malformed() { return {Errc::damaged, "the bytes are not Vulkan state"}; }

    void fail(Error error) { error_ = error_.value_or(std::move(error)); }

    std::byte* allocate(std::size_t size) {
        return reinterpret_cast<std::byte*>(state_.memory_.emplace_back((size + 7) / 8).data());
    }

    void get_members(Reader& in, const Struct& owner, std::byte* object) {
        for (const Member& member : owner.members) {
            const std::uint64_t count = count_of(owner, member, object);
            std::byte* first = object + member.offset;
            if (member.form != Form::value) {
                const std::uint64_t present = in.varint();
                if (present == 0) {
                    continue;
                }
                // An element takes at least one byte.
                if (present > 1 || count == 0 || count > std::min(max_elements, in.rest().size())) {
                    return in.fail();
                }
                first = allocate(static_cast<std::size_t>(count) * stride_of(member));
                std::memcpy(object + member.offset, static_cast<const void*>(&first), sizeof(first));
            }
            for (std::size_t i = 0; i < count && in.ok(); ++i) {
                member.kind == Kind::choice ? get_choice(in, member, load(owner, member.governor, object), first)
                                            : get_element(in, member, first + i * stride_of(member));
            }
        }
    }

    void get_choice(Reader& in, const Member& choice, std::uint64_t selection, std::byte* element) {
        if (const Member* const chosen = find_choice(choice, selection)) {
            return get_element(in, *chosen, element);
        }
        fail(make_error(Errc::unsupported, "{} is of the unknown kind {}", choice.name, selection));
        in.fail();
    }

    void get_element(Reader& in, const Member& member, std::byte* element) {
        if (is_number(member.kind)) {
            const std::uint64_t bits = in.varint();
            store(member, element, bits);
            return load(member, element) == bits ? void() : in.fail();
        }
        const Struct& held = struct_table[member.holds];
        const ByteView start = in.rest();
        std::byte* const object = member.kind == Kind::conversion ? allocate(held.size) : element;
        if (held.type != 0) {
            set_header(object, {held.type, get_chain(in, held.type)});
        }
        get_members(in, held, object);
        if (member.kind == Kind::conversion) {
            store(member, element, reinterpret_cast<std::uintptr_t>(object));
            state_.conversions_.push_back({element, start.first(start.size() - in.rest().size()), object});
        }
    }

    const void* get_chain(Reader& in, std::uint32_t base) {
        const Result<std::vector<State::Entry>> chained = entries(in.sized(), base);
        if (!chained) {
            fail(chained.error());
            in.fail();
            return nullptr;
        }
        const void* next = nullptr;
        for (const auto& entry : std::views::reverse(*chained)) {
            set_header(entry.object, {entry.owner->type, std::exchange(next, entry.object)});
        }
        return next;
    }

    State& state_;
    std::optional<Error> error_;
};

Result<State> State::decode(ByteView bytes) {
    if (bytes.size() > max_state_size) {
        return make_error(Errc::too_large, "it has {} bytes, and the limit is {}", bytes.size(), max_state_size);
    }
    State state;
    Result<std::vector<Entry>> entries = StateDecoder(state).entries(bytes, 0);
    if (!entries) {
        return entries.error();
    }
    state.entries_ = *std::move(entries);
    return state;
}

Result<> State::make_conversions(MakeConversion make) {
    for (const Conversion& conversion : std::exchange(conversions_, {})) {
        const Result<Handle> handle = make(conversion.name, conversion.info);
        if (!handle) {
            return handle.error();
        }
        std::memcpy(conversion.handle, &*handle, sizeof(Handle));
    }
    return {};
}

const void* State::chain(std::uint32_t base, const void* next) {
    for (const auto& [owner, object] : entries_) {
        if (owner->role == Role::stored && owner->extends(base) &&
            owner->type != PipelineCreateFlags2CreateInfo::type) {
            set_header(object, {owner->type, std::exchange(next, object)});
        }
    }
    return next;
}

namespace {

class StateWalker {
public:
    explicit StateWalker(Visitor& visitor) : visitor_(visitor) {}

    void chained(const Struct& owner, const std::byte* object) {
        const Step step(path_, owner.name);
        visitor_.enter(path_, owner, object);
        members(owner, object);
    }

private:
    /// Lengthens the path for as long as it lives.
    struct Step {
        Step(std::string& whole, std::string_view name) : path(whole), before(whole.size()) {
            path.append(path.empty() || name.starts_with('[') ? "" : ".").append(name);
        }
        ~Step() { path.resize(before); }
        Step(const Step&) = delete;
        Step& operator=(const Step&) = delete;

        std::string& path;
        std::size_t before;
    };

    void members(const Struct& owner, const std::byte* object) {
        for (const Member& member : owner.members) {
            const Step step(path_, member.name);
            const std::byte* const first = elements_of(member, object);
            if (first == nullptr) {
                visitor_.null_pointer(path_, owner, member, object);
            } else if (member.kind == Kind::choice) {
                const Member& chosen = *find_choice(member, load(owner, member.governor, object));
                const Step choice(path_, chosen.name);
                element(chosen, first);
            } else if (member.form != Form::array && member.length == 1) {
                element(member, first);
            } else {
                for (std::size_t i = 0; i < count_of(owner, member, object); ++i) {
                    const Step index(path_, fmt::format("[{}]", i));
                    element(member, first + i * stride_of(member));
                }
            }
        }
    }

    void element(const Member& member, const std::byte* at) {
        if (is_number(member.kind)) {
            return visitor_.number(path_, member, load(member, at));
        }
        if (member.kind == Kind::conversion) {
            at = reinterpret_cast<const std::byte*>(static_cast<std::uintptr_t>(load(member, at)));
        }
        const Struct& held = struct_table[member.holds];
        members(held, at);
        for (const void* next = held.type != 0 ? header_of(at).next : nullptr; next != nullptr;
             next = header_of(next).next) {
            chained(*find_struct(header_of(next).type), static_cast<const std::byte*>(next));
        }
    }

    Visitor& visitor_;
    std::string path_;
};

} // namespace

void walk(const State& state, Visitor& visitor) {
    StateWalker walker(visitor);
    for (const auto& [owner, object] : state.entries()) {
        walker.chained(*owner, object);
    }
}

} // namespace pso::registry
