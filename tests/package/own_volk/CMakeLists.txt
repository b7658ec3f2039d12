# An engine with its own copy of volk, whose global names psocache must not clash with.
cmake_minimum_required(VERSION 3.25)
project(own_volk C CXX)
include(../example_engine.cmake)

find_package(psocache REQUIRED)
find_file(VOLK_SOURCE volk.c REQUIRED)
add_example(existing_rhi psocache::vulkan ${CMAKE_DL_LIBS})
target_sources(consumer PRIVATE "${VOLK_SOURCE}")
target_compile_definitions(consumer PRIVATE ENGINE_USES_VOLK)
