#include "registry/meaning.hpp"

#include "base/text.hpp"

#include <bit>

namespace pso::registry {
namespace {

bool is_named(const Member& member) {
    return member.kind == Kind::enumerator || member.kind == Kind::flags || member.kind == Kind::flags64;
}

/// Calls `visit(value, enumerator or null)` for the value of an enumerator, or for each bit of some flags
/// unless they have a name together.
template <class Visit>
void each_named(const Member& member, std::uint64_t bits, const Visit& visit) {
    while (bits != 0) {
        const bool whole = member.kind == Kind::enumerator || find_enumerator(member.enumeration, bits) != nullptr;
        const std::uint64_t one = whole ? bits : std::uint64_t{1} << std::countr_zero(bits);
        visit(one, find_enumerator(member.enumeration, one));
        bits &= ~one;
    }
}

std::string number_text(const Member& member, std::uint64_t bits) {
    if (is_named(member)) {
        std::string names;
        each_named(member, bits, [&names](std::uint64_t value, const Enumerator* known) {
            names.append(names.empty() ? "" : "|").append(known != nullptr ? known->name : std::to_string(value));
        });
        return names;
    }
    const auto narrow = static_cast<std::uint32_t>(bits);
    return member.kind == Kind::f32   ? fmt::to_string(std::bit_cast<float>(narrow))
           : member.kind == Kind::i32 ? std::to_string(static_cast<std::int32_t>(narrow))
                                      : std::to_string(bits);
}

struct SettingsCollector final : Visitor {
    void enter(std::string_view path, const Struct& owner, const std::byte* object) override {
        if (is_zero(owner, object)) {
            found.push_back({std::string(path), "present"});
        }
    }
    void number(std::string_view path, const Member& member, std::uint64_t bits) override {
        // A zero behind a pointer is not the same as no pointer.
        if (bits != 0 || member.form != Form::value) {
            found.push_back({std::string(path), bits != 0 ? number_text(member, bits) : "0"});
        }
    }
    void null_pointer(std::string_view, const Struct&, const Member&, const std::byte*) override {}

    std::vector<Setting> found;
};

struct NeedsCollector final : Visitor {
    explicit NeedsCollector(const Surroundings& given) : surroundings(given) {}

    void enter(std::string_view path, const Struct& owner, const std::byte* object) override {
        // Create flags that fit 32 bits reach the driver without their struct.
        if (owner.type != PipelineCreateFlags2CreateInfo::type || load(owner, 0, object) > UINT32_MAX) {
            add(path, owner.needs);
            add(path, is_zero(owner, object) ? "" : owner.features);
        }
    }
    void number(std::string_view path, const Member& member, std::uint64_t bits) override {
        add(path, bits != 0 ? member.needs : "");
        each_named(member, is_named(member) ? bits : 0, [&](std::uint64_t value, const Enumerator* known) {
            if (known == nullptr) {
                error =
                    make_error(Errc::unsupported, "{}: {:#x} is not known to this version of psocache", path, value);
            } else if (!known->needs.empty()) {
                add(fmt::format("{}: {}", path, known->name), known->needs);
            }
        });
    }
    void null_pointer(std::string_view path, const Struct& owner, const Member& member,
                      const std::byte* object) override {
        if (!member.nullable && count_of(owner, member, object) > 0 && !surroundings.ignores(owner, member, object)) {
            error = make_error(Errc::unsupported, "{}: it is null, but the pipeline needs it", path);
        }
    }
    void add(std::string_view what, std::string_view any_of) {
        if (!any_of.empty()) {
            found.push_back({std::string(what), any_of});
        }
    }

    const Surroundings& surroundings;
    std::vector<Need> found;
    std::optional<Error> error;
};

} // namespace

std::vector<Setting> settings_of(const State& state) {
    SettingsCollector collector;
    walk(state, collector);
    return std::move(collector.found);
}

Result<std::vector<Need>> needs_of(const State& state, const Surroundings& surroundings) {
    NeedsCollector collector(surroundings);
    walk(state, collector);
    if (collector.error) {
        return *collector.error;
    }
    return std::move(collector.found);
}

} // namespace pso::registry
