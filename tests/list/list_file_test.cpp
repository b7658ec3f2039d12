#include "base/hash.hpp"
#include "list/block.hpp"
#include "list/golden.hpp"
#include "support/list_samples.hpp"
#include "support/random_desc.hpp"
#include "support/temp_dir.hpp"

#include <gmock/gmock.h>

namespace pso::test {
namespace {

/// Every row of `part` is in `whole`, unchanged and in the same order.
testing::AssertionResult is_excerpt(const List& part, const List& whole) {
    std::size_t next = 0;
    for (std::size_t row = 0; row < part.size(); ++row) {
        const auto found = detail::ListData::of(whole).find(detail::ListData::of(part).encoded(row));
        if (!found || *found < next || whole.row(*found) != part.row(row)) {
            return testing::AssertionFailure() << "row " << row << " is new, changed or out of order";
        }
        next = *found + 1;
    }
    return testing::AssertionSuccess();
}

List short_list() {
    List list;
    for (std::uint32_t i = 0; i < 6; ++i) {
        must(list.add(sample_desc(9 - i / 2, i % 2), {{.first_use = i, .launches = 1}, {"cave"}, std::to_string(i)}));
    }
    list::set_launches(list, 4);
    return list;
}

/// A file with good checksums around one block.
Bytes forged_list(std::uint32_t rows, std::initializer_list<std::uint64_t> varints) {
    Writer header;
    header.fixed(rows);
    header.fixed(std::uint32_t{0});
    Writer body;
    for (const std::uint64_t value : varints) {
        body.varint(value);
    }
    Writer block;
    block.raw(as_bytes(list::block_marker));
    block.fixed(hash64(body.view()));
    block.fixed(static_cast<std::uint32_t>(body.size()));
    block.raw(body.view());
    return seal(list::list_format, block.view(), header.view());
}

TEST(ListFile, TheGoldenFileIsWhatIsWrittenAndRead) {
    const std::string path = PSOCACHE_SOURCE_DIR "/tests/golden/v1.psolist";
    const List expected = golden_list();
    EXPECT_EQ(expected.serialize(), read_file(path));
    const List list = must(List::load(path));
    EXPECT_EQ(list.size(), 130U);
    EXPECT_EQ(list.launches(), 2U);
    EXPECT_TRUE(is_excerpt(list, expected));
    EXPECT_EQ(must(list.desc(129)), must(expected.desc(129)));
}

TEST(ListFile, AnyRowsComeBackAsTheyWere) {
    RandomDescs random(11);
    List list;
    EXPECT_EQ(must(List::parse(list.serialize())).size(), 0U);
    const auto word = [&] { return static_cast<std::uint32_t>(random.one_in(4) ? 0xffffffff : random.bits()); };
    PsoDesc desc;
    for (int i = 0; i < 600; ++i) {
        desc = i % 4 == 0 ? random.next() : desc;
        desc.layout = {1, random.bits()};
        Row row{.usage = {random.bits(), word(), word(), static_cast<std::int64_t>(random.bits()), word(),
                          InterfaceHash{random.below(3)}},
                .name = std::string(random.below(600), 'a') + '\0' + std::string(random.below(600), 'a')};
        // Neighbours share sets of groups, both small and too large to be repeated in the file.
        for (int group = i / 4 % 30; group > 0; --group) {
            row.groups.push_back("chunk " + std::to_string(group));
        }
        must(list.add(desc, row));
    }
    const Bytes file = list.serialize();
    const List parsed = must(List::parse(file));
    EXPECT_EQ(parsed.size(), 600U);
    EXPECT_TRUE(is_excerpt(parsed, list));
    EXPECT_EQ(parsed.serialize(), file);
}

TEST(ListFile, AFlippedByteCostsAtMostItsBlockAndInTheHeaderNothing) {
    const List list = short_list();
    const Bytes file = list.serialize();
    const std::size_t header_size = as_text(file).find(list::block_marker);
    for (std::size_t at = 0; at < file.size(); ++at) {
        Bytes flipped = file;
        flipped[at] ^= std::byte{1} << at % 8;
        ASSERT_TRUE(failed_with(List::parse(flipped), Errc::damaged)) << at;
        const List intact = List::salvage(flipped);
        ASSERT_EQ(intact.size(), at < header_size ? 6U : 5U) << at;
        ASSERT_EQ(intact.launches(), 4U);
        ASSERT_TRUE(is_excerpt(intact, list)) << at;
    }
}

TEST(ListFile, ATruncationKeepsEveryWholeBlock) {
    const List list = short_list();
    const Bytes file = list.serialize();
    std::size_t blocks_begun = 0;
    for (std::size_t size = 0; size < file.size(); ++size) {
        blocks_begun += as_text(file).substr(size).starts_with(list::block_marker) ? 1 : 0;
        const ByteView start = ByteView(file).first(size);
        ASSERT_TRUE(failed_with(List::parse(start), Errc::damaged)) << size;
        const List intact = List::salvage(start);
        ASSERT_EQ(intact.size(), std::max<std::size_t>(blocks_begun, 1) - 1) << size;
        ASSERT_TRUE(is_excerpt(intact, list)) << size;
    }
}

TEST(ListFile, SalvageFindsItsWayAfterBytesAreLostAddedOrRepeated) {
    const List list = golden_list();
    const std::string file(as_text(list.serialize()));
    const auto salvaged = [&](const std::string& damaged) {
        EXPECT_TRUE(failed_with(List::parse(as_bytes(damaged)), Errc::damaged));
        const List intact = List::salvage(as_bytes(damaged));
        EXPECT_TRUE(is_excerpt(intact, list));
        return intact.size();
    };
    EXPECT_GE(salvaged(std::string(file).erase(3000, 7)), 126U);
    EXPECT_GE(salvaged(std::string(file).insert(3000, "junk")), 128U);
    EXPECT_GE(salvaged(std::string(file).replace(0, 512, 512, '\0')), 120U);
    EXPECT_EQ(salvaged(file + "junk"), 130U);
    EXPECT_EQ(salvaged(file + file), 130U);
}

TEST(ListFile, SalvageOfFalseMarkersEnds) {
    // Each claims half of the file: checking them all would hash 2^37 bytes.
    Writer junk;
    while (junk.size() < std::size_t{1} << 21) {
        junk.raw(as_bytes(list::block_marker));
        junk.fixed(std::uint64_t{0});
        junk.fixed(std::uint32_t{1} << 20);
    }
    EXPECT_EQ(List::salvage(junk.view()).size(), 0U);
}

TEST(ListFile, ANewerFormatIsNeitherReadNorSalvaged) {
    const Bytes file = short_list().serialize();
    const Envelope envelope = unseal(list::list_format, file);
    FileFormat later = list::list_format;
    ++later.version;
    const Bytes newer = seal(later, envelope.payload, envelope.extra);
    EXPECT_TRUE(failed_with(List::parse(newer), Errc::newer_format, "version 2"));
    EXPECT_EQ(List::salvage(newer).size(), 0U);
}

TEST(ListFile, TimesOfPlayAreKeptWhereTheFirstReleaseKeepsThemUnread) {
    const std::string path = PSOCACHE_SOURCE_DIR "/tests/golden/v1-timed.psolist";
    EXPECT_EQ(golden_timed_list().serialize(), read_file(path));
    const List list = must(List::load(path));
    EXPECT_EQ(list.size(), 130U);
    EXPECT_TRUE(is_excerpt(list, golden_timed_list()));
    EXPECT_EQ(list.row(129).usage.needed_ms, 144'000U);
    EXPECT_EQ(list.row(127).usage.needed_ms, Usage::never);
}

TEST(ListFile, WhatALaterVersionAddedSurvivesLoadMergeAndSave) {
    List later = list_of({{sample_desc(1), {}}});
    const std::size_t unknown = add_row_from_later_version(later, sample_desc(1));
    detail::ListData& written = detail::ListData::of(later);
    written.notes[0].later_fields = written.table(list::Table::later_fields).intern(as_bytes("of the row"));
    written.notes[0].usage.needed_ms = 70'000;
    written.later_fields = {std::byte{1}, std::byte{2}};

    List mine = list_of({{sample_desc(2), {}}, {sample_desc(1), {}}});
    must(mine.merge(must(List::parse(later.serialize()))));
    const List saved = must(List::parse(mine.serialize()));

    ASSERT_EQ(saved.size(), 3U);
    EXPECT_EQ(must(saved.desc(1)), sample_desc(1));
    EXPECT_TRUE(failed_with(saved.desc(2), Errc::unsupported));
    EXPECT_EQ(saved.digest(2), later.digest(unknown));
    const detail::ListData& read = detail::ListData::of(saved);
    EXPECT_EQ(as_text(read.table(list::Table::later_fields)[read.notes[1].later_fields]), "of the row");
    EXPECT_EQ(saved.row(1).usage.needed_ms, 70'000U);
    EXPECT_EQ(read.later_fields, written.later_fields);
}

TEST(ListFile, CountsAndReferencesThatLieAreRefused) {
    // A block is its launches, its number of rows, and for each row a mask of columns and their values.
    ASSERT_TRUE(succeeded(List::parse(forged_list(1, {0, 1, 0}))));
    EXPECT_TRUE(failed_with(List::parse(forged_list(list::max_rows + 1, {0, 1, 0})), Errc::too_large, "4000000"));
    const std::pair<const char*, Bytes> lies[] = {
        {"more rows than bytes", forged_list(list::max_rows, {0, 1, 0})},
        {"a row is missing", forged_list(2, {0, 1, 0})},
        {"a huge block", forged_list(1, {0, ~std::uint64_t{0}})},
        {"a position past the end", forged_list(1, {0, 1, 1, 2})},
        {"one position twice", forged_list(2, {0, 2, 0, 1, 1})},
        {"one PSO twice", forged_list(2, {0, 2, 0, 0})},
        {"a reference to nothing", forged_list(1, {0, 1, 2, 9})},
        {"a base that is not there", forged_list(1, {0, 1, 2, 1, 0, 0, 0})},
        {"an edit of nothing", forged_list(1, {0, 1, 2, 0, 5, 0, 0})},
        {"a frame past 32 bits", forged_list(1, {0, 1, 4, std::uint64_t{1} << 40})},
        {"a huge number of groups", forged_list(1, {0, 1, 1 << 13, 1 << 30})},
        {"a column that does not exist", forged_list(1, {0, 1, 1 << 15, 0})},
        {"bytes after the rows", forged_list(1, {0, 1, 0, 0})},
    };
    for (const auto& [what, file] : lies) {
        EXPECT_TRUE(failed_with(List::parse(file), Errc::damaged)) << what;
    }
}

TEST(ListFile, LoadingSaysWhichFileAndWhy) {
    const TempDir dir;
    const std::string path = dir / "\xc4\x8d.psolist";
    EXPECT_TRUE(failed_with(List::load(path), Errc::not_found));
    must(short_list().save(path));
    EXPECT_EQ(must(List::load(path)).size(), 6U);
    write_file(path, golden_pack().serialize());
    EXPECT_TRUE(failed_with(List::load(path), Errc::damaged, path + ": not a psocache list"));
}

/// Four named states of each program, first used in any order over twenty launches.
double recorded_bytes_per_pso(bool own_modules) {
    constexpr std::uint32_t count = 30'000;
    RandomDescs random(5);
    std::vector<std::uint32_t> order(count);
    for (std::uint32_t i = 0; i < count; ++i) {
        order[i] = i;
        std::swap(order[i], order[random.below(i + 1)]);
    }
    List list;
    for (const std::uint32_t i : order) {
        const std::uint32_t program = i / 4;
        const std::string module = std::to_string(own_modules ? program : program % 50);
        PsoDesc desc = sample_desc(0, program % 4);
        desc.program.stages[0].shader = ShaderId::of("vertex " + std::to_string(program % 4));
        desc.program.stages[1].shader = ShaderId::of("fragment " + module);
        if (!own_modules) {
            desc.program.stages[1].constants = {{0, program}, Constant::of_float(1, static_cast<float>(program) / 7)};
        }
        desc.state.raster.cull = i % 2 == 0 ? Cull::back : Cull::none;
        desc.state.blend.targets[0] = {.enable = i % 4 < 2, .color = {BlendFactor::src_alpha, BlendFactor::one}};
        must(list.add(desc, {.usage = {1 + random.below(3), random.below(200'000), 1 + random.below(20),
                                       1'700'000'000 + 86'400 * std::int64_t{random.below(20)}, random.below(40'000),
                                       InterfaceHash{hash64(as_bytes(module))}},
                             .groups = {"level " + std::to_string(program % 10)},
                             .name = "material " + std::to_string(program) + (i % 4 < 2 ? " blended" : " opaque") +
                                     (i % 2 == 0 ? "" : " two-sided")}));
    }
    return static_cast<double>(list.serialize().size()) / static_cast<double>(list.size());
}

TEST(ListFile, SpecialisationsOfSharedModulesTakeUnder32BytesAPso) {
    EXPECT_LT(recorded_bytes_per_pso(false), 32);
}

TEST(ListFile, ProgramsWithTheirOwnModuleTakeUnder32BytesAPso) {
    EXPECT_LT(recorded_bytes_per_pso(true), 32);
}

} // namespace
} // namespace pso::test
