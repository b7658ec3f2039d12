# Each dependency is the engine's own target where there is one, and the system's otherwise.
include(cmake/find_headers.cmake)

find_package(Threads REQUIRED)
if(NOT TARGET spdlog::spdlog)
    find_package(spdlog REQUIRED)
endif()

psocache_find_headers(xxHash::xxhash PSOCACHE_XXHASH_INCLUDE_DIR xxhash.h)
if(NOT TARGET xxHash::xxhash)
    message(FATAL_ERROR "psocache needs xxhash.h: define xxHash::xxhash, or set PSOCACHE_XXHASH_INCLUDE_DIR")
endif()

psocache_find_headers(Vulkan::Headers PSOCACHE_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h)
psocache_find_headers(volk::volk_headers PSOCACHE_VOLK_INCLUDE_DIR volk.h)
set(vulkan_found OFF)
if(TARGET Vulkan::Headers AND TARGET volk::volk_headers)
    set(vulkan_found ON)
endif()
option(PSOCACHE_VULKAN "Build psocache::vulkan" ${vulkan_found})
if(PSOCACHE_VULKAN AND NOT vulkan_found)
    message(FATAL_ERROR "psocache::vulkan needs vulkan/vulkan_core.h and volk.h: define Vulkan::Headers and "
        "volk::volk_headers, or set PSOCACHE_VULKAN_INCLUDE_DIR and PSOCACHE_VOLK_INCLUDE_DIR")
elseif(NOT vulkan_found)
    message(STATUS "psocache::vulkan is left out: vulkan/vulkan_core.h and volk.h were not both found")
endif()
