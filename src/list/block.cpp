#include "list/block.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <unordered_map>

namespace pso::list {
namespace {

/// A row is a mask of the columns in which it differs from the row before, then those columns. The ones that change
/// most come first, which keeps the mask short.
namespace column {
enum : std::uint8_t {
    position, ///< Less the row's number in the block, so consecutive rows leave it unchanged.
    state,
    first_use, ///< Plus one, so that `never` is zero.
    compile_us,
    program,
    name,
    launches,
    interface_hash,
    last_launch,
    vertex_input,
    targets,
    layout,
    mask,
    groups,       ///< A count, then that many strings.
    later_fields, ///< Those of this version, then those that it does not know.
    count,
};
}

/// A pooled value is spelt out once in a block, and later rows refer to it.
enum class Coding : std::uint8_t {
    delta,         ///< The difference from the column's last value.
    pooled_number, ///< Spelt out as the difference from a base.
    pooled_string, ///< Spelt out as an edit of a base.
};

/// A reference up to this means that the value is spelt out, and picks the base: for 0 the column's last value,
/// otherwise the one spelt out that many before. The name most like a row's is seldom its neighbour's.
constexpr std::size_t max_base = 8;

struct ColumnType {
    Coding coding = Coding::delta;
    Table table{}; ///< For strings.
};

constexpr std::array<ColumnType, column::count> column_types{{
    {Coding::delta},
    {Coding::pooled_string, Table::state},
    {Coding::delta},
    {Coding::delta},
    {Coding::pooled_string, Table::program},
    {Coding::pooled_string, Table::names},
    {Coding::delta},
    {Coding::pooled_number},
    {Coding::pooled_number},
    {Coding::pooled_string, Table::vertex_input},
    {Coding::pooled_string, Table::targets},
    {Coding::pooled_string, Table::layout},
    {Coding::pooled_number},
    {Coding::pooled_string, Table::groups},
    {Coding::pooled_string, Table::later_fields},
}};

// These two bound how much memory a byte of the file can stand for.
constexpr std::size_t max_shared_bytes = 255;
constexpr std::size_t max_repeated_groups = 16;

/// Starts a row's later fields if it has `needed_ms`, which follows as a varint.
constexpr std::uint8_t needed_tag = 1;

using Cells = std::array<std::uint64_t, column::count>;
/// The values that each column has spelt out, in order.
using Pools = std::array<std::vector<std::uint64_t>, column::count>;

constexpr std::uint64_t zigzag(std::uint64_t difference) {
    return difference << 1 ^ (0 - (difference >> 63));
}

constexpr std::uint64_t unzigzag(std::uint64_t coded) {
    return coded >> 1 ^ (0 - (coded & 1));
}

Cells to_cells(std::uint64_t offset, const PartIds& parts, const Notes& notes) {
    Cells cells{};
    cells[column::position] = offset;
    cells[column::program] = parts[0];
    cells[column::layout] = parts[1];
    cells[column::vertex_input] = parts[2];
    cells[column::state] = parts[3];
    cells[column::targets] = parts[4];
    cells[column::mask] = notes.usage.mask;
    cells[column::first_use] = static_cast<std::uint32_t>(notes.usage.first_use + 1);
    cells[column::launches] = notes.usage.launches;
    cells[column::last_launch] = static_cast<std::uint64_t>(notes.usage.last_launch);
    cells[column::compile_us] = notes.usage.compile_us;
    cells[column::interface_hash] = static_cast<std::uint64_t>(notes.usage.interface_hash);
    cells[column::name] = notes.name;
    return cells;
}

/// How many bytes a string shares with the start of another, and how many more with its end.
struct Shared {
    std::size_t head = 0;
    std::size_t tail = 0;
};

Shared shared_between(ByteView base, ByteView next) {
    const std::size_t common = std::min(base.size(), next.size());
    Shared shared;
    while (shared.head < std::min(common, max_shared_bytes) && base[shared.head] == next[shared.head]) {
        ++shared.head;
    }
    while (shared.tail < std::min(common - shared.head, max_shared_bytes) &&
           base[base.size() - 1 - shared.tail] == next[next.size() - 1 - shared.tail]) {
        ++shared.tail;
    }
    return shared;
}

class BlockWriter {
public:
    explicit BlockWriter(const detail::ListData& data) : data_(data) {}

    Bytes write(std::span<const std::uint32_t> rows) && {
        out_.varint(data_.launches);
        out_.varint(rows.size());
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const Notes& notes = data_.notes[rows[i]];
            Cells cells = to_cells(std::uint64_t{rows[i]} - i, data_.keys[rows[i]], notes);
            cells[column::later_fields] = join_later_fields(notes);
            write_row(cells, notes.groups);
        }
        return std::move(out_).take();
    }

private:
    std::uint32_t join_later_fields(const Notes& notes) {
        Writer fields;
        if (notes.usage.needed_ms != Usage::never) {
            fields.fixed(needed_tag);
            fields.varint(notes.usage.needed_ms);
        }
        fields.raw(data_.table(Table::later_fields)[notes.later_fields]);
        return fields.size() != 0 ? later_fields_.intern(fields.view()) : 0;
    }

    void write_row(const Cells& cells, const std::vector<std::uint32_t>& groups) {
        const bool new_groups = groups != last_groups_ || groups.size() > max_repeated_groups;
        std::uint32_t changed = 0;
        for (std::size_t c = 0; c < column::count; ++c) {
            changed |= std::uint32_t{c == column::groups ? new_groups : cells[c] != last_[c]} << c;
        }
        out_.varint(changed);
        for (; changed != 0; changed &= changed - 1) {
            const auto c = static_cast<std::size_t>(std::countr_zero(changed));
            if (c == column::groups) {
                write_groups(groups);
            } else {
                write_cell(c, cells[c]);
            }
        }
    }

    void write_groups(std::vector<std::uint32_t> groups) {
        last_groups_ = groups;
        // By name, so that the bytes do not depend on the order in which the list met its groups.
        const StringTable& names = data_.table(Table::groups);
        std::sort(groups.begin(), groups.end(),
                  [&](std::uint32_t a, std::uint32_t b) { return as_text(names[a]) < as_text(names[b]); });
        out_.varint(groups.size());
        for (const std::uint32_t group : groups) {
            write_cell(column::groups, group);
        }
    }

    void write_cell(std::size_t c, std::uint64_t value) {
        const Coding coding = column_types[c].coding;
        const std::uint64_t last = std::exchange(last_[c], value);
        if (coding == Coding::delta) {
            out_.varint(zigzag(value - last));
            return;
        }
        const auto [pooled, is_new] = references_[c].try_emplace(value, max_base + 1 + pools_[c].size());
        if (!is_new) {
            out_.varint(pooled->second);
            return;
        }
        if (coding == Coding::pooled_string) {
            write_edit(c, last, value);
        } else {
            out_.varint(0);
            out_.varint(zigzag(value - last));
        }
        pools_[c].push_back(value);
    }

    void write_edit(std::size_t c, std::uint64_t last, std::uint64_t value) {
        const StringTable& strings = c == column::later_fields ? later_fields_ : data_.table(column_types[c].table);
        const auto string = [&](std::uint64_t id) { return strings[static_cast<std::uint32_t>(id)]; };
        const std::vector<std::uint64_t>& pool = pools_[c];
        const ByteView next = string(value);
        std::size_t base = 0;
        Shared most = shared_between(string(last), next);
        for (std::size_t back = 1; back <= std::min(max_base, pool.size()); ++back) {
            const Shared shared = shared_between(string(pool[pool.size() - back]), next);
            if (shared.head + shared.tail > most.head + most.tail) {
                base = back;
                most = shared;
            }
        }
        out_.varint(base);
        out_.fixed(static_cast<std::uint8_t>(most.head));
        out_.fixed(static_cast<std::uint8_t>(most.tail));
        out_.sized(next.subspan(most.head, next.size() - most.head - most.tail));
    }

    const detail::ListData& data_;
    Writer out_;
    Cells last_{};
    std::vector<std::uint32_t> last_groups_;
    Pools pools_;
    std::array<std::unordered_map<std::uint64_t, std::size_t>, column::count> references_;
    StringTable later_fields_; ///< As the file has them.
};

class BlockReader {
public:
    BlockReader(ByteView body, detail::ListData& data) : in_(body), data_(data) {}

    Result<> read(RowSink sink) {
        data_.launches = std::max(data_.launches, narrow(in_.varint()));
        const std::size_t rows = in_.count();
        for (std::size_t i = 0; i < rows && in_.ok(); ++i) {
            read_row();
            const std::uint32_t position = narrow(last_[column::position] + i);
            Notes row_notes = notes();
            if (in_.ok() && !sink(position, parts(), std::move(row_notes))) {
                in_.fail();
            }
        }
        if (room_ && !in_.finished()) {
            return make_error(Errc::damaged, "a block of the list is malformed");
        }
        return room_;
    }

private:
    void read_row() {
        std::uint64_t changed = in_.varint();
        const bool repeats_groups = (changed >> column::groups & 1) == 0;
        if (changed >> column::count != 0 || (repeats_groups && last_groups_.size() > max_repeated_groups)) {
            in_.fail();
            return;
        }
        for (; changed != 0; changed &= changed - 1) {
            const auto c = static_cast<std::size_t>(std::countr_zero(changed));
            if (c == column::groups) {
                read_groups();
            } else {
                read_cell(c);
            }
        }
    }

    void read_groups() {
        last_groups_.resize(in_.count());
        for (std::uint32_t& group : last_groups_) {
            read_cell(column::groups);
            group = id(column::groups);
            if (group == 0) {
                in_.fail();
            }
        }
        sort_unique(last_groups_);
    }

    void read_cell(std::size_t c) {
        const ColumnType type = column_types[c];
        std::vector<std::uint64_t>& pool = pools_[c];
        const std::uint64_t reference = type.coding == Coding::delta ? 0 : in_.varint();
        const bool repeats = reference > max_base;
        if ((repeats ? reference - max_base : reference) > pool.size()) {
            in_.fail();
            return;
        }
        if (repeats) {
            last_[c] = pool[static_cast<std::size_t>(reference - max_base - 1)];
            return;
        }
        const std::uint64_t base = reference == 0 ? last_[c] : pool[pool.size() - static_cast<std::size_t>(reference)];
        last_[c] = type.coding == Coding::pooled_string
                       ? read_edit(c == column::later_fields ? later_fields_ : data_.table(type.table),
                                   static_cast<std::uint32_t>(base))
                       : base + unzigzag(in_.varint());
        if (type.coding != Coding::delta && in_.ok()) {
            pool.push_back(last_[c]);
        }
    }

    std::uint32_t read_edit(StringTable& strings, std::uint32_t base_id) {
        const ByteView base = strings[base_id];
        const std::size_t head = in_.fixed<std::uint8_t>();
        const std::size_t tail = in_.fixed<std::uint8_t>();
        const ByteView middle = in_.sized();
        if (!in_.ok() || head + tail > base.size()) {
            in_.fail();
            return 0;
        }
        edited_.assign(base.begin(), base.begin() + static_cast<std::ptrdiff_t>(head));
        edited_.insert(edited_.end(), middle.begin(), middle.end());
        edited_.insert(edited_.end(), base.end() - static_cast<std::ptrdiff_t>(tail), base.end());
        if (Result<> room = data_.check_room(0, edited_.size() + later_fields_.bytes());
            !room && !strings.find(edited_)) {
            room_ = std::move(room);
            in_.fail();
            return 0;
        }
        return strings.intern(edited_);
    }

    [[nodiscard]] std::uint32_t id(std::size_t c) const { return static_cast<std::uint32_t>(last_[c]); }

    [[nodiscard]] std::uint32_t narrow(std::uint64_t value) {
        if (value > std::numeric_limits<std::uint32_t>::max()) {
            in_.fail();
            return 0;
        }
        return static_cast<std::uint32_t>(value);
    }

    [[nodiscard]] PartIds parts() const {
        return {id(column::program), id(column::layout), id(column::vertex_input), id(column::state),
                id(column::targets)};
    }

    /// Takes what this version knows out of the row's later fields, unless they are those of the row before.
    void split_later_fields() {
        if (std::exchange(split_, id(column::later_fields)) == id(column::later_fields)) {
            return;
        }
        const ByteView fields = later_fields_[split_];
        Reader known(fields);
        const bool tagged = known.fixed<std::uint8_t>() == needed_tag;
        const std::uint64_t needed_ms = known.varint();
        const bool timed = tagged && known.ok() && needed_ms < Usage::never;
        needed_ms_ = timed ? static_cast<std::uint32_t>(needed_ms) : Usage::never;
        unknown_fields_ = data_.table(Table::later_fields).intern(timed ? known.rest() : fields);
    }

    [[nodiscard]] Notes notes() {
        split_later_fields();
        return {.usage = {.mask = last_[column::mask],
                          .first_use = narrow(last_[column::first_use]) - 1,
                          .launches = narrow(last_[column::launches]),
                          .last_launch = static_cast<std::int64_t>(last_[column::last_launch]),
                          .compile_us = narrow(last_[column::compile_us]),
                          .interface_hash = static_cast<InterfaceHash>(last_[column::interface_hash]),
                          .needed_ms = needed_ms_},
                .name = id(column::name),
                .later_fields = unknown_fields_,
                .groups = last_groups_};
    }

    Reader in_;
    detail::ListData& data_;
    Result<> room_;
    Cells last_{};
    std::vector<std::uint32_t> last_groups_;
    Pools pools_;
    Bytes edited_;

    StringTable later_fields_; ///< As the file has them.
    // One of those, and its two halves.
    std::uint32_t split_ = 0;
    std::uint32_t needed_ms_ = Usage::never;
    std::uint32_t unknown_fields_ = 0;
};

} // namespace

void write_block(const detail::ListData& data, std::span<const std::uint32_t> rows, Writer& out) {
    const Bytes body = BlockWriter(data).write(rows);
    out.raw(as_bytes(block_marker));
    out.fixed(hash64(body));
    out.fixed(static_cast<std::uint32_t>(body.size()));
    out.raw(body);
}

Frame read_frame(ByteView bytes) {
    Reader in(bytes);
    if (as_text(in.raw(block_marker.size())) != block_marker) {
        return {};
    }
    const auto checksum = in.fixed<std::uint64_t>();
    const ByteView body = in.raw(in.fixed<std::uint32_t>());
    return {.body = body, .intact = in.ok() && hash64(body) == checksum};
}

Result<> read_block(ByteView body, detail::ListData& data, RowSink sink) {
    return BlockReader(body, data).read(sink);
}

} // namespace pso::list
