# tests/package runs each of these twice, and checks that the second launch starts warm.
function(psocache_add_example name library)
    add_executable(example_${name} ${name}.cpp)
    psocache_configure(example_${name})
    target_link_libraries(example_${name} PRIVATE ${library})
endfunction()

psocache_add_example(custom_backend psocache::core)

if(TARGET psocache::d3d12)
    add_subdirectory(d3d12)
endif()

if(TARGET psocache::vulkan AND NOT CMAKE_CROSSCOMPILING)
    find_library(PSOCACHE_VULKAN_LOADER NAMES vulkan vulkan-1 HINTS ENV VULKAN_SDK PATH_SUFFIXES lib REQUIRED)
    add_library(example_engine STATIC engine.cpp)
    psocache_configure(example_engine)
    psocache_embed_glsl(example_engine shaders/triangle.vert shaders/tinted.frag)
    target_link_libraries(example_engine PUBLIC psocache::vulkan "${PSOCACHE_VULKAN_LOADER}" Threads::Threads)
    foreach(name IN ITEMS minimal existing_rhi disk_cache_alone job_system fewer_pipelines reports)
        psocache_add_example(${name} example_engine)
    endforeach()
endif()
