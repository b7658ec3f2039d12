#include "vulkan/driver_cache.hpp"

#include "vulkan/results.hpp"

#include <algorithm>

namespace pso::vulkan {
namespace {

constexpr std::size_t cache_header_size = 32;
constexpr std::size_t serialize_attempts = 4;
/// Room for the pipelines that other threads add between asking for the size and for the data.
constexpr std::size_t serialize_slack = std::size_t{64} << 10;

} // namespace

Result<> check_cache_header(const Identity& identity, ByteView blob) {
    Reader reader(blob);
    const std::pair<const char*, std::uint32_t> fields[] = {{"size", cache_header_size},
                                                            {"version", VK_PIPELINE_CACHE_HEADER_VERSION_ONE},
                                                            {"vendor", identity.vendor_id},
                                                            {"device", identity.device_id}};
    if (blob.size() < cache_header_size) {
        return make_error(Errc::damaged, "the driver's header is cut short at {} bytes", blob.size());
    }
    for (const auto& [name, expected] : fields) {
        if (const auto found = reader.fixed<std::uint32_t>(); found != expected) {
            return make_error(Errc::damaged, "the driver's header has {} {:#x}, not {:#x}", name, found, expected);
        }
    }
    const ByteView uuid = reader.raw(VK_UUID_SIZE);
    if (!std::equal(uuid.begin(), uuid.end(), std::as_bytes(std::span(identity.cache_uuid)).begin())) {
        return Error{Errc::damaged, "the driver's header has another pipeline cache UUID"};
    }
    return {};
}

Result<std::unique_ptr<DriverCache>> PipelineCache::open(const Context& context, ByteView blob) {
    // Some drivers crash on a pointer with a size of zero.
    VkPipelineCacheCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    if (!blob.empty()) {
        if (const Result<> header = check_cache_header(context.info.identity, blob); !header) {
            return header.error();
        }
        info.initialDataSize = blob.size();
        info.pInitialData = blob.data();
    }
    VkPipelineCache cache = VK_NULL_HANDLE;
    if (const VkResult result = context.vk.vkCreatePipelineCache(context.device, &info, context.allocator(), &cache)) {
        return call_failed("vkCreatePipelineCache", result);
    }
    return {std::make_unique<PipelineCache>(context, cache)};
}

PipelineCache::~PipelineCache() {
    context_.vk.vkDestroyPipelineCache(context_.device, cache_, context_.allocator());
}

Result<Bytes> PipelineCache::serialize() {
    return data_of(context_.vk.vkGetPipelineCacheData, context_.device, cache_);
}

Result<Bytes> data_of(PFN_vkGetPipelineCacheData get_data, VkDevice device, VkPipelineCache cache) {
    const auto get = [&](std::size_t& size, void* data) { return get_data(device, cache, &size, data); };
    Bytes blob;
    std::size_t last_size = 0;
    for (std::size_t attempt = 0; attempt < serialize_attempts; ++attempt) {
        std::size_t size = 0;
        if (const VkResult result = get(size, nullptr); result < VK_SUCCESS) {
            return call_failed("vkGetPipelineCacheData", result);
        }
        // No slack at first: lavapipe 22 does not say how much of a larger buffer it has filled.
        size = attempt == 0 ? size : std::max(size + serialize_slack, blob.size() + blob.size() / 2);
        if (size == 0) {
            return blob;
        }
        blob.assign(size, std::byte{});
        const VkResult result = get(size, blob.data());
        if (result < VK_SUCCESS) {
            return call_failed("vkGetPipelineCacheData", result);
        }
        // Some drivers always answer "incomplete". What they write is valid, and it is all there is once more room
        // brings no more bytes.
        if (size <= blob.size() && (result == VK_SUCCESS || (attempt > 0 && size == last_size && size > 0))) {
            blob.resize(size > cache_header_size ? size : 0);
            return blob;
        }
        last_size = size;
    }
    return Error{Errc::busy, "the driver's cache kept growing while it was read"};
}

} // namespace pso::vulkan
