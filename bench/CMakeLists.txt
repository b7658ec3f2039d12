if(PSOCACHE_BUILD_BENCHMARKS AND PSOCACHE_D3D12)
    add_subdirectory(d3d12)
endif()

# The other benchmarks fork, and read memory use from /proc.
if(NOT PSOCACHE_BUILD_BENCHMARKS OR NOT TARGET psocache_demo_scene OR NOT LINUX)
    return()
endif()

if(NOT TARGET benchmark::benchmark)
    find_package(benchmark REQUIRED)
endif()

add_library(psocache_bench_support STATIC)
psocache_add_sources(psocache_bench_support support)
psocache_configure(psocache_bench_support)
target_include_directories(psocache_bench_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(psocache_bench_support PUBLIC psocache_demo_scene benchmark::benchmark spdlog::spdlog)

foreach(name IN ITEMS core vulkan)
    add_executable(psocache_bench_${name})
    set_target_properties(psocache_bench_${name} PROPERTIES OUTPUT_NAME psocache-bench-${name})
    psocache_add_sources(psocache_bench_${name} ${name})
    psocache_configure(psocache_bench_${name})
    target_link_libraries(psocache_bench_${name} PRIVATE psocache_bench_support)
endforeach()
target_link_libraries(psocache_bench_vulkan PRIVATE psocache_demo_gpu)

if(PSOCACHE_BUILD_TESTS AND PSOCACHE_BUILD_TOOL)
    foreach(part IN ITEMS core lavapipe radv)
        add_test(NAME bench.${part}
            COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" --quick --programs "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" ${part})
        set_tests_properties(bench.${part} PROPERTIES LABELS bench TIMEOUT 300)
    endforeach()
endif()
