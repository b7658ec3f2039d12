// Whether the memory of `psocache bake` grows with the list.
#include "support/process.hpp"
#include "vulkan/benchmarks.hpp"
#include "vulkan/workload.hpp"

namespace bench {
namespace {

Figures bake(const std::string& tool, const Workload& workload) {
    const std::string directory = workload.cache("psocache", Start::cold);
    // A child of this process would start with this one's peak, so GNU time stands between.
    const std::string output = run_command({"time", "--format=peak kB: %M", tool, "bake", workload.list(), "--pack",
                                            workload.pack(), "--cache", directory, "--json"});
    require_count("PSOs were compiled", static_cast<std::uint64_t>(number_after(output, "\"compiled\":")),
                  workload.count);
    return {{"ms", number_after(output, "\"wall_ms\":")}, {"MB", number_after(output, "peak kB:") / 1024}};
}

} // namespace

void add_bakes(Suite& suite) {
    const auto add = [&](const char* name, std::uint32_t count) {
        const Workload workload{suite.scratch(name), count, demo::Sharing::modules};
        suite.add(name, 1, [=, tool = suite.settings.tool] { return bake(tool, workload); });
    };
    const std::uint32_t count = suite.settings.quick ? 8 : 3'000;
    add("bake/small", count);
    add("bake/large", 10 * count);
    suite.add(
        {"Peak memory of a bake against one a tenth its size", "bake/large", "bake/small", Goal::within, 2, "MB"});
}

} // namespace bench
