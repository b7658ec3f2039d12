#include "conformance/suite.hpp"

#include "conformance/direct.hpp"
#include "support/results.hpp"

#include <algorithm>
#include <set>
#include <thread>

namespace pso::test {
namespace {

/// The same shaders with another vertex input, blend state and colour format.
PsoDesc recombined(PsoDesc desc) {
    desc.vertex_input.bindings.at(0).stride += 16;
    desc.state.blend.targets[0] = {.enable = true, .color = {BlendFactor::src_alpha, BlendFactor::one}};
    desc.targets.colors.at(0) = Format::rgba16_float;
    return desc;
}

} // namespace

Conformance::~Conformance() {
    std::for_each(made_.rbegin(), made_.rend(), [this](Pipeline pipeline) { backend_->destroy(pipeline); });
}

Result<Created> Conformance::create(const PsoDesc& desc, DriverCache* cache, bool quick) {
    Result<Created> created =
        Direct(*backend_, subject_->source())
            .create(must(canonical(desc)), {.cache = cache, .label = "conformance", .quick = quick});
    if (created) {
        made_.push_back(created->pipeline);
    }
    return created;
}

std::unique_ptr<DriverCache> Conformance::empty_cache() {
    Result<std::unique_ptr<DriverCache>> cache = backend_->open_cache({});
    if (!cache) {
        EXPECT_TRUE(failed_with(cache, Errc::unsupported));
        EXPECT_FALSE(subject_->keeps_pipelines());
        return nullptr;
    }
    return *std::move(cache);
}

TEST_P(Conformance, EveryBackendOfADeviceHasTheSameIdentity) {
    const DeviceInfo& device = backend_->device();
    EXPECT_FALSE(device.name.empty());
    EXPECT_FALSE(device.identity.api.empty());
    EXPECT_EQ(device.identity.api.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789"), std::string::npos);
    EXPECT_EQ(device.identity.pointer_size, sizeof(void*));
    EXPECT_EQ(subject_->backend()->device().identity, device.identity);
    EXPECT_TRUE((can_.always_dynamic & can_.foldable).empty());
}

TEST_P(Conformance, DistinctDescriptionsGetDistinctPipelines) {
    std::set<Pipeline> pipelines{Pipeline::none};
    for (const PsoDesc& desc : {subject_->graphics(), recombined(subject_->graphics()), subject_->compute()}) {
        const Created created = must(create(desc));
        EXPECT_TRUE(pipelines.insert(created.pipeline).second);
        EXPECT_NE(created.hit, Hit::yes) << "there was no cache to hit";
    }
}

TEST_P(Conformance, AQuickCompileGivesAPipelineWhetherOrNotItIsQuicker) {
    EXPECT_TRUE(succeeded(create(subject_->graphics(), nullptr, true)));
    EXPECT_TRUE(succeeded(create(subject_->compute(), nullptr, true)));
}

TEST_P(Conformance, ABlobBringsBackItsPipelinesAsHits) {
    const std::unique_ptr<DriverCache> cold = empty_cache();
    const std::vector<PsoDesc> descs{subject_->graphics(), subject_->compute()};
    for (const PsoDesc& desc : descs) {
        EXPECT_NE(must(create(desc, cold.get())).hit, Hit::yes);
    }
    std::vector<std::byte> blob = cold ? must(cold->serialize()) : std::vector<std::byte>();
    ASSERT_EQ(!blob.empty(), subject_->keeps_pipelines());
    if (blob.empty()) {
        return;
    }
    const std::unique_ptr<DriverCache> warm = must(backend_->open_cache(std::move(blob)));
    for (const PsoDesc& desc : descs) {
        EXPECT_EQ(must(create(desc, warm.get())).hit, can_.hit_feedback ? Hit::yes : Hit::unknown);
    }
    EXPECT_FALSE(must(warm->serialize()).empty());
}

TEST_P(Conformance, ThreadsCreateWithOneCacheWhileItIsSerialised) {
    const std::unique_ptr<DriverCache> cache = empty_cache();
    std::vector<std::thread> threads;
    threads.reserve(3);
    for (std::uint32_t thread = 0; thread < 3; ++thread) {
        threads.emplace_back([&, thread, desc = subject_->graphics()]() mutable {
            for (std::uint32_t i = 0; i < 4; ++i) {
                desc.vertex_input.bindings.at(0).stride = 64 + 16 * (4 * thread + i);
                const Result<Created> created =
                    Direct(*backend_, subject_->source()).create(must(canonical(desc)), {.cache = cache.get()});
                ASSERT_TRUE(succeeded(created));
                backend_->destroy(created->pipeline);
            }
        });
    }
    for (int i = 0; cache && i < 4; ++i) {
        const Result<std::vector<std::byte>> blob = cache->serialize();
        EXPECT_TRUE(blob || blob.error().code == Errc::busy);
    }
    for (std::thread& thread : threads) {
        thread.join();
    }
}

TEST_P(Conformance, PartsAreSharedAndLinkWhereTheDeviceLinksFast) {
    if (!can_.fast_link) {
        EXPECT_TRUE(succeeded(create(recombined(subject_->graphics())))) << "such a device compiles it whole";
        return;
    }
    const PsoDesc first = must(canonical(subject_->graphics()));
    const PsoDesc second = must(canonical(recombined(first)));
    for (const Part part : {Part::vertex_input, Part::pre_raster, Part::fragment, Part::output}) {
        const bool has_shaders = part == Part::pre_raster || part == Part::fragment;
        const PsoDesc reduced = backend_->reduce(part, first);
        EXPECT_EQ(reduced == backend_->reduce(part, second), has_shaders);
        EXPECT_EQ(reduced.program.stages.size(), has_shaders ? 1U : 0U);
        EXPECT_EQ(backend_->reduce(part, reduced), reduced);
    }
    EXPECT_TRUE(succeeded(Direct(*backend_, subject_->source()).create_linked(second, made_)));
}

TEST_P(Conformance, APipelineCanLeaveOutEveryStateThatFolds) {
    PsoDesc desc = must(canonical(subject_->graphics()));
    const DynamicSet foldable = must(backend_->foldable(desc));
    EXPECT_TRUE((foldable - can_.foldable).empty());
    desc.state.dynamic = foldable | can_.always_dynamic;
    EXPECT_TRUE(succeeded(create(desc)));
}

} // namespace pso::test
