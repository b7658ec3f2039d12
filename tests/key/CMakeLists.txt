psocache_add_test(key LABEL core)
