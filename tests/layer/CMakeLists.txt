if(NOT TARGET psocache_layer)
    return()
endif()

psocache_add_test(layer LABEL layer LIBRARIES psocache_vulkan_drivers nlohmann_json::nlohmann_json)
add_dependencies(layer_tests psocache_tool)
file(GENERATE OUTPUT layer_paths.hpp CONTENT "#define PSOCACHE_TOOL_PATH \"$<TARGET_FILE:psocache_tool>\"
#define PSOCACHE_LAYER_PATH \"$<TARGET_FILE:psocache_layer>\"\n")
target_include_directories(layer_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
