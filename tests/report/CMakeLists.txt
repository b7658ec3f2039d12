psocache_add_test(report LABEL core)
