# tests/d3d12 runs each twice on one directory.
add_executable(example_d3d12 main.cpp)
add_executable(example_d3d12_attach attach.cpp)
foreach(example IN ITEMS example_d3d12 example_d3d12_attach)
    psocache_configure(${example})
    target_link_libraries(${example} PRIVATE psocache::d3d12 psocache_headless_d3d12)
endforeach()
