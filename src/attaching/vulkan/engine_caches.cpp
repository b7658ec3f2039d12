#include "attaching/vulkan/engine_caches.hpp"

#include "vulkan/driver_cache.hpp"

#include <cstring>

namespace pso::attaching {

void EngineCaches::add(VkPipelineCache handle, const VkPipelineCacheCreateInfo& info) {
    // After a driver update the engine's data is there, and of no use.
    const ByteView data(static_cast<const std::byte*>(info.pInitialData), info.initialDataSize);
    const bool filled = data.size() > sizeof(VkPipelineCacheHeaderVersionOne) &&
                        vulkan::check_cache_header(backend_.device().identity, data);
    caches_.add(handle, {.debts = {.filled = filled}});
}

void EngineCaches::owe(Debts& debts, Digest program) {
    if (debts.coverage.add(program)) {
        debts.programs.push_back(program);
    }
}

void EngineCaches::note_merged(VkPipelineCache into, std::span<const VkPipelineCache> sources) {
    const std::shared_ptr<State> target = caches_.find(into);
    for (const VkPipelineCache& handle : target != nullptr ? sources : std::span<const VkPipelineCache>()) {
        Debts debts{.filled = true};
        if (const std::shared_ptr<State> source = caches_.find(handle)) {
            const std::lock_guard lock(*source->mutex);
            debts = source->debts;
        }
        const std::lock_guard lock(*target->mutex);
        for (const Digest program : debts.programs) {
            owe(target->debts, program);
        }
        target->debts.creations += debts.creations;
        target->debts.filled = target->debts.filled || debts.filled;
    }
}

void EngineCaches::note_creation(VkPipelineCache handle, Digest program) {
    if (const std::shared_ptr<State> state = handle != VK_NULL_HANDLE && program ? caches_.find(handle) : nullptr) {
        all_creations_.fetch_add(1, std::memory_order_relaxed);
        const std::lock_guard lock(*state->mutex);
        ++state->debts.creations;
        owe(state->debts, program);
    }
}

bool EngineCaches::is_filled(VkPipelineCache handle) const {
    if (handle == VK_NULL_HANDLE) {
        return false;
    }
    const std::shared_ptr<State> state = caches_.find(handle);
    if (state == nullptr) {
        return true;
    }
    const std::lock_guard lock(*state->mutex);
    return state->debts.filled;
}

VkResult EngineCaches::get_data(VkPipelineCache handle, std::size_t& size, void* data) {
    const std::shared_ptr<State> state = caches_.find(handle);
    std::shared_ptr<const Bytes> whole;
    if (state != nullptr) {
        std::unique_lock lock(*state->mutex);
        // Each of ours holds many programs, so an engine with a cache for each program would save them many times over.
        const bool is_main = 4 * state->debts.creations > all_creations_.load(std::memory_order_relaxed);
        const std::vector<Digest> programs = is_main ? state->debts.programs : std::vector<Digest>();
        whole = std::exchange(state->snapshot, nullptr);
        whole = data != nullptr ? whole : nullptr;
        lock.unlock();
        if (std::optional<Bytes> merged =
                whole == nullptr && !programs.empty() ? merged_data(handle, programs) : std::nullopt) {
            whole = std::make_shared<const Bytes>(*std::move(merged));
        }
    }
    if (whole == nullptr) {
        return next_.vkGetPipelineCacheData(next_.device, handle, &size, data);
    }
    if (data == nullptr) {
        const std::lock_guard lock(*state->mutex);
        state->snapshot = whole;
    } else if (size < whole->size()) {
        // Only the driver knows where its data may be cut, and the engine's cache alone is a valid part of the whole.
        const VkResult result = next_.vkGetPipelineCacheData(next_.device, handle, &size, data);
        return result == VK_SUCCESS ? VK_INCOMPLETE : result;
    } else {
        std::memcpy(data, whole->data(), whole->size());
    }
    size = whole->size();
    return VK_SUCCESS;
}

/// It merges copies, because the engine may be using its cache on other threads, and because some drivers take what
/// they merge out of its source.
std::optional<Bytes> EngineCaches::merged_data(VkPipelineCache handle, std::span<const Digest> programs) const {
    const auto open = [&](const Result<Bytes>& data) {
        return data ? backend_.open_cache(Bytes(*data)) : data.error();
    };
    Result<std::unique_ptr<DriverCache>> all =
        open(vulkan::data_of(next_.vkGetPipelineCacheData, next_.device, handle));
    if (!all) {
        return std::nullopt;
    }
    for (const Digest program : programs) {
        creations_.with_cache(program, [&](DriverCache& ours) {
            if (const Result<std::unique_ptr<DriverCache>> copy = open(ours.serialize())) {
                const VkPipelineCache& source = vulkan::handle_of(**copy);
                (void)next_.vkMergePipelineCaches(next_.device, vulkan::handle_of(**all), 1, &source);
            }
        });
    }
    Result<Bytes> data = (*all)->serialize();
    return data && !data->empty() ? std::optional(*std::move(data)) : std::nullopt;
}

} // namespace pso::attaching
