#pragma once

#include "base/text.hpp"

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace pso::vulkan {

/// For any result but `VK_SUCCESS`: some that mean "no object" are positive.
[[nodiscard]] inline Error call_failed(std::string_view call, VkResult result) {
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return make_error(Errc::out_of_memory, "{}: out of host memory", call);
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return make_error(Errc::out_of_memory, "{}: out of device memory", call);
    case VK_ERROR_DEVICE_LOST: return make_error(Errc::device_lost, "{}: the device is lost", call);
    default: return make_error(Errc::failed, "{} returned VkResult {}", call, static_cast<int>(result));
    }
}

/// Vulkan's two-call idiom, for arrays that do not change between the calls. Empty on failure.
template <class Item, class Call>
[[nodiscard]] std::vector<Item> enumerate(const Call& call, const Item& blank = {}) {
    std::uint32_t count = 0;
    if (call(&count, nullptr) < VK_SUCCESS) {
        return {};
    }
    std::vector<Item> items(count, blank);
    if (call(&count, items.data()) < VK_SUCCESS) {
        return {};
    }
    items.resize(count);
    return items;
}

} // namespace pso::vulkan
