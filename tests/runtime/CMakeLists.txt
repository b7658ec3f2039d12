psocache_add_test(runtime LABEL core)
