// Lists to and from bytes.
#include "base/replace_file.hpp"
#include "base/text.hpp"
#include "list/additions.hpp"
#include "list/block.hpp"

#include <algorithm>
#include <numeric>

namespace pso::list {
namespace {

/// Each block repeats the parts that its rows share with other blocks, so larger ones are more compact and smaller ones
/// lose less. A block holds at most a 64th of the list.
std::size_t rows_per_block(std::size_t rows) {
    return std::clamp<std::size_t>(rows / 64, 1, 256);
}

/// By program, and programs by their bytes: then a program is written once, beside those that share its shaders.
std::vector<std::uint32_t> file_order(const detail::ListData& data) {
    const StringTable& programs = data.table(Table::program);
    std::vector<std::uint32_t> sorted(programs.size());
    std::iota(sorted.begin(), sorted.end(), 0U);
    std::sort(sorted.begin(), sorted.end(),
              [&](std::uint32_t a, std::uint32_t b) { return as_text(programs[a]) < as_text(programs[b]); });

    // A counting sort, in which `next` is first how many rows a program has and then where its next one goes.
    std::vector<std::uint32_t> next(programs.size());
    for (const PartIds& parts : data.keys) {
        ++next[parts[0]];
    }
    std::uint32_t start = 0;
    for (const std::uint32_t program : sorted) {
        start += std::exchange(next[program], start);
    }
    std::vector<std::uint32_t> order(data.keys.size());
    for (std::uint32_t row = 0; row < order.size(); ++row) {
        order[next[data.keys[row][0]]++] = row;
    }
    return order;
}

/// Fills in the list's own fields, and answers how many rows it has.
Result<std::size_t> read_list_header(ByteView extra, detail::ListData& data) {
    Reader in(extra);
    const auto rows = in.fixed<std::uint32_t>();
    data.launches = in.fixed<std::uint32_t>();
    data.later_fields.assign(in.rest().begin(), in.rest().end());
    if (!in.ok()) {
        return make_error(Errc::damaged, "the list's header is malformed");
    }
    if (rows > max_rows) {
        return too_many_rows(rows);
    }
    return std::size_t{rows};
}

Result<> read_all_rows(ByteView payload, std::size_t rows, detail::ListData& data) {
    const auto mismatch = [&] {
        return make_error(Errc::damaged, "the list does not hold the {} PSOs it claims", rows);
    };
    if (rows > payload.size()) {
        return mismatch();
    }
    data.keys.resize(rows);
    data.notes.resize(rows);
    std::vector<bool> filled(rows);
    std::size_t missing = rows;
    const auto place = [&](std::uint32_t position, const PartIds& parts, Notes&& notes) {
        if (position >= rows || filled[position]) {
            return false;
        }
        filled[position] = true;
        --missing;
        data.keys[position] = parts;
        data.notes[position] = std::move(notes);
        return true;
    };
    while (!payload.empty()) {
        const Frame frame = read_frame(payload);
        if (!frame.intact) {
            return make_error(Errc::damaged, "a block of the list does not match its checksum");
        }
        if (Result<> read = read_block(frame.body, data, place); !read) {
            return read;
        }
        payload = payload.subspan(block_header_size + frame.body.size());
    }
    if (missing != 0 || !data.build_index()) {
        return mismatch();
    }
    return {};
}

/// Calls `visit` with the body of every block in `bytes` whose checksum holds, wherever it lies.
void for_each_intact_block(ByteView bytes, FunctionRef<void(ByteView)> visit) {
    // A file full of false markers, each claiming the rest of it, must not take quadratic time.
    std::uint64_t hashed_in_vain = 0;
    const std::uint64_t patience = 64 * std::uint64_t{bytes.size()};
    std::size_t at = as_text(bytes).find(block_marker);
    while (at != std::string_view::npos && hashed_in_vain <= patience) {
        const Frame frame = read_frame(bytes.subspan(at));
        if (frame.intact) {
            visit(frame.body);
            at += block_header_size + frame.body.size();
        } else {
            hashed_in_vain += frame.body.size();
            ++at;
        }
        at = as_text(bytes).find(block_marker, at);
    }
}

void read_intact_rows(ByteView bytes, detail::ListData& data) {
    struct Found {
        std::uint32_t position;
        PartIds parts;
        Notes notes;
    };
    std::vector<Found> found;
    const auto keep = [&](std::uint32_t position, const PartIds& parts, Notes&& notes) {
        if (found.size() == max_rows) {
            return false;
        }
        found.push_back({position, parts, std::move(notes)});
        return true;
    };
    for_each_intact_block(bytes, [&](ByteView body) { (void)read_block(body, data, keep); });

    std::sort(found.begin(), found.end(), [](const Found& a, const Found& b) { return a.position < b.position; });
    for (Found& row : found) {
        // A block that the damage repeated must not count its launches twice.
        if (!data.find(row.parts)) {
            data.insert(row.parts, std::move(row.notes));
        }
    }
}

} // namespace
} // namespace pso::list

namespace pso {

Result<List> List::parse(std::span<const std::byte> bytes) {
    const Envelope envelope = unseal(list::list_format, bytes);
    if (envelope.refusal) {
        return envelope.error;
    }
    List parsed;
    const Result<std::size_t> rows = list::read_list_header(envelope.extra, *parsed.data_);
    if (!rows) {
        return rows.error();
    }
    if (const Result<> read = list::read_all_rows(envelope.payload, *rows, *parsed.data_); !read) {
        return read.error();
    }
    return parsed;
}

Result<List> List::load(std::string_view path, Storage& storage) {
    const Result<List> added = list::load_additions(path, storage);
    const Result<Bytes> bytes = added ? storage.read(path, list::list_format.max_size) : added.error();
    if (!bytes) {
        // A first launch leaves only an addition if a neighbour has the list locked.
        return bytes.error().code == Errc::not_found && added && added->size() > 0 ? added : bytes.error();
    }
    Result<List> loaded = parse(*bytes);
    if (const Result<> merged = loaded ? loaded->merge(*added) : loaded.error(); !merged) {
        return with_context(path, merged.error());
    }
    return loaded;
}

List List::salvage(std::span<const std::byte> bytes) {
    List intact;
    const Envelope envelope = unseal(list::list_format, bytes);
    if (envelope.refusal != Refusal::newer_format && bytes.size() <= list::list_format.max_size) {
        (void)list::read_list_header(envelope.extra, *intact.data_);
        list::read_intact_rows(bytes, *intact.data_);
    }
    return intact;
}

std::vector<std::byte> List::serialize() const {
    Writer header;
    header.fixed(static_cast<std::uint32_t>(size()));
    header.fixed(data_->launches);
    header.raw(data_->later_fields);

    const std::vector<std::uint32_t> order = list::file_order(*data_);
    const std::size_t step = list::rows_per_block(order.size());
    Writer payload;
    for (std::size_t first = 0; first < order.size(); first += step) {
        list::write_block(*data_, std::span(order).subspan(first, std::min(step, order.size() - first)), payload);
    }
    return seal(list::list_format, payload.view(), header.view());
}

Result<> List::save(std::string_view path, Storage& storage) const {
    const Bytes file = serialize();
    if (file.size() > list::list_format.max_size) {
        return make_error(Errc::too_large, "{}: the list has {} bytes; the limit is {}", path, file.size(),
                          list::list_format.max_size);
    }
    return replace_file(storage, path, file);
}

} // namespace pso
