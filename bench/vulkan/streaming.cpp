// Whether compiling in the background disturbs the render thread.
#include "support/process.hpp"
#include "vulkan/benchmarks.hpp"
#include "vulkan/render_thread.hpp"
#include "vulkan/workload.hpp"

namespace bench {
namespace {

constexpr std::uint32_t frames_in_a_spell = 100;

/// Spells of the two alternate, so that both see the same machine.
Figures stream(const Workload& workload, const std::string& directory, std::uint32_t spells) {
    const auto device = open_device();
    pso::Pack pack = must(pso::Pack::load(workload.pack()));
    const auto cache = open_cache(*device, pack, {.directory = directory});
    const std::vector<pso::Handle> visible = declare_all(*cache, exhibits(workload.count / 10));
    finish(cache->precache(visible), visible.size());
    cache->set_phase(pso::Phase::gameplay);
    const pso::Batch batch = cache->precache(must(pso::List::load(workload.list())));
    const std::uint32_t ready_before = batch.progress().ready;

    RenderThread game(*cache);
    std::vector<double> idle;
    std::vector<double> streaming;
    for (std::uint32_t spell = 0; spell < spells && !batch.done(); ++spell) {
        for (std::uint32_t frame = 0; frame < frames_in_a_spell; ++frame) {
            idle.push_back(game.draw_frame(visible));
        }
        cache->set_phase(pso::Phase::streaming);
        for (std::uint32_t frame = 0; frame < frames_in_a_spell && !batch.done(); ++frame) {
            streaming.push_back(game.draw_frame(visible));
        }
        cache->set_phase(pso::Phase::gameplay);
        // The compile that is running is no part of an idle frame.
        for (const Stopwatch watch; watch.ms() < 100;) {
            game.draw_frame(visible);
        }
    }
    require_count("draws missed", game.missed(), 0);
    const pso::Progress progress = batch.progress();
    require_count("PSOs failed", progress.failed + progress.skipped, 0);
    return {{"streamed", progress.ready - ready_before},
            {"idle_p99_ms", percentile(idle, 0.99)},
            {"p99_ms", percentile(streaming, 0.99)},
            {"p99_ratio", percentile(streaming, 0.99) / percentile(idle, 0.99)}};
}

} // namespace

void add_streaming(Suite& suite) {
    const Workload workload{suite.scratch("streaming"), suite.settings.pipelines, demo::Sharing::modules};
    const bool quick = suite.settings.quick;
    suite.add("streaming", 3, [=] {
        const std::string directory = workload.cache("psocache", Start::cold);
        Figures figures = in_child([&] { return stream(workload, directory, quick ? 1 : 10); });
        // A busy machine may give a low-priority thread no time at all, and a quick run must not depend on it.
        require(quick || figures["streamed"] > 0, "nothing was streamed");
        return figures;
    });
    suite.add({"Frame time while streaming over idle", "streaming", "", Goal::under, 1.1, "p99_ratio"});
}

} // namespace bench
