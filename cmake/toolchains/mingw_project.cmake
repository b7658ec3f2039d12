# The part of the toolchain that has to come after `project()`.

# Debian's GCC has its linker built in and ignores -fuse-ld, so Clang's driver runs LLD over GCC's libraries.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-libgcc-file-name OUTPUT_VARIABLE gcc_libraries)
cmake_path(GET gcc_libraries PARENT_PATH gcc_libraries)
set(CMAKE_CXX_LINK_EXECUTABLE "${llvm_tools}/clang++ --target=x86_64-w64-mingw32 -fuse-ld=lld -pthread \
-L${gcc_libraries} <LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>")

include("${CMAKE_CURRENT_LIST_DIR}/port_project.cmake")
set(ZLIB_USE_STATIC_LIBS ON)
