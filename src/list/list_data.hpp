// A list in memory: each distinct part, name and group once, and rows of their numbers.
#pragma once

#include "base/envelope.hpp"
#include "key/encoding.hpp"
#include "list/tables.hpp"

#include <psocache/list.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace pso::list {

inline constexpr FileFormat list_format{
    .magic = "PSOLIST\n", .name = "list", .version = 1, .max_size = std::uint64_t{1} << 30};
inline constexpr std::size_t max_rows = 4'000'000;
/// Of all the distinct parts, names and groups together.
inline constexpr std::size_t max_table_bytes = std::size_t{1} << 30;

/// The first five are those of `key::PartKind`. Parts stay encoded, so ones from a later version survive untouched.
enum class Table : std::uint8_t { program, layout, vertex_input, state, targets, names, groups, later_fields };
inline constexpr std::size_t table_count = 8;

/// A PSO, as a number in each of the first five tables.
using PartIds = std::array<std::uint32_t, key::part_count>;

/// Everything else that a row says.
struct Notes {
    Usage usage{};
    std::uint32_t name = 0;
    std::uint32_t later_fields = 0;      ///< What a later version noted here. Never interpreted, always kept.
    std::vector<std::uint32_t> groups{}; ///< Ascending.
};

/// Makes `ids` ascending and distinct.
void sort_unique(std::vector<std::uint32_t>& ids);

[[nodiscard]] Error too_many_rows(std::uint64_t rows);

} // namespace pso::list

namespace pso::detail {

struct ListData {
    [[nodiscard]] static ListData& of(List& list) { return *list.data_; }
    [[nodiscard]] static const ListData& of(const List& list) { return *list.data_; }

    [[nodiscard]] list::StringTable& table(list::Table which) { return tables[static_cast<std::size_t>(which)]; }
    [[nodiscard]] const list::StringTable& table(list::Table which) const {
        return tables[static_cast<std::size_t>(which)];
    }

    [[nodiscard]] key::PartViews encoded(std::size_t row) const;
    [[nodiscard]] std::optional<std::uint32_t> find(const list::PartIds& parts) const;
    [[nodiscard]] std::optional<std::uint32_t> find(const key::PartViews& parts) const;

    [[nodiscard]] list::PartIds intern(const key::PartViews& parts);
    /// Adds a row, or combines it with the one that has these parts. The caller sees to the limits.
    std::uint32_t insert(const list::PartIds& parts, list::Notes row_notes);
    /// For `keys` that were filled in directly. False if two of them are equal.
    [[nodiscard]] bool build_index();

    [[nodiscard]] std::size_t table_bytes() const;
    /// `too_large` if the list would be past a limit with this much more in it.
    [[nodiscard]] Result<> check_room(std::size_t more_rows, std::size_t more_bytes) const;

    std::array<list::StringTable, list::table_count> tables;
    // One of each for every row. The keys are apart because searches read nothing else.
    std::vector<list::PartIds> keys;
    std::vector<list::Notes> notes;
    list::HashIndex index;
    std::uint32_t launches = 0;
    Bytes later_fields; ///< What a later version noted about the whole list.
};

} // namespace pso::detail

namespace pso::list {

/// Takes rows from one list to another, looking each distinct string up only once. The lists must differ.
class RowCopier {
public:
    /// Also adds what `from` says of itself as a whole to `to`.
    RowCopier(const detail::ListData& from, detail::ListData& to);

    /// A row of `from`, in the numbers of `to`.
    [[nodiscard]] PartIds parts(std::size_t row);
    [[nodiscard]] Notes notes(std::size_t row);

    void copy(std::size_t row) { to_.insert(parts(row), notes(row)); }

private:
    [[nodiscard]] std::uint32_t translate(Table table, std::uint32_t id);

    const detail::ListData& from_;
    detail::ListData& to_;
    std::array<std::vector<std::uint32_t>, table_count> translated_; ///< Zero until looked up.
};

} // namespace pso::list
