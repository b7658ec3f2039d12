# A backend's test program links this and instantiates the suite: see suite.hpp.
add_library(psocache_conformance OBJECT suite/suite.cpp)
psocache_configure(psocache_conformance)
target_link_libraries(psocache_conformance PUBLIC psocache_test_support)
target_precompile_headers(psocache_conformance REUSE_FROM psocache_test_support)

psocache_add_test(conformance LABEL core LIBRARIES psocache_conformance)
