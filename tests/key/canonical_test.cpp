// Which fields count. Each test changes every field of a description in turn, and names exactly those that do not.
#include "descs.hpp"
#include "key/fields.hpp"
#include "key/interner.hpp"
#include "support/random_desc.hpp"
#include "support/samples.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>

namespace pso::test {
namespace {

using Paths = std::vector<std::string>;

template <key::Leaf T>
std::vector<T> other_values(const T& value) {
    std::vector<T> others;
    if constexpr (std::is_same_v<T, float>) {
        others = {0.75F};
    } else if constexpr (std::is_integral_v<T>) {
        others = {static_cast<T>(value ^ 1), T{1}, static_cast<T>(2), static_cast<T>(4), static_cast<T>(8)};
    } else if constexpr (std::is_same_v<T, Format>) {
        others = {Format::undefined, Format::r8_unorm};
    } else if constexpr (key::Enumerator<T>) {
        for (std::size_t index = 0; index < key::names(value).size(); ++index) {
            others.push_back(static_cast<T>(index));
        }
    } else if constexpr (key::FlagSet<T>) {
        others = {T::from_bits(value.bits() ^ 1)};
    } else if constexpr (key::Identifier<T>) {
        others = {{value.high + 1, value.low}, {value.high, value.low + 1}};
    } else {
        others = {value};
        others[0].push_back(typename T::value_type{'x'});
    }
    return others;
}

/// Sorts the fields of a description by whether any other valid value changes its key.
class FieldProbe {
public:
    explicit FieldProbe(PsoDesc desc) : desc_(std::move(desc)), key_(must(interner_.intern(desc_))) {
        walk(key::Path{}, desc_);
    }

    // Each path ends in `$`, so that a piece can tell `logic_op` from `logic_op_enable`.
    Paths ignored;
    Paths meaningful;

private:
    template <class T>
    void walk(const key::Path& path, T& value) {
        if constexpr (key::Leaf<T>) {
            probe(path, value);
        } else if constexpr (key::Array<T> || key::Sequence<T>) {
            for (std::size_t index = 0; index < value.size(); ++index) {
                walk(path[index], value[index]);
            }
        } else {
            key::each_field([&](unsigned, std::string_view name, auto& field) { walk(path / name, field); }, value);
        }
    }

    template <class T>
    void probe(const key::Path& path, T& value) {
        const T original = value;
        Paths* verdict = nullptr;
        for (const auto& other : other_values(original)) {
            value = other;
            if (const Result<PsoKey> key = interner_.intern(desc_); key && other != original) {
                verdict = *key == key_ ? &ignored : &meaningful;
            }
            if (verdict == &meaningful) {
                break;
            }
        }
        value = original;
        if (verdict != nullptr) {
            verdict->push_back(path.text() + "$");
        }
    }

    key::Interner interner_;
    PsoDesc desc_;
    PsoKey key_;
};

bool mentions_any(const std::string& path, const Paths& pieces) {
    return std::any_of(pieces.begin(), pieces.end(),
                       [&](const std::string& piece) { return path.find(piece) != std::string::npos; });
}

/// The ignored fields are exactly those whose path contains one of `pieces`.
void expect_ignored(const PsoDesc& desc, const Paths& pieces) {
    const FieldProbe probe(desc);
    for (const std::string& path : probe.ignored) {
        EXPECT_TRUE(mentions_any(path, pieces)) << path << " is ignored, but matters";
    }
    for (const std::string& path : probe.meaningful) {
        EXPECT_FALSE(mentions_any(path, pieces)) << path << " changes the key, but is ignored";
    }
    for (const std::string& piece : pieces) {
        EXPECT_THAT(probe.ignored, testing::Contains(testing::HasSubstr(piece)));
    }
}

/// The fields whose values each dynamic state replaces.
std::map<Dynamic, Paths> fields_of_states() {
    using enum Dynamic;
    return {{line_width, {"line_width"}},
            {depth_bias, {"bias.constant", "bias.clamp", "bias.slope"}},
            {blend_constants, {"blend.constants"}},
            {depth_bounds, {"min_depth_bounds", "max_depth_bounds"}},
            {stencil_compare_mask, {"compare_mask"}},
            {stencil_write_mask, {"front.write_mask", "back.write_mask"}},
            {stencil_reference, {"reference"}},
            {cull, {"cull"}},
            {front_face, {"front_face"}},
            {topology, {"topology"}},
            {viewport_count, {"fixed["}},
            {scissor_count, {"fixed_scissors"}},
            {vertex_stride, {"stride"}},
            {depth_test, {"depth_test"}},
            {depth_write, {"depth_write"}},
            {depth_compare, {"depth_compare"}},
            {depth_bounds_test, {"depth_bounds_test"}},
            {stencil_test, {"stencil_test"}},
            {stencil_op, {"fail", "front.pass", "back.pass", ".compare$"}},
            {discard, {"discard"}},
            {depth_bias_enable, {"bias.enable"}},
            {primitive_restart, {"primitive_restart"}},
            {patch_size, {"patch_size"}},
            {logic_op, {"logic_op$"}},
            {vertex_input, {"bindings", "attributes"}},
            {line_stipple, {"stipple.factor", "stipple.pattern"}},
            {shading_rate, {"shading_rate"}},
            {domain_origin, {"domain_origin"}},
            {depth_clamp, {"depth_clamp"}},
            {polygon_mode, {"polygon_mode"}},
            {samples, {"targets.samples"}},
            {sample_mask, {"sample_mask"}},
            {alpha_to_coverage, {"alpha_to_coverage"}},
            {alpha_to_one, {"alpha_to_one"}},
            {logic_op_enable, {"logic_op_enable"}},
            {blend_enable, {"].enable"}},
            {blend_equation, {"].color.", "].alpha."}},
            {write_mask, {"].write_mask"}},
            {stream, {"raster.stream"}},
            {conservative, {"conservative"}},
            {overestimation, {"overestimation"}},
            {depth_clip, {"depth_clip"}},
            {provoking_vertex, {"provoking_vertex"}},
            {line_mode, {"line_mode"}},
            {line_stipple_enable, {"stipple.enable"}},
            {depth_range, {"depth_range"}}};
}

TEST(Canonical, EveryFieldOfAFullDescriptionChangesTheKey) {
    EXPECT_EQ(must(canonical(full_desc())), full_desc());
    const FieldProbe probe(full_desc());
    EXPECT_THAT(probe.ignored, testing::IsEmpty());
    // The rest have no other valid value here: the kind, three stages, a binding in use, and the like.
    // Those of libraries and ray tracing are tested in tracing_test.cpp and d3d12_test.cpp.
    EXPECT_GE(probe.meaningful.size() + 13, key::dump(full_desc(), key::Show::all).size());
}

TEST(Canonical, ADynamicStateHidesItsOwnValueAndNothingThatItGuards) {
    std::map<Dynamic, Paths> fields = fields_of_states();
    for (std::size_t bit = 0; bit < key::names(Dynamic{}).size(); ++bit) {
        const auto state = static_cast<Dynamic>(bit);
        SCOPED_TRACE(key::name_of(state));
        PsoDesc desc = full_desc();
        desc.state.dynamic.add(state);
        EXPECT_EQ(must(canonical(desc)).state.dynamic, desc.state.dynamic);
        expect_ignored(desc, fields[state]);
    }
}

TEST(Canonical, AnEnableThatIsOffHidesWhatItGuards) {
    const auto with = [](std::string_view path, std::string_view value) {
        return edited(full_desc(), {{path, value}});
    };
    expect_ignored(with("state.raster.depth_bias.enable", "off"), {"bias.constant", "bias.clamp", "bias.slope"});
    expect_ignored(with("state.raster.line_stipple.enable", "off"), {"stipple.factor", "stipple.pattern"});
    expect_ignored(with("state.raster.conservative", "underestimate"), {"overestimation"});
    expect_ignored(with("state.multisample.sample_shading", "off"), {"min_sample_shading"});
    expect_ignored(with("state.depth_stencil.depth_test", "off"), {"depth_write", "depth_compare"});
    expect_ignored(with("state.depth_stencil.depth_bounds_test", "off"), {"min_depth_bounds", "max_depth_bounds"});
    expect_ignored(with("state.depth_stencil.stencil_test", "off"), {".front.", ".back."});
    expect_ignored(with("state.blend.targets[2].enable", "off"), {"[2].color", "[2].alpha"});
    expect_ignored(with("state.blend.logic_op_enable", "off"), {"logic_op$"});
    expect_ignored(with("vertex_input.bindings[1].rate", "vertex"), {"[1].divisor"});
    expect_ignored(with("targets.pass", "none"), {"subpass"});
    expect_ignored(with("state.raster.discard", "on"),
                   {"state.viewports", "state.multisample", "state.depth_stencil", "state.blend"});
}

TEST(Canonical, StateForAnAbsentTargetIsIgnored) {
    const PsoDesc full = full_desc();
    expect_ignored(edited(full, {{"targets.colors", "r8_unorm undefined r8_unorm"}}),
                   {"targets[1]", "targets[3]", "targets[4]", "targets[5]", "targets[6]", "targets[7]"});
    expect_ignored(edited(full, {{"targets.colors", "none"}}), {"state.blend"});
    expect_ignored(edited(full, {{"targets.depth", "d32_float"}, {"targets.stencil", "undefined"}}),
                   {"stencil_test", ".front.", ".back."});
    expect_ignored(edited(full, {{"targets.depth", "undefined"}, {"targets.stencil", "s8_uint"}}),
                   {"stencil.depth_", "min_depth_bounds", "max_depth_bounds"});
    expect_ignored(edited(full, {{"targets.depth", "undefined"}, {"targets.stencil", "undefined"}}),
                   {"state.depth_stencil"});
}

TEST(Canonical, StateIsKeptForTargetsThatHaveNoFormat) {
    const PsoDesc desc = edited(full_desc(), {{"targets.formatless", "on"},
                                              {"targets.colors[1]", "undefined"},
                                              {"targets.depth", "undefined"},
                                              {"targets.stencil", "undefined"}});
    EXPECT_EQ(must(canonical(desc)), desc);
    expect_ignored(desc, {});
    expect_ignored(edited(desc, {{"targets.depth", "d32_float"}}), {"stencil_test", ".front.", ".back."});
}

TEST(Canonical, StateIsKeptWhenTheTargetsMayExist) {
    PsoDesc desc = full_desc();
    desc.targets.stencil = Format::undefined;
    expect_ignored(desc, {});
    desc.targets = {.samples = 4, .pass = {1, 1}};
    expect_ignored(desc, {});
}

TEST(Canonical, EachKindIgnoresThePartsThatItLacks) {
    PsoDesc desc = full_desc();
    desc.program = sample_compute(1).program;
    expect_ignored(desc, {"vertex_input.", "state.", "targets."});
    desc.program = {.kind = PipelineKind::ray_tracing};
    expect_ignored(desc, {"vertex_input.", "state.", "targets."});
    desc.program = {.kind = PipelineKind::mesh, .stages = {{.stage = Stage::mesh, .shader = {1, 1}}}};
    expect_ignored(desc, {"vertex_input.", "domain_origin"});
    desc.program = sample_desc(1).program;
    desc.vertex_input.topology = Topology::line_strip;
    expect_ignored(desc, {"patch_size", "domain_origin"});
}

TEST(Canonical, BlendConstantsCountOnlyWhereATargetMayReadThem) {
    const PsoDesc plain = edited(sample_desc(1), {{"state.blend.constants", "1 2 3 4"}});
    const auto kept = [&](Edits edits) { return must(canonical(edited(plain, edits))).state.blend.constants[3] == 4; };
    EXPECT_FALSE(kept({{"state.blend.targets[0].enable", "on"}}));
    EXPECT_FALSE(kept({{"state.blend.targets[0].alpha.dst", "constant_alpha"}}));
    EXPECT_TRUE(kept({{"state.blend.targets[0].alpha.dst", "constant_alpha"}, {"state.dynamic", "blend_enable"}}));
    EXPECT_TRUE(kept({{"state.blend.targets[0].enable", "on"}, {"state.dynamic", "blend_equation"}}));
}

TEST(Canonical, ADynamicTopologyKeepsItsClass) {
    const auto standing_for = [](std::string_view topology, Edits more = {}) {
        const PsoDesc desc =
            edited(sample_desc(1), {{"state.dynamic", "topology"}, {"vertex_input.topology", topology}});
        return must(canonical(edited(desc, more))).vertex_input.topology;
    };
    EXPECT_EQ(standing_for("point_list"), Topology::point_list);
    EXPECT_EQ(standing_for("line_strip_adjacency"), Topology::line_list);
    EXPECT_EQ(standing_for("triangle_fan"), Topology::triangle_list);
    EXPECT_EQ(standing_for("triangle_fan", {{"vertex_input.primitive_restart", "on"}}), Topology::triangle_strip);
    EXPECT_EQ(standing_for("line_strip_adjacency", {{"program.stages[1].stage", "geometry"}}),
              Topology::line_list_adjacency);
}

TEST(Canonical, SampleMaskBitsCountOnlyForSamplesThatExist) {
    const auto mask = [](std::string_view samples, std::string_view bits, std::string_view dynamic = "none") {
        const Edits edits = {
            {"targets.samples", samples}, {"state.multisample.sample_mask", bits}, {"state.dynamic", dynamic}};
        return must(canonical(edited(sample_desc(1), edits))).state.multisample.sample_mask;
    };
    EXPECT_EQ(mask("4", "0xffffffff"), Multisample{}.sample_mask);
    EXPECT_EQ(mask("4", "0xf5"), 0x5U);
    EXPECT_EQ(mask("64", "0xffffffff"), 0xffffffffU);
    EXPECT_EQ(mask("1", "0xf5", "samples"), 0xf5U);
}

TEST(Canonical, OrderNegativeZeroAndUnusedConstantBitsDoNotCount) {
    const PsoDesc expected = edited(full_desc(), {{"state.raster.line_width", "0"}, {"state.blend.constants[0]", "0"}});
    PsoDesc desc = expected;
    desc.state.raster.line_width = -0.0F;
    desc.state.blend.constants[0] = -0.0F;
    std::vector<Constant>& constants = desc.program.stages[0].constants;
    constants[0].bits |= 0xffff0000;
    std::reverse(constants.begin(), constants.end());
    std::reverse(desc.program.stages.begin(), desc.program.stages.end());
    std::reverse(desc.vertex_input.bindings.begin(), desc.vertex_input.bindings.end());
    EXPECT_EQ(must(digest(desc)), must(digest(expected)));
    EXPECT_EQ(must(canonical(desc)), expected);
}

TEST(Canonical, AFieldCountsExactlyWhenTheCanonicalFormKeepsIt) {
    RandomDescs random(1);
    for (int round = 0; round < 30; ++round) {
        const PsoDesc once = must(canonical(random.next()));
        ASSERT_EQ(must(canonical(once)), once);
        // A kept value that the key did not see would be a false match.
        const FieldProbe probe(once);
        for (const key::FieldText& field : key::dump(once)) {
            const bool stands_for_a_class = field.path == "vertex_input.topology";
            EXPECT_TRUE(stands_for_a_class ||
                        std::count(probe.ignored.begin(), probe.ignored.end(), field.path + "$") == 0)
                << field.path << testing::PrintToString(once);
        }
    }
}

TEST(Canonical, FoldingChangesOnlyTheValuesOfTheStatesThatItAdds) {
    std::map<Dynamic, Paths> fields = fields_of_states();
    key::Interner interner;
    RandomDescs random(2);
    for (int round = 0; round < 500; ++round) {
        const PsoKey key = must(interner.intern(random.next()));
        const DynamicSet wanted = random.next().state.dynamic;
        const PsoKey folded = interner.fold(key, wanted);
        ASSERT_EQ(must(interner.canonical(folded)), folded);
        ASSERT_EQ(interner.fold(folded, wanted), folded);

        const DynamicSet before = interner.state(key.state).dynamic;
        const DynamicSet after = interner.state(folded.state).dynamic;
        ASSERT_EQ(after & before, before);
        ASSERT_TRUE((after - before - wanted).empty());
        Paths replaced{"state.dynamic"};
        for (const auto& [state, paths] : fields) {
            if (after.has(state)) {
                replaced.insert(replaced.end(), paths.begin(), paths.end());
            }
        }
        if (after.has(Dynamic::viewport_count) && after.has(Dynamic::scissor_count)) {
            replaced.emplace_back("viewports.count");
        }
        for (const Difference& difference : differences(interner.desc(key), interner.desc(folded))) {
            ASSERT_TRUE(mentions_any(difference.field + "$", replaced)) << testing::PrintToString(difference);
        }
    }
}

} // namespace
} // namespace pso::test
