// The input is the list's own header (a size byte, then its bytes), then block bodies, each after a two-byte size.
#include "base/hash.hpp"
#include "fuzz/fuzzer.hpp"
#include "list/block.hpp"
#include "list/replay.hpp"
#include "support/random_desc.hpp"
#include "support/samples.hpp"

#include <algorithm>

namespace pso::fuzz {
namespace {

Bytes to_file(ByteView input) {
    Reader in(input);
    const ByteView extra = in.raw(in.fixed<std::uint8_t>());
    Writer payload;
    while (!in.rest().empty()) {
        const std::size_t size = in.fixed<std::uint16_t>();
        const ByteView body = in.raw(std::min(size, in.rest().size()));
        payload.raw(as_bytes(list::block_marker));
        payload.fixed(hash64(body));
        payload.fixed(static_cast<std::uint32_t>(body.size()));
        payload.raw(body);
    }
    return seal(list::list_format, payload.view(), extra);
}

Bytes to_input(const List& list, std::size_t rows_per_block) {
    Writer input;
    input.fixed(std::uint8_t{8});
    input.fixed(static_cast<std::uint32_t>(list.size()));
    input.fixed(list.launches());
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < list.size(); ++row) {
        rows.push_back(row);
        if (rows.size() == rows_per_block || row + 1 == list.size()) {
            Writer block;
            list::write_block(detail::ListData::of(list), rows, block);
            input.fixed(static_cast<std::uint16_t>(block.size() - list::block_header_size));
            input.raw(block.view().subspan(list::block_header_size));
            rows.clear();
        }
    }
    return std::move(input).take();
}

void use(const List& list) {
    key::Interner interner;
    list::Replay replay(list, interner);
    for (const std::uint32_t row : replay.select({})) {
        const Result<PsoKey> key = replay.key(row);
        if (const Result<PsoDesc> desc = list.desc(row)) {
            require(list.find(*desc) == row, "a row is found by its description");
            require(key && interner.digest(*key) == list.digest(row), "a row is replayed as what it describes");
        }
        require(list.row(row).usage == replay.usage(row), "replay sees the row's usage");
    }
    (void)list.nearest(test::sample_desc(1, 1));

    const Bytes written = list.serialize();
    const Result<List> again = List::parse(written);
    require(again && again->serialize() == written, "what was read is written and read again unchanged");
    List merged;
    require(merged.merge(list) && merged.serialize() == written, "merging into nothing changes nothing");
}

} // namespace

std::vector<Bytes> seeds() {
    List samples;
    for (std::uint32_t i = 0; i < 6; ++i) {
        const Row row{.usage = {.mask = i % 2, .first_use = i, .launches = 2, .last_launch = 99, .compile_us = 50 * i},
                      .groups = {"level", std::to_string(i / 2)},
                      .name = "pso " + std::to_string(i)};
        require(bool{samples.add(test::sample_desc(i / 2, i % 2), row)}, "a sample is valid");
    }
    std::vector<Bytes> inputs{to_input(List(), 1), to_input(samples, 6), to_input(samples, 2)};
    test::RandomDescs random(1);
    for (int i = 0; i < 4; ++i) {
        List list;
        require(bool{list.add(random.next())}, "a random description is valid");
        inputs.push_back(to_input(list, 1));
    }
    return inputs;
}

void run(ByteView input) {
    (void)List::parse(input);
    (void)List::salvage(input);

    const Bytes file = to_file(input);
    const List salvaged = List::salvage(file);
    if (const Result<List> parsed = List::parse(file)) {
        require(salvaged.serialize() == parsed->serialize(), "salvaging a good file loses nothing");
    }
    use(salvaged);
}

} // namespace pso::fuzz
