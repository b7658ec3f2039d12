// A pipeline's create flags, wherever its create info has them.
#pragma once

#include "vulkan/chain.hpp"

namespace pso::vulkan {

// From headers later than the oldest that this builds with.
inline constexpr auto create_flags_2_type = static_cast<VkStructureType>(1000470005);
inline constexpr auto binary_info_type = static_cast<VkStructureType>(1000483002);
inline constexpr std::uint64_t capture_data_flag = std::uint64_t{1} << 31;

[[nodiscard]] inline std::uint64_t flags_of(std::uint64_t flags, const void* chain) {
    struct CreateFlags2 {
        VkStructureType type;
        const void* next;
        std::uint64_t flags;
    };
    const auto* wide = find_in<CreateFlags2>(chain, create_flags_2_type);
    return wide != nullptr ? wide->flags : flags;
}

} // namespace pso::vulkan
