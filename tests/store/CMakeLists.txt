psocache_add_test(store LABEL core)
