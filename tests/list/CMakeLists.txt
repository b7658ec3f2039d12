psocache_add_test(list LABEL core)
