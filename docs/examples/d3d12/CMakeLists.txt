# tests/d3d12 runs it twice on one directory.
add_executable(example_d3d12 main.cpp)
psocache_configure(example_d3d12)
target_link_libraries(example_d3d12 PRIVATE psocache::d3d12 psocache_headless_d3d12)
