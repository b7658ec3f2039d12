#include "vulkan/enabled.hpp"

#include "vulkan/chain.hpp"

#include <psocache/vulkan.hpp>

#include <algorithm>
#include <cstring>

namespace pso::vulkan {
namespace {

struct EnabledMember {
    const FeatureStruct* owner;
    std::string_view name;
};

void add_members(std::vector<EnabledMember>& out, const FeatureStruct& owner, const void* booleans) {
    const std::vector<std::string_view> members = words(owner.members);
    std::vector<VkBool32> values(members.size());
    std::memcpy(values.data(), booleans, values.size() * sizeof(VkBool32));
    for (std::size_t i = 0; i < members.size(); ++i) {
        if (values[i] != VK_FALSE) {
            out.push_back({&owner, members[i]});
        }
    }
}

std::vector<EnabledMember> enabled_members(const VkDeviceCreateInfo& info) {
    std::vector<EnabledMember> members;
    for (const FeatureStruct& owner : feature_structs) {
        const auto type = static_cast<VkStructureType>(owner.type);
        if (const auto* found = find_in<VkBaseInStructure>(info.pNext, type)) {
            add_members(members, owner, found + 1);
        } else if (type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2 && info.pEnabledFeatures != nullptr) {
            add_members(members, owner, info.pEnabledFeatures);
        }
    }
    return members;
}

} // namespace

Enabled::Enabled(const VkDeviceCreateInfo& info, std::uint32_t asked, std::uint32_t offered)
    : minor_(std::max(VK_API_VERSION_MINOR(asked), 1U)) {
    for (const char* extension : array(info.ppEnabledExtensionNames, info.enabledExtensionCount)) {
        add(extension);
    }
    for (const auto& [owner, name] : enabled_members(info)) {
        // A struct without its extension counts only as part of a version, which the instance must then have.
        if (!owner->extensions.empty() && any(owner->extensions)) {
            add(name);
        } else if (owner->core != 0 && owner->core <= VK_API_VERSION_MINOR(offered)) {
            add(name);
            minor_ = std::max(minor_, owner->core);
        }
    }
    minor_ = std::min(minor_, VK_API_VERSION_MINOR(offered));
    for (std::uint32_t minor = 0; minor <= minor_; ++minor) {
        add(fmt::format("VK_VERSION_1_{}", minor));
    }
}

bool Enabled::any(std::string_view list) const {
    const std::vector<std::string_view> names = words(list);
    return names.empty() ||
           std::any_of(names.begin(), names.end(), [this](std::string_view name) { return names_.contains(name); });
}

Result<> Enabled::require(std::string_view field, std::string_view list) const {
    if (!any(list)) {
        return not_enabled(field, list);
    }
    return {};
}

Error not_enabled(std::string_view field, std::string_view list) {
    std::string choices;
    for (const std::string_view name : words(list)) {
        choices.append(choices.empty() ? "" : " or ").append(name);
    }
    return make_error(Errc::unsupported, "{}: needs {}, which is not enabled on this device", field, choices);
}

std::vector<std::string> feature_names(const VkDeviceCreateInfo& device_info) {
    const Enabled enabled(device_info, VK_API_VERSION_1_1, ~0U);
    const auto extensions = array(device_info.ppEnabledExtensionNames, device_info.enabledExtensionCount);
    std::set<std::string> names(extensions.begin(), extensions.end());
    for (const EnabledMember& member : enabled_members(device_info)) {
        if (enabled.any(member.name)) {
            names.emplace(member.name);
        }
    }
    return {names.begin(), names.end()};
}

} // namespace pso::vulkan
