psocache_add_test(demo_mesh LABEL mesh LIBRARIES psocache_vulkan_drivers)
target_compile_definitions(demo_mesh_tests PRIVATE PSOCACHE_DEMO="$<TARGET_FILE:psocache_demo>")
target_include_directories(demo_mesh_tests SYSTEM PRIVATE "${PSOCACHE_STB_INCLUDE_DIR}")
add_dependencies(demo_mesh_tests psocache_demo)
