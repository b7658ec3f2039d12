if(WIN32)
    psocache_add_test(windows LABEL core)
endif()
