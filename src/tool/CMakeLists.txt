if(WIN32)
    set(system windows)
else()
    set(system posix)
endif()

# Everything but main, so that tests can run a command in their own process.
add_library(psocache_commands STATIC ${system}/system.cpp)
psocache_add_sources(psocache_commands . list report driver)
psocache_configure(psocache_commands)
psocache_use_internals(psocache_commands)
target_link_libraries(psocache_commands PUBLIC psocache::core nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11)
target_precompile_headers(psocache_commands PRIVATE <nlohmann/json.hpp> <spdlog/fmt/fmt.h>)

target_compile_definitions(psocache_commands PRIVATE
    PSOCACHE_VULKAN=$<BOOL:${PSOCACHE_VULKAN}> PSOCACHE_D3D12=$<BOOL:${PSOCACHE_D3D12}>
    PSOCACHE_LAYER=$<AND:$<BOOL:${PSOCACHE_VULKAN}>,$<BOOL:${LINUX}>>)
if(PSOCACHE_VULKAN)
    if(NOT TARGET ZLIB::ZLIB)
        find_package(ZLIB REQUIRED)
    endif()
    psocache_add_sources(psocache_commands foz vulkan)
    psocache_embed_glsl(psocache_commands vulkan/workload.vert vulkan/workload.frag)
    target_link_libraries(psocache_commands PUBLIC psocache_headless ZLIB::ZLIB)
    if(LINUX)
        psocache_add_sources(psocache_commands run)
    endif()
endif()
if(PSOCACHE_D3D12)
    psocache_add_sources(psocache_commands d3d12)
    target_link_libraries(psocache_commands PUBLIC psocache::d3d12 PRIVATE psocache_headless_d3d12)
    # The macros of windows.h stay out of the other commands.
    set_source_files_properties(d3d12/device.cpp windows/system.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

include(report/embed_page.cmake)

# CLI11 is slow to compile and runs once, so it stays in one file, unoptimised.
set_source_files_properties(command_line.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON
    SKIP_PRECOMPILE_HEADERS ON
    COMPILE_OPTIONS "$<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>"
    COMPILE_DEFINITIONS PSOCACHE_VERSION_TEXT="${PROJECT_VERSION}")

add_executable(psocache_tool ${system}/main.cpp)
set_target_properties(psocache_tool PROPERTIES OUTPUT_NAME psocache)
psocache_configure(psocache_tool)
psocache_use_internals(psocache_tool)
target_link_libraries(psocache_tool PRIVATE psocache_commands)
if(MINGW)
    target_link_options(psocache_tool PRIVATE -municode)
endif()
