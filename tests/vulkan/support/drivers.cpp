#include "vulkan/support/drivers.hpp"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace pso::test {
namespace {

/// Every manifest of the driver: there is one for each architecture, and the loader skips the foreign ones.
std::string manifests(const std::string& root, const std::string& prefix) {
    std::string paths;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(root + "/share/vulkan/icd.d", error)) {
        if (entry.path().filename().string().starts_with(prefix)) {
            paths += (paths.empty() ? "" : ":") + entry.path().string();
        }
    }
    if (paths.empty()) {
        throw std::runtime_error("no " + prefix + " manifest: install mesa-vulkan-drivers");
    }
    return paths;
}

std::string manifests(Driver driver) {
    if (driver != Driver::latest) {
        return manifests("/usr", driver == Driver::lavapipe ? "lvp_icd" : "radeon_icd");
    }
    const char* path = std::getenv("PSOCACHE_LATEST");
    if (path == nullptr) {
        throw std::runtime_error("set PSOCACHE_LATEST to a prefix with a newer lavapipe");
    }
    return manifests(path, "lvp_icd");
}

} // namespace

std::vector<std::pair<std::string, std::string>> driver_environment(Driver driver) {
    const std::string paths = manifests(driver);
    return {
        {"VK_ICD_FILENAMES", paths},
        {"VK_DRIVER_FILES", paths},
        {"RADV_FORCE_FAMILY", driver == Driver::radv_null_other ? "polaris10" : "navi21"},
        {"MESA_SHADER_CACHE_DISABLE", "true"},
        {"NODEVICE_SELECT", "1"}, // Mesa's implicit layer, which looks for a display.
    };
}

void use_driver(Driver driver) {
    for (const auto& [name, value] : driver_environment(driver)) {
        setenv(name.c_str(), value.c_str(), 1);
    }
}

} // namespace pso::test
