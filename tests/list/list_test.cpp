#include "list/launch_time.hpp"
#include "list/replay.hpp"
#include "support/list_samples.hpp"
#include "support/random_desc.hpp"

#include <gmock/gmock.h>

namespace pso::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Usage combined(const Usage& first, const Usage& second) {
    return list_of({{sample_desc(1), {first}}, {sample_desc(1), {second}}}).row(0).usage;
}

TEST(List, HoldsEachCanonicalPsoOnceInTheOrderAdded) {
    PsoDesc same = sample_desc(2);
    std::swap(same.program.stages[0], same.program.stages[1]);
    List list;
    EXPECT_EQ(must(list.add(sample_desc(2))), 0U);
    EXPECT_EQ(must(list.add(sample_compute(1))), 1U);
    EXPECT_EQ(must(list.add(same)), 0U);

    ASSERT_EQ(list.size(), 2U);
    EXPECT_EQ(must(list.desc(0)), sample_desc(2));
    EXPECT_EQ(list.digest(1), must(digest(sample_compute(1))));
    EXPECT_EQ(list.find(same), 0U);
    EXPECT_EQ(list.find(sample_desc(2, 1)), std::nullopt);
}

TEST(List, AnInvalidDescriptionChangesNothing) {
    List list;
    const PsoDesc invalid = with_samples(sample_desc(1), 3);
    EXPECT_TRUE(failed_with(list.add(invalid, {.groups = {"menu"}}), Errc::invalid, "targets.samples"));
    EXPECT_EQ(list.serialize(), List().serialize());
    EXPECT_THAT(list.groups(), IsEmpty());
    EXPECT_EQ(list.find(invalid), std::nullopt);
}

TEST(List, RecordsOfOnePsoCombineMemberByMember) {
    const Usage early{1, 30, 2, 1000, 900, InterfaceHash{1}};
    const Usage late{4, 70, 3, 2000, 500, InterfaceHash{2}};
    const Usage both{5, 30, 5, 2000, 900, InterfaceHash{2}};
    EXPECT_EQ(combined(early, late), both);
    EXPECT_EQ(combined(late, early), both);
    EXPECT_EQ(combined({.launches = 0xfffffffe}, {.launches = 5}).launches, 0xffffffffU);
    EXPECT_EQ(combined({.interface_hash = InterfaceHash{1}}, {}).interface_hash, InterfaceHash{1});
}

TEST(List, ALaunchDatedInTheFutureYieldsToAnyRealOne) {
    const std::int64_t now = seconds_since_1970();
    const Usage ahead{.launches = 1, .last_launch = now + 31'536'000, .interface_hash = InterfaceHash{1}};
    const Usage real{.launches = 1, .last_launch = now, .interface_hash = InterfaceHash{2}};
    const Usage both{.launches = 2, .last_launch = now, .interface_hash = InterfaceHash{2}};
    EXPECT_EQ(combined(ahead, real), both);
    EXPECT_EQ(combined(real, ahead), both);
    EXPECT_EQ(combined(ahead, {}), ahead);
    EXPECT_EQ(combined({}, ahead), ahead);

    EXPECT_TRUE(list::is_later(now + 50'400, now, now)) << "another time zone";
    EXPECT_TRUE(list::is_later(now, 60, 120)) << "this machine's clock was reset";
}

TEST(List, ARowThatAppliesAlwaysIsNeverNarrowed) {
    EXPECT_EQ(combined({.mask = 0}, {.mask = 4}).mask, 0U);
    EXPECT_EQ(combined({.mask = 4}, {.mask = 0}).mask, 0U);
}

TEST(List, GroupsUniteAndTheFirstNameStays) {
    const List list = list_of({{sample_desc(1), {.groups = {"town", "", "town"}}},
                               {sample_desc(1), {.groups = {"cave"}, .name = "rock"}},
                               {sample_desc(1), {.name = "stone"}}});
    EXPECT_EQ(list.row(0), (Row{.groups = {"cave", "town"}, .name = "rock"}));
    EXPECT_THAT(list.groups(), ElementsAre("cave", "town"));
}

TEST(List, MergingIsAddingEveryRow) {
    RandomDescs random(7);
    std::vector<PsoDesc> descs(40);
    std::generate(descs.begin(), descs.end(), [&] { return random.next(); });
    List merged;
    List added;
    for (int tester = 0; tester < 5; ++tester) {
        List recording;
        for (std::size_t i = random.below(5); i < descs.size(); i += 1 + random.below(3)) {
            const Row row{.usage = {random.below(4), random.below(99), 1, random.below(9), random.below(99)},
                          .groups = {std::to_string(random.below(4)), std::to_string(random.below(4))},
                          .name = std::to_string(random.below(9))};
            must(recording.add(descs[i], row));
            must(added.add(descs[i], row));
        }
        list::set_launches(recording, 3);
        must(merged.merge(recording));
    }
    EXPECT_EQ(merged.launches(), 15U);
    list::set_launches(added, 15);
    EXPECT_EQ(merged.serialize(), added.serialize());
}

TEST(List, CopiesAreIndependentAndOneMayMergeItself) {
    const List original = list_of({{sample_desc(1), {.usage = {.launches = 2}}}});
    List copy;
    copy = original;
    must(copy.merge(copy));
    must(copy.add(sample_desc(2)));
    EXPECT_EQ(copy.row(0).usage.launches, 4U);
    EXPECT_EQ(original.row(0).usage.launches, 2U);
    EXPECT_EQ(original.size(), 1U);
}

TEST(List, HasRoomUpToItsLimitsAndNoFurther) {
    const List list = list_of({{sample_desc(1), {}}});
    const detail::ListData& data = detail::ListData::of(list);
    const std::size_t bytes_left = list::max_table_bytes - data.table_bytes();
    EXPECT_TRUE(succeeded(data.check_room(list::max_rows - 1, bytes_left)));
    EXPECT_TRUE(failed_with(data.check_room(list::max_rows, 0), Errc::too_large, "4000000"));
    EXPECT_TRUE(failed_with(data.check_room(0, bytes_left + 1), Errc::too_large, "bytes"));
}

TEST(Nearest, NamesTheFieldThatDiffers) {
    const List list = list_of({{sample_desc(1, 1), {}}, {sample_desc(1), {}}, {sample_desc(2), {}}});
    const std::optional<Nearest> nearest = list.nearest(with_samples(sample_desc(1), 4));
    ASSERT_TRUE(nearest);
    EXPECT_EQ(nearest->row, 1U);
    EXPECT_THAT(nearest->differences, ElementsAre(Difference{"targets.samples", "4", "1"}));
    EXPECT_THAT(list.nearest(sample_desc(2))->differences, IsEmpty());
}

TEST(Nearest, CountsFieldsAndNotParts) {
    PsoDesc one_part = sample_desc(1);
    one_part.state.raster = {.cull = Cull::back, .polygon_mode = PolygonMode::line, .depth_clamp = true};
    const List list = list_of({{one_part, {}}, {with_samples(sample_desc(1, 1), 4), {}}});
    EXPECT_EQ(list.nearest(sample_desc(1))->row, 1U);
}

TEST(Nearest, PrefersTheProgramThenItsShadersThenTheRest) {
    const auto specialised = [](std::uint64_t first, std::uint64_t second) {
        PsoDesc desc = sample_desc(1);
        desc.program.stages[1].constants = {{1, first}, {2, second}};
        return desc;
    };
    const PsoDesc wanted = specialised(1, 1);
    PsoDesc one_shader = sample_desc(1);
    one_shader.program.stages[1].shader = sample_shader(5);

    // Each is nearer than all before it.
    List list;
    for (const PsoDesc& known :
         {with_samples(sample_desc(8), 2), sample_desc(9), with_samples(one_shader, 2), specialised(2, 2),
          with_samples(specialised(1, 2), 2), specialised(3, 1), with_samples(wanted, 2)}) {
        const std::size_t row = must(list.add(known));
        EXPECT_EQ(list.nearest(wanted)->row, row);
    }
}

TEST(Nearest, IsNothingWithoutARowToCompare) {
    List list;
    EXPECT_FALSE(list.nearest(sample_desc(1)));
    add_row_from_later_version(list, sample_desc(1));
    EXPECT_FALSE(list.nearest(sample_desc(1)));
    must(list.add(sample_compute(2)));
    EXPECT_EQ(list.nearest(sample_desc(1))->row, 1U);
    EXPECT_FALSE(list.nearest(with_samples(sample_desc(1), 3)));
}

TEST(Replay, GivesTheKeysThatTheDescriptionsGive) {
    RandomDescs random(3);
    List list;
    for (std::uint32_t i = 0; i < 200; ++i) {
        must(list.add(i % 2 == 0 ? random.next() : sample_desc(i % 7, i % 5), {{.first_use = i}, {}, "some name"}));
    }
    key::Interner interner;
    list::Replay replay(list, interner);
    for (std::uint32_t row = 0; row < list.size(); ++row) {
        ASSERT_EQ(must(replay.key(row)), must(interner.intern(must(list.desc(row)))));
        ASSERT_EQ(replay.usage(row), list.row(row).usage);
        ASSERT_EQ(replay.name(row), "some name");
    }
}

TEST(Replay, RefusesRowsThatItCannotUseAndGoesOn) {
    List list = list_of({{sample_desc(1), {}}});
    add_row_from_later_version(list, sample_desc(1));
    detail::ListData& data = detail::ListData::of(list);
    data.insert({0, data.keys[0][1], 0, 0, 0}, {});
    key::Interner interner;
    list::Replay replay(list, interner);
    EXPECT_TRUE(failed_with(replay.key(1), Errc::unsupported));
    EXPECT_TRUE(failed_with(replay.key(2), Errc::invalid));
    EXPECT_TRUE(succeeded(replay.key(0)));
}

TEST(Replay, SelectsByGroupMaskLaunchesAndAge) {
    const List list = list_of({{sample_desc(0), {}},
                               {sample_desc(1), {{.mask = 1, .launches = 1, .last_launch = 100}, {"cave"}}},
                               {sample_desc(2), {{.mask = 6, .launches = 5, .last_launch = 200}, {"cave", "town"}}}});
    key::Interner interner;
    const list::Replay replay(list, interner);
    EXPECT_THAT(replay.select({}), ElementsAre(0, 1, 2));
    EXPECT_THAT(replay.select({.groups = {"cave"}}), ElementsAre(1, 2));
    EXPECT_THAT(replay.select({.groups = {"moon", "town"}}), ElementsAre(2));
    EXPECT_THAT(replay.select({.groups = {"moon"}}), IsEmpty());
    EXPECT_THAT(replay.select({.usage = 2}), ElementsAre(0, 2));
    EXPECT_THAT(replay.select({.min_launches = 5}), ElementsAre(2));
    EXPECT_THAT(replay.select({.used_since = 200}), ElementsAre(0, 2));
}

} // namespace
} // namespace pso::test
