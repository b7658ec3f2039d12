#include "list/replay.hpp"

#include "list/list_data.hpp"

#include <algorithm>

namespace pso::list {

struct Replay::State {
    static constexpr std::uint32_t not_interned = 0xffffffff;

    const detail::ListData& data;
    key::Interner& interner;
    /// For each of the list's parts, its id in the Interner.
    std::array<std::vector<std::uint32_t>, key::part_count> interned{};
};

Replay::Replay(const List& list, key::Interner& interner)
    : state_(std::make_unique<State>(State{detail::ListData::of(list), interner})) {
    for (std::size_t part = 0; part < key::part_count; ++part) {
        state_->interned[part].resize(state_->data.tables[part].size(), State::not_interned);
    }
}

Replay::~Replay() = default;

std::vector<std::uint32_t> Replay::select(const BatchOptions& options) const {
    const detail::ListData& data = state_->data;
    const StringTable& groups = data.table(Table::groups);
    std::vector<bool> wanted(groups.size());
    for (const std::string& name : options.groups) {
        if (const std::optional<std::uint32_t> group = groups.find(as_bytes(name))) {
            wanted[*group] = true;
        }
    }
    const auto passes = [&](const Notes& notes) {
        const Usage& usage = notes.usage;
        return (usage.mask == 0 || (usage.mask & options.usage) != 0) && usage.launches >= options.min_launches &&
               (usage.last_launch == 0 || usage.last_launch >= options.used_since) &&
               (options.groups.empty() ||
                std::any_of(notes.groups.begin(), notes.groups.end(), [&](std::uint32_t id) { return wanted[id]; }));
    };

    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < data.notes.size(); ++row) {
        if (passes(data.notes[row])) {
            rows.push_back(row);
        }
    }
    return rows;
}

Result<PsoKey> Replay::key(std::uint32_t row) {
    PartIds ids = state_->data.keys[row];
    for (std::size_t part = 0; part < ids.size(); ++part) {
        std::uint32_t& interned = state_->interned[part][ids[part]];
        if (interned == State::not_interned) {
            const Result<std::uint32_t> id =
                state_->interner.intern_encoded(static_cast<key::PartKind>(part), state_->data.tables[part][ids[part]]);
            if (!id) {
                // The file's checksums held, so a part that does not decode is not damage.
                return id.error().code == Errc::damaged ? Error{Errc::invalid, id.error().message} : id.error();
            }
            interned = *id;
        }
        ids[part] = interned;
    }
    return state_->interner.canonical(
        {ProgramKey{ids[0]}, LayoutKey{ids[1]}, VertexInputKey{ids[2]}, RenderStateKey{ids[3]}, TargetsKey{ids[4]}});
}

Usage Replay::usage(std::uint32_t row) const {
    return state_->data.notes[row].usage;
}

std::string_view Replay::name(std::uint32_t row) const {
    return as_text(state_->data.table(Table::names)[state_->data.notes[row].name]);
}

void set_launches(List& list, std::uint32_t launches) {
    detail::ListData::of(list).launches = launches;
}

} // namespace pso::list
