#pragma once

#include <psocache/result.hpp>

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>

namespace pso::vulkan {

/// The names of what a device may use: features, extensions and versions ("VK_VERSION_1_2").
class Enabled {
public:
    /// `asked` is the instance's API version and `offered` the physical device's.
    Enabled(const VkDeviceCreateInfo& info, std::uint32_t asked, std::uint32_t offered);

    /// The device is used as Vulkan 1.`minor`.
    [[nodiscard]] std::uint32_t minor() const { return minor_; }
    /// Whether any of the names in the list is enabled. An empty list needs nothing.
    [[nodiscard]] bool any(std::string_view list) const;
    /// The same, as `unsupported` that names `field` and the list.
    [[nodiscard]] Result<> require(std::string_view field, std::string_view list) const;

    /// For what follows from a property.
    void add(std::string_view name) { names_.emplace(name); }

private:
    std::set<std::string, std::less<>> names_;
    std::uint32_t minor_ = 1;
};

[[nodiscard]] Error not_enabled(std::string_view field, std::string_view list);

} // namespace pso::vulkan
