psocache_add_test(base LABEL core)
