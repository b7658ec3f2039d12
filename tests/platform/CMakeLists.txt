psocache_add_test(platform LABEL core)
