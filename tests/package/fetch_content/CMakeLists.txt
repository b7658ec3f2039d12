# An engine that fetches psocache from a git URL, on a machine with no graphics SDK and none of its dependencies.
cmake_minimum_required(VERSION 3.25)
project(fetch_content CXX)
include(../example_engine.cmake)

set(PSOCACHE_VULKAN_INCLUDE_DIR "" CACHE PATH "As if it were not found")
set(PSOCACHE_VOLK_INCLUDE_DIR "" CACHE PATH "Likewise")
include(FetchContent)
FetchContent_Declare(psocache GIT_REPOSITORY "${PSOCACHE_URL}" GIT_TAG main)
FetchContent_MakeAvailable(psocache)
if(PSOCACHE_FETCH_DEPENDENCIES AND NOT TARGET psocache::vulkan)
    message(FATAL_ERROR "psocache::vulkan is missing, although its headers can be fetched")
elseif(TARGET psocache::vulkan AND NOT PSOCACHE_FETCH_DEPENDENCIES)
    message(FATAL_ERROR "psocache::vulkan is there without an SDK")
endif()

add_example(custom_backend psocache::core)
