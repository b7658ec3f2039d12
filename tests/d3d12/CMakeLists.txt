if(NOT PSOCACHE_D3D12)
    return()
endif()

psocache_add_test(d3d12 LABEL d3d12 LIBRARIES psocache_headless_d3d12 psocache_conformance)
# It sees D3D12's interfaces as C structs.
set_source_files_properties(command_log.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The programs under test lie beside this one.
add_dependencies(d3d12_tests example_d3d12 example_d3d12_attach)
if(PSOCACHE_BUILD_TOOL)
    target_sources(d3d12_tests PRIVATE tool/bake_test.cpp)
    target_link_libraries(d3d12_tests PRIVATE nlohmann_json::nlohmann_json)
    add_dependencies(d3d12_tests psocache_tool)
endif()

if(PSOCACHE_VULKAN)
    target_sources(d3d12_tests PRIVATE vulkan/same_pixels_test.cpp vulkan/variations.cpp ../vulkan/support/canvas.cpp)
    target_link_libraries(d3d12_tests PRIVATE psocache_headless)
    psocache_embed_glsl(d3d12_tests ../vulkan/shaders/plain.vert ../vulkan/shaders/plain.frag)
endif()

if(PSOCACHE_VULKAN AND PSOCACHE_BUILD_TOOL AND CMAKE_CROSSCOMPILING)
    set(PSOCACHE_NATIVE_TOOL "${PROJECT_SOURCE_DIR}/build/release/bin/psocache" CACHE FILEPATH "The host's psocache")
    add_test(NAME wine_and_native_keep_separate_caches
        COMMAND "${PROJECT_SOURCE_DIR}/tests/windows/identities" "${PSOCACHE_NATIVE_TOOL}" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
    set_tests_properties(wine_and_native_keep_separate_caches PROPERTIES LABELS d3d12 TIMEOUT 300)
endif()
