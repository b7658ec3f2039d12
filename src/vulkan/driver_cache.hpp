#pragma once

#include "base/bytes.hpp"
#include "vulkan/context.hpp"

namespace pso::vulkan {

/// A `VkPipelineCache`, which the driver synchronises. It must not outlive its Context.
class PipelineCache final : public DriverCache {
public:
    /// `damaged` if the driver's own header is not this device's.
    [[nodiscard]] static Result<std::unique_ptr<DriverCache>> open(const Context& context, ByteView blob);

    PipelineCache(const Context& context, VkPipelineCache cache) : context_(context), cache_(cache) {}
    ~PipelineCache() override;
    PipelineCache(const PipelineCache&) = delete;
    PipelineCache& operator=(const PipelineCache&) = delete;

    /// `busy` if the cache kept outgrowing the buffer.
    [[nodiscard]] Result<Bytes> serialize() override;

    [[nodiscard]] VkPipelineCache handle() const { return cache_; }

private:
    const Context& context_;
    VkPipelineCache cache_;
};

/// `damaged` unless the driver's own header is that of this device.
[[nodiscard]] Result<> check_cache_header(const Identity& identity, ByteView blob);

/// For a cache that the Vulkan backend has opened.
[[nodiscard]] inline VkPipelineCache handle_of(const DriverCache& cache) {
    return static_cast<const PipelineCache&>(cache).handle();
}

/// `PipelineCache::serialize` for any cache.
[[nodiscard]] Result<Bytes> data_of(PFN_vkGetPipelineCacheData get_data, VkDevice device, VkPipelineCache cache);

} // namespace pso::vulkan
