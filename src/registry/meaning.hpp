// What the structs of a State say, and what they need of a device. Any thread may call anything here.
#pragma once

#include "registry/state.hpp"

namespace pso::registry {

/// Such as {"VkPipelineRobustnessCreateInfo.images", "VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DISABLED"}.
struct Setting {
    std::string path;
    std::string value;
};

/// Each member that is not zero. A struct that has none is given as "present".
[[nodiscard]] std::vector<Setting> settings_of(const State& state);

struct Need {
    std::string what;
    std::string_view any_of; ///< Names of features, extensions and versions, with spaces between them.
};

/// `unsupported` for an enumerator or flag that is not known, and for a null pointer that a driver would follow.
[[nodiscard]] Result<std::vector<Need>> needs_of(const State& state, const Surroundings& surroundings = {});

} // namespace pso::registry
