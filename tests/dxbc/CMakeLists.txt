psocache_add_test(dxbc LABEL core)
