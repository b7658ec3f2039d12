# Debian builds few libraries for other targets, but the headers of its native packages serve any. They are linked into a
# folder of their own, because the host's include root would bring the host's C library with it.
set(PSOCACHE_HOST_INCLUDE_DIR /usr/include CACHE PATH "Where the host keeps the headers of portable libraries")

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
if(CMAKE_CXX_FLAGS MATCHES "-musl")
    # Before 1.12, spdlog uses `stat64`, which musl declares only on request.
    target_compile_definitions(spdlog::spdlog INTERFACE _LARGEFILE64_SOURCE)
endif()
