add_library(psocache_headless_d3d12 STATIC EXCLUDE_FROM_ALL)
psocache_add_sources(psocache_headless_d3d12 .)
psocache_configure(psocache_headless_d3d12)
psocache_use_internals(psocache_headless_d3d12)
target_include_directories(psocache_headless_d3d12 INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(psocache_headless_d3d12
    PUBLIC psocache::d3d12 $<TARGET_NAME_IF_EXISTS:Microsoft::DirectX-Headers> d3d12 dxgi
    PRIVATE d3dcompiler)
