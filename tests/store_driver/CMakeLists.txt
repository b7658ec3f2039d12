if(TARGET psocache_headless AND NOT WIN32)
    psocache_add_test(store_driver LABEL driver LIBRARIES psocache_vulkan_rig)
endif()
