# Only headers are needed: the engine's own targets where there are some, and the system's otherwise.
if(NOT TARGET Vulkan::Headers)
    find_path(PSOCACHE_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include REQUIRED)
    add_library(Vulkan::Headers INTERFACE IMPORTED GLOBAL)
    target_include_directories(Vulkan::Headers INTERFACE "${PSOCACHE_VULKAN_INCLUDE_DIR}")
endif()
if(NOT TARGET volk::volk_headers)
    find_path(PSOCACHE_VOLK_INCLUDE_DIR volk.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include include/Volk REQUIRED)
    add_library(volk::volk_headers INTERFACE IMPORTED GLOBAL)
    target_include_directories(volk::volk_headers INTERFACE "${PSOCACHE_VOLK_INCLUDE_DIR}")
endif()

psocache_add_library(vulkan)
psocache_add_sources(psocache_vulkan .)
target_compile_definitions(psocache_vulkan PRIVATE VK_NO_PROTOTYPES)
target_link_libraries(psocache_vulkan
    PUBLIC psocache::core Vulkan::Headers
    PRIVATE "$<BUILD_INTERFACE:volk::volk_headers>")
