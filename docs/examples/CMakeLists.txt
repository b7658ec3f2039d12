# tests/package runs each of these twice, and checks that the second launch starts warm.
function(psocache_add_example name library)
    add_executable(example_${name} ${name}.cpp)
    psocache_configure(example_${name})
    target_link_libraries(example_${name} PRIVATE ${library})
endfunction()

psocache_add_example(custom_backend psocache::core)

add_library(example_fragments OBJECT early_start.cpp ray_tracing.cpp)
psocache_configure(example_fragments)
target_link_libraries(example_fragments PRIVATE psocache::core)

if(TARGET psocache::d3d12)
    add_subdirectory(d3d12)
endif()

if(TARGET psocache::vulkan AND NOT CMAKE_CROSSCOMPILING)
    find_library(PSOCACHE_VULKAN_LOADER NAMES vulkan vulkan-1 HINTS ENV VULKAN_SDK PATH_SUFFIXES lib REQUIRED)
    add_library(example_engine STATIC engine.cpp)
    psocache_configure(example_engine)
    psocache_embed_glsl(example_engine shaders/triangle.vert shaders/tinted.frag shaders/idle.comp)
    target_link_libraries(example_engine PUBLIC psocache::vulkan "${PSOCACHE_VULKAN_LOADER}" Threads::Threads)
    foreach(name IN ITEMS attach_hpp attach_plain capturing minimal existing_rhi disk_cache_alone job_system
            fewer_pipelines reports)
        psocache_add_example(${name} example_engine)
    endforeach()

    # The shaders that example_engine has compiled.
    set(spirv "${CMAKE_CURRENT_BINARY_DIR}/example_engine_spirv")
    psocache_add_example(attach_volk psocache_headless)
    target_sources(example_attach_volk PRIVATE engine.cpp)
    target_compile_definitions(example_attach_volk PRIVATE ENGINE_USES_VOLK)

    enable_language(C)
    add_executable(example_from_c from_c.c)
    psocache_configure(example_from_c)
    set_target_properties(example_from_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
    target_link_libraries(example_from_c PRIVATE psocache::vulkan "${PSOCACHE_VULKAN_LOADER}")
    foreach(example IN ITEMS example_attach_volk example_from_c)
        target_include_directories(${example} SYSTEM PRIVATE "${spirv}")
        add_dependencies(${example} example_engine)
    endforeach()
endif()
