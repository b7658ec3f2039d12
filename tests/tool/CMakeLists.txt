if(NOT PSOCACHE_BUILD_TOOL)
    return()
endif()

psocache_add_test(tool LABEL tool LIBRARIES psocache_commands)
add_dependencies(tool_tests psocache_tool)
# A generated header rather than a definition, which would rule out the shared precompiled header.
file(GENERATE OUTPUT tool_path.hpp CONTENT "#define PSOCACHE_TOOL_PATH \"$<TARGET_FILE:psocache_tool>\"\n")
target_include_directories(tool_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

# These need Mesa's drivers, and so Linux.
if(PSOCACHE_VULKAN AND NOT WIN32)
    psocache_add_sources(tool_tests vulkan)
    psocache_embed_glsl(tool_tests vulkan/shaders/plain.vert vulkan/shaders/plain.frag vulkan/shaders/tagged.comp)
    target_link_libraries(tool_tests PRIVATE psocache_vulkan_drivers psocache_vulkan_samples)

    add_library(psocache_faulty_driver MODULE vulkan/faulty_driver/faulty_driver.cpp)
    psocache_configure(psocache_faulty_driver)
    target_link_libraries(psocache_faulty_driver PRIVATE Vulkan::Headers ${CMAKE_DL_LIBS})
    add_dependencies(tool_tests psocache_faulty_driver)
    file(GENERATE OUTPUT faulty_driver_path.hpp
        CONTENT "#define PSOCACHE_FAULTY_DRIVER_PATH \"$<TARGET_FILE:psocache_faulty_driver>\"\n")
endif()
