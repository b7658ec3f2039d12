// Writes down what reaches the Vulkan driver, as JSON with Fossilize's names. It shares no code with the importer.
#pragma once

#include "headless/device.hpp"

#include <nlohmann/json.hpp>

namespace pso::test {

/// `config`, with every call watched. One such backend at a time, on one thread. The device claims every sample
/// count, so that pipelines captured on a better GPU can be compared too; lavapipe creates them all the same.
[[nodiscard]] vulkan::Config spied(vulkan::Config config);

/// The last pipeline that was created. Each handle in it is replaced by what that object was created with, and a
/// shader module by the hash of its code.
[[nodiscard]] nlohmann::json last_spied_pipeline();

} // namespace pso::test
