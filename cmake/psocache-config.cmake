# find_package(psocache [COMPONENTS core vulkan d3d12]) defines psocache::core, and each backend that was installed and
# whose SDK is there.
include(CMakeFindDependencyMacro)
include("${CMAKE_CURRENT_LIST_DIR}/find_headers.cmake")

find_dependency(Threads)
if(NOT TARGET spdlog::spdlog)
    find_dependency(spdlog)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/psocache-core.cmake")

psocache_find_headers(Vulkan::Headers PSOCACHE_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h)
if(TARGET Vulkan::Headers)
    include("${CMAKE_CURRENT_LIST_DIR}/psocache-vulkan.cmake" OPTIONAL)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/psocache-d3d12.cmake" OPTIONAL)

foreach(psocache_component IN LISTS psocache_FIND_COMPONENTS)
    if(TARGET psocache::${psocache_component})
        set(psocache_${psocache_component}_FOUND TRUE)
    elseif(psocache_FIND_REQUIRED_${psocache_component})
        set(psocache_FOUND FALSE)
        set(psocache_NOT_FOUND_MESSAGE
            "psocache::${psocache_component} was not installed, or the headers of its graphics API were not found")
    endif()
endforeach()
