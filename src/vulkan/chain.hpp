// Reading and building `pNext` chains, and the arrays of create infos.
#pragma once

#include "base/text.hpp"
#include "registry/schema.hpp"
#include "vulkan/registry.hpp"

#include <cstdint>
#include <span>
#include <string_view>

namespace pso::vulkan {

/// The structs behind a `pNext`, for a range-for.
class Chain {
public:
    explicit Chain(const void* first) : at_(static_cast<const VkBaseInStructure*>(first)) {}

    [[nodiscard]] Chain begin() const { return *this; }
    [[nodiscard]] static Chain end() { return Chain(nullptr); }
    const VkBaseInStructure& operator*() const { return *at_; }
    void operator++() { at_ = at_->pNext; }
    friend bool operator==(Chain, Chain) = default;

private:
    const VkBaseInStructure* at_;
};

template <class Struct>
[[nodiscard]] const Struct& as(const VkBaseInStructure& base) {
    return reinterpret_cast<const Struct&>(base);
}

template <class Struct>
[[nodiscard]] const Struct* find_in(const void* chain, VkStructureType type) {
    for (const VkBaseInStructure& next : Chain(chain)) {
        if (next.sType == type) {
            return &as<Struct>(next);
        }
    }
    return nullptr;
}

/// Puts `next` at the front of the chain of `head`.
template <class Head, class Next>
void prepend(Head& head, Next& next) {
    next.pNext = const_cast<void*>(static_cast<const void*>(head.pNext));
    head.pNext = &next;
}

/// A null pointer is an empty array, whatever the count.
template <class T>
[[nodiscard]] std::span<const T> array(const T* first, std::uint32_t count) {
    return {first, first != nullptr ? count : 0};
}

template <class Container>
[[nodiscard]] std::uint32_t count_of(const Container& container) {
    return static_cast<std::uint32_t>(container.size());
}

/// A pipeline's create flags, wherever its create info has them.
[[nodiscard]] inline std::uint64_t flags_of(std::uint64_t flags, const void* chain) {
    using Wide = registry::PipelineCreateFlags2CreateInfo;
    const auto* wide = find_in<Wide>(chain, static_cast<VkStructureType>(Wide::type));
    return wide != nullptr ? wide->flags : flags;
}

/// The libraries that a graphics pipeline links.
[[nodiscard]] inline std::span<const VkPipeline> libraries_of(const VkGraphicsPipelineCreateInfo& info) {
    const auto* linked =
        find_in<VkPipelineLibraryCreateInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    return linked != nullptr ? array(linked->pLibraries, linked->libraryCount) : std::span<const VkPipeline>();
}

[[nodiscard]] inline Error unknown_struct(std::string_view where, const VkBaseInStructure& next) {
    return make_error(Errc::unsupported, "{}.pNext: {} is not supported", where, registry::struct_name(next.sType));
}

} // namespace pso::vulkan
