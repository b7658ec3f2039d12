// One list, recorded by a Vulkan process, serves D3D12.
#include "d3d12/rig.hpp"
#include "d3d12/vulkan/variations.hpp"
#include "platform/process.hpp"
#include "support/child_process.hpp"
#include "vulkan/support/canvas.hpp"

#include <psocache/pack.hpp>
#include <psocache/psocache.hpp>

#include <gmock/gmock.h>

#include <set>

#include "plain_frag.spv.h"
#include "plain_vert.spv.h"

namespace pso::d3d12::test {
namespace {

constexpr std::size_t picture_size = std::size_t{4} * Canvas::size * Canvas::size;

/// It has a specialisation constant and a classic render pass, neither of which D3D12 has.
PsoDesc portable_desc() {
    PsoDesc desc = tinted_desc();
    desc.targets.pass = PassId::of("classic");
    return desc;
}

Pack vulkan_assets() {
    const PsoDesc base = portable_desc();
    Pack assets("vulkan");
    assets.add(base.program.stages[0].shader, {.bytes = std::as_bytes(std::span(plain_vert))});
    assets.add(base.program.stages[1].shader, {.bytes = std::as_bytes(std::span(plain_frag))});
    assets.add(base.layout, {.bytes = must(vulkan::layout_recipe({}))});
    assets.add(base.targets.pass, {.bytes = must(vulkan::pass_recipe(Canvas::pass_info()))});
    return assets;
}

/// Writes a list and a pack for tests/windows/identities.
const Role vulkan_content("vulkan_content", [](const Arguments& arguments) {
    List list;
    must(list.add(portable_desc()));
    must(list.save(arguments[0]));
    must(vulkan_assets().save(arguments[1]));
    return 0;
});

/// Draws every variation, with the pictures one after another in the file `arguments[1]`.
const Role vulkan_game("vulkan_game", [](const Arguments& arguments) {
    Pack assets = vulkan_assets();
    const auto device = must(headless::Device::create({.features = {"depthClamp"}}));
    Canvas canvas(*device);
    const auto cache = Cache::open(must(vulkan::create_backend(device->config())), assets, {.directory = arguments[0]});
    EXPECT_EQ(cache->profile().device.identity.translated, platform::is_translated());
    Writer pictures;
    for (const Variation& variation : variations(portable_desc())) {
        const Pixels pixels = canvas.paint_in_pass([&](VkCommandBuffer commands) {
            for (const PsoDesc& desc : variation.draws) {
                const Lookup lookup = cache->get(must(cache->declare(desc)), OnMiss::block);
                ASSERT_TRUE(lookup);
                device->vk().vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, vulkan::pipeline(lookup));
                canvas.draw_scene(commands);
            }
        });
        pictures.raw(std::as_bytes(std::span(pixels)));
    }
    cache->end_frame({1, 1});
    write_file(arguments[1], pictures.view());
    return 0;
});

/// The Vulkan canvas's triangles, after the projection that an engine gives D3D12, where Y points up.
Geometry upright_scene() {
    std::vector<Vertex> vertices;
    for (const auto& [x, y, z, w, red, green, blue, alpha] : scene_vertices) {
        vertices.push_back({{x, -y, z, w}, {red, green, blue, alpha}});
    }
    return Geometry(vertices);
}

/// Drivers may round a blend differently in the last place.
int channels_that_differ(ByteView a, ByteView b) {
    int count = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        count += std::abs(std::to_integer<int>(a[i]) - std::to_integer<int>(b[i])) > 1 ? 1 : 0;
    }
    return count;
}

TEST(VulkanList, PrecachesOnD3D12WithNoMissAndDrawsTheSamePixels) {
    const TempDir dir;
    const Finished recorded = run(vulkan_game.command({dir / "cache", dir / "pictures"}));
    ASSERT_EQ(recorded.status, 0) << recorded.out << recorded.err;
    const std::vector<Variation> all = variations(portable_desc());
    const Bytes expected = read_file(dir / "pictures");
    ASSERT_EQ(expected.size(), all.size() * picture_size);

    const Geometry scene = upright_scene();
    auto canvas =
        must(headless::d3d::Canvas::create(gpu(), {Canvas::size, {16 / 255.F, 32 / 255.F, 64 / 255.F, 1}, 1}));
    const auto cache = Cache::open(must(create_backend({gpu().device()})), hlsl_source(), {.directory = dir / "cache"});
    const Batch batch = cache->precache_recorded();
    batch.wait();
    EXPECT_EQ(batch.progress().ready, batch.progress().total);

    Binder binder(*cache);
    std::set<std::pair<std::string, Bytes>> seen;
    for (std::size_t i = 0; i < all.size(); ++i) {
        const Bytes pixels = must(canvas.draw([&](ID3D12GraphicsCommandList& list) {
            scene.bind(list);
            binder.begin(commands(&list));
            for (const PsoDesc& desc : all[i].draws) {
                binder.set(must(cache->intern(desc)));
                ASSERT_EQ(binder.bind(OnMiss::skip).status, Status::ready);
                list.DrawInstanced(std::size(scene_vertices), 1, 0, 0);
            }
        }));
        EXPECT_EQ(channels_that_differ(pixels, ByteView(expected).subspan(i * picture_size, picture_size)), 0)
            << all[i].family << ", picture " << i;
        EXPECT_TRUE(seen.emplace(all[i].family, pixels).second)
            << all[i].family << ", picture " << i << " proves nothing";
    }
    const Stats stats = cache->stats();
    EXPECT_EQ(stats.missed + stats.late + stats.never_used, 0U);
    EXPECT_EQ(stats.hit, batch.progress().total);
    RecordProperty("pictures", static_cast<int>(all.size()));
    RecordProperty("psos", static_cast<int>(stats.hit));
}

} // namespace
} // namespace pso::d3d12::test
