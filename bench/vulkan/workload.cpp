#include "vulkan/workload.hpp"

#include "support/process.hpp"

#include <filesystem>

namespace bench {

void Workload::write() const {
    if (std::filesystem::create_directories(folder)) {
        in_child([&] {
            const std::vector<pso::PsoDesc> all = descs();
            must(list_of(all).save(list()));
            must(pack_of(all).save(pack()));
            return Figures{};
        });
    }
}

std::string Workload::cache(const char* name, Start start, const std::function<void()>& fill) const {
    write();
    std::string path = folder + "/" + name;
    if (start == Start::cold) {
        std::filesystem::remove_all(path);
    } else if (!std::filesystem::exists(path)) {
        fill();
    }
    return path;
}

std::unique_ptr<pso::headless::Device> open_device() {
    pso::headless::DeviceOptions options{.everything = true};
    // fossilize-replay refuses a capture of a newer Vulkan than the loader's.
    options.api_version = VK_API_VERSION_1_3;
    return must(pso::headless::Device::create(options));
}

std::unique_ptr<pso::Cache> open_cache(const pso::headless::Device& device, pso::Source& source,
                                       const pso::Options& options) {
    return pso::Cache::open(must(pso::vulkan::create_backend(device.config())), source, options);
}

} // namespace bench
