#include "list/list_data.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"
#include "list/launch_time.hpp"

#include <algorithm>
#include <iterator>
#include <limits>

namespace pso::list {
namespace {

std::uint64_t hash_parts(const PartIds& parts) {
    const auto pair = [&](std::size_t first) { return std::uint64_t{parts[first]} << 32 | parts[first + 1]; };
    return mix(mix(pair(1), pair(3)), parts[0]);
}

std::uint32_t saturating_sum(std::uint32_t a, std::uint32_t b) {
    return a + std::min(b, std::numeric_limits<std::uint32_t>::max() - a);
}

void combine_usage(Usage& known, const Usage& more) {
    if (more.last_launch == known.last_launch ? more.interface_hash != InterfaceHash::unknown
                                              : is_later(more.last_launch, known.last_launch)) {
        known.last_launch = more.last_launch;
        known.interface_hash = more.interface_hash;
    }
    // A row that applies always must not be narrowed by one that applies sometimes.
    known.mask = known.mask == 0 || more.mask == 0 ? 0 : known.mask | more.mask;
    known.first_use = std::min(known.first_use, more.first_use);
    known.needed_ms = std::min(known.needed_ms, more.needed_ms);
    known.launches = saturating_sum(known.launches, more.launches);
    known.compile_us = std::max(known.compile_us, more.compile_us);
}

void combine_notes(Notes& known, const Notes& more) {
    combine_usage(known.usage, more.usage);
    known.name = known.name != 0 ? known.name : more.name;
    known.later_fields = known.later_fields != 0 ? known.later_fields : more.later_fields;
    if (!std::includes(known.groups.begin(), known.groups.end(), more.groups.begin(), more.groups.end())) {
        std::vector<std::uint32_t> both;
        std::set_union(known.groups.begin(), known.groups.end(), more.groups.begin(), more.groups.end(),
                       std::back_inserter(both));
        known.groups = std::move(both);
    }
}

} // namespace

void sort_unique(std::vector<std::uint32_t>& ids) {
    std::sort(ids.begin(), ids.end());
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

Error too_many_rows(std::uint64_t rows) {
    return make_error(Errc::too_large, "{} PSOs are too many for a list; the limit is {}", rows, max_rows);
}

RowCopier::RowCopier(const detail::ListData& from, detail::ListData& to) : from_(from), to_(to) {
    PSOCACHE_ASSERT(&from != &to);
    for (std::size_t table = 0; table < table_count; ++table) {
        translated_[table].resize(from.tables[table].size());
    }
    to.launches = saturating_sum(to.launches, from.launches);
    if (to.later_fields.empty()) {
        to.later_fields = from.later_fields;
    }
}

PartIds RowCopier::parts(std::size_t row) {
    PartIds parts = from_.keys[row];
    for (std::size_t part = 0; part < parts.size(); ++part) {
        parts[part] = translate(static_cast<Table>(part), parts[part]);
    }
    return parts;
}

Notes RowCopier::notes(std::size_t row) {
    Notes notes = from_.notes[row];
    notes.name = translate(Table::names, notes.name);
    notes.later_fields = translate(Table::later_fields, notes.later_fields);
    for (std::uint32_t& group : notes.groups) {
        group = translate(Table::groups, group);
    }
    sort_unique(notes.groups);
    return notes;
}

std::uint32_t RowCopier::translate(Table table, std::uint32_t id) {
    std::uint32_t& translated = translated_[static_cast<std::size_t>(table)][id];
    if (translated == 0 && id != 0) {
        translated = to_.table(table).intern(from_.table(table)[id]);
    }
    return translated;
}

} // namespace pso::list

namespace pso::detail {

key::PartViews ListData::encoded(std::size_t row) const {
    PSOCACHE_ASSERT(row < keys.size());
    key::PartViews parts;
    for (std::size_t part = 0; part < parts.size(); ++part) {
        parts[part] = tables[part][keys[row][part]];
    }
    return parts;
}

std::optional<std::uint32_t> ListData::find(const list::PartIds& parts) const {
    return index.find(list::hash_parts(parts), [&](std::uint32_t row) { return keys[row] == parts; });
}

std::optional<std::uint32_t> ListData::find(const key::PartViews& parts) const {
    list::PartIds ids{};
    for (std::size_t part = 0; part < parts.size(); ++part) {
        const std::optional<std::uint32_t> id = tables[part].find(parts[part]);
        if (!id) {
            return std::nullopt;
        }
        ids[part] = *id;
    }
    return find(ids);
}

list::PartIds ListData::intern(const key::PartViews& parts) {
    list::PartIds ids{};
    for (std::size_t part = 0; part < parts.size(); ++part) {
        ids[part] = tables[part].intern(parts[part]);
    }
    return ids;
}

std::uint32_t ListData::insert(const list::PartIds& parts, list::Notes row_notes) {
    if (const std::optional<std::uint32_t> known = find(parts)) {
        list::combine_notes(notes[*known], row_notes);
        return *known;
    }
    const auto row = static_cast<std::uint32_t>(keys.size());
    index.insert(list::hash_parts(parts), row);
    keys.push_back(parts);
    notes.push_back(std::move(row_notes));
    return row;
}

bool ListData::build_index() {
    index.reserve(keys.size());
    for (std::uint32_t row = 0; row < keys.size(); ++row) {
        if (find(keys[row])) {
            return false;
        }
        index.insert(list::hash_parts(keys[row]), row);
    }
    return true;
}

std::size_t ListData::table_bytes() const {
    std::size_t bytes = 0;
    for (const list::StringTable& strings : tables) {
        bytes += strings.bytes();
    }
    return bytes;
}

Result<> ListData::check_room(std::size_t more_rows, std::size_t more_bytes) const {
    if (keys.size() + more_rows > list::max_rows) {
        return list::too_many_rows(keys.size() + more_rows);
    }
    if (const std::uint64_t bytes = std::uint64_t{table_bytes()} + more_bytes; bytes > list::max_table_bytes) {
        return make_error(Errc::too_large,
                          "{} bytes of descriptions and names are too many for a list; the limit is {}", bytes,
                          list::max_table_bytes);
    }
    return {};
}

} // namespace pso::detail
