# The scene's descriptions and their Source, which the benchmarks use too.
add_library(psocache_demo_scene STATIC)
psocache_add_sources(psocache_demo_scene scene)
psocache_configure(psocache_demo_scene)
target_include_directories(psocache_demo_scene PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(psocache_demo_scene PUBLIC psocache::vulkan)
psocache_embed_glsl(psocache_demo_scene
    shaders/material.vert shaders/material.frag shaders/floor.vert shaders/floor.frag shaders/shadow.vert
    shaders/compose.comp)
psocache_embed_glsl(psocache_demo_scene shaders/material.task shaders/material.mesh
    shaders/marbles.rgen shaders/marbles.rmiss shaders/marble.rint shaders/marble.rchit TARGET_ENV vulkan1.2)

# The Vulkan chores and the tracer, which the benchmarks use as well.
add_library(psocache_demo_gpu STATIC)
psocache_add_sources(psocache_demo_gpu gpu)
psocache_configure(psocache_demo_gpu)
target_link_libraries(psocache_demo_gpu PUBLIC psocache_demo_scene psocache_headless)

if(NOT PSOCACHE_BUILD_DEMO)
    return()
endif()

find_path(PSOCACHE_STB_INCLUDE_DIR stb_image_write.h PATH_SUFFIXES stb REQUIRED)

add_executable(psocache_demo)
set_target_properties(psocache_demo PROPERTIES OUTPUT_NAME psocache-demo)
psocache_add_sources(psocache_demo .)
psocache_configure(psocache_demo)
target_include_directories(psocache_demo SYSTEM PRIVATE "${PSOCACHE_STB_INCLUDE_DIR}")
target_link_libraries(psocache_demo PRIVATE
    psocache_demo_gpu CLI11::CLI11 nlohmann_json::nlohmann_json)

# These two are slow to compile and run once, so they stay apart and unoptimised.
set_source_files_properties(arguments.cpp figures.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS "$<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>")
