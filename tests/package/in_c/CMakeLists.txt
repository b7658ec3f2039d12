# An engine written in C. The library is C++, so the project enables that for its linker.
cmake_minimum_required(VERSION 3.25)
project(in_c C CXX)

find_package(psocache REQUIRED)
find_package(Vulkan REQUIRED)
add_executable(consumer "${EXAMPLES}/from_c.c")
set_target_properties(consumer PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_include_directories(consumer PRIVATE "${SPIRV_HEADERS}")
target_link_libraries(consumer PRIVATE psocache::vulkan Vulkan::Vulkan)
