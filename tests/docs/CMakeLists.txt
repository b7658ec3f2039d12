psocache_add_test(docs LABEL docs)
