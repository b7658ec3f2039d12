// The backend under a Cache and a Binder.
#include "support/temp_dir.hpp"
#include "vulkan/support/canvas.hpp"
#include "vulkan/support/rig.hpp"
#include "vulkan/support/variations.hpp"

#include <psocache/binder.hpp>
#include <psocache/cache.hpp>

#include <set>

namespace pso::test {
namespace {

const WorkerOptions no_threads{.deterministic = true};

/// 5 blend modes x 3 cull modes x 2 depth writes x 2 topologies.
std::vector<PsoDesc> sixty_keys() {
    using enum BlendFactor;
    const TargetBlend blends[] = {{},
                                  {true, {src_alpha, one_minus_src_alpha}},
                                  {true, {one, one}},
                                  {true, {dst_color, zero}},
                                  {true, {one, one_minus_src_alpha}}};
    std::vector<PsoDesc> descs;
    for (std::size_t i = 0; i < 60; ++i) {
        PsoDesc& desc = descs.emplace_back(plain_graphics());
        desc.state.blend.targets[0] = blends[i % 5];
        desc.state.raster.cull = static_cast<Cull>(i / 5 % 3);
        desc.state.depth_stencil = {.depth_test = true, .depth_write = i / 15 % 2 != 0};
        desc.vertex_input.topology = i < 30 ? Topology::triangle_list : Topology::triangle_strip;
    }
    return descs;
}

class OnLavapipe : public testing::Test {
protected:
    void open(const Options& options) { cache_ = Cache::open(rig_.new_backend(), rig_.source, options); }

    /// Draws the scene once with each description, through one Binder.
    Pixels paint(std::span<const PsoDesc> descs) {
        return canvas_.paint([&](VkCommandBuffer commands) { record(commands, descs); });
    }
    Pixels paint(const PsoDesc& desc) { return paint({&desc, 1}); }

    /// An empty draw with `previous` comes first, so the Binder sets only what differs and the driver must notice.
    Pixels paint_after(const PsoDesc& previous, const PsoDesc& desc) {
        const PsoDesc both[] = {previous, desc};
        return canvas_.paint([&](VkCommandBuffer commands) { record(commands, both, 1); });
    }

    void record(VkCommandBuffer commands, std::span<const PsoDesc> descs, std::ptrdiff_t empty_draws = 0) {
        Binder binder(*cache_);
        binder.begin(vulkan::commands(commands));
        for (const PsoDesc& desc : descs) {
            binder.set(must(cache_->intern(desc)));
            const Lookup lookup = binder.bind(OnMiss::block);
            ASSERT_TRUE(lookup);
            bound_.insert(lookup.pipeline);
            if (&desc - descs.data() < empty_draws) {
                rig_.device().vk().vkCmdDraw(commands, 0, 1, 0, 0);
            } else {
                canvas_.draw_scene(commands);
            }
        }
    }

    /// The same with whole pipelines and no Cache.
    Pixels expected(std::span<const PsoDesc> descs) {
        return canvas_.paint([&](VkCommandBuffer commands) {
            for (const PsoDesc& desc : descs) {
                rig_.backend().bind(vulkan::commands(commands), PipelineKind::graphics,
                                    must(rig_.create(desc)).pipeline);
                canvas_.draw_scene(commands);
            }
        });
    }
    Pixels expected(const PsoDesc& desc) { return expected({&desc, 1}); }

    Rig rig_;
    Canvas canvas_{rig_.device()};
    std::unique_ptr<Cache> cache_;
    std::set<Pipeline> bound_;
};

TEST_F(OnLavapipe, SixtyFoldedKeysShareAPipelineAndDrawTheirOwnPixels) {
    open({.fold = true, .workers = no_threads});
    std::set<Pixels> images;
    for (const PsoDesc& desc : sixty_keys()) {
        const Pixels pixels = paint(desc);
        EXPECT_TRUE(pixels == expected(desc));
        images.insert(pixels);
    }
    EXPECT_EQ(images.size(), 60U);
    EXPECT_EQ(bound_.size(), 1U);
    EXPECT_EQ(cache_->stats().resident, 1U);
}

TEST_F(OnLavapipe, EachFoldedStateDrawsAsItDoesUnfolded) {
    open({.fold = true, .workers = no_threads});
    PsoDesc base;
    Pixels base_pixels;
    for (const Variation& variation : visible_variations()) {
        SCOPED_TRACE(variation.field);
        if (variation.base != base) {
            base = variation.base;
            base_pixels = expected(base);
        }
        EXPECT_TRUE(paint_after(base, variation.desc) == expected(variation.desc));
        // A pipeline with a fixed viewport or scissor leaves none set for the next.
        if (variation.desc.state.viewports == Viewports{}) {
            EXPECT_TRUE(paint_after(variation.desc, base) == base_pixels);
        }
    }
    EXPECT_LE(bound_.size(), 16U);
}

TEST_F(OnLavapipe, FoldedAndLinkedPipelinesDrawAsWholeOnesDo) {
    open({.fast_link = true, .fold = true, .workers = no_threads});
    const std::vector<PsoDesc> descs = sixty_keys();
    const auto some = std::span(descs).subspan(27, 6);
    EXPECT_TRUE(paint(some) == expected(some));
    EXPECT_EQ(cache_->stats().linked, 1U);
    EXPECT_LT(bound_.size(), some.size());
}

TEST_F(OnLavapipe, AFoldedPipelineWithNoTargetsHasAllItsStateSet) {
    open({.fold = true, .workers = no_threads});
    PsoDesc desc = plain_graphics();
    desc.program.stages.pop_back();
    desc.targets = {};
    const VolkDeviceTable& vk = rig_.device().vk();
    const Pixels pixels = canvas_.paint([&](VkCommandBuffer commands) {
        const VkRenderingInfo none{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, {{}, {Canvas::size, Canvas::size}}, 1};
        vk.vkCmdEndRendering(commands);
        vk.vkCmdBeginRendering(commands, &none);
        record(commands, {&desc, 1});
    });
    EXPECT_TRUE(pixels == Pixels(pixels.size(), Canvas::background));
}

TEST_F(OnLavapipe, FoldingDoesNotLetAnUnsupportedValueThrough) {
    open({.fold = true, .workers = no_threads, .log = [](LogLevel, std::string_view) {}});
    PsoDesc desc = plain_graphics();
    desc.vertex_input.attributes[1].format = Format::rg4_unorm;
    EXPECT_EQ(cache_->get(must(cache_->declare(desc)), OnMiss::block).status, Status::failed);
    EXPECT_EQ(cache_->stats().unsupported, 1U);
}

TEST_F(OnLavapipe, AnUnseenCombinationIsLinkedAndLaterOptimisedToTheSameImage) {
    open({.fast_link = true, .workers = no_threads});
    const Handle seen = must(cache_->declare(plain_graphics()));
    cache_->precache_programs({&seen, 1}).wait();
    PsoDesc desc = plain_graphics();
    desc.vertex_input.attributes[1].format = Format::rgb32_float;
    desc.state.blend.targets[0] = {true, {BlendFactor::one, BlendFactor::one}};
    const Handle unseen = must(cache_->declare(desc));
    const Lookup linked = cache_->get(unseen, OnMiss::skip);
    ASSERT_TRUE(linked) << "the draw was skipped";
    const Pixels pixels = canvas_.paint(linked.pipeline);

    while (cache_->work(std::chrono::seconds(1))) {
    }
    const Lookup optimised = cache_->get(unseen, OnMiss::skip);
    EXPECT_NE(optimised.pipeline, linked.pipeline);
    EXPECT_TRUE(canvas_.paint(optimised.pipeline) == pixels);
    EXPECT_TRUE(expected(desc) == pixels);
}

TEST_F(OnLavapipe, RenderPassesDrawAsDynamicRenderingDoes) {
    const Bytes recipe = must(vulkan::pass_recipe(Canvas::pass_info()));
    const PsoDesc dynamic = sixty_keys()[21];
    PsoDesc desc = dynamic;
    desc.targets = must(vulkan::subpass_targets(rig_.source.add_pass(recipe), recipe, 0));
    for (int mode = 0; mode < 4; ++mode) {
        open({.fast_link = (mode & 1) != 0, .fold = (mode & 2) != 0, .workers = no_threads});
        EXPECT_TRUE(canvas_.paint_in_pass([&](VkCommandBuffer commands) { record(commands, {&desc, 1}); }) ==
                    expected(dynamic))
            << mode;
    }
}

TEST_F(OnLavapipe, AFixedViewportComesBackAfterTheEngineSetOneForAMiss) {
    rig_.tolerate("drivers with conformance version lower than 1.3.8.0");
    open({.workers = no_threads});
    PsoDesc fixed = plain_graphics();
    fixed.state.viewports.fixed = {{.width = 16, .height = 16}};
    const Pixels pixels = canvas_.paint([&](VkCommandBuffer commands) {
        Binder binder(*cache_);
        binder.begin(vulkan::commands(commands));
        binder.set(must(cache_->intern(fixed)));
        ASSERT_TRUE(binder.bind(OnMiss::block));

        const VkViewport whole{0, 0, Canvas::size, Canvas::size, 0, 1};
        rig_.device().vk().vkCmdSetViewport(commands, 0, 1, &whole);
        binder.set(must(cache_->intern(plain_graphics())));
        ASSERT_FALSE(binder.bind(OnMiss::skip));

        binder.set(must(cache_->intern(fixed)));
        ASSERT_TRUE(binder.bind(OnMiss::skip));
        canvas_.draw_scene(commands);
    });
    EXPECT_TRUE(pixels == expected(fixed));
}

TEST_F(OnLavapipe, AComputePipelineRunsWithItsConstant) {
    open({.fold = true, .workers = no_threads});
    Binder binder(*cache_);
    const auto bind = [&](VkCommandBuffer commands) {
        binder.begin(vulkan::commands(commands));
        binder.set(must(cache_->intern(plain_compute(42))));
        EXPECT_TRUE(binder.bind(OnMiss::block));
    };
    EXPECT_EQ(canvas_.dispatch(bind), 42U);
}

TEST_F(OnLavapipe, AReloadChangesTheImageAndABrokenOneKeepsIt) {
    open({.workers = no_threads, .log = [](LogLevel, std::string_view) {}});
    const ShaderId shader = ShaderId::of("plain.frag");
    const Pixels before = paint(plain_graphics());
    rig_.source.set(shader, spirv("edited.frag").first(200));
    cache_->reload(shader).wait();
    EXPECT_TRUE(paint(plain_graphics()) == before);
    rig_.source.set(shader, spirv("edited.frag"));
    cache_->reload(shader).wait();
    const Pixels after = paint(plain_graphics());
    EXPECT_TRUE(after != before);
    EXPECT_TRUE(after == expected(plain_graphics()));
}

TEST_F(OnLavapipe, ReloadingSwappingAndEvictingUnderDrawsIsValid) {
    const std::vector<PsoDesc> descs = sixty_keys();
    const ShaderId shader = ShaderId::of("plain.frag");
    open({.fast_link = true, .resident_budget = 3, .frames_ahead = 1, .workers = {.cap = 3}});
    for (std::uint64_t frame = 1; frame <= 24; ++frame) {
        const Pixels pixels = canvas_.paint([&](VkCommandBuffer commands) {
            record(commands, std::span(descs).subspan(frame % 8 * 5, 2));
            // Everything happens while the commands are being recorded, so a pipeline destroyed early is reported.
            if (frame % 4 == 0) {
                rig_.source.set(shader, spirv(frame % 8 == 0 ? "plain.frag" : "edited.frag"));
                const Batch reloading = cache_->reload(shader);
                if (frame % 8 == 0) {
                    reloading.wait();
                }
            }
            cache_->end_frame({.submitted = frame - 1, .completed = frame - 1});
        });
        EXPECT_TRUE(pixels != Pixels(pixels.size(), Canvas::background));
    }
    const Stats stats = cache_->stats();
    EXPECT_GT(stats.linked, 0U);
    EXPECT_GT(stats.evicted, 0U);
    EXPECT_EQ(stats.failed + stats.unsupported, 0U);
}

TEST(OnVulkan11, RenderPassesNeedNoFeatureAtAll) {
    Rig rig(Driver::lavapipe, {.api_version = VK_API_VERSION_1_1});
    EXPECT_TRUE(rig.device().features().empty());
    EXPECT_FALSE(rig.capabilities().hit_feedback);
    EXPECT_FALSE(rig.capabilities().foldable.has(Dynamic::cull));
    EXPECT_TRUE(failed_with(rig.create(plain_graphics()), Errc::unsupported, "dynamicRendering"));

    const Bytes recipe = must(vulkan::pass_recipe(Canvas::pass_info()));
    PsoDesc desc = plain_graphics();
    desc.targets = must(vulkan::subpass_targets(rig.source.add_pass(recipe), recipe, 0));
    Canvas canvas(rig.device());
    const auto cache =
        Cache::open(rig.new_backend(), rig.source, {.fast_link = true, .fold = true, .workers = no_threads});
    const Pixels pixels = canvas.paint_in_pass([&](VkCommandBuffer commands) {
        Binder binder(*cache);
        binder.begin(vulkan::commands(commands));
        binder.set(must(cache->intern(desc)));
        ASSERT_TRUE(binder.bind(OnMiss::block));
        canvas.draw_scene(commands);
    });
    EXPECT_EQ(pixels.front(), Canvas::background);
    EXPECT_NE(pixels[Canvas::size * 10 + 10], Canvas::background);
}

TEST(OnVulkan11, ExtensionsGiveFoldingAndLinking) {
    Rig rig(Driver::lavapipe, {.everything = true, .api_version = VK_API_VERSION_1_1});
    Canvas canvas(rig.device());
    const PsoDesc desc = sixty_keys()[51];
    const auto cache =
        Cache::open(rig.new_backend(), rig.source, {.fast_link = true, .fold = true, .workers = no_threads});
    const Pixels pixels = canvas.paint([&](VkCommandBuffer commands) {
        Binder binder(*cache);
        binder.begin(vulkan::commands(commands));
        binder.set(must(cache->intern(desc)));
        ASSERT_TRUE(binder.bind(OnMiss::block));
        canvas.draw_scene(commands);
    });
    EXPECT_TRUE(pixels == canvas.paint(must(rig.create(desc)).pipeline));
    EXPECT_EQ(cache->stats().linked, 1U);
}

Stats launch_on_radv(const std::string& directory, const headless::DeviceOptions& options) {
    Rig rig(Driver::radv_null, options);
    const auto cache = Cache::open(rig.new_backend(), rig.source, {.directory = directory});
    std::vector<Handle> handles;
    for (std::uint32_t i = 0; i < 8; ++i) {
        PsoDesc desc = plain_graphics();
        desc.program.stages[1].constants = {Constant::of_float(0, static_cast<float>(i))};
        handles.push_back(must(cache->declare(i % 2 == 0 ? desc : plain_compute(i))));
    }
    cache->precache(handles).wait();
    return cache->stats();
}

TEST(OnRadv, TheNextLaunchHitsEveryPipelineUnlessRobustnessChanged) {
    const TempDir directory;
    EXPECT_EQ(launch_on_radv(directory.path(), {.everything = true}).compiled, 8U);
    EXPECT_EQ(launch_on_radv(directory.path(), {.features = {"dynamicRendering"}, .api_version = VK_API_VERSION_1_3})
                  .cache_hits,
              8U);
    EXPECT_EQ(launch_on_radv(directory.path(), {.features = {"robustBufferAccess"}, .everything = true}).compiled, 8U);
    EXPECT_EQ(launch_on_radv(directory.path(), {.everything = true}).cache_hits, 8U);
}

} // namespace
} // namespace pso::test
