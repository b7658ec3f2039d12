psocache_add_library(vulkan)
psocache_add_sources(psocache_vulkan . ../attaching/vulkan)
target_compile_definitions(psocache_vulkan PRIVATE VK_NO_PROTOTYPES)
target_link_libraries(psocache_vulkan
    PUBLIC psocache::core Vulkan::Headers
    PRIVATE "$<BUILD_INTERFACE:volk::volk_headers>")
