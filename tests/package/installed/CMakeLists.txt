# An engine that finds the installed package and links the Vulkan loader directly.
cmake_minimum_required(VERSION 3.25)
project(installed CXX)
include(../example_engine.cmake)

find_package(Vulkan REQUIRED)
find_package(psocache 1.0 REQUIRED COMPONENTS vulkan)
add_example(minimal psocache::vulkan Vulkan::Vulkan)

# Each public header compiles alone, without exceptions or RTTI. Windows builds cover d3d12.hpp.
get_target_property(include_dir psocache::core INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB headers "${include_dir}/psocache/*.hpp")
list(FILTER headers EXCLUDE REGEX d3d12)
add_library(headers INTERFACE)
target_sources(headers INTERFACE FILE_SET HEADERS BASE_DIRS "${include_dir}" FILES ${headers})
target_link_libraries(headers INTERFACE psocache::vulkan)
target_compile_options(headers INTERFACE -fno-exceptions -fno-rtti -Wall -Wextra -Wpedantic -Werror)
set_target_properties(headers PROPERTIES VERIFY_INTERFACE_HEADER_SETS ON)
add_dependencies(consumer all_verify_interface_header_sets)
