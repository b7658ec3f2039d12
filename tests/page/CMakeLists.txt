if(NOT PSOCACHE_BUILD_TOOL OR CMAKE_CROSSCOMPILING)
    return()
endif()

psocache_add_test(page LABEL page LIBRARIES psocache_commands)
