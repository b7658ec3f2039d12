// What a draw pays, during play, for a PSO that no list has, when its program was precached.
#include "support/process.hpp"
#include "vulkan/benchmarks.hpp"
#include "vulkan/workload.hpp"

#include <psocache/binder.hpp>

#include <algorithm>
#include <array>
#include <thread>

namespace bench {
namespace {

constexpr std::uint32_t misses_per_frame = 10;

/// The `index`th of 10 vertex inputs x 10 blend states x 10 colour formats, none of them the scene's.
void vary_interface(pso::PsoDesc& desc, std::uint32_t index) {
    using enum pso::BlendFactor;
    using enum pso::Format;
    constexpr std::array<pso::BlendEquation, 10> blends{{{one, zero},
                                                         {src_alpha, one_minus_src_alpha},
                                                         {one, one_minus_src_alpha},
                                                         {src_alpha, one},
                                                         {one, one},
                                                         {dst_color, zero},
                                                         {dst_color, src_color},
                                                         {one, one_minus_src_color},
                                                         {one, one, pso::BlendOp::reverse_subtract},
                                                         {one, one, pso::BlendOp::max}}};
    constexpr std::array formats{rgba8_unorm,       rgba8_srgb, bgra8_unorm, bgra8_srgb, r5g6b5_unorm,
                                 a2b10g10r10_unorm, r8_unorm,   rg8_unorm,   r16_float,  rg16_float};
    const std::uint32_t input = index / 100 % 10;
    const std::uint32_t blend = (index / 10 + input) % 10;
    desc.vertex_input = demo::vertex_input(static_cast<demo::VertexFormat>(input % demo::vertex_format_count));
    desc.vertex_input.bindings[0].stride += 4 * (1 + input);
    desc.state.blend.targets[0] = {.enable = blend != 0, .color = blends[blend]};
    desc.targets.colors = {formats[(index + input) % 10]};
}

/// The `index`th of 23 raster and depth states, none of them the one that was precached.
void vary_raster_and_depth(pso::PsoDesc& desc, std::uint32_t index) {
    const std::uint32_t state = 1 + index % 23;
    desc.state.raster.cull = std::array{pso::Cull::back, pso::Cull::none, pso::Cull::front}[state % 3];
    desc.state.raster.front_face = static_cast<pso::FrontFace>(state / 3 % 2);
    desc.state.depth_stencil.depth_write = state / 6 % 2 == 0;
    desc.state.depth_stencil.depth_compare = state / 12 == 0 ? pso::Compare::less : pso::Compare::greater_equal;
}

/// A frequency that no material of the scene has.
void vary_constants(pso::PsoDesc& desc, std::uint32_t index) {
    desc.program.stages.back().constants.back() = pso::Constant::of_float(2, 2 + static_cast<float>(index) / 1024);
}

struct Scenario {
    void (*vary)(pso::PsoDesc&, std::uint32_t);
    std::uint32_t draws;
    pso::OnMiss on_miss = pso::OnMiss::block;
    bool fast_link = true;
    bool fold = false;
    bool generic = false;
};

/// One that is recording. It goes with the process.
VkCommandBuffer begin_commands(const pso::headless::Device& device) {
    const VolkDeviceTable& vk = device.vk();
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = device.queue_family()};
    VkCommandBufferAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandBufferCount = 1};
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    require(vk.vkCreateCommandPool(device.device(), &pool, nullptr, &allocation.commandPool) == VK_SUCCESS &&
                vk.vkAllocateCommandBuffers(device.device(), &allocation, &commands) == VK_SUCCESS &&
                vk.vkBeginCommandBuffer(commands, &begin) == VK_SUCCESS,
            "no command buffer");
    return commands;
}

Figures draw_unrecorded(const Scenario& scenario, const std::string& directory) {
    const std::vector<pso::PsoDesc> programs = exhibits(std::max(scenario.draws / 10, 1U), demo::Sharing::nothing);
    pso::Pack pack = pack_of(programs);
    // Never destroyed, because the command buffer is not.
    const pso::headless::Device* const device = open_device().release();
    const auto cache =
        open_cache(*device, pack, {.directory = directory, .fast_link = scenario.fast_link, .fold = scenario.fold});
    for (const pso::PsoDesc& desc : scenario.generic ? programs : std::vector<pso::PsoDesc>()) {
        must(cache->declare_generic(demo::generic_of(desc).value_or(pso::Generic{})));
    }
    finish(cache->precache_programs(declare_all(*cache, programs)), programs.size() * (scenario.generic ? 2 : 1));
    cache->set_phase(pso::Phase::gameplay);

    pso::Binder binder(*cache);
    if (scenario.fold) {
        binder.begin(pso::vulkan::commands(begin_commands(*device)));
    }
    std::vector<double> times;
    for (std::uint32_t draw = 0; draw < scenario.draws; ++draw) {
        pso::PsoDesc desc = programs[draw % programs.size()];
        scenario.vary(desc, draw);
        const pso::PsoKey key = must(cache->intern(desc));
        const pso::Handle handle = must(cache->declare(key));
        binder.set(key);

        const Stopwatch watch;
        const pso::Lookup lookup = scenario.fold ? binder.bind(scenario.on_miss) : cache->get(handle, scenario.on_miss);
        times.push_back(watch.ms());
        require(lookup.pipeline != pso::Pipeline::none, "a draw was skipped");
        if ((draw + 1) % misses_per_frame == 0) {
            // The rest of the frame, in which the background worker optimises. The commands never complete.
            cache->end_frame({.submitted = 1 + draw / misses_per_frame});
            std::this_thread::sleep_for(std::chrono::milliseconds(8));
        }
    }
    require_count("draws missed", cache->stats().missed, scenario.draws);
    require_count("draws were generic", cache->stats().generic_draws, scenario.generic ? scenario.draws : 0);
    return {
        {"p50_ms", percentile(times, 0.5)}, {"p99_ms", percentile(times, 0.99)}, {"worst_ms", percentile(times, 1)}};
}

} // namespace

void add_misses(Suite& suite, DriverTraits driver) {
    const auto add = [&](const char* name, int repetitions, const Scenario& scenario) {
        const Workload folder{suite.scratch("misses"), 0, demo::Sharing::nothing};
        suite.add(name, repetitions, [=] {
            const std::string directory = folder.cache("psocache", Start::cold);
            return in_child([&] { return draw_unrecorded(scenario, directory); });
        });
    };
    // Those that compile in the draw take fewer samples.
    const std::uint32_t draws = std::min(suite.settings.pipelines, 1'000U);
    if (driver.links_fast) {
        add("miss/interface/linked", 3, {.vary = vary_interface, .draws = draws, .on_miss = pso::OnMiss::skip});
        add("miss/interface/compiled", 1, {.vary = vary_interface, .draws = draws / 5, .fast_link = false});
        add("miss/state/folded", 3, {.vary = vary_raster_and_depth, .draws = draws, .fold = true});
        add("miss/state/unfolded", 1, {.vary = vary_raster_and_depth, .draws = draws / 5});
        add("miss/constants/generic_linked", 1,
            {.vary = vary_constants, .draws = draws, .on_miss = pso::OnMiss::skip, .generic = true});
    }
    add("miss/constants/generic", 1,
        {.vary = vary_constants, .draws = draws, .on_miss = pso::OnMiss::skip, .fast_link = false, .generic = true});
    add("miss/constants/compiled", 1, {.vary = vary_constants, .draws = std::max(draws / 25, 10U), .fast_link = false});

    const auto compare = [&](const char* title, const char* ours, const char* baseline, bool bounded) {
        const auto bound = [&](double ms) { return bounded ? std::optional(ms) : std::nullopt; };
        suite.add({title, ours, baseline, Goal::under, {}, "p50_ms"});
        suite.add({"", ours, baseline, Goal::under, bound(0.5), "p99_ms"});
        suite.add({"", ours, baseline, Goal::under, bound(2), "worst_ms"});
    };
    compare("New vertex input, blend and format: linked against compiled", "miss/interface/linked",
            "miss/interface/compiled", true);
    compare("New constants: generic against compiled", "miss/constants/generic", "miss/constants/compiled", true);
    compare("The same, linked from generic parts", "miss/constants/generic_linked", "miss/constants/compiled", true);
    compare("New raster and depth state: folded against not", "miss/state/folded", "miss/state/unfolded", false);
}

} // namespace bench
