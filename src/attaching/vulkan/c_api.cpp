#include "attaching/c_api.hpp"
#include "vulkan/driver_cache.hpp"

#include <psocache/disk_cache.hpp>
#include <psocache/vulkan_attach.hpp>

struct psocache_disk_cache {
    psocache_disk_cache(std::unique_ptr<pso::Backend> device, const pso::Options& options)
        : log(options.log),
          backend(std::move(device)),
          disk(backend->device().identity, options.directory, options.disk, options.log) {}

    pso::Log log;
    std::unique_ptr<pso::Backend> backend;
    pso::DiskCache disk;
    std::unique_ptr<pso::DriverCache> cache;
};

namespace pso::attaching {
namespace {

Result<vulkan::Config> config_from(const psocache_vulkan_device* from, const psocache_options* options) {
    if (from == nullptr || from->size == 0 || (options != nullptr && options->size == 0)) {
        return Error{Errc::invalid, "set the `size` of psocache_vulkan_device and of psocache_options to their sizeof"};
    }
    const psocache_vulkan_device given = as_current(from);
    return vulkan::Config{.instance = given.instance,
                          .physical_device = given.physical_device,
                          .device = given.device,
                          .get_instance_proc_addr = given.get_instance_proc_addr,
                          .device_info = given.device_info,
                          .api_version = given.api_version != 0 ? given.api_version : VK_API_VERSION_1_1,
                          .allocator = given.allocator};
}

} // namespace
} // namespace pso::attaching

psocache_attachment* psocache_vulkan_attach(const psocache_vulkan_device* device, const psocache_options* options) {
    return pso::attaching::attach_for_c(pso::attaching::config_from(device, options), options, pso::vulkan::attach);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL psocache_vulkan_get_device_proc_addr(VkDevice device, const char* name) {
    return pso::vulkan::attached::vkGetDeviceProcAddr(device, name);
}

psocache_disk_cache* psocache_vulkan_open_disk_cache(const psocache_vulkan_device* device,
                                                     const psocache_options* options) {
    const pso::Options converted = pso::attaching::options_from(options);
    const pso::Result<pso::vulkan::Config> config = pso::attaching::config_from(device, options);
    auto backend = config ? pso::vulkan::create_backend(*config) : config.error();
    if (!pso::attaching::holds_or_logs(backend, pso::Log(converted.log))) {
        return nullptr;
    }
    auto opened = std::make_unique<psocache_disk_cache>(*std::move(backend), converted);
    opened->disk.load([&](std::span<const std::byte> blob) {
        auto cache = opened->backend->open_cache({blob.begin(), blob.end()});
        opened->cache = cache ? *std::move(cache) : nullptr;
        return opened->cache != nullptr;
    });
    return opened.release();
}

VkPipelineCache psocache_vulkan_pipeline_cache(const psocache_disk_cache* cache) {
    return cache != nullptr && cache->cache != nullptr ? pso::vulkan::handle_of(*cache->cache) : VK_NULL_HANDLE;
}

bool psocache_save_disk_cache(psocache_disk_cache* cache) {
    if (cache == nullptr) {
        return false;
    }
    bool exported = true;
    const pso::Result<> saved = cache->disk.save([&] {
        pso::Result<pso::Bytes> blob = cache->cache->serialize();
        exported = pso::attaching::holds_or_logs(blob, cache->log);
        return blob ? *std::move(blob) : pso::Bytes();
    });
    return pso::attaching::holds_or_logs(saved, cache->log) && exported;
}

void psocache_close_disk_cache(psocache_disk_cache* cache) {
    delete cache;
}
