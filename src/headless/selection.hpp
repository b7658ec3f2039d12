#pragma once

#include "headless/device.hpp"
#include "vulkan/registry.hpp"

#include <array>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace pso::headless {

/// Turns the names in DeviceOptions into the extensions and feature structs of a `VkDeviceCreateInfo`.
class Selection {
public:
    /// The device is used as Vulkan 1.`minor`.
    Selection(VkPhysicalDevice gpu, std::uint32_t minor, const DeviceOptions& options);
    Selection(const Selection&) = delete;
    Selection& operator=(const Selection&) = delete;

    /// `info` then points into this object.
    void fill(VkDeviceCreateInfo& info);
    [[nodiscard]] const std::vector<std::string>& missing() const { return missing_; }
    [[nodiscard]] const std::vector<std::string>& unknown() const { return unknown_; }

private:
    /// Room for any feature struct.
    struct AnyFeatures {
        VkStructureType type{};
        void* next = nullptr;
        std::array<VkBool32, 64> values{};
    };

    struct Offer {
        const vulkan::FeatureStruct* owner = nullptr;
        std::string_view extension{}; ///< Empty if the version has the struct.
        std::vector<std::string_view> members{};
        AnyFeatures offered{};
        AnyFeatures chosen{};
    };

    void query(VkPhysicalDevice gpu, std::uint32_t minor);
    void choose_everything();
    /// False if the device lacks it.
    bool choose(std::string_view name);
    bool choose_feature(std::string_view name);

    using NameSet = std::set<std::string, std::less<>>;
    NameSet offered_extensions_;
    NameSet without_;
    NameSet wanted_;
    NameSet chosen_;
    std::vector<Offer> offers_;
    std::vector<const char*> extensions_;
    std::vector<std::string> missing_;
    std::vector<std::string> unknown_;
};

} // namespace pso::headless
