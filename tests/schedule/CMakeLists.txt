psocache_add_test(schedule LABEL core)
