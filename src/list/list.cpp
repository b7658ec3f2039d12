#include "list/list_data.hpp"

#include <algorithm>

namespace pso::list {
namespace {

void append_rows(const detail::ListData& from, detail::ListData& to) {
    RowCopier copier(from, to);
    for (std::size_t row = 0; row < from.keys.size(); ++row) {
        copier.copy(row);
    }
}

/// How many bytes `add` would put in the tables.
std::size_t new_bytes(const detail::ListData& data, const key::PartViews& parts, const Row& row) {
    const auto unless_known = [&](Table table, ByteView value) {
        return data.table(table).find(value) ? 0 : value.size();
    };
    std::size_t bytes = unless_known(Table::names, as_bytes(row.name));
    for (std::size_t part = 0; part < parts.size(); ++part) {
        bytes += unless_known(static_cast<Table>(part), parts[part]);
    }
    for (const std::string& group : row.groups) {
        bytes += unless_known(Table::groups, as_bytes(group));
    }
    return bytes;
}

} // namespace
} // namespace pso::list

namespace pso {

List::List() : data_(std::make_unique<detail::ListData>()) {}
List::List(const List& other) : data_(std::make_unique<detail::ListData>(*other.data_)) {}
List::List(List&& other) noexcept = default;
List& List::operator=(List&& other) noexcept = default;
List::~List() = default;

List& List::operator=(const List& other) {
    if (this != &other) {
        *this = List(other);
    }
    return *this;
}

Result<std::size_t> List::add(const PsoDesc& desc, const Row& row) {
    const Result<key::EncodedParts> encoded = key::encode(desc);
    if (!encoded) {
        return encoded.error();
    }
    const key::PartViews parts = key::views(*encoded);
    if (const Result<> room = data_->check_room(data_->find(parts) ? 0 : 1, list::new_bytes(*data_, parts, row));
        !room) {
        return room.error();
    }

    list::Notes notes{.usage = row.usage, .name = data_->table(list::Table::names).intern(as_bytes(row.name))};
    for (const std::string& group : row.groups) {
        if (!group.empty()) {
            notes.groups.push_back(data_->table(list::Table::groups).intern(as_bytes(group)));
        }
    }
    list::sort_unique(notes.groups);
    return std::size_t{data_->insert(data_->intern(parts), std::move(notes))};
}

Result<> List::merge(const List& other) {
    if (this != &other && data_->check_room(other.size(), other.data_->table_bytes())) {
        list::append_rows(*other.data_, *data_);
        return {};
    }
    // Whether the two fit depends on how much they share, so try it on a copy.
    List both(*this);
    list::append_rows(*other.data_, *both.data_);
    Result<> room = both.data_->check_room(0, 0);
    if (room) {
        *this = std::move(both);
    }
    return room;
}

std::size_t List::size() const {
    return data_->keys.size();
}

std::uint32_t List::launches() const {
    return data_->launches;
}

std::vector<std::string> List::groups() const {
    const list::StringTable& table = data_->table(list::Table::groups);
    std::vector<std::string> names;
    for (std::uint32_t group = 1; group < table.size(); ++group) {
        names.emplace_back(as_text(table[group]));
    }
    std::sort(names.begin(), names.end());
    return names;
}

Result<PsoDesc> List::desc(std::size_t index) const {
    return key::decode(data_->encoded(index));
}

Digest List::digest(std::size_t index) const {
    return key::digest(data_->encoded(index));
}

Row List::row(std::size_t index) const {
    PSOCACHE_ASSERT(index < size());
    const list::Notes& notes = data_->notes[index];
    Row found{.usage = notes.usage, .name = std::string(as_text(data_->table(list::Table::names)[notes.name]))};
    for (const std::uint32_t group : notes.groups) {
        found.groups.emplace_back(as_text(data_->table(list::Table::groups)[group]));
    }
    std::sort(found.groups.begin(), found.groups.end());
    return found;
}

std::optional<std::size_t> List::find(const PsoDesc& desc) const {
    const Result<key::EncodedParts> parts = key::encode(desc);
    return parts ? data_->find(key::views(*parts)) : std::nullopt;
}

} // namespace pso
