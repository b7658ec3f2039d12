# PSOCACHE_FETCH_DEPENDENCIES: each of these is used as headers only, so nothing of its own build is run.
include(FetchContent)

# psocache_fetch_headers(<target> <name> <url> <commit> <folder of its headers>)
# PSOCACHE_<NAME>_URL names a mirror instead, and PSOCACHE_<NAME>_COMMIT another version.
function(psocache_fetch_headers target name url commit folder)
    if(TARGET ${target})
        return()
    endif()
    string(TOUPPER "PSOCACHE_${name}" setting)
    if(${setting}_URL)
        set(url "${${setting}_URL}")
    endif()
    if(${setting}_COMMIT)
        set(commit "${${setting}_COMMIT}")
    endif()
    FetchContent_Declare(psocache_${name} GIT_REPOSITORY "${url}" GIT_TAG "${commit}" SOURCE_SUBDIR not-built)
    FetchContent_MakeAvailable(psocache_${name})
    add_library(${target} INTERFACE IMPORTED)
    target_include_directories(${target} INTERFACE "${psocache_${name}_SOURCE_DIR}/${folder}")
endfunction()

if(NOT TARGET spdlog::spdlog)
    psocache_fetch_headers(spdlog::spdlog spdlog https://github.com/gabime/spdlog.git
        7c02e204c92545f869e2f04edaab1f19fe8b19fd include) # 1.13.0
    target_compile_definitions(spdlog::spdlog INTERFACE FMT_HEADER_ONLY=)
    set(psocache_has_own_spdlog ON)
endif()
psocache_fetch_headers(xxHash::xxhash xxhash https://github.com/Cyan4973/xxHash.git
    bbb27a5efb85b92a0486cf361a8635715a53f6ba .) # 0.8.2
if(PSOCACHE_VULKAN OR NOT DEFINED PSOCACHE_VULKAN)
    psocache_fetch_headers(Vulkan::Headers vulkan_headers https://github.com/KhronosGroup/Vulkan-Headers.git
        b5c8f996196ba4aa6d8f97e52b5d3b6e70f7e4e2 include) # 1.4.341
    psocache_fetch_headers(volk::volk_headers volk https://github.com/zeux/volk.git
        d979819fd03de3a7606d6e23d6ff4968942599da .) # 1.4.341
endif()
