# The part of the toolchain that has to come after `project()`.

# Debian's GCC has its linker built in and ignores -fuse-ld, so Clang's driver runs LLD over GCC's libraries.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-libgcc-file-name OUTPUT_VARIABLE gcc_libraries)
cmake_path(GET gcc_libraries PARENT_PATH gcc_libraries)
set(CMAKE_CXX_LINK_EXECUTABLE "${llvm_tools}/clang++ --target=x86_64-w64-mingw32 -fuse-ld=lld -pthread \
-L${gcc_libraries} <LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>")

# Debian builds few libraries for MinGW, but the headers of its native packages serve any target. They are linked into a
# folder of their own, because the host's include root would bring the host's C library with it.
set(PSOCACHE_HOST_INCLUDE_DIR /usr/include CACHE PATH "Where the host keeps the headers of portable libraries")
set(PSOCACHE_GOOGLETEST_DIR /usr/src/googletest CACHE PATH "The sources of GoogleTest")

set(portable_root "${PROJECT_BINARY_DIR}/portable")
file(MAKE_DIRECTORY "${portable_root}/include")
foreach(entry IN ITEMS CLI directx dxguids fmt nlohmann spdlog spirv vk_video volk.c volk.h vulkan xxhash.h)
    if(EXISTS "${PSOCACHE_HOST_INCLUDE_DIR}/${entry}")
        file(CREATE_LINK "${PSOCACHE_HOST_INCLUDE_DIR}/${entry}" "${portable_root}/include/${entry}" SYMBOLIC)
    endif()
endforeach()
list(APPEND CMAKE_FIND_ROOT_PATH "${portable_root}")
list(APPEND CMAKE_PREFIX_PATH "${portable_root}")

foreach(library IN ITEMS CLI11::CLI11 Microsoft::DirectX-Headers nlohmann_json::nlohmann_json spdlog::spdlog
        volk::volk_headers Vulkan::Headers xxHash::xxhash)
    add_library(${library} INTERFACE IMPORTED)
    target_include_directories(${library} INTERFACE "${portable_root}/include")
endforeach()
target_compile_definitions(spdlog::spdlog INTERFACE SPDLOG_FMT_EXTERNAL=1 FMT_HEADER_ONLY)
set(ZLIB_USE_STATIC_LIBS ON)

add_library(psocache_googletest STATIC EXCLUDE_FROM_ALL
    "${PSOCACHE_GOOGLETEST_DIR}/googletest/src/gtest-all.cc"
    "${PSOCACHE_GOOGLETEST_DIR}/googlemock/src/gmock-all.cc")
foreach(folder IN ITEMS googletest googlemock)
    target_include_directories(psocache_googletest SYSTEM PUBLIC "${PSOCACHE_GOOGLETEST_DIR}/${folder}/include")
    target_include_directories(psocache_googletest PRIVATE "${PSOCACHE_GOOGLETEST_DIR}/${folder}")
endforeach()
target_compile_features(psocache_googletest PUBLIC cxx_std_20)
# The tests bring their own `main`.
add_library(GTest::gmock ALIAS psocache_googletest)
add_library(GTest::gmock_main ALIAS psocache_googletest)
