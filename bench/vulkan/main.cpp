#include "support/process.hpp"
#include "vulkan/benchmarks.hpp"
#include "vulkan/loaders.hpp"

#include <spdlog/fmt/fmt.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace bench {
namespace {

/// Asks the driver itself, so that a library that has lost its cache fails the warm loads rather than skips them.
bool keeps_cache(const Suite& suite) {
    const Workload one{suite.scratch("probe"), 1, demo::Sharing::modules};
    load_bare(one, Start::cold, 1);
    return std::filesystem::file_size(one.folder + "/bare.bin") > sizeof(VkPipelineCacheHeaderVersionOne);
}

std::string add_all(Suite& suite) {
    // With its own disk cache, a driver would be cold only once.
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    setenv("__GL_SHADER_DISK_CACHE", "0", 1);

    const std::string name_file = suite.scratch("name");
    const Figures found = in_child([&] {
        const auto device = open_device();
        const auto backend = must(pso::vulkan::create_backend(device->config()));
        std::ofstream(name_file) << backend->device().name;
        return Figures{{"fast_link", backend->device().capabilities.fast_link},
                       {"traces", backend->device().capabilities.ray_tracing}};
    });
    const DriverTraits driver{
        .keeps_cache = keeps_cache(suite), .links_fast = found.at("fast_link") != 0, .traces = found.at("traces") != 0};

    add_loads(suite, driver);
    if (driver.keeps_cache) {
        add_attaching(suite);
    }
    add_misses(suite, driver);
    if (driver.traces) {
        add_tracing(suite, driver);
    }
    add_streaming(suite);
    add_routes(suite, driver);
    if (!suite.settings.tool.empty()) {
        add_bakes(suite);
    }
    std::string name;
    std::getline(std::ifstream(name_file), name);
    return fmt::format("{}, {} PSOs", name, suite.settings.pipelines);
}

} // namespace
} // namespace bench

int main(int argc, char** argv) {
    return bench::run_program(argc, argv, bench::add_all);
}
