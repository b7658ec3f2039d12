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

std::string folder_named_by(const std::string& variable) {
    const char* path = std::getenv(variable.c_str());
    if (path == nullptr) {
        throw std::runtime_error(variable + " is not set: use ./run test latest");
    }
    return path;
}

std::string manifests(Driver driver) {
    switch (driver) {
    case Driver::latest: return manifests(folder_named_by("PSOCACHE_LATEST"), "lvp_icd");
    case Driver::radv_newer: return manifests(folder_named_by("PSOCACHE_MESA") + "/usr", "radeon_icd");
    default: return manifests("/usr", driver == Driver::lavapipe ? "lvp_icd" : "radeon_icd");
    }
}

} // namespace

std::vector<std::pair<std::string, std::string>> driver_environment(Driver driver) {
    if (driver == Driver::given) {
        return {};
    }
    const std::string paths = manifests(driver);
    std::vector<std::pair<std::string, std::string>> variables{
        {"VK_ICD_FILENAMES", paths},
        {"VK_DRIVER_FILES", paths},
        {"MESA_SHADER_CACHE_DISABLE", "true"},
        {"NODEVICE_SELECT", "1"}, // Mesa's implicit layer, which looks for a display.
    };
    if (driver == Driver::radv_newer) {
        // The shim stands in for the kernel's driver.
        const std::string libraries = folder_named_by("PSOCACHE_MESA") + "/lib";
        variables.insert(variables.end(), {{"LD_LIBRARY_PATH", libraries},
                                           {"LD_PRELOAD", libraries + "/libamdgpu_noop_drm_shim.so"},
                                           {"AMDGPU_GPU_ID", "navi31"}});
    } else {
        // scripts/with-null-radv has set the first where it has loaded a shim.
        variables.emplace_back(std::getenv("AMDGPU_GPU_ID") != nullptr ? "AMDGPU_GPU_ID" : "RADV_FORCE_FAMILY",
                               driver == Driver::radv_null_other ? "polaris10" : "navi21");
    }
    return variables;
}

void use_driver(Driver driver) {
    for (const auto& [name, value] : driver_environment(driver)) {
        setenv(name.c_str(), value.c_str(), 1);
    }
}

} // namespace pso::test
