// The engine's own pipeline caches. A creation that names one usually goes to a cache of ours instead, so when the
// engine asks for the data of its main cache, ours are merged into the answer.
#pragma once

#include "attaching/vulkan/handle_map.hpp"
#include "attaching/vulkan/next.hpp"
#include "runtime/own_creations.hpp"

namespace pso::attaching {

/// Any thread may call any function, under Vulkan's rules for the cache.
class EngineCaches {
public:
    EngineCaches(const Next& next, Backend& backend, runtime::OwnCreations& creations)
        : next_(next), backend_(backend), creations_(creations) {}

    void add(VkPipelineCache handle, const VkPipelineCacheCreateInfo& info);
    void remove(VkPipelineCache handle) { caches_.remove(handle); }
    void note_merged(VkPipelineCache into, std::span<const VkPipelineCache> sources);
    /// A creation that named the cache has used ours for `program`, or the engine's own if that is none.
    void note_creation(VkPipelineCache handle, Digest program);

    /// Whether it may hold pipelines from an earlier launch.
    [[nodiscard]] bool is_filled(VkPipelineCache handle) const;
    /// `vkGetPipelineCacheData`.
    [[nodiscard]] VkResult get_data(VkPipelineCache handle, std::size_t& size, void* data);

private:
    struct Debts {
        bool filled = false;
        std::uint64_t creations = 0; ///< How many of them went to our caches.
        store::Coverage coverage{};
        std::vector<Digest> programs{}; ///< There is one for each of our caches that has stood in for it.
    };
    struct State {
        std::unique_ptr<std::mutex> mutex = std::make_unique<std::mutex>();
        Debts debts{};
        /// The data whose size the engine was last told. Ours go on growing, and it does not expect that.
        std::shared_ptr<const Bytes> snapshot{};
    };

    static void owe(Debts& debts, Digest program);
    [[nodiscard]] std::optional<Bytes> merged_data(VkPipelineCache handle, std::span<const Digest> programs) const;

    const Next& next_;
    Backend& backend_;
    runtime::OwnCreations& creations_;
    HandleMap<VkPipelineCache, State> caches_;
    std::atomic<std::uint64_t> all_creations_{0}; ///< Of every cache together. It orders nothing.
};

} // namespace pso::attaching
