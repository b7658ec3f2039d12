if(NOT PSOCACHE_BUILD_TOOL)
    return()
endif()

psocache_add_test(tool LABEL tool LIBRARIES psocache_commands)
add_dependencies(tool_tests psocache_tool)
# A generated header rather than a definition, which would rule out the shared precompiled header.
file(GENERATE OUTPUT tool_path.hpp CONTENT "#define PSOCACHE_TOOL_PATH \"$<TARGET_FILE:psocache_tool>\"\n")
target_include_directories(tool_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
