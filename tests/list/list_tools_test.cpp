#include "list/replay.hpp"
#include "support/fake_source.hpp"
#include "support/list_samples.hpp"

#include <psocache/list_tools.hpp>
#include <psocache/matrix.hpp>

#include <gmock/gmock.h>

namespace pso::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Diff, FindsAddedRemovedAndChangedRowsWhateverTheOrder) {
    List before = list_of({{sample_desc(1), {}}, {sample_desc(2), {}}, {sample_desc(3), {}}});
    List after = list_of({{sample_desc(4), {}}, {sample_desc(3), {}}, {sample_desc(1), {.groups = {"cave"}}}});
    add_row_from_later_version(before, sample_desc(1));
    add_row_from_later_version(after, sample_desc(1));
    const ListDiff found = diff(before, after);
    EXPECT_THAT(found.added, ElementsAre(0));
    EXPECT_THAT(found.removed, ElementsAre(1));
    EXPECT_THAT(found.changed, ElementsAre(testing::FieldsAre(0, 2)));
}

TEST(Uncovered, ListsWhatIsMissingOrOutdatedFirstNeededFirst) {
    const auto seen = [](std::uint32_t frame, std::int64_t launch, std::uint64_t hash) {
        return Row{{.first_use = frame, .last_launch = launch, .interface_hash = InterfaceHash{hash}}};
    };
    List shipped = list_of({{sample_desc(1), {}}, {sample_desc(2), seen(0, 10, 1)}, {sample_desc(3), seen(0, 30, 1)}});
    const List recorded = list_of({{sample_desc(1), seen(1, 20, 2)},
                                   {sample_desc(2), seen(9, 20, 2)},
                                   {sample_desc(3), seen(1, 20, 2)},
                                   {sample_desc(4), seen(5, 20, 2)}});
    EXPECT_THAT(uncovered(shipped, recorded), ElementsAre(3, 1));
    must(shipped.merge(recorded));
    EXPECT_THAT(uncovered(shipped, recorded), IsEmpty());
}

TEST(Prune, DropsUnusedRareAndOldRowsAndWhatOnlyTheyNeeded) {
    const Row kept{{.launches = 3, .last_launch = 100}, {"town"}, "kept"};
    List list = list_of({{sample_desc(1), {.groups = {"cave"}}},
                         {sample_desc(2), {{.launches = 2, .last_launch = 100}}},
                         {sample_desc(3), {{.launches = 3, .last_launch = 99}}},
                         {sample_desc(4), kept}});
    list::set_launches(list, 9);
    const Pruned pruned = prune(list, {.min_launches = 3, .used_since = 100});
    EXPECT_THAT(pruned, testing::FieldsAre(testing::_, 1, 1, 1, 0));
    ASSERT_EQ(pruned.list.size(), 1U);
    EXPECT_EQ(pruned.list.row(0), kept);
    EXPECT_THAT(pruned.list.groups(), ElementsAre("town"));
    EXPECT_EQ(pruned.list.launches(), 9U);
    EXPECT_EQ(prune(list, {.used_since = 100}).list.size(), 3U) << "what was never recorded is not old";
}

TEST(Prune, DropsShadersThatAreGoneButNotThoseYetToCome) {
    FakeSource source;
    source.withhold(sample_shader(1), Errc::not_found);
    source.withhold(sample_shader(2), Errc::not_yet);
    const List list =
        list_of({{sample_desc(1), {}}, {sample_desc(2), {}}, {sample_desc(1, 1), {}}, {sample_desc(3), {}}});
    const Pruned pruned = prune(list, {.source = &source});
    EXPECT_EQ(pruned.gone, 2U);
    EXPECT_EQ(pruned.list.find(sample_desc(2)), 0U);
    EXPECT_EQ(pruned.list.find(sample_desc(3)), 1U);
}

TEST(Remap, RenamesAllAtOnceAndCombinesRowsThatMeet) {
    List list = list_of({{sample_compute(1), {.name = "one"}},
                         {sample_compute(2), {{.launches = 1}}},
                         {sample_compute(3), {{.launches = 2}}},
                         {sample_compute(4), {}}});
    add_row_from_later_version(list, sample_compute(1));
    const auto id = [](std::uint32_t program) { return sample_shader(program, Stage::compute); };
    const Remapped remapped = must(remap(list, {{{id(1), id(2)}, {id(2), id(1)}, {id(3), id(1)}, {id(9), id(8)}}}));

    ASSERT_EQ(remapped.list.size(), 4U);
    EXPECT_EQ(must(remapped.list.desc(0)), sample_compute(2));
    EXPECT_EQ(remapped.list.row(0).name, "one");
    EXPECT_EQ(must(remapped.list.desc(1)), sample_compute(1));
    EXPECT_EQ(remapped.list.row(1).usage.launches, 3U);
    EXPECT_EQ(remapped.list.digest(3), list.digest(4));
    EXPECT_EQ(remapped.changed, 3U);
    EXPECT_EQ(remapped.unsupported, 1U);
    EXPECT_THAT(remapped.unmatched.shaders, ElementsAre(testing::Key(id(9))));
    EXPECT_TRUE(failed_with(remap(list, {{{id(1), {}}}}), Errc::invalid, to_string(list.digest(0))));
}

TEST(Remap, RenamesLayoutsAndPasses) {
    PsoDesc desc = sample_desc(1);
    desc.targets.pass = {5, 5};
    const Remapped remapped =
        must(remap(list_of({{desc, {}}}), {.layouts = {{desc.layout, {6, 6}}}, .passes = {{{5, 5}, {7, 7}}}}));
    desc.layout = {6, 6};
    desc.targets.pass = {7, 7};
    EXPECT_EQ(must(remapped.list.desc(0)), desc);
}

TEST(Budget, FollowsFromTheStallAndTheLatency) {
    using namespace std::chrono_literals;
    const Budget plan = must(budget({.stall = 50ms, .latency = 8ms, .pipelines = 10'000, .workers = 8}));
    EXPECT_EQ(plan.misses, 6U);
    EXPECT_EQ(plan.baked, 9994U);
    EXPECT_DOUBLE_EQ(plan.coverage, 0.9994);
    EXPECT_DOUBLE_EQ(plan.loading.count(), 10);

    EXPECT_EQ(must(budget({.stall = 7ms, .latency = 8ms, .pipelines = 3})).baked, 3U);
    EXPECT_THAT(must(budget({.stall = 1s, .latency = 8ms, .pipelines = 3})), testing::FieldsAre(3, 0, 0, 0s));
    EXPECT_TRUE(failed_with(budget({.stall = -1ms, .latency = 1ms}), Errc::invalid, "stall"));
    EXPECT_TRUE(failed_with(budget({.stall = 1ms}), Errc::invalid, "latency"));
    EXPECT_TRUE(failed_with(budget({.latency = 1ms, .workers = 0}), Errc::invalid, "workers"));
}

/// Its values are named by their numbers, which `set` receives.
Matrix::Axis axis_of(std::string name, std::uint32_t count, void (*set)(PsoDesc&, std::uint32_t)) {
    Matrix::Axis axis{std::move(name)};
    for (std::uint32_t i = 0; i < count; ++i) {
        axis.values.push_back({std::to_string(i), [set, i](PsoDesc& desc) { set(desc, i); }});
    }
    return axis;
}

Matrix small_matrix() {
    return {
        .base = sample_desc(0),
        .axes = {axis_of("material", 2, [](PsoDesc& d, std::uint32_t i) { d.program = sample_desc(i).program; }),
                 axis_of("cull", 3, [](PsoDesc& d, std::uint32_t i) { d.state.raster.cull = static_cast<Cull>(i); }),
                 axis_of("msaa", 2, [](PsoDesc& d, std::uint32_t i) { d.targets.samples = 1U << i; })}};
}

TEST(Matrix, ExpandsToEveryCombinationButTheExcluded) {
    Matrix matrix = small_matrix();
    matrix.exclude = {{{0, {1}}, {1, {2, 0}}}};
    matrix.groups = {{"all", {}}, {"some", {{2, {1}}}}, {"some", {{0, {1}}}}};
    matrix.axes[2].values[1].usage = 4;
    const Expansion expansion = must(expand(matrix));

    EXPECT_EQ(expansion.combinations, 12U);
    EXPECT_EQ(expansion.excluded, 4U);
    ASSERT_EQ(expansion.list.size(), 8U);
    EXPECT_EQ(expansion.list.row(0), (Row{{}, {"all"}, "material=0 cull=0 msaa=0"}));
    EXPECT_EQ(expansion.list.row(1), (Row{{.mask = 4}, {"all", "some"}, "material=0 cull=0 msaa=1"}));
    EXPECT_EQ(expansion.list.row(6), (Row{{}, {"all", "some"}, "material=1 cull=1 msaa=0"}));
    PsoDesc last = with_samples(sample_desc(1), 2);
    last.state.raster.cull = Cull::front;
    EXPECT_EQ(must(expansion.list.desc(7)), last);
}

TEST(Matrix, ShowsWhatMultipliesAndWhatFolds) {
    Matrix matrix = small_matrix();
    matrix.axes.push_back(axis_of("ignored", 5, [](PsoDesc& d, std::uint32_t i) {
        d.state.depth_stencil.front.reference = static_cast<std::uint8_t>(i);
    }));
    const Expansion expansion = must(expand(matrix));
    EXPECT_EQ(expansion.combinations, 60U);
    EXPECT_EQ(expansion.list.size(), 12U);
    EXPECT_THAT(expansion.without_axis, ElementsAre(6, 4, 6, 12));
    EXPECT_EQ(count_folded(expansion.list, {}), 12U);
    EXPECT_EQ(count_folded(expansion.list, {Dynamic::cull}), 4U);
}

TEST(Matrix, AnOversizedProductIsRefusedBeforeAnyValueIsApplied) {
    // 2^64 would wrap around to zero.
    Matrix matrix{.axes = {64, axis_of("bit", 2, [](PsoDesc&, std::uint32_t) { FAIL(); })},
                  .max_combinations = ~std::uint64_t{0}};
    EXPECT_TRUE(failed_with(expand(matrix), Errc::too_large, "the limit is 4000000"));

    matrix = small_matrix();
    matrix.max_combinations = 11;
    EXPECT_TRUE(failed_with(expand(matrix), Errc::too_large, "2 material x 3 cull x 2 msaa make 12 combinations"));
    matrix.max_combinations = 12;
    EXPECT_TRUE(succeeded(expand(matrix)));
}

TEST(Matrix, AnErrorNamesTheAxisOrTheCombination) {
    Matrix matrix = small_matrix();
    matrix.axes[2].values.push_back({"odd", [](PsoDesc& desc) { desc.targets.samples = 3; }});
    EXPECT_TRUE(failed_with(expand(matrix), Errc::invalid, "material=0 cull=0 msaa=odd: targets.samples"));
    matrix.exclude = {{{2, {2}}}};
    EXPECT_TRUE(succeeded(expand(matrix)));
    matrix.axes.push_back({"empty"});
    EXPECT_TRUE(failed_with(expand(matrix), Errc::invalid, "\"empty\" has no values"));
}

} // namespace
} // namespace pso::test
