if(NOT TARGET GTest::gmock_main)
    find_package(GTest REQUIRED)
endif()
include(GoogleTest)

# Test code is not worth optimising: it would triple the time to build. MinGW's assembler, though, takes longer
# over unoptimised code than -Og takes to shrink it.
if(MINGW)
    add_compile_options(-Og)
elseif(NOT MSVC)
    add_compile_options(-O0)
endif()

add_library(psocache_test_support STATIC)
psocache_add_sources(psocache_test_support support)
psocache_configure(psocache_test_support)
if(NOT MSVC)
    # UBSan's checks inside GoogleTest's macros are slow to build. The library keeps its own.
    target_compile_options(psocache_test_support PUBLIC -fno-sanitize=undefined)
endif()
target_include_directories(psocache_test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(psocache_test_support PUBLIC psocache::core spdlog::spdlog GTest::gmock_main)
target_compile_definitions(psocache_test_support PUBLIC PSOCACHE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_precompile_headers(psocache_test_support PRIVATE <gmock/gmock.h> <spdlog/fmt/fmt.h> <filesystem> <thread>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND NOT MSVC)
    # Otherwise Clang refuses what ccache kept once an upgrade has touched a system header.
    target_compile_options(psocache_test_support PUBLIC "SHELL:-Xclang -fno-pch-timestamp")
endif()

# psocache_add_test(<name> LABEL <label> [LIBRARIES <target>...]) builds <name>_tests from the calling folder.
# Tests labelled `core` need no driver, and also run under the sanitizers.
function(psocache_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "LIBRARIES")
    add_executable(${name}_tests)
    psocache_add_sources(${name}_tests .)
    psocache_configure(${name}_tests)
    target_link_libraries(${name}_tests PRIVATE psocache_test_support ${arg_LIBRARIES})
    target_precompile_headers(${name}_tests REUSE_FROM psocache_test_support)
    if(CMAKE_CROSSCOMPILING)
        # An emulator takes too long to start once for each test.
        add_test(NAME ${name} COMMAND ${name}_tests)
        set(timeout 1200)
        if(WIN32)
            set(timeout 360)
        endif()
        set_tests_properties(${name} PROPERTIES LABELS ${arg_LABEL} TIMEOUT ${timeout})
    else()
        gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
            NO_PRETTY_VALUES PROPERTIES LABELS ${arg_LABEL} TIMEOUT 600)
    endif()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
if(CMAKE_CROSSCOMPILING)
    # These test the host's tools, or would add minutes of building and nothing that depends on the system.
    list(FILTER suites EXCLUDE REGEX "/(demo|docs|fuzz|latest|package|tool)/CMakeLists.txt$")
endif()
foreach(suite IN LISTS suites)
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory("${folder}")
endforeach()
