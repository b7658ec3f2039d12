#pragma once

#include "tool/foz/create_info.hpp"

#include <psocache/pack.hpp>

#include <unordered_set>

namespace pso::tool::foz {

inline constexpr std::size_t max_sets = 64;      ///< In one pipeline layout.
inline constexpr std::size_t max_libraries = 16; ///< Behind one pipeline, at any depth.

/// The objects that pipelines refer to. Each is read once, when first needed, and named by the hash of its content.
class Objects {
public:
    explicit Objects(const Archives& archives) : archives_(archives) {}
    Objects(const Objects&) = delete;
    Objects& operator=(const Objects&) = delete;

    /// What a null set of a pipeline layout becomes. To a whole pipeline it is the same as an empty one.
    enum class NullSets : std::uint8_t { empty, kept };

    /// For `vulkan::describe`.
    [[nodiscard]] vulkan::Resolver resolver(NullSets null_sets);

    /// Reads the libraries that `info` links, at any depth, and returns their ids. Call it before `describe`.
    [[nodiscard]] std::vector<std::uint64_t> load_libraries(const VkGraphicsPipelineCreateInfo& info);

    /// Hands over what `desc` needs, so that a pack holds nothing for pipelines that were skipped.
    void move_assets(const PsoDesc& desc, Pack& pack);

private:
    template <class T>
    using Memo = std::unordered_map<Key, Result<T>, KeyHash>;

    /// What `read` makes of the record. A failure is remembered too, and thrown each time.
    template <class T, class Read>
    const T& load(Memo<T>& memo, Key key, const Read& read);

    ContentHash hold(Bytes asset);
    ContentHash shader(std::uint64_t id);
    const VkDescriptorSetLayoutCreateInfo& set_layout(std::uint64_t id);
    ContentHash layout(std::uint64_t id, NullSets null_sets);
    Targets subpass(std::uint64_t id, std::uint32_t subpass);

    const Archives& archives_;
    Arena arena_;
    InfoReader reader_{arena_};
    Memo<ContentHash> assets_;
    Memo<ContentHash> layouts_with_nulls_;
    Memo<VkSamplerCreateInfo> samplers_;
    Memo<VkDescriptorSetLayoutCreateInfo> set_layouts_;
    Memo<VkGraphicsPipelineCreateInfo> libraries_;
    std::unordered_map<ContentHash, Bytes, IdHash> held_;
    std::unordered_set<ContentHash, IdHash> packed_;
    std::uint64_t asset_bytes_ = 0;
};

} // namespace pso::tool::foz
