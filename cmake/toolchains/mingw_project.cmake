# The part of the toolchain that has to come after `project()`.

# Debian's GCC has its linker built in and ignores -fuse-ld, so Clang's driver runs LLD over GCC's libraries.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-libgcc-file-name OUTPUT_VARIABLE gcc_libraries)
cmake_path(GET gcc_libraries PARENT_PATH gcc_libraries)
set(CMAKE_CXX_LINK_EXECUTABLE "${llvm_tools}/clang++ --target=x86_64-w64-mingw32 -fuse-ld=lld -pthread \
-L${gcc_libraries} <LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>")

include("${CMAKE_CURRENT_LIST_DIR}/portable_headers.cmake")
set(ZLIB_USE_STATIC_LIBS ON)

set(PSOCACHE_GOOGLETEST_DIR /usr/src/googletest CACHE PATH "The sources of GoogleTest")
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
