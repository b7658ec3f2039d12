cmake_minimum_required(VERSION 3.25)
project(psocache VERSION 1.0.0 DESCRIPTION "Pipeline state precaching for game engines" LANGUAGES CXX)

include(cmake/options.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(src)

if(PSOCACHE_BUILD_TESTS)
    enable_testing()
endif()
foreach(folder IN ITEMS demo bench docs/examples tests)
    if(PROJECT_IS_TOP_LEVEL AND EXISTS "${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt")
        add_subdirectory(${folder})
    endif()
endforeach()
