if(NOT TARGET psocache_demo OR NOT TARGET psocache_tool)
    return()
endif()

psocache_add_test(demo LABEL driver LIBRARIES psocache_demo_scene psocache_vulkan_drivers nlohmann_json::nlohmann_json)
target_compile_definitions(demo_tests PRIVATE
    PSOCACHE_DEMO="$<TARGET_FILE:psocache_demo>" PSOCACHE_TOOL="$<TARGET_FILE:psocache_tool>")
add_dependencies(demo_tests psocache_demo psocache_tool)
