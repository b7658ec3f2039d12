#include "descs.hpp"
#include "key/interner.hpp"
#include "key/names.hpp"
#include "support/allocation_counter.hpp"
#include "support/gate.hpp"
#include "support/random_desc.hpp"
#include "support/samples.hpp"

#include <map>
#include <thread>

namespace pso::test {
namespace {

PsoKey intern_part_by_part(key::Interner& interner, const PsoDesc& desc) {
    return {must(interner.intern(desc.program)), must(interner.intern(desc.layout)),
            must(interner.intern(desc.vertex_input)), must(interner.intern(desc.state)),
            must(interner.intern(desc.targets))};
}

/// Random descriptions that share parts, as an engine's do, so that each part meets many neighbours.
std::vector<PsoDesc> recombined_descs(std::uint64_t seed, std::size_t count) {
    RandomDescs random(seed);
    std::vector<PsoDesc> descs;
    while (descs.size() < count) {
        const std::size_t originals = std::min<std::size_t>(descs.size(), 30);
        PsoDesc desc = originals < 30 ? random.next() : descs[random.below(originals)];
        if (originals == 30) {
            desc.state = descs[random.below(originals)].state;
            desc.targets = descs[random.below(originals)].targets;
        }
        descs.push_back(std::move(desc));
    }
    return descs;
}

PsoDesc huge_desc(std::byte last) {
    PsoDesc desc = full_desc();
    for (std::uint32_t id = 1000; id > 0; --id) {
        desc.program.stages[1].constants.push_back({id, id});
    }
    desc.state.extension.resize(5000);
    desc.state.extension.back() = last;
    return desc;
}

TEST(Interner, IdZeroIsTheDefaultPart) {
    key::Interner interner;
    const PsoKey key = must(interner.intern(PsoDesc{.program = sample_desc(1).program}));
    EXPECT_EQ(key, PsoKey{.program = key.program});
    EXPECT_EQ(interner.desc({}), PsoDesc{});
    EXPECT_TRUE(failed_with(interner.intern(Program{}), Errc::invalid, "program.stages"));
    EXPECT_TRUE(failed_with(interner.canonical({}), Errc::invalid, "program.stages"));
    EXPECT_TRUE(failed_with(interner.intern_encoded(key::PartKind::program, {}), Errc::damaged));
}

/// The parameter masks every hash: with zero, all of them collide.
class InternerHashes : public testing::TestWithParam<std::uint64_t> {};
INSTANTIATE_TEST_SUITE_P(Masked, InternerHashes, testing::Values(~std::uint64_t{0}, 0));

TEST_P(InternerHashes, EveryWayToAKeyAgreesWithTheCanonicalForm) {
    key::Interner interner(GetParam());
    std::map<Digest, PsoKey> keys;
    PsoDesc reused;
    for (const PsoDesc& desc : recombined_descs(4, 500)) {
        const PsoKey key = must(interner.intern(desc));
        interner.read(key, reused);
        ASSERT_EQ(reused, must(canonical(desc)));
        ASSERT_EQ(must(interner.intern(reused)), key);
        ASSERT_EQ(intern_part_by_part(interner, reused), key);
        ASSERT_EQ(must(interner.canonical(intern_part_by_part(interner, desc))), key);
        ASSERT_EQ(must(interner.canonical(key)), key);
        ASSERT_EQ(interner.kind(key.program), desc.program.kind);
        ASSERT_EQ(interner.program(key.program), reused.program);
        ASSERT_EQ(interner.digest(key), must(digest(desc)));
        ASSERT_EQ(keys.emplace(interner.digest(key), key).first->second, key);
    }
}

TEST_P(InternerHashes, EncodedPartsGiveTheSameKeyAsTheDescription) {
    key::Interner interner(GetParam());
    std::vector<PsoDesc> descs = recombined_descs(5, 60);
    descs.push_back(huge_desc(std::byte{1}));
    for (const PsoDesc& desc : descs) {
        const key::EncodedParts parts = must(key::encode(desc));
        const auto id = [&](std::size_t part) {
            return must(interner.intern_encoded(static_cast<key::PartKind>(part), parts[part]));
        };
        const PsoKey key{ProgramKey{id(0)}, LayoutKey{id(1)}, VertexInputKey{id(2)}, RenderStateKey{id(3)},
                         TargetsKey{id(4)}};
        ASSERT_EQ(must(interner.intern(desc)), key);
        ASSERT_EQ(must(interner.canonical(key)), key);
        ASSERT_EQ(interner.desc(key), must(canonical(desc)));
        ASSERT_EQ(interner.digest(key.program), Digest::of(parts[0]));
    }
    const std::byte later[] = {std::byte{0x7f}, std::byte{1}};
    EXPECT_TRUE(failed_with(interner.intern_encoded(key::PartKind::state, later), Errc::unsupported));
}

TEST_P(InternerHashes, TwoPsosThatAlternateKeepTheirOwnKeys) {
    key::Interner interner(GetParam());
    const PsoDesc descs[] = {sample_desc(1, 1), sample_desc(2, 2)};
    const PsoKey keys[] = {must(interner.intern(descs[0])), must(interner.intern(descs[1]))};
    ASSERT_NE(keys[0].program, keys[1].program);
    ASSERT_NE(keys[0].vertex_input, keys[1].vertex_input);
    for (int round = 0; round < 1000; ++round) {
        ASSERT_EQ(must(interner.intern(descs[round % 2])), keys[round % 2]);
    }
    EXPECT_NE(must(interner.intern(huge_desc(std::byte{1}))), must(interner.intern(huge_desc(std::byte{2}))));
}

TEST(Interner, PartsThatDoNotFitTogetherAreInvalidEveryTime) {
    key::Interner interner;
    PsoKey key = must(interner.intern(sample_desc(1)));
    key.program = must(interner.intern(full_desc().program));
    EXPECT_TRUE(failed_with(interner.canonical(key), Errc::invalid, "vertex_input.topology"));
    EXPECT_TRUE(failed_with(interner.canonical(key), Errc::invalid, "vertex_input.topology"));
}

TEST(Interner, AHitAllocatesNothing) {
    key::Interner interner;
    std::vector<PsoDesc> descs = recombined_descs(6, 50);
    descs.push_back(huge_desc(std::byte{1}));
    const auto look_up_all = [&] {
        for (const PsoDesc& desc : descs) {
            const PsoKey key = must(interner.intern(desc));
            EXPECT_EQ(must(interner.canonical(intern_part_by_part(interner, desc))), key);
            EXPECT_EQ(interner.fold(key, {Dynamic::cull, Dynamic::samples}).program, key.program);
        }
    };
    EXPECT_GT(allocations_in(look_up_all).count, 0U);
    EXPECT_EQ(allocations_in(look_up_all).count, 0U);
}

TEST(Interner, ReadingAndDigestingSimilarPsosAllocatesNothing) {
    key::Interner interner;
    const PsoKey first = must(interner.intern(sample_desc(1)));
    const PsoKey second = must(interner.intern(sample_desc(2, 1)));
    PsoDesc desc = interner.desc(first);
    Digest name;
    const auto work = [&] {
        interner.read(second, desc);
        name = interner.digest(second);
    };
    EXPECT_EQ(allocations_in(work).count, 0U);
    EXPECT_EQ(desc, sample_desc(2, 1));
    EXPECT_EQ(name, must(digest(desc)));
}

TEST(Interner, KeysThatDifferOnlyInProgramShareTheCrossPartWork) {
    key::Interner interner;
    std::vector<PsoKey> keys(200);
    for (std::uint32_t program = 0; program < keys.size(); ++program) {
        keys[program] = intern_part_by_part(interner, sample_desc(program));
    }
    const auto fold = [&](const PsoKey& key) { return interner.fold(must(interner.canonical(key)), {Dynamic::cull}); };
    const RenderStateKey folded = fold(keys[0]).state;
    const auto fold_all = [&] {
        for (const PsoKey& key : keys) {
            EXPECT_EQ(fold(key).state, folded);
        }
    };
    EXPECT_EQ(allocations_in(fold_all).count, 0U);
}

TEST(Interner, ThreadsThatRaceGetTheSameKeys) {
    constexpr std::size_t thread_count = 6;
    const std::vector<PsoDesc> descs = recombined_descs(7, 400);
    key::Interner interner;
    Gate start;
    std::vector<std::vector<PsoKey>> seen(thread_count);
    std::vector<std::thread> threads(thread_count);
    for (std::size_t index = 0; index < thread_count; ++index) {
        threads[index] = std::thread([&, index] {
            start.pass();
            for (const PsoDesc& desc : descs) {
                const PsoKey key = must(index % 2 == 0 ? interner.intern(desc)
                                                       : interner.canonical(intern_part_by_part(interner, desc)));
                EXPECT_EQ(must(interner.intern(interner.desc(key))), key);
                seen[index].insert(seen[index].end(), {key, interner.fold(key, {Dynamic::cull, Dynamic::topology})});
            }
        });
    }
    start.await_arrivals(thread_count);
    start.open();
    for (std::thread& thread : threads) {
        thread.join();
    }
    for (const std::vector<PsoKey>& keys : seen) {
        EXPECT_TRUE(keys == seen[0]);
    }
}

TEST(Fold, PsosThatDifferOnlyInFoldedStateShareAKey) {
    key::Interner interner;
    const DynamicSet states{Dynamic::cull, Dynamic::depth_test, Dynamic::depth_write, Dynamic::topology};
    const auto folded = [&](Edits edits) {
        return interner.fold(intern_part_by_part(interner, edited(sample_desc(1), edits)), states);
    };
    EXPECT_EQ(folded({{"state.raster.cull", "back"}, {"vertex_input.topology", "triangle_fan"}}), folded({}));
    EXPECT_EQ(folded({{"state.depth_stencil.depth_test", "off"}, {"state.depth_stencil.depth_compare", "never"}}),
              folded({}));
    EXPECT_NE(folded({{"state.depth_stencil.depth_compare", "never"}}), folded({}));
    EXPECT_NE(folded({{"vertex_input.topology", "line_list"}}), folded({}));

    const PsoKey compute = must(interner.intern(sample_compute(1)));
    EXPECT_EQ(interner.fold(compute, states), compute);
}

TEST(Fold, AddsOnlyStatesThatCanBeSetFromTheDescription) {
    key::Interner interner;
    const DynamicSet all = DynamicSet::from_bits((std::uint64_t{1} << key::names(Dynamic{}).size()) - 1);
    const auto left_out = [&](const PsoDesc& desc, Edits edits = {}) {
        const PsoKey folded = interner.fold(must(interner.intern(edited(desc, edits))), all);
        return key::name_of(all - interner.state(folded.state).dynamic);
    };
    const PsoDesc full = full_desc();
    EXPECT_EQ(left_out(full), "vertex_stride");
    EXPECT_EQ(left_out(full, {{"state.dynamic", "vertex_stride"}}), "vertex_input");
    EXPECT_EQ(left_out(full, {{"state.dynamic", "depth_clamp"}}), "vertex_stride|depth_clip");
    EXPECT_EQ(left_out(full, {{"state.dynamic", "blend_advanced"}}), "vertex_stride|blend_equation");
    EXPECT_EQ(left_out(full, {{"targets.colors", "none"}, {"targets.depth", "0"}, {"targets.stencil", "0"}}),
              "vertex_stride|color_write_enable|blend_enable|blend_equation|write_mask");
    EXPECT_EQ(left_out(sample_desc(1)), "vertex_stride|patch_size|domain_origin");
    EXPECT_EQ(left_out(sample_desc(1), {{"program.kind", "mesh"}, {"program.stages[0].stage", "mesh"}}),
              "topology|vertex_stride|primitive_restart|patch_size|vertex_input|domain_origin");
}

} // namespace
} // namespace pso::test
