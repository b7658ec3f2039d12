#include <psocache/psocache.h>

#include "base/log.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/driver_cache.hpp"

#include <psocache/disk_cache.hpp>
#include <psocache/vulkan_attach.hpp>

#include <algorithm>
#include <cstring>

struct psocache_attachment {
    pso::Log log;
    std::unique_ptr<pso::vulkan::Attachment> attachment;
};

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

/// The caller may have been built with an earlier or a later version of the struct.
template <class Struct>
Struct as_current(const Struct* given) {
    Struct current{};
    if (given != nullptr) {
        std::memcpy(&current, given, std::min(given->size, sizeof current));
    }
    return current;
}

Options options_from(const psocache_options* from) {
    const psocache_options given = as_current(from);
    Options options{.directory = given.directory != nullptr ? given.directory : "", .trace = given.trace};
    for (const char* directory : vulkan::array(given.shipped, given.shipped_count)) {
        options.disk.shipped.emplace_back(directory != nullptr ? directory : "");
    }
    options.workers.cap = given.workers != 0 ? std::optional(given.workers) : std::nullopt;
    options.disk.budget = given.disk_budget != 0 ? given.disk_budget : options.disk.budget;
    if (given.log != nullptr) {
        static_assert(PSOCACHE_ERROR == static_cast<int>(LogLevel::error));
        options.log = [given](LogLevel level, std::string_view text) {
            given.log(given.log_user, static_cast<psocache_log_level>(level), std::string(text).c_str());
        };
    }
    return options;
}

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

template <class T>
bool holds_or_logs(const Result<T>& result, const Log& log) {
    if (!result) {
        log.error("{}", result.error().message);
    }
    return static_cast<bool>(result);
}

} // namespace
} // namespace pso::attaching

psocache_attachment* psocache_vulkan_attach(const psocache_vulkan_device* device, const psocache_options* options) {
    const pso::Options converted = pso::attaching::options_from(options);
    const pso::Log log(converted.log);
    const pso::Result<pso::vulkan::Config> config = pso::attaching::config_from(device, options);
    auto attachment = config ? pso::vulkan::attach(*config, converted) : config.error();
    return pso::attaching::holds_or_logs(attachment, log) ? new psocache_attachment{log, *std::move(attachment)}
                                                          : nullptr;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL psocache_vulkan_get_device_proc_addr(VkDevice device, const char* name) {
    return pso::vulkan::attached::vkGetDeviceProcAddr(device, name);
}

void psocache_get_status(const psocache_attachment* attachment, psocache_status* status) {
    const pso::Batch batch = attachment != nullptr ? attachment->attachment->precaching() : pso::Batch();
    const pso::Stats stats = attachment != nullptr ? attachment->attachment->stats() : pso::Stats();
    const psocache_status current{.size = status->size,
                                  .done = batch.done(),
                                  .fraction = batch.progress().fraction,
                                  .hit = stats.hit,
                                  .late = stats.late,
                                  .missed = stats.missed,
                                  .unsupported = stats.unsupported,
                                  .create_ns = static_cast<std::uint64_t>(stats.blocked.count())};
    std::memcpy(status, &current, std::min(status->size, sizeof current));
}

void psocache_wait(psocache_attachment* attachment) {
    if (attachment != nullptr) {
        attachment->attachment->precaching().wait();
    }
}

void psocache_set_phase(psocache_attachment* attachment, psocache_phase phase) {
    static_assert(PSOCACHE_GAMEPLAY == static_cast<int>(pso::Phase::gameplay));
    if (attachment != nullptr) {
        attachment->attachment->set_phase(static_cast<pso::Phase>(phase));
    }
}

void psocache_end_frame(psocache_attachment* attachment) {
    if (attachment != nullptr) {
        attachment->attachment->end_frame();
    }
}

bool psocache_flush(psocache_attachment* attachment) {
    return attachment != nullptr && pso::attaching::holds_or_logs(attachment->attachment->flush(), attachment->log);
}

bool psocache_save_report(const psocache_attachment* attachment, const char* path) {
    return attachment != nullptr &&
           pso::attaching::holds_or_logs(attachment->attachment->report().save(path), attachment->log);
}

void psocache_detach(psocache_attachment* attachment) {
    delete attachment;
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
