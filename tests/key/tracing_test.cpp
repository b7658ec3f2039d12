// The keys of ray tracing pipelines and of libraries.
#include "descs.hpp"
#include "key/encoding.hpp"
#include "key/interner.hpp"
#include "support/samples.hpp"

#include <gmock/gmock.h>

#include <set>

namespace pso::test {
namespace {

PsoDesc with_materials(std::uint32_t count) {
    PsoDesc desc = sample_link(0, {1, 2});
    for (std::uint32_t material = 1; material <= count; ++material) {
        desc.program.stages.push_back(sample_library(material).program.stages[0]);
        desc.program.ray_tracing.groups.push_back({.kind = GroupKind::triangles, .closest_hit = material});
    }
    return desc;
}

TEST(TracingKey, EveryOrderAndEveryNumberCounts) {
    std::vector<PsoDesc> descs(9, with_materials(2));
    std::swap(descs[1].program.stages[1], descs[1].program.stages[2]);
    std::swap(descs[2].program.ray_tracing.groups[1], descs[2].program.ray_tracing.groups[2]);
    std::swap(descs[3].program.libraries[0], descs[3].program.libraries[1]);
    ++descs[4].program.ray_tracing.max_recursion;
    ++descs[5].program.ray_tracing.payload_size;
    ++descs[6].program.ray_tracing.attribute_size;
    descs[7].program.ray_tracing.dynamic_stack_size = true;
    descs[8].program.flags.add(ProgramFlag::skip_procedural);
    key::Interner interner;
    std::set<Digest> digests;
    for (const PsoDesc& desc : descs) {
        EXPECT_TRUE(digests.insert(must(digest(desc))).second);
        EXPECT_EQ(interner.desc(must(interner.intern(desc))), desc);
    }
}

TEST(TracingKey, ThousandsOfStagesAreHeldUpToAStatedLimit) {
    const PsoDesc large = with_materials(5000);
    key::Interner interner;
    EXPECT_EQ(interner.desc(must(interner.intern(large))), large);
    EXPECT_EQ(interner.digest(must(interner.intern(large))), must(digest(large)));
    EXPECT_TRUE(failed_with(digest(with_materials(8192)), Errc::invalid, "8192"));
}

TEST(TracingKey, AGroupThatMakesNoSenseIsNamed) {
    const auto with_group = [](const ShaderGroup& group) {
        PsoDesc desc = with_materials(1);
        desc.program.ray_tracing.groups[1] = group;
        return digest(desc);
    };
    EXPECT_TRUE(failed_with(with_group({}), Errc::invalid, "groups[1].general: a general group needs one"));
    EXPECT_TRUE(failed_with(with_group({.general = 1}), Errc::invalid, "program.stages[1] is not a"));
    EXPECT_TRUE(
        failed_with(with_group({.kind = GroupKind::triangles, .any_hit = 9}), Errc::invalid, "groups[1].any_hit"));
    EXPECT_TRUE(failed_with(with_group({.kind = GroupKind::procedural}), Errc::invalid, "groups[1].intersection"));
}

TEST(LibraryKey, ItNamesItsPartsAndHasNoStageOfAnother) {
    PsoDesc library = sample_desc(1);
    library.program.stages.pop_back();
    library.program.flags = {ProgramFlag::library};
    library.program.parts = {Part::pre_raster};
    const Digest plain = must(digest(library));
    EXPECT_NE(must(digest(edited(library, {{"state.raster.cull", "back"}}))), plain);
    EXPECT_TRUE(
        failed_with(digest(edited(library, {{"program.parts", "fragment"}})), Errc::invalid, "none of program.parts"));
    EXPECT_TRUE(failed_with(digest(edited(library, {{"program.parts", "none"}})), Errc::invalid, "program.parts"));
}

} // namespace
} // namespace pso::test
