// The bytes of every file in a cache directory, and the reader that the tool uses.
#include "store/rig.hpp"

#include "store/absences.hpp"
#include "store/judge.hpp"
#include "store/listing.hpp"
#include "store/profile_file.hpp"
#include "store/shard_file.hpp"

#include <random>
#include <set>

namespace pso::store {
namespace {

const Identity golden_identity{.api = "vulkan",
                               .vendor_id = 0x1002,
                               .device_id = 0x73bf,
                               .driver_id = 3,
                               .driver_version = 0x5803006,
                               .driver_build = {1, 2},
                               .cache_uuid = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
                               .features = {3, 4},
                               .pointer_size = 8,
                               .translated = true};

Bytes read_golden(std::string_view name) {
    return test::read_file(fmt::format("{}/tests/golden/{}", PSOCACHE_SOURCE_DIR, name));
}

/// Released files must stay readable, so a change here needs a new format version and a further golden file.
Bytes expect_golden(std::string_view name, ByteView written) {
    Bytes golden = read_golden(name);
    EXPECT_THAT(golden, testing::ElementsAreArray(written)) << name;
    return golden;
}

TEST(StoreFormats, TheShardIsPinned) {
    const std::vector<Entry> entries{{{1, 2}, {3, 4}}, {{1, 2}, {5, 6}}, {{7, 8}, {9, 10}}};
    const Bytes golden =
        expect_golden("v1.psoshard", encode_shard(golden_identity, ShardId{42}, entries, as_bytes("the driver's")));
    const ShardFile file = parse_shard(golden, "vulkan-1002-73bf-7cf0631b37ce4aeb", ShardId{42});
    ASSERT_EQ(file.refusal, std::nullopt) << file.message;
    EXPECT_EQ(file.identity, golden_identity);
    EXPECT_EQ(file.entries, entries);
    EXPECT_EQ(as_text(file.blob), "the driver's");
    EXPECT_EQ(shard_name(file.shard), "42.psoshard");
}

TEST(StoreFormats, TheProfileIsPinned) {
    const Profile profile{{std::chrono::milliseconds(30), std::chrono::microseconds(40), 8, 2, Finding::yes,
                           Finding::no, Finding::unknown},
                          Finding::yes};
    const Bytes golden = expect_golden("v1.psoprofile", seal(profile_format, encode_profile(profile)));
    EXPECT_EQ(parse_profile(unseal(profile_format, golden).payload), profile);
}

TEST(StoreFormats, TheCrashRecordIsPinned) {
    using Kind = Accused::Kind;
    constexpr std::int64_t written = 1'800'000'000;
    const Bytes golden = read_golden("v1.psocrashes");
    CrashRecord record;
    ASSERT_TRUE(record.merge(unseal(crash_record_format, golden).payload));
    EXPECT_EQ(seal(crash_record_format, record.encode()), golden);
    for (const Accused& accused :
         {Accused::blob({ShardId{1}, true, 2}), Accused(Kind::shard, ShardId{3}), Accused(Kind::any_blob),
          Accused(Kind::blob_streak), Accused(Kind::empty_cache), Accused(Kind::serialize, ShardId{4}),
          Accused(Kind::any_serialize), Accused(Kind::overlap), Accused(Kind::shipped_blobs),
          Accused(Kind::rebuilt_blobs), Accused::blob({ShardId{1}, true, 2}, Kind::ignored_blob)}) {
        EXPECT_TRUE(record.bars(accused, written)) << to_string(accused.key());
    }
    (void)judge(record, {}, written);
    EXPECT_EQ(record.strikes({Kind::pso, Digest{0xabcdef, 1}}), threshold::shunned) << "kills could earn that ban";
}

TEST(StoreFormats, TheMarksForWeightsAndBansArePinned) {
    using Kind = Accused::Kind;
    CrashRecord record;
    for (const Accused& accused :
         {Accused(Kind::precaching), Accused(Shortcut::link), Accused(Kind::pso_ban, Digest{1, 2}),
          Accused(Kind::program_ban, Tag{3}), Accused::with_layout(Kind::shader_ban, Tag{4}, Tag{5}),
          Accused(Kind::pso, Digest{6, 7}), Accused(Kind::program, Tag{8}), Accused(Kind::shader, Tag{9}),
          Accused(Kind::shortcut, Digest{10, 11}), Accused(Kind::hit, Digest{12, 13}), Accused(Kind::load, ShardId{14}),
          Accused(Kind::pauses)}) {
        record.strike(accused, 1, 1'800'000'000);
    }
    expect_golden("v1-weights.psocrashes", seal(crash_record_format, record.encode()));
}

TEST(StoreFormats, TheAbsencesArePinned) {
    const std::vector<Absence> absences{{{1, 2}, 1}, {{3, 4}, 3}};
    const Bytes golden = expect_golden("v1.psogone", seal(absences_format, encode_absences(absences)));
    EXPECT_EQ(parse_absences(unseal(absences_format, golden).payload), absences);
}

std::vector<Note> first_golden_notes() {
    return {{.activity = Activity::open_blob, .blob = {ShardId{1}, true, 2}, .unproven = true},
            {.activity = Activity::open_empty},
            {.activity = Activity::serialize, .blob = {.shard = ShardId{63}}},
            {.activity = Activity::create, .first_use = true, .subject = {3, 4}},
            {.activity = Activity::create, .subject = {5, 6}},
            {.activity = Activity::create, .listed = true, .subject = {7, 8}},
            {.activity = Activity::acquit, .subject = {9, 10}}};
}

TEST(StoreFormats, TheFirstVersionOfTheJournalIsStillRead) {
    EXPECT_EQ(parse_journal(read_golden("v1.psojournal")), Testimony{first_golden_notes()});
}

TEST(StoreFormats, TheJournalIsPinned) {
    std::vector<Note> notes = first_golden_notes();
    notes.push_back({.activity = Activity::create,
                     .purpose = Purpose::by_draw,
                     .shortcut = Shortcut::part,
                     .ancestry = {Tag{11}, Tag{12}, {Tag{13}, Tag{14}, Tag{15}, Tag{16}, Tag{17}}},
                     .fate = Fate::stuck});
    const test::TempDir dir;
    const Log log;
    Folder folder{native_storage(), log, dir.path(), "folder"};
    Journal journal(folder);
    for (const Note& note : notes) {
        journal.keep(note);
    }
    journal.bid(Farewell::quit);
    EXPECT_EQ(parse_journal(expect_golden("v2.psojournal", journal.bytes())), (Testimony{notes, Farewell::quit}));
}

TEST(StoreFormats, AShardWithRightChecksumsAndAWrongListingIsRefused) {
    const auto refusal_with = [](std::uint64_t count, std::size_t bytes_after) {
        Writer header;
        write_identity(header, golden_identity);
        header.fixed<std::uint8_t>(0);
        header.varint(count);
        header.raw(Bytes(bytes_after));
        return parse_shard(seal(shard_format, {}, header.view())).refusal;
    };
    EXPECT_EQ(refusal_with(1, 32), std::nullopt);
    EXPECT_EQ(refusal_with(1, 33), Refusal::header_damaged);
    EXPECT_EQ(refusal_with(2, 64), Refusal::header_damaged) << "the two entries are the same";
    EXPECT_EQ(refusal_with(std::uint64_t{1} << 60, 32), Refusal::header_damaged);
    EXPECT_EQ(refusal_with(max_shard_entries + 1, (max_shard_entries + 1) * 32), Refusal::too_large);
}

TEST(Listing, AgreesWithASet) {
    std::mt19937 random(1);
    const auto any_entry = [&] { return Entry{{0, random() % 500}, {0, random() % 2}}; };
    std::set<Entry> all;
    while (all.size() < 100) {
        all.insert(any_entry());
    }
    Listing listing({all.begin(), all.end()});
    std::set<Entry> created;
    for (int i = 0; i < 1000; ++i) {
        const Entry entry = any_entry();
        created.insert(entry);
        EXPECT_EQ(listing.add(entry), all.insert(entry).second);
    }
    EXPECT_THAT(listing.all(), testing::ElementsAreArray(all));
    EXPECT_THAT(listing.created(), testing::ElementsAreArray(created));
}

using Inventory = StoreRig;

TEST_F(Inventory, DescribesEveryShardWithoutADeviceOrAWrite) {
    play({item(0), item(0, 1), item(64), item(1)});
    test::write_file(shard_path(1), as_bytes("junk"));
    storage.make_read_only();
    const std::vector<FolderSummary> folders = must(summarize_directory(directory, storage));
    storage.heal();

    ASSERT_THAT(folders, SizeIs(1));
    EXPECT_EQ(folders[0].identity, identity());
    ASSERT_THAT(folders[0].shards, SizeIs(2));
    const ShardSummary& good = folders[0].shards[0];
    EXPECT_EQ(join(directory, good.path), shard_path(0));
    EXPECT_EQ(good.checksum, ContentHash::of(test::read_file(shard_path(0))));
    EXPECT_EQ(good.live, 2U);
    EXPECT_EQ(good.stale, 1U);
    EXPECT_EQ(folders[0].shards[1].refusal, Refusal::not_ours);
    EXPECT_TRUE(test::failed_with(summarize_directory(dir / "missing"), Errc::not_found));
}

} // namespace
} // namespace pso::store
