# What Debian 12 has no driver for. PSOCACHE_LATEST names a prefix with a newer lavapipe and validation layer.
if(NOT TARGET psocache_layer OR NOT TARGET psocache_demo OR NOT TARGET psocache_tool)
    return()
endif()

psocache_add_test(latest LABEL latest LIBRARIES psocache_vulkan_rig psocache_vulkan_samples nlohmann_json::nlohmann_json)
file(GENERATE OUTPUT program_paths.hpp CONTENT "#define PSOCACHE_TOOL \"$<TARGET_FILE:psocache_tool>\"
#define PSOCACHE_DEMO \"$<TARGET_FILE:psocache_demo>\"\n")
target_include_directories(latest_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(latest_tests SYSTEM PRIVATE "${PSOCACHE_STB_INCLUDE_DIR}")
add_dependencies(latest_tests psocache_demo psocache_tool)
