# Cross-compiles for 64-bit Windows with Debian's MinGW. tests/windows/with-wine runs the results.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

# A unity build has more sections than an ordinary object file can hold.
set(CMAKE_CXX_FLAGS_INIT -Wa,-mbig-obj)
# GNU's archiver and linker take minutes over such a file, and LLVM's a second. mingw_project.cmake sets the linker.
set(llvm_tools /usr/lib/llvm-19/bin)
set(CMAKE_AR "${llvm_tools}/llvm-ar" CACHE FILEPATH "Archiver")
set(CMAKE_RANLIB "${llvm_tools}/llvm-ranlib" CACHE FILEPATH "Archive indexer")
# Static, so that there are no runtime DLLs to copy beside the programs.
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)

set(CMAKE_FIND_ROOT_PATH /usr/x86_64-w64-mingw32)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

set(CMAKE_PROJECT_psocache_INCLUDE "${CMAKE_CURRENT_LIST_DIR}/mingw_project.cmake")
